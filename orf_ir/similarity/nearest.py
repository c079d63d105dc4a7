"""The largest entries of a similarity matrix that is too big to hold."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from orf_ir.arrays import Floats, Ints
from orf_ir.messages import progress
from orf_ir.parameters import whole_number
from orf_ir.similarity.functions import icm
from orf_ir.similarity.quantities import MatrixLike, Quantities, as_rows, from_features
from orf_ir.threads import in_threads

_PAIRS_AT_ONCE = 2**22


def most_similar(
    x: MatrixLike,
    y: MatrixLike | None = None,
    *,
    k: int = 10,
    measure: Callable[[Quantities], Floats] = icm,
    source: Callable[[MatrixLike, MatrixLike], Quantities] = from_features,
) -> tuple[Ints, Floats]:
    """Find each item's nearest neighbours, a block of items at a time. Ties go to the earlier row.

    Args:
        x, y: items × features. Without `y`, each row is compared with the other rows of `x`.
        k: how many neighbours.
        measure: a measure of this package, such as `jaccard`.
        source: `from_features` or `from_vectors`.

    Returns:
        Two arrays with a row for each row of `x`: the numbers of the most similar rows, best
        first, and their similarities.
    """
    left = as_rows(x, "x")
    right = left if y is None else as_rows(y, "y")
    n_candidates = right.shape[0] - 1 if y is None else right.shape[0]
    k = whole_number(k, "k", 1, n_candidates)
    if source is from_features:
        right = sparse.csr_array(right)  # Otherwise each block would convert it again.
    block_size = max(1, _PAIRS_AT_ONCE // right.shape[0])

    def neighbours_of_block(start: int) -> tuple[Ints, Floats]:
        similarities = np.array(measure(source(left[start : start + block_size], right)))
        if y is None:
            np.fill_diagonal(similarities[:, start:], -np.inf)  # No item is its own neighbour.
        neighbours = _best_columns(similarities, k)
        return neighbours, np.take_along_axis(similarities, neighbours, axis=1)

    starts = range(0, max(left.shape[0], 1), block_size)
    blocks = list(progress(in_threads(neighbours_of_block, starts), "Comparing", len(starts)))
    neighbours = np.concatenate([rows for rows, _ in blocks])
    similarities = np.concatenate([values for _, values in blocks])
    return neighbours, similarities


def _best_columns(values: Floats, k: int) -> Ints:
    """For each row, the columns of its `k` largest values, best first."""
    cuts = np.partition(values, -k, axis=1)[:, -k]
    best = np.empty((len(values), k), np.int64)
    for row, cut in enumerate(cuts):
        columns = np.flatnonzero(values[row] >= cut)
        order = np.argsort(-values[row, columns], kind="stable")
        best[row] = columns[order[:k]]
    return best
