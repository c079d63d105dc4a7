"""Cutting a block of text lines into cells, without copying its bytes."""

import contextlib
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import TEXT, Bools, Floats, Ints, Texts, offsets_of, take, to_numpy
from orf_ir.io.files import LONGEST_LINE
from orf_ir.io.parsing.layout import WRITTEN_QUOTES, Layout
from orf_ir.messages import InputError

# Some of a block's cells, by their numbers in rising order.
Selection: TypeAlias = Ints | slice

_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"
_NTCIR_LABEL = r"^L(\d+)$"
_LINE_WITHOUT_TAB = re.compile(rb"^[^\t\n]+$", re.MULTILINE)
_BLANK_LAST_CELL = re.compile(rb"\t +(?=\n)")
# As a byte of Arrow's validity bitmap, this makes every second value a null.
_ALTERNATE_BITS = bytes([0b01010101])
_MOST_CELLS_SHOWN = 100


@dataclass(frozen=True)
class Cells:
    """A block that is cut into cells, as positions in its bytes.

    Attributes:
        data: the block.
        starts: where each cell starts.
        stops: for each cell, the position after the separator that ends it.
        bounds: the number of each row's first cell, and then the number of all cells.
        lines: each row's line in the block, from 0.
        padded: whether cells may have spaces round them.
    """

    data: bytes
    starts: Ints
    stops: Ints
    bounds: Ints
    lines: Ints
    padded: bool = False

    @property
    def widths(self) -> Ints:
        """Each row's number of cells."""
        return np.diff(self.bounds)

    def texts(self, cells: Selection) -> Texts:
        with_gaps = self._with_gaps(cells, gaps_are_null=False)
        texts = take(with_gaps, np.arange(0, len(with_gaps), 2))
        return pc.ascii_trim(texts, " ") if self.padded else texts

    def numbers(self, cells: Selection, role: str) -> Floats:
        """The cells as numbers, with NaN for whatever is not one."""
        with_gaps = self._with_gaps(cells, gaps_are_null=True)
        # Ranks and labels are nearly always integers, which are quicker to parse.
        types = [pa.float64()] if role == "score" else [pa.int32(), pa.float64()]
        for number_type in types:
            with contextlib.suppress(pa.ArrowInvalid):
                # Arrow is slow to fail on a whole column, so a few cells go first.
                pc.cast(with_gaps[:16], number_type)
                return to_numpy(pc.cast(with_gaps, number_type))[::2].astype(np.float64)
        return self._untidy_numbers(cells, role)

    def row(self, row: int) -> tuple[str, ...]:
        cells = range(self.bounds[row], self.bounds[row + 1])[:_MOST_CELLS_SHOWN]
        texts = (self.data[self.starts[cell] : self.stops[cell] - 1] for cell in cells)
        return tuple(text.decode().strip() for text in texts)

    def _with_gaps(self, cells: Selection, *, gaps_are_null: bool) -> Texts:
        """The cells, each followed by the gap up to the next.

        Arrow's strings must lie end to end, so this is how they can point into the block itself.
        """
        starts = self.starts[cells]
        n_values = 2 * len(starts)
        offsets = np.empty(n_values + 1, np.int64)
        offsets[:-1:2] = starts
        np.subtract(self.stops[cells], 1, out=offsets[1::2])
        offsets[-1] = len(self.data)
        buffers = [pa.py_buffer(offsets), pa.py_buffer(self.data)]
        if not gaps_are_null:
            return pa.Array.from_buffers(TEXT, n_values, [None, *buffers])
        validity = pa.py_buffer(_ALTERNATE_BITS * (n_values // 8 + 1))
        return pa.Array.from_buffers(TEXT, n_values, [validity, *buffers], len(starts))

    def _untidy_numbers(self, cells: Selection, role: str) -> Floats:
        texts = pc.ascii_trim_whitespace(self.texts(cells))
        if role == "label":
            texts = pc.replace_substring_regex(texts, _NTCIR_LABEL, r"\1")
        readable = np.flatnonzero(to_numpy(pc.match_substring_regex(texts, _NUMBER)))
        numbers = np.full(len(texts), np.nan)
        numbers[readable] = to_numpy(take(texts, readable).cast(pa.float64()))
        return numbers


# Lines with no quoting


def cut_plain(block: bytes, layout: Layout) -> Cells:
    """Cut whole lines, each of which ends with a line feed."""
    cells = _split(block, layout)
    if layout.delimiter == "\t" and cells.padded and (cells.widths != layout.width).any():
        # Rows that were added by hand may have spaces in place of all their tabs.
        block = _LINE_WITHOUT_TAB.sub(lambda line: b"\t".join(line[0].split()), block)
        return _split(_BLANK_LAST_CELL.sub(b"", block), layout)
    return cells


def _split(block: bytes, layout: Layout) -> Cells:
    """Split with NumPy, which was measured against the libraries on runs with mixed white space.

    Arrow took 1.3 times as long, and Polars and DuckDB took 3 to 5 times as long.
    """
    data = np.frombuffer(block, np.uint8)
    is_line_feed = data == ord("\n")
    starts_cell = _after_separators(data, is_line_feed, layout.delimiter)
    edges = np.flatnonzero(starts_cell)
    n_lines = int(np.count_nonzero(is_line_feed))
    cells = Cells(
        block,
        starts=edges[:-1],
        stops=edges[1:],
        bounds=_row_bounds(edges, is_line_feed, n_lines, layout.width),
        lines=np.arange(n_lines),
        padded=layout.delimiter is not None and b" " in block,
    )
    # Under a header, two tabs enclose an empty cell. With none, they only line up the columns.
    if layout.delimiter is None or (layout.delimiter == "\t" and not layout.header):
        # The line feeds are not needed any more, so their memory takes the result.
        is_empty = np.logical_and(starts_cell[1:], starts_cell[:-1], out=is_line_feed)
        if is_empty.any():
            return _without_empty_cells(cells)
    return cells


def _after_separators(data: Ints, is_line_feed: Bools, delimiter: str | None) -> Bools:
    """For each position and for the end, whether a cell starts there."""
    starts_cell = np.empty(len(data) + 1, np.bool_)
    starts_cell[0] = True
    is_separator = starts_cell[1:]
    if delimiter is None:
        np.less_equal(data, ord(" "), out=is_separator)
    else:
        np.equal(data, ord(delimiter), out=is_separator)
        is_separator |= is_line_feed
    return starts_cell


def _row_bounds(edges: Ints, is_line_feed: Bools, n_lines: int, width: int) -> Ints:
    stops = edges[1:]
    # Nearly always every line has `width` cells, which a look at every such cell confirms.
    if len(stops) == n_lines * width and is_line_feed[edges[width::width] - 1].all():
        return np.arange(0, len(edges), width)
    last_cells = np.flatnonzero(is_line_feed[stops - 1])
    return np.append(0, last_cells + 1)


def _without_empty_cells(cells: Cells) -> Cells:
    """The cells that hold something, and the rows that have such a cell."""
    filled = np.flatnonzero(cells.stops - cells.starts > 1)
    bounds = np.searchsorted(filled, cells.bounds)
    lines = np.flatnonzero(np.diff(bounds))
    bounds = np.append(bounds[lines], len(filled))
    return Cells(cells.data, cells.starts[filled], cells.stops[filled], bounds, lines, cells.padded)


# Lines with quoted cells


class _OpenQuoteError(InputError):
    """A block ends inside a quoted cell."""


def cut_quoted_blocks(
    blocks: Iterator[tuple[int, bytes]], layout: Layout
) -> Iterator[tuple[int, bytes | Cells]]:
    """The blocks, with those that hold quoted cells already cut.

    A quoted cell may span two blocks, so these cannot be left for threads to cut side by side.
    """
    for line, block in blocks:
        if _has_quoting(block, layout):
            yield line, _cut_or_extend(block, blocks, layout, line)
        else:
            yield line, block


def _has_quoting(block: bytes, layout: Layout) -> bool:
    if layout.delimiter is None or b'"' not in block:
        return False
    if layout.delimiter == "\t" and not layout.header:
        return WRITTEN_QUOTES.search(block) is not None
    return True


def _cut_or_extend(
    block: bytes, later_blocks: Iterator[tuple[int, bytes]], layout: Layout, line: int
) -> bytes | Cells:
    """Cut a block, with as many later ones as it takes to close its last quoted cell.

    Most TSV files do not quote. If a TSV block makes no sense as quoted, it is returned uncut.
    """
    limit = len(block) + LONGEST_LINE
    while True:
        try:
            cells = _cut_quoted(block, layout, line)
        except InputError as error:
            can_extend = isinstance(error, _OpenQuoteError) and len(block) < limit
            following = next(later_blocks, None) if can_extend else None
            if following is not None:
                block += following[1]
                continue
            if layout.delimiter == "\t":
                return block
            raise
        return block if _swallows_rows(cells, block, layout) else cells


def _swallows_rows(cells: Cells, block: bytes, layout: Layout) -> bool:
    """Whether quotation marks in a TSV join lines that are each a whole row by themselves."""
    if layout.delimiter != "\t" or len(cells.lines) == block.count(b"\n"):
        return False
    return all(line.count(b"\t") == layout.width - 1 for line in block.split(b"\n") if line)


def _cut_quoted(block: bytes, layout: Layout, first_line: int) -> Cells:
    delimiter = layout.delimiter or ","
    is_spaced = delimiter != "\t" and f'{delimiter} "'.encode() in block
    text = io.StringIO(block.decode())
    reader = csv.reader(text, delimiter=delimiter, strict=True, skipinitialspace=is_spaced)
    cells: list[bytes] = []
    bounds = [0]
    lines = [0]
    try:
        for row in reader:
            cells += [cell.encode() for cell in row or [""]]
            bounds.append(len(cells))
            lines.append(reader.line_num)
    except csv.Error as error:
        error_type = _OpenQuoteError if "end of data" in str(error) else InputError
        raise error_type(f"line {first_line + lines[-1]}: broken quoting ({error})") from None
    lengths = np.fromiter(map(len, cells), np.int64, len(cells))
    edges = offsets_of(lengths + 1)
    data = b"\n".join(cells) + b"\n"
    return Cells(data, edges[:-1], edges[1:], np.array(bounds), np.array(lines[:-1]), padded=True)
