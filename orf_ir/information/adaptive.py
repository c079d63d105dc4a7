"""The copula estimate for truncated rankings, with marginals and weights taken from the one query at hand."""

from dataclasses import dataclass

import numpy as np

from orf_ir.arrays import Bools, Floats
from orf_ir.information import copula
from orf_ir.information.rankings import Rankings, ordered_sum
from orf_ir.threads import cached

_RANK_OFFSET = 4
_NOMINAL_SIZE = 2000
_LEAST_AGREEMENT = 0.01  # a run that agrees with no other still counts


def _on_grid(values: Floats) -> Floats:
    """Rounded to multiples of 2^-34, on which addition is exact and a rescaled copy's rounding error vanishes."""
    return (values + 2.0**18) - 2.0**18


@dataclass(frozen=True, eq=False)
class Adaptive:
    rankings: Rankings
    priors: Floats  # for each run, the user's weight
    score_share: float = 0.5
    sharpness: float = copula.SHARPNESS
    reliability_power: float = 0.75

    @cached
    def rank_information(self) -> Floats:
        """For each entry, log(size / rank), softened at the top and scaled to (0, 1]."""
        rankings = self.rankings
        top = np.log(np.maximum(_NOMINAL_SIZE, 2 * rankings.depths) + _RANK_OFFSET)
        return (rankings.spread(top) - np.log(rankings.ranks + _RANK_OFFSET)) / rankings.spread(
            top - np.log(1 + _RANK_OFFSET)
        )

    @cached
    def score_information(self) -> Floats:
        """If scores have an exponential tail, information is linear in them. Constant scores say nothing."""
        rankings = self.rankings
        flat = rankings.highest == rankings.lowest
        scaled = _on_grid(rankings.min_max)
        scaled = np.where(rankings.spread(flat), self.rank_information, scaled) if flat.any() else scaled
        return self._highest_among_copies(scaled)

    def squared_information(self, score_share: float | Floats) -> Floats:
        return ((1 - score_share) * self.rank_information + score_share * self.score_information) ** 2

    @cached
    def squares(self) -> Floats:
        return self.squared_information(self.score_share)

    @cached
    def _pairs(self) -> copula.Pairs:
        return copula.Pairs(self.rankings)

    @cached
    def likeness(self) -> Floats:
        return self._pairs.likeness(np.sqrt(self.rank_information))

    @cached
    def _present(self) -> Bools:
        return (self.rankings.depths > 0) & (self.priors > 0)[:, None]

    @cached
    def _counted(self) -> Bools:
        """Rankings with the same ranking count once."""
        return copula.first_of_kind(self.likeness, self._present)

    @cached
    def _copies(self) -> Bools:
        return (self.likeness == 1) & self._present & self._present[:, None]

    def _highest_among_copies(self, values: Floats) -> Floats:
        """One ranking with several sets of scores gets their union, which no further copy can change."""
        if (self._counted == self._present).all():
            return values
        rankings = self.rankings
        first = np.where(self._present, self._copies.argmax(axis=1), np.arange(rankings.n_runs)[:, None])
        cells = rankings.spread(first) * rankings.n_documents + rankings.document
        highest = np.zeros(rankings.n_runs * rankings.n_documents)
        np.maximum.at(highest, cells, values)
        return highest[cells]

    @cached
    def _uniqueness(self) -> Floats:
        return copula.uniqueness(self.likeness, self._counted, self.sharpness)

    def _agreement(self) -> Floats:
        """The mean cosine with unlike runs. Near copies cannot vouch for each other."""
        witnesses = (1 - self.likeness**self.sharpness) * self._uniqueness
        total = ordered_sum(witnesses * self._pairs.cosines(self.squares), axis=1)
        return total / np.maximum(ordered_sum(witnesses, axis=1), 1e-100)

    def _lift(self) -> Floats:
        """How much higher the consensus is at the top of a ranking than over all of it."""
        rankings, squares = self.rankings, self.squares

        def total(values: Floats) -> Floats:
            return np.maximum(rankings.per_ranking(np.add, values), 1e-100)

        votes = rankings.spread(self._uniqueness / np.sqrt(total(squares * squares))) * squares
        consensus = np.bincount(rankings.document, _on_grid(votes)).astype(np.float64, copy=False)[rankings.document]
        return rankings.depths * total(_on_grid(squares * consensus)) / (total(squares) * total(consensus))

    @cached
    def weights(self) -> Floats:
        """Runs × queries, summing to 1: uniqueness times reliability, held by the first run of each kind."""
        priors = (self._copies * self.priors[:, None]).max(axis=1)
        reliability = ((self._agreement() + _LEAST_AGREEMENT) * self._lift()) ** self.reliability_power
        weights = priors * self._uniqueness * reliability
        return weights / np.maximum(ordered_sum(weights), 1e-300)

    def shared(self, per_kind: Floats) -> Floats:
        """What the first run of each kind holds, dealt evenly among that kind."""
        return (self._copies * per_kind).max(axis=1) / np.maximum(self._copies.sum(axis=1), 1)

    def information(self) -> Floats:
        """For each document, between 0 and 1."""
        return copula.gumbel(self.rankings, self.rankings.spread(self.weights) * self.squares)
