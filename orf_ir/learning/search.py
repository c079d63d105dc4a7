"""Trying settings one after another, and keeping those that measure better."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from orf_ir.arrays import Floats

Setting = TypeVar("Setting", bound=Hashable)

_ROUNDING_ERROR = 1e-12


def standard_error(gains: Floats) -> float:
    return float(gains.std() / len(gains) ** 0.5)


class BestSetting(Generic[Setting]):
    """Keeps the best setting so far.

    Args:
        start: the setting to beat.
        measured: gives a setting's value on each topic, on a scale on which the mean is the aim.
        cautious: if true, a gain must exceed its standard error over the topics.
    """

    def __init__(
        self, start: Setting, measured: Callable[[Setting], Floats], *, cautious: bool = False
    ) -> None:
        self.best = start
        self._measured = measured
        self._cautious = cautious
        self._tried = {start}
        self._best_values: Floats | None = None

    def consider(self, candidate: Setting) -> None:
        if candidate in self._tried:
            return
        self._tried.add(candidate)
        if self._best_values is None:
            self._best_values = self._measured(self.best)
        values = self._measured(candidate)
        gains = values - self._best_values
        margin = standard_error(gains) if self._cautious else 0
        if gains.mean() > margin + _ROUNDING_ERROR:
            self.best = candidate
            self._best_values = values
