"""A table as plain text, Markdown or HTML. Whatever a name holds, it stays text."""

import html
import re
from collections.abc import Sequence

from orf_ir.reports.tables import Cell, Table, aligned, printable

# An underscore between two letters or digits is plain text already.
_MARKDOWN_SIGN = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
# These start a heading, a list or a rule when they open a line.
_MARKDOWN_BLOCK_START = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-#+=])")
# These classes keep a notebook's MathJax away from a $ in a name.
_HTML_START = '<div class="tex2jax_ignore mathjax_ignore"><table>'


def to_plain(table: Table) -> str:
    places = range(len(table.header))
    mark_widths = [max((len(one.mark) for one in table.column(at)), default=0) for at in places]
    header = [Cell(printable(name)) for name in table.header]
    texts = [
        [one.text + one.mark.ljust(width) for one, width in zip(row, mark_widths, strict=True)]
        for row in [header, *table.rows]
    ]
    lines = [line.rstrip() for line in aligned(texts, table.numeric, "  ")]
    return _joined(lines, _caption_and_notes(table))


def to_markdown(table: Table) -> str:
    header = [_markdown_text(name) for name in table.header]
    rule = ["---:" if numeric else "---" for numeric in table.numeric]
    body = [[_markdown_cell(one) for one in row] for row in table.rows]
    lines = [f"| {' | '.join(row)} |" for row in [header, rule, *body]]
    return _joined(lines, [_markdown_line(text) for text in _caption_and_notes(table)])


def to_html(table: Table) -> str:
    numeric = table.numeric
    head = _html_row("th", [html.escape(printable(name)) for name in table.header], numeric)
    lines = [_HTML_START, f"<thead>{head}</thead><tbody>"]
    for row in table.rows:
        lines.append(_html_row("td", [_html_cell(one) for one in row], numeric))
    lines.append("</tbody></table>")
    if below := _caption_and_notes(table):
        lines.append(f"<p>{'<br>'.join(map(html.escape, below))}</p>")
    lines.append("</div>")
    return "\n".join(lines) + "\n"


def _caption_and_notes(table: Table) -> list[str]:
    return [printable(text) for text in (table.caption, *table.notes) if text]


def _joined(lines: list[str], below: list[str]) -> str:
    if below:
        lines = [*lines, "", *below]
    return "\n".join(lines) + "\n"


def _markdown_text(text: str) -> str:
    escaped = _MARKDOWN_SIGN.sub(r"\\\g<0>", printable(text))
    return html.escape(escaped, quote=False)


def _markdown_line(text: str) -> str:
    # Leading spaces would make a block of code.
    return _MARKDOWN_BLOCK_START.sub(r"\1\\\2", _markdown_text(text.lstrip()))


def _markdown_cell(one: Cell) -> str:
    text = _markdown_text(one.text)
    return (f"**{text}**" if one.bold else text) + _superscript(one)


def _html_cell(one: Cell) -> str:
    text = html.escape(one.text)
    return (f"<b>{text}</b>" if one.bold else text) + _superscript(one)


def _superscript(one: Cell) -> str:
    return f"<sup>{one.mark}</sup>" if one.mark else ""


def _html_row(tag: str, texts: Sequence[str], numeric: Sequence[bool]) -> str:
    cells = []
    for text, is_numeric in zip(texts, numeric, strict=True):
        side = "right" if is_numeric else "left"
        cells.append(f'<{tag} style="text-align: {side}">{text}</{tag}>')
    return f"<tr>{''.join(cells)}</tr>"
