"""What a fusion method is."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from typing import Any, ClassVar, TypeVar

import numpy as np

from orf_ir.arrays import Floats
from orf_ir.fusion.candidates import Pool
from orf_ir.messages import InputError, count
from orf_ir.parameters import number, whole_number

M = TypeVar("M", bound="Method")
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


def parameter(
    default: Any, low: float = -1e100, high: float = 1e100, grid: Sequence[Any] = ()
) -> Any:
    """Declare a numeric parameter of a method of your own, as a dataclass field.

    Args:
        default: its value if the user gives none.
        low, high: the limits of the values that it accepts.
        grid: the values that `fit` tries. With none, the parameter is not tuned.

    Returns:
        The field.
    """
    return field(default=default, metadata={"limits": (low, high), "grid": tuple(grid)})


@dataclass(frozen=True, repr=False)
class Method:
    """A fusion method: a small frozen value whose fields are its parameters.

    To add one, subclass it as a frozen dataclass with `name="..."`, which registers it, and define `terms` or `score`.

    Attributes:
        name: what it is called in text such as "rrf(k=10)".
        properties: which of the thesis's three properties it has.
        most_documents: the most in one query, where its cost is quadratic.
        breaks_ties: if false, ties go by docno and `tie_break` is not called.
    """

    name: ClassVar[str]
    properties: ClassVar[frozenset[Property]] = frozenset()
    most_documents: ClassVar[int | None] = None
    breaks_ties: ClassVar[bool] = True

    def __init_subclass__(cls, name: str = "") -> None:
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]  # or each dataclass would write its own
        if name:
            cls.name = name
            METHODS[name] = cls

    def __new__(cls: type[M], *values: Any, **named: Any) -> M:
        method = object.__new__(cls)
        positional = [spec.name for spec in fields(cls) if not spec.kw_only][: len(values)]
        vars(method)["_given"] = frozenset(
            [*positional, *(key for key, value in named.items() if value is not None)]
        )
        return method

    def score(self, pool: Pool) -> Floats:
        """Score the pool's documents. By default, each gets the sum of its `terms`.

        Args:
            pool: a batch of queries.

        Returns:
            One value for each document; higher is better.
        """
        terms = self.terms(pool)
        if terms is None:
            raise InputError(f"the method {type(self).__name__} must define terms or score")
        return pool.sum(terms)

    def terms(self, pool: Pool) -> Floats | None:
        """What each run adds to each document that it lists. `explain` shows these as shares.

        Args:
            pool: a batch of queries.

        Returns:
            One value for each entry; None if the score is not built from a sum.
        """
        return None

    def tie_break(self, pool: Pool) -> Floats | None:
        """Order documents that tie. By default RRF does: scores hide differences that the ranks still show.

        Args:
            pool: a batch of queries.

        Returns:
            A second score for each document, or None to go by docno.
        """
        return pool.sum(1 / (60 + pool.ranks))

    def check(self, names: Sequence[str], pool: Callable[[], Pool]) -> None:
        """Raise InputError if these runs do not suit. `pool` gives their first batch of queries."""

    @property
    def given(self) -> frozenset[str]:
        """The parameters that the user set, be it to their defaults. Fitting leaves them alone."""
        return vars(self)["_given"]

    def having_given(self: M, names: Iterable[str]) -> M:
        """An equal method in which these parameters count as given."""
        method = copy.copy(self)
        vars(method)["_given"] = frozenset(names)
        return method

    def changed(self: M, **values: Any) -> M:
        """A copy with other values, which do not count as given."""
        return replace(self, **values).having_given(self.given)

    def unfitted(self: M) -> M:
        """The method with its given parameters alone."""
        return type(self)(
            **{name: getattr(self, name) for name in self.given - self.learned_parameters().keys()}
        )

    def tunable(self) -> dict[str, tuple[Any, ...]]:
        """The parameters that `fit` may tune, with the values that it tries."""
        return {
            spec.name: spec.metadata["grid"] for spec in fields(self) if spec.metadata.get("grid")
        }

    def learned_parameters(self) -> dict[str, Any]:
        """The parameters that only fitting can set."""
        return {
            spec.name: getattr(self, spec.name)
            for spec in fields(self)
            if spec.metadata.get("learned")
        }

    @property
    def needs_training(self) -> bool:
        """Whether it must be fitted before it can score."""
        return None in self.learned_parameters().values()

    def for_runs(self, names: Sequence[str]) -> "Method":
        """This method with each per-run parameter as a tuple in the order of `names`."""
        bound = {}
        for spec in fields(self):
            if spec.metadata.get("per_run") and (values := getattr(self, spec.name)) is not None:
                if isinstance(values, ByName):
                    require_same_runs(
                        [name for name, _ in values], names, f"the {spec.name} of {self.name}"
                    )
                    values = tuple(map(dict(values).get, names))
                if len(values) != len(names):
                    raise InputError(
                        f"{self.name} has {len(values)} {spec.name} for {count(len(names), 'run')}"
                    )
                if values is not getattr(self, spec.name):
                    bound[spec.name] = values
        return self.changed(**bound) if bound else self

    def spelled(self, *, with_given: bool = False) -> str:
        """The text that stands for it, with the parameters that are not at their defaults."""
        learned = self.learned_parameters()
        values = ((spec, getattr(self, spec.name)) for spec in fields(self))
        kept = {
            s.name: value
            for s, value in values
            if value != s.default or (with_given and s.name in self.given)
        }
        shown = ", ".join(
            f"{key}={'…' if key in learned else repr(value)}" for key, value in kept.items()
        )
        return f"{self.name}({shown})" if shown else self.name

    def __repr__(self) -> str:
        return self.spelled()

    def __post_init__(self) -> None:
        for spec in fields(self):
            value, what = getattr(self, spec.name), f"{self.name}: {spec.name}"
            if value is None and spec.default is None:
                continue
            if spec.metadata.get("per_run"):
                object.__setattr__(
                    self, spec.name, _per_run_values(value, what, spec.metadata["learned"])
                )
            elif limits := spec.metadata.get("limits"):
                object.__setattr__(
                    self, spec.name, _checked_number(value, what, *limits, whole=spec.type is int)
                )


@dataclass(frozen=True)
class Weighted(Method):
    """A method that takes a weight for each run.

    Attributes:
        weights: a list in the runs' order, or a dict by name.
    """

    weights: Any = per_run()

    def tunable(self) -> dict[str, tuple[Any, ...]]:
        """The weights too, which have a search of their own."""
        return super().tunable() | {"weights": ()}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights is not None:
            values = (
                dict(self.weights).values() if isinstance(self.weights, ByName) else self.weights
            )
            if min(values, default=0) < 0 or not 1e-12 <= max(values, default=0) <= 1e12:
                raise InputError(
                    f"{self.name}: weights must be 0 or more, and the largest between 1e-12 and 1e12"
                )

    def run_weights(self, pool: Pool) -> Floats:
        """One weight for each of the pool's runs; by default all are 1."""
        return np.ones(pool.n_runs) if self.weights is None else np.array(self.weights, np.float64)

    def weigh(self, pool: Pool, values: Floats) -> Floats:
        """Entries' values times their run's weight."""
        return (
            values
            if self.weights is None
            else values * pool.spread(self.run_weights(pool)[:, None])
        )


