"""The largest entries of a similarity matrix that is too big to hold."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from orf_ir.arrays import Floats, Ints
from orf_ir.messages import progress
from orf_ir.parameters import whole_number
from orf_ir.similarity.functions import icm
from orf_ir.similarity.quantities import Quantities, as_rows, from_features
from orf_ir.threads import in_threads

_PAIRS_AT_ONCE = 2**22


def most_similar(
    x: Any,
    y: Any = None,
    *,
    k: int = 10,
    measure: Callable[[Quantities], Floats] = icm,
    source: Callable[[Any, Any], Quantities] = from_features,
) -> tuple[Ints, Floats]:
    """Find the nearest neighbours, in blocks. Ties go to the earlier row.

    Args:
        x, y: items × features. Without `y`, each row is compared with the other rows of `x`.
        k: how many neighbours.
        measure: a function of this module.
        source: `from_features` or `from_vectors`.

    Returns:
        For each row of `x`, the numbers of the most similar rows, best first; and their similarities.
    """
    left = as_rows(x, "x")
    right = left if y is None else as_rows(y, "y")
    available = right.shape[0] - (y is None)
    k = whole_number(k, "k", 1, available)
    if source is from_features:
        right = sparse.csr_array(right)
    step = max(1, _PAIRS_AT_ONCE // right.shape[0])

    def best_of_block(start: int) -> tuple[Ints, Floats]:
        values = np.array(measure(source(left[start : start + step], right)))
        if y is None:
            np.fill_diagonal(values[:, start:], -np.inf)
        cuts = np.partition(values, -k, axis=1)[:, -k]
        best = np.empty((len(values), k), np.int64)
        for row, (scores, cut) in enumerate(zip(values, cuts, strict=True)):
            leaders = np.flatnonzero(scores >= cut)
            best[row] = leaders[np.argsort(-scores[leaders], kind="stable")[:k]]
        return best, np.take_along_axis(values, best, axis=1)

    starts = range(0, max(left.shape[0], 1), step)
    rows, values = zip(
        *progress(in_threads(best_of_block, starts), "Comparing", len(starts)), strict=True
    )
    return np.concatenate(rows), np.concatenate(values)
