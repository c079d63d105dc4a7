"""Checks of the values that users give for options."""

import os
from collections.abc import Collection
from numbers import Real
from typing import Any

from orf_ir.messages import InputError

_LARGEST = 1e100


def number(value: Any, what: str, low: float = -_LARGEST, high: float = _LARGEST) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:  # type: ignore[operator]
        raise InputError(f"{what} must be a finite number{_limits(low, high)}, not {value!r}")
    return float(value)


def whole_number(value: Any, what: str, low: float = 1, high: float = _LARGEST) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not (low <= value <= high and value % 1 == 0)
    ):  # type: ignore[operator]
        raise InputError(f"{what} must be a whole number{_limits(low, high)}, not {value!r}")
    return int(value)  # type: ignore[call-overload]


def depth_limit(depth: Any, what: str = "the depth") -> int | None:
    """None stands for no limit."""
    return None if depth is None else whole_number(depth, what)


def choice(value: Any, what: str, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{what} must be one of {', '.join(options)}, not {value!r}")
    return value


def from_environment(name: str, low: int) -> int | None:
    text = os.environ.get(name, "").strip()
    return whole_number(int(text) if text.isdecimal() else text, name, low) if text else None


def _limits(low: float, high: float) -> str:
    return (
        f" from {low:g} to {high:g}"
        if high < _LARGEST
        else f" of {low:g} or more"
        if low > -_LARGEST
        else ""
    )
