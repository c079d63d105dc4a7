"""What a fusion method is."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from enum import Enum
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from orf_ir.arrays import Floats
from orf_ir.fusion.pool import Pool
from orf_ir.messages import InputError, count

METHODS: dict[str, type["Method"]] = {}


class Property(Enum):
    """The three properties of the thesis's section 7.2."""

    MONOTONICITY = "monotonicity"  # a document that rises in one run scores strictly higher
    DEPENDENCE = "dependence"  # a copy of a run, rescaled in any order-keeping way, changes nothing
    CANCELLATION = "cancellation"  # a run and its reverse give every document the same score


class ByName(tuple[tuple[str, Any], ...]):
    """Per-run values given as a dict, kept in a hashable form."""

    def __repr__(self) -> str:
        return repr(dict(self))


def per_run(*, learned: bool = False) -> Any:
    """A parameter with a value for each run: a sequence in the runs' order, or a dict by name."""
    return field(default=None, kw_only=True, metadata={"per_run": True, "learned": learned})


def parameter(default: Any, low: float = -math.inf, high: float = math.inf, grid: Sequence[Any] = ()) -> Any:
    """A number within limits. `fit` chooses among the values of `grid`."""
    return field(default=default, metadata={"limits": (low, high), "grid": tuple(grid)})


@dataclass(frozen=True, repr=False)
class Method:
    name: ClassVar[str]
    properties: ClassVar[frozenset[Property]] = frozenset()
    most_documents: ClassVar[int | None] = None  # in one query, where the cost is quadratic

    def __init_subclass__(cls, name: str = "") -> None:
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]  # or each dataclass would write its own
        if name:
            cls.name = name
            METHODS[name] = cls

    def score(self, pool: Pool) -> Floats:
        """For each document; higher is better. By default, the sum of its `terms`."""
        terms = self.terms(pool)
        assert terms is not None
        return pool.sum(terms)

    def terms(self, pool: Pool) -> Floats | None:
        """For each entry, what its run adds to the document's score. None if the score is not built from a sum."""
        return None

    def tie_break(self, pool: Pool) -> Floats | None:
        """A second score for documents that tie. Scores hide differences that the ranks still show."""
        return pool.sum(1 / (60 + pool.ranks))

    def learned_parameters(self) -> dict[str, Any]:
        return {spec.name: getattr(self, spec.name) for spec in fields(self) if spec.metadata.get("learned")}

    @property
    def needs_training(self) -> bool:
        return None in self.learned_parameters().values()

    def for_runs(self, names: Sequence[str]) -> "Method":
        """This method with each per-run parameter as a tuple in the order of `names`."""
        bound = {}
        for spec in fields(self):
            if spec.metadata.get("per_run") and (values := getattr(self, spec.name)) is not None:
                if isinstance(values, ByName):
                    require_same_runs([name for name, _ in values], names, f"the {spec.name} of {self.name}")
                    values = tuple(map(dict(values).get, names))
                if len(values) != len(names):
                    raise InputError(f"{self.name} has {len(values)} {spec.name} for {count(len(names), 'run')}")
                bound[spec.name] = values
        return replace(self, **bound) if bound else self

    def settings(self) -> dict[str, Any]:
        """The parameters that differ from their defaults."""
        values = ((spec, getattr(self, spec.name)) for spec in fields(self))
        return {spec.name: value for spec, value in values if spec.default is MISSING or value != spec.default}

    def __repr__(self) -> str:
        learned = self.learned_parameters()
        shown = ", ".join(f"{key}={'…' if key in learned else repr(value)}" for key, value in self.settings().items())
        return f"{self.name}({shown})" if shown else self.name

    def __post_init__(self) -> None:
        for spec in fields(self):
            value, what = getattr(self, spec.name), f"{self.name}: {spec.name}"
            if value is None and spec.default is None:
                continue
            if spec.metadata.get("per_run"):
                object.__setattr__(self, spec.name, _per_run_values(value, what, spec.metadata["learned"]))
            elif limits := spec.metadata.get("limits"):
                object.__setattr__(self, spec.name, _checked_number(value, what, *limits, whole=spec.type is int))


@dataclass(frozen=True)
class Weighted(Method):
    weights: Any = per_run()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights is not None:
            values = dict(self.weights).values() if isinstance(self.weights, ByName) else self.weights
            if min(values, default=0) < 0 or not 1e-12 <= max(values, default=0) <= 1e12:
                raise InputError(f"{self.name}: weights must be 0 or more, and the largest between 1e-12 and 1e12")

    def run_weights(self, pool: Pool) -> Floats:
        return np.ones(pool.n_runs) if self.weights is None else np.array(self.weights, np.float64)

    def weigh(self, pool: Pool, values: Floats) -> Floats:
        """Entries' values times their run's weight."""
        return values if self.weights is None else values * pool.spread(self.run_weights(pool)[:, None])


def require_same_runs(known: Sequence[str], given: Sequence[str], owner: str) -> None:
    missing, unknown = sorted(set(known) - set(given)), sorted(set(given) - set(known))
    if missing or unknown:
        raise InputError(
            f"the runs do not match {owner}. Missing: {', '.join(missing) or 'none'}."
            f" Not known: {', '.join(unknown) or 'none'}"
        )


def _checked_number(value: Any, what: str, low: float = -1e100, high: float = 1e100, *, whole: bool = False) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not max(low, -1e100) <= value <= min(high, 1e100):  # type: ignore[operator]
        limits = f" from {low:g} to {high:g}" if high < 1e100 else f" of {low:g} or more" if low > -1e100 else ""
        raise InputError(f"{what} must be a finite number{limits}, not {value!r}")
    number = float(value)
    if whole and not number.is_integer():
        raise InputError(f"{what} must be a whole number, not {value!r}")
    return int(number) if number.is_integer() and abs(number) < 1e9 else number


def _per_run_values(values: Any, what: str, rows: bool) -> Any:
    def sequence(items: Any) -> Any:
        if isinstance(items, str | set) or not hasattr(items, "__iter__"):
            raise InputError(f"{what} must be a list with a value for each run, or a dict by run name")
        return items

    def checked(value: Any) -> Any:
        return tuple(_checked_number(cell, what) for cell in sequence(value)) if rows else _checked_number(value, what)

    if isinstance(values, Mapping | ByName) or hasattr(values, "to_dict"):
        return ByName((str(name), checked(value)) for name, value in dict(values).items())
    return tuple(map(checked, sequence(values)))
