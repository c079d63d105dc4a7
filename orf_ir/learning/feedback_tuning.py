"""Tuning the parameters of feedback on judged topics."""

from collections.abc import Callable, Collection
from dataclasses import replace

from orf_ir.arrays import Floats
from orf_ir.icm.feedback import Feedback
from orf_ir.learning.search import BestSetting
from orf_ir.messages import progress

_GRIDS = {
    "feedback_weight": (0, 0.2, 0.6),
    "smoothing": (0, 0.35, 1),
    "vector_share": (0.15, 0.75),
}


def tuned_feedback(
    start: Feedback, measured: Callable[[Feedback], Floats], fixed: Collection[str] = ()
) -> Feedback:
    """Try each parameter's other values in turn, and keep those that are clearly better.

    Args:
        start: the settings to beat.
        measured: gives the value of some settings on each training topic.
        fixed: the parameters to leave as they are.
    """
    search = BestSetting(start, measured, cautious=True)
    for name, grid in _GRIDS.items():
        if name not in fixed:
            for value in progress(grid, f"tuning {name}"):
                search.consider(replace(search.best, **{name: value}))  # type: ignore[arg-type]
    return search.best
