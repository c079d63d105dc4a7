"""Array types, and the bridges between NumPy and Arrow.

`pyarrow.array`, `pyarrow.scalar` and `to_numpy` import pandas, which takes longer than fusing a TREC campaign.
The bridges here go through buffers instead.
"""

from collections.abc import Collection, Iterable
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
NO_TEXTS = pa.nulls(0, TEXT)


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


def to_texts(strings: Collection[str]) -> Texts:
    data = "".join(strings).encode()
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    if not data.isascii():
        lengths = np.fromiter(map(len, map(str.encode, strings)), np.int64, len(strings))
    return pa.Array.from_buffers(TEXT, len(strings), [None, pa.py_buffer(offsets_of(lengths)), pa.py_buffer(data)])


def join_texts(parts: Iterable[Texts]) -> Texts:
    return pa.concat_arrays([NO_TEXTS, *parts])


def places_among(texts: Texts, known: Texts) -> Ints:
    """Each text's first position among the known ones, or -1."""
    found = pc.index_in(texts, value_set=known)
    return np.where(to_numpy(found.is_valid()), to_numpy(found), -1) if found.null_count else to_numpy(found)


def find_pairs(query: Ints, docnos: Texts, known_query: Ints, known_docnos: Texts) -> Ints:
    """Each (query, docno)'s first position among the known pairs, or -1."""
    known = known_docnos.dictionary_encode()
    width = len(known.dictionary) + 1
    order, keys = sorted_rows(known_query.astype(np.int64) * width + to_numpy(known.indices) + 1)
    word = places_among(docnos, known.dictionary)
    rows = np.flatnonzero(word >= 0)
    wanted = query[rows].astype(np.int64) * width + word[rows] + 1
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    found = np.full(len(query), -1)
    found[rows] = np.where(keys[at] == wanted, order[at], -1)
    return found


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


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The row numbers of several stretches, one after the other."""
    return np.repeat(starts, sizes) + positions_within(sizes)


def sorted_rows(keys: Ints) -> tuple[Ints, Ints]:
    """The stable order of 64-bit keys of 0 or more, and the keys in that order. It may overwrite them.

    NumPy sorts plain integers with SIMD, several times as fast as a stable `argsort`, so each key carries its row.
    """
    row_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + row_bits > 63:
        order = keys.argsort(kind="stable")
        return order, keys[order]
    keys <<= row_bits
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & ((1 << row_bits) - 1)
    keys >>= row_bits
    return order, keys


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
