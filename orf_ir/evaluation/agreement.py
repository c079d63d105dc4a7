"""How far two qrels agree: on the labels of documents, and on the ranking of runs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from ir_measures import Measure
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa

from orf_ir.arrays import Floats, Ints, texts_where
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import least_relevant, total_of
from orf_ir.evaluation.measuring import measure_runs
from orf_ir.io import mismatch
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.coverage import judged_part
from orf_ir.io.runs.store import RunSet
from orf_ir.messages import InputError, count, note

TOP_RUNS = 10
_MOST_LABELS = 200


class Confusion(NamedTuple):
    """How often the first qrels give each label (rows) where the second give each (columns)."""

    labels: Ints
    counts: Ints

    @classmethod
    def of(cls, first: Ints, second: Ints) -> "Confusion":
        labels = np.union1d(first, second)
        if len(labels) > _MOST_LABELS:
            raise InputError(f"the qrels have {len(labels):,} different labels; κ needs grades")
        counts = stats.contingency.crosstab(first, second, levels=(labels, labels)).count
        return cls(labels, counts)

    @property
    def share_equal(self) -> float:
        return float(np.trace(self.counts) / self.counts.sum())

    def kappa(self, *, weighted: bool = False) -> float:
        """Cohen's κ. If it is weighted, a disagreement costs the distance between the labels."""
        if len(self.labels) < 2:
            return math.nan  # With one label, chance alone would give full agreement.
        weights = self.labels if weighted else None
        return float(cohens_kappa(self.counts, weights, return_results=False))


class RunScores(NamedTuple):
    """Each run's score under the first qrels and under the second, on the topics of both."""

    first: Floats
    second: Floats

    def tau(self, top: int | None = None) -> float:
        """Kendall's τ, among all the runs or among the first qrels' best."""
        best = np.lexsort((-self.second, -self.first))[:top]
        return kendall_tau(self.first[best], self.second[best]) if len(best) > 1 else math.nan


@dataclass(frozen=True)
class PairAgreement:
    """The agreement of two qrels.

    Attributes:
        n_topics: the number of topics that both have.
        graded: the labels of the documents that both judge.
        binary: the same, as relevant or not.
        scores: the runs' scores, if runs were given.
    """

    first: str
    second: str
    n_topics: int
    graded: Confusion
    binary: Confusion
    scores: RunScores | None


@dataclass(frozen=True)
class _Judge:
    """One qrels, and what it says of the runs.

    Attributes:
        values: runs × topics, if runs were given.
    """

    name: str
    qrels: Qrels
    measure: Measure
    values: Floats | None

    @classmethod
    def of(cls, name: str, qrels: Qrels, measure: Measure, runs: RunSet | None) -> "_Judge":
        if (qrels.labels % 1).any():
            note(f"{name}: κ and the confusion table round its labels to whole numbers")
        if least_relevant(measure) > 1 and qrels.labels.max() == 1:
            note(f"{name} has no label above 1, so its label 1 counts as relevant")
            measure = measure(rel=1)
        values = None
        if runs is not None:
            results = measure_runs(judged_part(runs, qrels), Evaluator([measure], qrels))
            values = results.values[:, 0]
        return cls(name, qrels, measure, values)

    def scores_on(self, other: Qrels) -> Floats | None:
        """Each run's score on the topics that the other qrels have too."""
        if self.values is None:
            return None
        shared = np.flatnonzero(other.places_of(self.qrels.qids) >= 0)
        return np.array([total_of(self.measure, own[shared]) for own in self.values], np.float64)

    def relevance(self, labels: Floats) -> Ints:
        return (labels >= least_relevant(self.measure)).astype(np.int64)


def compare_qrels(
    qrels: Mapping[str, Qrels], measure: Measure, runs: RunSet | None
) -> list[PairAgreement]:
    """The agreement of each pair. A pair's figures do not depend on the other qrels."""
    if len(qrels) < 2:
        raise InputError("agreement needs two or more qrels")
    judges = [_Judge.of(name, one, measure, runs) for name, one in qrels.items()]
    return [_compare_pair(first, second) for first, second in combinations(judges, 2)]


def kendall_tau(first: Floats, second: Floats) -> float:
    """Kendall's τ-b. Equal scores give 1, even if they are all tied."""
    if np.array_equal(first, second):
        return 1.0
    if len(first) < 2:
        return math.nan
    # Means that are equal can differ in their last bits, which would break their tie.
    return float(stats.kendalltau(first.round(12), second.round(12)).statistic)


def _compare_pair(first: _Judge, second: _Judge) -> PairAgreement:
    first_labels, second_labels = _shared_labels(first, second)
    first_scores = first.scores_on(second.qrels)
    second_scores = second.scores_on(first.qrels)
    scores = None
    if first_scores is not None and second_scores is not None:
        scores = RunScores(first_scores, second_scores)
    return PairAgreement(
        first=first.name,
        second=second.name,
        n_topics=int(np.count_nonzero(first.qrels.places_of(second.qrels.qids) >= 0)),
        graded=Confusion.of(_grades(first_labels), _grades(second_labels)),
        binary=Confusion.of(first.relevance(first_labels), second.relevance(second_labels)),
        scores=scores,
    )


def _shared_labels(first: _Judge, second: _Judge) -> tuple[Floats, Floats]:
    """The two labels of each document that both judge."""
    ours, theirs = first.qrels, second.qrels
    their_labels = theirs.labels_of(ours.qids, ours.query, ours.docnos)
    shared = ~np.isnan(their_labels)
    if not shared.any():
        share_topics = (theirs.places_of(ours.qids) >= 0).any()
        ids = (ours.docnos, theirs.docnos) if share_topics else (ours.qids, theirs.qids)
        sides = mismatch.describe(*ids, f"{second.name} has")
        raise InputError(f"{first.name} and {second.name} judge no document in common: {sides}")
    _note_differences(first, second, int(shared.sum()))
    return ours.labels[shared], their_labels[shared]


def _note_differences(first: _Judge, second: _Judge, n_shared: int) -> None:
    """Say so if the two judge different documents, or seem to use different scales."""
    ours, theirs = first.qrels, second.qrels
    if n_shared < max(len(ours.labels), len(theirs.labels)):
        only_ours = texts_where(ours.qids, theirs.places_of(ours.qids) < 0)
        only_theirs = texts_where(theirs.qids, ours.places_of(theirs.qids) < 0)
        note(
            f"{first.name} has {count(len(ours.labels), 'judgement')} and {second.name} has"
            f" {len(theirs.labels):,}; κ compares the {n_shared:,} that they share"
            f"{mismatch.hint(only_ours, only_theirs)}"
        )
    if round(ours.labels.max()) != round(theirs.labels.max()):
        note(
            f"the labels of {first.name} go up to {ours.labels.max():g} and those of {second.name}"
            f" to {theirs.labels.max():g}; if their scales differ, only kappa_binary is meaningful"
        )


def _grades(labels: Floats) -> Ints:
    """Whole labels. A negative one, such as the -2 for spam, is one more way to say 0."""
    return np.rint(np.maximum(labels, 0)).astype(np.int64)
