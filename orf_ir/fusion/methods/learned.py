"""The copula estimate with weights learned from qrels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Floats, Ints, offsets_of
from orf_ir.fusion.pool import Pool
from orf_ir.fusion.training import JudgedPool, Tabled, Training
from orf_ir.information.adaptive import Adaptive
from orf_ir.messages import InputError
from orf_ir.ordering import rank_order

_PRIOR = 2.0  # how much of the default a model always keeps
_PENALTY = 0.5  # on differences between runs
_TRAINING_DEPTH = 300


@dataclass(frozen=True)
class OIQLearned(Tabled, name="oiq_learned"):
    """The default's estimate, with a learned weight for each run and a learned trust in its per-query weight."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if type(self.table) is tuple and (len(self.table[0]) != 2 or np.min(self.table) < 0):
            raise InputError("oiq_learned: each row of its table must be of length 2, with no negative value")

    def score(self, pool: Pool) -> Floats:
        return np.sqrt(super().score(pool))

    def terms(self, pool: Pool) -> Floats:
        squares, weights = _ingredients(pool)
        fixed, trust = np.array(self.table, np.float64).T[:, :, None]
        return pool.spread(fixed + (trust * (pool.depths > 0).sum(axis=0) + _PRIOR) * weights) * squares

    def estimate(self, training: Training) -> Floats:
        examples = [judged.memo(_examples) for judged in training.pools]
        features, base, labels, sizes = map(np.concatenate, zip(*examples, strict=True))
        gains = np.where(labels >= training.min_label, labels, 0) ** 2.0
        # Runs in an order of their own, so that the order in which they were given cannot change any rounding.
        order = np.argsort(features[:, 0].sum(axis=0), kind="stable")
        table = np.empty((training.n_runs, 2))
        table[order] = _minimise(features[:, :, order].reshape(len(base), -1), base, gains, sizes).T.round(6)
        return table


def _ingredients(pool: Pool) -> tuple[Floats, Floats]:
    """Squared information for each entry, and the default's weights. The more runs, the less their scores count."""
    adaptive = Adaptive(pool, np.ones(pool.n_runs))
    score_share = 0.2 + 0.6 / np.maximum((pool.depths > 0).sum(axis=0), 2)
    return adaptive.squared_information(pool.spread(score_share)), adaptive.shared(adaptive.weights)


class _Examples(NamedTuple):
    features: Floats  # documents × 2 × runs
    base: Floats  # for each document, the part of its squared score that is not learned
    labels: Ints
    sizes: Ints  # documents in each query


def _examples(judged: JudgedPool) -> _Examples:
    pool = judged.pool
    squares, weights = _ingredients(pool)
    default = pool.sum(pool.spread(weights) * squares)
    top = rank_order(pool.query, [default], pool.docnos_at, _TRAINING_DEPTH)
    plain = pool.dense(squares, 0.0)[:, top].T
    scaled = plain * (weights * (pool.depths > 0).sum(axis=0)).T[pool.query[top]]
    sizes = np.minimum(pool.sizes, _TRAINING_DEPTH)
    return _Examples(np.stack([plain, scaled], axis=1), _PRIOR * default[top], judged.labels[top], sizes)


def _minimise(features: Floats, base: Floats, gains: Floats, sizes: Ints) -> Floats:
    """Weights ≥ 0 for a convex loss: the softmax of each relevant document against its query's other documents."""
    from scipy.optimize import minimize

    query = np.repeat(np.arange(len(sizes)), sizes)
    totals = np.bincount(query, gains)
    if not totals.any():
        return np.zeros((2, features.shape[1] // 2))
    # A query with many relevant documents counts for more, but not in proportion.
    masses = totals**0.25
    targets = gains * (masses / np.maximum(totals, 1))[query] / masses[totals > 0].mean()
    irrelevant, starts = gains == 0, offsets_of(sizes)[:-1]

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = features @ weights + base
        logits = np.maximum(logits - np.maximum.reduceat(logits, starts)[query], -500)
        odds = np.exp(logits)
        rivals = odds + np.bincount(query, odds * irrelevant)[query]
        shares = targets / rivals
        slopes = odds * (shares + irrelevant * np.bincount(query, shares)[query]) - targets
        spread = (weights.reshape(2, -1) - weights.reshape(2, -1).mean(axis=1, keepdims=True)).ravel()
        value = targets @ (np.log(rivals) - logits) + _PENALTY * spread @ spread
        return float(value), slopes @ features + 2 * _PENALTY * spread

    start = np.full(features.shape[1], 4 / features.shape[1])
    options = {"maxiter": 200, "ftol": 1e-8}
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(start), options=options)
    return np.asarray(best.x).reshape(2, -1)
