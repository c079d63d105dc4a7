"""Combinations of normalised scores: the Comb family of Fox and Shaw (1994), and the thesis's averages."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from orf_ir.arrays import Floats, offsets_of
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.method import Property, Weighted, parameter, per_run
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
    """Sum of scores, times the number, or total weight, of the runs that list a document (Fox and Shaw, 1994)."""

    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        return self.non_negative(pool)

    def score(self, pool: Pool) -> Floats:
        listing = (
            pool.listings if self.weights is None else pool.sum(self.run_weights(pool)[pool.run])
        )
        return super().score(pool) * listing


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
        """The score that far from highest to lowest among the runs that list a document."""
        scores = self.normalise(pool).listed
        falling = scores[best_first(pool.document, scores)]
        place = offsets_of(pool.listings)[:-1] + (pool.listings - 1) * fraction
        return (falling[np.floor(place).astype(int)] + falling[np.ceil(place).astype(int)]) / 2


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
    """Weighted mean of scores scaled from each run's theoretical minimum to its top score (Bruch et al., 2023)."""

    bounds: Any = (
        per_run()
    )  # 0 for BM25, -1 for cosines; by default 0, or the lowest score where that is negative
    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        floor = (
            np.minimum(pool.lowest, 0)
            if self.bounds is None
            else np.array(self.bounds, np.float64)[:, None]
        )
        if (below := (pool.lowest < floor) & (pool.depths > 0)).any():
            run, query = np.argwhere(below)[0]
            raise InputError(
                f"convex: run {run + 1} scores {pool.lowest[run, query]:g} in query {pool.qids[query]},"
                f" below its bound of {self.bounds[run]:g}"
            )
        scaled = share(pool, pool.finite_scores - pool.spread(floor), pool.highest - floor)
        return self.weigh(pool, scaled) / ordered_sum(self.run_weights(pool))


@dataclass(frozen=True)
class DBSF(Weighted, name="dbsf"):
    """Distribution-based score fusion as in Qdrant: the sum of scores scaled from mean - 3 sd to mean + 3 sd."""

    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        centred = centred_scores(pool)
        deviation = np.sqrt(pool.per_ranking(np.add, centred**2) / np.maximum(pool.depths - 1, 1))
        return self.weigh(
            pool, 0.5 + centred / pool.spread(6 * np.where(deviation > 0, deviation, 1))
        )


@dataclass(frozen=True)
class Mean(Normalising, Weighted, name="mean"):
    """Arithmetic mean of normalised scores."""

    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        return self.weigh(pool, self.non_negative(pool)) / ordered_sum(self.run_weights(pool))


@dataclass(frozen=True)
class _Floored(Normalising, Weighted):
    floor: float = parameter(
        0.001, low=1e-6, high=1, grid=(0.0001, 0.001, 0.01, 0.1)
    )  # or one 0 wipes out the rest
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
        inverses = (
            pool.dense(1 / self._floored(pool), 1 / self.floor) * self.run_weights(pool)[:, None]
        )
        return ordered_sum(self.run_weights(pool)) / ordered_sum(inverses)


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
