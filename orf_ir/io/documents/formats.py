"""The records of one file. Its first bytes decide its format, whatever its name."""

from collections.abc import Iterator

import pyarrow as pa

from orf_ir.io.documents.names import Record
from orf_ir.io.documents.tables import numbered_lines, table_records
from orf_ir.io.documents.trec import is_trec_markup, trec_records
from orf_ir.io.files import is_json, is_parquet, open_bytes, text_blocks
from orf_ir.io.parsing.records import as_record, is_object, json_values
from orf_ir.messages import InputError
from orf_ir.type_aliases import FilePath

_START_BYTES = 1 << 16
_PARQUET_ROWS_AT_ONCE = 256
_PARQUET_BUFFER_BYTES = 1 << 20


def first_bytes(path: FilePath) -> bytes:
    """The start of a file, decompressed."""
    with open_bytes(path) as stream:
        return stream.read(_START_BYTES)


def file_records(path: FilePath, id_field: str | None = None) -> Iterator[Record]:
    """Stream a file of Parquet, JSON, TREC's markup, CSV or TSV."""
    with open_bytes(path) as stream:
        start = stream.read(_START_BYTES)
        blocks = text_blocks(stream, start)
        if is_parquet(start):
            yield from _parquet_records(path)
        elif is_json(start):
            yield from _json_records(blocks)
        elif is_trec_markup(start):
            yield from trec_records(blocks)
        else:
            yield from table_records(numbered_lines(blocks), id_field)


def _json_records(blocks: Iterator[tuple[int, bytes]]) -> Iterator[Record]:
    values = (value for block in json_values(blocks) for _, value in block)
    for place, value in enumerate(values):
        if isinstance(value, list):
            yield from map(as_record, value)
            continue
        record = as_record(value)
        if place == 0:
            _refuse_whole_collection(record)
        yield record


def _refuse_whole_collection(record: Record) -> None:
    """A document has at least an id that is a plain value. pandas' default export has none."""
    if record and all(isinstance(value, list) or is_object(value) for value in record.values()):
        raise InputError(
            "one JSON object seems to hold the whole collection; save an object for each document,"
            ' as pandas does with to_json(orient="records", lines=True)'
        )


def _parquet_records(path: FilePath) -> Iterator[Record]:
    """Columns of vectors are left out, since they are large and hold no text."""
    schema = parquet_schema(path)
    columns = [field.name for field in schema if not is_vector_type(field.type)]
    for batch in parquet_batches(path, columns):
        yield from batch.to_pylist()


def parquet_schema(path: FilePath) -> pa.Schema:
    import pyarrow.parquet as pq

    return pq.read_schema(path)


def parquet_batches(path: FilePath, columns: list[str]) -> Iterator[pa.RecordBatch]:
    """Some columns of a Parquet file, a few rows at a time, however large its row groups are."""
    import pyarrow.parquet as pq

    with pq.ParquetFile(path, buffer_size=_PARQUET_BUFFER_BYTES, pre_buffer=False) as file:
        yield from file.iter_batches(_PARQUET_ROWS_AT_ONCE, columns=columns, use_threads=False)


def is_vector_type(column_type: pa.DataType) -> bool:
    """Whether a column holds lists of numbers."""
    if not isinstance(column_type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return False
    item_type = column_type.value_type
    return pa.types.is_floating(item_type) or pa.types.is_integer(item_type)
