"""What the runs, and perhaps a model's labels, say about each document of the pool."""

from dataclasses import dataclass, replace

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints
from orf_ir.evaluation.estimation.partial_pool import PartialPool
from orf_ir.evaluation.estimation.regression import Design, Gaussians, fit_linear
from orf_ir.evaluation.pooling import USUAL_DEPTH
from orf_ir.messages import count, note

DEEPEST_RANK = 1000
MOST_GRADES = 5
_RANK_OFFSET = 10  # As in reciprocal rank fusion, this keeps the first ranks from dominating.
_MOST_DIRECTIONS = 20  # A topic's own run effects are limited to this many, to bound the cost.
_FEWEST_SHARED_LABELS = 10
_SECONDARY = 0.5  # This is the prior of what is derived from a model's label, which itself has 1.
_MOST_EXPLAINED = 0.9  # Even labels that match perfectly so far leave the ranks something.


@dataclass(frozen=True)
class Priors:
    """The prior standard deviation of each kind of effect. A document's own noise has 1.

    Attributes:
        consensus: of the consensus's weight, and also that weight's prior mean.
        unanimity: of the effect of all the runs putting a document first, and also its prior mean.
        best_rank: of the effect of the document's best rank in any run.
        run: of all the run effects together.
        top_share: of the effects of being in a run's top, as a share of `run`.
        topic: of a topic's effect.
        run_by_topic: of all of one topic's own run effects together.
        step: of the effect of a step from one grade to the next.
        step_by_topic: the same within one topic.
        unjudged: of an effect that all the unjudged documents share. No judgement can narrow it,
            and it stands for the fact that the judged ones are not a random sample.
    """

    consensus: float = 0.35
    unanimity: float = 2.0
    best_rank: float = 0.15
    run: float = 0.6
    top_share: float = 0.25
    topic: float = 0.8
    run_by_topic: float = 0.35
    step: float = 1.0
    step_by_topic: float = 0.7
    unjudged: float = 0.15


@dataclass(frozen=True)
class Features:
    """The features of the documents that the model covers, each scaled by its prior.

    Attributes:
        covered: which of the pool's documents the model covers.
        row: for each covered document of the pool, its row in `design`.
        design: the features.
    """

    covered: Bools
    row: Ints
    design: Design

    def of(self, documents: Ints) -> Design:
        rows = self.row[documents]
        return Design(self.design.offset[rows], self.design.shared[rows], self.design.own[rows])


def rank_features(pool: PartialPool, priors: Priors) -> Features:
    # Deeper judged documents are left out. Other runs brought them, so they are no fair sample.
    covered = pool.best_ranks <= max(pool.depth, USUAL_DEPTH)
    ranks = _in_standard_order(pool.ranks[covered])
    unlisted = DEEPEST_RANK + 1
    information = np.log((unlisted + _RANK_OFFSET) / (np.minimum(ranks, unlisted) + _RANK_OFFSET))
    in_top = (ranks <= pool.depth).astype(np.float32)
    in_top /= np.sqrt(np.maximum(in_top.sum(axis=1, keepdims=True), 1))

    consensus = _z_scores(information.mean(axis=1))
    unanimity = _unanimity(ranks)
    best_discount = _z_scores(1 / np.log2(pool.best_ranks[covered] + 1))
    by_run = np.hstack([_contrasts(information), priors.top_share * _contrasts(in_top)])
    ones = np.ones(len(ranks), np.float32)
    shared = [
        priors.step * ones,
        priors.consensus * consensus,
        priors.unanimity * unanimity,
        priors.best_rank * best_discount,
        priors.unjudged * (~pool.judged[covered]).astype(np.float32),
        priors.run * by_run,
    ]
    own = [priors.topic * ones, priors.run_by_topic * _main_directions(by_run)]
    offset = priors.consensus * consensus + priors.unanimity * unanimity
    design = Design(offset, np.column_stack(shared), np.column_stack(own))
    return Features(covered, np.cumsum(covered) - 1, design)


