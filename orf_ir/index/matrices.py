"""Matrices with a vector in each row: reading, stacking, checking and copying them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from orf_ir.arrays import Bools, Floats, Ints, Texts
from orf_ir.compiled import kernel
from orf_ir.index.numpy_files import is_npz, load_npy
from orf_ir.io.documents.formats import first_bytes
from orf_ir.io.files import is_json, is_parquet, is_path, naming
from orf_ir.messages import InputError
from orf_ir.type_aliases import FilePath

_ROWS_CHECKED_AT_ONCE = 256


def read_matrix(matrix: ArrayLike | FilePath) -> np.ndarray:
    """The user's matrix as an array. A .npy file is memory-mapped."""
    if is_path(matrix):
        with naming(matrix):
            start = first_bytes(matrix)
            if is_npz(start) or is_parquet(start) or is_json(start):
                raise InputError(
                    "only a .npy file goes with a list of docnos; open a file that holds its own"
                    " ids with Vectors.load(path), or with --vectors and no --docnos"
                )
            return load_npy(matrix)
    try:
        values = np.asanyarray(matrix)
    except (ValueError, TypeError) as error:
        raise InputError(f"cannot use {matrix!s:.80} as a matrix of vectors: {error}") from None
    if values.dtype == object and values.ndim > 0:
        return stack_vectors(values.tolist())
    return values


def text_labels(rows: object) -> list[str] | None:
    """The labels of a pandas object's rows, if they are text. Numbers may be mere positions."""
    labels = getattr(rows, "index", None)
    if labels is None or getattr(labels, "inferred_type", None) != "string":
        return None
    return list(labels) or None


def check_labels(matrix: object, docnos: Texts) -> None:
    """Refuse a frame or a Series whose rows are labelled with the docnos in another order."""
    labels = text_labels(matrix)
    if labels is None:
        return
    in_order = docnos.to_pylist()
    if labels != in_order and set(labels) == set(in_order):
        raise InputError(
            "the matrix's rows are labelled with the docnos, but in another order;"
            " give its own labels as the docnos, as in Vectors(matrix.index, matrix)"
        )


def check_matrix(matrix: np.ndarray, docnos: Texts) -> None:
    """Refuse a matrix that does not fit the docnos, or that has no usable row."""
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "fiu":
        raise InputError(
            "vectors need a matrix of numbers with a row for each document,"
            f" not {matrix.dtype} of shape {matrix.shape}"
        )
    if len(docnos) != len(matrix):
        raise InputError(
            f"there are {len(docnos):,} docnos for {len(matrix):,} vectors;"
            f" the docnos start with {docnos[:3].to_pylist()!r:.120}"
        )
    for start in range(0, len(matrix), _ROWS_CHECKED_AT_ONCE):
        rows = np.asarray(matrix[start : start + _ROWS_CHECKED_AT_ONCE])
        if are_usable(rows).any():
            return
    raise InputError("no document has a vector: every row is zero, or holds NaN or infinity")


def are_usable(rows: np.ndarray) -> Bools:
    return rows.any(axis=1) & np.isfinite(rows).all(axis=1)


def stack_vectors(vectors: Sequence[object]) -> np.ndarray:
    """A matrix of vectors that are lists or arrays. None or NaN becomes a row of zeros."""
    has_vector = np.array([not _is_absent(vector) for vector in vectors], np.bool_)
    try:
        rows = np.array([vector for vector in vectors if not _is_absent(vector)])
    except ValueError:
        raise InputError("the vectors are not all of one length") from None
    if not has_vector.any():
        return np.zeros((len(vectors), 0), np.float32)
    if rows.ndim == 3 and rows.shape[1] == 1:
        rows = rows[:, 0]  # An encoder returns this shape for a batch of one text.
    if rows.ndim != 2 or rows.dtype.kind not in "fiu":
        raise InputError("each vector must be a flat list of numbers")
    return spread(rows, has_vector)


def _is_absent(vector: object) -> bool:
    if isinstance(vector, float):
        return bool(np.isnan(vector))
    return vector is None or (isinstance(vector, list) and not vector)


def spread(rows: np.ndarray, has_vector: np.ndarray) -> np.ndarray:
    """Put a row of zeros wherever a document has no vector."""
    if has_vector.all():
        return rows
    matrix = np.zeros((len(has_vector), rows.shape[1]), rows.dtype)
    matrix[has_vector] = rows
    return matrix


def copy_rows(matrix: np.ndarray, rows: Ints) -> Floats:
    """Some rows as a new float32 matrix, with zeros for each row of -1."""
    if matrix.dtype == np.float16:
        return _widened(matrix.view(np.uint16), rows)
    found = matrix[rows].astype(np.float32, copy=False)
    found[rows < 0] = 0
    return found


@kernel
def _widened(halves: Ints, rows: Ints) -> Floats:
    """Some rows of a float16 matrix as float32, several times as fast as NumPy's cast.

    Each number's sign, exponent and fraction move to their places in a float32, and a product
    corrects the exponent's bias. Infinity and NaN then exceed every float16, and become NaN.
    """
    found = np.empty((len(rows), halves.shape[1]), np.float32)
    for place in range(len(rows)):
        if rows[place] < 0:
            found[place] = 0
            continue
        row = halves[rows[place]]
        for column in range(len(row)):
            sign = (row[column] & 0x8000) << 16
            magnitude = (row[column] & 0x7FFF) << 13
            value = np.uint32(sign | magnitude).view(np.float32) * np.float32(2.0**112)
            found[place, column] = value if abs(value) < 65536 else np.float32(np.nan)
    return found
