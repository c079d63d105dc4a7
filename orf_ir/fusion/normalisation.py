"""Scores on a common scale."""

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
    listed: Floats  # for each entry
    unlisted: Floats  # runs × queries; never above the ranking's lowest entry, so absence cannot beat presence

    def gains(self, pool: Pool) -> Floats:
        """For each entry, what being listed adds."""
        return self.listed - pool.spread(self.unlisted) if self.unlisted.any() else self.listed

    def total(self, pool: Pool, method: Weighted) -> Floats:
        """For each document, the weighted sum over all runs, those that leave it out included."""
        base = ordered_sum(self.unlisted * method.run_weights(pool)[:, None])
        return pool.sum(method.weigh(pool, self.gains(pool))) + base[pool.query]


def _with_floor(pool: Pool, listed: Floats) -> Normalised:
    return Normalised(listed, np.minimum(pool.per_ranking(np.minimum, listed), 0))


def share(pool: Pool, values: Floats, totals: Floats) -> Floats:
    """Entries' values over their ranking's total, or 1 where that is 0."""
    divisor = pool.spread(totals)
    return np.divide(
        values, divisor, out=np.where(pool.scores > -np.inf, 1.0, 0.0), where=divisor > 0
    )


def _min_max(pool: Pool) -> Normalised:
    return Normalised(pool.min_max, np.zeros(pool.depths.shape))


def _min_max_inverted(pool: Pool) -> Normalised:
    inverted = share(
        pool, pool.spread(pool.highest) - pool.finite_scores, pool.highest - pool.lowest
    )
    # Runs that were recognised as distances have been turned round already.
    return _with_floor(pool, np.where(pool.distances[pool.run], pool.min_max, inverted))


def _max(pool: Pool) -> Normalised:
    floor = np.minimum(pool.lowest, 0)
    return _with_floor(
        pool, share(pool, pool.finite_scores - pool.spread(floor), pool.highest - floor)
    )


def _sum(pool: Pool) -> Normalised:
    lifted = pool.finite_scores - pool.spread(pool.lowest)
    return _with_floor(pool, share(pool, lifted, pool.per_ranking(np.add, lifted)))


def centred_scores(pool: Pool) -> Floats:
    return pool.min_max - pool.spread(
        pool.per_ranking(np.add, pool.min_max) / np.maximum(pool.depths, 1)
    )


def _zmuv(pool: Pool) -> Normalised:
    centred, depths = centred_scores(pool), np.maximum(pool.depths, 1)
    return _with_floor(
        pool, share(pool, centred, np.sqrt(pool.per_ranking(np.add, centred**2) / depths))
    )


def _rank(pool: Pool) -> Normalised:
    return _with_floor(pool, 1 - (pool.ranks - 1) / pool.spread(pool.depths))


def borda_points(pool: Pool) -> Normalised:
    """N - rank + 1, with the unlisted documents at their mean rank."""
    return Normalised(pool.spread(pool.sizes) - pool.ranks + 1, (pool.sizes - pool.depths + 1) / 2)


def _borda(pool: Pool) -> Normalised:
    listed, unlisted = borda_points(pool)
    return Normalised(listed / pool.spread(pool.sizes), unlisted / pool.sizes)


NORMALISATIONS: dict[str, Callable[[Pool], Normalised]] = {
    "min-max": _min_max,
    "min-max-inverted": _min_max_inverted,
    "max": _max,
    "sum": _sum,
    "zmuv": _zmuv,
    "rank": _rank,
    "borda": _borda,
    "none": lambda pool: _with_floor(pool, pool.finite_scores),
}


@dataclass(frozen=True)
class Normalising(Method):
    norm: str = "min-max"

    def __post_init__(self) -> None:
        super().__post_init__()
        norm = choice(
            str(self.norm).lower().replace("_", "-"), f"{self.name}: norm", NORMALISATIONS
        )
        object.__setattr__(self, "norm", norm)

    def normalise(self, pool: Pool) -> Normalised:
        return NORMALISATIONS[self.norm](pool)

    def non_negative(self, pool: Pool) -> Floats:
        """Normalised scores lifted clear of 0, for formulas in which a negative one would punish being listed."""
        listed, unlisted = self.normalise(pool)
        return listed - pool.spread(np.minimum(unlisted, 0)) if unlisted.min() < 0 else listed
