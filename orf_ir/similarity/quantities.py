"""I(X), I(Y) and I(X∪Y), from joint counts, additive features or vectors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from orf_ir.arrays import Floats, Ints
from orf_ir.compiled import kernel
from orf_ir.information.units import bits
from orf_ir.messages import InputError


@dataclass(frozen=True, eq=False)
class Quantities:
    """The information of X, of Y, and `shared = I(X) + I(Y) - I(X∪Y)`, as arrays that broadcast.

    The union is the derived one, so that outcomes with nothing in common share exactly 0 and tie exactly.

    Attributes:
        x, y, shared: the three arrays.
    """

    x: Floats
    y: Floats
    shared: Floats

    @property
    def union(self) -> Floats:
        """I(X∪Y)."""
        return self.x + self.y - self.shared

    def swapped(self) -> "Quantities":
        """The same pairs, with X and Y in each other's roles."""
        return Quantities(self.y, self.x, self.shared)


def from_counts(x: ArrayLike, y: ArrayLike, both: ArrayLike, total: ArrayLike) -> Quantities:
    """From the number of documents, out of `total`, that hold X, that hold Y and that hold both.

    Args:
        x, y, both: numbers of documents, or arrays of them.
        total: the size of the collection.

    Returns:
        The quantities, in bits.
    """
    try:
        x, y, both, total = np.broadcast_arrays(
            *(np.asarray(counts, np.float64) for counts in (x, y, both, total))
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"counts must be numbers of matching shapes: {error}") from None
    if np.any((x == 0) | (y == 0)):
        raise InputError(
            "X or Y occurs in no document, so counts cannot estimate it; use additive features"
        )
    rounding = 1e-9 * total
    if not np.all(
        (both >= 0)
        & (both <= np.minimum(x, y))
        & (x + y - both <= total + rounding)
        & np.isfinite(total)
    ):
        raise InputError(
            "impossible counts: they must satisfy 0 <= both <= min(x, y) and x + y - both <= total"
        )
    # A floor of one document would let two rare words that never meet outscore an inseparable pair.
    together = np.where(both > 0, both, np.minimum(x * y / total, 1))
    return Quantities(bits(x, total), bits(y, total), bits(x * y, together * total))


def from_features(x: Any, y: Any = None, *, paired: bool = False) -> Quantities:
    """From rows of information per independent feature, dense or sparse: union is the maximum per feature.

    Args:
        x, y: items × features; by default `y` is `x`.
        paired: compare row with row, not every row of `x` with every row of `y`.

    Returns:
        The quantities: a matrix of pairs, or with `paired` a vector.
    """
    left, right = _operands(x, y, paired)
    left, right = sparse.csr_array(left), sparse.csr_array(right)
    if left.data.min(initial=0) < 0 or right.data.min(initial=0) < 0:
        raise InputError("information cannot be negative; for embeddings use from_vectors")
    if paired:
        shared = left.minimum(right).sum(axis=1)
    else:
        by_feature = right.tocsc()
        shared = np.zeros((left.shape[0], right.shape[0]))
        _add_minima(
            left.indptr,
            left.indices,
            left.data,
            by_feature.indptr,
            by_feature.indices,
            by_feature.data,
            shared,
        )
    return _shaped(left.sum(axis=1), right.sum(axis=1), shared)


def from_vectors(x: Any, y: Any = None, *, paired: bool = False) -> Quantities:
    """From embeddings, dense or sparse: I(u) = ‖u‖² and I(u∪v) = ‖u‖² + ‖v‖² - u·v.

    Args:
        x, y, paired: as for `from_features`.

    Returns:
        The quantities.
    """
    left, right = _operands(x, y, paired)
    shared = (left * right).sum(axis=1) if paired else left @ right.T
    shared = shared.toarray() if sparse.issparse(shared) else shared
    return _shaped((left * left).sum(axis=1), (right * right).sum(axis=1), shared)


def as_rows(values: Any, name: str) -> Any:
    """A finite float64 matrix, as an array or in canonical CSR form. A single vector is one row."""
    try:
        if sparse.issparse(values):
            rows = sparse.csr_array(
                values.reshape(1, -1) if values.ndim == 1 else values, dtype=np.float64
            )
            if not rows.has_canonical_format:
                rows = rows.copy()
                rows.sum_duplicates()
        else:
            rows = np.atleast_2d(np.asarray(values, np.float64))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} must be a matrix of numbers (for texts, see TermIndex.represent): {error}"
        ) from None
    if rows.ndim != 2:
        raise InputError(
            f"{name} must have one row an item and one column a feature, not shape {rows.shape}"
        )
    if not np.isfinite(rows.data if sparse.issparse(rows) else rows).all():
        raise InputError(f"{name} holds NaN or infinite values")
    return rows


def _operands(x: Any, y: Any, paired: bool) -> tuple[Any, Any]:
    left = as_rows(x, "x")
    right = left if y is None else as_rows(y, "y")
    if left.shape[1] != right.shape[1]:
        raise InputError(f"x has {left.shape[1]} features and y has {right.shape[1]}")
    if paired and left.shape != right.shape:
        raise InputError(
            f"paired=True needs as many rows in x as in y, not {left.shape[0]} and {right.shape[0]}"
        )
    return left, right


def _shaped(x: Floats, y: Floats, shared: Floats) -> Quantities:
    return (
        Quantities(x, y, shared) if shared.ndim == 1 else Quantities(x[:, None], y[None, :], shared)
    )


@kernel
def _add_minima(
    row_starts: Ints,
    features: Ints,
    values: Floats,
    feature_starts: Ints,
    others: Ints,
    theirs: Floats,
    shared: Floats,
) -> None:
    for row in range(len(row_starts) - 1):
        for entry in range(row_starts[row], row_starts[row + 1]):
            feature, value = features[entry], values[entry]
            for other in range(feature_starts[feature], feature_starts[feature + 1]):
                shared[row, others[other]] += min(value, theirs[other])
