"""Estimates of the Observational Information Quantity, with each run as a feature."""

from dataclasses import dataclass

from orf_ir.arrays import Floats
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.method import Method, Property, Weighted, parameter
from orf_ir.information import dominance
from orf_ir.information.copula import Adaptive
from orf_ir.information.units import bits
from orf_ir.messages import InputError


@dataclass(frozen=True)
class OIQCopula(Weighted, name="oiq_copula"):
    """OIQ under a Gumbel copula that discounts redundant runs, and among many the outliers.
    The default.
    """

    breaks_ties = False

    def score(self, pool: Pool) -> Floats:
        return Adaptive(pool, self.run_weights(pool)).information()

    def terms(self, pool: Pool) -> Floats:
        adaptive = Adaptive(pool, self.run_weights(pool))
        return pool.spread(adaptive.shares) * adaptive.squares


@dataclass(frozen=True)
class Coarse(Method):
    """A method that ties many documents. The copula estimate orders them."""

    def tie_break(self, pool: Pool) -> Floats:
        return OIQCopula(weights=getattr(self, "weights", None)).score(pool)


@dataclass(frozen=True)
class OIQCounted(Coarse, name="oiq"):
    """Counted OIQ: log2(N / documents at least as good in every run) (Giner Martínez, 2021)."""

    properties = frozenset({Property.DEPENDENCE, Property.CANCELLATION})
    most_documents = dominance.MOST_FOR_UNANIMITY

    def score(self, pool: Pool) -> Floats:
        return bits(dominance.count_above(pool), pool.sizes[pool.query])


@dataclass(frozen=True)
class UIR(Coarse, name="uir"):
    """Unanimous improvement ratio: (documents nowhere better - documents nowhere worse) / N
    (Amigó et al., 2011).
    """

    properties = frozenset({Property.DEPENDENCE, Property.CANCELLATION})
    most_documents = dominance.MOST_FOR_UNANIMITY

    def score(self, pool: Pool) -> Floats:
        margin = dominance.count_below(pool) - dominance.count_above(pool)
        return margin / pool.sizes[pool.query]


@dataclass(frozen=True)
class OIQIndependent(Coarse, Weighted, name="oiq_ind"):
    """OIQ of independent runs: the sum of log2(n / documents at least as good); n is the
    pool's size by default.
    """

    n: float | None = parameter(None, low=1)
    properties = frozenset({Property.MONOTONICITY})

    def terms(self, pool: Pool) -> Floats:
        if self.n is not None and self.n < pool.depths.max():
            raise InputError(
                f"oiq_ind: n={self.n} is less than a run's depth of {pool.depths.max()}"
            )
        n = pool.spread(pool.sizes) if self.n is None else self.n
        return self.weigh(pool, bits(pool.at_least, n))
