"""How a table fits the page: its font size, the columns that wrap, and where it is split."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from orf_ir.reports.latex.escaping import width_in_ems
from orf_ir.reports.tables import Table

# Lengths are in points, for the standard article class, whose columns are narrower than ACM's.
PADDING = 3
_ROOM = {"table": 229, "table*": 468}
_EM = {"small": 9.25, "footnotesize": 8.5}
_NARROWEST_WRAPPED = 70
_BOLD_WIDENING = 1.16
_LINES_ON_PAGE = 42
_LINES_ROUND_TABULAR = 3


class Layout(NamedTuple):
    """How one table is set.

    Attributes:
        environment: "table" for one column of the paper, or "table*" for both.
        font_size: LaTeX's name for the size.
        tabulars: the columns of each tabular. A very wide table has several, one under another.
        wrapped: the width in points of each column whose text must wrap.
    """

    environment: str
    font_size: str
    tabulars: list[list[int]]
    wrapped: dict[int, int]


class Part(NamedTuple):
    """What goes into one float, which cannot break across pages."""

    rows: range
    tabulars: list[list[int]]


def layout_of(table: Table) -> Layout:
    """The first that fits: one column before two, and a smaller font before wrapping."""
    columns = list(range(len(table.header)))
    ems = [_column_ems(table, column) for column in columns]
    smallest = [width * _EM["footnotesize"] for width in ems]
    text_columns = [column for column, numeric in enumerate(table.numeric) if not numeric]

    def wrapped_at(limit: int) -> dict[int, int]:
        return {column: limit for column in text_columns if smallest[column] > limit}

    for environment, room in _ROOM.items():
        for font_size, em in _EM.items():
            if _width(columns, [width * em for width in ems], {}) <= room:
                return Layout(environment, font_size, [columns], {})
        for limit in range(room, _NARROWEST_WRAPPED, -2):
            if _width(columns, smallest, wrapped_at(limit)) <= room:
                return Layout(environment, "footnotesize", [columns], wrapped_at(limit))
    wrapped = wrapped_at(2 * _NARROWEST_WRAPPED)
    return Layout("table*", "footnotesize", _split_columns(table, smallest, wrapped), wrapped)


def parts_of(table: Table, layout: Layout) -> Iterator[Part]:
    heights = [_lines_of_row(table, row, layout) for row in range(len(table.rows))]
    lines = (sum(heights) + _LINES_ROUND_TABULAR) * len(layout.tabulars)
    if lines <= _LINES_ON_PAGE + _LINES_ROUND_TABULAR:
        yield Part(range(len(heights)), layout.tabulars)
        return
    for columns in layout.tabulars:
        for rows in _split_rows(heights):
            yield Part(rows, [columns])


def _column_ems(table: Table, column: int) -> float:
    cells = table.column(column)
    marks = [width_in_ems(one.mark) for one in cells]
    texts = [width_in_ems(one.text) * (_BOLD_WIDENING if one.bold else 1) for one in cells]
    body = max(marks, default=0) + max(texts, default=0)
    return max(width_in_ems(table.header[column]), body)


def _width(columns: list[int], points: list[float], wrapped: dict[int, int]) -> float:
    return sum(wrapped.get(column, points[column]) + 2 * PADDING for column in columns)


def _split_columns(table: Table, points: list[float], wrapped: dict[int, int]) -> list[list[int]]:
    """Tabulars as wide as the page, each of which repeats the names."""
    names = range(table.n_names)
    tabulars = [list(names)]
    for column in range(table.n_names, len(table.header)):
        if _width([*tabulars[-1], column], points, wrapped) > _ROOM["table*"]:
            tabulars.append(list(names))
        tabulars[-1].append(column)
    return tabulars


def _lines_of_row(table: Table, row: int, layout: Layout) -> int:
    lines = 1
    for column, width in layout.wrapped.items():
        # Ten points to the em allows for the ragged edge.
        points = 10 * width_in_ems(table.rows[row][column].text)
        lines = max(lines, math.ceil(points / width))
    return lines


def _split_rows(heights: list[int]) -> Iterator[range]:
    start = 0
    used = 0
    for row, height in enumerate(heights):
        if used + height > _LINES_ON_PAGE and row > start:
            yield range(start, row)
            start = row
            used = 0
        used += height
    yield range(start, len(heights))