def require_same_runs(
    known: Sequence[str], given: Sequence[str], owner: str, advice: str = ""
) -> None:
    missing, unknown = sorted(set(known) - set(given)), sorted(set(given) - set(known))
    if missing or unknown:
        raise InputError(
            f"the runs do not match {owner}. Missing: {', '.join(missing) or 'none'}."
            f" Not known: {', '.join(unknown) or 'none'}{advice}"
        )


def _checked_number(value: Any, what: str, *limits: float, whole: bool = False) -> float:
    checked = whole_number(value, what, *limits) if whole else number(value, what, *limits)
    return int(checked) if checked % 1 == 0 and abs(checked) < 1e9 else checked


def _per_run_values(values: Any, what: str, rows: bool) -> Any:
    def sequence(items: Any) -> Any:
        if isinstance(items, str | set) or not hasattr(items, "__iter__"):
            raise InputError(
                f"{what} must be a list with a value for each run, or a dict by run name"
            )
        return items

    def checked(value: Any) -> Any:
        return (
            tuple(_checked_number(cell, what) for cell in sequence(value))
            if rows
            else _checked_number(value, what)
        )

    if isinstance(values, Mapping | ByName) or hasattr(values, "to_dict"):
        return ByName((str(name), checked(value)) for name, value in dict(values).items())
    return tuple(map(checked, sequence(values)))
