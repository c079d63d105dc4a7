"""A table as LaTeX, with the rules of the booktabs package."""

import re

from orf_ir.messages import InputError
from orf_ir.reports.latex.escaping import escaped
from orf_ir.reports.latex.layout import PADDING, Layout, Part, layout_of, parts_of
from orf_ir.reports.tables import Cell, Table, aligned

_LABEL = re.compile(r"[A-Za-z0-9:._/+-]+")
_NEGATIVE_NUMBER = re.compile(r"-\d[\d.]*")
# A wrapped text may break after any punctuation, and inside a word after eight letters.
_UNBROKEN_PIECE = re.compile(r"[^\W_]{0,7}[\W_]|[^\W_]{1,8}")


def to_latex(table: Table, label: str | None) -> str:
    if label is not None and not _LABEL.fullmatch(label):
        raise InputError(f"the label {label!r} must be made of letters, digits and : . _ / + -")
    if not table.header:
        return "% The table is empty.\n"
    layout = layout_of(table)
    floats = []
    for number, part in enumerate(parts_of(table, layout)):
        heading = _heading(table.caption, label, continued=number > 0)
        floats.append(_float(table, layout, part, heading))
    return "% Needs \\usepackage{booktabs}\n" + "\n\n".join(floats) + "\n"


def _heading(caption: str, label: str | None, *, continued: bool) -> list[str]:
    if not caption and not label:
        return []
    if continued:
        return [r"\caption{Continued.}"]
    lines = [rf"\caption{{{escaped(caption)}}}"]
    if label:
        lines.append(rf"\label{{{label}}}")
    return lines


def _float(table: Table, layout: Layout, part: Part, heading: list[str]) -> str:
    tabulars = [_tabular(table, part.rows, columns, layout.wrapped) for columns in part.tabulars]
    lines = [
        rf"\begin{{{layout.environment}}}",
        r"\centering",
        *heading,
        rf"\smallskip\{layout.font_size}",
        rf"\setlength{{\tabcolsep}}{{{PADDING}pt}}",
        "\n\\par\\medskip\n".join(tabulars),
        rf"\end{{{layout.environment}}}",
    ]
    return "\n".join(lines)


def _tabular(table: Table, rows: range, columns: list[int], wrapped: dict[int, int]) -> str:
    kinds = []
    texts_by_column = []
    numeric = table.numeric
    for column in columns:
        kind, texts = _column(table, rows, column, wrapped.get(column), numeric[column])
        kinds.append(kind)
        texts_by_column.append(texts)
    texts_by_row = [list(texts) for texts in zip(*texts_by_column, strict=True)]
    # In a wrapped column, \raggedright gives \\ another meaning.
    ending = r" \tabularnewline" if columns[-1] in wrapped else r" \\"
    padded = aligned(texts_by_row, [False] * len(columns), " & ")
    head, *body = [line.rstrip() + ending for line in padded]

    lines = [rf"\begin{{tabular}}{{{''.join(kinds)}}}", r"\toprule", head, r"\midrule"]
    for row, line in zip(rows, body, strict=True):
        if row in table.rules and row > rows.start:
            lines.append(r"\midrule")
        lines.append(line)
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _column(
    table: Table, rows: range, column: int, width: int | None, numeric: bool
) -> tuple[str, list[str]]:
    """The column's type, and its header followed by its cells."""
    wraps = width is not None
    cells = [table.rows[row][column] for row in rows]
    header = _cell(Cell(table.header[column]), wraps)
    texts = [_cell(one, wraps) for one in cells]
    if wraps:
        return f"p{{{width}pt}}", [header, *texts]
    if not any(one.mark for one in table.column(column)):
        return "r" if numeric else "l", [header, *texts]
    # The marks get a column of their own, so that the digits line up.
    marked = [f"{text} & {_mark(one)}" for text, one in zip(texts, cells, strict=True)]
    return "r@{}l", [rf"\multicolumn{{2}}{{l}}{{{header}}}", *marked]


def _cell(one: Cell, wraps: bool) -> str:
    if wraps:
        pieces = map(escaped, _UNBROKEN_PIECE.findall(one.text))
        text = r"\raggedright " + r"\allowbreak{}".join(pieces)
    elif _NEGATIVE_NUMBER.fullmatch(one.text):
        text = f"$-${one.text[1:]}"
    else:
        text = escaped(one.text)
    if one.bold:
        text = rf"\textbf{{{text}}}"
    return text + _mark(one) if wraps else text


def _mark(one: Cell) -> str:
    if not one.mark:
        return ""
    return rf"\smash{{\textsuperscript{{\footnotesize {escaped(one.mark)}}}}}"
