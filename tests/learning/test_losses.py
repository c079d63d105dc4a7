"""The losses against their formulas, and their gradients against finite differences."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from orf_ir.fusion.losses import LogisticLoss, SoftmaxLoss

RANDOM = np.random.default_rng(0)
FEATURES, BASE, WEIGHTS = RANDOM.random((7, 4)), RANDOM.random(7), RANDOM.random(4)
SCORES = FEATURES @ WEIGHTS + BASE
GAINS = np.array([1.0, 0, 0, 2, 0, 1, 0])
QUERY = np.array([0, 0, 0, 1, 1, 1, 1])


def assert_value_and_gradient(loss, parameters, expected):
    value, gradient = loss(parameters)
    assert value == pytest.approx(expected)
    assert gradient == pytest.approx(approx_fprime(parameters, lambda x: loss(x)[0]), abs=1e-5)


def test_softmax_loss():
    masses = np.array([1, 3]) ** 0.25 / np.mean(np.array([1, 3]) ** 0.25)
    expected = 0
    for document in np.flatnonzero(GAINS):
        same_query = np.equal(QUERY, QUERY[document])
        rivals = np.exp(SCORES[same_query & (GAINS == 0)] - SCORES[document]).sum()
        importance = masses[QUERY[document]] * GAINS[document] / GAINS[same_query].sum()
        expected += importance * np.log(1 + rivals)
    loss = SoftmaxLoss(FEATURES, BASE, GAINS, np.bincount(QUERY))
    assert_value_and_gradient(loss, WEIGHTS, expected)


def test_logistic_loss():
    common, own = -0.4, np.array([0.3, -0.2])
    chances = 1 / (1 + np.exp(-(SCORES / 2 + common + own[QUERY])))
    expected = -np.log(np.where(GAINS > 0, chances, 1 - chances)).sum() + np.sum(own**2) / 2
    loss = LogisticLoss(FEATURES, BASE, GAINS > 0, QUERY, slope=0.5)
    assert_value_and_gradient(loss, np.array([*WEIGHTS, common, *own]), expected)
