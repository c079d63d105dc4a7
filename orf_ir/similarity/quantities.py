"""I(X), I(Y) and I(X∪Y), from joint counts, additive features or vectors."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from orf_ir.arrays import Floats, Ints
from orf_ir.compiled import kernel
from orf_ir.information.units import bits
from orf_ir.messages import InputError

# Items × features, dense or sparse: as a user may give it, and after `as_rows` has checked it.
MatrixLike: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix
Matrix: TypeAlias = Floats | sparse.csr_array


@dataclass(frozen=True, eq=False)
class Quantities:
    """The information in some pairs of items, as three arrays that broadcast.

    The shared information is stored and the union is derived from it, so that all pairs with
    nothing in common share exactly 0, and tie exactly.

    Attributes:
        x, y: I(X) and I(Y).
        shared: I(X) + I(Y) - I(X∪Y).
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
    """Estimate the quantities from the documents that hold X, that hold Y and that hold both.

    Args:
        x, y, both: numbers of documents, or arrays of them.
        total: the size of the collection.

    Returns:
        The quantities, in bits.
    """
    try:
        arrays = [np.asarray(counts, np.float64) for counts in (x, y, both, total)]
        n_x, n_y, n_both, n_total = np.broadcast_arrays(*arrays)
    except (TypeError, ValueError) as error:
        raise InputError(f"counts must be numbers of matching shapes: {error}") from None
    _check_counts(n_x, n_y, n_both, n_total)
    # A floor of one document would let two rare words that never meet outscore an inseparable pair.
    if_independent = n_x * n_y / n_total
    together = np.where(n_both > 0, n_both, np.minimum(if_independent, 1))
    return Quantities(bits(n_x, n_total), bits(n_y, n_total), bits(n_x * n_y, together * n_total))


def _check_counts(x: Floats, y: Floats, both: Floats, total: Floats) -> None:
    if np.any((x == 0) | (y == 0)):
        raise InputError(
            "X or Y occurs in no document, so counts cannot estimate it; use additive features"
        )
    rounding = 1e-9 * total
    overlap_fits = (both >= 0) & (both <= np.minimum(x, y))
    union_fits = np.isfinite(total) & (x + y - both <= total + rounding)
    if not np.all(overlap_fits & union_fits):
        raise InputError(
            "impossible counts: they must satisfy 0 <= both <= min(x, y) and x + y - both <= total"
        )


def from_features(
    x: MatrixLike, y: MatrixLike | None = None, *, paired: bool = False
) -> Quantities:
    """Sum the quantities over independent features. A union has each feature's maximum.

    Args:
        x, y: the information of items × features, dense or sparse. By default `y` is `x`.
        paired: compare each row of `x` with the same row of `y`, and not with every row.

    Returns:
        The quantities, as a matrix of pairs, or with `paired` as a vector.
    """
    left, right = map(sparse.csr_array, _operands(x, y, paired))
    if left.data.min(initial=0) < 0 or right.data.min(initial=0) < 0:
        raise InputError("information cannot be negative; for embeddings use from_vectors")
    shared = left.minimum(right).sum(axis=1) if paired else _sums_of_minima(left, right)
    return _broadcastable(left.sum(axis=1), right.sum(axis=1), shared)


def from_vectors(x: MatrixLike, y: MatrixLike | None = None, *, paired: bool = False) -> Quantities:
    """Take the quantities from embeddings, with I(u) = ‖u‖² and I(u∪v) = ‖u‖² + ‖v‖² - u·v.

    Args:
        x, y: items × dimensions, dense or sparse. By default `y` is `x`.
        paired: as for `from_features`.

    Returns:
        The quantities, as a matrix of pairs, or with `paired` as a vector.
    """
    left, right = _operands(x, y, paired)
    shared = _row_products(left, right) if paired else left @ right.T
    if sparse.issparse(shared):
        shared = sparse.csr_array(shared).toarray()
    return _broadcastable(_row_products(left, left), _row_products(right, right), shared)


def as_rows(values: MatrixLike, name: str) -> Matrix:
    """A finite float64 matrix, as an array or in canonical CSR form. One vector is one row."""
    try:
        if sparse.issparse(values):
            rows = _canonical(values)
            numbers = rows.data
        else:
            rows = np.atleast_2d(np.asarray(values, np.float64))
            numbers = rows
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} must be a matrix of numbers (for texts, see TermIndex.represent): {error}"
        ) from None
    if rows.ndim != 2:
        raise InputError(
            f"{name} must have one row an item and one column a feature, not shape {rows.shape}"
        )
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} holds NaN or infinite values")
    return rows


def _canonical(values: sparse.sparray) -> sparse.csr_array:
    if values.ndim == 1:
        values = values.reshape(1, -1)
    rows = sparse.csr_array(values, dtype=np.float64)
    if not rows.has_canonical_format:
        rows = rows.copy()  # It may share its arrays with the user's matrix.
        rows.sum_duplicates()
    return rows


def _operands(x: MatrixLike, y: MatrixLike | None, paired: bool) -> tuple[Matrix, Matrix]:
    left = as_rows(x, "x")
    right = left if y is None else as_rows(y, "y")
    if left.shape[1] != right.shape[1]:
        raise InputError(f"x has {left.shape[1]} features and y has {right.shape[1]}")
    if paired and left.shape != right.shape:
        raise InputError(
            f"paired=True needs as many rows in x as in y, not {left.shape[0]} and {right.shape[0]}"
        )
    return left, right


def _row_products(left: Matrix, right: Matrix) -> Floats:
    return (left * right).sum(axis=1)


def _broadcastable(x: Floats, y: Floats, shared: Floats) -> Quantities:
    """For a matrix of pairs, I(X) runs down the rows and I(Y) along the columns."""
    if shared.ndim == 1:
        return Quantities(x, y, shared)
    return Quantities(x[:, None], y[None, :], shared)


def _sums_of_minima(left: sparse.csr_array, right: sparse.csr_array) -> Floats:
    """For each row of `left` and each of `right`, the sum over features of the smaller value."""
    by_feature = right.tocsc()
    sums = np.zeros((left.shape[0], right.shape[0]))
    left_arrays = (left.indptr, left.indices, left.data)
    right_arrays = (by_feature.indptr, by_feature.indices, by_feature.data)
    _add_minima(*left_arrays, *right_arrays, sums)
    return sums


@kernel
def _add_minima(
    row_starts: Ints,
    features: Ints,
    left_values: Floats,
    feature_starts: Ints,
    right_rows: Ints,
    right_values: Floats,
    sums: Floats,
) -> None:
    for row in range(len(row_starts) - 1):
        for entry in range(row_starts[row], row_starts[row + 1]):
            feature = features[entry]
            value = left_values[entry]
            for other in range(feature_starts[feature], feature_starts[feature + 1]):
                sums[row, right_rows[other]] += min(value, right_values[other])
