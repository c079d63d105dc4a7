"""A table as readers see it: cells of text, a caption and notes. Other modules write it out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from orf_ir.io.parsing.layout import plain_name
from orf_ir.messages import InputError

Record: TypeAlias = Mapping[str, object]  # This is one row, by column name.

_NUMBER = r"[-−+<]?\d[\d.,e%/+-]*"
_INTERVAL = r"\[[-+\d., ]+\]"
_NUMERIC_CELL = re.compile(f"{_NUMBER}|{_INTERVAL}|-?")


class Cell(NamedTuple):
    """A cell's text, and the superscript that follows it."""

    text: str
    bold: bool = False
    mark: str = ""


@dataclass(frozen=True)
class Table:
    """Rows of cells under a header.

    Attributes:
        caption: what the table shows.
        notes: further lines for the screen. A paper has only the caption.
        rules: the rows that have a line above them.
        n_names: how many of the first columns say what a row is about.
        for_paper: the columns that LaTeX shows unless the user chooses others; None shows all.
    """

    header: list[str]
    rows: list[list[Cell]]
    caption: str = ""
    notes: Sequence[str] = ()
    rules: Sequence[int] = ()
    n_names: int = 1
    for_paper: Sequence[str] | None = None

    @classmethod
    def of(
        cls,
        records: Sequence[Record],
        digits: int = 4,
        *,
        caption: str = "",
        notes: Sequence[str] = (),
        rules: Sequence[int] = (),
        n_names: int = 1,
        for_paper: Sequence[str] | None = None,
    ) -> "Table":
        header = header_of(records)
        rows = [[cell(record[name], digits) for name in header] for record in records]
        return cls(header, rows, caption, notes, rules, n_names, for_paper)

    def column(self, place: int) -> list[Cell]:
        return [row[place] for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so are aligned on the right."""
        return [self._is_numeric(place) for place in range(len(self.header))]

    def _is_numeric(self, place: int) -> bool:
        if place < self.n_names:
            return False
        return all(_NUMERIC_CELL.fullmatch(one.text) for one in self.column(place))

    def only(self, columns: Sequence[str]) -> "Table":
        """The table with its names and these columns."""
        kept = chosen_columns(self.header, columns, self.n_names)
        header = [self.header[place] for place in kept]
        rows = [[row[place] for place in kept] for row in self.rows]
        return replace(self, header=header, rows=rows)


def header_of(records: Sequence[Record]) -> list[str]:
    return list(records[0]) if records else []


def chosen_columns(header: Sequence[str], columns: Sequence[str], n_names: int = 1) -> list[int]:
    """The places of the names' columns, and then of those that the user chose."""
    if list(columns) == ["all"]:
        return list(range(len(header)))
    plain_header = [plain_name(name) for name in header]
    places = list(range(n_names))
    for name in columns:
        if name in header:
            places.append(header.index(name))
        elif plain_name(name) in plain_header:
            places.append(plain_header.index(plain_name(name)))
        else:
            known = ", ".join(header[n_names:])
            raise InputError(f"there is no column {name!r}; choose 'all', or among {known}")
    return list(dict.fromkeys(places))


def is_missing(value: object) -> bool:
    """None, or NaN, which is the one value that differs from itself."""
    return value is None or value != value


def cell(value: object, digits: int = 4) -> Cell:
    if isinstance(value, Cell):
        return value
    if is_missing(value):
        return Cell("")
    if isinstance(value, float):
        return Cell(f"{value:.{digits}f}")
    return Cell(printable(str(value)))


def printable(text: str) -> str:
    """The text with control characters, which could break a line or steer a terminal, escaped."""
    if text.isprintable():
        return text
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)


def aligned(rows: list[list[str]], on_right: list[bool], gap: str) -> list[str]:
    """Each row as a line, with its texts padded to their column's width."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        padded = [
            text.rjust(width) if right else text.ljust(width)
            for text, width, right in zip(row, widths, on_right, strict=True)
        ]
        lines.append(gap.join(padded))
    return lines
