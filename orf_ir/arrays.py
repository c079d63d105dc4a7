"""Array types, and the bridges between NumPy and Arrow.

`pyarrow.array`, `pyarrow.scalar` and `to_numpy` import pandas, which takes longer than fusing a TREC campaign.
The bridges here go through buffers instead.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = pa.LargeStringArray

TEXT = pa.large_string()


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks) if column.num_chunks else pa.nulls(0, column.type)


def to_numpy(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """A read-only view of numbers or booleans. What a null holds is undefined."""
    array = whole(column)
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8())).view(np.bool_)
    kind = "f" if pa.types.is_floating(array.type) else "i" if pa.types.is_signed_integer(array.type) else "u"
    dtype = np.dtype(f"{kind}{array.type.byte_width}")
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)


def to_arrow(values: NDArray[Any]) -> pa.Array:
    values = np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def to_texts(strings: Sequence[str]) -> Texts:
    encoded = [string.encode() for string in strings]
    offsets = offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    return pa.Array.from_buffers(TEXT, len(encoded), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))])


def text_bytes(texts: Texts) -> pa.Buffer:
    """The strings end to end, without a copy."""
    if not len(texts):
        return pa.py_buffer(b"")
    offsets = _text_offsets(texts)
    return texts.buffers()[2][int(offsets[0]) : int(offsets[-1])]


def text_lengths(texts: Texts) -> Ints:
    """In bytes."""
    return np.diff(_text_offsets(texts)) if len(texts) else np.zeros(0, np.int64)


def _text_offsets(texts: Texts) -> Ints:
    return np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)


def take(column: pa.Array, rows: Ints) -> pa.Array:
    return pc.take(column, to_arrow(rows))


def offsets_of(sizes: Ints) -> Ints:
    """Where each of several consecutive groups starts, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def positions_within(sizes: Ints) -> Ints:
    """0, 1, 2, ... starting again in each of several consecutive groups."""
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], sizes)


def starts_group(*keys: NDArray[Any]) -> Bools:
    """True for the first row, and wherever any key differs from the row before."""
    starts = np.zeros(len(keys[0]), np.bool_)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def number_groups(starts: Bools) -> Ints:
    """For each row, its group's number from 0."""
    numbers = starts.astype(np.int64)
    numbers[:1] = 0
    return np.cumsum(numbers, out=numbers)


def number_texts(texts: Texts, most_bits: int) -> Ints:
    """The same number for equal texts, and a different one for others."""
    lengths = text_lengths(texts)
    if lengths.min() > 0 and 2 * 10 ** int(min(lengths.max(), 19)) < 1 << min(most_bits, 62):
        characters = np.frombuffer(text_bytes(texts), np.uint8)
        if characters.min() >= ord("0") and characters.max() <= ord("9"):
            # Several times as fast as hashing. A leading 1 keeps 007 apart from 7.
            return to_numpy(texts.cast(pa.int64())) + (10 ** np.arange(19))[lengths]
    return to_numpy(texts.dictionary_encode().indices)
