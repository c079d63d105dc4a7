"""A fitted method, and its file."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import combinations
from typing import Any

import numpy as np

from orf_ir.arrays import Floats
from orf_ir.fusion import registry
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.method import ByName, Method, require_same_runs
from orf_ir.io.files import naming
from orf_ir.io.runs.names import default_names
from orf_ir.language import DEFAULT_LANGUAGE
from orf_ir.learning.stored import StoredFormat
from orf_ir.messages import InputError, note
from orf_ir.type_aliases import FilePath

_FILE = StoredFormat("orf_ir.model", version=3, noun="model", writer="`orf-ir fit`")
_FEEDBACK_PARAMETERS = (
    "feedback",
    "feedback_terms",
    "feedback_weight",
    "vector_share",
    "smoothing",
)


@dataclass(frozen=True)
class Model(Method):
    """What `fit` returns: a method with its fitted parameters. It is usable wherever a method is.

    Attributes:
        method: the method, with its per-run values in the order of `runs`.
        runs: the names of the runs that it was fitted on. It refuses others; see `renamed`.
        feedback: the parameters of `ICMFeedback`, if the model was fitted with the documents. Such
            a model needs the documents whenever it ranks; see `without_feedback`.
        top_scores: for each run, the lowest and the highest of its best scores on the training
            queries. They show when two unnamed runs have changed places.
        sources: for each run, a digest of the transformer that it came from, if any. They serve
            the same purpose, and hold no paths.
        language: the language in which its feedback reads texts, where there is no index to say.
    """

    method: Method
    runs: tuple[str, ...]
    feedback: Mapping[str, Any] | None = field(default=None, hash=False)
    top_scores: tuple[tuple[float, float], ...] = field(default=(), compare=False)
    sources: tuple[str, ...] = field(default=(), compare=False)
    language: str | None = DEFAULT_LANGUAGE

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
        one_for_each = len(names) == len(self.runs) and len(set(names)) == len(names)
        if isinstance(names, str) or not one_for_each:
            raise InputError(
                f"the model needs a different name for each of its runs: {', '.join(self.runs)}"
            )
        return replace(self, method=self.method.for_runs(self.runs), runs=tuple(names))

    def without_feedback(self) -> "Model":
        """The model's fusion alone, for ranking where the documents are not at hand.

        Returns:
            A new model with the same weights and no feedback.
        """
        return replace(self, feedback=None)

    def for_runs(self, names: Sequence[str]) -> Method:
        """The fitted method, with its per-run values in the order of `names`."""
        method = self.method.for_runs(self.runs)
        if tuple(names) == self.runs:
            return method
        advice = ". Name the runs as the model does (NAME=PATH, or a dict), or use model.renamed"
        require_same_runs(self.runs, names, "the model", advice)
        by_name = {}
        for spec in fields(method):
            values = getattr(method, spec.name)
            if spec.metadata.get("per_run") and values is not None:
                by_name[spec.name] = ByName(zip(self.runs, values, strict=True))
        return method.changed(**by_name).for_runs(names)

    def check(self, names: Sequence[str], pool: Callable[[], Pool]) -> None:
        """Refuse two unnamed runs that each score on the other's scale."""
        if not self.top_scores or list(names) != default_names(len(self.runs)):
            return
        now = _top_scores(pool())
        for one, other in combinations(range(len(names)), 2):
            range_of_one, range_of_other = self.top_scores[one], self.top_scores[other]
            if _overlap(range_of_one, range_of_other):
                continue
            if _mostly_in(now[one], range_of_other) and _mostly_in(now[other], range_of_one):
                raise _swapped(one, other, "each has the scores that the other had in training")

    def check_sources(self, transformers: Sequence[object]) -> None:
        """Refuse unnamed transformers that are not in the order in which they were fitted."""
        if len(self.sources) != len(transformers):
            return
        now = source_digests(transformers)
        moved = [run for run, digest in enumerate(now) if digest != self.sources[run]]
        for run in moved:
            for former in moved:
                if now[run] == self.sources[former]:
                    evidence = f"{transformers[run]!r:.80} was run {former + 1}"
                    raise _swapped(min(run, former), max(run, former), evidence)

    def __repr__(self) -> str:
        return f"fitted {self.method!r}"

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, which `load_model` reads.

        Args:
            path: the file to write.
        """
        method = self.method.for_runs(self.runs)
        # Defaults are stored too, so that a later release's defaults cannot change the model.
        parameters = {spec.name: getattr(method, spec.name) for spec in fields(method)}
        contents = {
            "method": self.name,
            "runs": self.runs,
            "parameters": parameters,
            "given": sorted(method.given),
            "feedback": dict(self.feedback) if self.feedback else None,
            "language": self.language,
            "top_scores": self.top_scores,
            "sources": self.sources,
        }
        _FILE.write(path, contents)


def note_lost_feedback(earlier: str | Method, refitted: Model) -> None:
    """Say so if a model with feedback was fitted again, and this time without the documents."""
    if isinstance(earlier, Model) and earlier.feedback and not refitted.feedback:
        note("the model was fitted again without the documents, so the new one has no feedback")


def top_score_ranges(pools: Sequence[Pool]) -> tuple[tuple[float, float], ...]:
    """The value of `Model.top_scores` for these training queries; empty if some run has none."""
    tops = np.concatenate([_top_scores(pool) for pool in pools], axis=1)
    if np.isnan(tops).all(axis=1).any():
        return ()
    return tuple((float(np.nanmin(row)), float(np.nanmax(row))) for row in tops)


def _top_scores(pool: Pool) -> Floats:
    """Each run's best score for each query (runs × queries), or NaN where it lists nothing."""
    return np.where(pool.depths > 0, pool.highest, np.nan)


