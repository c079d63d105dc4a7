"""Reranking by the information of any features."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import Floats
from orf_ir.information.estimator import OIQ, Estimator
from orf_ir.information.feature_table import FeatureTable, feature_table
from orf_ir.information.rankings import Rankings
from orf_ir.io.files import naming
from orf_ir.learning.feature_weights import fit_features, learned_information
from orf_ir.learning.stored import StoredFormat
from orf_ir.messages import InputError, note
from orf_ir.transformers.carrying import FEATURE_NAMES
from orf_ir.transformers.pipelines import StartsPipeline
from orf_ir.transformers.result_frames import GroupedResults, reranked
from orf_ir.transformers.steps import Step
from orf_ir.type_aliases import FilePath, MeasureLike, QrelsLike

_FILE = StoredFormat("orf_ir.reranker", version=1, noun="reranker", writer="OIQReranker.save")
_FEATURES = "features"


class OIQReranker(Step, StartsPipeline, pt.Estimator):
    """Reranks each query's candidates by their OIQ on any features.

    The features count about equally until the reranker is fitted.

    Args:
        columns: columns of numbers, dates or ordered categories. The parts of a `features` column
            are called 0, 1 and so on. If `Features` has names for them, `lower_is_better` and
            `learned` may use those.
        estimator: by default "adaptive"; with `groups`, `threshold` or `reference`, "copula".
        lower_is_better, weights, groups, threshold: as for `OIQ`.
        reference: a frame with the same columns to measure against, in place of the query's
            candidates.
        learned: what `fit` sets: each feature's fixed weight and its adaptive weight, by name.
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
        self._oiq()  # A mistake shows here, and not at the first query.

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
        if self.learned is not None and self._can_learn:
            return reranked(inp, self._learned_scores(inp, self.learned))
        oiq = self._oiq(self._part_names(inp))
        features = self._features(inp)
        scores = oiq.information(features, inp["qid"])
        if oiq.estimator == "adaptive":
            return reranked(inp, scores)
        tie_break = OIQ("adaptive", lower_is_better=oiq.lower_is_better)
        return reranked(inp, scores, lambda: tie_break.information(features, inp["qid"]))

    def fit(
        self,
        topics_or_res_tr: pd.DataFrame,
        qrels_tr: QrelsLike,
        topics_or_res_va: pd.DataFrame | None = None,
        qrels_va: QrelsLike | None = None,
        *,
        measure: MeasureLike = "AP",
    ) -> "OIQReranker":
        """Learn the features' weights as oiq_learned does.

        The best feature stands alone, unless the learned weights clearly beat it.

        Args:
            topics_or_res_tr: results with the columns, for the training topics.
            qrels_tr: judgements, of which only those of the training topics are used.
            topics_or_res_va, qrels_va: not used.
            measure: what to compare them by. Labels count as relevant from its `rel`.

        Returns:
            This transformer.
        """
        from orf_ir.transformers.fitting import qrels_for, rows_of_topics

        pt.validate.result_frame(topics_or_res_tr, extra_columns=self._column_names(), context=self)
        if not self._can_learn:
            note(
                "OIQReranker learns only with the adaptive estimator and no given weights,"
                " so it stays as it is"
            )
            return self
        qrels = qrels_for(topics_or_res_tr, qrels_tr)
        results = rows_of_topics(topics_or_res_tr, qrels.qids.to_pylist())
        candidates = GroupedResults(results)
        table = self._table(results)
        weights = fit_features(
            table.values[candidates.order],
            candidates.qids,
            np.diff(candidates.starts),
            candidates.docnos,
            qrels,
            measure,
        )
        # Features that have names are remembered by them, so that their order may change later.
        part_names = self._part_names(results)
        names = _by_name(table.names, part_names)
        self.learned = dict(zip(names, map(tuple, weights.tolist()), strict=True))
        if part_names:
            self.lower_is_better = _by_name(_as_list(self.lower_is_better), part_names)
        return self

    def save(self, path: FilePath) -> None:
        """Write a fitted reranker as JSON, which `OIQReranker.load` reads.

        Args:
            path: the file to write.
        """
        if self.learned is None or not self._can_learn:
            raise InputError("only a fitted OIQReranker can be saved; call fit first")
        contents = {
            "columns": self._column_names(),
            "lower_is_better": _as_list(self.lower_is_better),
            "learned": {str(name): list(weights) for name, weights in self.learned.items()},
        }
        _FILE.write(path, contents)

    @classmethod
    def load(cls, path: FilePath) -> "OIQReranker":
        """Read a reranker that `save` wrote.

        Args:
            path: its JSON file.

        Returns:
            The fitted reranker.
        """
        stored = _FILE.read(path)
        with naming(path):
            match stored:
                case {"columns": list(columns), "lower_is_better": list(lower), "learned": dict()}:
                    _weight_table(list(stored["learned"].values()))
                    return cls(columns, lower_is_better=lower, learned=stored["learned"])
            raise InputError("the reranker lacks its columns or its weights")

    @property
    def _can_learn(self) -> bool:
        return self.weights is None and self._estimator == "adaptive"

    @property
    def _estimator(self) -> Estimator:
        needs_bits = self.groups is not None or self.reference is not None or self.threshold != 0
        return self.estimator or ("copula" if needs_bits else "adaptive")

    def _oiq(self, part_names: Sequence[str] = ()) -> OIQ:
        if self.reference is not None and not part_names:
            part_names = self._part_names(self.reference)
        reversed_features = self._reversed_features(part_names)
        oiq = OIQ(self._estimator, self.groups, self.weights, self.threshold, reversed_features)
        if self.reference is None:
            return oiq
        return oiq.fit(self._features(self.reference, part_names))

    def _learned_scores(self, inp: pd.DataFrame, learned: Mapping[Any, Sequence[float]]) -> Floats:
        table = self._table(inp)
        weights = _weight_table(_matched(learned, table.names, self._part_names(inp)))
        candidates = GroupedResults(inp)
        rankings = Rankings.from_values(table.values[candidates.order], np.diff(candidates.starts))
        scores = np.empty(len(inp))
        scores[candidates.order] = learned_information(rankings, weights)
        return scores

    def _column_names(self) -> list[str]:
        return [self.columns] if isinstance(self.columns, str) else list(self.columns)

    def _part_names(self, frame: pd.DataFrame) -> list[str]:
        """The names that `Features` gave to the parts of the `features` column, if it gave any."""
        columns = self._column_names()
        if _FEATURES not in columns or FEATURE_NAMES not in frame.columns or not len(frame):
            return []
        names = list(frame[FEATURE_NAMES].iloc[0])
        if any(list(others) != names for others in frame[FEATURE_NAMES]):
            raise InputError(f"the rows do not all have the features {names}, in that order")
        if set(names) & set(columns):
            raise InputError(f"a feature and a column have the same name: {names} and {columns}")
        return names

    def _reversed_features(self, part_names: Sequence[str]) -> list[Hashable]:
        """The features in which lower is better, with the parts of `features` by number."""
        numbers: dict[Hashable, int] = {name: number for number, name in enumerate(part_names)}
        features = [numbers.get(name, name) for name in _as_list(self.lower_is_better)]
        if "rank" in self._column_names():
            features.append("rank")
        return list(dict.fromkeys(features))

    def _table(self, frame: pd.DataFrame) -> FeatureTable:
        reversed_features = self._reversed_features(self._part_names(frame))
        return feature_table(self._features(frame), reversed_features)

    def _features(self, frame: pd.DataFrame, order: Sequence[str] = ()) -> pd.DataFrame:
        """A column for each feature. Named parts are put in `order`, if there is one."""
        features: dict[Hashable, object] = {}
        for name in self._column_names():
            if name not in frame.columns:
                raise InputError(f"the reference has no column {name!r}")
            if name == _FEATURES:
                parts = _parts(frame[name])
                if order:
                    parts = _in_order(parts, self._part_names(frame), order)
                features.update(enumerate(parts))
            else:
                features[name] = frame[name].array
        return pd.DataFrame(features, copy=False)


