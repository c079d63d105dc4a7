"""Vectors that come with their ids, in the rows of a frame or of Parquet or JSON files."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import Texts, join_texts, take, to_numpy
from orf_ir.index.matrices import are_usable, spread, stack_vectors
from orf_ir.io.documents.fields import docno_of
from orf_ir.io.documents.folders import check_files_of_records, collection_files
from orf_ir.io.documents.formats import (
    file_records,
    first_bytes,
    is_vector_type,
    parquet_batches,
    parquet_schema,
)
from orf_ir.io.documents.names import Record, id_name, listing
from orf_ir.io.files import is_json, is_parquet, naming
from orf_ir.io.parsing.layout import plain_name
from orf_ir.io.parsing.rows import as_ids, listed_ids
from orf_ir.messages import InputError, progress

if TYPE_CHECKING:
    from pandas import DataFrame

_VECTOR_NAMES = ("vector", "docvec", "embedding", "embeddings", "emb", "vec")
_RECORDS_AT_ONCE = 256

# Some rows' docnos and their matrix. It has no columns if none of these rows has a vector.
_Block = tuple[Texts, np.ndarray]


def read_vector_table(
    path: Path, id_field: str | None, vector_field: str | None
) -> tuple[Texts, np.ndarray]:
    """The docnos and the matrix of one file, or of a folder of shards."""
    files = collection_files([path])
    check_files_of_records(files)
    docnos = []
    blocks = []
    for file in files:
        with naming(file.path):
            file_blocks = _blocks_of(file.path, id_field, vector_field)
            for block_docnos, block in progress(file_blocks, "reading vectors"):
                docnos.append(block_docnos)
                blocks.append(block)
    with naming(path):
        return join_texts(docnos), _joined(blocks)


def read_vector_frame(frame: "DataFrame") -> tuple[Texts, np.ndarray]:
    """The distinct docnos of a frame, and the matrix of its `doc_vec` column.

    Results list a document once for each query, and any of its rows may bring its vector.
    """
    encoded = as_ids(frame["docno"], "column 'docno'").dictionary_encode()
    document_of_row = to_numpy(encoded.indices)
    given = stack_vectors(frame["doc_vec"].tolist())
    usable = np.flatnonzero(are_usable(given))
    matrix = np.zeros((len(encoded.dictionary), given.shape[1]), given.dtype)
    matrix[document_of_row[usable]] = given[usable]
    agrees = (matrix[document_of_row[usable]] == given[usable]).all(axis=1)
    if not agrees.all():
        docno = take(encoded.dictionary, document_of_row[usable[~agrees]])[0].as_py()
        raise InputError(f"docno {docno!r} has more than one vector, and they differ")
    return encoded.dictionary, matrix


def _blocks_of(path: Path, id_field: str | None, vector_field: str | None) -> Iterator[_Block]:
    start = first_bytes(path)
    if is_parquet(start):
        return _parquet_blocks(path, id_field, vector_field)
    if is_json(start):
        return _json_blocks(file_records(path), id_field, vector_field)
    raise InputError(
        "expected Parquet or JSON Lines with an id and a vector in each row, a .npz file,"
        " or a folder that Vectors.save wrote"
    )


def _parquet_blocks(path: Path, id_field: str | None, vector_field: str | None) -> Iterator[_Block]:
    schema = parquet_schema(path)
    id_column = id_name(schema.names, id_field)
    list_columns = [field.name for field in schema if is_vector_type(field.type)]
    vector_column = _vector_name(list_columns, schema.names, vector_field)
    for batch in parquet_batches(path, [id_column, vector_column]):
        yield as_ids(batch[id_column], f"column {id_column!r}"), _matrix_of(batch[vector_column])


def _matrix_of(vectors: pa.Array) -> np.ndarray:
    lengths = to_numpy(pc.list_value_length(vectors).fill_null(0))
    has_vector = lengths > 0
    if not has_vector.any():
        return np.zeros((len(vectors), 0), np.float32)
    if (lengths[has_vector] != lengths.max()).any():
        raise InputError("the vectors are not all of one length")
    numbers = vectors.flatten().to_numpy(zero_copy_only=False)  # A null becomes NaN.
    return spread(numbers.reshape(-1, lengths.max()), has_vector)


def _json_blocks(
    records: Iterator[Record], id_field: str | None, vector_field: str | None
) -> Iterator[_Block]:
    pairs = _ids_and_vectors(records, id_field, vector_field)
    while batch := list(islice(pairs, _RECORDS_AT_ONCE)):
        docnos = listed_ids([docno for docno, _ in batch])
        matrix = stack_vectors([vector for _, vector in batch])
        yield docnos, matrix.astype(np.float32)


def _ids_and_vectors(
    records: Iterable[Record], id_field: str | None, vector_field: str | None
) -> Iterator[tuple[str, object]]:
    names_of: dict[tuple[str, ...], tuple[str, str]] = {}
    for record in records:
        keys = tuple(record)
        if keys not in names_of:
            names_of[keys] = id_name(keys, id_field), _vector_name(keys, keys, vector_field)
        id_key, vector_key = names_of[keys]
        yield docno_of(record[id_key]), record[vector_key]


def _vector_name(candidates: Sequence[str], names: Sequence[str], vector_field: str | None) -> str:
    """Among the fields that could hold vectors, the one that the user named or the usual one."""
    if vector_field is not None:
        if vector_field not in candidates:
            raise InputError(f"there is no field of vectors {vector_field!r} in {listing(names)}")
        return vector_field
    usual = [name for name in candidates if plain_name(name) in _VECTOR_NAMES]
    advice = "with Vectors.load(path, vector_field=...), choose among"
    if not usual:
        raise InputError(
            f"no list of numbers is named vector or embedding; {advice} {listing(names)}"
        )
    if len(usual) > 1:
        raise InputError(f"more than one field could hold the vectors; {advice} {listing(usual)}")
    return usual[0]


def _joined(blocks: list[np.ndarray]) -> np.ndarray:
    """Stack the blocks, and let go of each as it is copied."""
    filled = [(block.shape[1], block.dtype) for block in blocks if block.shape[1] > 0]
    widths = {width for width, _ in filled}
    if not widths:
        raise InputError("it holds no vectors")
    if len(widths) > 1:
        raise InputError("the vectors are not all of one length")
    dtype = np.result_type(*{dtype for _, dtype in filled})
    end = sum(map(len, blocks))
    matrix = np.zeros((end, widths.pop()), dtype)
    while blocks:
        block = blocks.pop()
        matrix[end - len(block) : end, : block.shape[1]] = block
        end -= len(block)
    return matrix
