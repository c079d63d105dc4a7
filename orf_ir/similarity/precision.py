"""How well a similarity separates related pairs from unrelated ones."""

import numpy as np
from numpy.typing import ArrayLike

from orf_ir.messages import InputError


def precision_at(similarities: ArrayLike, related: ArrayLike, k: int) -> float:
    """The share of related pairs among the `k` most similar, expected over all orders of a tie at the cut."""
    values, hits = np.asarray(similarities, np.float64), np.asarray(related, np.bool_)
    if values.ndim != 1 or values.shape != hits.shape or np.isnan(values).any():
        raise InputError("precision needs one similarity, not NaN, and one true or false label for each pair")
    if not 1 <= k <= len(values):
        raise InputError(f"k must be from 1 to {len(values)}, the number of pairs, not {k}")
    cut = np.partition(values, -k)[-k]
    above = values > cut
    return float(hits[above].sum() + (k - above.sum()) * hits[values == cut].mean()) / k
