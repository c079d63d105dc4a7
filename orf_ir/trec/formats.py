"""A file of any supported format as pieces that can be parsed side by side."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np

from orf_ir.messages import InputError
from orf_ir.trec.files import FilePath, naming, open_bytes, plain_lines
from orf_ir.trec.layout import Kind, Layout, detect_layout, require_columns
from orf_ir.trec.lines import parse_block
from orf_ir.trec.rows import Rows, rows_from_pairs, rows_from_table

Piece: TypeAlias = Callable[[], Rows]

BLOCK_BYTES = 2 << 20
_SAMPLE_BYTES = 1 << 16
_PARQUET_START = b"PAR1\x15"
_PARQUET_ROWS = 1 << 17


def file_pieces(path: FilePath, kind: Kind, skip_bad_rows: bool = False) -> Iterator[Piece]:
    with naming(path), open_bytes(path) as stream:
        start = read_block(stream)
        if start.startswith(_PARQUET_START):
            yield from _parquet_pieces(path, kind, skip_bad_rows)
        elif layout := text_layout(start, kind):
            yield from _text_pieces(stream, start, layout, skip_bad_rows)
        else:
            yield partial(_json_rows, start + stream.read(), kind, skip_bad_rows)


def read_block(stream: BinaryIO) -> bytes:
    """Whole lines."""
    return stream.read(BLOCK_BYTES) + stream.readline()


def text_layout(start: bytes, kind: Kind) -> Layout | None:
    """The layout of a file of lines, from its first block. None for JSON and Parquet."""
    if start.startswith(_PARQUET_START):
        return None
    text = plain_lines(start[: start.find(b"\n", _SAMPLE_BYTES) + 1 or None]).decode()
    return None if text.lstrip().startswith(("{", "[")) else detect_layout(text, kind)


def _text_pieces(stream: BinaryIO, block: bytes, layout: Layout, skip_bad_rows: bool) -> Iterator[Piece]:
    line = 1
    while block:
        while layout.quoted and block.count(b'"') % 2 and (more := read_block(stream)):
            block += more  # a quoted field goes on over the block's end
        if lines := plain_lines(block, line):
            yield partial(parse_block, lines, layout, line, skip_bad_rows)
        line += int(np.count_nonzero(np.frombuffer(lines, np.uint8) == ord("\n")))
        block = read_block(stream)


def _json_rows(data: bytes, kind: Kind, skip_bad_rows: bool) -> Rows:
    text = plain_lines(data)
    try:
        queries = json.loads(text, object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not one JSON object of the form {{qid: {{docno: number}}}}: {error}") from None
    return rows_from_pairs(queries, kind, skip_bad_rows)


def _parquet_pieces(path: FilePath, kind: Kind, skip_bad_rows: bool) -> Iterator[Piece]:
    from pyarrow import parquet

    with Path(path).open("rb") as source:
        file = parquet.ParquetFile(source)
        names = file.schema_arrow.names
        wanted = [names[position] for position in require_columns(names, kind).values()]
        for batch in file.iter_batches(_PARQUET_ROWS, columns=wanted):
            yield partial(rows_from_table, batch, kind, skip_bad_rows)
