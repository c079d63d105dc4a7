"""Checks of the values that users give for options.

In each check, `what` is the option's name as the error message should spell it.
"""

import os
from collections.abc import Collection
from numbers import Real
from typing import TypeGuard

from orf_ir.messages import InputError

_LARGEST = 1e100


def number(value: object, what: str, low: float = -_LARGEST, high: float = _LARGEST) -> float:
    if not _is_number(value) or not low <= value <= high:
        raise InputError(f"{what} must be a finite number{_limits(low, high)}, not {value!r}")
    return float(value)


def whole_number(value: object, what: str, low: float = 1, high: float = _LARGEST) -> int:
    if not _is_number(value) or not low <= value <= high or value % 1 != 0:
        raise InputError(f"{what} must be a whole number{_limits(low, high)}, not {value!r}")
    return int(value)


def depth_limit(depth: object, what: str = "the depth") -> int | None:
    """A number of documents, or None for no limit."""
    return None if depth is None else whole_number(depth, what)


def choice(value: object, what: str, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{what} must be one of {', '.join(options)}, not {value!r}")
    return value


def from_environment(name: str, low: int) -> int | None:
    """The whole number in an environment variable, or None if the variable is not set."""
    text = os.environ.get(name, "").strip()
    if not text:
        return None
    value = int(text) if text.isdecimal() else text
    return whole_number(value, name, low)


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, Real) and not isinstance(value, bool)


def _limits(low: float, high: float) -> str:
    if high < _LARGEST:
        return f" from {low:g} to {high:g}"
    if low > -_LARGEST:
        return f" of {low:g} or more"
    return ""
