"""The model of the unjudged labels, and the runs' measures under draws from it.

A document climbs from grade 0 one step at a time, and stops at the first step that it fails. Each
step is a probit regression on the document's features (a sequential ordinal model).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from ir_measures import Measure

from orf_ir.arrays import Bools, Floats, Ints
from orf_ir.evaluation.estimation.drawn_measures import topic_values, worth_of
from orf_ir.evaluation.estimation.features import (
    MOST_GRADES,
    Features,
    Priors,
    rank_features,
    with_model_labels,
)
from orf_ir.evaluation.estimation.partial_pool import PartialPool
from orf_ir.evaluation.estimation.regression import Design, Posterior, fit_probit, paired_normals
from orf_ir.evaluation.measures import least_relevant
from orf_ir.messages import progress

_MOST_DRAWS = 2000
_FEWEST_DRAWS = 200
_DRAWN_LABELS = 10_000_000  # A large pool gets fewer draws; its means vary less anyway.


@dataclass(frozen=True)
class LabelModel:
    """The posterior of the grades of a pool's documents.

    Attributes:
        thresholds: for each step, the least label that passes it.
    """

    features: Features
    thresholds: Floats
    priors: Priors
    posterior: Posterior

    @classmethod
    def fit(
        cls, pool: PartialPool, thresholds: Floats, model_labels: Floats | None, priors: Priors
    ) -> "LabelModel":
        features = rank_features(pool, priors)
        if model_labels is not None:
            features = with_model_labels(features, pool, model_labels)
        designs = []
        outcomes = []
        for documents in pool.by_topic(features.covered & pool.judged):
            grades = grades_of(pool.labels[documents], thresholds)
            design, passed = _attempts(features.of(documents), grades, len(thresholds), priors)
            designs.append(design)
            outcomes.append(passed)
        return cls(features, thresholds, priors, fit_probit(designs, outcomes))

    def draw_grades(
        self, topic: int, documents: Ints, shared_weights: Floats, rng: np.random.Generator
    ) -> Ints:
        """Documents × draws, for some documents of one topic."""
        n_steps = len(self.thresholds)
        own_weights = self.posterior.topics[topic].draw(shared_weights, rng)
        design = self.features.of(documents)
        # The last weights belong to the steps, as `_attempts` lays them out.
        merit = design.shared @ shared_weights[:-n_steps] + design.own @ own_weights[:-n_steps]
        merit += design.offset[:, np.newaxis]
        step_effects = self.priors.step * shared_weights[-n_steps:]
        step_effects += self.priors.step_by_topic * own_weights[-n_steps:]

        grades = np.zeros(merit.shape, np.int8)
        climbing = np.ones(merit.shape, np.bool_)
        for step_effect in step_effects:
            climbing &= merit + step_effect + paired_normals(rng, *merit.shape) > 0
            grades += climbing
        return grades


def draw_values(
    pool: PartialPool,
    measure: Measure,
    model_labels: Floats | None = None,
    seed: int = 0,
    priors: Priors = Priors(),
) -> Iterator[Floats]:
    """For each topic, runs × draws: the measure with the pool's unjudged labels drawn.

    A draw's number means the same for every topic and run. A pool with no holes has one draw.
    Otherwise some judged document must have a positive label.
    """
    worth = np.zeros(len(pool.labels))
    worth[pool.judged] = worth_of(measure, pool.labels[pool.judged])
    useful_by_topic = pool.by_topic(worth > 0)
    if not pool.holes.any():
        for useful in useful_by_topic:
            yield topic_values(measure, pool.ranks[useful], worth[useful, np.newaxis])
        return

    labels = pool.labels[pool.judged]
    thresholds = _thresholds(labels, least_relevant(measure))
    worth_of_grade = _worth_of_grades(measure, labels, thresholds)
    model = LabelModel.fit(pool, thresholds, model_labels, priors)
    rng = np.random.default_rng(seed)
    n_draws = _number_of_draws(int(pool.holes.sum()))
    shared_weights = model.posterior.draw_shared(n_draws, rng)

    topics = enumerate(zip(useful_by_topic, pool.by_topic(pool.holes), strict=True))
    for topic, (useful, holes) in progress(topics, "estimating", len(pool.qids)):
        known = np.repeat(worth[useful, np.newaxis], n_draws, axis=1)
        drawn = worth_of_grade[model.draw_grades(topic, holes, shared_weights, rng)]
        ranks = pool.ranks[np.concatenate([useful, holes])]
        yield topic_values(measure, ranks, np.vstack([known, drawn]))


def grades_of(labels: Floats, thresholds: Floats) -> Ints:
    """How many steps each label passes."""
    return np.searchsorted(thresholds, labels, side="right")


def _thresholds(labels: Floats, relevant_from: int) -> Floats:
    """Each positive label is a grade. Many distinct labels are grouped by their quantiles."""
    positive = labels[labels > 0]
    distinct = np.unique(positive)
    if len(distinct) <= MOST_GRADES:
        return distinct
    quantiles = np.quantile(positive, np.arange(MOST_GRADES) / MOST_GRADES, method="lower")
    # No grade may hold both relevant labels and others.
    least_relevant_label = distinct[distinct >= relevant_from][:1]
    return np.union1d(quantiles, least_relevant_label)


def _worth_of_grades(measure: Measure, labels: Floats, thresholds: Floats) -> Floats:
    """For each grade, the mean worth of its labels."""
    with_zero = np.append(labels[labels > 0], 0)
    grades = grades_of(with_zero, thresholds)
    return np.bincount(grades, worth_of(measure, with_zero)) / np.bincount(grades)


def _attempts(design: Design, grades: Ints, n_steps: int, priors: Priors) -> tuple[Design, Bools]:
    """A row for each step that a judged document tried, and whether it passed."""
    document, step = np.nonzero(np.arange(n_steps) <= grades[:, np.newaxis])
    is_step = np.eye(n_steps)[step]
    rows = Design(
        design.offset[document],
        np.hstack([design.shared[document], priors.step * is_step]),
        np.hstack([design.own[document], priors.step_by_topic * is_step]),
    )
    return rows, grades[document] > step


def _number_of_draws(n_holes: int) -> int:
    """An even number, since draws come in pairs."""
    affordable = 2 * (_DRAWN_LABELS // (2 * n_holes))
    return min(max(affordable, _FEWEST_DRAWS), _MOST_DRAWS)
