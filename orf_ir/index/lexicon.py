"""Distinct strings, found by binary search, so that opening a large index builds no hash table."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import Ints, Texts, take, to_numpy
from orf_ir.compiled import kernel
from orf_ir.threads import cached

_FEW = 4096


@dataclass(frozen=True, eq=False)
class Lexicon:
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

    def repeated(self) -> str | None:
        """A string that is here twice, if there is one."""
        in_order = take(self.texts, self.order)
        same = to_numpy(pc.equal(in_order[1:], in_order[:-1]))
        return in_order[int(same.argmax())].as_py() if same.any() else None

    def find(self, wanted: Texts) -> Ints:
        """The position of each wanted string, or -1."""
        if not len(wanted) or not len(self):
            return np.full(len(wanted), -1)
        if len(wanted) <= _FEW:
            return _search(*_buffers(self.texts), self.order, *_buffers(wanted))
        encoded = (
            wanted.dictionary_encode()
        )  # many queries share documents, and hashing is cheaper than searching
        return _search(*_buffers(self.texts), self.order, *_buffers(encoded.dictionary))[
            to_numpy(encoded.indices)
        ]


def _buffers(texts: Texts) -> tuple[Ints, Ints]:
    _, offsets, data = texts.buffers()
    # Read-only whatever their source, so that the kernel compiles once.
    return (
        np.frombuffer(memoryview(offsets).toreadonly(), np.int64, len(texts) + 1, 8 * texts.offset),
        np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8),
    )


@kernel
def _search(
    offsets: Ints, data: Ints, order: Ints, wanted_offsets: Ints, wanted_data: Ints
) -> Ints:
    found = np.full(len(wanted_offsets) - 1, -1)
    for item in range(len(found)):
        start = wanted_offsets[item]
        size = wanted_offsets[item + 1] - start
        low, high = 0, len(order)
        while low < high:
            middle = (low + high) // 2
            other_start = offsets[order[middle]]
            other_size = offsets[order[middle] + 1] - other_start
            difference = size - other_size
            for at in range(min(size, other_size)):
                if wanted_data[start + at] != data[other_start + at]:
                    difference = 1 if wanted_data[start + at] > data[other_start + at] else -1
                    break
            if difference == 0:
                found[item] = order[middle]
                break
            low, high = (middle + 1, high) if difference > 0 else (low, middle)
    return found
