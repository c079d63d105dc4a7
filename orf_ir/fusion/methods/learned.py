"""The copula estimate with weights learned from qrels. docs/learning.md has the equations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints, offsets_of, positions_within
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.losses import LogisticLoss, Loss, SoftmaxLoss, best_weights
from orf_ir.fusion.training import Tabled, Training
from orf_ir.information.copula import Adaptive
from orf_ir.information.rankings import Rankings
from orf_ir.messages import InputError
from orf_ir.ordering import best_first

_KEPT_DEFAULT = 2.0  # The weight of the default's score, which a model always keeps.
_TRAINING_DEPTH = 300
# A document is near the top if it is this high under the default, or this high in some run.
# Judging was shallow if most of the judgements are of such documents.
_NEAR_TOP_OF_DEFAULT = 50
_NEAR_TOP_OF_RUN = 10
_SHALLOW_SHARE = 0.8


class LearnerConstants(NamedTuple):
    """The learner's constants, which python -m scripts.effectiveness.learning chooses.

    A penalty is the cost of leaving the prior. It is scaled by the root of the number of runs.

    Attributes:
        penalty: the penalty on the fixed weights, and after deep judging on the adaptive ones too.
        shallow_adaptive_penalty: the penalty on the adaptive weights after shallow judging.
        shallow_slope: after shallow judging, what a unit of the score adds to the log odds.
    """

    penalty: float = 0.15
    shallow_adaptive_penalty: float = 0.6
    shallow_slope: float = 0.5


@dataclass(frozen=True)
class OIQLearned(Tabled, name="oiq_learned"):
    """The default's estimate, with two learned weights for each run.

    One is fixed, and the other multiplies the weight that the default gives the run for the query.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if self._has_rows and (len(self.table[0]) != 2 or np.min(self.table) < 0):
            raise InputError(
                "oiq_learned: each row of its table must be of length 2, with no negative value"
            )

    def score(self, pool: Pool) -> Floats:
        return np.sqrt(super().score(pool))

    def terms(self, pool: Pool) -> Floats:
        return learned_terms(pool, self.table_array)

    def fit_table(self, training: Training) -> Floats:
        examples, all_labels = _examples_and_labels(training)
        return learn(examples, all_labels, training.min_label, prior=training.prior)


def judged_shallowly(training: Training) -> bool:
    """Whether only the runs' first documents were judged, so that the others may be relevant."""
    examples, all_labels = _examples_and_labels(training)
    return _is_shallow(Examples.joined(examples), all_labels, training.min_label)


def _examples_and_labels(training: Training) -> tuple[list["Examples"], Floats]:
    examples = [
        judged.remember(Examples, partial(examples_of, judged.pool, judged.labels))
        for judged in training.pools
    ]
    return examples, np.concatenate([judged.qrels.labels for judged in training.pools])


def learned_terms(rankings: Rankings, table: Floats, kept_default: float = _KEPT_DEFAULT) -> Floats:
    """For each entry, its squared information times its run's weight for the query."""
    default = Adaptive(rankings, np.ones(rankings.n_runs))
    fixed, adaptive = table[:, [0]], table[:, [1]]
    weights = fixed + (adaptive * _runs_present(rankings) + kept_default) * default.shares
    return rankings.spread(weights) * default.squares


def _runs_present(rankings: Rankings) -> Ints:
    """For each query, the number of runs that answer it."""
    return (rankings.depths > 0).sum(axis=0)


class Examples(NamedTuple):
    """Each query's best documents under the default, best first.

    Attributes:
        features: documents × 2 × runs, what the fixed and the adaptive weights multiply.
        default: the square of each document's score under the default.
        labels: each document's label, or NaN if it is unjudged.
        near_top: which documents shallow judging could have reached.
        sizes: the number of documents of each query.
    """

    features: Floats
    default: Floats
    labels: Floats
    near_top: Bools
    sizes: Ints

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def examples_of(rankings: Rankings, labels: Floats, depth: int = _TRAINING_DEPTH) -> Examples:
    """Turn rankings, and a label for each of their documents, into training examples."""
    default = Adaptive(rankings, np.ones(rankings.n_runs))
    scores = rankings.sum(rankings.spread(default.shares) * default.squares)
    high_in_a_run = rankings.largest(1 / rankings.ranks) >= 1 / _NEAR_TOP_OF_RUN
    best = _best_documents(rankings, scores, depth, also=high_in_a_run & ~np.isnan(labels))
    query = rankings.query[best]
    squares = rankings.dense(default.squares, 0.0)[:, best].T
    relative_weights = (default.shares * _runs_present(rankings)).T[query]
    features = np.stack([squares, squares * relative_weights], axis=1)
    sizes = np.bincount(query)
    near_top = high_in_a_run[best] | (positions_within(sizes) < _NEAR_TOP_OF_DEFAULT)
    return Examples(features, scores[best], labels[best], near_top, sizes)


