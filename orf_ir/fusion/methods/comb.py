"""Combinations of normalised scores: Fox and Shaw's Comb family, and the thesis's averages."""

from dataclasses import dataclass

import numpy as np

from orf_ir.arrays import Floats, offsets_of
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.method import PerRun, Property, Weighted, parameter, per_run
from orf_ir.fusion.methods.observational import Coarse
from orf_ir.fusion.normalisation import Normalising, centred_scores, share
from orf_ir.information.rankings import ordered_sum
from orf_ir.messages import InputError
from orf_ir.ordering import best_first


@dataclass(frozen=True)
class CombSUM(Normalising, Weighted, name="combsum"):
    """Sum of normalised scores (Fox and Shaw, 1994)."""

    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        return self.weigh(pool, self.normalise(pool).gains(pool))

    def score(self, pool: Pool) -> Floats:
        return self.normalise(pool).total(pool, self)


@dataclass(frozen=True)
class CombMNZ(Normalising, Weighted, name="combmnz"):
    """Sum of scores, times the number, or total weight, of the runs that list a document
    (Fox and Shaw, 1994).
    """

    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        return self.non_negative(pool)

    def score(self, pool: Pool) -> Floats:
        if self.weights is None:
            return super().score(pool) * pool.listings
        weight_of_listing_runs = pool.sum(self.run_weights(pool)[pool.run])
        return super().score(pool) * weight_of_listing_runs


@dataclass(frozen=True)
class CombGMNZ(Normalising, Weighted, name="combgmnz"):
    """Sum of scores, times (runs that list a document)^gamma (Lee, 1997)."""

    gamma: float = parameter(0.5, low=0, high=20, grid=(0, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2))
    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        return self.weigh(pool, self.non_negative(pool))

    def score(self, pool: Pool) -> Floats:
        return super().score(pool) * pool.listings ** float(self.gamma)


@dataclass(frozen=True)
class CombANZ(Normalising, name="combanz"):
    """Mean score over the runs that list a document (Fox and Shaw, 1994)."""

    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        return self.normalise(pool).listed

    def score(self, pool: Pool) -> Floats:
        return super().score(pool) / pool.listings


@dataclass(frozen=True)
class _OrderStatistic(Normalising):
    def _at(self, pool: Pool, fraction: float) -> Floats:
        """Take a quantile of each document's scores: 0 is its highest, and 1 its lowest."""
        scores = self.normalise(pool).listed
        falling = scores[best_first(pool.document, scores)]
        place = offsets_of(pool.listings)[:-1] + (pool.listings - 1) * fraction
        before = falling[np.floor(place).astype(int)]
        after = falling[np.ceil(place).astype(int)]
        return (before + after) / 2


@dataclass(frozen=True)
class CombMAX(_OrderStatistic, name="combmax"):
    """Highest score among the runs that list a document (Fox and Shaw, 1994)."""

    def score(self, pool: Pool) -> Floats:
        return self._at(pool, 0)


@dataclass(frozen=True)
class CombMED(_OrderStatistic, name="combmed"):
    """Median score among the runs that list a document (Fox and Shaw, 1994)."""

    def score(self, pool: Pool) -> Floats:
        return self._at(pool, 0.5)


@dataclass(frozen=True)
class CombMIN(_OrderStatistic, name="combmin"):
    """Lowest score among the runs that list a document (Fox and Shaw, 1994)."""

    def score(self, pool: Pool) -> Floats:
        return self._at(pool, 1)


@dataclass(frozen=True)
class Convex(Weighted, name="convex"):
    """Weighted mean of scores scaled from each run's theoretical minimum to its top score
    (Bruch et al., 2023).
    """

    # A bound is 0 for BM25 and -1 for cosines. By default it is 0, or the lowest score if negative.
    bounds: PerRun | None = per_run()
    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        floor = self._floor(pool)
        scaled = share(pool, pool.finite_scores - pool.spread(floor), pool.highest - floor)
        return self.weigh(pool, scaled) / ordered_sum(self.run_weights(pool))

    def _floor(self, pool: Pool) -> Floats:
        if self.bounds is None:
            return np.minimum(pool.lowest, 0)
        bounds = np.array(self.bounds, np.float64)[:, None]
        is_below = (pool.lowest < bounds) & (pool.depths > 0)
        if is_below.any():
            run, query = np.argwhere(is_below)[0]
            raise InputError(
                f"convex: run {run + 1} scores {pool.lowest[run, query]:g} in query"
                f" {pool.qids[query]}, below its bound of {bounds[run, 0]:g}"
            )
        return bounds


@dataclass(frozen=True)
class DBSF(Weighted, name="dbsf"):
    """Distribution-based score fusion as in Qdrant: the sum of scores scaled from mean - 3
    sd to mean + 3 sd.
    """

    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        centred = centred_scores(pool)
        variance = pool.per_ranking(np.add, centred**2) / np.maximum(pool.depths - 1, 1)
        width = 6 * np.where(variance > 0, np.sqrt(variance), 1)
        return self.weigh(pool, 0.5 + centred / pool.spread(width))


@dataclass(frozen=True)
class Mean(Normalising, Weighted, name="mean"):
    """Arithmetic mean of normalised scores."""

    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        return self.weigh(pool, self.non_negative(pool)) / ordered_sum(self.run_weights(pool))


@dataclass(frozen=True)
class _Floored(Normalising, Weighted):
    # Without a floor, one score of 0 would wipe out the others.
    floor: float = parameter(0.001, low=1e-6, high=1, grid=(0.0001, 0.001, 0.01, 0.1))
    properties = frozenset({Property.MONOTONICITY})

    def _floored(self, pool: Pool) -> Floats:
        return np.maximum(self.non_negative(pool), self.floor)


@dataclass(frozen=True)
class Geometric(_Floored, name="geometric"):
    """Geometric mean of normalised scores, each at least `floor`."""

    def score(self, pool: Pool) -> Floats:
        gains = pool.sum(self.weigh(pool, np.log(self._floored(pool) / self.floor)))
        return self.floor * np.exp(gains / ordered_sum(self.run_weights(pool)))


@dataclass(frozen=True)
class Harmonic(_Floored, name="harmonic"):
    """Harmonic mean of normalised scores, each at least `floor`."""

    def score(self, pool: Pool) -> Floats:
        weights = self.run_weights(pool)
        inverses = pool.dense(1 / self._floored(pool), 1 / self.floor)
        return ordered_sum(weights) / ordered_sum(inverses * weights[:, None])


@dataclass(frozen=True)
class Max(Coarse, Normalising, name="max"):
    """Highest normalised score."""

    def score(self, pool: Pool) -> Floats:
        return pool.largest(self.non_negative(pool))


@dataclass(frozen=True)
class Min(Coarse, Normalising, name="min"):
    """Lowest normalised score."""

    def score(self, pool: Pool) -> Floats:
        return pool.dense(self.non_negative(pool), 0.0).min(axis=0)