def with_model_labels(features: Features, pool: PartialPool, model_labels: Floats) -> Features:
    """The features, and more from a model's labels, scaled by how well those match the qrels."""
    labelled = features.covered & ~np.isnan(model_labels)
    match = _label_correlation(pool.labels, model_labels, labelled & pool.judged)
    if match == 0:
        return features

    has_label = labelled[features.covered]
    label = np.zeros(len(has_label))
    label[has_label] = _z_scores(model_labels[labelled])
    smoothed = _explained_by_runs(features, pool, labelled, label)
    is_grade = _grade_indicators(label, has_label)
    added = np.column_stack([label, _SECONDARY * smoothed, _SECONDARY * is_grade])

    # The better the model's labels are, the less is left for the ranks to explain. The first
    # column of each kind is the constant, which keeps its prior.
    design = features.design
    remaining = np.where(has_label, 1 - _MOST_EXPLAINED * match**2, 1)
    offset = remaining * design.offset + _SECONDARY * match * smoothed
    scale = remaining[:, np.newaxis]
    shared = np.hstack([design.shared[:, :1], scale * design.shared[:, 1:], match * added])
    own = np.hstack([design.own[:, :1], scale * design.own[:, 1:]])
    return replace(features, design=Design(offset, shared, own))


def _grade_indicators(label: Floats, has_label: Bools) -> Bools:
    """A column for each grade of the model's labels, and one for having no label."""
    thresholds = np.unique(label[has_label])
    if len(thresholds) > MOST_GRADES:
        thresholds = np.quantile(label[has_label], np.arange(MOST_GRADES) / MOST_GRADES)
    grade = np.where(has_label, np.searchsorted(thresholds, label, side="right"), 0)
    return grade[:, np.newaxis] == np.unique(grade)


def _label_correlation(labels: Floats, model_labels: Floats, has_both: Bools) -> float:
    """The correlation of the two kinds of label, or 0 if it is negative or cannot be known."""
    n_shared = int(has_both.sum())
    if n_shared < _FEWEST_SHARED_LABELS:
        note(
            f"the model's labels are not used: they share {count(n_shared, 'document')} of the"
            " pool with the qrels, which is too few to tell how good they are"
        )
        return 0.0
    human = _z_scores(np.maximum(labels[has_both], 0))
    correlation = float(np.mean(human * _z_scores(model_labels[has_both])))
    if correlation <= 0:
        note(
            "the model's labels are not used: they do not rise with those of the qrels on the"
            f" {n_shared:,} documents of the pool that have both"
        )
    return max(correlation, 0.0)


def _explained_by_runs(
    features: Features, pool: PartialPool, labelled: Bools, label: Floats
) -> Floats:
    """The part of the model's labels that the shared features explain: its view of the runs."""
    designs = []
    observations = []
    for documents in pool.by_topic(labelled):
        designs.append(features.of(documents))
        observations.append(Gaussians(label[features.row[documents]], np.ones(len(documents))))
    weights = fit_linear(designs, observations).mean
    return _z_scores(features.design.offset + features.design.shared @ weights)


def _unanimity(ranks: Floats) -> Floats:
    """The inverse square of each document's geometric mean rank, centred.

    The consensus hardly tells a document that all the runs put first from one that they all put
    third. Where a topic has a single answer, the first is nearly always it, and the third is not.
    """
    mean_log_rank = np.log(np.minimum(ranks, DEEPEST_RANK + 1)).mean(axis=1)
    unanimity = np.exp(-2 * mean_log_rank)
    return unanimity - unanimity.mean()


def _in_standard_order(ranks: Floats) -> Floats:
    """The runs sorted by content, so that their order and names cannot change the random draws."""
    order = sorted(range(ranks.shape[1]), key=lambda run: ranks[:, run].tobytes())
    return ranks[:, order]


def _z_scores(values: Floats) -> Floats:
    if values.min() == values.max():
        return np.zeros_like(values)
    return (values - values.mean()) / values.std()


def _contrasts(by_run: Floats) -> Floats:
    """Each run's departure from the mean of the runs, centred, with a total variance of 1."""
    contrasts = by_run - by_run.mean(axis=1, keepdims=True)
    contrasts -= contrasts.mean(axis=0)
    deviation = np.sqrt(contrasts.var(axis=0).sum())
    runs_differ = deviation > 1e-5
    return contrasts / deviation if runs_differ else np.zeros_like(contrasts)


def _main_directions(columns: Floats) -> Floats:
    """The columns' largest principal components."""
    if columns.shape[1] <= _MOST_DIRECTIONS:
        return columns
    _, directions = np.linalg.eigh(columns.T @ columns)
    return columns @ directions[:, -_MOST_DIRECTIONS:]
