"""The regressions behind `estimate`, against naive solutions with every weight in one matrix."""

import numpy as np
import pytest
from scipy import linalg, stats

from orf_ir.evaluation.estimation.regression import Design, Gaussians, fit_linear, fit_probit

SIZES = (6, 0, 4)


def random_designs(rng):
    return [
        Design(rng.normal(size=size) / 2, rng.normal(size=(size, 3)), rng.normal(size=(size, 2)))
        for size in SIZES
    ]


def as_one_matrix(designs):
    shared = np.vstack([design.shared for design in designs])
    own = linalg.block_diag(*(design.own for design in designs))
    return np.concatenate([design.offset for design in designs]), np.hstack([shared, own])


def row_moments(posterior, designs):
    rows = [posterior.of_rows(*pair) for pair in zip(designs, posterior.topics, strict=True)]
    means, precisions = map(np.concatenate, zip(*rows, strict=True))
    return means, 1 / precisions


def test_solving_topic_by_topic_is_exact_and_so_are_its_draws():
    rng = np.random.default_rng(0)
    designs = random_designs(rng)
    observed = [Gaussians(rng.normal(size=size), rng.uniform(0.5, 2, size)) for size in SIZES]
    offset, matrix = as_one_matrix(designs)
    targets, precisions = map(np.concatenate, zip(*observed, strict=True))
    covariance = np.linalg.inv(np.eye(9) + matrix.T * precisions @ matrix)
    mean = covariance @ matrix.T @ (precisions * (targets - offset))

    posterior = fit_linear(designs, observed)
    means, variances = row_moments(posterior, designs)
    assert means == pytest.approx(offset + matrix @ mean)
    assert variances == pytest.approx(np.diag(matrix @ covariance @ matrix.T))

    shared = posterior.draw_shared(100_000, rng)
    draws = np.vstack([shared, *(topic.draw(shared, rng) for topic in posterior.topics)])
    assert draws.mean(axis=1) == pytest.approx(mean, abs=1e-6)
    assert np.cov(draws) == pytest.approx(covariance, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_expectation_propagation_is_close_to_importance_sampling(seed):
    rng = np.random.default_rng(seed)
    designs = random_designs(rng)
    outcomes = [rng.random(size) < 0.5 for size in SIZES]
    offset, matrix = as_one_matrix(designs)
    values = offset + rng.normal(size=(300_000, 9)) @ matrix.T
    signs = np.where(np.concatenate(outcomes), 1, -1)
    likelihoods = stats.norm.cdf(signs * values).prod(axis=1)
    mean = np.average(values, axis=0, weights=likelihoods)
    variance = np.average((values - mean) ** 2, axis=0, weights=likelihoods)

    means, variances = row_moments(fit_probit(designs, outcomes), designs)
    assert means == pytest.approx(mean, abs=0.08)
    assert variances == pytest.approx(variance, rel=0.15)
