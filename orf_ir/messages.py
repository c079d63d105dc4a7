"""How the library speaks to its user: errors, notes and progress."""

import sys
import warnings
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

# Python remembers each warning that it has shown. In a service, notes name new ids on every query,
# so the notes have a memory of their own, which is emptied when it is full.
_MOST_REMEMBERED = 1000
_shown_notes: dict[str | tuple[str, type[Warning], int], int] = {}


class InputError(ValueError):
    """A mistake that the user can mend. The message names the cause."""


class BadRowError(InputError):
    """A fault in one row of a run, which `skip_bad_rows` would drop."""


class Note(UserWarning):
    """Something about the input that has a defined outcome, but that the user should know."""


def note(message: str) -> None:
    """Give the user a warning of the category `Note`."""
    if len(_shown_notes) > _MOST_REMEMBERED:
        _shown_notes.clear()
    warnings.warn_explicit(message, Note, "orf_ir", 0, module="orf_ir", registry=_shown_notes)


def count(number: int, singular: str, plural: str | None = None) -> str:
    """A number with its noun, such as "1 row" or "1,200 rows"."""
    if number == 1:
        return f"1 {singular}"
    return f"{number:,} {plural or singular + 's'}"


def progress(steps: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on a terminal, once the work has taken a second."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if total == 1 or not on_terminal:
        return steps
    from tqdm import tqdm

    return tqdm(steps, desc=label, total=total, delay=1, leave=False, unit="")
