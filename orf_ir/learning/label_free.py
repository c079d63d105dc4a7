"""A weight for each run from many topics' evidence, with no labels; see docs/learning.md."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from orf_ir.arrays import Bools, Floats, join_texts, to_numpy, to_texts
from orf_ir.fusion.candidates import Pool, build_pool
from orf_ir.icm.content import Content
from orf_ir.io.runs.store import RunSet
from orf_ir.learning.evidence import (
    LEAST_HITS,
    Evidence,
    Topic,
    TopicEvidence,
    evidence_in,
    topics_of,
)
from orf_ir.messages import InputError, note, progress
from orf_ir.threads import in_threads

# What a unit of each figure adds to the logarithm of a run's weight.
# They are chosen by python -m scripts.effectiveness.hybrids.
COEFFICIENTS = Evidence(term_coherence=12, term_support=24, vector_coherence=5, vector_support=8)

# Three runs or more fuse well at equal weights, so their differences must be larger to count.
# Each run after the second adds this variance to the noise. Vectors are the less reliable judge.
_EXTRA_VARIANCE_WITH_TERMS = 0.4
_EXTRA_VARIANCE_WITH_VECTORS = 1.0

LEAST_TOPICS = 10
_MOST_TOPICS = 500  # More would take longer, and hardly change the weights.
_LEAST_WEIGHT = 0.01  # As a share of the largest.

# A run is blind as far as its order ignores the query. Across this range it loses all its weight.
_BLINDNESS_RANGE = (0.4, 0.8)
_NOTED_FACTOR = 0.5  # A run that keeps less of its weight is named in a note.
_REPETITION_DEPTH = 10


@dataclass(frozen=True)
class RunEvidence:
    """The evidence on each run from many topics. That of several collections can be added.

    Attributes:
        took_part: topics × runs, whether the run could be compared with another on the topic.
        by_terms: for each topic, whether its documents were compared by their terms.
        figures: topics × runs × the fields of `Evidence`, less their topic's mean over the runs.
        length_order: topics × runs, the correlation of the run's order with the documents' lengths.
        repetition: topics × runs, the share of the run's top that two of its collection's topics
            have in common.
    """

    took_part: Bools
    by_terms: Bools
    figures: Floats
    length_order: Floats
    repetition: Floats

    @classmethod
    def of(cls, evidence: Sequence[TopicEvidence], n_runs: int) -> "RunEvidence":
        """Gather the topics of one collection."""
        took_part = np.zeros((len(evidence), n_runs), np.bool_)
        figures = np.zeros((len(evidence), n_runs, len(Evidence._fields)))
        length_order = np.zeros((len(evidence), n_runs))
        for row, one in enumerate(evidence):
            if one.of_run:
                own_figures = np.array(list(one.of_run.values()))
                took_part[row, list(one.of_run)] = True
                figures[row, list(one.of_run)] = own_figures - own_figures.mean(axis=0)
                length_order[row, list(one.length_order)] = list(one.length_order.values())
        topics = [one.topic for one in evidence]
        shares = np.array([_repeated_share(topics, run) for run in range(n_runs)])
        by_terms = np.array([one.by_terms for one in evidence], np.bool_)
        return cls(took_part, by_terms, figures, length_order, took_part * shares)

    def __add__(self, other: "RunEvidence") -> "RunEvidence":
        return RunEvidence(
            np.concatenate([self.took_part, other.took_part]),
            np.concatenate([self.by_terms, other.by_terms]),
            np.concatenate([self.figures, other.figures]),
            np.concatenate([self.length_order, other.length_order]),
            np.concatenate([self.repetition, other.repetition]),
        )

    @property
    def n_topics(self) -> int:
        return int(self.took_part.any(axis=1).sum())

    def weights(self, coefficients: Evidence = COEFFICIENTS) -> Floats:
        """One weight for each run. They sum to 1, and are equal if there are too few topics."""
        n_runs = self.took_part.shape[1]
        if self.n_topics < LEAST_TOPICS:
            return np.full(n_runs, 1 / n_runs)
        quality = self._quality(coefficients)
        weights = np.exp(quality - quality.max())
        weights *= self._blindness_factors()
        weights = np.maximum(weights, _LEAST_WEIGHT * weights.max())
        # Rounding hides the last bits, which can differ with the order of runs or threads.
        return np.round(weights / weights.sum(), 6)

    def _quality(self, coefficients: Evidence) -> Floats:
        """Each run's mean score, shrunk towards 0 as far as the topics' noise can explain it.

        This is the positive-part estimator of James and Stein (1961). A run that took part in too
        few topics gets 0, which is average.
        """
        n_topics_of_run = self.took_part.sum(axis=0)
        enough = n_topics_of_run >= LEAST_TOPICS
        scores = (self.figures @ np.array(coefficients, np.float64)) * enough
        means = self._run_means(scores)
        variances = self._run_means((scores - means) ** 2)
        noise = np.sum(variances[enough] / (n_topics_of_run[enough] - 1))
        noise += self._extra_variance() * max(int(enough.sum()) - 2, 0)
        signal = np.sum(means**2)
        return means * (1 - noise / signal) if signal > noise else np.zeros(len(means))

    def _extra_variance(self) -> float:
        mostly_by_terms = self.by_terms.sum() >= self.n_topics / 2
        return _EXTRA_VARIANCE_WITH_TERMS if mostly_by_terms else _EXTRA_VARIANCE_WITH_VECTORS

    def _blindness_factors(self) -> Floats:
        """The share of its weight that each run keeps, given its blindness."""
        return np.interp(self._blindness(), _BLINDNESS_RANGE, (1, 0))

    def _blindness(self) -> Floats:
        """For each run, how far its order follows length or is the same for every topic.

        It runs from 0 for the least blind run to 1. What all the runs have in common comes from
        the topics or the collection, as when a log repeats its queries.
        """
        own = np.maximum(self._run_means(self.length_order), self._run_means(self.repetition))
        least = own[self.took_part.any(axis=0)].min()
        if np.isclose(least, 1):
            return np.zeros(len(own))
        return np.maximum(own - least, 0) / (1 - least)

    def _run_means(self, values: Floats) -> Floats:
        """Each run's mean over the topics in which it took part, or 0."""
        return np.sum(values * self.took_part, axis=0) / np.maximum(self.took_part.sum(axis=0), 1)

    def note_problems(self, names: Sequence[str]) -> None:
        """Say if the weights stay equal, and name any run that seems to ignore the query."""
        if self.n_topics < LEAST_TOPICS:
            note(
                "too few topics to weigh the runs by their documents, so these give equal weights:"
                f" it takes {LEAST_TOPICS} topics with {LEAST_HITS} known documents from each of"
                f" two runs, and there are {self.n_topics}"
            )
            return
        factors = self._blindness_factors()
        by_length = self._run_means(self.length_order) > self._run_means(self.repetition)
        for run, name in enumerate(names):
            if factors[run] < _NOTED_FACTOR:
                habit = "puts the longest first" if by_length[run] else "lists the same documents"
                weight = "less weight" if factors[run] else "the least weight"
                note(f"{name} {habit} whatever the topic, so it gets {weight}")
            elif self.took_part[:, run].sum() < LEAST_TOPICS:
                note(f"{name} has too few known documents to be weighed, so it counts as average")