def _best_documents(rankings: Rankings, scores: Floats, depth: int, also: Bools) -> Ints:
    """Each query's best `depth` documents and those that `also` marks, best first.

    A tie across the cut stays out, so that the numbering of the documents cannot matter.
    """
    order = best_first(rankings.query, scores)
    starts = offsets_of(rankings.sizes)[:-1]
    first_past_cut = order[np.minimum(starts + depth, len(order) - 1)]
    threshold = np.where(rankings.sizes > depth, scores[first_past_cut], -np.inf)
    above_cut = scores[order] > threshold[rankings.query]
    is_first = positions_within(rankings.sizes) == 0
    return order[above_cut | is_first | also[order]]


def learn(
    parts: Sequence[Examples],
    all_labels: Floats,
    min_label: int,
    constants: LearnerConstants = LearnerConstants(),
    *,
    prior: Floats | None = None,
    kept_default: float = _KEPT_DEFAULT,
) -> Floats:
    """Learn the table of oiq_learned: each run's fixed weight and its adaptive weight.

    Args:
        parts: the training examples.
        all_labels: every label of the training queries, whether a run lists its document or not.
        min_label: the lowest label that counts as relevant.
        constants: the learner's constants.
        prior: the runs' shares that thin evidence stays close to; by default equal ones.
        kept_default: as for `learned_terms`.
    """
    examples = Examples.joined(parts)
    n_runs = examples.features.shape[2]
    # The runs get an order of their own, so that the user's order cannot change any rounding.
    order = np.argsort(examples.features[:, 0].sum(axis=0), kind="stable")
    shares = np.full(n_runs, 1 / n_runs) if prior is None else prior / prior.sum()

    features = examples.features[:, :, order].reshape(len(examples.labels), -1)
    # The part that a model always keeps is weighted by the prior too.
    prior_offset = kept_default * (shares - 1 / n_runs)
    base = kept_default * examples.default + examples.features[:, 1, order] @ prior_offset[order]
    relevant = examples.labels >= min_label

    table: Floats = np.zeros((n_runs, 2))
    if relevant.any():
        loss: Loss
        if _is_shallow(examples, all_labels, min_label):
            loss = _loss_on_judged(examples, features, base, relevant, constants.shallow_slope)
            penalties = np.array([constants.penalty, constants.shallow_adaptive_penalty])
        else:
            gains = np.where(relevant, examples.labels, 0)
            loss = SoftmaxLoss(features, base, gains, examples.sizes)
            penalties = np.array([constants.penalty, constants.penalty])
        table[order] = best_weights(loss, shares[order], penalties * n_runs**0.5).T
    if prior is not None:
        table = _with_prior_folded_in(table, shares, kept_default)
    return table.round(6)


def _loss_on_judged(
    examples: Examples, features: Floats, base: Floats, relevant: Bools, slope: float
) -> LogisticLoss:
    judged = ~np.isnan(examples.labels)
    query = np.repeat(np.arange(len(examples.sizes)), examples.sizes)
    return LogisticLoss(features[judged], base[judged], relevant[judged], query[judged], slope)


def _with_prior_folded_in(table: Floats, shares: Floats, kept_default: float) -> Floats:
    """The table that ranks as `table` would if the default's kept part followed `shares`.

    `learned_terms` keeps an equal part for every run. Scaling all the weights changes no ranking,
    so they are scaled until that part is the one that the smallest share deserves.
    """
    equal_share = 1 / len(shares)
    scale = equal_share / shares.min()
    fixed = scale * table[:, 0]
    adaptive = scale * (table[:, 1] + kept_default * shares) - kept_default * equal_share
    return np.stack([fixed, np.maximum(adaptive, 0)], axis=1)


def _is_shallow(examples: Examples, all_labels: Floats, min_label: int) -> bool:
    # Qrels that name only relevant documents say that the others are not.
    if (all_labels >= min_label).all():
        return False
    judged_near_top = np.count_nonzero(examples.near_top & ~np.isnan(examples.labels))
    return bool(judged_near_top >= _SHALLOW_SHARE * len(all_labels))
