"""The measures that ir_measures lacks, or has only through a package that we do not require.

Every other measure is left to ir_measures, in `providers.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from ir_measures import Measure

from orf_ir.arrays import Bools, Floats, Ints, positions_within
from orf_ir.evaluation.measures import EVERY_RANK, least_relevant
from orf_ir.io.qrels import Qrels


@dataclass(frozen=True)
class JudgedRanks:
    """Where some topics' rankings hold judged documents, in order of topic and then of rank.

    Attributes:
        lengths: for each topic, the length of its ranking.
        topic: for each judged document, its topic's number.
        rank: for each judged document, its rank, from 1.
        label: for each judged document, its label.
    """

    lengths: Ints
    topic: Ints
    rank: Ints
    label: Floats

    @classmethod
    def of(cls, lengths: Ints, labels: Floats) -> "JudgedRanks":
        """From the labels of whole rankings, one after the other, with NaN for the unjudged."""
        judged = np.flatnonzero(~np.isnan(labels))
        ends = np.cumsum(lengths)
        topic = np.searchsorted(ends, judged, side="right")
        starts = ends - lengths
        return cls(lengths, topic, judged - starts[topic] + 1, labels[judged])

    def where(self, kept: Bools) -> "JudgedRanks":
        return JudgedRanks(self.lengths, self.topic[kept], self.rank[kept], self.label[kept])

    def counts(self) -> Ints:
        """For each topic, how many documents there are here."""
        return np.bincount(self.topic, minlength=len(self.lengths))

    def sums(self, terms: Floats) -> Floats:
        """For each topic, the sum of its documents' terms."""
        sums = np.bincount(self.topic, terms, minlength=len(self.lengths))
        return np.asarray(sums, np.float64)

    def places(self) -> Ints:
        """Each document's place, from 1, among those of its topic that are here."""
        return positions_within(self.counts()) + 1

    def seen_by(self, measure: Measure) -> "JudgedRanks":
        """The part that the measure looks at, given its cutoff and `judged_only`."""
        seen = self
        if measure.params.get("judged_only"):
            # trec_eval takes a negative label for unjudged.
            seen = seen.where(seen.label >= 0)
            seen = replace(seen, rank=seen.places())
        return seen.where(seen.rank <= _cutoff(measure))

    def relevant(self, measure: Measure) -> "JudgedRanks":
        return self.where(self.label >= least_relevant(measure))


def gains(measure: Measure, labels: Floats) -> Floats:
    """What a document with each label is worth to a graded measure."""
    mapped = labels.astype(np.float64)
    for label, gain in measure.params.get("gains", {}).items():
        mapped[np.floor(labels) == label] = gain
    mapped = np.maximum(mapped, 0)
    return np.exp2(mapped) - 1 if measure.params.get("dcg") == "exp-log2" else mapped


def _cutoff(measure: Measure) -> int:
    return int(measure.params.get("cutoff", EVERY_RANK))


def _hits(ranks: JudgedRanks, measure: Measure) -> Ints:
    return ranks.relevant(measure).counts()


def _dcg(ranks: JudgedRanks, measure: Measure) -> Floats:
    return _discounted_sum(ranks, gains(measure, ranks.label))


def _discounted_sum(ranks: JudgedRanks, document_gains: Floats) -> Floats:
    return ranks.sums(document_gains / np.log2(ranks.rank + 1))


def _rbp(ranks: JudgedRanks, measure: Measure) -> Floats:
    relevant = ranks.relevant(measure)
    return relevant.sums(_rbp_weights(relevant.rank, measure["p"]))


def _graded_rbp(ranks: JudgedRanks, measure: Measure) -> Floats:
    return ranks.sums(gains(measure, ranks.label) * _rbp_weights(ranks.rank, measure["p"]))


def _rbp_weights(rank: Ints, persistence: float) -> Floats:
    return (1 - persistence) * persistence ** (rank - 1)


def _one(qrels: Qrels, measure: Measure) -> Floats:
    return np.ones(len(qrels))


def _mean_of_cutoff_and_relevant(qrels: Qrels, measure: Measure) -> Floats:
    return (_cutoff(measure) + qrels.n_relevant(least_relevant(measure))) / 2


def _ideal_dcg(qrels: Qrels, measure: Measure) -> Floats:
    all_gains = gains(measure, qrels.labels)
    useful = np.flatnonzero(all_gains > 0)
    best_first = useful[np.lexsort((-all_gains[useful], qrels.query[useful]))]
    lengths = np.bincount(qrels.query[useful], minlength=len(qrels))
    ideal = JudgedRanks.of(lengths, all_gains[best_first]).seen_by(measure)
    return _discounted_sum(ideal, ideal.label)


class Formula(NamedTuple):
    """On each topic, a measure is a figure of the ranking divided by a figure of the qrels."""

    numerator: Callable[[JudgedRanks, Measure], Floats | Ints]
    denominator: Callable[[Qrels, Measure], Floats | Ints]


FORMULAS = {
    "F1": Formula(_hits, _mean_of_cutoff_and_relevant),
    "Hits": Formula(_hits, _one),
    "nDCG": Formula(_dcg, _ideal_dcg),
    "DCG": Formula(_dcg, _one),
    "RBP": Formula(_rbp, _one),
    "GradedRBP": Formula(_graded_rbp, _one),
}


def needs_formula(measure: Measure, fractional_labels: bool) -> bool:
    """trec_eval's nDCG takes whole labels as its gains, so any other gains need the formula."""
    if measure.NAME != "nDCG":
        return measure.NAME in FORMULAS
    return fractional_labels or "gains" in measure.params or measure["dcg"] != "log2"
