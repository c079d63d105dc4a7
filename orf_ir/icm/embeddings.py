"""The vectors of one query's candidates, and the cosines between them."""

from collections.abc import Sequence

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints
from orf_ir.compiled import kernel
from orf_ir.index.matrices import stack_vectors

# Unit vectors are rounded to multiples of 1 / _GRID before they are multiplied. Their products are
# then whole numbers, which are exact and quick to compute.
_GRID = np.float32(2**11)


def stacked_vectors(cells: Sequence[object]) -> Floats:
    """A new float32 matrix with a row for each cell, which is zeros for a cell such as None."""
    return stack_vectors(cells).astype(np.float32, copy=False)


def clear_unusable(vectors: Floats) -> Bools:
    """Which rows are no vector, being all zeros or holding NaN. They are set to zeros in place."""
    squares = np.einsum("ij,ij->i", vectors, vectors)
    unusable = (squares == 0) | ~np.isfinite(squares)
    vectors[unusable] = 0
    return unusable


def centred_unit_vectors(vectors: Floats, lacking: Bools, reference: Ints | None = None) -> Floats:
    """The vectors less their mean, scaled to length 1.

    What all of a query's candidates share does not tell them apart, so it is taken out.

    Args:
        vectors: a float32 row for each candidate.
        lacking: the candidates that have no vector. Their rows are zeros in the result.
        reference: the candidates that the mean is taken over; by default all.
    """
    counted = np.flatnonzero(~lacking) if reference is None else reference[~lacking[reference]]
    if not len(counted):
        return vectors
    centred = _centred(vectors, counted)
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    scalable = ~lacking & (lengths > 0)
    _scale_rows(centred, np.divide(1, lengths, out=np.zeros_like(lengths), where=scalable))
    return centred


@kernel
def _centred(vectors: Floats, counted: Ints) -> Floats:
    n_rows, n_columns = vectors.shape
    mean = np.zeros(n_columns, np.float32)
    for row in counted:
        for column in range(n_columns):
            mean[column] += vectors[row, column]
    mean /= np.float32(len(counted))
    centred = np.empty((n_rows, n_columns), np.float32)
    for row in range(n_rows):
        for column in range(n_columns):
            centred[row, column] = vectors[row, column] - mean[column]
    return centred


@kernel
def _scale_rows(vectors: Floats, factors: Floats) -> None:
    for row, factor in enumerate(factors):
        for column in range(vectors.shape[1]):
            vectors[row, column] *= factor


def vector_cosines(unit_vectors: Floats) -> Floats:
    """The cosine of each pair of unit vectors, to about three decimals, with 0 on the diagonal."""
    rounded = np.rint(unit_vectors * _GRID).astype(np.int16)
    return _whole_products(rounded) / (_GRID * _GRID)


@kernel
def _whole_products(vectors: Ints) -> Floats:
    n_rows, n_columns = vectors.shape
    products = np.zeros((n_rows, n_rows), np.float32)
    for one in range(n_rows):
        for other in range(one):
            total = np.int32(0)
            for column in range(n_columns):
                # Without the cast, Numba would widen the sum to 64 bits, which is much slower.
                total = np.int32(total + vectors[one, column] * vectors[other, column])
            products[one, other] = total
            products[other, one] = total
    return products
