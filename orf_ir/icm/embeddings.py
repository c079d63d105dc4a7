"""The vectors of one query's candidates, and the cosines between them."""

from collections.abc import Sequence

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints
from orf_ir.messages import InputError

# Unit vectors are rounded to multiples of 1 / _GRID before they are multiplied. Their products are
# then exact in float32, so the cosines are the same on any number of threads.
_GRID = np.float32(2**11)


def stacked_vectors(cells: Sequence[object], what: str) -> Floats:
    """A new float32 matrix with a row for each cell, which is zeros for a cell such as None."""
    present = [place for place, cell in enumerate(cells) if _is_sequence(cell)]
    if not present:
        return np.zeros((len(cells), 1), np.float32)
    try:
        found = np.array([cells[place] for place in present], np.float32)
    except (ValueError, TypeError):
        raise InputError(
            f"each value of {what} must be a vector of numbers, all of one length"
        ) from None
    found = found.reshape(len(present), -1)
    if len(present) == len(cells):
        return found
    matrix = np.zeros((len(cells), found.shape[1]), np.float32)
    matrix[present] = found
    return matrix


def _is_sequence(cell: object) -> bool:
    return hasattr(cell, "__len__") and getattr(cell, "ndim", 1) > 0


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
    sample = vectors if len(counted) == len(vectors) else vectors[counted]
    centred = vectors - sample.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    scalable = ~lacking & (lengths > 0)
    factors = np.divide(1, lengths, out=np.zeros_like(lengths), where=scalable)
    centred *= factors[:, None]
    return centred


def vector_cosines(unit_vectors: Floats) -> Floats:
    """The cosine of each pair of unit vectors, to about three decimals, with 0 on the diagonal."""
    rounded = np.rint(unit_vectors * _GRID)
    cosines = rounded @ rounded.T
    cosines /= _GRID * _GRID
    np.fill_diagonal(cosines, 0)
    return cosines
