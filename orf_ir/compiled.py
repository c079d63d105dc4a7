"""Numba's compiler, as all the kernels use it."""

from collections.abc import Callable
from typing import TypeVar

from numba import njit

F = TypeVar("F", bound=Callable[..., object])


def kernel(function: F) -> F:
    """Compile a function on its first use, and release the GIL while it runs.

    A division by zero gives inf or NaN, as in NumPy, which spares inner loops a test.
    """
    try:
        return njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:
        # A read-only install with no writable home folder has nowhere to keep a cache.
        return njit(nogil=True, error_model="numpy")(function)
