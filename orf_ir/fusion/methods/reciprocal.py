"""Sums of a decreasing function of rank."""

from dataclasses import dataclass

import numpy as np

from orf_ir.arrays import Floats
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.method import Property, Weighted, parameter


@dataclass(frozen=True)
class RRF(Weighted, name="rrf"):
    """Sum of 1 / (k + rank) over the runs that list a document (Cormack et al., 2009)."""

    k: float = parameter(60, low=0, high=1e6, grid=(0, 2, 5, 10, 20, 30, 40, 60, 80, 100, 200))
    breaks_ties = False
    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        return self.weigh(pool, 1 / (self.k + pool.ranks))


@dataclass(frozen=True)
class RBC(Weighted, name="rbc"):
    """Rank-biased centroid: the sum of (1 - phi) · phi^(rank - 1) (Bailey et al., 2017)."""

    phi: float = parameter(
        0.95, low=0.01, high=0.99999, grid=(0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995)
    )
    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        return self.weigh(pool, (1 - self.phi) * np.exp(np.log(self.phi) * (pool.ranks - 1)))


@dataclass(frozen=True)
class ISR(Weighted, name="isr"):
    """Inverse square rank: the sum of 1 / rank², times the runs that list a document
    (Mourão et al., 2015).
    """

    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        return self.weigh(pool, 1 / pool.ranks**2)

    def score(self, pool: Pool) -> Floats:
        return super().score(pool) * self._factor(pool)

    def _factor(self, pool: Pool) -> Floats:
        return pool.listings.astype(np.float64)


@dataclass(frozen=True)
class LogISR(ISR, name="log_isr"):
    """The sum of 1 / rank², times ln(runs that list a document) (Mourão et al., 2015)."""

    properties = frozenset()

    def _factor(self, pool: Pool) -> Floats:
        return np.log(pool.listings)


@dataclass(frozen=True)
class LogNISR(ISR, name="logn_isr"):
    """The sum of 1 / rank², times ln(sigma + runs that list a document) (Mourão et al., 2015)."""

    sigma: float = parameter(0.01, low=0, high=1, grid=(0.01, 0.1, 0.3, 0.6, 1))

    def _factor(self, pool: Pool) -> Floats:
        return np.log(pool.listings + self.sigma)
