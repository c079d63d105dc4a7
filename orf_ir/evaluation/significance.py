"""Paired tests over topics."""

import warnings

import numpy as np
from scipy import stats

from orf_ir.arrays import Floats

RESAMPLES = 10_000
_TIE = 1e-9


def settled(differences: Floats) -> Floats:
    """Differences without rounding noise, which would count as a win or a loss."""
    return np.where(np.abs(differences) < _TIE, 0, differences)


def t_test(differences: Floats) -> tuple[float, float, float]:
    """The two-sided p-value, and the 95% confidence interval of the mean difference."""
    if not differences.any():
        return 1.0, 0.0, 0.0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a constant difference has no variance
        result = stats.ttest_1samp(differences, 0)
        low, high = result.confidence_interval()
    return float(result.pvalue), float(low), float(high)


def randomisation_test(differences: Floats, seed: int) -> Floats:
    """Two-sided p-values for systems × topics, from random sign flips; exact where there are few topics."""
    n_topics = differences.shape[1]
    result = stats.permutation_test(
        (np.ones(n_topics),),
        # Only the signs are permuted, so one product serves every system.
        lambda signs, axis: np.abs(np.round(signs @ differences.T, 10)),
        permutation_type="samples",
        vectorized=True,
        n_resamples=RESAMPLES,
        batch=500,
        alternative="greater",
        rng=seed,
    )
    return np.asarray(result.pvalue)


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)
