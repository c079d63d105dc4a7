"""Fitting a method: its table if it learns one, and then each parameter that was left open."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from orf_ir.arrays import Floats, Ints
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import additive, least_relevant, parse_measures
from orf_ir.fusion.adding_feedback import followed_by_feedback
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import over_pools, rank_pool
from orf_ir.fusion.method import Method
from orf_ir.fusion.methods.learned import judged_shallowly
from orf_ir.fusion.registry import DEFAULT_METHOD, as_method
from orf_ir.fusion.training import JudgedPool, Tabled, Training
from orf_ir.io import mismatch
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.store import RunSet
from orf_ir.learning.model import Model, top_score_ranges
from orf_ir.learning.search import BestSetting
from orf_ir.messages import InputError, count, note, progress
from orf_ir.threads import in_threads
from orf_ir.type_aliases import MeasureLike

if TYPE_CHECKING:
    from ir_measures import Measure

    from orf_ir.icm.content import Content
    from orf_ir.icm.feedback import Feedback
    from orf_ir.learning.label_free import RunEvidence

DEFAULT_LEARNER = "oiq_learned"
TUNING_DEPTH = 1000
_FEW_RUNS = 5  # Up to this many, each run's share is searched on its own.
_ENOUGH_TOPICS = 5
_ENOUGH_RELEVANT = 20


def judged_pools(runs: RunSet, qrels: Qrels) -> list[JudgedPool]:
    return list(over_pools(runs, lambda pool: JudgedPool.of(pool, qrels), "pooling"))


def measure_method(
    method: Method, pools: Sequence[JudgedPool], evaluator: Evaluator, depth: int | None
) -> Floats:
    """The method's values on the pools, as measures × the evaluator's topics."""
    needed = evaluator.needed(depth)
    rankings = in_threads(
        lambda judged: rank_pool(judged.pool, method, needed), pools, parallel=len(pools) > 1
    )
    return evaluator.per_query(rankings)


class Objective:
    """What tuning maximises: the mean of one measure over the topics of some pools."""

    def __init__(self, measure: Measure, pools: Sequence[JudgedPool]) -> None:
        self._measure = measure
        self._pools = pools

    def __call__(self, method: Method) -> Floats:
        """The method's value on each topic. For GMAP these are logarithms, whose mean it raises."""
        evaluators = [self._evaluator(judged) for judged in self._pools]
        depth = evaluators[0].needed(TUNING_DEPTH)
        rankings = in_threads(
            lambda judged: rank_pool(judged.pool, method, depth),
            self._pools,
            parallel=len(self._pools) > 1,
        )
        values = [
            evaluator.per_query([ranking])[0]
            for evaluator, ranking in zip(evaluators, rankings, strict=True)
        ]
        return additive(self._measure, np.concatenate(values))

    def _evaluator(self, judged: JudgedPool) -> Evaluator:
        return judged.remember(self._measure, partial(Evaluator, [self._measure], judged.qrels))


