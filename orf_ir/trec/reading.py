"""A file of any supported format as pieces that can be parsed side by side."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TextIO, TypeAlias

import numpy as np

from orf_ir.messages import InputError
from orf_ir.trec.files import FilePath, checked_utf8, naming, open_text
from orf_ir.trec.layout import Kind, Layout, detect_layout, require_columns
from orf_ir.trec.parsing import parse_block
from orf_ir.trec.rows import Rows, rows_from_pairs, rows_from_table

Piece: TypeAlias = Callable[[], Rows]

BLOCK_CHARACTERS = 2 << 20
_PARQUET_ROWS = 1 << 17


def file_pieces(path: FilePath, kind: Kind, skip_bad_rows: bool = False) -> Iterator[Piece]:
    with naming(path), open_text(path) as stream:
        start = read_block(stream)
        if start.startswith("PAR1\x15"):
            yield from _parquet_pieces(path, kind, skip_bad_rows)
        elif start.lstrip()[:1] in ("{", "["):
            yield partial(_json_rows, start + stream.read(), kind, skip_bad_rows)
        else:
            checked_utf8(start[:4096])
            yield from _text_pieces(stream, start, detect_layout(start, kind), skip_bad_rows)


def read_block(stream: TextIO) -> str:
    return whole_lines(stream.read(BLOCK_CHARACTERS) + stream.readline())


def whole_lines(text: str) -> str:
    """With a line feed at the end, and without the byte-order marks that files joined end to end hold."""
    return (text if not text or text.endswith("\n") else text + "\n").replace("\ufeff", "")


def _text_pieces(stream: TextIO, text: str, layout: Layout, skip_bad_rows: bool) -> Iterator[Piece]:
    line = 1
    while text:
        while layout.quoted and text.count('"') % 2 and (more := read_block(stream)):
            text += more  # a quoted field goes on over the block's end
        block = checked_utf8(text, line)
        yield partial(parse_block, block, layout, line, skip_bad_rows)
        line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        text = read_block(stream)


def _json_rows(text: str, kind: Kind, skip_bad_rows: bool) -> Rows:
    checked_utf8(text)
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
