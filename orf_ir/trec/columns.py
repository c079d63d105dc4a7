"""Typed columns, from DataFrames, Parquet and JSON, as ids and numbers."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import TEXT, Floats, Texts, to_numpy, whole
from orf_ir.messages import InputError


def _plain(column: Any, what: str) -> pa.Array:
    if not isinstance(column, pa.Array | pa.ChunkedArray):
        try:
            column = pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError, UnicodeError) as error:
            raise InputError(f"{what} holds mixed or unusable values: {error}") from None
    column = whole(column)
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def as_ids(column: Any, what: str) -> Texts:
    """Ids as text. Integers become their digits; floats are refused, since 1.10 and 1.1 have already merged."""
    ids = _plain(column, what)
    if not len(ids):
        return pa.nulls(0, TEXT)
    if ids.null_count:
        raise InputError(f"{what} has no value in row {np.argmax(to_numpy(ids.is_null())) + 1}")
    if ids.type not in (TEXT, pa.string(), pa.string_view()) and not pa.types.is_integer(ids.type):
        raise InputError(f"{what} holds {ids.type} values such as {ids[0]}; ids must be text or integers")
    return ids if ids.type == TEXT else ids.cast(TEXT)


def as_numbers(column: Any, what: str) -> Floats:
    """Numbers as float64, with NaN where one is missing."""
    numbers = _plain(column, what)
    try:
        numbers = numbers if numbers.type == pa.float64() else numbers.cast(pa.float64(), safe=False)
    except pa.ArrowException as error:
        raise InputError(f"{what} must hold numbers: {error}") from None
    return to_numpy(pc.fill_null(numbers, np.nan) if numbers.null_count else numbers)


def frame_ids(frame: Any, name: str) -> Texts:
    return as_ids(frame[name], f"column {name!r}")