@dataclass(frozen=True)
class Learner:
    """A method that is waiting for its training data.

    Attributes:
        method: the method, with the parameters that the user gave.
        measure: what to tune for.
        content: the documents, for `fit` and `without_labels` to add feedback from.
        tunes_feedback: if false, that feedback keeps its default settings.
    """

    method: Method
    measure: Measure
    content: Content | None = None
    tunes_feedback: bool = True

    @classmethod
    def of(
        cls, method: str | Method, measure: MeasureLike, content: Content | None = None
    ) -> Learner:
        """A learner from what a user gave. A fitted model starts afresh, with its given values."""
        parsed = as_method(method)
        if isinstance(parsed, Model):
            parsed = parsed.method.unfitted()
        return cls(parsed, single_measure(measure), content)

    @property
    def open_parameters(self) -> list[str]:
        """The parameters that can be tuned, and that the user has not set."""
        return [name for name in self.method.tunable() if name not in self.method.given]

    @property
    def learns_weights(self) -> bool:
        """Whether the weights that the documents suggest are of any use to the method."""
        return self.method.name == DEFAULT_LEARNER or "weights" in self.open_parameters

    def model(
        self, pools: Sequence[JudgedPool], names: Sequence[str], evidence: RunEvidence | None = None
    ) -> Model:
        """Fit the fusion to labels. With `evidence`, they refine the weights that it gives."""
        method = self.fit_fusion(pools, names, None if evidence is None else evidence.weights())
        if evidence is not None and self.learns_weights:
            evidence.note_problems(names)
        if self.method.needs_training or self.open_parameters:
            outlook = "may fit only noise"
            if self.method.name == DEFAULT_LEARNER:
                start = "the default" if evidence is None else "the weights from the documents"
                outlook = f"stays close to {start}"
            training = Training(pools, least_relevant(self.measure))
            note_thin_evidence(training.relevant_candidates(), f"The model {outlook}")
        else:
            note(f"{self.method!r} has nothing to train or tune")
        return Model(method, tuple(names), None, top_score_ranges([one.pool for one in pools]))

    def model_without_labels(
        self, pools: Sequence[Pool], names: Sequence[str], evidence: RunEvidence
    ) -> Model:
        """Give the fusion the weights that the documents of these pools suggest."""
        method = self._weighted(evidence.weights(), names)
        if self.learns_weights:
            evidence.note_problems(names)
        else:
            note(f"{self.method!r} has no open weights, which are all that is fitted with no qrels")
        return Model(method, tuple(names), None, top_score_ranges(pools))

    def fit(self, pools: Sequence[JudgedPool], names: Sequence[str]) -> Method:
        """The method with any feedback, having seen the labels of these pools and no others."""
        if self.content is None:
            return self.fit_fusion(pools, names)
        from orf_ir.fusion.with_feedback import WithFeedback

        prior = _prior_from(pools, self.content) if self.learns_weights else None
        method = self.fit_fusion(pools, names, prior)
        if not self.tunes_feedback or self._is_shallow(pools):
            return WithFeedback(method, self.content)
        feedback = self.fit_feedback(method, [(pools, self.content)])
        return WithFeedback(method, self.content, feedback)

    def without_labels(self, pools: Sequence[Pool], names: Sequence[str]) -> Method:
        """The method with the weights that the documents suggest, followed by feedback."""
        from orf_ir.learning.label_free import evidence_of

        assert self.content is not None
        model = self.model_without_labels(pools, names, evidence_of(pools, self.content))
        return followed_by_feedback(model.method, self.content)

    def fit_fusion(
        self, pools: Sequence[JudgedPool], names: Sequence[str], prior: Floats | None = None
    ) -> Method:
        """The method alone, bound to the runs `names`. `prior` holds the weights to start from."""
        training = Training(pools, least_relevant(self.measure), prior)
        if not training.relevant_candidates().any():
            raise _nothing_to_learn(training)
        has_prior = prior is not None and "weights" in self.open_parameters
        start = self.method.changed(weights=prior) if has_prior else self.method
        start = _trained(start.for_runs(names), training)
        # Labels overrule the documents' weights only where they clearly do better.
        search = BestSetting(start, Objective(self.measure, pools), cautious=has_prior)
        for name in self.open_parameters:
            values = self.method.tunable()[name] or _weights_to_try(training, lambda: search.best)
            for value in progress(values, f"tuning {name}"):
                search.consider(_trained(search.best.changed(**{name: value}), training))
        return search.best

    def fit_feedback(
        self, method: Method, collections: Sequence[tuple[Sequence[JudgedPool], Content]]
    ) -> Feedback:
        """Tune the feedback after a fitted method, given each collection's pools and documents."""
        from orf_ir.fusion.with_feedback import WithFeedback
        from orf_ir.icm.feedback import Feedback
        from orf_ir.learning.feedback_tuning import tuned_feedback

        def measured(feedback: Feedback) -> Floats:
            values = [
                Objective(self.measure, pools)(WithFeedback(method, content, feedback))
                for pools, content in collections
            ]
            return np.concatenate(values)

        mixes = any(one.has_terms and one.vectors is not None for _, one in collections)
        return tuned_feedback(Feedback(), measured, fixed=() if mixes else ("vector_share",))

    def can_tune_feedback(self, pools: Sequence[JudgedPool]) -> bool:
        """Whether these labels can judge feedback. If not, the user is told why.

        Feedback lifts documents that no run ranked high. If only the runs' first documents were
        judged, those count as not relevant, and tuning would wrongly turn the feedback off.
        """
        if not self._is_shallow(pools):
            return True
        note(
            "only the runs' first documents are judged, which cannot show what feedback finds,"
            " so the labels refine the weights and the feedback is not tuned"
        )
        return False

    def _is_shallow(self, pools: Sequence[JudgedPool]) -> bool:
        return judged_shallowly(Training(pools, least_relevant(self.measure)))

    def _weighted(self, weights: Floats, names: Sequence[str]) -> Method:
        if self.method.name == DEFAULT_LEARNER:
            return as_method(DEFAULT_METHOD).changed(weights=weights)
        if self.method.needs_training:
            raise InputError(f"{self.method.name} learns from qrels, so give some")
        method = self.method.changed(weights=weights) if self.learns_weights else self.method
        return method.for_runs(names)


