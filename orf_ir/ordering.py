"""The one rule for output order, and scores that make every evaluator see that order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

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

# A value for each row, or a function that computes them. It returns None if it has no tie-break.
Key: TypeAlias = Floats | Callable[[], Floats | Ints | None]
# Each row's docno, or a function that fetches those of some rows.
Docnos: TypeAlias = Texts | Callable[[Ints], Texts]

_FEW_ROWS = 200
_FEWEST_VALUE_BITS = 8
_BITS_OF_INFINITY = np.float64(np.inf).view(np.uint64)
# This leaves room in float32 to step down from.
_LARGEST_SCORE = 1e38
# This is more than the distance between any two float32 values, counted in steps.
_QUERY_GAP = 2**34


@dataclass(frozen=True)
class Ranked:
    """The final rankings of some queries, one after the other.

    Attributes:
        qids: each query's id.
        sizes: each query's number of documents.
        docnos: each row's document, best first within its query.
        raw_scores: the method's own value for each row.
    """

    qids: Texts
    sizes: Ints
    docnos: Texts
    raw_scores: Floats

    @cached
    def query(self) -> Ints:
        """Each row's query, as a position in `qids`."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    @cached
    def scores(self) -> Floats:
        """The scores to write, which have no ties."""
        return strictly_falling(self.query if len(self.sizes) > 1 else None, self.raw_scores)

    def cut(self, depth: int) -> "Ranked":
        rows = np.flatnonzero(positions_within(self.sizes) < depth)
        sizes = np.minimum(self.sizes, depth)
        return Ranked(self.qids, sizes, take(self.docnos, rows), self.raw_scores[rows])


def rank_order(
    query: Ints, keys: Sequence[Key], docnos: Docnos | None, depth: int | None = None
) -> Ints:
    """Row numbers by query, then by each key descending, then by docno descending.

    A key after the first may be a function, which is called only if ties remain. With no docnos,
    ties keep their order. At most `depth` rows of each query are returned.
    """
    values, *tie_breaks = keys
    assert not callable(values)
    order = best_first(query, values)
    breaks_ties = bool(tie_breaks) or docnos is not None

    if depth is None or len(order) <= depth:
        if breaks_ties:
            break_ties(order, starts_group(values[order], query[order]), tie_breaks, docnos)
        return order

    ranks = positions_within(np.bincount(query))
    if breaks_ties:
        starts = starts_group(values[order], query[order])
        if ranks.max() >= depth:
            # A tie that straddles the cut is kept whole, so a shallow ranking starts a deep one.
            kept = (ranks[starts] < depth)[number_groups(starts)]
            order = order[kept]
            starts = starts[kept]
            ranks = ranks[kept]
        break_ties(order, starts, tie_breaks, docnos)
    return order[ranks < depth]


def break_ties(order: Ints, starts: Bools, keys: Sequence[Key], docnos: Docnos | None) -> None:
    """Rearrange each tie of `order` in place, by the keys and then by docno, all descending.

    `starts` marks each tie's first row. It is brought up to date as the keys split the ties.
    """
    for key in keys:
        if not _has_ties(starts):
            return
        values = key() if callable(key) else key
        if values is None:
            continue
        places, tie = _ties(starts)
        rows = order[places]
        rows = rows[best_first(tie, values[rows])]
        order[places] = rows
        starts[places] = starts_group(tie, values[rows])

    if docnos is not None and _has_ties(starts):
        places, tie = _ties(starts)
        rows = order[places]
        tied_docnos = docnos(rows) if callable(docnos) else take(docnos, rows)
        order[places] = rows[_by_docno(tie, tied_docnos)]


def _has_ties(starts: Bools) -> bool:
    return bool(np.count_nonzero(starts) < len(starts))


def _ties(starts: Bools) -> tuple[Ints, Ints]:
    """The places that belong to a tie of two or more, and the number of each one's tie."""
    ends = np.append(starts[1:], True)
    places = np.flatnonzero(~(starts & ends))
    return places, number_groups(starts[places])


def _by_docno(tie: Ints, docnos: Texts) -> Ints:
    batch = pa.RecordBatch.from_arrays([to_arrow(tie), docnos], ["tie", "docno"])
    order = pc.sort_indices(batch, [("tie", "ascending"), ("docno", "descending")])
    return to_numpy(order).view(np.int64)