def _parts(column: pd.Series) -> Floats:
    """A `features` column as parts × rows."""
    try:
        return np.array(column.tolist(), np.float64).reshape(len(column), -1).T
    except (ValueError, TypeError):
        raise InputError(
            "each row of 'features' must be an array of numbers, all of one length"
        ) from None


def _in_order(parts: Floats, names: Sequence[str], order: Sequence[str]) -> Floats:
    if not names:
        return parts
    if set(names) != set(order):
        raise InputError(f"the features are {list(order)}, but the reference has {list(names)}")
    return parts[[names.index(name) for name in order]]


def _as_list(features: Sequence[Hashable]) -> list[Hashable]:
    return [features] if isinstance(features, str) else list(features)


def _by_name(features: Sequence[Hashable], part_names: Sequence[str]) -> list[Hashable]:
    """The features, with each part of `features` under its name if it has one."""
    names: dict[Hashable, str] = dict(enumerate(part_names))
    return [names.get(feature, feature) for feature in features]


def _matched(
    learned: Mapping[Any, Sequence[float]], features: Sequence[Hashable], part_names: Sequence[str]
) -> list[Sequence[float]]:
    """Each feature's learned weights: by its name, or by its number if it was fitted with none."""
    # Keys are compared as text, since JSON turns the number 0 into "0".
    weights = {str(name): pair for name, pair in learned.items()}
    names = _by_name(features, part_names)
    for keys in (names, features):
        if set(map(str, keys)) == set(weights):
            return [weights[str(key)] for key in keys]
    raise InputError(f"the features are {names}, but the reranker was fitted on {list(learned)}")


def _weight_table(pairs: Sequence[Sequence[float]]) -> Floats:
    error = InputError("learned must hold two weights of 0 or more for each feature")
    try:
        table = np.array(pairs, np.float64)
    except (ValueError, TypeError):
        raise error from None
    if table.shape != (len(pairs), 2) or not np.all(np.isfinite(table) & (table >= 0)):
        raise error
    return table
