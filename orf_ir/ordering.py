"""The one rule for output order, and scores that make every evaluator see that order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import (
    Bools,
    Floats,
    Ints,
    Texts,
    number_groups,
    positions_within,
    sorted_rows,
    starts_group,
    take,
    to_arrow,
    to_numpy,
)
from orf_ir.threads import cached

Key: TypeAlias = Floats | Callable[[], Any]  # the function gives numbers, or None
Docnos: TypeAlias = (
    Texts | Callable[[Ints], Texts]
)  # all of them, or a function that fetches some rows'

_FEW_ROWS = 200
_LARGEST = 1e38  # leaves room in float32 to step down from


@dataclass(frozen=True)
class Ranked:
    """The final rankings of some queries, one after the other."""

    qids: Texts
    sizes: Ints
    docnos: Texts
    raw_scores: Floats

    @cached
    def query(self) -> Ints:
        return np.arange(len(self.sizes)).repeat(self.sizes)

    @cached
    def scores(self) -> Floats:
        return strictly_falling(self.query, self.raw_scores)

    def cut(self, depth: int) -> "Ranked":
        rows = np.flatnonzero(positions_within(self.sizes) < depth)
        return Ranked(
            self.qids, np.minimum(self.sizes, depth), take(self.docnos, rows), self.raw_scores[rows]
        )


def best_first(group: Ints, values: Floats) -> Ints:
    """Row numbers by ascending group, then descending value; equal rows keep their order.

    Group and value share one integer, which sorts many times as fast as `lexsort` does. Only rows whose values differ
    in the bits that did not fit are sorted again.
    """
    row_bits = len(values).bit_length()
    if len(values) < _FEW_ROWS or (value_bits := 63 - row_bits - int(group.max()).bit_length()) < 8:
        return np.lexsort((-values, group))
    falling = _steps(np.subtract(0, values, dtype=np.float64)).view(np.uint64)
    falling -= falling[falling.view(np.int64).argmin()]
    falling >>= np.uint64(max(int(falling[falling.argmax()]).bit_length() - value_bits, 0))
    keys: Ints = falling.view(np.int64)
    if value_bits + row_bits < 63:
        keys |= group.astype(np.int64, copy=False) << value_bits
    order, keys = sorted_rows(keys, 63 - row_bits)
    ordered = values[order]
    misplaced = ordered[1:] > ordered[:-1]
    if np.count_nonzero(misplaced) and (misplaced := misplaced & (keys[1:] == keys[:-1])).any():
        block = number_groups(starts_group(keys))
        again = np.flatnonzero(np.isin(block, block[1:][misplaced], kind="table"))
        order[again] = order[again[np.lexsort((-ordered[again], block[again]))]]
    return order


def _steps(values: Floats) -> Ints:
    """Floats as integers in the same order, in which neighbouring floats differ by 1."""
    bits = 8 * values.itemsize - 1
    raw: Any = values.view(np.int64 if bits == 63 else np.int32)
    steps, signs = raw & ((1 << bits) - 1), raw >> bits
    steps ^= signs
    steps -= signs
    return steps


def rank_order(
    query: Ints, keys: Sequence[Key], docnos: Docnos | None, depth: int | None = None
) -> Ints:
    """Row numbers by query, then each key descending, then docno descending; at most `depth` rows a query.

    A key after the first may be a function, which is called only if ties remain. With no docnos, ties keep their order.
    """
    values, *tie_breaks = keys
    assert not callable(values)
    order = best_first(query, values)
    depth = depth or len(order)
    places = positions_within(np.bincount(query)) if len(order) > depth else None
    if tie_breaks or docnos is not None:
        starts = starts_group(values[order], query[order])
        if places is not None and places.max() >= depth:
            # Keep the whole tie that straddles the cut, so that a shallow ranking is a prefix of a deep one.
            kept = (places[starts] < depth)[number_groups(starts)]
            order, starts, places = order[kept], starts[kept], places[kept]
        break_ties(order, starts, tie_breaks, docnos)
    return order if places is None else order[places < depth]


def break_ties(order: Ints, starts: Bools, keys: Sequence[Key], docnos: Docnos | None) -> None:
    """Rearrange each tie of `order` in place. `starts` marks their first rows, and is brought up to date."""
    for key in (*keys, None):
        if np.count_nonzero(starts) == len(starts) or (key is None and docnos is None):
            return
        tied = np.flatnonzero(~(starts & np.append(starts[1:], True)))
        rows, tie = order[tied], number_groups(starts[tied])
        if key is None:
            order[tied] = rows[
                _by_docno(tie, docnos(rows) if callable(docnos) else take(docnos, rows))
            ]
        elif (column := key() if callable(key) else key) is not None:
            order[tied] = rows = rows[best_first(tie, column[rows])]
            starts[tied] = starts_group(tie, column[rows])


def _by_docno(tie: Ints, docnos: Texts) -> Ints:
    batch = pa.RecordBatch.from_arrays([to_arrow(tie), docnos], ["tie", "docno"])
    return to_numpy(pc.sort_indices(batch, [("tie", "ascending"), ("docno", "descending")])).view(
        np.int64
    )


def strictly_falling(query: Ints, values: Floats) -> Floats:
    """Scores for rows in rank order: their float32 values, each stepped below the one before where needed."""
    scores = np.minimum(np.maximum(values, -_LARGEST), _LARGEST).astype(np.float32)
    if not np.count_nonzero((scores[1:] >= scores[:-1]) & (query[1:] == query[:-1])):
        return np.add(scores, 0, dtype=np.float64)  # -0 becomes 0
    shift = np.arange(len(scores)) - (query.astype(np.int64, copy=False) << 34)
    steps = np.minimum.accumulate(_steps(scores) + shift)
    steps -= shift
    return np.copysign(np.abs(steps).astype(np.int32).view(np.float32), steps, dtype=np.float64)
