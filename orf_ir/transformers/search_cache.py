"""Branches' results, kept while a grid search varies only the fusion."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd
import pyterrier as pt

_MOST_INPUTS = 256
_MOST_ROWS = 50_000_000
_DEEPEST = 12


class _Entry(NamedTuple):
    inp: pd.DataFrame
    results: list[pd.DataFrame]
    setting: int


class SearchCache:
    """A search sets parameters and then passes each input once. An input that comes twice under one setting ends it."""

    def __init__(self) -> None:
        self.setting = 0
        self.over = False
        self._entries: list[_Entry] = []
        self._state: Any = None

    def results(
        self, inp: pd.DataFrame, branches: Any, run: Callable[[pd.DataFrame], list[pd.DataFrame]]
    ) -> list[pd.DataFrame]:
        if _state(branches) != self._state:  # the same search may be tuning a branch
            self._entries = []
        for place, entry in enumerate(self._entries):
            if _same(entry.inp, inp):
                if entry.setting == self.setting:
                    self.over = True
                    return run(inp)
                self._entries[place] = entry._replace(setting=self.setting)
                return entry.results
        results = run(inp)
        self._state = _state(branches)
        self._entries.append(_Entry(inp.copy(), results, self.setting))
        rows = sum(len(result) for entry in self._entries for result in entry.results)
        self.over = len(self._entries) > _MOST_INPUTS or rows > _MOST_ROWS
        return results


def _same(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    try:
        return one.equals(other)
    except (ValueError, TypeError):
        return False


def _state(value: Any, depth: int = 0) -> Any:
    """Something that changes when any parameter inside the transformers does."""
    if value is None or isinstance(value, str | int | float):
        return value
    if depth < _DEEPEST and isinstance(value, pt.Transformer):
        return id(value), _state(getattr(value, "__dict__", {}), depth + 1)
    if (
        depth < _DEEPEST
        and isinstance(value, Mapping | list | tuple)
        and len(value) <= _MOST_INPUTS
    ):
        return [
            _state(inner, depth + 1)
            for inner in (value.items() if isinstance(value, Mapping) else value)
        ]
    return _Identity(value)


class _Identity:
    """It holds its object, whose address could otherwise pass to another."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self.value is other.value
