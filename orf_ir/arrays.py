"""Array types, the bridges between NumPy and Arrow, and steps on groups of rows.

`pyarrow.array`, `pyarrow.scalar` and Arrow's own `to_numpy` import pandas, which takes longer than
fusing a TREC campaign. The bridges here go through buffers instead.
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

# The letters are NumPy's codes for all of its integer and floating-point types.
_ARROW_TYPES = {np.dtype(code): pa.from_numpy_dtype(np.dtype(code)) for code in "bBhHiIlLqQefd"}
_NUMPY_TYPES = {arrow_type.id: dtype for dtype, arrow_type in _ARROW_TYPES.items()}

_WORD_BYTES = 8
# Item n is a mask that keeps the first n bytes of a little-endian word.
_FIRST_BYTES = np.array([256**n - 1 for n in range(_WORD_BYTES + 1)], np.uint64)
_INT64_DIGITS = 19
_FEW_GROUPS = 4


# Between NumPy and Arrow


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The column in one piece."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 0:
        return pa.nulls(0, column.type)
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks)


def to_numpy(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """A read-only view of numbers or booleans. What it holds for a null is undefined."""
    array = whole(column)
    dtype = _NUMPY_TYPES.get(array.type.id)
    if dtype is None:
        # Arrow packs eight booleans into a byte.
        return to_numpy(pc.cast(array, pa.uint8())).view(np.bool_)
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)


def to_arrow(values: NDArray[Any]) -> pa.Array:
    """Numbers as an Arrow array, with no copy if they are contiguous."""
    values = np.ascontiguousarray(values)
    buffers = [None, pa.py_buffer(values)]
    return pa.Array.from_buffers(_ARROW_TYPES[values.dtype], len(values), buffers)


def take(column: pa.Array, rows: Ints) -> pa.Array:
    return pc.take(column, to_arrow(rows))


# Texts


def texts_from_bytes(offsets: Ints, data: bytes) -> Texts:
    """The texts that lie in UTF-8 data between each 64-bit offset and the next."""
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(TEXT, len(offsets) - 1, buffers)


def to_texts(strings: Collection[str]) -> Texts:
    # Finding separators takes half the time of asking each string for its length.
    separated = np.frombuffer(b"\0%b\0" % "\0".join(strings).encode(), np.uint8)
    offsets: Ints = np.logical_not(separated).nonzero()[0]
    if len(offsets) == len(strings) + 1:
        offsets -= np.arange(len(offsets))
    else:
        # There are no strings, or one of them holds the separator.
        lengths = [len(string.encode()) for string in strings]
        offsets = offsets_of(np.array(lengths, np.int64))
    return texts_from_bytes(offsets, "".join(strings).encode())


def join_texts(parts: Iterable[Texts]) -> Texts:
    return pa.concat_arrays([NO_TEXTS, *parts])


def text_bytes(texts: Texts) -> pa.Buffer:
    """The strings end to end, without a copy."""
    if not len(texts):
        return pa.py_buffer(b"")
    offsets = _text_offsets(texts)
    return texts.buffers()[2][int(offsets[0]) : int(offsets[-1])]


def text_lengths(texts: Texts) -> Ints:
    """Each text's length in bytes."""
    if not len(texts):
        return np.zeros(0, np.int64)
    offsets = _text_offsets(texts)
    return offsets[1:] - offsets[:-1]


def lowest_first_byte(texts: Texts) -> int:
    """The lowest byte that starts any of one or more texts. An empty text counts as 0."""
    offsets = _text_offsets(texts)
    starts = offsets[:-1]
    if np.count_nonzero(starts == offsets[1:]):
        return 0
    first_bytes = np.frombuffer(texts.buffers()[2], np.uint8)[starts]
    return first_bytes.item(first_bytes.argmin())


def _text_offsets(texts: Texts) -> Ints:
    return np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)


def places_among(texts: Texts, known: Texts) -> Ints:
    """Each text's first position among the known ones, or -1."""
    places = pc.index_in(texts, value_set=known)
    if not places.null_count:
        return to_numpy(places)
    return np.where(to_numpy(pc.is_valid(places)), to_numpy(places), -1)


def is_among(texts: Texts, known: Texts) -> Bools:
    return to_numpy(pc.is_in(texts, value_set=known))


def texts_where(texts: Texts, kept: Bools) -> Texts:
    return take(texts, np.flatnonzero(kept))


