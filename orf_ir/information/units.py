"""The unit of information, and the threshold below which it counts as noise."""

import numpy as np
from numpy.typing import ArrayLike

from orf_ir.arrays import Floats


def bits(occurrences: ArrayLike, total: ArrayLike) -> Floats:
    """The information of an outcome that `occurrences` of `total` items reach."""
    return np.log2(np.divide(total, occurrences))


def cut_below(information: Floats, threshold: ArrayLike) -> Floats:
    """Equation 3.1: information that is lower than the threshold counts as none."""
    return np.where(information >= np.asarray(threshold), information, 0.0)
