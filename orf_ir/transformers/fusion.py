"""Fusion as a PyTerrier transformer."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import pyterrier as pt

from orf_ir.fusion.driver import check_depth
from orf_ir.fusion.method import Method, Weighted
from orf_ir.fusion.output import fused_columns
from orf_ir.fusion.registry import DEFAULT_METHOD, as_method
from orf_ir.learning.model import Model
from orf_ir.messages import InputError
from orf_ir.transformers.branches import Branches, as_runs, with_carried
from orf_ir.transformers.results import RANKING_COLUMNS
from orf_ir.trec.qrels import load_qrels
from orf_ir.trec.rows import frame_ids


class Fusion(Branches, pt.Estimator):
    """Fuses the results of retrievers or re-rankers that each get this transformer's input.

    `weights` has one for each transformer. `names` says which of a model's runs each transformer is.
    """

    def __init__(
        self,
        *transformers: pt.Transformer,
        method: str | Method = DEFAULT_METHOD,
        num_results: int | None = 1000,
        weights: Sequence[float] | Mapping[str, float] | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        super().__init__(transformers)
        self.method = method
        self.num_results = num_results
        self.weights = weights
        self.names = names
        self._last_fit: tuple[Model, str | Method] | None = None
        check_depth(num_results)
        self._chosen_method().for_runs(self._run_names())

    def _run_names(self) -> list[str]:
        if self.names is None:
            return [f"run{place}" for place in range(1, len(self.transformers) + 1)]
        if len(set(self.names)) != len(self.transformers) or len(self.names) != len(self.transformers):
            raise InputError(f"names must hold a different name for each of the {len(self.transformers)} transformers")
        return list(self.names)

    def _chosen_method(self) -> Method:
        method = as_method(self.method)
        return method if self.weights is None else _weighted(method, self.weights)

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        pt.validate.columns(inp, includes=["qid"], context=self)
        if not len(inp):
            return pd.DataFrame(columns=self.transform_outputs(list(inp.columns)))
        results = self._run_branches(inp)
        fused = fused_columns(as_runs(inp, results, self._run_names()), self._chosen_method(), self.num_results)
        return with_carried(fused, inp, results)

    def transform_outputs(self, input_columns: list[str]) -> list[str]:
        return ["qid", "docno", *self._carried_columns(input_columns), *RANKING_COLUMNS]

    def fit(
        self,
        topics_or_res_tr: pd.DataFrame,
        qrels_tr: Any,
        topics_or_res_va: pd.DataFrame | None = None,
        qrels_va: Any = None,
        *,
        measure: Any = "AP",
    ) -> "Fusion":
        """Train or tune the method on these topics; `method` then holds the model. The default becomes oiq_learned.

        No method stops early, so the validation topics are not used.
        """
        from orf_ir.learning.fitting import DEFAULT_LEARNER, fit

        method = self.method
        if isinstance(method, Model):
            method = self._last_fit[1] if self._last_fit and self._last_fit[0] == method else method.name
        elif self.weights is not None:
            method = self._chosen_method()
        elif method == DEFAULT_METHOD:
            method = DEFAULT_LEARNER
        asked = set(frame_ids(topics_or_res_tr, "qid").to_pylist())
        qrels = load_qrels(qrels_tr)
        results = dict(zip(self._run_names(), self._run_branches(topics_or_res_tr), strict=True))
        model = fit(results, {qid: qrels[qid] for qid in qrels if qid in asked} or qrels, method, measure=measure)
        self.method, self.weights, self._last_fit = model, None, (model, method)
        return self

    def fuse_rank_cutoff(self, k: int) -> "Fusion | None":
        """Only the output shrinks: cutting the branches would change the scores."""
        if k < 1:
            return None
        shallower = copy.copy(self)
        shallower.num_results = min(k, self.num_results or k)
        return shallower

    def compile(self) -> "Fusion":
        compiled = copy.copy(self)
        compiled.transformers = tuple(branch.compile() for branch in self.transformers)
        return compiled

    def __repr__(self) -> str:
        branches = ", ".join(map(repr, self.transformers))
        return f"Fusion({branches}, method={self._chosen_method()!r}, num_results={self.num_results})"


def _weighted(method: Method, weights: Any) -> Method:
    if not isinstance(method, Weighted):
        raise InputError(f"{method} takes no weights")
    return replace(method, weights=weights)
