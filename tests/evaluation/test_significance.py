"""The tests of significance, against SciPy, naive references and their promised levels."""

import itertools

import numpy as np
import pytest
from samples import campaign
from scipy import stats

import orf_ir
from orf_ir.evaluation import significance

FIRST, SECOND = np.triu_indices(4, 1)


def systems(seed, n_topics, n_systems=4, gap=0.03):
    """Systems × one measure × topics."""
    random = np.random.default_rng(seed)
    effects = gap * np.arange(n_systems)[:, None]
    values = random.random(n_topics) + random.normal(effects, 0.1, (n_systems, n_topics))
    return values[:, None]


def p_values(values, **options):
    return significance.Testing.of(**options).p_values(values, *np.triu_indices(len(values), 1))


def test_t_and_tukey_are_scipys():
    values = systems(0, 30)
    rows = values[:, 0]
    paired = stats.ttest_rel(rows[FIRST], rows[SECOND], axis=1).pvalue
    assert p_values(values).p[0] == pytest.approx(paired)
    tukey = stats.tukey_hsd(*rows).pvalue[FIRST, SECOND]
    assert p_values(values, test="tukey").p[0] == pytest.approx(tukey)


def test_tukey_among_many_runs_is_interpolated_closely():
    values = systems(0, 30, 15, 0.02)
    expected = stats.tukey_hsd(*values[:, 0]).pvalue[np.triu_indices(15, 1)]
    assert p_values(values, test="tukey").p[0] == pytest.approx(expected, abs=1e-7)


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


def test_randomised_tests_count_the_t_statistics_of_all_sign_flips():
    values = systems(0, 8, gap=0.05)
    differences = values[FIRST, 0] - values[SECOND, 0]
    signs = np.array(list(itertools.product([-1, 1], repeat=8)))
    flipped = np.abs(stats.ttest_1samp(signs[:, None] * differences, 0, axis=2).statistic)
    observed = flipped[-1] - 1e-9

    single = [(flipped[:, pair] >= observed[pair]).mean() for pair in range(6)]
    largest = [(flipped.max(axis=1) >= observed[pair]).mean() for pair in range(6)]
    step_down = np.zeros(6)
    for pair in np.argsort(-observed):
        no_stronger = flipped[:, observed <= observed[pair]]
        step_down[pair] = max(step_down.max(), (no_stronger.max(axis=1) >= observed[pair]).mean())

    found = p_values(values, test="randomisation")
    assert found.p[0] == pytest.approx(single)
    assert found.corrected[0] == pytest.approx(step_down)
    assert p_values(values, test="tukey-paired").corrected[0] == pytest.approx(largest)
    holm = p_values(values, test="randomisation", correction="holm").corrected[0]
    assert holm == pytest.approx(significance.corrected(np.array(single), "holm"))


@pytest.mark.parametrize(("n_topics", "gap"), [(200, 0.01), (2000, 0.003)])
def test_with_many_topics_the_randomisation_test_is_near_the_t_test(n_topics, gap):
    values = systems(0, n_topics, gap=gap)
    drawn = p_values(values, test="randomisation", permutations=20_000)
    assert drawn.p == pytest.approx(p_values(values).p, abs=0.02)


@pytest.mark.parametrize("test", ["randomisation", "tukey-paired"])
def test_twelve_runs_can_be_told_apart_on_ten_topics(test):
    runs, qrels = campaign(0, noises=np.geomspace(0.2, 20, 12), n_queries=10)
    assert orf_ir.leaderboard(runs, qrels, "AP", test=test).pairs["significant"].sum() >= 10


@pytest.mark.parametrize(
    ("n_topics", "options", "said"),
    [
        (10, {"correction": "holm"}, "10 topics are too few for any of 66 pairs.*correction max"),
        (5, {}, "5 topics are too few"),
        (20, {"permutations": 10}, "10 permutations are too few"),
    ],
)
def test_a_test_that_cannot_reach_its_level_says_so(n_topics, options, said):
    runs, qrels = campaign(0, noises=range(1, 13), n_queries=n_topics)
    with pytest.warns(orf_ir.Note, match=said):
        orf_ir.leaderboard(runs, qrels, "AP", test="randomisation", **options)


def test_the_max_correction_needs_permutations():
    with pytest.raises(orf_ir.InputError, match="use the test randomisation"):
        significance.Testing.of("t", "max")


def families_of_equal_systems(random):
    """Eight equally good systems, of which six are near copies, as in a real campaign."""
    shared = random.normal(0, 0.1, 25)
    copies = shared + random.normal(0, 0.01, (6, 25))
    others = random.normal(0, 0.15, (2, 25))
    return (random.random(25) + np.vstack([copies, others]))[:, None]


@pytest.mark.parametrize(
    "options",
    [
        *({"correction": correction} for correction in ("holm", "bonferroni", "bh")),
        {"test": "randomisation", "permutations": 199},
        {"test": "randomisation", "permutations": 999, "correction": "holm"},
        {"test": "tukey-paired", "permutations": 199},
    ],
    ids=str,
)
def test_on_equal_correlated_systems_a_test_holds_its_level_over_all_pairs(options):
    assert p_values(systems(0, 25, 3, gap=0.2), **options).corrected.min() < 0.05
    random = np.random.default_rng(0)
    boards = (families_of_equal_systems(random) for _ in range(600))
    false_alarms = sum(p_values(board, **options).corrected.min() < 0.05 for board in boards)
    assert false_alarms <= stats.binom.ppf(0.99, 600, 0.05)


def test_tukeys_test_holds_its_level_too():
    random = np.random.default_rng(0)
    testing = significance.Testing.of("tukey")
    false_alarms = 0
    for _ in range(100):
        board = families_of_equal_systems(random)
        means = board[:, 0].mean(axis=1)
        widest = testing.p_values(board, means.argmax(keepdims=True), means.argmin(keepdims=True))
        false_alarms += widest.corrected.item() < 0.05
    assert false_alarms <= stats.binom.ppf(0.99, 100, 0.05)


RUNS, QRELS = campaign(0, noises=(3, 0.5, 0.52))


@pytest.mark.parametrize(
    ("test", "theirs", "error"), [("t", "student", 1e-9), ("randomisation", "fisher", 0.02)]
)
def test_p_values_are_those_of_ranx(test, theirs, error):
    ranx = pytest.importorskip("ranx.statistical_tests")
    board = orf_ir.leaderboard(RUNS, QRELS, "AP", test=test)
    for pair in board.pairs.itertuples():
        sides = (
            board.per_query.loc[name, "AP"].to_numpy().copy() for name in (pair.first, pair.second)
        )
        function = (
            ranx.paired_student_t_test if theirs == "student" else ranx.fisher_randomization_test
        )
        assert pair.p == pytest.approx(
            function(*sides, *[10_000] * (theirs == "fisher"))[0], abs=error
        )


def test_a_table_names_the_correction_of_every_column_of_p_values():
    comparison = orf_ir.compare(*campaign(0), fuse=False, test="randomisation")
    assert "Westfall-Young" in comparison.notes[0]
    assert "The correction of p (t): Holm." in comparison.notes
