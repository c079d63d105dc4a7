"""Reranking by the information of any features."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import Floats
from orf_ir.information.estimator import OIQ, Estimator
from orf_ir.information.feature_table import feature_table
from orf_ir.information.rankings import Rankings
from orf_ir.learning.feature_weights import fit_features, learned_information
from orf_ir.messages import InputError, note
from orf_ir.transformers.pipelines import StartsPipeline, qrels_for
from orf_ir.transformers.result_frames import GroupedResults, Step, reranked
from orf_ir.type_aliases import MeasureLike, QrelsLike


class OIQReranker(Step, StartsPipeline, pt.Estimator):
    """Reranks each query's candidates by their OIQ on any features, which count about equally until it is fitted.

    Args:
        columns: numbers, dates or ordered categories. The parts of a `features` column are named 0, 1, ...
        estimator: by default "adaptive"; with `groups`, `threshold` or `reference`, "copula".
        lower_is_better, weights, groups, threshold: as for `OIQ`.
        reference: a frame with the same columns to measure against, in place of the query's candidates.
        learned: what `fit` sets: for each feature, its fixed weight and its trust in the per-query weight.
    """

    def __init__(
        self,
        columns: Sequence[str] | str = ("features",),
        *,
        estimator: Estimator | None = None,
        lower_is_better: Sequence[Hashable] = (),
        weights: Sequence[float] | Mapping[Any, float] | None = None,
        groups: Sequence[Sequence[Hashable]] | None = None,
        threshold: float | Sequence[float] | Mapping[Any, float] = 0,
        reference: pd.DataFrame | None = None,
        learned: Mapping[Any, Sequence[float]] | None = None,
    ) -> None:
        self.columns = columns
        self.estimator = estimator
        self.lower_is_better = lower_is_better
        self.weights = weights
        self.groups = groups
        self.threshold = threshold
        self.reference = reference
        self.learned = learned
        self._oiq()

    def _column_names(self) -> list[str]:
        return [self.columns] if isinstance(self.columns, str) else list(self.columns)

    def _oiq(self) -> OIQ:
        needs_bits = self.groups is not None or self.reference is not None or self.threshold != 0
        estimator = self.estimator or ("copula" if needs_bits else "adaptive")
        oiq = OIQ(estimator, self.groups, self.weights, self.threshold, self._flipped())
        return oiq if self.reference is None else oiq.fit(self._features(self.reference))

    def _flipped(self) -> list[Hashable]:
        given = (
            [self.lower_is_better]
            if isinstance(self.lower_is_better, str)
            else self.lower_is_better
        )
        return list(dict.fromkeys([*given, *(["rank"] if "rank" in self._column_names() else [])]))

    @property
    def _learns(self) -> bool:
        return self.weights is None and self._oiq().estimator == "adaptive"

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Rerank.

        Args:
            inp: results with qid, docno and the columns.

        Returns:
            The same rows and columns, with a new score, rank and raw_score.
        """
        pt.validate.result_frame(inp, extra_columns=self._column_names(), context=self)
        if not len(inp):
            return reranked(inp, np.zeros(0))
        if self.learned is not None and self._learns:
            return self._by_learned_weights(inp, self.learned)
        oiq, features = self._oiq(), self._features(inp)
        second = OIQ("adaptive", lower_is_better=oiq.lower_is_better)
        tie_breaks = (
            []
            if oiq.estimator == "adaptive"
            else [lambda: second.information(features, inp["qid"])]
        )
        return reranked(inp, oiq.information(features, inp["qid"]), *tie_breaks)

    def _by_learned_weights(
        self, inp: pd.DataFrame, learned: Mapping[Any, Sequence[float]]
    ) -> pd.DataFrame:
        candidates, (names, values) = (
            GroupedResults(inp),
            feature_table(self._features(inp), self._flipped()),
        )
        if set(names) != set(learned):
            raise InputError(
                f"the features are {names}, but the reranker was fitted on {list(learned)}"
            )
        rankings = Rankings.from_values(values[candidates.order], np.diff(candidates.starts))
        scores: Floats = np.empty(len(inp))
        scores[candidates.order] = learned_information(
            rankings, np.array([learned[name] for name in names], np.float64)
        )
        return reranked(inp, scores)

    def fit(
        self,
        topics_or_res_tr: pd.DataFrame,
        qrels_tr: QrelsLike,
        topics_or_res_va: pd.DataFrame | None = None,
        qrels_va: QrelsLike | None = None,
        *,
        measure: MeasureLike = "AP",
    ) -> "OIQReranker":
        """Learn the features' weights as oiq_learned does. The best feature stands alone unless they clearly beat it.

        Args:
            topics_or_res_tr: results with the columns, for the training topics.
            qrels_tr: judgements, of which only those of the training topics are used.
            topics_or_res_va, qrels_va: not used.
            measure: what to compare them by. Labels count as relevant from its `rel`.

        Returns:
            This transformer.
        """
        results = topics_or_res_tr
        pt.validate.result_frame(results, extra_columns=self._column_names(), context=self)
        if not self._learns:
            note(
                "OIQReranker learns only with the adaptive estimator and no given weights, so it stays as it is"
            )
            return self
        qrels = qrels_for(results, qrels_tr)
        results = results[results["qid"].astype(str).isin(qrels.qids.to_pylist())]
        candidates, (names, values) = (
            GroupedResults(results),
            feature_table(self._features(results), self._flipped()),
        )
        sizes = np.diff(candidates.starts)
        table = fit_features(
            values[candidates.order], candidates.qids, sizes, candidates.docnos, qrels, measure
        )
        self.learned = dict(zip(names, map(tuple, table.tolist()), strict=True))
        return self

    def _features(self, frame: pd.DataFrame) -> pd.DataFrame:
        parts: dict[Hashable, Any] = {}
        for name in self._column_names():
            if name not in frame.columns:
                raise InputError(f"the reference has no column {name!r}")
            if name != "features":
                parts[name] = frame[name].array
                continue
            try:
                parts.update(
                    enumerate(np.array(frame[name].tolist(), np.float64).reshape(len(frame), -1).T)
                )
            except (ValueError, TypeError):
                raise InputError(
                    "each row of 'features' must be an array of numbers, all of one length"
                ) from None
        return pd.DataFrame(parts, copy=False)
