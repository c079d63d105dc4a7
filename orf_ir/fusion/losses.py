"""The convex losses from which oiq_learned gets its weights. docs/learning.md has the equations.

In both, a document's score is `features @ weights + base`.
"""

from typing import Protocol

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints, offsets_of

_LEAST_LOGIT = -500  # Below this, the exponential would underflow.


class Loss(Protocol):
    """A function of the weights, followed by `n_intercepts` more parameters of its own."""

    n_intercepts: int

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        """The loss and its gradient."""


class SoftmaxLoss:
    """Sets each relevant document against all the other documents of its query that are not.

    Args:
        features: documents × weights, query by query.
        base: each document's score before any weight is learned.
        gains: each relevant document's label, and 0 for the others.
        sizes: the number of documents of each query.
    """

    n_intercepts = 0

    def __init__(self, features: Floats, base: Floats, gains: Floats, sizes: Ints) -> None:
        self._features = features
        self._base = base
        self._irrelevant = gains == 0
        self._query = np.repeat(np.arange(len(sizes)), sizes)
        self._starts = offsets_of(sizes)[:-1]
        # A query with many relevant documents counts for more, but not in proportion.
        totals = np.bincount(self._query, gains)
        masses = totals**0.25
        scales = masses / np.maximum(totals, 1)
        self._importance = gains * scales[self._query] / masses[totals > 0].mean()

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        logits = self._features @ parameters + self._base
        logits -= np.maximum.reduceat(logits, self._starts)[self._query]
        logits = np.maximum(logits, _LEAST_LOGIT)
        odds = np.exp(logits)
        with_rivals = odds + self._query_total(odds * self._irrelevant)
        value = self._importance @ (np.log(with_rivals) - logits)

        pressure = self._importance / with_rivals
        as_rival = self._irrelevant * self._query_total(pressure)
        slopes = odds * (pressure + as_rival) - self._importance
        return float(value), slopes @ self._features

    def _query_total(self, values: Floats) -> Floats:
        """For each document, the sum of the values of its query."""
        return np.bincount(self._query, values).astype(np.float64)[self._query]


class LogisticLoss:
    """Predicts whether each judged document is relevant, and says nothing of the unjudged ones.

    Queries differ in how much is relevant, so each has an intercept beside the common one. Those
    have a standard normal prior, which lets a query with very few labels still teach something.

    Args:
        features: judged documents × weights.
        base: each one's score before any weight is learned.
        relevant: which of them are relevant.
        query: the number of each one's query.
        slope: what a unit of the score adds to the log odds.
    """

    def __init__(
        self, features: Floats, base: Floats, relevant: Bools, query: Ints, slope: float
    ) -> None:
        self._features = slope * features
        self._base = slope * base
        self._relevant = relevant
        self._query = query
        self.n_intercepts = 1 + len(np.bincount(query))

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        n_weights = self._features.shape[1]
        weights, common, own = np.split(parameters, [n_weights, n_weights + 1])
        log_odds = self._features @ weights + self._base + common + own[self._query]
        if_irrelevant = np.logaddexp(0, log_odds)
        value = np.sum(if_irrelevant - self._relevant * log_odds) + own @ own / 2

        errors = np.exp(log_odds - if_irrelevant) - self._relevant
        gradient = [errors @ self._features, [errors.sum()], np.bincount(self._query, errors) + own]
        return float(value), np.concatenate(gradient)


def best_weights(loss: Loss, prior: Floats, penalties: Floats) -> Floats:
    """Minimise the loss, with weights that are not negative and that stay near the prior.

    The loss grows with the evidence and the penalty does not, so thin evidence changes little.

    Args:
        loss: its weights are the runs' fixed ones, and then their adaptive ones.
        prior: the runs' shares, which sum to 1.
        penalties: the cost of leaving the prior, for the fixed and for the adaptive weights.

    Returns:
        The weights, as 2 × runs.
    """
    from scipy.optimize import minimize

    n_weights = 2 * len(prior)

    def with_penalty(parameters: Floats) -> tuple[float, Floats]:
        value, gradient = loss(parameters)
        rows = parameters[:n_weights].reshape(2, -1)
        excess = rows - rows.sum(axis=1, keepdims=True) * prior
        costs = penalties[:, np.newaxis] * excess
        gradient[:n_weights] += 2 * (costs - (costs @ prior)[:, np.newaxis]).ravel()
        return value + float(np.sum(costs * excess)), gradient

    best = minimize(
        with_penalty,
        np.concatenate([2 * prior, 2 * prior, np.zeros(loss.n_intercepts)]),
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, None)] * n_weights + [(None, None)] * loss.n_intercepts,
        options={"maxiter": 200, "ftol": 1e-8},
    )
    return np.asarray(best.x[:n_weights]).reshape(2, -1)
