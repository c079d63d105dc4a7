"""What a fusion method is, and how it declares its parameters."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields, replace
from enum import Enum
from functools import lru_cache
from typing import Any, ClassVar, TypeAlias, TypeVar, cast

import numpy as np

from orf_ir.arrays import Floats
from orf_ir.fusion.candidates import Pool
from orf_ir.messages import InputError, count
from orf_ir.parameters import number, whole_number

M = TypeVar("M", bound="Method")
T = TypeVar("T")

# What a user gives. The method keeps it as a tuple, or as `ByName`.
PerRun: TypeAlias = Sequence[float] | Mapping[str, float]

METHODS: dict[str, type["Method"]] = {}


class Property(Enum):
    """The three properties of the thesis's section 7.2."""

    MONOTONICITY = "monotonicity"  # a document that rises in one run scores strictly higher
    DEPENDENCE = "dependence"  # a copy of a run, rescaled in any order-keeping way, changes nothing
    CANCELLATION = "cancellation"  # a run and its reverse give every document the same score


class ByName(tuple[tuple[str, Any], ...]):
    """Values that were given in a dict by run name, kept as pairs so that they can be hashed."""

    def __repr__(self) -> str:
        return repr(dict(self))


def per_run(*, learned: bool = False) -> Any:  # noqa: ANN401 - it suits a field of any type
    """Declare a parameter with a value for each run: a list in the runs' order, or a dict by name.

    A `learned` parameter has a row of numbers for each run, and only fitting sets it.
    """
    return field(default=None, kw_only=True, metadata={"per_run": True, "learned": learned})


def parameter(default: T, low: float = -1e100, high: float = 1e100, grid: Sequence[T] = ()) -> T:
    """Declare a numeric parameter of a method of your own, as a dataclass field.

    A field that is annotated as `int` accepts only whole numbers.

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

    To add one, subclass it as a frozen dataclass, and define `terms` or `score`. The class keyword
    `name="..."` registers it, in the place of any earlier method of that name.

    Attributes:
        name: what it is called in text such as "rrf(k=10)".
        properties: which of the thesis's three properties it has.
        most_documents: the most documents that one query may have, if its cost is quadratic.
        breaks_ties: if false, ties go by docno and `tie_break` is not called.
    """

    name: ClassVar[str]
    properties: ClassVar[frozenset[Property]] = frozenset()
    most_documents: ClassVar[int | None] = None
    breaks_ties: ClassVar[bool] = True

    def __init_subclass__(cls, name: str | None = None) -> None:
        # This makes the inherited __repr__ the class's own, so that `dataclass` keeps it.
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]
        if not name:
            return
        cls.name = name
        if cls.__module__.startswith("orf_ir."):
            # The built-in methods load late, perhaps after a user has taken one of their names.
            METHODS.setdefault(name, cls)
        else:
            METHODS[name] = cls

    def __new__(cls: type[M], *values: object, **named: object) -> M:
        # Only here can a value that the user gave be told from the same value as a default.
        positional = [spec.name for spec in fields(cls) if not spec.kw_only]
        given = positional[: len(values)]
        given += [name for name, value in named.items() if value is not None]
        method = object.__new__(cls)
        vars(method)["_given"] = frozenset(given)
        return method

    def __post_init__(self) -> None:
        for spec in fields(self):
            value = getattr(self, spec.name)
            if value is None and spec.default is None:
                continue
            if spec.metadata.get("per_run") or spec.metadata.get("limits"):
                checked = _checked(value, spec, f"{self.name}: {spec.name}")
                object.__setattr__(self, spec.name, checked)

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
        """Say what each run adds to each document that it lists. `explain` shows these as shares.

        Args:
            pool: a batch of queries.

        Returns:
            One value for each entry, or None if the score is not built from a sum.
        """
        return None

    def tie_break(self, pool: Pool) -> Floats | None:
        """Order the documents that tie. By default RRF does, since their ranks may still differ.

        Args:
            pool: a batch of queries.

        Returns:
            A second score for each document, or None to go by docno.
        """
        return pool.sum(1 / (60 + pool.ranks))

    def check(self, names: Sequence[str], pool: Callable[[], Pool]) -> None:
        """Raise `InputError` if the runs do not suit this method.

        Args:
            names: the runs' names.
            pool: a function that gives the runs' first batch of queries.
        """

    @property
    def given(self) -> frozenset[str]:
        """The parameters that the user set, even to their defaults. Fitting leaves them alone."""
        return vars(self)["_given"]

    def having_given(self: M, names: Iterable[str]) -> M:
        """Return an equal method in which these parameters count as given."""
        method = copy.copy(self)
        vars(method)["_given"] = frozenset(names)
        return method

    def changed(self: M, **values: object) -> M:
        """Return a copy with other values, which do not count as given."""
        return replace(self, **values).having_given(self.given)

    def unfitted(self: M) -> M:
        """Return the method with its given parameters alone."""
        kept = self.given - self.learned_parameters().keys()
        return type(self)(**{name: getattr(self, name) for name in kept})

    def tunable(self) -> dict[str, tuple[object, ...]]:
        """List what `fit` may tune.

        Returns:
            The values that it tries, by the name of the parameter.
        """
        grids = {spec.name: spec.metadata.get("grid") for spec in fields(self)}
        return {name: grid for name, grid in grids.items() if grid}

    def learned_parameters(self) -> dict[str, object]:
        """Return the parameters that only fitting can set."""
        return {name: getattr(self, name) for name in _marked(type(self), "learned")}

    @property
    def needs_training(self) -> bool:
        """Whether it must be fitted before it can score."""
        learned = _marked(type(self), "learned")
        return bool(learned) and any(getattr(self, name) is None for name in learned)

    def for_runs(self, names: Sequence[str]) -> "Method":
        """Return this method with each per-run parameter as a tuple in the order of `names`."""
        reordered = {}
        for key in _marked(type(self), "per_run"):
            values = getattr(self, key)
            if values is None:
                continue
            if isinstance(values, ByName):
                by_name = dict(values)
                require_same_runs(list(by_name), names, f"the {key} of {self.name}")
                reordered[key] = tuple(by_name[name] for name in names)
            elif len(values) != len(names):
                runs = count(len(names), "run")
                raise InputError(f"{self.name} has {len(values)} {key} for {runs}")
        return self.changed(**reordered) if reordered else self

    def spelled(self, *, with_given: bool = False) -> str:
        """Write the method as text, with the parameters that are not at their defaults."""
        shown = []
        for spec in fields(self):
            value = getattr(self, spec.name)
            if value != spec.default or (with_given and spec.name in self.given):
                text = "…" if spec.metadata.get("learned") else repr(value)
                shown.append(f"{spec.name}={text}")
        return f"{self.name}({', '.join(shown)})" if shown else self.name

    def __repr__(self) -> str:
        return self.spelled()


