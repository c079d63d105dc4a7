"""Putting one query's scores on a common scale, and finding the best of them."""

from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints
from orf_ir.compiled import kernel

# Scores are standardised over this many of the best candidates, however many there are.
REFERENCE_DEPTH = 1000

# Engines and run files write an infinite score as a number at least this large.
_HUGE = 1e30
_HUGE_RATIO = 1e20


class Scale(NamedTuple):
    """The mean and the standard deviation that turn values into z-scores.

    Values that do not vary have an infinite deviation, so that every z-score is 0.
    """

    mean: float
    deviation: float

    @classmethod
    def of(cls, values: Floats, reference: Ints | None = None) -> "Scale":
        """The scale of the reference values, or of all the values if those do not vary."""
        mean, deviation = _moments(values if reference is None else values[reference])
        if deviation == np.inf:
            mean, deviation = _moments(values)
        return cls(mean, deviation)

    def z_scores(self, values: Floats) -> Floats:
        if self.deviation == np.inf:
            return np.zeros(len(values))
        return (values - self.mean) / self.deviation


@kernel
def _moments(values: Floats) -> tuple[float, float]:
    if len(values) == 0 or (values == values[0]).all():
        return 0.0, np.inf
    return values.mean(), values.std()


def z_scores(values: Floats, reference: Ints | None = None) -> Floats:
    """The values less their mean, in standard deviations.

    The mean and the deviation are those of the positions in `reference`, by default all.
    """
    return Scale.of(values, reference).z_scores(values)


def best(values: Floats, size: int, *, with_ties: bool) -> Ints:
    """The positions of the `size` highest values, in rising order of position.

    Values that tie across the cut are all kept or all left out, so the order of rows never matters.
    """
    if len(values) <= size:
        return np.arange(len(values))
    if len(values) > 20 * REFERENCE_DEPTH:
        # Over a whole collection most scores are the lowest, and NumPy partitions ties slowly.
        above_lowest = np.flatnonzero(values > values.min())
        if len(above_lowest) > size:
            return above_lowest[_best(values[above_lowest], size, with_ties)]
    return _best(values, size, with_ties)


def _best(values: Floats, size: int, with_ties: bool) -> Ints:
    if with_ties:
        last_in = np.partition(values, -size)[-size]
        return np.flatnonzero(values >= last_in)
    first_out = np.partition(values, -size - 1)[-size - 1]
    return np.flatnonzero(values > first_out)


def bounded(scores: Floats) -> Floats:
    """Scores between -1 and 1 with the same z-scores, so that their squares cannot overflow.

    An infinite score becomes the highest or the lowest of the others.
    """
    largest = np.abs(scores).max(initial=0)
    if largest >= _HUGE:
        usable = scores[~_stands_for_infinity(scores)]
        scores = np.clip(scores, usable.min(initial=0), usable.max(initial=0))
        largest = np.abs(scores).max()
    # Dividing by a power of two is exact.
    _, exponent = np.frexp(largest)
    return np.ldexp(scores, -exponent)


def _stands_for_infinity(scores: Floats) -> Bools:
    """A huge score counts as infinite only if the query has ordinary scores far below it."""
    sizes = np.abs(scores)
    huge = sizes >= _HUGE
    largest_ordinary = sizes[~huge].max(initial=0)
    if 0 < largest_ordinary < sizes[huge].min() / _HUGE_RATIO:
        return huge
    return np.isinf(scores)
