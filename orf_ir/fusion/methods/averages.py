"""The averaging schemes of the thesis's section 7.3. A run that does not list a document gives it 0."""

from dataclasses import dataclass

import numpy as np

from orf_ir.arrays import Floats
from orf_ir.fusion.method import Property, Weighted, parameter
from orf_ir.fusion.methods.observational import Coarse
from orf_ir.fusion.normalisation import Normalising
from orf_ir.fusion.pool import Pool
from orf_ir.information.signals import ordered_sum


@dataclass(frozen=True)
class Mean(Normalising, Weighted, name="mean"):
    """Arithmetic mean of normalised scores."""

    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        return self.weigh(pool, self.non_negative(pool)) / ordered_sum(self.run_weights(pool))


@dataclass(frozen=True)
class _Floored(Normalising, Weighted):
    floor: float = parameter(0.001, low=1e-6, high=1, grid=(0.0001, 0.001, 0.01, 0.1))  # or one 0 wipes out the rest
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
        inverses = pool.dense(1 / self._floored(pool), 1 / self.floor) * self.run_weights(pool)[:, None]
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
