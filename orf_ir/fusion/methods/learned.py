"""The copula estimate with weights learned from qrels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Floats, Ints, offsets_of, positions_within
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.training import JudgedPool, Tabled, Training
from orf_ir.information.copula import Adaptive
from orf_ir.information.rankings import Rankings
from orf_ir.messages import InputError
from orf_ir.ordering import best_first

_PRIOR = 2.0  # how much of the default a model always keeps
_TRAINING_DEPTH = 300
_HEAD, _MOSTLY = (
    50,
    0.8,
)  # judging was shallow if this share of the judgements lies among this many best documents


class LearnerConstants(NamedTuple):
    """Chosen by python -m scripts.effectiveness.learning."""

    penalty: float = 0.15  # on differences between runs, times the root of their number
    unjudged: float = (
        0.1  # after shallow judging, how far an unjudged document counts as not relevant
    )


@dataclass(frozen=True)
class OIQLearned(Tabled, name="oiq_learned"):
    """The default's estimate, with a learned weight for each run and a learned trust in its per-query weight."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if type(self.table) is tuple and (len(self.table[0]) != 2 or np.min(self.table) < 0):
            raise InputError(
                "oiq_learned: each row of its table must be of length 2, with no negative value"
            )

    def score(self, pool: Pool) -> Floats:
        return np.sqrt(super().score(pool))

    def terms(self, pool: Pool) -> Floats:
        return learned_terms(pool, self.table_array)

    def fit_table(self, training: Training) -> Floats:
        judgements = np.concatenate([judged.qrels.labels for judged in training.pools])
        return learn(
            [judged.memo(_pool_examples) for judged in training.pools],
            judgements,
            training.min_label,
        )


def learned_terms(rankings: Rankings, table: Floats, prior: float = _PRIOR) -> Floats:
    adaptive = Adaptive(rankings, np.ones(rankings.n_runs))
    fixed, trust = table.T[:, :, None]
    return (
        rankings.spread(fixed + (trust * _n_present(rankings) + prior) * adaptive.shares)
        * adaptive.squares
    )


def _n_present(rankings: Rankings) -> Ints:
    return (rankings.depths > 0).sum(axis=0)


class Examples(NamedTuple):
    """Each query's best documents under the default, best first."""

    features: Floats  # documents × 2 × runs
    default: Floats  # the square of the default's score
    labels: Floats  # NaN where unjudged
    sizes: Ints  # documents in each query


def examples_of(rankings: Rankings, labels: Floats, depth: int = _TRAINING_DEPTH) -> Examples:
    adaptive = Adaptive(rankings, np.ones(rankings.n_runs))
    default = rankings.sum(rankings.spread(adaptive.shares) * adaptive.squares)
    order = best_first(rankings.query, default)
    # A tie across the cut stays out, so that the numbering of documents cannot matter.
    places, starts = positions_within(rankings.sizes), offsets_of(rankings.sizes)[:-1]
    first_out = np.where(
        rankings.sizes > depth, default[order[np.minimum(starts + depth, len(order) - 1)]], -1
    )
    top = order[(default[order] > first_out[rankings.query]) | (places == 0)]
    query = rankings.query[top]
    plain = rankings.dense(adaptive.squares, 0.0)[:, top].T
    scaled = plain * (adaptive.shares * _n_present(rankings)).T[query]
    return Examples(
        np.stack([plain, scaled], axis=1), default[top], labels[top], np.bincount(query)
    )


def _pool_examples(judged: JudgedPool) -> Examples:
    return examples_of(judged.pool, judged.labels)


def learn(
    parts: Sequence[Examples],
    judgements: Floats,
    min_label: int,
    constants: LearnerConstants = LearnerConstants(),
    prior: float = _PRIOR,
) -> Floats:
    """Runs × 2 weights. `judgements` holds every label of the training queries, listed by a run or not."""
    features, default, labels, sizes = map(np.concatenate, zip(*parts, strict=True))
    relevant, unjudged = labels >= min_label, np.isnan(labels)
    # Qrels that name only relevant documents say that the others are not.
    in_head = np.count_nonzero(~unjudged & (positions_within(sizes) < _HEAD))
    shallow = (judgements < min_label).any() and in_head >= _MOSTLY * len(judgements)
    irrelevant = np.where(unjudged, constants.unjudged if shallow else 1, ~relevant)
    # Runs in an order of their own, so that the order in which they were given cannot change any rounding.
    order = np.argsort(features[:, 0].sum(axis=0), kind="stable")
    columns, penalty = (
        features[:, :, order].reshape(len(labels), -1),
        constants.penalty * len(order) ** 0.5,
    )
    table = np.empty((len(order), 2))
    table[order] = _minimise(
        columns, prior * default, np.where(relevant, labels, 0), irrelevant, sizes, penalty
    ).T
    return table.round(6)


def _minimise(
    features: Floats, base: Floats, gains: Floats, irrelevant: Floats, sizes: Ints, penalty: float
) -> Floats:
    """Weights ≥ 0 for a convex loss: the softmax of each relevant document against its query's irrelevant ones.

    The loss grows with the queries and the penalty does not, so thin evidence leaves the runs nearly equal.
    """
    from scipy.optimize import minimize

    query = np.repeat(np.arange(len(sizes)), sizes)
    totals = np.bincount(query, gains)
    if not totals.any():
        return np.zeros((2, features.shape[1] // 2))
    # A query with many relevant documents counts for more, but not in proportion.
    masses = totals**0.25
    targets = gains * (masses / np.maximum(totals, 1))[query] / masses[totals > 0].mean()
    starts = offsets_of(sizes)[:-1]

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = features @ weights + base
        logits = np.maximum(logits - np.maximum.reduceat(logits, starts)[query], -500)
        odds = np.exp(logits)
        rivals = odds + np.bincount(query, odds * irrelevant)[query]
        shares = targets / rivals
        slopes = odds * (shares + irrelevant * np.bincount(query, shares)[query]) - targets
        spread = (
            weights.reshape(2, -1) - weights.reshape(2, -1).mean(axis=1, keepdims=True)
        ).ravel()
        value = targets @ (np.log(rivals) - logits) + penalty * spread @ spread
        return float(value), slopes @ features + 2 * penalty * spread

    start = np.full(features.shape[1], 4 / features.shape[1])
    options = {"maxiter": 200, "ftol": 1e-8}
    best = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(start), options=options
    )
    return np.asarray(best.x).reshape(2, -1)
