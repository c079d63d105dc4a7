"""Numba's compiler, as all the kernels use it."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use, and release the GIL while running."""
    try:
        return njit(cache=True, nogil=True)(function)
    except RuntimeError:  # a read-only install with no writable home has nowhere to keep a cache
        return njit(nogil=True)(function)