def single_measure(measure: MeasureLike) -> Measure:
    measures = parse_measures(measure)
    if len(measures) > 1:
        raise InputError(f"fitting takes one measure, and {measure!r} names {len(measures)}")
    return measures[0]


def note_thin_evidence(relevant_candidates: Ints, consequence: str) -> None:
    """Warn if few training topics have relevant candidates, given their number for each topic."""
    topics = int(np.count_nonzero(relevant_candidates))
    relevant = int(np.sum(relevant_candidates))
    if topics < _ENOUGH_TOPICS or relevant < _ENOUGH_RELEVANT:
        found = f"{count(relevant, 'relevant document')} in {count(topics, 'topic')}"
        note(
            f"too little to learn from: {found}. {consequence};"
            " judge about 300 documents, over 10 topics or more"
        )


def _prior_from(pools: Sequence[JudgedPool], content: Content) -> Floats:
    from orf_ir.learning.label_free import RunEvidence, examine_pool

    topics = []
    for judged in pools:
        topics += judged.remember(content, partial(examine_pool, judged.pool, content))
    return RunEvidence.of(topics, pools[0].pool.n_runs).weights()


def _nothing_to_learn(training: Training) -> InputError:
    message = f"no run lists a document with a label of {training.min_label} or more to learn from"
    if training.pools and all(np.isnan(judged.labels).all() for judged in training.pools):
        first = training.pools[0]
        cause = mismatch.describe(first.pool.row_docnos, first.qrels.docnos, "the qrels have")
        message += f": {cause}"
    return InputError(message)


def _trained(method: Method, training: Training) -> Method:
    if isinstance(method, Tabled):
        return method.changed(table=method.fit_table(training))
    return method


def _weights_to_try(training: Training, best_so_far: Callable[[], Method]) -> Iterator[Floats]:
    """Powers of each run's AP; and then, for a few runs, each run's share in turn."""
    quality = training.average_precisions()
    for power in (1, 2, 4, 8, 16):
        yield _shares((quality / quality.max()) ** power)
    if not 2 <= len(quality) <= _FEW_RUNS:
        return
    # The best run goes first, so that the order in which the runs were given does not matter.
    best_first = np.argsort(-quality, kind="stable")
    # Of two runs, one's share settles the other's.
    for run in best_first[:1] if len(quality) == 2 else best_first:
        weights = getattr(best_so_far(), "weights", None) or np.ones(len(quality))
        yield from _with_each_share(np.array(weights, np.float64), run)


def _with_each_share(weights: Floats, run: int) -> Iterator[Floats]:
    """The weights with one run's share at 0, 0.05, ... 1, and the others in their proportions."""
    is_run = np.arange(len(weights)) == run
    others = np.where(is_run, 0, weights)
    if not others.any():
        others = np.where(is_run, 0.0, 1.0)
    for share in np.linspace(0, 1, 21):
        yield _shares(np.where(is_run, share, (1 - share) * _shares(others)))


def _shares(weights: Floats) -> Floats:
    """The weights scaled to sum to 1, to the same digits in any order."""
    return np.round(weights / np.sort(weights).sum(), 6)
