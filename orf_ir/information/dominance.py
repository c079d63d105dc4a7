"""Exact counts of who is at least as good as whom. Numba loads only when one is asked for."""

from collections.abc import Callable

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints, offsets_of
from orf_ir.information.signals import Signals
from orf_ir.messages import InputError
from orf_ir.threads import in_threads, thread_count

MOST_FOR_UNANIMITY = 1_000_000
MOST_FOR_MAJORITY = 300_000
_WORTH_THREADS = 20_000


def refuse_quadratic(size: int, n_signals: int, limit: int) -> None:
    """Two signals need only a sort, at any size."""
    if size > limit and n_signals > 2:
        raise InputError(
            f"{size:,} items in one query are past the limit of {limit:,} for comparing all pairs;"
            " use the copula estimate (oiq_copula), whose cost is linear, or fewer items"
        )


def count_above(signals: Signals, counted: Bools | None = None) -> Ints:
    """For each item, the items of its sample that are at least as good on every signal, itself included."""
    if signals.n_signals == 1 and counted is None:
        return signals.dense(signals.at_least, signals.sizes)[0]
    return _count(signals.levels, signals.sizes, counted)


def count_below(signals: Signals) -> Ints:
    return _count(np.repeat(signals.sizes.astype(np.int32), signals.sizes) - signals.levels, signals.sizes, None)


def _count(levels: Ints, sizes: Ints, counted: Bools | None) -> Ints:
    refuse_quadratic(sizes.max(initial=0), len(levels), MOST_FOR_UNANIMITY)
    from orf_ir.information import kernels

    bounds = offsets_of(sizes)
    mask = np.ones(bounds[-1], np.bool_) if counted is None else counted
    if len(levels) <= 2:
        return kernels.above_by_tree(levels[0], levels[-1], bounds, mask)
    return _in_parts(lambda part, parts: kernels.above_by_bitsets(levels, bounds, mask, part, parts), sizes)


def wins_less_losses(signals: Signals, weights: Floats) -> Ints:
    """For each item, the items that it beats on a strict weighted majority, less those that beat it."""
    refuse_quadratic(signals.sizes.max(initial=0), signals.n_signals, MOST_FOR_MAJORITY)
    votes = _whole_votes(weights)
    if signals.n_signals <= 2:
        return _two_voters(signals, votes)
    from orf_ir.information import kernels

    arguments = signals.levels, signals.depths.astype(np.int32), offsets_of(signals.sizes), votes
    return _in_parts(lambda part, parts: kernels.wins_less_losses(*arguments, part, parts), signals.sizes)


def _two_voters(signals: Signals, votes: Ints) -> Ints:
    if votes[0] == votes[-1]:
        return count_below(signals) - count_above(signals)
    # The heavier voter decides, and the lighter one only settles its ties.
    light, heavy = signals.levels[np.argsort(votes)].astype(np.int64)
    place = heavy * (signals.n_items + 1) + light * (votes.min() > 0)
    order = Signals.from_values(-place[:, None].astype(np.float64), signals.sizes)
    return count_below(order) - count_above(order)


def sort_by_majority(signals: Signals, weights: Floats, order: Ints) -> Ints:
    """Rearrange `order` within each sample so that no item loses a majority vote to the one after it."""
    from orf_ir.information import kernels

    return kernels.sort_by_majority(signals.levels, offsets_of(signals.sizes), _whole_votes(weights), order)


def _whole_votes(weights: Floats) -> Ints:
    """Whole numbers, so that 0.1 + 0.2 ties with 0.3. The factor 2520 keeps thirds and sevenths exact too."""
    scale = 2520 * 10 ** np.floor(np.log10(2**29 / (2520 * weights.max() * len(weights))))
    return np.where(weights > 0, np.maximum(np.rint(weights * scale), 1), 0).astype(np.int32)


def _in_parts(kernel: Callable[[int, int], Ints], sizes: Ints) -> Ints:
    if sizes.max(initial=0) < _WORTH_THREADS:
        return kernel(0, 1)
    parts = thread_count()
    return np.sum(list(in_threads(lambda part: kernel(part, parts), range(parts))), axis=0)