@dataclass(frozen=True)
class Weighted(Method):
    """A method that takes a weight for each run.

    Attributes:
        weights: a list in the runs' order, or a dict by name.
    """

    weights: PerRun | None = per_run()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights is None:
            return
        if isinstance(self.weights, ByName):
            weights = [weight for _, weight in self.weights]
        else:
            weights = np.array(self.weights).tolist()
        if not weights or min(weights) < 0 or not 1e-12 <= max(weights) <= 1e12:
            raise InputError(
                f"{self.name}: weights must be 0 or more, and the largest between 1e-12 and 1e12"
            )

    def tunable(self) -> dict[str, tuple[object, ...]]:
        """List what `fit` may tune.

        Returns:
            The values that it tries, by name. `weights` has none, since it has its own search.
        """
        return super().tunable() | {"weights": ()}

    def run_weights(self, pool: Pool) -> Floats:
        """Get the weights as an array.

        Args:
            pool: a batch of queries.

        Returns:
            One weight for each of the pool's runs; by default all are 1.
        """
        if self.weights is None:
            return np.ones(pool.n_runs)
        return np.array(self.weights, np.float64)

    def weigh(self, pool: Pool, values: Floats) -> Floats:
        """Apply the weights.

        Args:
            pool: a batch of queries.
            values: one value for each entry.

        Returns:
            Each value times the weight of its entry's run.
        """
        if self.weights is None:
            return values
        return values * pool.spread(self.run_weights(pool)[:, None])


def require_same_runs(
    known: Sequence[str], given: Sequence[str], owner: str, advice: str = ""
) -> None:
    """Refuse the `given` run names unless they are those that `owner` knows, in any order."""
    missing = sorted(set(known) - set(given))
    unknown = sorted(set(given) - set(known))
    if missing or unknown:
        raise InputError(
            f"the runs do not match {owner}. Missing: {', '.join(missing) or 'none'}."
            f" Not known: {', '.join(unknown) or 'none'}{advice}"
        )


def _find_marked(kind: type, mark: str) -> tuple[str, ...]:
    """Name the parameters of a method's class that are "per_run" or "learned"."""
    return tuple(spec.name for spec in fields(kind) if spec.metadata.get(mark))


# A live query asks this on every call.
_marked: Callable[[type, str], tuple[str, ...]] = lru_cache(256)(_find_marked)


def _checked(value: object, spec: "Field[object]", what: str) -> object:
    """Check the value of a declared parameter, and put it in a form that can be hashed."""
    if not spec.metadata.get("per_run"):
        low, high = spec.metadata["limits"]
        # The annotation is text in a module that postpones its annotations.
        check = whole_number if spec.type in (int, "int") else number
        return _int_if_whole(check(value, what, low, high))

    check_one = _checked_row if spec.metadata["learned"] else _checked_number
    is_series = hasattr(value, "to_dict")
    if isinstance(value, Mapping | ByName) or is_series:
        by_name = dict(cast("Mapping[object, object]", value))
        return ByName((str(name), check_one(one, what)) for name, one in by_name.items())
    return tuple(check_one(one, what) for one in _as_list(value, what))


def _checked_number(value: object, what: str) -> float:
    return _int_if_whole(number(value, what))


def _checked_row(row: object, what: str) -> tuple[float, ...]:
    return tuple(_checked_number(cell, what) for cell in _as_list(row, what))


def _as_list(values: object, what: str) -> list[object]:
    if isinstance(values, str | set) or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list with a value for each run, or a dict by run name")
    return list(values)


def _int_if_whole(value: float) -> float:
    """Make a method print as rrf(k=10), and not as rrf(k=10.0)."""
    return int(value) if value % 1 == 0 and abs(value) < 1e9 else value
