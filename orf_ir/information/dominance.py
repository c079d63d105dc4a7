"""Exact counts of who is at least as good as whom. Numba loads only when one is asked for."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints, offsets_of
from orf_ir.information.rankings import Rankings
from orf_ir.messages import InputError
from orf_ir.threads import in_threads, thread_count

MOST_FOR_UNANIMITY = 1_000_000
MOST_FOR_MAJORITY = 300_000
_WORTH_THREADS = 20_000
_COST_OF_PART = 5e8


def refuse_quadratic(size: int, n_runs: int, limit: int) -> None:
    """Two runs need only a sort, at any size."""
    if size > limit and n_runs > 2:
        raise InputError(
            f"{size:,} documents in one query are past the limit of {limit:,} for comparing all pairs;"
            " use the copula estimate (oiq_copula), whose cost is linear, or fewer documents"
        )


def count_above(rankings: Rankings, counted: Bools | None = None) -> Ints:
    """For each document, the documents of its query that are at least as good on every run, itself included."""
    if rankings.n_runs == 1 and counted is None:
        return rankings.dense(rankings.at_least, rankings.sizes)[0]
    return _count(rankings.levels, rankings.sizes, counted)


def count_below(rankings: Rankings) -> Ints:
    return _count(
        np.repeat(rankings.sizes.astype(np.int32), rankings.sizes) - rankings.levels,
        rankings.sizes,
        None,
    )


def _count(levels: Ints, sizes: Ints, counted: Bools | None) -> Ints:
    refuse_quadratic(sizes.max(initial=0), len(levels), MOST_FOR_UNANIMITY)
    from orf_ir.information import kernels

    bounds = offsets_of(sizes)
    mask = np.ones(bounds[-1], np.bool_) if counted is None else counted
    if len(levels) <= 2:
        return kernels.above_by_tree(levels[0], levels[-1], bounds, mask)
    return _in_parts(
        partial(kernels.above_by_bitsets, levels, bounds, mask), sizes, len(levels) / 16
    )


def wins_less_losses(rankings: Rankings, weights: Floats) -> Ints:
    """For each document, the documents that it beats on a strict weighted majority, less those that beat it."""
    refuse_quadratic(rankings.sizes.max(initial=0), rankings.n_runs, MOST_FOR_MAJORITY)
    votes = _whole_votes(weights)
    if rankings.n_runs <= 2:
        return _two_voters(rankings, votes)
    from orf_ir.information import kernels

    arguments = rankings.levels, rankings.depths.astype(np.int32), offsets_of(rankings.sizes), votes
    return _in_parts(partial(kernels.wins_less_losses, *arguments), rankings.sizes, rankings.n_runs)


def _two_voters(rankings: Rankings, votes: Ints) -> Ints:
    if votes[0] == votes[-1]:
        return count_below(rankings) - count_above(rankings)
    # The heavier voter decides, and the lighter one only settles its ties.
    light, heavy = rankings.levels[np.argsort(votes)].astype(np.int64)
    place = heavy * (rankings.n_documents + 1) + light * (votes.min() > 0)
    order = Rankings.from_values(-place[:, None].astype(np.float64), rankings.sizes)
    return count_below(order) - count_above(order)


def sort_by_majority(rankings: Rankings, weights: Floats, order: Ints) -> Ints:
    """Rearrange `order` within each query so that no document loses a majority vote to the one after it."""
    from orf_ir.information import kernels

    return kernels.sort_by_majority(
        rankings.levels, offsets_of(rankings.sizes), _whole_votes(weights), order
    )


def _whole_votes(weights: Floats) -> Ints:
    """Whole numbers, so that 0.1 + 0.2 ties with 0.3. The factor 2520 keeps thirds and sevenths exact too."""
    scale = 2520 * 10 ** np.floor(np.log10(2**29 / (2520 * weights.max() * len(weights))))
    return np.where(weights > 0, np.maximum(np.rint(weights * scale), 1), 0).astype(np.int32)


def _in_parts(kernel: Callable[[int, int], Ints], sizes: Ints, cost_of_pair: float) -> Ints:
    if sizes.max(initial=0) < _WORTH_THREADS:
        return kernel(0, 1)
    # Ctrl-C cannot stop a kernel, so each call is kept to a fraction of a second.
    parts = max(
        thread_count(),
        int(np.square(sizes, dtype=np.float64).sum() * cost_of_pair // _COST_OF_PART),
    )
    return reduce(np.add, in_threads(lambda part: kernel(part, parts), range(parts)))
