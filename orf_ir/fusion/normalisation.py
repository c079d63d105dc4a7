"""Putting the scores of different runs on a common scale."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Floats
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.method import Method, Weighted
from orf_ir.information.rankings import ordered_sum
from orf_ir.parameters import choice


class Normalised(NamedTuple):
    """Normalised scores, and the value of a document that a ranking leaves out.

    That value is never above the ranking's lowest score, so absence cannot beat presence.
    """

    listed: Floats  # for each entry
    unlisted: Floats  # runs × queries

    def gains(self, pool: Pool) -> Floats:
        """Return, for each entry, what its document gains by being listed."""
        if not self.unlisted.any():
            return self.listed
        return self.listed - pool.spread(self.unlisted)

    def total(self, pool: Pool, method: Weighted) -> Floats:
        """Return each document's weighted sum over all runs, including those that leave it out."""
        if_never_listed = ordered_sum(self.unlisted * method.run_weights(pool)[:, None])
        gained = pool.sum(method.weigh(pool, self.gains(pool)))
        return gained + if_never_listed[pool.query]


def share(pool: Pool, values: Floats, totals: Floats) -> Floats:
    """Divide each entry's value by its ranking's total.

    A lone hit or a constant list has a total of 0. Its entries get 1, or 0 for a score of -inf.
    """
    divisor = pool.spread(totals)
    if_constant = np.where(pool.scores > -np.inf, 1.0, 0.0)
    return np.divide(values, divisor, out=if_constant, where=divisor > 0)


def centred_scores(pool: Pool) -> Floats:
    """Return the min-max scores, less the mean of their ranking."""
    means = pool.per_ranking(np.add, pool.min_max) / np.maximum(pool.depths, 1)
    return pool.min_max - pool.spread(means)


def borda_points(pool: Pool) -> Normalised:
    """Give each entry N - rank + 1 points, and unlisted documents the mean of the points left."""
    listed = pool.spread(pool.sizes) - pool.ranks + 1
    unlisted = (pool.sizes - pool.depths + 1) / 2
    return Normalised(listed, unlisted)


def _with_unlisted(pool: Pool, listed: Floats) -> Normalised:
    """Give unlisted documents 0, or their ranking's lowest value if that is negative."""
    return Normalised(listed, np.minimum(pool.per_ranking(np.minimum, listed), 0))


def _min_max(pool: Pool) -> Normalised:
    return Normalised(pool.min_max, np.zeros(pool.depths.shape))


def _min_max_inverted(pool: Pool) -> Normalised:
    below_highest = pool.spread(pool.highest) - pool.finite_scores
    inverted = share(pool, below_highest, pool.highest - pool.lowest)
    # Runs that were recognised as distances have been turned round already.
    return _with_unlisted(pool, np.where(pool.distances[pool.run], pool.min_max, inverted))


def _max(pool: Pool) -> Normalised:
    floor = np.minimum(pool.lowest, 0)
    lifted = pool.finite_scores - pool.spread(floor)
    return _with_unlisted(pool, share(pool, lifted, pool.highest - floor))


def _sum(pool: Pool) -> Normalised:
    lifted = pool.finite_scores - pool.spread(pool.lowest)
    return _with_unlisted(pool, share(pool, lifted, pool.per_ranking(np.add, lifted)))


def _z_scores(pool: Pool) -> Normalised:
    centred = centred_scores(pool)
    variance = pool.per_ranking(np.add, centred**2) / np.maximum(pool.depths, 1)
    return _with_unlisted(pool, share(pool, centred, np.sqrt(variance)))


def _rank(pool: Pool) -> Normalised:
    return _with_unlisted(pool, 1 - (pool.ranks - 1) / pool.spread(pool.depths))


def _borda(pool: Pool) -> Normalised:
    listed, unlisted = borda_points(pool)
    return Normalised(listed / pool.spread(pool.sizes), unlisted / pool.sizes)


def _unchanged(pool: Pool) -> Normalised:
    return _with_unlisted(pool, pool.finite_scores)


NORMALISATIONS: dict[str, Callable[[Pool], Normalised]] = {
    "min-max": _min_max,
    "min-max-inverted": _min_max_inverted,
    "max": _max,
    "sum": _sum,
    "zmuv": _z_scores,
    "rank": _rank,
    "borda": _borda,
    "none": _unchanged,
}


@dataclass(frozen=True)
class Normalising(Method):
    """A method that works on normalised scores."""

    norm: str = "min-max"

    def __post_init__(self) -> None:
        super().__post_init__()
        spelling = str(self.norm).lower().replace("_", "-")
        object.__setattr__(self, "norm", choice(spelling, f"{self.name}: norm", NORMALISATIONS))

    def normalise(self, pool: Pool) -> Normalised:
        return NORMALISATIONS[self.norm](pool)

    def non_negative(self, pool: Pool) -> Floats:
        """Lift the normalised scores of each ranking until none is negative.

        In a product or a mean, a negative score would punish a document for being listed.
        """
        listed, unlisted = self.normalise(pool)
        if unlisted.min() >= 0:
            return listed
        return listed - pool.spread(np.minimum(unlisted, 0))
