"""Methods that treat each run as a voter."""

from dataclasses import dataclass

import numpy as np

from orf_ir.arrays import Floats, positions_within
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.method import Property, Weighted
from orf_ir.fusion.methods.observational import Coarse
from orf_ir.fusion.normalisation import borda_points
from orf_ir.information import dominance
from orf_ir.ordering import best_first, rank_order


@dataclass(frozen=True)
class Copeland(Coarse, Weighted, name="copeland"):
    """Wins less losses, where a document beats another that fewer runs prefer (Copeland, 1951)."""

    properties = frozenset({Property.CANCELLATION})
    most_documents = dominance.MOST_FOR_MAJORITY

    def score(self, pool: Pool) -> Floats:
        return dominance.wins_less_losses(pool, self.run_weights(pool)).astype(np.float64)


@dataclass(frozen=True)
class Condorcet(Coarse, Weighted, name="condorcet"):
    """Places from the end after a merge sort by majority, from the default's order
    (Montague and Aslam, 2002).
    """

    def score(self, pool: Pool) -> Floats:
        start = rank_order(pool.query, [self.tie_break(pool)], pool.docnos_at)
        scores = np.empty(pool.n_documents)
        order = dominance.sort_by_majority(pool, self.run_weights(pool), start)
        scores[order] = pool.sizes[pool.query] - positions_within(pool.sizes)
        return scores


@dataclass(frozen=True)
class PureCondorcet(Copeland, name="condorcet_pure"):
    """Documents that it beats outright; a cycle of majorities or drawn votes is a tie
    (Montague and Aslam, 2002).
    """

    def score(self, pool: Pool) -> Floats:
        # The best k documents by Copeland's score beat all the others exactly if their scores sum
        # to k · (N - k). Each such k ends a tier of tied documents.
        margins = super().score(pool)
        order = best_first(pool.query, margins)
        ahead = positions_within(pool.sizes) + 1
        behind = pool.sizes[pool.query] - ahead
        # One running sum serves all the queries, since each query's scores sum to 0.
        tier_ends = np.flatnonzero(np.cumsum(margins[order]) == ahead * behind)
        tier_sizes = np.diff(tier_ends, prepend=-1)
        scores = np.empty(pool.n_documents)
        scores[order] = behind[tier_ends].repeat(tier_sizes)
        return scores


@dataclass(frozen=True)
class Borda(Coarse, Weighted, name="borda"):
    """Sum of N - rank + 1, with tied and unlisted documents at their mean rank
    (Aslam and Montague, 2001).
    """

    properties = frozenset({Property.MONOTONICITY, Property.CANCELLATION})

    def terms(self, pool: Pool) -> Floats:
        return self.weigh(pool, borda_points(pool).gains(pool))

    def score(self, pool: Pool) -> Floats:
        return borda_points(pool).total(pool, self)


@dataclass(frozen=True)
class MaxRank(Coarse, name="maxrank"):
    """The most Borda points from any run: a document's best place."""

    properties = frozenset({Property.DEPENDENCE})

    def score(self, pool: Pool) -> Floats:
        return pool.dense(*borda_points(pool)).max(axis=0)


@dataclass(frozen=True)
class MinRank(Coarse, name="minrank"):
    """The fewest Borda points from any run: a document's worst place."""

    properties = frozenset({Property.DEPENDENCE})

    def score(self, pool: Pool) -> Floats:
        return pool.dense(*borda_points(pool)).min(axis=0)
