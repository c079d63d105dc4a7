"""The thesis's Table 7.1: a claimed property holds, and an unclaimed one has a counterexample."""

import math
from itertools import pairwise

import numpy as np
import pytest
from samples import UNTRAINED, random_runs, values

from orf_ir.fusion.method import Property
from orf_ir.fusion.registry import all_methods


def breaks_monotonicity(method, seed):
    runs = random_runs(seed, 2 + seed % 3, n_queries=1, n_docs=6, full=seed % 2 == 0)
    before, scores = values(runs, method), runs[0]["1"]
    for lower, higher in pairwise(sorted(scores, key=scores.get)):
        swapped = {"1": scores | {lower: scores[higher], higher: scores[lower]}}
        if values([swapped, *runs[1:]], method)["1", lower] <= before["1", lower]:
            return True
    return False


def breaks_dependence(method, seed):
    runs = random_runs(seed, 1 + seed % 3, ties=seed % 2 == 0)
    bend = 2 if seed < 10 else -2
    copy = {
        qid: {doc: math.exp(bend * score) / bend for doc, score in scores.items()}
        for qid, scores in runs[0].items()
    }
    return values([*runs, copy], method) != pytest.approx(values(runs, method), abs=1e-9)


def breaks_cancellation(method, seed):
    (run,) = random_runs(seed, 1, n_queries=1)
    reverse = {"1": {doc: math.exp(-score) for doc, score in run["1"].items()}}
    return np.ptp(list(values([run, reverse], method).values())) > 1e-9


CHECKS = {
    Property.MONOTONICITY: breaks_monotonicity,
    Property.DEPENDENCE: breaks_dependence,
    Property.CANCELLATION: breaks_cancellation,
}


@pytest.mark.parametrize("claim", Property)
@pytest.mark.parametrize("method", UNTRAINED)
def test_a_property_holds_if_and_only_if_it_is_claimed(method, claim):
    claimed = claim in all_methods()[method].properties
    assert any(CHECKS[claim](method, seed) for seed in range(20 if claimed else 400)) != claimed


@pytest.mark.parametrize("method", ["max", "min"])
def test_max_and_min_ignore_exact_copies(method):
    runs = random_runs(0)
    assert values([*runs, runs[0]], method) == values(runs, method)


@pytest.mark.parametrize("method", ["oiq", "uir", "copeland"])
@pytest.mark.parametrize("seed", range(5))
def test_the_counting_methods_are_weakly_monotone(method, seed):
    runs = random_runs(seed, n_queries=1)
    before, scores = values(runs, method), runs[0]["1"]
    for doc in scores:
        raised = {"1": scores | {doc: scores[doc] + 1}}
        assert values([raised, *runs[1:]], method)["1", doc] >= before["1", doc]
