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
_ARROW_TYPES = {np.dtype(code): pa.from_numpy_dtype(np.dtype(code)) for code in "bBhHiIlLqQefd"}
_NUMPY_TYPES = {theirs.id: ours for ours, theirs in _ARROW_TYPES.items()}
_WORD = 8
_FIRST_BYTES = np.array([(1 << 8 * kept) - 1 for kept in range(_WORD + 1)], np.uint64)


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks) if column.num_chunks else pa.nulls(0, column.type)


def to_numpy(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """A read-only view of numbers or booleans. What a null holds is undefined."""
    array = whole(column)
    if (dtype := _NUMPY_TYPES.get(array.type.id)) is None:
        return to_numpy(pc.cast(array, pa.uint8())).view(np.bool_)
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)


def to_arrow(values: NDArray[Any]) -> pa.Array:
    values = np.ascontiguousarray(values)
    return pa.Array.from_buffers(
        _ARROW_TYPES[values.dtype], len(values), [None, pa.py_buffer(values)]
    )


def to_texts(strings: Collection[str]) -> Texts:
    # Finding separators takes half the time of asking each string for its length.
    joined = np.frombuffer(b"\0%b\0" % "\0".join(strings).encode(), np.uint8)
    offsets = (joined == 0).nonzero()[0]
    if len(offsets) == len(strings) + 1:
        offsets -= np.arange(len(offsets))
    else:
        offsets = offsets_of(np.array([len(string.encode()) for string in strings], np.int64))
    data = "".join(strings).encode()
    return pa.Array.from_buffers(
        TEXT, len(strings), [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    )


def join_texts(parts: Iterable[Texts]) -> Texts:
    return pa.concat_arrays([NO_TEXTS, *parts])


def places_among(texts: Texts, known: Texts) -> Ints:
    """Each text's first position among the known ones, or -1."""
    found = pc.index_in(texts, value_set=known)
    return (
        np.where(to_numpy(pc.is_valid(found)), to_numpy(found), -1)
        if found.null_count
        else to_numpy(found)
    )


def find_pairs(query: Ints, docnos: Texts, known_query: Ints, known_docnos: Texts) -> Ints:
    """Each (query, docno)'s first position among the known pairs, or -1."""
    known = pc.dictionary_encode(known_docnos)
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
    offsets = _text_offsets(texts) if len(texts) else np.zeros(1, np.int64)
    return offsets[1:] - offsets[:-1]


def _text_offsets(texts: Texts) -> Ints:
    return np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)


def take(column: pa.Array, rows: Ints) -> pa.Array:
    return pc.take(column, to_arrow(rows))


def offsets_of(sizes: Ints) -> Ints:
    """Where each of several consecutive groups starts, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(out=offsets[1:])
    return offsets


def positions_within(sizes: Ints) -> Ints:
    """0, 1, 2, ... starting again in each of several consecutive groups."""
    if 0 < len(sizes) <= 4:
        return np.concatenate(list(map(np.arange, sizes.tolist())))
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) - offsets[:-1].repeat(sizes)


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The row numbers of several stretches, one after the other."""
    return np.repeat(starts, sizes) + positions_within(sizes)


def sorted_rows(keys: Ints, key_bits: int | None = None) -> tuple[Ints, Ints]:
    """The stable order of 64-bit keys of 0 or more, and the keys in that order. It may overwrite them.

    NumPy sorts plain integers with SIMD, several times as fast as a stable `argsort`, so each key carries its row.
    """
    row_bits = len(keys).bit_length()
    if (key_bits or int(keys.max(initial=0)).bit_length()) + row_bits > 63:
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
    starts = np.empty(len(keys[0]), np.bool_)
    starts[:1] = True
    np.not_equal(keys[0][1:], keys[0][:-1], out=starts[1:])
    for key in keys[1:]:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def number_groups(starts: Bools) -> Ints:
    """For each row, its group's number from 0."""
    numbers = starts.astype(np.int64)
    numbers[:1] = 0
    return numbers.cumsum(out=numbers)


def text_keys(texts: Texts) -> Ints | None:
    """Integers in the texts' order, if they differ only within eight bytes, as most docnos do.

    One sort of these both joins a live query's runs and orders its ties, in a third of the time that Arrow takes.
    """
    offsets = _text_offsets(texts)
    starts, lengths = offsets[:-1], offsets[1:] - offsets[:-1]
    shared = max(int(lengths[lengths.argmax()]) - _WORD, 0)
    if (
        shared > _WORD
        or offsets[0]
        or b"\0" in (data := texts.buffers()[2][: int(offsets[-1])].to_pybytes())
    ):
        return None
    words = np.ndarray(len(data) + _WORD + 1, "<u8", data + bytes(2 * _WORD), strides=(1,))
    if shared:
        heads = words[starts] & _FIRST_BYTES[shared]
        if lengths[lengths.argmin()] < shared or np.count_nonzero(heads != heads[0]):
            return None
        words, lengths = words[shared:], lengths - shared
    return (words[starts] & _FIRST_BYTES[lengths]).byteswap(inplace=True)


def number_texts(texts: Texts, most_bits: int) -> Ints:
    """The same number for equal texts, and a different one for others."""
    lengths = text_lengths(texts)
    if lengths.min() > 0 and 2 * 10 ** int(min(lengths.max(), 19)) < 1 << min(most_bits, 62):
        characters = np.frombuffer(text_bytes(texts), np.uint8)
        if characters.min() >= ord("0") and characters.max() <= ord("9"):
            # Several times as fast as hashing. A leading 1 keeps 007 apart from 7.
            return to_numpy(pc.cast(texts, pa.int64())) + (10 ** np.arange(19))[lengths]
    return to_numpy(pc.dictionary_encode(texts).indices)
