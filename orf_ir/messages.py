"""How the library speaks to its user: errors, notes and progress."""

import sys
import warnings
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """A mistake that the user can mend. The message names the cause."""


class BadRowError(InputError):
    """A fault in one row of a run, which `skip_bad_rows` would drop."""


class Note(UserWarning):
    """Something about the input that has a defined outcome, but that the user should know."""


def note(message: str) -> None:
    warnings.warn(message, Note, stacklevel=3)


def count(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def progress(steps: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on a terminal, once the work has taken a second."""
    if total == 1 or not (sys.stderr and sys.stderr.isatty()):
        return steps
    from tqdm import tqdm

    return tqdm(steps, desc=label, total=total, delay=1, leave=False, unit="")
