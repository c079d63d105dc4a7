"""A run or qrels, in any format, as pieces of rows that can be parsed side by side."""

import io
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from orf_ir.io.files import is_json, is_path, naming, open_bytes, text_blocks
from orf_ir.io.parsing.layout import Kind, detect_layout, require_columns
from orf_ir.io.parsing.lines import parse_block, unquoted
from orf_ir.io.parsing.records import json_values, rows_from_json
from orf_ir.io.parsing.rows import Rows, is_frame, rows_from_pairs, rows_from_table
from orf_ir.messages import InputError
from orf_ir.type_aliases import FilePath

Piece: TypeAlias = Callable[[], Rows]

START_BYTES = 1 << 16
_PARQUET, _LZ4 = b"PAR1\x15", b"\x04\x22\x4d\x18"
_PARQUET_ROWS = 1 << 17


def pieces(source: Any, kind: Kind, skip_bad_rows: bool = False) -> Iterator[Piece]:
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
    return not (start.startswith((_PARQUET, _LZ4)) or is_json(start))


def _file_pieces(path: FilePath, kind: Kind, skip_bad_rows: bool) -> Iterator[Piece]:
    with naming(path), open_bytes(path) as stream:
        start = stream.read(START_BYTES)
        if start.startswith(_PARQUET):
            yield from _parquet_pieces(path, kind, skip_bad_rows)
        elif start.startswith(_LZ4):
            yield partial(rows_from_pairs, _from_ranx(start + stream.read()), kind, skip_bad_rows)
        elif is_json(start):
            for values in json_values(text_blocks(stream, start)):
                yield partial(rows_from_json, values, kind, skip_bad_rows)
        else:
            blocks = text_blocks(stream, start)
            first = next(blocks, (1, b""))[1]
            while len(first) < START_BYTES // 2 and (more := next(blocks, None)):
                first += more[1]
            layout = detect_layout(first, kind)
            for line, block in unquoted(chain([(1, first)], blocks), layout):
                yield partial(parse_block, block, layout, line, skip_bad_rows)


def _parquet_pieces(path: FilePath, kind: Kind, skip_bad_rows: bool) -> Iterator[Piece]:
    from pyarrow import parquet

    with Path(path).open("rb") as source:
        file = parquet.ParquetFile(source)
        names = file.schema_arrow.names
        wanted = [names[position] for position in require_columns(names, kind).values()]
        for batch in file.iter_batches(_PARQUET_ROWS, columns=wanted):
            yield partial(rows_from_table, batch, kind, skip_bad_rows)


def _from_ranx(data: bytes) -> Any:
    """ranx's .lz4 is CBOR, compressed twice."""
    import cbor2

    inner = pa.CompressedInputStream(pa.CompressedInputStream(pa.BufferReader(data), "lz4"), "lz4")
    try:
        return cbor2.load(io.BufferedReader(inner))
    except (OSError, ValueError, RecursionError, cbor2.CBORError) as error:
        raise InputError(
            f"it is compressed with lz4, but not as ranx saves its files ({error}); unpack it"
        ) from None
