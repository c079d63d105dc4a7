"""A block of text lines as rows."""

import csv
import io
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from orf_ir.arrays import TEXT, Floats, Ints, Texts, offsets_of, take, to_numpy, to_texts, whole
from orf_ir.messages import BadRowError, InputError, count
from orf_ir.trec.layout import Layout
from orf_ir.trec.rows import Rows

_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"


def parse_block(block: bytes, layout: Layout, first_line: int = 1, skip_bad_rows: bool = False) -> Rows:
    """Parse whole lines of valid UTF-8, each ended by a line feed."""
    rows = _parse_regular(block, layout)
    return rows if rows is not None else _parse_any(block, layout, first_line, skip_bad_rows)


def _parse_regular(block: bytes, layout: Layout) -> Rows | None:
    """Arrow's CSV reader, for blocks with one delimiter, no comments and no bad rows. None for any other."""
    delimiter = layout.delimiter or ("\t" if b"\t" in block else " ")
    if layout.delimiter is None and delimiter == "\t" and b" " in block:
        return None
    names = [str(position) for position in range(layout.width)]
    types = {names[at]: TEXT if role in ("qid", "docno") else pa.float64() for role, at in layout.columns.items()}
    has_header = bool(layout.header) and block.startswith(delimiter.join(layout.header).encode() + b"\n")
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(block),
            arrow_csv.ReadOptions(
                column_names=names, skip_rows=int(has_header), use_threads=False, block_size=len(block) + 1
            ),
            arrow_csv.ParseOptions(delimiter=delimiter, quote_char='"' if layout.quoted else False),
            arrow_csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[], check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    columns = {role: whole(table[names[at]]) for role, at in layout.columns.items()}
    qids, docnos = columns.pop("qid"), columns.pop("docno")
    if layout.delimiter:
        qids, docnos = pc.ascii_trim_whitespace(qids), pc.ascii_trim_whitespace(docnos)
    rows = Rows(qids, docnos, {role: to_numpy(column) for role, column in columns.items()})
    has_comment = b"#" in block and (block.lstrip().startswith(b"#") or b"\n#" in block)
    return None if has_comment or rows.faults() else rows


def _parse_any(block: bytes, layout: Layout, first_line: int, skip_bad_rows: bool) -> Rows:
    split = _split_quoted if layout.quoted else _split_plain
    fields, widths, lines = split(block, layout.delimiter, first_line)
    starts = offsets_of(widths)[:-1]
    first = take(fields, starts)
    ignored = to_numpy(pc.starts_with(first, "#")).copy()
    ignored |= np.add.reduceat(to_numpy(pc.binary_length(fields)), starts) == 0
    if layout.header:
        may_be_header = to_numpy(pc.is_in(first, value_set=to_texts(layout.header[:1]))) & ~ignored
        for row in np.flatnonzero(may_be_header).tolist():
            ignored[row] = tuple(fields[starts[row] : starts[row] + widths[row]].to_pylist()) == layout.header

    misshapen = ~ignored & (widths != layout.width if layout.delimiter else widths < layout.width)
    kept = ~(ignored | misshapen)
    if misshapen.any() and not skip_bad_rows:
        kept[misshapen.argmax() :] = False  # an earlier bad value is reported first
    texts = {role: take(fields, starts[kept] + at) for role, at in layout.columns.items()}
    numbers = {role: _numbers(column) for role, column in texts.items() if role not in ("qid", "docno")}
    rows = Rows(texts["qid"], texts["docno"], numbers).checked(
        skip_bad_rows, lambda row, role: (f"line {lines[kept][row]}", texts[role][row].as_py())
    )
    if misshapen.any() and not skip_bad_rows:
        row = int(misshapen.argmax())
        shown = (layout.delimiter or " ").join(fields[starts[row] : starts[row] + widths[row]].to_pylist())
        raise BadRowError(
            f"line {lines[row]}: {count(widths[row], 'field')} where {layout.width} belong, in {shown[:80]!r}"
        )
    return replace(rows, skipped=rows.skipped + int(misshapen.sum()))


def _split_plain(block: bytes, delimiter: str | None, first_line: int) -> tuple[Texts, Ints, Ints]:
    """All fields end to end, the number on each line, and the line numbers."""
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1
    lines = pa.Array.from_buffers(TEXT, len(ends), [None, pa.py_buffer(np.append(0, ends)), pa.py_buffer(block)])
    if delimiter is None:
        split = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
        fields = split.values
    else:
        split = pc.split_pattern(lines, delimiter)
        fields = pc.ascii_trim_whitespace(split.values)
    return fields, np.diff(to_numpy(split.offsets)), first_line + np.arange(len(ends))


def _split_quoted(block: bytes, delimiter: str | None, first_line: int) -> tuple[Texts, Ints, Ints]:
    reader = csv.reader(io.StringIO(block.decode()), delimiter=delimiter or ",", strict=True)
    fields, widths, lines = [], [], [first_line]
    try:
        for row in reader:
            fields.extend(row or [""])
            widths.append(len(row) or 1)
            lines.append(first_line + reader.line_num)
    except csv.Error as error:
        raise InputError(f"line {lines[-1]}: broken quoting ({error})") from None
    return pc.ascii_trim_whitespace(to_texts(fields)), np.array(widths, np.int64), np.array(lines[:-1], np.int64)


def _numbers(texts: Texts) -> Floats:
    """NaN stands for whatever is not a number."""
    try:
        return to_numpy(texts.cast(pa.float64()))
    except pa.ArrowInvalid:
        readable = np.flatnonzero(to_numpy(pc.match_substring_regex(texts, _NUMBER)))
        numbers = np.full(len(texts), np.nan)
        numbers[readable] = to_numpy(take(texts, readable).cast(pa.float64()))
        return numbers
