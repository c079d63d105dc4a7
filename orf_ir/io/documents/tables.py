"""Records from CSV and TSV files."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeAlias

from orf_ir.io.documents.names import CONTENT_NAMES, ID_NAMES, Record, listing, named
from orf_ir.io.parsing.layout import PREAMBLE, plain_name
from orf_ir.messages import InputError, count, note

Line: TypeAlias = tuple[int, str]  # its number, and its text with the line feed
Row: TypeAlias = tuple[int, list[str]]  # the number of its first line, and its cells

_LINES_CHECKED = 100
_LONGEST_HEADER = 100_000
_LIKE_A_NAME = re.compile(r'"?#? ?[A-Za-z_.-]{1,30}(?: [A-Za-z]{1,12})?"?')
_LIKE_AN_ID = re.compile(r"(?!https?:)[^\s\d]*\d\S*")
_ADD_A_HEADER = "add a header row that names the columns, such as docno<TAB>text"
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


@dataclass(frozen=True)
class Header:
    names: list[str]
    delimiter: str
    is_quoted: bool


def numbered_lines(blocks: Iterable[tuple[int, bytes]]) -> Iterator[Line]:
    for first_number, block in blocks:
        lines = block.decode().split("\n")[:-1]
        yield from enumerate((f"{line}\n" for line in lines), first_number)


def table_records(lines: Iterator[Line], id_field: str | None) -> Iterator[Record]:
    """The rows of a table with a header, or else of `docno<TAB>text` lines."""
    start = []
    for number, line in lines:
        start.append((number, line))
        if not PREAMBLE.fullmatch(line.encode()):
            header = find_header(line, id_field)
            if header is not None:
                return _records_under(header, lines)
            break
    return _headerless_records(chain(start, lines))


def find_header(line: str, id_field: str | None) -> Header | None:
    """A line is a header if it names a column of ids."""
    for delimiter in "\t" if "\t" in line else ",;":
        cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter), [])
        names = [cell.strip() for cell in cells]
        if len(names) > 1 and (id_field in names or named(names, ID_NAMES) is not None):
            return Header(names, delimiter, is_quoted='"' in line)
    return None


def _records_under(header: Header, lines: Iterator[Line]) -> Iterator[Record]:
    names = header.names
    for name, times in Counter(names).items():
        if name and times > 1:
            raise InputError(f"more than one column is named {name!r}")
    if header.delimiter == "\t":
        rows = _TabbedRows(lines, header).rows()
    else:
        rows = _csv_rows(lines, header.delimiter)
    for number, row in rows:
        cells = [cell.strip() for cell in row]
        if not any(cells) or cells == names:  # Files that were joined repeat their header.
            continue
        if len(cells) != len(names):
            raise InputError(
                f"line {number}: {count(len(cells), 'field')} where the header names {len(names)}"
            )
        yield dict(zip(names, cells, strict=True))


def _csv_rows(lines: Iterator[Line], delimiter: str) -> Iterator[Row]:
    for number, line in lines:
        # The reader takes further lines only while it is inside quotes.
        source = chain([line], (text for _, text in lines))
        reader = csv.reader(source, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            yield number, next(reader)
        except csv.Error as error:
            raise InputError(f"line {number}: its quotation marks do not match: {error}") from None


class _TabbedRows:
    """The rows of a TSV file, in which quotation marks may be a CSV writer's or part of the text.

    They are taken for a writer's wherever that gives a row of the right width. The exception is a
    quotation over several lines that are each a whole row. Those lines are read as rows, unless
    some other row of the file makes sense only with quoting.
    """

    def __init__(self, lines: Iterator[Line], header: Header) -> None:
        self._lines = lines
        self._width = len(header.names)
        self._read_ahead: deque[Line] = deque()
        self._uses_quoting = header.is_quoted
        self._doubtful_line: int | None = None

    def rows(self) -> Iterator[Row]:
        for number, line in iter(self._next_line, None):
            may_be_quoted = line.startswith('"') or '\t"' in line
            cells = self._quoted_row(number, line) if may_be_quoted else None
            yield number, cells or line.split("\t")

    def _next_line(self) -> Line | None:
        return self._read_ahead.popleft() if self._read_ahead else next(self._lines, None)

    def _quoted_row(self, number: int, line: str) -> list[str] | None:
        """The row that starts with this line, or None if its quotation marks are only text."""
        cells, further_lines = self._parse_with_quoting(line)
        if len(cells) == self._width:
            spanned = [line, *(text for _, text in further_lines)]
            if not all(self._is_whole_row(text) for text in spanned if text.strip()):
                self._confirm_quoting()
            if not further_lines or self._uses_quoting:
                return cells
            self._doubt(number, closing_line=further_lines[-1][0])
        self._read_ahead.extendleft(reversed(further_lines))
        return None

    def _parse_with_quoting(self, line: str) -> tuple[list[str], list[Line]]:
        """The cells, which are none if the quotation marks do not match, and the lines taken."""
        further_lines: list[Line] = []

        def source() -> Iterator[str]:
            yield line
            for number, text in iter(self._next_line, None):
                further_lines.append((number, text))
                yield text

        try:
            return next(csv.reader(source(), delimiter="\t", strict=True)), further_lines
        except csv.Error:
            return [], further_lines

    def _doubt(self, number: int, closing_line: int) -> None:
        if self._doubtful_line is None:
            self._doubtful_line = number
            note(
                f"a quotation mark in line {number} is closed in line {closing_line};"
                " each line there is a whole row, and was read as one"
            )

    def _confirm_quoting(self) -> None:
        if self._doubtful_line is not None:
            raise InputError(
                f"line {self._doubtful_line} opens a quotation that may be one text or several"
                " rows; save the documents as JSON Lines, or quote every cell"
            )
        self._uses_quoting = True

    def _is_whole_row(self, line: str) -> bool:
        cells = line.split("\t")
        return len(cells) == self._width and bool(cells[0].strip())


def _headerless_records(lines: Iterator[Line]) -> Iterator[Record]:
    """MS MARCO's form, with no header and no quoting. Any further columns are text too."""
    start = list(islice(lines, _LINES_CHECKED))
    sample = [line for _, line in start if line.strip()]
    _refuse_unknown_header(sample)
    _refuse_other_columns(sample)
    _refuse_pandas_numbers(sample)
    for number, line in chain(start, lines):
        docno, tab, text = line.partition("\t")
        docno = docno.strip()
        if tab and docno:
            yield {
                "docno": unquoted(docno) if text.startswith('"') else docno,
                "text": text.strip(),
            }
        elif line.strip():
            raise InputError(
                f"line {number}: expected JSON, <DOC> markup, 'docno<TAB>text', a header row that"
                f" names the ids, or a folder of nothing but .txt files: {line!r:.60}"
            )


