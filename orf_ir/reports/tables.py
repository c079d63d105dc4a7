"""Tables as text. Whatever a name holds, it stays text."""

import csv
import html
import io
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from orf_ir.io.parsing.layout import plain_name
from orf_ir.messages import InputError

_NUMERIC = re.compile(r"[-−+<]?\d[\d.,e%/+-]*|\[[-+\d., ]+\]|-?")


Record: TypeAlias = dict[str, object]  # This is one row, by column name.


class Cell(NamedTuple):
    text: str
    bold: bool = False
    mark: str = ""  # a superscript


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[Cell]]
    caption: str = ""
    notes: Sequence[str] = ()  # for the screen; a paper has the caption
    rules: Sequence[int] = ()  # rows with a line above them
    n_names: int = 1  # leading columns that say what a row is about
    for_paper: Sequence[str] | None = None  # the columns that LaTeX shows unless others are chosen

    @classmethod
    def of(cls, records: Sequence[Mapping[str, Any]], digits: int = 4, **options: Any) -> "Table":
        header = list(records[0]) if records else []
        return cls(
            header, [[cell(record[key], digits) for key in header] for record in records], **options
        )

    @property
    def right(self) -> list[bool]:
        """Which columns hold numbers."""
        columns = range(len(self.header))
        return [
            at >= self.n_names and all(_NUMERIC.fullmatch(row[at].text) for row in self.rows)
            for at in columns
        ]

    def only(self, columns: Sequence[str]) -> "Table":
        kept = chosen_columns(self.header, columns, self.n_names)
        return replace(
            self,
            header=[self.header[at] for at in kept],
            rows=[[row[at] for at in kept] for row in self.rows],
        )


def chosen_columns(header: Sequence[str], columns: Sequence[str], n_names: int = 1) -> list[int]:
    if list(columns) == ["all"]:
        return list(range(len(header)))
    plain = list(map(plain_name, header))
    if unknown := [name for name in columns if plain_name(name) not in plain]:
        raise InputError(
            f"there is no column {unknown[0]!r}; choose 'all', or among {', '.join(header[n_names:])}"
        )
    places = (
        header.index(name) if name in header else plain.index(plain_name(name)) for name in columns
    )
    return list(dict.fromkeys([*range(n_names), *places]))


def cell(value: Any, digits: int = 4) -> Cell:
    if isinstance(value, Cell):
        return value
    if value is None or value != value:
        return Cell("")
    return Cell(f"{value:.{digits}f}" if isinstance(value, float) else printable(str(value)))


def printable(text: str) -> str:
    """Control characters, which could break a line or steer a terminal, as escapes."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1] for character in text
    )


def to_json(value: object) -> str:
    return json.dumps(_without_nan(value), indent=2) + "\n"


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(inner) for key, inner in value.items()}
    return (
        list(map(_without_nan, value))
        if isinstance(value, list)
        else None
        if value != value
        else value
    )


def to_tsv(
    records: Sequence[Mapping[str, Any]], columns: Sequence[str] | None = None, n_names: int = 1
) -> str:
    """With every digit."""
    header = list(records[0]) if records else []
    header = [header[at] for at in chosen_columns(header, columns or ["all"], n_names)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(map(_spreadsheet_cell, header))
    writer.writerows([_spreadsheet_cell(record[key]) for key in header] for record in records)
    return text.getvalue()


def _spreadsheet_cell(value: Any) -> Any:
    if not isinstance(value, str):
        return "" if value is None or value != value else value
    return "'" + printable(value) if value.startswith(("=", "+", "-", "@")) else printable(value)


def aligned(lines: list[list[str]], right: list[bool], gap: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    justify = [str.rjust if is_right else str.ljust for is_right in right]
    return [
        gap.join(pad(text, width) for pad, text, width in zip(justify, line, widths, strict=True))
        for line in lines
    ]


def _below(table: Table) -> list[str]:
    return [printable(text) for text in (table.caption, *table.notes) if text]


def to_plain(table: Table) -> str:
    marks = [
        max((len(row[at].mark) for row in table.rows), default=0) for at in range(len(table.header))
    ]
    rows = [[Cell(printable(name)) for name in table.header], *table.rows]
    texts = [
        [one.text + one.mark.ljust(width) for one, width in zip(row, marks, strict=True)]
        for row in rows
    ]
    lines = [line.rstrip() for line in aligned(texts, table.right, "  ")]
    return "\n".join([*lines, *([""] if _below(table) else []), *_below(table)]) + "\n"


def _markdown_text(text: str) -> str:
    # An underscore between two letters or digits is plain text already.
    escaped = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    return html.escape(escaped, quote=False)


def _marked_up(one: Cell, text: str, bold: str) -> str:
    return (bold.format(text) if one.bold else text) + (
        f"<sup>{one.mark}</sup>" if one.mark else ""
    )


def to_markdown(table: Table) -> str:
    rule = ["---:" if is_right else "---" for is_right in table.right]
    body = (
        [_marked_up(one, _markdown_text(one.text), "**{}**") for one in row] for row in table.rows
    )
    lines = [
        f"| {' | '.join(row)} |" for row in (list(map(_markdown_text, table.header)), rule, *body)
    ]
    return (
        "\n".join([*lines, *([""] if _below(table) else []), *map(_markdown_text, _below(table))])
        + "\n"
    )


def to_html(table: Table) -> str:
    def line(tag: str, texts: Sequence[str]) -> str:
        sides = ("right" if is_right else "left" for is_right in table.right)
        cells = (
            f'<{tag} style="text-align: {side}">{text}</{tag}>'
            for side, text in zip(sides, texts, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    head = line("th", [html.escape(printable(name)) for name in table.header])
    body = [
        line("td", [_marked_up(one, html.escape(one.text), "<b>{}</b>") for one in row])
        for row in table.rows
    ]
    below = [f"<p>{'<br>'.join(map(html.escape, _below(table)))}</p>"] if _below(table) else []
    # The classes keep a notebook's MathJax away from a $ in a name.
    start = '<div class="tex2jax_ignore mathjax_ignore"><table>'
    return (
        "\n".join(
            [start, f"<thead>{head}</thead><tbody>", *body, "</tbody></table>", *below, "</div>"]
        )
        + "\n"
    )
