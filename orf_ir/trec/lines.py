"""A block of text lines as rows."""

import contextlib
import csv
import io
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import TEXT, Bools, Floats, Ints, Texts, offsets_of, take, to_numpy, to_texts
from orf_ir.messages import BadRowError, InputError, count
from orf_ir.trec.layout import Layout
from orf_ir.trec.rows import Rows


def parse_block(block: bytes, layout: Layout, first_line: int = 1, skip_bad_rows: bool = False) -> Rows:
    """Parse whole lines of valid UTF-8, each ended by a line feed."""
    fields = split_fields(block, layout, first_line)
    widths = np.diff(fields.bounds)
    ignored = _not_data(fields, layout)
    misshapen = ~ignored & (widths != layout.width if layout.delimiter else widths < layout.width)
    kept = ~(ignored | misshapen)
    if misshapen.any() and not skip_bad_rows:
        kept[misshapen.argmax() :] = False  # an earlier bad value is reported first

    regular = kept.all() and (widths == layout.width).all()
    places = {
        role: slice(at, None, layout.width) if regular else fields.bounds[:-1][kept] + at
        for role, at in layout.columns.items()
    }
    qids, docnos = (fields.texts(places.pop(role)) for role in ("qid", "docno"))
    if layout.delimiter:
        qids, docnos = pc.ascii_trim_whitespace(qids), pc.ascii_trim_whitespace(docnos)

    def describe(row: int, role: str) -> tuple[str, str]:
        row = int(np.flatnonzero(kept)[row])
        return f"line {first_line + fields.lines[row]}", fields.row(row)[layout.columns[role]]

    numbers = {role: fields.numbers(place, role != "score") for role, place in places.items()}
    rows = Rows(qids, docnos, numbers).checked(skip_bad_rows, describe)
    if misshapen.any() and not skip_bad_rows:
        row = int(misshapen.argmax())
        shown = (layout.delimiter or " ").join(fields.row(row))[:80]
        found = count(widths[row], "field")
        raise BadRowError(f"line {first_line + fields.lines[row]}: {found} where {layout.width} belong, in {shown!r}")
    return replace(rows, skipped=rows.skipped + int(misshapen.sum()))


def _not_data(fields: "Fields", layout: Layout) -> Bools:
    """Comments, headers, and rows of empty cells."""
    firsts = fields.bounds[:-1]
    if not (layout.delimiter or layout.header or b"#" in fields.data):
        return np.zeros(len(firsts), np.bool_)
    first = pc.ascii_trim_whitespace(fields.texts(firsts))
    ignored = to_numpy(pc.starts_with(first, "#")).copy()
    for row in np.flatnonzero(to_numpy(pc.is_in(first, value_set=to_texts(["", *layout.header[:1]])))).tolist():
        cells = fields.row(row)
        ignored[row] = cells == layout.header or not any(cells)
    return ignored


_LINE_FEED, _SPACE = 10, 32
_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"


@dataclass(frozen=True)
class Fields:
    data: bytes
    starts: Ints  # for each field
    stops: Ints  # one past the separator that ends it
    bounds: Ints  # where each row's fields start, and where the last row's end
    lines: Ints  # for each row, its line in the block, from 0

    def _with_gaps(self, fields: Ints | slice) -> Texts:
        """Without a copy: the fields, which must be in rising order, each followed by a null for the gap after it."""
        starts = self.starts[fields]
        offsets = np.empty(2 * len(starts) + 1, np.int64)
        offsets[:-1:2], offsets[-1] = starts, len(self.data)
        np.subtract(self.stops[fields], 1, out=offsets[1::2])
        buffers = (b"\x55" * (len(starts) // 4 + 1), offsets, self.data)
        return pa.Array.from_buffers(TEXT, 2 * len(starts), list(map(pa.py_buffer, buffers)), len(starts))

    def texts(self, fields: Ints | slice) -> Texts:
        offsets, data = (with_gaps := self._with_gaps(fields)).buffers()[1:]
        return take(pa.Array.from_buffers(TEXT, len(with_gaps), [None, offsets, data]), np.arange(0, len(with_gaps), 2))

    def numbers(self, fields: Ints | slice, usually_whole: bool) -> Floats:
        """NaN stands for whatever is not a number."""
        with_gaps = self._with_gaps(fields)
        for kind in (pa.int32(), pa.float64()) if usually_whole else (pa.float64(),):
            with contextlib.suppress(pa.ArrowInvalid):
                with_gaps[:16].cast(kind)  # Arrow is slow to fail on a whole column
                return to_numpy(with_gaps.cast(kind))[::2].astype(np.float64)
        texts = pc.ascii_trim_whitespace(self.texts(fields))
        readable = np.flatnonzero(to_numpy(pc.match_substring_regex(texts, _NUMBER)))
        numbers = np.full(len(texts), np.nan)
        numbers[readable] = to_numpy(take(texts, readable).cast(pa.float64()))
        return numbers

    def row(self, row: int) -> tuple[str, ...]:
        fields = range(self.bounds[row], self.bounds[row + 1])
        return tuple(self.data[self.starts[field] : self.stops[field] - 1].decode().strip() for field in fields)


def split_fields(block: bytes, layout: Layout, first_line: int) -> Fields:
    if layout.quoted and layout.delimiter and b'"' in block:
        return _split_quoted(block, layout.delimiter, first_line)
    data = np.frombuffer(block, np.uint8)
    line_feeds = data == _LINE_FEED
    # Shifted by one, so that a separator's position is where the next field starts.
    separates = np.empty(len(data) + 1, np.bool_)
    separates[0] = True
    if layout.delimiter:
        np.logical_or(data == ord(layout.delimiter), line_feeds, out=separates[1:])
    else:
        np.less_equal(data, _SPACE, out=separates[1:])
    edges = np.flatnonzero(separates)
    starts, stops, lines = edges[:-1], edges[1:], np.arange(np.count_nonzero(line_feeds))
    if len(starts) == len(lines) * layout.width and line_feeds[edges[layout.width :: layout.width] - 1].all():
        bounds = np.arange(0, len(edges), layout.width)
    else:
        bounds = np.append(0, np.flatnonzero(line_feeds[stops - 1]) + 1)
    if not layout.delimiter and np.logical_and(separates[1:], separates[:-1], out=line_feeds).any():
        filled = np.flatnonzero(stops - starts > 1)
        starts, stops, bounds = starts[filled], stops[filled], np.searchsorted(filled, bounds)
        lines = np.flatnonzero(np.diff(bounds))
        bounds = np.append(bounds[lines], len(filled))
    return Fields(block, starts, stops, bounds, lines)


def _split_quoted(block: bytes, delimiter: str, first_line: int) -> Fields:
    reader = csv.reader(io.StringIO(block.decode()), delimiter=delimiter, strict=True, skipinitialspace=True)
    fields, bounds, lines = [], [0], [0]
    try:
        for row in reader:
            fields += [field.encode() for field in row or [""]]
            bounds.append(len(fields))
            lines.append(reader.line_num)
    except csv.Error as error:
        raise InputError(f"line {first_line + lines[-1]}: broken quoting ({error})") from None
    offsets = offsets_of(np.fromiter(map(len, fields), np.int64, len(fields)) + 1)
    return Fields(b"\n".join(fields) + b"\n", offsets[:-1], offsets[1:], np.array(bounds), np.array(lines[:-1]))
