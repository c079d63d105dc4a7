"""Distinct strings, found by binary search so that opening an index builds no hash table."""

import os
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import Ints, Texts, take, to_numpy
from orf_ir.compiled import kernel
from orf_ir.threads import cached

_MOST_SEARCHED_DIRECTLY = 4096
_KEY_BYTES = 8


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The docnos or the terms of an index.

    Attributes:
        texts: the strings. A string's position here is its number.
        order: the positions that put the strings in the order of their bytes.
    """

    texts: Texts
    order: Ints

    @classmethod
    def of(cls, texts: Texts) -> "Lexicon":
        return cls(texts, to_numpy(pc.sort_indices(texts)).view(np.int64))

    def __len__(self) -> int:
        return len(self.texts)

    @cached
    def ranks(self) -> Ints:
        """For each string, its place in `order`."""
        ranks = np.empty(len(self), np.int32)
        ranks[self.order] = np.arange(len(self))
        return ranks

    def sorted(self) -> "Lexicon":
        """The same strings, numbered in sorted order. `ranks` gives each one's new number."""
        return Lexicon(take(self.texts, self.order), np.arange(len(self), dtype=np.int64))

    def repeated(self) -> str | None:
        """A string that is here twice, if there is one."""
        in_order = take(self.texts, self.order)
        same_as_next = to_numpy(pc.equal(in_order[:-1], in_order[1:]))
        if not same_as_next.any():
            return None
        return in_order[int(same_as_next.argmax())].as_py()

    def find(self, wanted: Texts) -> Ints:
        """The position of each wanted string, or -1 for one that is not here."""
        if not len(wanted) or not len(self):
            return np.full(len(wanted), -1)
        if len(wanted) <= _MOST_SEARCHED_DIRECTLY:
            return self._search(wanted)
        # Many queries share documents, and hashing a string is cheaper than searching for it.
        encoded = wanted.dictionary_encode()
        return self._search(encoded.dictionary)[to_numpy(encoded.indices)]

    def _search(self, wanted: Texts) -> Ints:
        """Integer keys narrow each search to a few strings, which are then compared in full."""
        wanted_buffers = _buffers(wanted)
        wanted_keys = _keys(*wanted_buffers, self._common_prefix)
        lows, highs = _ranges_of_equal(self._sorted_keys, wanted_keys)
        return _binary_search(*_buffers(self.texts), self.order, *wanted_buffers, lows, highs)

    @cached
    def _common_prefix(self) -> int:
        """The number of bytes with which all the strings start alike."""
        first = self.texts[int(self.order[0])].as_py().encode()
        last = self.texts[int(self.order[-1])].as_py().encode()
        return len(os.path.commonprefix([first, last]))  # noqa: RUF071 - these are no paths

    @cached
    def _sorted_keys(self) -> Ints:
        return _keys(*_buffers(self.texts), self._common_prefix)[self.order]


def _buffers(texts: Texts) -> tuple[Ints, Ints]:
    """The strings' offsets and bytes. Both are read-only, so that the kernel compiles only once."""
    _, offsets, data = texts.buffers()
    all_offsets = np.frombuffer(
        memoryview(offsets).toreadonly(), np.int64, texts.offset + len(texts) + 1
    )
    characters = np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8)
    return all_offsets[texts.offset :], characters


@kernel
def _keys(offsets: Ints, data: Ints, skipped: int) -> Ints:
    """Each string's first bytes after the skipped ones, as an integer that sorts as they do."""
    keys = np.zeros(len(offsets) - 1, np.uint64)
    for item in range(len(keys)):
        start = offsets[item] + skipped
        for at in range(start, start + _KEY_BYTES):
            byte = data[at] if at < offsets[item + 1] else 0
            keys[item] = (keys[item] << np.uint64(8)) | np.uint64(byte)
    return keys


@kernel
def _ranges_of_equal(keys: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """Where each wanted key starts and ends among the sorted keys.

    All the searches take each step together, so that their waits for memory overlap.
    """
    lows = np.zeros(len(wanted), np.int64)
    highs = np.zeros(len(wanted), np.int64)
    size = len(keys) + 1
    while size > 1:
        half = size // 2
        for item in range(len(wanted)):
            lows[item] += half if keys[lows[item] + half - 1] < wanted[item] else 0
            highs[item] += half if keys[highs[item] + half - 1] <= wanted[item] else 0
        size -= half
    return lows, highs


@kernel
def _binary_search(
    offsets: Ints,
    data: Ints,
    order: Ints,
    wanted_offsets: Ints,
    wanted_data: Ints,
    lows: Ints,
    highs: Ints,
) -> Ints:
    """The position of each wanted string, which is looked for in its own stretch of `order`."""
    found = np.full(len(wanted_offsets) - 1, -1)
    for item in range(len(found)):
        start = wanted_offsets[item]
        size = wanted_offsets[item + 1] - start
        low = lows[item]
        high = highs[item]
        while low < high:
            middle = (low + high) // 2
            other_start = offsets[order[middle]]
            other_size = offsets[order[middle] + 1] - other_start
            # The first byte that differs decides. If none does, the shorter string comes first.
            difference = size - other_size
            for at in range(min(size, other_size)):
                if wanted_data[start + at] != data[other_start + at]:
                    difference = 1 if wanted_data[start + at] > data[other_start + at] else -1
                    break
            if difference == 0:
                found[item] = order[middle]
                break
            if difference > 0:
                low = middle + 1
            else:
                high = middle
    return found
