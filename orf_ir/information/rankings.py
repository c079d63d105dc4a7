"""Documents ranked by runs: the form on which every estimator works."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from orf_ir.arrays import (
    Bools,
    Floats,
    Ints,
    number_groups,
    offsets_of,
    positions_within,
    starts_group,
)
from orf_ir.ordering import best_first
from orf_ir.threads import cached

Value = TypeVar("Value", bound=np.generic)

_LARGEST_SCORE = 1e150  # Its square is still a float64.


@dataclass(frozen=True, eq=False)
class Rankings:
    """The runs' rankings of many queries, held together so that small ones cost no Python time.

    A *ranking* is one run's list of documents for one query, best first. An *entry* is one place
    in a ranking. The entries are stored run by run, and within a run query by query. Documents
    that a ranking leaves out tie below all that it lists.

    Any features can stand for the runs, and any sample of items for a query. No result here
    depends on the order of the runs, the numbering of the documents or the other queries.

    Attributes:
        sizes: for each query, its number of documents. Documents are numbered query by query.
        depths: runs × queries, the number of entries in each ranking.
        document: for each entry, its document's number.
        scores: for each entry, its score.
        starts_tie: for each entry, True unless it ties with the entry before it.
    """

    sizes: Ints
    depths: Ints
    document: Ints
    scores: Floats
    starts_tie: Bools

    @staticmethod
    def from_values(values: Floats, sizes: Ints | None = None) -> "Rankings":
        """Rank a matrix of documents × runs, in which higher is better and NaN is missing.

        Without `sizes`, all the documents belong to one query.
        """
        if sizes is None:
            sizes = np.array([len(values)])
        query = np.repeat(np.arange(len(sizes)), sizes)
        runs = [_one_run(column, query, sizes) for column in np.ascontiguousarray(values.T)]
        return Rankings(
            sizes=sizes,
            depths=np.concatenate([run.depths for run in runs]),
            document=np.concatenate([run.document for run in runs]),
            scores=np.concatenate([run.scores for run in runs]),
            starts_tie=np.concatenate([run.starts_tie for run in runs]),
        )

    @property
    def n_runs(self) -> int:
        return len(self.depths)

    @cached
    def n_documents(self) -> int:
        return sum(self.sizes.tolist())

    @cached
    def query(self) -> Ints:
        """For each document, the number of its query."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    @cached
    def run(self) -> Ints:
        """For each entry, the number of its run."""
        return np.arange(self.n_runs).repeat(self.depths.sum(axis=1))

    @cached
    def places(self) -> Ints:
        """For each entry, its position from 0. The order within a tie means nothing."""
        return positions_within(self.depths.ravel())

    @cached
    def has_ties(self) -> bool:
        return int(np.count_nonzero(self.starts_tie)) < len(self.starts_tie)

    @cached
    def _tie_bounds(self) -> tuple[Ints, Ints]:
        """For each entry, the place at which its tie starts, and the place after its end."""
        places = self.places
        if not self.has_ties:
            return places, places + 1
        starts = np.flatnonzero(self.starts_tie)
        lengths = np.diff(starts, append=len(places))
        first_places = places[starts]
        return np.repeat(first_places, lengths), np.repeat(first_places + lengths, lengths)

    @property
    def better(self) -> Ints:
        """For each entry, how many documents its ranking puts strictly higher."""
        return self._tie_bounds[0]

    @property
    def at_least(self) -> Ints:
        """For each entry, how many documents its ranking puts at least as high."""
        return self._tie_bounds[1]

    @cached
    def ranks(self) -> Floats:
        """For each entry, its rank from 1. Tied entries share their mean rank."""
        if not self.has_ties:
            return self.places + 1.0
        return (self.better + self.at_least + 1) * 0.5

    def of_ranks(self, function: Callable[[Floats], Floats]) -> Floats:
        """For each entry, a function of its rank."""
        if self.depths.size <= 4:
            return function(self.ranks)
        # Many rankings repeat the same ranks, so a table saves time. Ties have ranks such as 2.5.
        table = function(np.arange(1, 2 * self.depths.max() + 1) * 0.5)
        return table[self.better + self.at_least]

    @cached
    def listings(self) -> Ints:
        """For each document, how many runs list it."""
        return np.bincount(self.document, minlength=self.n_documents)

    @cached
    def levels(self) -> Ints:
        """Runs × documents: how many documents each run puts strictly higher than each one."""
        return self.dense(self.better.astype(np.int32), self.depths.astype(np.int32))

    @cached
    def finite_scores(self) -> Floats:
        """Scores with each infinity moved to its ranking's nearest finite score."""
        if not np.count_nonzero(np.abs(self.scores) > _LARGEST_SCORE):
            return self.scores
        finite = np.where(np.isfinite(self.scores), self.scores, np.nan)
        finite = np.clip(finite, -_LARGEST_SCORE, _LARGEST_SCORE)
        lowest = np.nan_to_num(self.per_ranking(np.fmin, finite))
        highest = np.nan_to_num(self.per_ranking(np.fmax, finite))
        return np.clip(self.scores, self.spread(lowest), self.spread(highest))

    @cached
    def lowest(self) -> Floats:
        """Runs × queries: each ranking's last finite score, or 0."""
        return self._by_ranking(self.finite_scores[self._bounds[1:] - 1])

    @cached
    def highest(self) -> Floats:
        """Runs × queries: each ranking's first finite score, or 0."""
        return self._by_ranking(self.finite_scores[self._bounds[:-1]])

    @cached
    def min_max(self) -> Floats:
        """Scores scaled to [0, 1] in each ranking. A constant ranking is all 1, and -inf is 0."""
        spans = self.highest - self.lowest
        is_constant = spans == 0
        spans[is_constant] = 1
        scaled = (self.finite_scores - self.spread(self.lowest)) / self.spread(spans)
        if np.count_nonzero(is_constant):
            scaled[self.spread(is_constant) & (self.scores > -np.inf)] = 1
        return scaled

    def spread(self, per_ranking: NDArray[Value]) -> NDArray[Value]:
        """For each entry, its ranking's value in an array that broadcasts to runs × queries."""
        if per_ranking.shape != self.depths.shape:
            per_ranking = np.broadcast_to(per_ranking, self.depths.shape)
        return per_ranking.repeat(self.depths.ravel())

    def per_ranking(self, reduction: np.ufunc, values: NDArray[Value]) -> NDArray[Value]:
        """Runs × queries: the entries' values reduced, or 0 for an empty ranking."""
        return self._by_ranking(reduction.reduceat(values, self._bounds[:-1]))

    def _by_ranking(self, values: NDArray[Value]) -> NDArray[Value]:
        """Runs × queries, from a value for each ranking that has entries."""
        if len(values) == self.depths.size:
            return values.reshape(self.depths.shape)
        result = np.zeros(self.depths.shape, values.dtype)
        result[self.depths > 0] = values
        return result

    @cached
    def _bounds(self) -> Ints:
        """The first entry of each ranking that has one, and the end of the last."""
        return offsets_of(self.depths[self.depths > 0])

    def shared_in_ties(self, values: Floats) -> Floats:
        """For each entry, the mean of the values in its tie."""
        if not self.has_ties:
            return values
        tie = number_groups(self.starts_tie)
        return (np.bincount(tie, values) / np.bincount(tie))[tie]

    def dense(self, values: NDArray[Value], unlisted: NDArray[Value] | float) -> NDArray[Value]:
        """Runs × documents: the entries' values, and each ranking's `unlisted` value elsewhere."""
        matrix = np.repeat(np.broadcast_to(unlisted, self.depths.shape), self.sizes, axis=1)
        matrix.reshape(-1)[self.run * self.n_documents + self.document] = values
        return matrix

    def largest(self, values: Floats) -> Floats:
        """For each document, the largest of its entries' values and 0."""
        largest = np.zeros(self.n_documents)
        np.maximum.at(largest, self.document, values)
        return largest

    def sum(self, values: Floats) -> Floats:
        """For each document, the sum of its entries' values, to the same last bit in any order.

        Each value is first rounded to a multiple of about 2^-44 of the document's largest one.
        Such multiples add up exactly.
        """
        grid = self.largest(np.abs(values))[self.document]
        grid *= max(256.0, 4.0 * self.n_runs)
        rounded = values + grid
        rounded -= grid
        return np.bincount(self.document, rounded, self.n_documents).astype(np.float64, copy=False)


def _one_run(scores: Floats, query: Ints, sizes: Ints) -> Rankings:
    """The rankings of one run, given its score for each document, or NaN."""
    missing = np.isnan(scores)
    if missing.any():
        listed = np.flatnonzero(~missing)
        query = query[listed]
        order: Ints = listed[best_first(query, scores[listed])]
        depths: Ints = np.bincount(query, minlength=len(sizes))
    else:
        order = best_first(query, scores)
        depths = sizes
    ordered_scores = scores[order]
    return Rankings(sizes, depths[None], order, ordered_scores, starts_group(query, ordered_scores))


def ordered_sum(values: Floats, axis: int = 0) -> Floats:
    """A sum over runs that does not depend on their order, nor on added zeros."""
    return np.sort(values, axis=axis).cumsum(axis=axis).take(-1, axis=axis)
