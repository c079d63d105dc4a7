"""Fusion as a PyTerrier transformer."""

import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import lru_cache
from itertools import combinations
from typing import Any

import pandas as pd
import pyterrier as pt

from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import rank_pool, ready_method
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import DEFAULT_METHOD, as_method
from orf_ir.io.runs.coverage import judged_part
from orf_ir.io.runs.frames import joined, ranked_columns
from orf_ir.io.runs.loading import load_runs
from orf_ir.learning.model import Model, swapped
from orf_ir.messages import InputError
from orf_ir.parameters import depth_limit
from orf_ir.transformers.branches import Branches, BranchesLike, Fill
from orf_ir.transformers.carrying import with_carried
from orf_ir.transformers.pipelines import qrels_for
from orf_ir.transformers.result_frames import RANKING_COLUMNS, with_cutoff
from orf_ir.transformers.search_cache import SearchCache
from orf_ir.type_aliases import MeasureLike, QrelsLike

_parsed = lru_cache(64)(as_method)


class Fusion(Branches, pt.Estimator):
    """Fuses the results of retrievers or re-rankers that each get this transformer's input.

    Grid search may vary `method`, `weights`, or a parameter of the method such as `k`, and retrieves only once.

    Args:
        transformers: the branches: one by one, in a list, or as {name: transformer}.
        method: as for `fuse`.
        num_results: the most documents for a query; None keeps all.
        weights: one for each branch, or a dict by name.
        names: which of a model's runs each branch is; by default run1, run2 and so on.
        fill: for each branch, a re-ranker that scores all the branches' documents in its place, or None.
    """

    def __init__(
        self,
        *transformers: BranchesLike,
        method: str | Method = "oiq_copula",
        num_results: int | None = 1000,
        weights: Sequence[float] | Mapping[str, float] | None = None,
        names: Sequence[str] | None = None,
        fill: Fill | None = None,
    ) -> None:
        super().__init__(transformers, names, fill)
        self.method = method
        self.num_results = num_results
        self.weights = weights
        self._search: SearchCache | None = None
        depth_limit(num_results, "num_results")
        self._chosen_method().for_runs(self._run_names())
        self._check_sources()

    def _chosen_method(self) -> Method:
        method = _parsed(self.method) if isinstance(self.method, str) else as_method(self.method)
        return method if self.weights is None else _with(method, "weights", self.weights)

    def _sources(self) -> tuple[str, ...]:
        return tuple(
            re.sub(r" at 0x[0-9a-fA-F]+", "", repr(branch))[:300] for branch in self.transformers
        )

    def _check_sources(self) -> None:
        if (
            self.names is None
            and isinstance(self.method, Model)
            and (fitted := self.method.sources)
        ):
            now = self._sources()
            for one, other in combinations(range(len(now)), 2):
                if (
                    now[one] != fitted[one]
                    and now[other] != fitted[other]
                    and fitted[other] == now[one]
                ):
                    raise swapped(one, other, f"{now[one]:.80} was run {other + 1}")

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Fuse.

        Args:
            inp: queries, or the results of an earlier stage.

        Returns:
            The input's columns, the branches' document columns, and docno, score, rank and raw_score.
        """
        if "qid" not in inp.columns:
            pt.validate.columns(inp, includes=["qid"], context=self)
        if not len(inp):
            return pd.DataFrame(columns=self.transform_outputs(list(inp.columns)))
        method, names, depth = (
            self._chosen_method(),
            self._run_names(),
            depth_limit(self.num_results, "num_results"),
        )
        bound = ready_method(method, names)
        if (search := self._search) is None or search.over:
            self._search, results = None, self._run_branches(inp)
        else:
            results = search.results(inp, (self.transformers, self.fill), self._run_branches)

        def fused(pool: Pool) -> dict[str, Any]:
            method.check(names, lambda: pool)
            return ranked_columns(rank_pool(pool, bound, depth))

        return with_carried(joined(self._over_pools(results, fused)), inp, results)

    def transform_outputs(self, input_columns: list[str]) -> list[str]:
        return ["qid", "docno", *self._carried_columns(input_columns), *RANKING_COLUMNS]

    def get_parameter(self, name: str) -> Any:
        return (
            getattr(self, name)
            if hasattr(self, name)
            else getattr(_having(self._chosen_method(), name), name)
        )

    def set_parameter(self, name: str, value: Any) -> None:
        if hasattr(self, name):
            setattr(self, name, value)
        else:
            self.method = _with(as_method(self.method), name, value)
        self._search = SearchCache() if self._search is None or self._search.over else self._search
        self._search.setting += 1

    def fit(
        self,
        topics_or_res_tr: pd.DataFrame,
        qrels_tr: QrelsLike,
        topics_or_res_va: pd.DataFrame | None = None,
        qrels_va: QrelsLike | None = None,
        *,
        measure: MeasureLike = "AP",
    ) -> "Fusion":
        """Fit the method as `orf_ir.fit` does; `method` then holds the model. The default becomes oiq_learned.

        Args:
            topics_or_res_tr: the training input.
            qrels_tr: judgements, of which only those of the training topics are used.
            topics_or_res_va, qrels_va: not used, since no method stops early.
            measure: what to tune for.

        Returns:
            This transformer.
        """
        from orf_ir.learning.fitting import DEFAULT_LEARNER, Learner, judged_pools

        method, names = self._chosen_method(), self._run_names()
        learner = Learner.of(
            DEFAULT_LEARNER if method == as_method(DEFAULT_METHOD) else method, measure
        )
        qrels = qrels_for(topics_or_res_tr, qrels_tr)
        runs = load_runs(
            dict(zip(names, self._run_branches(topics_or_res_tr), strict=True)),
            find_distances=False,
        )
        model = learner.model(judged_pools(judged_part(runs, qrels), qrels), names)
        self.method, self.weights = replace(model, sources=self._sources()), None
        return self

    def fuse_rank_cutoff(self, k: int) -> "Fusion | None":
        # Only the output shrinks: cutting the branches would change the scores.
        return with_cutoff(self, k)

    def compile(self) -> "Fusion":
        compiled = copy.copy(self)
        compiled.transformers = tuple(branch.compile() for branch in self.transformers)
        return compiled

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_search": None}

    def __repr__(self) -> str:
        return f"Fusion({', '.join(self._shown())}, method={self._chosen_method()!r}, num_results={self.num_results})"


def _having(method: Method, name: str) -> Method:
    if isinstance(method, Model) or name not in {spec.name for spec in fields(method)}:
        raise InputError(f"{method} takes no {name}")
    return method


def _with(method: Method, name: str, value: Any) -> Method:
    return _having(method, name).changed(**{name: value}).having_given({*method.given, name})
