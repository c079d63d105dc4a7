"""Documents ranked by runs: the form on which every estimator works."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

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

_LARGEST_SCORE = 1e150  # its square is still a float64


@dataclass(frozen=True, eq=False)
class Rankings:
    """Many independent queries at once, so that small ones cost no Python time.

    A *ranking* is one run's list of documents in one query, best first, and an *entry* is one place in a ranking.
    Entries run through the rankings run by run. Documents that a ranking leaves out tie below all that it lists.
    Features are runs too, and any sample of items is a query. Nothing computed here depends on the order of the runs,
    the numbering of the documents or the other queries.
    """

    sizes: Ints  # documents in each query; documents are numbered query by query
    depths: Ints  # runs × queries: entries in each ranking
    document: Ints  # for each entry
    scores: Floats  # for each entry
    starts_tie: Bools  # for each entry: it is not tied with the one before

    @staticmethod
    def from_values(values: Floats, sizes: Ints | None = None) -> "Rankings":
        """From a documents × runs matrix in which higher is better and NaN is missing."""
        sizes = np.array([len(values)]) if sizes is None else sizes
        query = np.repeat(np.arange(len(sizes)), sizes)
        documents, scores, depths, starts = [], [], [], []
        for column in np.ascontiguousarray(values.T):
            if (missing := np.isnan(column)).any():
                listed = np.flatnonzero(~missing)
                groups = query[listed]
                order: Ints = listed[best_first(groups, column[listed])]
            else:
                order, groups = best_first(query, column), query
            documents.append(order)
            scores.append(column[order])
            depths.append(
                sizes if len(order) == len(query) else np.bincount(groups, minlength=len(sizes))
            )
            starts.append(starts_group(groups, scores[-1]))
        return Rankings(
            sizes,
            np.array(depths),
            np.concatenate(documents),
            np.concatenate(scores),
            np.concatenate(starts),
        )

    @property
    def n_runs(self) -> int:
        return len(self.depths)

    @cached
    def n_documents(self) -> int:
        return int(self.sizes[0] if len(self.sizes) == 1 else self.sizes.sum())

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
        places = self.places
        if not self.has_ties:
            return places, places + 1
        starts = np.flatnonzero(self.starts_tie)
        lengths = np.diff(starts, append=len(places))
        return np.repeat(places[starts], lengths), np.repeat(places[starts] + lengths, lengths)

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
        return (self.better + self.at_least + 1) * 0.5 if self.has_ties else self.places + 1.0

    def of_ranks(self, function: Callable[[Floats], Floats]) -> Floats:
        """For each entry, a function of its rank. It is computed once for each rank, since ranks repeat."""
        if self.depths.size <= 4:
            return function(self.ranks)
        return function(np.arange(1, 2 * self.depths.max() + 1) * 0.5)[self.better + self.at_least]

    @cached
    def listings(self) -> Ints:
        """For each document, how many runs list it."""
        return np.bincount(self.document, minlength=self.n_documents)

    @cached
    def levels(self) -> Ints:
        """Runs × documents: `better`, with the ranking's depth for documents that it leaves out. Lower is better."""
        return self.dense(self.better.astype(np.int32), self.depths.astype(np.int32))

    @cached
    def finite_scores(self) -> Floats:
        """Scores with each infinity moved to its ranking's nearest finite score."""
        if not np.count_nonzero(np.abs(self.scores) > _LARGEST_SCORE):
            return self.scores
        finite = np.clip(
            np.where(np.isfinite(self.scores), self.scores, np.nan), -_LARGEST_SCORE, _LARGEST_SCORE
        )
        low, high = (
            self.spread(np.nan_to_num(self.per_ranking(end, finite))) for end in (np.fmin, np.fmax)
        )
        return np.clip(self.scores, low, high)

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
        """Scores scaled to [0, 1] within each ranking. A constant ranking is all 1, and -inf is 0."""
        span = self.highest - self.lowest
        flat = span == 0
        scaled = (self.finite_scores - self.spread(self.lowest)) / self.spread(span + flat)
        if np.count_nonzero(flat):
            scaled[self.spread(flat) & (self.scores > -np.inf)] = 1
        return scaled

    def spread(self, per_ranking: NDArray[Any]) -> NDArray[Any]:
        """For each entry, its ranking's value. Takes anything that broadcasts to runs × queries."""
        if per_ranking.shape != self.depths.shape:
            per_ranking = np.broadcast_to(per_ranking, self.depths.shape)
        return per_ranking.repeat(self.depths.ravel())

    def per_ranking(self, reduction: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        """Runs × queries: the entries' values reduced, or 0 for an empty ranking."""
        return self._by_ranking(reduction.reduceat(values, self._bounds[:-1]))

    def _by_ranking(self, reduced: NDArray[Any]) -> NDArray[Any]:
        if len(reduced) == self.depths.size:
            return reduced.reshape(self.depths.shape)
        result = np.zeros(self.depths.shape, reduced.dtype)
        result[self.depths > 0] = reduced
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

    def dense(self, values: NDArray[Any], unlisted: NDArray[Any] | float) -> NDArray[Any]:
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
        """For each document, the sum of its entries' values, the same to the last bit in any order.

        Each term is first rounded to a grid, 2^-44 of the largest term, on which addition is exact.
        """
        grid = self.largest(np.abs(values))[self.document]
        grid *= max(256, 4 * self.n_runs)
        rounded = values + grid
        rounded -= grid
        return np.bincount(self.document, rounded, self.n_documents).astype(np.float64, copy=False)


def ordered_sum(values: Floats, axis: int = 0) -> Floats:
    """A sum over runs that does not depend on their order, nor on added zeros."""
    return np.sort(values, axis=axis).cumsum(axis=axis).take(-1, axis=axis)
