"""Rows as text. Whatever a name holds, it stays text."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from orf_ir.messages import InputError

FORMATS = ("table", "tsv", "json", "markdown", "latex")

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after \\ it would start an option, and so would *
    "]": "{]}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "†": r"\rlap{$^\dagger$}",
    "±": r"$\pm$",
}
_NUMERIC = re.compile(r"[-+<]?\d[\d.,e%/+-]*†? ?|\[[-+\d., ]+\]|")


def render(rows: Sequence[Mapping[str, Any]], style: str = "table", notes: Sequence[str] = ()) -> str:
    """Rows with the same keys, in one of FORMATS. TSV and JSON keep every digit and leave the notes out."""
    if style not in FORMATS:
        raise InputError(f"the format must be one of {', '.join(FORMATS)}, not {style!r}")
    if style == "json":
        return to_json([{key: None if value != value else value for key, value in row.items()} for row in rows])
    header = list(rows[0]) if rows else []
    if style == "tsv":
        text = io.StringIO()
        lines = [header, *([_spreadsheet_cell(row[key]) for key in header] for row in rows)]
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(lines)
        return text.getvalue()
    cells = [[_cell(key) for key in header], *([_cell(row[key]) for key in header] for row in rows)]
    right = [index > 0 and all(_NUMERIC.fullmatch(row[index]) for row in cells[1:]) for index in range(len(header))]
    return {"table": _plain, "markdown": _markdown, "latex": _latex}[style](cells, right, notes)


def to_json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"


def printable(text: str) -> str:
    """Control characters, which could break a line or steer a terminal, as escapes."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    return f"{value:.4f}" if isinstance(value, float) else printable(str(value))


def _spreadsheet_cell(value: Any) -> Any:
    if not isinstance(value, str):
        return "" if value is None or value != value else value
    return "'" + printable(value) if value.startswith(("=", "+", "-", "@")) else printable(value)


def _aligned(cells: list[list[str]], right: list[bool], gap: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    justify = [str.rjust if is_right else str.ljust for is_right in right]
    return [gap.join(pad(cell, width) for pad, cell, width in zip(justify, row, widths, strict=True)) for row in cells]


def _plain(cells: list[list[str]], right: list[bool], notes: Sequence[str]) -> str:
    lines = [line.rstrip() for line in _aligned(cells, right, "  ")]
    return "\n".join([*lines, *([""] if notes else []), *map(printable, notes)]) + "\n"


def _markdown_text(text: str) -> str:
    # An underscore between two letters or digits is plain text already.
    escaped = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _markdown(cells: list[list[str]], right: list[bool], notes: Sequence[str]) -> str:
    header, *body = ([_markdown_text(cell.strip()) for cell in row] for row in cells)
    rule = ["---:" if is_right else "---" for is_right in right]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *body)]
    return "\n".join([*lines, *([""] if notes else []), *(_markdown_text(printable(note)) for note in notes)]) + "\n"


def _latex_text(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", "".join(_LATEX.get(character, character) for character in text))


def _latex(cells: list[list[str]], right: list[bool], notes: Sequence[str]) -> str:
    escaped = [[_latex_text(cell) for cell in row] for row in cells]
    header, *body = (line + r" \\" for line in _aligned(escaped, right, " & "))
    columns = "".join("r" if is_right else "l" for is_right in right)
    lines = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        header,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    if notes:
        fitted = [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%", *lines[:-1], lines[-1] + "}"]
        caption = rf"\caption{{{_latex_text(printable(' '.join(notes)))}}}"
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table}",
            r"\centering",
            caption,
            *fitted,
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"
