"""Fusion as a PyTerrier transformer."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import NamedTuple

import pandas as pd
import pyterrier as pt

from orf_ir.fusion.adding_feedback import followed_by_feedback
from orf_ir.fusion.driver import fuse_runs
from orf_ir.fusion.method import Method, PerRun
from orf_ir.fusion.registry import as_method
from orf_ir.io.runs.frames import joined, ranked_columns
from orf_ir.learning.model import Model
from orf_ir.messages import InputError
from orf_ir.parameters import depth_limit
from orf_ir.transformers.branches import Branches, BranchesLike, Fill, checked_runs
from orf_ir.transformers.carrying import with_carried
from orf_ir.transformers.result_frames import RANKING_COLUMNS
from orf_ir.transformers.steps import with_cutoff
from orf_ir.type_aliases import MeasureLike, QrelsLike


class _Variation(NamedTuple):
    """What `set_parameter` has done to a method."""

    original: Method
    varied: Method


class Fusion(Branches, pt.Estimator):
    """Fuses the results of retrievers or re-rankers, which each get this transformer's input.

    Grid search may vary `method`, `weights`, or a parameter of the method such as `k`.

    Args:
        transformers: the branches: one by one, in a list, or as {name: transformer}.
        method: as for `fuse`. A model that was fitted with feedback needs an `ICMFeedback` later
            in the pipeline.
        num_results: the most documents for a query; None keeps all.
        weights: one for each branch, or a dict by name.
        names: which of a model's runs each branch is; by default run1, run2 and so on.
        fill: for each branch, None or a re-ranker that scores all the branches' documents in
            that branch's place.
    """

    # A pipeline sets this if one of its later stages applies a model's feedback.
    feedback_follows = False
    _variation: _Variation | None = None

    def __init__(
        self,
        *transformers: BranchesLike,
        method: str | Method = "oiq_copula",
        num_results: int | None = 1000,
        weights: PerRun | None = None,
        names: Sequence[str] | None = None,
        fill: Fill | None = None,
    ) -> None:
        super().__init__(transformers, names, fill)
        self.method = method
        self.num_results = num_results
        self.weights = weights
        # A mistake shows here, and not at the first query.
        depth_limit(num_results, "num_results")
        self.chosen_method().for_runs(self.run_names())
        if self.names is None and isinstance(method, Model):
            method.check_sources(self.transformers)

    def chosen_method(self) -> Method:
        """Return `method` as a value, with `weights` in it."""
        method = as_method(self.method)
        return method if self.weights is None else _given(method, "weights", self.weights)

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Run the branches, and fuse their results.

        Args:
            inp: queries, or the results of an earlier stage.

        Returns:
            The input's columns, the branches' document columns, and docno, score, rank and
            raw_score.
        """
        if "qid" not in inp.columns:
            pt.validate.columns(inp, includes=["qid"], context=self)
        if not len(inp):
            return pd.DataFrame(columns=self.transform_outputs(list(inp.columns)))
        return self.fuse_results(inp, self.branch_results(inp))

    def fuse_results(self, inp: pd.DataFrame, results: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
        """Fuse what `branch_results` gave for this input."""
        method = self.chosen_method()
        if not self.feedback_follows:
            method = followed_by_feedback(method, None)  # it refuses a model that has feedback
        depth = depth_limit(self.num_results, "num_results")
        runs = checked_runs(inp, results)
        fused = joined(fuse_runs(runs, method, depth, ranked_columns))
        return with_carried(fused, inp, list(results.values()))

    def transform_outputs(self, input_columns: list[str]) -> list[str]:
        return ["qid", "docno", *self._carried_columns(input_columns), *RANKING_COLUMNS]

    def get_parameter(self, name: str) -> object:
        if hasattr(self, name):
            return getattr(self, name)
        method = self.chosen_method()
        _require_parameter(method, name)
        return getattr(method, name)

    def set_parameter(self, name: str, value: object) -> None:
        if hasattr(self, name):
            setattr(self, name, value)
            return
        current = as_method(self.method)
        original = current
        if self._variation is not None and self._variation.varied is current:
            original = self._variation.original
        varied = _given(current, name, value)
        # A search ends by putting the first value back. If that was a default, `fit` may tune it.
        if name not in original.given and getattr(varied, name) == getattr(original, name):
            varied = varied.having_given(varied.given - {name})
        self.method = varied
        self._variation = _Variation(original, varied)

    def fit(
        self,
        topics_or_res_tr: pd.DataFrame,
        qrels_tr: QrelsLike | None = None,
        topics_or_res_va: pd.DataFrame | None = None,
        qrels_va: QrelsLike | None = None,
        *,
        measure: MeasureLike = "AP",
    ) -> "Fusion":
        """Fit the method as `orf_ir.fit` does. `method` then holds the model.

        The default method becomes oiq_learned. To fit with no qrels, or to tune feedback too, fit
        the pipeline `Fusion(...) >> ICMFeedback(...)`.

        Args:
            topics_or_res_tr: the training input.
            qrels_tr: judgements, of which only those of the training topics are used.
            topics_or_res_va, qrels_va: not used, since no method stops early.
            measure: what to tune for.

        Returns:
            This transformer.
        """
        from orf_ir.transformers.fitting import fit_fusion

        fit_fusion(self, topics_or_res_tr, qrels_tr, measure)
        return self

    def fuse_rank_cutoff(self, k: int) -> "Fusion | None":
        # Only the output shrinks, since cutting the branches would change the scores.
        return with_cutoff(self, k)

    def compile(self) -> "Fusion":
        compiled = copy.copy(self)
        compiled.transformers = tuple(branch.compile() for branch in self.transformers)
        return compiled

    def __repr__(self) -> str:
        settings = f"method={self.chosen_method()!r}, num_results={self.num_results}"
        return f"Fusion({self._shown_arguments()}, {settings})"


def _require_parameter(method: Method, name: str) -> None:
    if isinstance(method, Model) or name not in {spec.name for spec in fields(method)}:
        raise InputError(f"{method} takes no {name}")


def _given(method: Method, name: str, value: object) -> Method:
    """Return the method as if the user had given this value too."""
    _require_parameter(method, name)
    return method.changed(**{name: value}).having_given({*method.given, name})
