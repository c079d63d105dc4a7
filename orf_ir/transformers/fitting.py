"""Fitting a `Fusion`, alone or together with the `ICMFeedback` that follows it."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import Floats, join_texts, places_among, to_texts
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import additive
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.registry import DEFAULT_METHOD, as_method
from orf_ir.icm.feedback import Feedback
from orf_ir.io.filters import Filters
from orf_ir.io.parsing.rows import frame_ids
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.coverage import judged_part
from orf_ir.io.runs.loading import load_runs
from orf_ir.io.runs.store import RunSet
from orf_ir.learning.evidence import Topic, examine, topics_of
from orf_ir.learning.feedback_tuning import tuned_feedback
from orf_ir.learning.fitting import (
    DEFAULT_LEARNER,
    Learner,
    judged_pools,
    single_measure,
)
from orf_ir.learning.label_free import RunEvidence, sampled, sampled_pools
from orf_ir.learning.model import Model, note_lost_feedback, source_digests
from orf_ir.messages import InputError, progress
from orf_ir.ordering import Ranked
from orf_ir.transformers.budget_reranker import BudgetReranker
from orf_ir.transformers.carrying import rows_among
from orf_ir.transformers.result_frames import GroupedResults
from orf_ir.transformers.stages import (
    FeedbackStage,
    FusionStage,
    adopt_settings,
    current_language,
    given_settings,
)
from orf_ir.type_aliases import MeasureLike, QrelsLike


def qrels_for(topics: pd.DataFrame, qrels: QrelsLike) -> Qrels:
    """The judgements of these topics. PyTerrier hands a learner those of held-out topics too."""
    return Filters(topics=topics).qrels(qrels)


def fit_fusion(
    fusion: FusionStage, inp: pd.DataFrame, qrels: QrelsLike | None, measure: MeasureLike
) -> None:
    """Fit a fusion that no feedback follows."""
    if qrels is None:
        raise InputError(
            "Fusion needs qrels to be fitted on its own. With none, the weights come from the"
            " documents: fit the pipeline Fusion(...) >> ICMFeedback(...)"
        )
    judgements = qrels_for(inp, qrels)
    runs = _as_runs(fusion.branch_results(inp))
    pools = judged_pools(judged_part(runs, judgements), judgements)
    model = _learner(fusion, measure).model(pools, runs.names)
    note_lost_feedback(fusion.method, model)
    _install(fusion, model)


class JointFit:
    """Fits a fusion and its feedback, in two steps, since other learners may stand between them.

    Args:
        fusion: the fusion.
        between: the stages between the two, which may add the documents' texts or vectors.
        feedback: the feedback.
        qrels: judgements, or None.
        measure: what to tune for.
    """

    def __init__(
        self,
        fusion: FusionStage,
        between: Sequence[pt.Transformer],
        feedback: FeedbackStage,
        qrels: QrelsLike | None,
        measure: MeasureLike,
    ) -> None:
        self._fusion = fusion
        self._between = between
        self._feedback = feedback
        self._qrels = qrels
        self._measure = measure
        self._tuning_qrels: Qrels | None = None  # They are set if they can judge feedback.

    def fit_fusion(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Fit the fusion with the feedback at its starting values, and return its results."""
        if not len(inp):
            raise InputError("there are no topics to fit to")
        qrels = None if self._qrels is None else qrels_for(inp, self._qrels)
        if qrels is None:
            inp = rows_of_topics(inp, sampled(frame_ids(inp, "qid").unique().to_pylist()))
        results = self._fusion.branch_results(inp)
        runs = _as_runs(results)
        sample = sampled_pools(runs)
        evidence = self._evidence(inp, results, sample)

        learner = _learner(self._fusion, self._measure)
        if qrels is None:
            model = learner.model_without_labels(sample, runs.names, evidence)
        else:
            pools = judged_pools(judged_part(runs, qrels), qrels)
            model = learner.model(pools, runs.names, evidence)
            if learner.can_tune_feedback(pools):
                self._tuning_qrels = qrels
        self._set(model, Feedback(**given_settings(self._feedback)))
        return self._fusion.fuse_results(inp, results)

    def tune_feedback(self, results: pd.DataFrame) -> None:
        """Tune the feedback on the results that reach it. Only deep enough qrels change it."""
        if self._tuning_qrels is None:
            return
        measure = single_measure(self._measure)
        evaluator = Evaluator([measure], self._tuning_qrels)
        results = rows_of_topics(results, self._tuning_qrels.qids.to_pylist())

        def measured(settings: Feedback) -> Floats:
            trial = copy.copy(self._feedback)
            adopt_settings(trial, asdict(settings))
            ranking = _ranked(trial.transform(results))
            return additive(measure, evaluator.per_query([ranking])[0])

        given = given_settings(self._feedback)
        assert isinstance(self._fusion.method, Model)
        self._set(self._fusion.method, tuned_feedback(Feedback(**given), measured, fixed=given))

    def _set(self, model: Model, settings: Feedback) -> None:
        language = current_language(self._feedback)
        _install(self._fusion, replace(model, feedback=asdict(settings), language=language))
        self._fusion.feedback_follows = True
        adopt_settings(self._feedback, asdict(settings))

    def _evidence(
        self, inp: pd.DataFrame, results: Mapping[str, pd.DataFrame], sample: Sequence[Pool]
    ) -> RunEvidence:
        """Examine the sample's documents, reading them as the feedback stage would."""
        topics = {topic.qid: topic for pool in sample for topic in topics_of(pool)}
        candidates = self._candidates(inp, results, topics)
        for stage in self._between:
            # A cutoff would hide candidates, and a learner has not been fitted yet. A reranker is
            # costly, and its order is not used here.
            if not isinstance(stage, pt.RankCutoff | pt.Estimator | BudgetReranker):
                candidates = stage.transform(candidates)
        read = progress(self._feedback.documents_of(candidates), "weighing the runs", len(topics))
        examined = [examine(topics[qid], docnos, documents) for qid, docnos, documents in read]
        evidence = RunEvidence.of(examined, len(results))
        if not evidence.n_topics:
            # If the stage's index or vectors hold none of the documents, this raises its own error.
            self._feedback.transform(candidates)
        return evidence

    def _candidates(
        self, inp: pd.DataFrame, results: Mapping[str, pd.DataFrame], topics: Mapping[str, Topic]
    ) -> pd.DataFrame:
        """The fusion's rows, with all their columns, for the documents of these topics."""
        plain = copy.copy(self._fusion)
        plain.method = DEFAULT_METHOD
        plain.weights = None
        plain.num_results = None
        of_topics = {name: rows_of_topics(frame, list(topics)) for name, frame in results.items()}
        fused = plain.fuse_results(inp, of_topics)

        qids = [topic.qid for topic in topics.values() for _ in range(len(topic.docnos))]
        docnos = join_texts(topic.docnos for topic in topics.values())
        rows = rows_among(
            frame_ids(fused, "qid"), frame_ids(fused, "docno"), to_texts(qids), docnos
        )
        return fused[rows >= 0].reset_index(drop=True)


def _learner(fusion: FusionStage, measure: MeasureLike) -> Learner:
    learner = Learner.of(fusion.chosen_method(), measure)
    if learner.method == as_method(DEFAULT_METHOD):
        return Learner.of(DEFAULT_LEARNER, measure)
    return learner


def _install(fusion: FusionStage, model: Model) -> None:
    fusion.method = replace(model, sources=source_digests(fusion.transformers))
    fusion.weights = None


def _as_runs(results: Mapping[str, pd.DataFrame]) -> RunSet:
    return load_runs(results, find_distances=False)


def rows_of_topics(frame: pd.DataFrame, qids: Sequence[str]) -> pd.DataFrame:
    if not len(frame):
        return frame
    return frame[places_among(frame_ids(frame, "qid"), to_texts(qids)) >= 0]


def _ranked(results: pd.DataFrame) -> Ranked:
    grouped = GroupedResults(results)
    scores = results["score"].to_numpy()[grouped.order]
    return Ranked(grouped.qids, np.diff(grouped.starts), grouped.docnos, scores)
