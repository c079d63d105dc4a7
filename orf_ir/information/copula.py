"""OIQ under a Gumbel copula, and how alike the runs are.

With marginal informations I_j and weights w_j, the estimate is (Σ w_j · I_j²)^½. Exponent 1 would be independence,
and a large one perfect dependence.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Bools, Floats, offsets_of
from orf_ir.information.rankings import Rankings, ordered_sum
from orf_ir.threads import cached

_UNIT = 2.0**26  # whole-number vectors of this length have exact dot products, in any order
_NOMINAL_SIZE = 2000
_RANK_OFFSET = 2
_SHARE_FOR_TWO = 0.65
_SHORT_LIST = 20
_LEAST_AGREEMENT = 0.03  # a run that agrees with no other still counts
_SHARPNESS = 5
_NEAR_COPY_SHARPNESS = 9


def gumbel(rankings: Rankings, terms: Floats) -> Floats:
    """For each document, from its entries' w_j · I_j²."""
    return np.sqrt(rankings.sum(terms))


class Pairs:
    """Compares each query's rankings as vectors over its documents, in which unlisted documents are 0.

    Each result is runs × runs × queries.
    """

    def __init__(self, rankings: Rankings) -> None:
        self._rankings, sizes = rankings, rankings.sizes
        # Queries are cut into tiles of one size, so that one batched product serves them all without much padding.
        similar_sizes = sizes.max() * len(sizes) <= 2 * rankings.n_documents
        tile = int(sizes.max()) if similar_sizes else rankings.n_documents // len(sizes) + 1
        self._tile_starts = offsets_of(-(-sizes // tile))
        self._tiles = np.zeros((rankings.n_runs, self._tile_starts[-1], tile))
        row_starts = np.arange(rankings.n_runs)[:, None] * self._tiles[0].size
        shifts = row_starts + self._tile_starts[:-1] * tile - offsets_of(sizes)[:-1]
        self._cells = rankings.document + rankings.spread(shifts)

    def _whole(self, values: Floats) -> Floats:
        lengths = np.sqrt(self._rankings.per_ranking(np.add, values * values))
        whole = self._rankings.spread(_UNIT / np.where(lengths > 0, lengths, 1))
        whole *= values
        return np.rint(whole, out=whole)

    def _products(self, whole: Floats) -> Floats:
        self._tiles.reshape(-1)[self._cells] = whole
        products = self._tiles.transpose(1, 0, 2) @ self._tiles.transpose(1, 2, 0)
        if len(products) > len(self._rankings.sizes):
            products = np.add.reduceat(products, self._tile_starts[:-1])
        return np.ascontiguousarray(products.transpose(1, 2, 0))

    def likeness(self, values: Floats, centring: Floats | float = 1) -> Floats:
        """The cosine once `centring` times its mean is taken from each vector, so 1 gives the correlation.

        It is never below 0, and exactly 1 only between equal vectors.
        """
        whole = self._whole(values)
        products = self._products(whole)
        squares = np.einsum("jjq->jq", products)
        equal = (products == squares) & (products == squares[:, None]) & (products > 0)
        if np.any(centring):
            sums = self._rankings.per_ranking(np.add, whole)
            products = products - sums * sums[:, None] * (
                centring * (2 - centring) / self._rankings.sizes
            )
        variances = np.einsum("jjq->jq", products)
        deviations = np.sqrt(np.where(variances > 1e-12 * _UNIT**2, variances, np.inf))
        return np.where(
            equal, 1, (products / (deviations * deviations[:, None])).clip(0, 1 - 1e-12)
        )


def first_of_kind(alike: Floats, present: Bools) -> Bools:
    """Runs × queries: present, and not equal to an earlier run that is."""
    earlier = np.tri(len(alike), k=-1, dtype=np.bool_)[:, :, None]
    return present & ~((alike == 1) & earlier & present).any(axis=1)


def uniqueness(alike: Floats, counted: Bools, sharpness: float = _SHARPNESS) -> Floats:
    """Runs × queries: 1 for a run like no other, 1/k for each of k near copies, 0 if it is not counted."""
    return counted / np.maximum(ordered_sum(alike**sharpness * counted, axis=1), 1)


class CopulaConstants(NamedTuple):
    """Chosen by python -m scripts.effectiveness.fusion."""

    score_share: float = 0.4
    sharpness: float = 3
    agreement_power: float = 1.5
    witnesses: float = 5  # independent runs at which agreement has half its say


@dataclass(frozen=True, eq=False)
class Adaptive:
    """The estimate for truncated rankings, with marginals and weights taken from the one query at hand."""

    rankings: Rankings
    priors: Floats  # for each run, the user's weight
    constants: CopulaConstants = CopulaConstants()

    @cached
    def rank_information(self) -> Floats:
        """For each entry, log(size / rank), softened at the top and scaled to (0, 1]."""
        rankings = self.rankings
        scale = 1 / np.log(
            (np.maximum(_NOMINAL_SIZE, 2 * rankings.depths) + _RANK_OFFSET) / (1 + _RANK_OFFSET)
        )
        loss = rankings.of_ranks(
            lambda ranks: np.log((ranks + _RANK_OFFSET) * (1 / (1 + _RANK_OFFSET)))
        )
        loss *= rankings.spread(scale)
        return np.subtract(1, loss, out=loss)

    @cached
    def _score_information(self) -> Floats:
        """If scores have an exponential tail, information is linear in them. Constant scores say nothing."""
        rankings = self.rankings
        scaled = (
            rankings.min_max + 2.0**18
        )  # rounds to a grid on which a rescaled copy's rounding error vanishes
        scaled -= 2.0**18
        flat = rankings.highest == rankings.lowest
        return (
            np.where(rankings.spread(flat), self.rank_information, scaled)
            if np.count_nonzero(flat)
            else scaled
        )

    @cached
    def squares(self) -> Floats:
        """For each entry, I². A short list's lowest score is no low score, so there the ranks decide."""
        depths = self.rankings.depths
        share = (
            _SHARE_FOR_TWO
            if self._is_pair
            else np.where(self._counted.sum(axis=0) > 2, self.constants.score_share, _SHARE_FOR_TWO)
        )
        mixed = self._score_information - self.rank_information
        mixed *= self.rankings.spread(share * depths / (depths + _SHORT_LIST))
        mixed += self.rank_information
        return np.square(mixed, out=mixed)

    @property
    def _is_pair(self) -> bool:
        """Two runs are equally unique and agree equally, so they need not be compared."""
        return self.rankings.n_runs <= 2

    @cached
    def _present(self) -> Bools:
        return (self.rankings.depths > 0) & (self.priors > 0)[:, None]

    @cached
    def _pairs(self) -> Pairs:
        return Pairs(self.rankings)

    @cached
    def _cosines(self) -> Floats:
        """Of the tops of the rankings."""
        return self._pairs.likeness(np.square(self.rank_information + self._score_information), 0)

    @cached
    def _counted(self) -> Bools:
        """Copies count once."""
        return first_of_kind(self._cosines, self._present)

    @cached
    def _copies(self) -> Bools:
        return (self._cosines == 1) & self._present & self._present[:, None]

    def _votes(self) -> Floats:
        """Uniqueness, times agreement with unlike runs as far as there are enough of those to judge by."""
        rankings, (_, sharpness, power, enough) = self.rankings, self.constants
        # Shared documents make runs alike, unless all of them list the whole pool, as re-rankers of one list do.
        shortest = np.where(self._present, rankings.depths, rankings.sizes).min(axis=0)
        likeness = self._pairs.likeness(
            np.sqrt(self.rank_information), (shortest / rankings.sizes) ** 8
        )
        # Near copies first shrink to one run, or together they would make every other run look less unique.
        alike, single = (
            likeness**sharpness,
            uniqueness(likeness, self._counted, _NEAR_COPY_SHARPNESS),
        )
        unique = single / np.maximum(ordered_sum(alike * single, axis=1), 1e-100)
        witnesses = (1 - alike) * unique
        agreement = ordered_sum(witnesses * self._cosines, axis=1) / np.maximum(
            ordered_sum(witnesses, axis=1), 1e-100
        )
        independent = ordered_sum(unique) ** 4
        return unique * (agreement + _LEAST_AGREEMENT) ** (
            power * independent / (independent + enough**4)
        )

    @cached
    def weights(self) -> Floats:
        """Runs × queries, summing to 1. The first of several copies holds their weight."""
        if self._is_pair:
            weights = self._present * self.priors[:, None]
            return weights / np.maximum(weights.sum(axis=0), 1e-300)
        votes = self._votes()
        weights = (self._copies * self.priors[:, None]).max(axis=1) * (
            votes / np.maximum(votes.max(axis=0), 1e-300)
        )
        return weights / np.maximum(ordered_sum(weights), 1e-300)

    @cached
    def shares(self) -> Floats:
        """The weights, dealt evenly among copies."""
        if self._is_pair:
            return self.weights
        return (self._copies * self.weights).max(axis=1) / np.maximum(self._copies.sum(axis=1), 1)

    def information(self) -> Floats:
        """For each document, between 0 and 1."""
        return gumbel(self.rankings, self.rankings.spread(self.weights) * self.squares)