def find_pairs(query: Ints, docnos: Texts, known_query: Ints, known_docnos: Texts) -> Ints:
    """Each (query, docno)'s first position among the known pairs, or -1."""
    # A pair becomes one integer, made of its query's number and its docno's.
    known = pc.dictionary_encode(known_docnos)
    n_docnos = len(known.dictionary)
    known_keys = known_query.astype(np.int64) * n_docnos + to_numpy(known.indices)
    order, sorted_keys = sorted_rows(known_keys)

    docno_number = places_among(docnos, known.dictionary)
    rows = np.flatnonzero(docno_number >= 0)
    keys = query[rows].astype(np.int64) * n_docnos + docno_number[rows]
    nearest = np.minimum(np.searchsorted(sorted_keys, keys), len(sorted_keys) - 1)

    places = np.full(len(query), -1)
    places[rows] = np.where(sorted_keys[nearest] == keys, order[nearest], -1)
    return places


def text_keys(texts: Texts) -> Ints | None:
    """Integers that sort as the texts do, or None if the texts cannot be told apart so.

    They can be if they differ only within eight bytes, after a common prefix of up to eight, as
    most docnos do. One sort of these keys both joins a live query's runs and orders its ties, in a
    third of the time that Arrow takes.
    """
    offsets = _text_offsets(texts)
    starts = offsets[:-1]
    lengths = offsets[1:] - starts
    # On a few hundred values, `argmax` and an index take less time than `max`.
    prefix_length = max(lengths.item(lengths.argmax()) - _WORD_BYTES, 0)
    if prefix_length > _WORD_BYTES or offsets[0] != 0:
        return None
    data = texts.buffers()[2].slice(0, offsets.item(-1)).to_pybytes()
    if b"\0" in data:
        # Short texts are padded with zero bytes, so "a" and "a\0" would get one key.
        return None

    # words[i] is the eight bytes from position i on.
    padded = data + bytes(2 * _WORD_BYTES)
    words = np.ndarray(len(data) + _WORD_BYTES + 1, "<u8", padded, strides=(1,))
    if prefix_length:
        prefixes = words[starts] & _FIRST_BYTES[prefix_length]
        if lengths[lengths.argmin()] < prefix_length or np.count_nonzero(prefixes != prefixes[0]):
            return None
        words = words[prefix_length:]
        lengths = lengths - prefix_length
    keys = words[starts] & _FIRST_BYTES[lengths]
    # The first byte has to be the most significant.
    return keys.byteswap(inplace=True)


def number_texts(texts: Texts, most_bits: int) -> Ints:
    """Numbers that are equal just where the texts are, in at most `most_bits` bits if they can."""
    lengths = text_lengths(texts)
    largest_number = 2 * 10 ** min(int(lengths.max()), _INT64_DIGITS)
    fits = largest_number < 2 ** min(most_bits, 62)
    if fits and lengths.min() > 0 and _only_digits(texts):
        # Parsing is several times as fast as hashing. A leading 1 keeps 007 apart from 7.
        leading_ones = (10 ** np.arange(_INT64_DIGITS))[lengths]
        return leading_ones + to_numpy(pc.cast(texts, pa.int64()))
    return to_numpy(pc.dictionary_encode(texts).indices)


def _only_digits(texts: Texts) -> bool:
    characters = np.frombuffer(text_bytes(texts), np.uint8)
    return bool(characters.min() >= ord("0") and characters.max() <= ord("9"))


# Groups of consecutive rows


def offsets_of(sizes: Ints) -> Ints:
    """Where each of several consecutive groups starts, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(out=offsets[1:])
    return offsets


def positions_within(sizes: Ints) -> Ints:
    """0, 1, 2, ... starting again in each of several consecutive groups."""
    if 0 < len(sizes) <= _FEW_GROUPS:
        return np.concatenate([np.arange(size) for size in sizes.tolist()])
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) - offsets[:-1].repeat(sizes)


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The row numbers of several stretches, one after the other."""
    return np.repeat(starts, sizes) + positions_within(sizes)


def starts_group(*keys: NDArray[Any]) -> Bools:
    """True for the first row, and wherever any key differs from the row before."""
    starts = np.empty(len(keys[0]), np.bool_)
    starts[:1] = True
    np.not_equal(keys[0][1:], keys[0][:-1], out=starts[1:])
    for key in keys[1:]:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def number_groups(starts: Bools) -> Ints:
    """For each row, its group's number from 0. `starts` marks each group's first row."""
    numbers = starts.astype(np.int64)
    numbers[:1] = 0
    return np.add.accumulate(numbers, out=numbers)


def sorted_rows(keys: Ints, key_bits: int | None = None) -> tuple[Ints, Ints]:
    """The stable order of 64-bit keys of 0 or more, and the keys in that order.

    NumPy sorts plain integers several times as fast as it does a stable `argsort`, so each key
    carries its row's number in its low bits, if there is room. The keys may be overwritten.
    """
    key_bits = key_bits or int(keys.max(initial=0)).bit_length()
    row_bits = len(keys).bit_length()
    if key_bits + row_bits > 63:
        order = keys.argsort(kind="stable")
        return order, keys[order]
    keys <<= row_bits
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & (2**row_bits - 1)
    keys >>= row_bits
    return order, keys
