"""The one rule for output order, and scores that make every evaluator see that order."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import Floats, Ints, Texts, number_groups, positions_within, starts_group, take, to_numpy

Key: TypeAlias = Floats | Callable[[], Floats | None]
Docnos: TypeAlias = Texts | Callable[[Ints], Texts]  # all of them, or a function that fetches some rows'

_LARGEST = 1e38  # leaves room in float32 to step down from


def best_first(group: Ints, values: Floats) -> Ints:
    """Row numbers by ascending group, then descending value; equal rows keep their order."""
    size = len(values)
    width = size.bit_length()
    if size == 0 or 2 * width + int(group.max()).bit_length() > 63:
        return np.lexsort((-values, group))
    # NumPy's unstable sorts use SIMD: two of them are several times as fast as one stable sort.
    by_value = np.argsort(values)[::-1]
    keys = number_groups(starts_group(values[by_value]))
    keys |= group[by_value].astype(np.int64, copy=False) << width
    keys <<= width
    keys |= by_value
    keys.sort()
    keys &= (1 << width) - 1
    return keys


def rank_order(query: Ints, keys: Sequence[Key], docnos: Docnos, depth: int | None = None) -> Ints:
    """Row numbers by query, then each key descending, then docno descending; at most `depth` rows a query.

    A key after the first may be a function, which is called only if ties remain and may return None.
    """
    values, *tie_breaks = keys
    assert not callable(values)
    order = best_first(query, values)
    starts = starts_group(query[order], values[order])
    places = positions_within(np.bincount(query))
    if depth is not None and places.max(initial=0) >= depth:
        # Keep the whole tie that straddles the cut, so that a shallow ranking is a prefix of a deep one.
        kept = (places[starts] < depth)[number_groups(starts)]
        order, starts, places = order[kept], starts[kept], places[kept]
    for key in (*tie_breaks, None):
        tied = np.flatnonzero(~(starts & np.append(starts[1:], True)))
        if not len(tied):
            break
        rows, tie = order[tied], number_groups(starts[tied])
        if key is None:
            second = _alphabetical(docnos(rows) if callable(docnos) else take(docnos, rows))
        elif (column := key() if callable(key) else key) is not None:
            second = column[rows]
        else:
            continue
        settled = best_first(tie, second)
        order[tied] = rows[settled]
        starts[tied] = starts_group(tie, second[settled])
    return order if depth is None else order[places < depth]


def _alphabetical(docnos: Texts) -> Floats:
    return to_numpy(pc.rank(docnos)).astype(np.float64)


def strictly_falling(query: Ints, values: Floats) -> Floats:
    """Scores for rows in rank order: their float32 values, each stepped below the one before where needed."""
    raw = np.clip(values, -_LARGEST, _LARGEST).astype(np.float32).view(np.int32).astype(np.int64)
    steps = np.where(raw < 0, -(raw & 0x7FFFFFFF), raw)  # neighbouring floats differ by one step
    shift = np.arange(len(steps)) - (query.astype(np.int64) << 34)
    steps = np.minimum.accumulate(steps + shift) - shift
    return np.copysign(np.abs(steps).astype(np.int32).view(np.float32).astype(np.float64), steps)
