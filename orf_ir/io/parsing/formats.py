"""A run or qrels, in any format, as pieces of rows that can be parsed side by side."""

import io
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

from orf_ir.io.files import (
    is_json,
    is_parquet,
    is_path,
    naming,
    open_bytes,
    plain_lines,
    text_blocks,
)
from orf_ir.io.parsing.cells import cut_quoted_blocks
from orf_ir.io.parsing.layout import Kind, Layout, detect_layout, require_columns
from orf_ir.io.parsing.lines import parse_block
from orf_ir.io.parsing.records import json_values, rows_from_json
from orf_ir.io.parsing.rows import Rows, is_frame, rows_from_pairs, rows_from_table
from orf_ir.messages import InputError
from orf_ir.type_aliases import FilePath

# Calling a piece parses and checks some of the rows.
Piece: TypeAlias = Callable[[], Rows]

# This much of a file shows its format.
START_BYTES = 1 << 16

_LZ4_START = b"\x04\x22\x4d\x18"
_PARQUET_ROWS = 1 << 17


def pieces(source: object, kind: Kind, skip_bad_rows: bool = False) -> Iterator[Piece]:
    """The pieces of a file, a DataFrame or a {qid: {docno: number}} dict."""
    if is_path(source):
        yield from _file_pieces(source, kind, skip_bad_rows)
    elif isinstance(source, Mapping):
        yield partial(rows_from_pairs, source, kind, skip_bad_rows)
    elif not is_frame(source):
        raise InputError(
            f"expected a DataFrame, a {{qid: {{docno: number}}}} dict or a path, not {type(source)}"
        )
    elif len(source):
        yield partial(rows_from_table, source, kind, skip_bad_rows)


def is_lines(start: bytes) -> bool:
    """Whether a file that starts with these bytes has a row of fields on each line."""
    return not (is_parquet(start) or start.startswith(_LZ4_START) or is_json(start))


def _file_pieces(path: FilePath, kind: Kind, skip_bad_rows: bool) -> Iterator[Piece]:
    with naming(path), open_bytes(path) as stream:
        start = stream.read(START_BYTES)
        if is_parquet(start):
            yield from _parquet_pieces(path, kind, skip_bad_rows)
        elif start.startswith(_LZ4_START):
            queries = _unpack_ranx(start + stream.read())
            yield partial(rows_from_pairs, queries, kind, skip_bad_rows)
        elif is_json(start):
            for values in json_values(text_blocks(stream, start)):
                yield partial(rows_from_json, values, kind, skip_bad_rows)
        else:
            yield from _line_pieces(text_blocks(stream, start), kind, skip_bad_rows)


def _line_pieces(
    blocks: Iterator[tuple[int, bytes]], kind: Kind, skip_bad_rows: bool
) -> Iterator[Piece]:
    first = b""
    for _, block in blocks:
        first += block
        if len(first) >= START_BYTES // 2:
            break
    layout = detect_layout(first, kind)
    for line, lines in cut_quoted_blocks(chain([(1, first)], blocks), layout):
        yield partial(parse_block, lines, layout, line, skip_bad_rows)


def _parquet_pieces(path: FilePath, kind: Kind, skip_bad_rows: bool) -> Iterator[Piece]:
    from pyarrow import parquet

    with Path(path).open("rb") as source:
        file = parquet.ParquetFile(source)
        names = file.schema_arrow.names
        wanted = [names[at] for at in require_columns(names, kind).values()]
        for batch in file.iter_batches(_PARQUET_ROWS, columns=wanted):
            yield partial(rows_from_table, batch, kind, skip_bad_rows)


def _unpack_ranx(data: bytes) -> object:
    """ranx saves an .lz4 file as CBOR that is compressed twice."""
    import cbor2

    outer = pa.CompressedInputStream(pa.BufferReader(data), "lz4")
    inner = pa.CompressedInputStream(outer, "lz4")
    try:
        return cbor2.load(io.BufferedReader(inner))
    except (OSError, ValueError, RecursionError, cbor2.CBORError) as error:
        raise InputError(
            f"it is compressed with lz4, but not as ranx saves its files ({error}); unpack it"
        ) from None


def file_spans(path: FilePath, skip_bad_rows: bool, span_bytes: int) -> list[Piece] | None:
    """A piece for each range of a run file's bytes, or None if it has to be read from its start.

    These pieces can be pickled, and each opens the file itself. They do not know their lines'
    numbers, so the line that an error names is wrong in all but the first.
    """
    path = Path(path).absolute()
    with naming(path), open_bytes(path) as stream, path.open("rb") as raw:
        start = stream.read(START_BYTES)
        is_compressed = raw.read(len(start)) != start
        if is_compressed or not is_lines(start) or b"\n" not in start:
            return None
        layout = detect_layout(plain_lines(start + stream.readline(START_BYTES)), "run")
    may_quote = layout.delimiter in (",", ";") or (layout.delimiter == "\t" and b'"' in start)
    if may_quote:
        return None
    return [
        partial(_parse_span, path, at, at + span_bytes, layout, skip_bad_rows)
        for at in range(0, path.stat().st_size, span_bytes)
    ]


def _parse_span(path: Path, start: int, stop: int, layout: Layout, skip_bad_rows: bool) -> Rows:
    """The rows of the lines that start within a range of bytes."""
    data = b""
    with path.open("rb") as stream:
        if start:
            stream.seek(start - 1)
            stream.readline()
        if stream.tell() < stop:
            data = stream.read(stop - stream.tell() - 1) + stream.readline()
    line = layout.preamble + 1 if start else 1
    [(_, lines)] = cut_quoted_blocks(iter([(line, plain_lines(data) or b"\n")]), layout)
    return parse_block(lines, layout, line, skip_bad_rows)