def _overlap(one: tuple[float, float], other: tuple[float, float]) -> bool:
    return max(one[0], other[0]) <= min(one[1], other[1])


def _mostly_in(scores: Floats, bounds: tuple[float, float]) -> bool:
    low, high = bounds
    inside = np.count_nonzero((scores >= low) & (scores <= high))
    return bool(inside > np.count_nonzero(~np.isnan(scores)) / 2)


def _swapped(one: int, other: int, evidence: str) -> InputError:
    return InputError(
        f"runs {one + 1} and {other + 1} seem to have changed places since the model was fitted:"
        f" {evidence}. Put them back, or give the runs names"
    )


def source_digests(transformers: Sequence[object]) -> tuple[str, ...]:
    """Recognise transformers by their descriptions, without keeping the paths that those hold."""
    descriptions = [re.sub(r" at 0x[0-9a-fA-F]+", "", repr(one))[:300] for one in transformers]
    return tuple(map(_digest, descriptions))


def _digest(description: str) -> str:
    return hashlib.sha256(description.encode(errors="replace")).hexdigest()[:16]


def load_model(path: FilePath) -> Model:
    """Read a model that `Model.save` or `orf-ir fit` wrote, in this release or an earlier one.

    Args:
        path: the model's JSON file.

    Returns:
        The model.
    """
    stored = _FILE.read(path)
    with naming(path):
        match stored:
            case {"method": str(name), "runs": list(runs), "parameters": dict(parameters)}:
                method = registry.method(name, **parameters)
            case _:
                raise InputError("the model lacks its method, runs or parameters")
        try:
            return _stored_model(method, tuple(map(str, runs)), stored)
        except InputError:
            raise
        except (TypeError, ValueError, KeyError) as error:
            raise InputError(f"the model is damaged: {error!r}") from None


def _stored_model(method: Method, runs: tuple[str, ...], stored: Mapping[str, Any]) -> Model:
    # Version 1 does not say which values were given, so whatever can be tuned counts as tuned.
    given = set(stored.get("given", method.given - set(method.tunable())))
    ranges = tuple((float(low), float(high)) for low, high in stored.get("top_scores", ()))
    sources = tuple(map(str, stored.get("sources", ())))
    if stored["version"] == 2:  # It holds the descriptions themselves.
        sources = tuple(map(_digest, sources))
    feedback = None
    if stored.get("feedback"):
        feedback = {name: stored["feedback"][name] for name in _FEEDBACK_PARAMETERS}

    lists_match = all(len(values) in (0, len(runs)) for values in (ranges, sources))
    if len(set(runs)) < len(runs) or not lists_match:
        raise InputError("the model is damaged: its lists do not match its runs")
    language = stored.get("language", DEFAULT_LANGUAGE)
    if not isinstance(language, str | None):
        raise InputError(f"the model is damaged: its language is {language!r}")
    fitted = method.for_runs(runs).having_given(given)
    return Model(fitted, runs, feedback, ranges, sources, language)
