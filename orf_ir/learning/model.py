"""A fitted method, and its file."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import combinations
from typing import Any

import numpy as np

from orf_ir.arrays import Floats
from orf_ir.fusion import registry
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.method import ByName, Method, require_same_runs
from orf_ir.io.files import naming, read_text, replacing
from orf_ir.io.runs.loading import default_names
from orf_ir.messages import InputError
from orf_ir.type_aliases import FilePath

_FORMAT = "orf_ir.model"
_VERSION = 2
_FEEDBACK = ("feedback", "feedback_terms", "feedback_weight", "vector_share", "smoothing")


@dataclass(frozen=True)
class Model(Method):
    """What `fit` returns: a method with its fitted parameters. It is usable wherever a method is.

    Attributes:
        method: the method, with its per-run values in the order of `runs`.
        runs: the names of the runs that it was fitted on. It refuses others; see `renamed`.
        feedback: the parameters of `ICMFeedback`, if it was fitted with the documents.
        top_scores: for each run, the lowest and the highest of its best scores on the training queries.
        sources: for each run, the description of the transformer that it came from, if any.
    """

    method: Method
    runs: tuple[str, ...]
    feedback: Mapping[str, Any] | None = field(default=None, hash=False)
    top_scores: tuple[tuple[float, float], ...] = field(default=(), compare=False)
    sources: tuple[str, ...] = field(default=(), compare=False)

    @property
    def name(self) -> str:  # type: ignore[override]
        """The method's name."""
        return self.method.name

    def renamed(self, names: Mapping[str, str] | Sequence[str]) -> "Model":
        """The same model for runs with other names.

        Args:
            names: {old name: new name}, or a new name for each of `runs` in turn.

        Returns:
            A new model.
        """
        if isinstance(names, Mapping):
            require_same_runs(self.runs, [*self.runs, *names], "the model")
            names = [names.get(name, name) for name in self.runs]
        if (
            isinstance(names, str)
            or len(set(names)) != len(self.runs)
            or len(names) != len(self.runs)
        ):
            raise InputError(
                f"the model needs a different name for each of its runs: {', '.join(self.runs)}"
            )
        return replace(self, method=self.method.for_runs(self.runs), runs=tuple(names))

    def for_runs(self, names: Sequence[str]) -> Method:
        """The fitted method, with its per-run values in the order of `names`."""
        method = self.method.for_runs(self.runs)
        if tuple(names) == self.runs:
            return method
        advice = ". Name the runs as the model does (NAME=PATH, or a dict), or use model.renamed"
        require_same_runs(self.runs, names, "the model", advice)
        per_run = (spec.name for spec in fields(method) if spec.metadata.get("per_run"))
        named = {
            key: ByName(zip(self.runs, values, strict=True))
            for key in per_run
            if (values := getattr(method, key))
        }
        return method.changed(**named).for_runs(names)

    def check(self, names: Sequence[str], pool: Callable[[], Pool]) -> None:
        """Refuse two unnamed runs that each score on the other's scale."""
        if not self.top_scores or list(names) != default_names(len(self.runs)):
            return
        tops, (low, high) = top_scores(pool()), np.array(self.top_scores).T[:, :, None]
        present = ~np.isnan(tops)
        fits = [((tops[run] >= low) & (tops[run] <= high)).sum(axis=1) for run in range(len(names))]
        for one, other in combinations(range(len(names)), 2):
            apart = high[one] < low[other] or high[other] < low[one]
            if apart and all(
                2 * fits[a][b] > present[a].sum() > 0 for a, b in ((one, other), (other, one))
            ):
                raise swapped(one, other, "each has the scores that the other had in training")

    def __repr__(self) -> str:
        return f"fitted {self.method!r}"

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, which `load_model` reads.

        Args:
            path: the file to write.
        """
        method = self.method.for_runs(self.runs)
        stored = {
            "format": _FORMAT,
            "version": _VERSION,
            "method": self.name,
            "runs": self.runs,
            # Defaults are stored too, so that a later release's defaults cannot change the model.
            "parameters": {spec.name: getattr(method, spec.name) for spec in fields(method)},
            "given": sorted(method.given),
            "feedback": self.feedback and dict(self.feedback),
            "top_scores": self.top_scores,
            "sources": self.sources,
        }
        with replacing(path) as stream:
            stream.write(json.dumps(stored, indent=1).encode() + b"\n")


def top_scores(pool: Pool) -> Floats:
    """Runs × queries, with NaN where a run has none."""
    return np.where(pool.depths > 0, pool.highest, np.nan)


def swapped(one: int, other: int, evidence: str) -> InputError:
    return InputError(
        f"runs {one + 1} and {other + 1} seem to have changed places since the model was fitted: {evidence}."
        " Put them back, or give the runs names"
    )


def load_model(path: FilePath) -> Model:
    """Read a model that `Model.save` or `orf-ir fit` wrote, in this release or an earlier one.

    Args:
        path: the model's JSON file.

    Returns:
        The model.
    """
    text = read_text(path)
    with naming(path):
        try:
            stored = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"it is not a model file: {error}") from None
        if not isinstance(stored, dict) or stored.get("format") != _FORMAT:
            raise InputError("it is not a model file; `orf-ir fit` writes one")
        if stored.get("version") not in (1, _VERSION):
            raise InputError(
                f"its format is version {stored.get('version')}, and this release reads 1 to {_VERSION}"
            )
        match stored:
            case {"method": str(name), "runs": list(runs), "parameters": dict(settings)}:
                return _model(registry.method(name, **settings), tuple(map(str, runs)), stored)
        raise InputError("the model lacks its method, runs or parameters")


def _model(method: Method, runs: tuple[str, ...], stored: dict[str, Any]) -> Model:
    try:
        # Version 1 does not say which values were given, so there all that can be tuned is taken to have been.
        given = set(stored.get("given", method.given - set(method.tunable())))
        tops = tuple((float(low), float(high)) for low, high in stored.get("top_scores", ()))
        feedback = stored.get("feedback") and {name: stored["feedback"][name] for name in _FEEDBACK}
        sources = tuple(map(str, stored.get("sources", ())))
    except (TypeError, ValueError, KeyError) as error:
        raise InputError(f"the model is damaged: {error!r}") from None
    if len(set(runs)) < len(runs) or {len(tops), len(sources)} - {0, len(runs)}:
        raise InputError("the model is damaged: its lists do not match its runs")
    return Model(method.for_runs(runs).having_given(given), runs, feedback, tops, sources)