def _repeated_share(topics: Sequence[Topic], run: int) -> float:
    """The chance that a document in the run's top for one topic is in its top for another."""
    tops = [topic.rankings[run][:_REPETITION_DEPTH] for topic in topics if len(topic.rankings[run])]
    if len(tops) < 2:
        return 0
    listings = np.bincount(to_numpy(join_texts(tops).dictionary_encode().indices))
    other_listings = np.sum(listings * (listings - 1))
    return float(other_listings / (listings.sum() * (len(tops) - 1)))


def sampled(qids: Iterable[str]) -> list[str]:
    """The topics that are examined: all of them, or an evenly spaced sample of very many."""
    ordered = sorted(set(qids))
    if len(ordered) <= _MOST_TOPICS:
        return ordered
    return [ordered[place * len(ordered) // _MOST_TOPICS] for place in range(_MOST_TOPICS)]


def sampled_pools(runs: RunSet) -> list[Pool]:
    """The runs' candidates for the topics that `sampled` chooses."""
    if not len(runs.qids):
        raise InputError("the runs are empty, so there is nothing to fit to")
    sample = runs.only(to_texts(sampled(runs.qids.to_pylist())))
    return [build_pool(batch) for batch in sample.batches()]


def examine_pool(pool: Pool, content: Content) -> list[TopicEvidence]:
    """Examine the documents of each of the pool's topics."""
    examined = in_threads(lambda topic: evidence_in(topic, content), topics_of(pool))
    return list(progress(examined, "weighing the runs", len(pool.qids)))


def evidence_of(pools: Sequence[Pool], content: Content) -> RunEvidence:
    """The evidence on the runs of one collection."""
    topics = [topic for pool in pools for topic in examine_pool(pool, content)]
    return RunEvidence.of(topics, pools[0].n_runs)
