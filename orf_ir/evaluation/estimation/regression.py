"""Bayesian regression with some weights that all topics share and some that each has of its own.

Every weight has a standard normal prior, so the scale of a feature is its prior's deviation. Given
the shared weights, the topics are independent. Each is therefore solved on its own, and the time
grows with the number of topics.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from orf_ir.arrays import Bools, Floats
from orf_ir.messages import progress

_ROUNDS = 6  # Expectation propagation has settled by then.
_LEAST_PRECISION = 1e-9


class Design(NamedTuple):
    """Rows of one topic. Their values are `offset + shared @ weights + own @ own_weights`."""

    offset: Floats
    shared: Floats
    own: Floats


class Gaussians(NamedTuple):
    """A normal distribution for each row."""

    mean: Floats
    precision: Floats


class TopicPosterior(NamedTuple):
    """Given the shared weights w, a topic's own have the mean `centre - slope @ w`."""

    centre: Floats
    slope: Floats
    covariance: Floats

    def draw(self, shared_weights: Floats, rng: np.random.Generator) -> Floats:
        """The topic's own weights, for each column of shared weights."""
        noise = paired_normals(rng, len(self.centre), shared_weights.shape[1])
        means = self.centre[:, np.newaxis] - self.slope @ shared_weights
        return means + np.linalg.cholesky(self.covariance) @ noise


@dataclass(frozen=True)
class Posterior:
    """The mean and covariance of the shared weights, and the posterior of each topic's own."""

    mean: Floats
    covariance: Floats
    topics: list[TopicPosterior]

    def draw_shared(self, n_draws: int, rng: np.random.Generator) -> Floats:
        """Weights × draws."""
        noise = paired_normals(rng, len(self.mean), n_draws)
        return self.mean[:, np.newaxis] + np.linalg.cholesky(self.covariance) @ noise

    def of_rows(self, design: Design, topic: TopicPosterior) -> Gaussians:
        """The posterior of each row's value."""
        shared = design.shared - design.own @ topic.slope
        mean = design.offset + shared @ self.mean + design.own @ topic.centre
        shared_variance = np.sum(shared @ self.covariance * shared, axis=1)
        own_variance = np.sum(design.own @ topic.covariance * design.own, axis=1)
        return Gaussians(mean, 1 / (shared_variance + own_variance))


def paired_normals(rng: np.random.Generator, n_rows: int, n_draws: int) -> Floats:
    """Standard normal draws in opposite pairs, whose errors in a mean mostly cancel."""
    half = rng.standard_normal((n_rows, n_draws // 2), np.float32)
    return np.hstack([half, -half])


def fit_linear(designs: Sequence[Design], observations: Sequence[Gaussians]) -> Posterior:
    """The exact posterior, where each row's value is observed with normal noise."""
    n_shared = designs[0].shared.shape[1]
    own_prior = np.eye(designs[0].own.shape[1])
    unobserved = TopicPosterior(
        np.zeros(len(own_prior)), np.zeros((len(own_prior), n_shared)), own_prior
    )
    precision = np.eye(n_shared)
    evidence = np.zeros(n_shared)
    topics = []
    for design, observed in zip(designs, observations, strict=True):
        if not len(design.offset):
            topics.append(unobserved)
            continue
        target = observed.mean - design.offset
        weighted_own = design.own.T * observed.precision
        weighted_shared = design.shared.T * observed.precision
        covariance = np.linalg.inv(own_prior + weighted_own @ design.own)
        coupling = weighted_own @ design.shared
        topic = TopicPosterior(
            covariance @ (weighted_own @ target), covariance @ coupling, covariance
        )
        topics.append(topic)
        # What the topic's own weights can explain says nothing about the shared ones.
        precision += weighted_shared @ design.shared - coupling.T @ topic.slope
        evidence += weighted_shared @ target - coupling.T @ topic.centre
    covariance = np.linalg.inv(precision)
    return Posterior(covariance @ evidence, covariance, topics)


def fit_probit(designs: Sequence[Design], outcomes: Sequence[Bools]) -> Posterior:
    """The approximate posterior, where a row succeeds if its value plus unit noise is positive.

    This is expectation propagation. Each outcome is replaced by a normal observation that has the
    same effect on its row's mean and variance, given what all the other outcomes say.
    """
    observations = [
        _as_normal(outcome, Gaussians(design.offset, np.ones(len(outcome))))
        for design, outcome in zip(designs, outcomes, strict=True)
    ]
    posterior = fit_linear(designs, observations)
    for _ in progress(range(_ROUNDS - 1), "fitting"):
        for place, (design, outcome) in enumerate(zip(designs, outcomes, strict=True)):
            if len(outcome):
                rows = posterior.of_rows(design, posterior.topics[place])
                observations[place] = _as_normal(outcome, _without(rows, observations[place]))
        posterior = fit_linear(designs, observations)
    return posterior


def _without(posterior: Gaussians, observation: Gaussians) -> Gaussians:
    """What is known of each row without its own observation: the cavity distribution."""
    precision = posterior.precision - observation.precision
    evidence = posterior.precision * posterior.mean - observation.precision * observation.mean
    return Gaussians(evidence / precision, precision)


def _as_normal(outcome: Bools, cavity: Gaussians) -> Gaussians:
    """The normal observation that moves the cavity's mean and variance as the outcome does."""
    sign = np.where(outcome, 1.0, -1.0)
    variance = 1 / cavity.precision
    deviation = np.sqrt(1 + variance)
    margin = sign * cavity.mean / deviation
    # These are the mean and the loss of variance of a standard normal that is cut off at -margin.
    shift = np.exp(-(margin**2) / 2 - special.log_ndtr(margin)) / np.sqrt(2 * np.pi)
    shrinkage = np.maximum(shift * (shift + margin), _LEAST_PRECISION)
    mean = cavity.mean + sign * deviation * shift / shrinkage
    return Gaussians(mean, 1 / (deviation**2 / shrinkage - variance))
