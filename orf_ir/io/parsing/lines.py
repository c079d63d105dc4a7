"""A block of text lines as rows."""

import contextlib
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import (
    TEXT,
    Bools,
    Floats,
    Ints,
    Texts,
    offsets_of,
    places_among,
    take,
    to_numpy,
    to_texts,
)
from orf_ir.io.files import LONGEST_LINE
from orf_ir.io.parsing.layout import WRITTEN_QUOTES, Layout
from orf_ir.io.parsing.rows import TEXT_ROLES, Rows
from orf_ir.messages import BadRowError, InputError, count

_LINE_FEED, _SPACE = 10, 32
_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"
_TAG, _JOINED_ROWS = 5, 11
_LINE_WITHOUT_TAB = re.compile(rb"^[^\t\n]+$", re.MULTILINE)


@dataclass(frozen=True)
class Cells:
    """A block cut into cells, as positions in its bytes."""

    data: bytes
    starts: Ints  # for each cell
    stops: Ints  # one past the separator that ends it
    bounds: Ints  # where each row's cells start, and where the last row's end
    lines: Ints  # for each row, its line in the block, from 0
    padded: bool = False  # cells may have spaces round them

    def _with_gaps(self, cells: Ints | slice) -> Texts:
        """Without a copy: the cells, which must be in rising order, each followed by a null for the gap after it."""
        starts = self.starts[cells]
        offsets = np.empty(2 * len(starts) + 1, np.int64)
        offsets[:-1:2], offsets[-1] = starts, len(self.data)
        np.subtract(self.stops[cells], 1, out=offsets[1::2])
        buffers = (b"\x55" * (len(starts) // 4 + 1), offsets, self.data)
        return pa.Array.from_buffers(
            TEXT, 2 * len(starts), list(map(pa.py_buffer, buffers)), len(starts)
        )

    def texts(self, cells: Ints | slice) -> Texts:
        offsets, data = (with_gaps := self._with_gaps(cells)).buffers()[1:]
        every = pa.Array.from_buffers(TEXT, len(with_gaps), [None, offsets, data])
        texts = take(every, np.arange(0, len(every), 2))
        return pc.ascii_trim(texts, " ") if self.padded else texts

    def numbers(self, cells: Ints | slice, role: str) -> Floats:
        """NaN stands for whatever is not a number."""
        with_gaps = self._with_gaps(cells)
        for kind in (pa.float64(),) if role == "score" else (pa.int32(), pa.float64()):
            with contextlib.suppress(pa.ArrowInvalid):
                pc.cast(with_gaps[:16], kind)  # Arrow is slow to fail on a whole column
                return to_numpy(pc.cast(with_gaps, kind))[::2].astype(np.float64)
        texts = pc.ascii_trim_whitespace(self.texts(cells))
        if role == "label":
            texts = pc.replace_substring_regex(texts, r"^L(\d+)$", r"\1")  # NTCIR's L0, L1, ...
        readable = np.flatnonzero(to_numpy(pc.match_substring_regex(texts, _NUMBER)))
        numbers = np.full(len(texts), np.nan)
        numbers[readable] = to_numpy(take(texts, readable).cast(pa.float64()))
        return numbers

    def row(self, row: int) -> tuple[str, ...]:
        cells = range(self.bounds[row], self.bounds[row + 1])[:100]
        return tuple(
            self.data[self.starts[cell] : self.stops[cell] - 1].decode().strip() for cell in cells
        )


def unquoted(
    blocks: Iterator[tuple[int, bytes]], layout: Layout
) -> Iterator[tuple[int, bytes | Cells]]:
    """The blocks, with those that hold quoted cells already cut by the csv module. A cell may span two blocks."""
    for line, block in blocks:
        if not _has_quoting(block, layout):
            yield line, block
            continue
        limit = len(block) + LONGEST_LINE
        while True:
            try:
                yield line, _split_quoted(block, layout, line)
            except InputError as error:
                if (
                    "end of data" in str(error)
                    and len(block) < limit
                    and (more := next(blocks, None))
                ):
                    block += more[1]
                    continue
                if layout.delimiter != "\t":
                    raise
                yield (
                    line,
                    block,
                )  # most TSV files do not quote, and then a quote is an ordinary character
            break


def _has_quoting(block: bytes, layout: Layout) -> bool:
    if layout.delimiter is None or b'"' not in block:
        return False
    return layout.delimiter != "\t" or bool(layout.header or WRITTEN_QUOTES.search(block))


def _split_quoted(block: bytes, layout: Layout, first_line: int) -> Cells:
    padded = (
        b'%b "' % (delimiter := layout.delimiter or ",").encode() in block and delimiter != "\t"
    )
    reader = csv.reader(
        io.StringIO(block.decode()), delimiter=delimiter, strict=True, skipinitialspace=padded
    )
    cells, bounds, lines = [], [0], [0]
    try:
        for row in reader:
            cells += [cell.encode() for cell in row or [""]]
            bounds.append(len(cells))
            lines.append(reader.line_num)
    except csv.Error as error:
        raise InputError(f"line {first_line + lines[-1]}: broken quoting ({error})") from None
    offsets = offsets_of(np.fromiter(map(len, cells), np.int64, len(cells)) + 1)
    return Cells(
        b"\n".join(cells) + b"\n",
        offsets[:-1],
        offsets[1:],
        np.array(bounds),
        np.array(lines[:-1]),
        True,
    )


def _split(block: bytes, layout: Layout) -> Cells:
    """By hand: on runs with mixed white space Arrow took 1.3 times as long, and Polars and DuckDB 3 to 5 times."""
    data = np.frombuffer(block, np.uint8)
    line_feeds = data == _LINE_FEED
    # Shifted by one, so that a separator's position is where the next cell starts.
    separates = np.empty(len(data) + 1, np.bool_)
    separates[0] = True
    if layout.delimiter:
        np.equal(data, ord(layout.delimiter), out=separates[1:])
        separates[1:] |= line_feeds
    else:
        np.less_equal(data, _SPACE, out=separates[1:])
    edges = np.flatnonzero(separates)
    starts, stops, lines = edges[:-1], edges[1:], np.arange(np.count_nonzero(line_feeds))
    if (
        len(starts) == len(lines) * layout.width
        and line_feeds[edges[layout.width :: layout.width] - 1].all()
    ):
        bounds = np.arange(0, len(edges), layout.width)
    else:
        bounds = np.append(0, np.flatnonzero(line_feeds[stops - 1]) + 1)
    joins_separators = layout.delimiter is None or (layout.delimiter == "\t" and not layout.header)
    if joins_separators and np.logical_and(separates[1:], separates[:-1], out=line_feeds).any():
        filled = np.flatnonzero(stops - starts > 1)
        starts, stops, bounds = starts[filled], stops[filled], np.searchsorted(filled, bounds)
        lines = np.flatnonzero(np.diff(bounds))
        bounds = np.append(bounds[lines], len(filled))
    return Cells(
        block, starts, stops, bounds, lines, layout.delimiter is not None and b" " in block
    )


def _cut(block: bytes, layout: Layout) -> Cells:
    cells = _split(block, layout)
    if layout.delimiter == "\t" and cells.padded and (np.diff(cells.bounds) != layout.width).any():
        # Rows added by hand, or from another file, may have spaces in place of all their tabs.
        block = _LINE_WITHOUT_TAB.sub(lambda line: b"\t".join(line[0].split()), block)
        return _split(re.sub(rb"\t +(?=\n)", b"", block), layout)
    return cells


def parse_block(
    block: bytes | Cells, layout: Layout, first_line: int = 1, skip_bad_rows: bool = False
) -> Rows:
    """Parse whole lines of valid UTF-8, each ended by a line feed."""
    cells = block if isinstance(block, Cells) else _cut(block, layout)
    widths = np.diff(cells.bounds)
    ignored = _not_data(cells, layout, widths) | (cells.lines <= layout.preamble - first_line)
    misshapen = ~ignored & (widths != layout.width)
    if layout.remarks:
        longer = np.flatnonzero(misshapen & (widths > layout.width) & (widths < _JOINED_ROWS))
        misshapen[longer] = (
            places_among(cells.texts(cells.bounds[longer] + _TAG), to_texts([layout.tag])) < 0
        )
    kept = ~(ignored | misshapen)
    if misshapen.any() and not skip_bad_rows:
        kept[misshapen.argmax() :] = False  # an earlier bad value is reported first

    regular = kept.all() and (widths == layout.width).all()
    places = {
        role: slice(at, None, layout.width) if regular else cells.bounds[:-1][kept] + at
        for role, at in layout.columns.items()
    }

    def describe(row: int, role: str) -> tuple[str, str]:
        row = int(np.flatnonzero(kept)[row])
        return f"line {first_line + cells.lines[row]}", cells.row(row)[layout.columns[role]][:80]

    texts = {role: cells.texts(place) for role, place in places.items() if role in TEXT_ROLES}
    numbers = {
        role: cells.numbers(place, role) for role, place in places.items() if role not in TEXT_ROLES
    }
    rows = Rows(texts["qid"], texts["docno"], numbers, texts.get("subtopic")).checked(
        skip_bad_rows, describe
    )
    if misshapen.any() and not skip_bad_rows:
        row = int(misshapen.argmax())
        shown = (layout.delimiter or " ").join(cells.row(row))[:80]
        found = count(widths[row], "field")
        raise BadRowError(
            f"line {first_line + cells.lines[row]}: {found} where {layout.width} belong, in {shown!r}"
        )
    return replace(
        rows,
        skipped=rows.skipped + int(misshapen.sum()),
        tag=layout.tag,
        guessed=layout.guessed_ranks,
    )


def _not_data(cells: Cells, layout: Layout, widths: Ints) -> Bools:
    """Comments, repeated headers, and rows of empty cells."""
    firsts = cells.bounds[:-1]
    if not (layout.header or layout.delimiter in (",", ";") or cells.padded or b"#" in cells.data):
        return np.zeros(len(firsts), np.bool_)
    first = pc.ascii_trim_whitespace(cells.texts(firsts))
    ignored = to_numpy(pc.starts_with(first, "#")).copy()
    if layout.header:  # here a whole row is data, even if it starts with a hashtag
        ignored &= (widths != layout.width) | (
            (places_among(first, to_texts(["#"])) == 0) & (not layout.delimiter)
        )
    for row in np.flatnonzero(
        places_among(first, to_texts(["", *layout.header[:1]])) >= 0
    ).tolist():
        row_cells = cells.row(row)
        ignored[row] = row_cells == layout.header or not any(row_cells)
    return ignored