def best_first(group: Ints | None, values: Floats | Ints) -> Ints:
    """Row numbers by ascending group, then by descending value. Equal rows keep their order.

    This is `np.lexsort((-values, group))`, but many times as fast. A row's group, the leading bits
    of its value and its own number share one integer, and NumPy sorts those. `group` may be None
    if all the rows belong to one.
    """
    if len(values) < _FEW_ROWS:
        return _plainly_sorted(group, values)
    group_bits = 0 if group is None else int(group.max()).bit_length()
    value_bits = 63 - group_bits - len(values).bit_length()
    if value_bits < _FEWEST_VALUE_BITS:
        return _plainly_sorted(group, values)

    keys = _falling_keys(values, value_bits)
    if group is not None and group_bits:
        keys |= group.astype(np.int64, copy=False) << value_bits
    order, keys = sorted_rows(keys, group_bits + value_bits)
    _sort_near_ties(order, keys, values[order])
    return order


def _plainly_sorted(group: Ints | None, values: Floats | Ints) -> Ints:
    if group is None:
        return (-values).argsort(kind="stable")
    return np.lexsort((-values, group))


def _falling_keys(values: Floats | Ints, bits: int) -> Ints:
    """Integers of at most `bits` bits that rise as the values fall. Near values may share one."""
    keys = _steps_below_highest(values.astype(np.float64, copy=False))
    spare_bits = int(keys[keys.argmax()]).bit_length() - bits
    keys >>= np.uint64(max(spare_bits, 0))
    return keys.view(np.int64)


def _steps_below_highest(values: Floats) -> Ints:
    """How many floats each value lies below the highest. This may need all 64 bits, unsigned."""
    raw = values.view(np.uint64)
    highest = raw[raw.argmax()]
    if highest <= _BITS_OF_INFINITY:
        # No value is negative or NaN, so their bits are in the same order as they are.
        return highest - raw
    steps = _steps(0 - values)
    return (steps - steps[steps.argmin()]).view(np.uint64)


def _sort_near_ties(order: Ints, keys: Ints, values: Floats | Ints) -> None:
    """Sort again, in place, the rows that share a key although their values differ."""
    rises = values[1:] > values[:-1]
    if not np.count_nonzero(rises):
        return
    misplaced = rises & (keys[1:] == keys[:-1])
    if not misplaced.any():
        return
    block = number_groups(starts_group(keys))
    places = np.flatnonzero(np.isin(block, block[1:][misplaced], kind="table"))
    exact_order = np.lexsort((-values[places], block[places]))
    order[places] = order[places[exact_order]]


def _steps(values: Floats) -> Ints:
    """Floats as integers in the same order, in which neighbouring floats differ by 1.

    A float's bits after its sign, read as an integer, count the floats between it and zero.
    """
    raw: Ints = values.view(np.int64 if values.itemsize == 8 else np.int32)
    if raw.item(raw.argmin()) >= 0:
        return raw
    sign_bit = 8 * values.itemsize - 1
    steps = raw & (2**sign_bit - 1)
    # `signs` is -1 for a negative float and 0 for others, so the next two lines negate the former.
    signs = raw >> sign_bit
    steps ^= signs
    steps -= signs
    return steps


def _float32_at(steps: Ints) -> Floats:
    """The reverse of `_steps` for float32, with the result widened to float64."""
    if steps.item(steps.argmin()) >= 0:
        return steps.astype(np.int32).view(np.float32).astype(np.float64)
    magnitudes = np.abs(steps).astype(np.int32).view(np.float32)
    return np.copysign(magnitudes, steps, dtype=np.float64)


def strictly_falling(query: Ints | None, values: Floats) -> Floats:
    """Scores for rows in rank order that strictly fall in float32, as evaluators read them.

    Each is its value in float32, or the next float32 below the score before if that is lower.
    `query` may be None if all the rows belong to one.
    """
    scores = values.clip(-_LARGEST_SCORE, _LARGEST_SCORE).astype(np.float32)
    collides = scores[1:] >= scores[:-1]
    if query is not None:
        collides &= query[1:] == query[:-1]
    if not np.count_nonzero(collides):
        # Adding zero turns -0 into 0.
        return scores.astype(np.float64) + 0.0

    # The rule step[i] = min(step[i], step[i - 1] - 1) is a running minimum of step[i] + i.
    shift = np.arange(len(scores), dtype=np.int64)
    if query is not None:
        # Each query is moved far below the one before, so that its minimum starts afresh.
        shift -= query.astype(np.int64, copy=False) * _QUERY_GAP
    steps = np.minimum.accumulate(_steps(scores) + shift)
    steps -= shift
    return _float32_at(steps)
