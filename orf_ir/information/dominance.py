"""Exact counts of which documents are at least as good as which.

Numba is imported only when a count needs a kernel.
"""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints, offsets_of
from orf_ir.information.rankings import Rankings
from orf_ir.messages import InputError
from orf_ir.threads import in_threads, thread_count

# The most documents in one query for which all pairs are compared.
MOST_FOR_UNANIMITY = 1_000_000
MOST_FOR_MAJORITY = 300_000

_DOCUMENTS_WORTH_THREADS = 20_000
_STEPS_IN_ONE_CALL = 5e8
# Every number from 1 to 10 divides this one, so thirds and sevenths of it are whole.
_COMMON_MULTIPLE = 2520


def refuse_quadratic(size: int, n_runs: int, limit: int) -> None:
    """Two runs need only a sort, so they are accepted at any size."""
    if size > limit and n_runs > 2:
        raise InputError(
            f"{size:,} documents in one query are past the limit of {limit:,} for comparing all"
            " pairs; use the copula estimate (oiq_copula), whose cost is linear, or fewer documents"
        )


def count_above(rankings: Rankings, counted: Bools | None = None) -> Ints:
    """For each document, how many are at least as good in every run, itself included.

    With `counted`, only those documents are counted.
    """
    if rankings.n_runs == 1 and counted is None:
        return rankings.dense(rankings.at_least, rankings.sizes)[0]
    return _count(rankings.levels, rankings.sizes, counted)


def count_below(rankings: Rankings) -> Ints:
    """For each document, how many are at most as good in every run, itself included."""
    query_sizes = np.repeat(rankings.sizes.astype(np.int32), rankings.sizes)
    reversed_levels = query_sizes - rankings.levels
    return _count(reversed_levels, rankings.sizes, None)


def _count(levels: Ints, sizes: Ints, counted: Bools | None) -> Ints:
    n_runs = len(levels)
    refuse_quadratic(sizes.max(initial=0), n_runs, MOST_FOR_UNANIMITY)
    from orf_ir.information import kernels

    bounds = offsets_of(sizes)
    if counted is None:
        counted = np.ones(bounds[-1], np.bool_)
    if n_runs <= 2:
        return kernels.above_by_tree(levels[0], levels[-1], bounds, counted)
    kernel = partial(kernels.above_by_bitsets, levels, bounds, counted)
    return _in_parts(kernel, sizes, steps_per_pair=n_runs / 16)


def wins_less_losses(rankings: Rankings, weights: Floats) -> Ints:
    """For each document, how many it beats by a weighted majority, less how many beat it."""
    refuse_quadratic(rankings.sizes.max(initial=0), rankings.n_runs, MOST_FOR_MAJORITY)
    votes = _whole_votes(weights)
    if rankings.n_runs <= 2:
        return _wins_less_losses_of_two(rankings, votes)
    from orf_ir.information import kernels

    depths = rankings.depths.astype(np.int32)
    bounds = offsets_of(rankings.sizes)
    kernel = partial(kernels.wins_less_losses, rankings.levels, depths, bounds, votes)
    return _in_parts(kernel, rankings.sizes, steps_per_pair=rankings.n_runs)


def _wins_less_losses_of_two(rankings: Rankings, votes: Ints) -> Ints:
    if votes[0] != votes[-1]:
        rankings = _decided_by_heavier_run(rankings, votes)
    return count_below(rankings) - count_above(rankings)


def _decided_by_heavier_run(rankings: Rankings, votes: Ints) -> Rankings:
    """One ranking: the heavier run's, with its ties settled by the lighter run."""
    lighter, heavier = rankings.levels[np.argsort(votes)].astype(np.int64)
    places = heavier * (rankings.n_documents + 1)
    if votes.min() > 0:
        places += lighter
    return Rankings.from_values(-places[:, None].astype(np.float64), rankings.sizes)


def sort_by_majority(rankings: Rankings, weights: Floats, order: Ints) -> Ints:
    """Rearrange `order` in each query, so that no document loses a vote to the one after it."""
    from orf_ir.information import kernels

    bounds = offsets_of(rankings.sizes)
    return kernels.sort_by_majority(rankings.levels, bounds, _whole_votes(weights), order)


def _whole_votes(weights: Floats) -> Ints:
    """The weights as whole numbers, so that 0.1 + 0.2 ties with 0.3."""
    # The scale is as large as it can be while the sum of all votes fits 32 bits.
    room = 2**29 / (_COMMON_MULTIPLE * weights.max() * len(weights))
    scale = _COMMON_MULTIPLE * 10 ** np.floor(np.log10(room))
    votes = np.maximum(np.rint(weights * scale), 1)
    return np.where(weights > 0, votes, 0).astype(np.int32)


def _in_parts(kernel: Callable[[int, int], Ints], sizes: Ints, steps_per_pair: float) -> Ints:
    """The sum of `kernel(part, n_parts)` over all the parts, on threads."""
    if sizes.max(initial=0) < _DOCUMENTS_WORTH_THREADS:
        return kernel(0, 1)
    # Ctrl-C cannot stop a kernel, so each call is kept to a fraction of a second.
    steps = np.square(sizes, dtype=np.float64).sum() * steps_per_pair
    n_parts = max(thread_count(), int(steps // _STEPS_IN_ONE_CALL))
    return reduce(np.add, in_threads(lambda part: kernel(part, n_parts), range(n_parts)))