def unquoted(cell: str) -> str:
    """A cell without the quotation marks that a CSV writer put round it."""
    return next(csv.reader([cell]))[0] if _QUOTED.fullmatch(cell) else cell


def _refuse_unknown_header(lines: list[str]) -> None:
    """A header that was not recognised must not become a document.

    A row of mere names is a header if it names a text, or if it is the first and the only one.
    """
    rows = [re.split("\t" if "\t" in line else "[,;]", line.strip()) for line in lines]
    rows_of_names = [row for row in rows if _are_names(row)]
    for row in rows_of_names:
        names_a_text = any(plain_name(cell.strip('"')) in CONTENT_NAMES for cell in row)
        stands_alone = row is rows[0] and len(rows_of_names) == 1 and len(rows) > 2
        if names_a_text or stands_alone:
            raise InputError(
                f"the row {listing(row)} looks like a header, but names no column docno or id, or"
                " is not the first; name the column of ids with id_field= (--id-field)"
            )


def _refuse_other_columns(lines: list[str]) -> None:
    """Check that the lines bear out the guess of a docno followed by a text."""
    rows = [line.split("\t", 1) for line in lines if "\t" in line.lstrip()]
    if len(rows) < 2:
        return
    first_docno, first_text = rows[0]
    if not first_text.strip() and not any(map(str.isdigit, first_docno)):
        raise InputError(
            f"{first_docno!r:.60} looks like a caption and not a docno; {_ADD_A_HEADER}"
        )
    words_in_docnos = sum(len(docno.split()) for docno, _ in rows)
    if words_in_docnos > 2 * len(rows) and all(len(text.split()) == 1 for _, text in rows):
        raise InputError(f"the first column seems to hold the texts; {_ADD_A_HEADER}")


def _refuse_pandas_numbers(lines: list[str]) -> None:
    """pandas writes its own numbers of the rows, and of columns that have no names."""
    rows = [line.rstrip("\n").split("\t") for line in lines]
    if len(rows) < 2:
        return
    if len(rows[0]) > 1 and rows[0] == [str(column) for column in range(len(rows[0]))]:
        raise InputError(f"its first row only numbers the columns; {_ADD_A_HEADER}")
    if all(len(row) > 2 and row[0].isdecimal() and _LIKE_AN_ID.fullmatch(row[1]) for row in rows):
        raise InputError(
            f"the docno could be {rows[0][0]!r} or {rows[0][1]!r}, since the first column may only"
            f" number the rows; {_ADD_A_HEADER}"
        )


def _are_names(cells: list[str]) -> bool:
    return len(cells) > 1 and all(_LIKE_A_NAME.fullmatch(cell.strip()) for cell in cells)
