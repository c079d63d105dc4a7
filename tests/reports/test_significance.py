import itertools

import numpy as np
import pytest
from scipy import stats

from orf_ir.evaluation import significance

FIRST, SECOND = np.triu_indices(4, 1)


def systems(seed, n_topics, n_systems=4, gap=0.03):
    random = np.random.default_rng(seed)
    values = random.random(n_topics) + random.normal(
        gap * np.arange(n_systems)[:, None], 0.1, (n_systems, n_topics)
    )
    return values[:, None]


def p_values(values, **options):
    return significance.Testing.of(**options).p_values(values, *np.triu_indices(len(values), 1))


def test_t_and_tukey_are_scipys():
    values = systems(0, 30)
    rows = values[:, 0]
    assert p_values(values).p[0] == pytest.approx(
        stats.ttest_rel(rows[FIRST], rows[SECOND], axis=1).pvalue
    )
    assert p_values(values, test="tukey").p[0] == pytest.approx(
        stats.tukey_hsd(*rows).pvalue[FIRST, SECOND]
    )


def test_tukey_among_many_runs_is_interpolated_closely():
    values = systems(0, 30, 15, 0.02)
    expected = stats.tukey_hsd(*values[:, 0]).pvalue[np.triu_indices(15, 1)]
    assert p_values(values, test="tukey").p[0] == pytest.approx(expected, abs=1e-7)


def test_the_randomisation_test_counts_sign_flips():
    values = systems(0, 8)
    differences, signs = (
        values[FIRST, 0] - values[SECOND, 0],
        np.array(list(itertools.product([-1, 1], repeat=8))),
    )
    exact = (np.abs(signs @ differences.T) >= np.abs(differences.sum(axis=1)) - 1e-9).mean(axis=0)
    assert p_values(values, test="randomisation").p[0] == pytest.approx(exact)
    for many in (systems(0, 200, gap=0.01), systems(0, 2000, gap=0.003)):
        assert p_values(many, test="randomisation").p == pytest.approx(p_values(many).p, abs=0.02)


@pytest.mark.parametrize(
    ("correction", "expected"),
    [
        ("holm", [0.09, 0.04, 0.09, 0.6]),
        ("bonferroni", [0.16, 0.04, 0.12, 1]),
        ("bh", [0.16 / 3, 0.04, 0.16 / 3, 0.6]),
        ("none", [0.04, 0.01, 0.03, 0.6]),
    ],
)
def test_corrections(correction, expected):
    assert significance.corrected(np.array([0.04, 0.01, 0.03, 0.6]), correction) == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    "options",
    [
        *({"correction": correction} for correction in ("holm", "bonferroni", "bh")),
        {"test": "randomisation", "permutations": 400},
        {"test": "tukey"},
        {"test": "tukey-paired"},
    ],
    ids=str,
)
def test_with_shuffled_labels_a_family_of_tests_rejects_at_its_nominal_rate_or_less(options):
    random, values = np.random.default_rng(0), systems(0, 25, 3, gap=0.2)
    assert p_values(values, **options).corrected.min() < 0.1
    trials = 60 if "tukey" in options.get("test", "") else 300
    rejected = sum(
        p_values(random.permuted(values, axis=0), **options).corrected.min() < 0.05
        for _ in range(trials)
    )
    assert rejected <= stats.binom.ppf(0.99, trials, 0.05)
