"""Chapter 3 on arrays and frames. Propositions 3.2 to 3.6 are tested with the term index."""

import numpy as np
import pandas as pd
import pytest

from orf_ir import OIQ, InputError, oiq

SEEDS = pytest.mark.parametrize("seed", range(4))
IN_BITS = pytest.mark.parametrize("estimator", ["joint", "independent", "copula"])


def sample(seed, rows=60, columns=3):
    return np.random.default_rng(seed).integers(0, 6, (rows, columns)).astype(float)


def counted(reference, items):
    above = (
        (np.nan_to_num(reference, nan=-9)[None] >= np.nan_to_num(items, nan=-9)[:, None])
        .all(axis=2)
        .sum(axis=1)
    )
    return np.log2(np.where(above > 0, len(reference) / np.maximum(above, 1), len(reference) + 1))


@SEEDS
def test_joint_independent_and_grouped_estimates(seed):
    items, reference = sample(seed), sample(seed + 10, rows=25)
    items[items == 0] = reference[reference == 1] = np.nan
    for known, against in ((None, items), (reference, reference)):
        alone = [counted(against[:, [j]], items[:, [j]]) for j in range(3)]
        assert oiq(items, reference=known) == pytest.approx(counted(against, items))
        assert oiq(items, reference=known, estimator="independent") == pytest.approx(sum(alone))
        grouped = oiq(items, reference=known, groups=[[0, 2]], weights=[2, 1], threshold={1: 1.5})
        assert grouped == pytest.approx(
            2 * counted(against[:, ::2], items[:, ::2]) + alone[1] * (alone[1] >= 1.5)
        )


def test_the_copula_is_gumbels_on_the_tail_probabilities():
    grid = np.array([(x, y) for x in range(8) for y in range(8)], float)
    tails = np.log2(8 / (8 - grid))
    assert oiq(grid, estimator="copula") == pytest.approx(np.hypot(*tails.T))
    assert oiq(grid[:5], reference=grid, estimator="copula") == pytest.approx(
        np.hypot(*tails[:5].T)
    )


@SEEDS
def test_proposition_3_1_a_union_is_the_maximum_and_occurs_where_both_do(seed):
    reference, x, y = sample(seed, 400), sample(seed + 1) - 2, sample(seed + 2) - 2
    both = (
        ((reference[None] >= x[:, None]) & (reference[None] >= y[:, None])).all(axis=2).mean(axis=1)
    )
    fitted = OIQ().fit(reference)
    assert fitted.information(fitted.union(x, y)) == pytest.approx(-np.log2(both))
    np.testing.assert_array_equal(fitted.intersection(x, y), np.minimum(x, y))


@SEEDS
@IN_BITS
def test_properties_3_1_and_3_3_higher_values_and_unions_never_lose_information(seed, estimator):
    fitted, x, y = OIQ(estimator).fit(sample(seed)), sample(seed + 1), sample(seed + 2)
    assert (fitted.information(x + (y > 3)) >= fitted.information(x)).all()
    assert (fitted.information(fitted.union(x, y)) >= fitted.information(x)).all()
    assert (fitted.information(fitted.intersection(x, y)) <= fitted.information(x)).all()


@SEEDS
def test_property_3_2_more_features_never_lose_information(seed):
    assert (oiq(sample(seed)) >= oiq(sample(seed)[:, :2])).all()


def test_property_3_4_the_rarer_feature_says_more():
    reference = pd.DataFrame({"common": [1, 1, 1, 0], "rare": [1, 0, 0, 0]})
    outcomes = pd.DataFrame({"rare": [0, 1], "common": [1, 0]})
    assert oiq(outcomes, reference=reference) == pytest.approx([np.log2(4 / 3), 2])


@SEEDS
@pytest.mark.parametrize("estimator", ["joint", "copula"])
def test_property_3_5_an_increasing_function_of_a_feature_adds_nothing(seed, estimator):
    items = sample(seed)
    assert list(oiq(np.c_[items, np.exp(items[:, 0])], estimator=estimator)) == list(
        oiq(items, estimator=estimator)
    )


def test_property_3_6_many_features_give_shannons_information():
    kinds = np.repeat(np.arange(4), [1, 1, 2, 4])
    assert oiq(np.random.default_rng(0).random((4, 60))[kinds]) == pytest.approx(
        [3, 3, 2, 2, 1, 1, 1, 1]
    )


def test_property_3_7_a_feature_and_its_inverse_give_the_chance_of_equality():
    feature = sample(0)[:, 0] + 1
    assert oiq(np.c_[feature, 1 / feature]) == pytest.approx(
        -np.log2((feature == feature[:, None]).mean(axis=1))
    )


def test_dates_directions_categories_and_missing_values():
    frame = pd.DataFrame(
        {
            "date": pd.to_datetime(["2020-01-01", None, "1900-01-01", "2024-01-01"], utc=True),
            "price": pd.array([5, 1, None, 9], "Int64"),
            "grade": pd.Categorical(["low", "high", None, "low"], ["low", "high"], ordered=True),
        }
    )
    for name, above in {"date": [2, 4, 3, 1], "price": [2, 1, 4, 3], "grade": [3, 1, 4, 3]}.items():
        flipped = ["price"] if name == "price" else []
        assert oiq(frame[[name]], lower_is_better=flipped) == pytest.approx(
            np.log2(4 / np.array(above))
        )
    union = OIQ(lower_is_better=["price"]).union(frame[:2], frame[2:])
    assert (list(union["price"]), list(union["date"].dt.year)) == ([5, 1], [2020, 2024])


@pytest.mark.parametrize("estimator", ["joint", "independent", "copula", "adaptive"])
def test_samples_are_independent_of_each_other(estimator):
    items, by = sample(0), np.arange(60) % 4
    items[by == 1, 0] = items[by == 2] = np.nan
    together = oiq(items, by=by, estimator=estimator)
    for label in range(4):
        assert list(together[by == label]) == list(oiq(items[by == label], estimator=estimator))


def test_additivity_sums_over_pieces():
    assert OIQ().fit([1, 2, 3, 4]).additive([4, 3, 4], ["a", "b", "a"]).to_dict() == {
        "a": 4,
        "b": 1,
    }


@pytest.mark.parametrize(
    ("items", "options", "cause"),
    [
        ({"when": ["2020-01-01"]}, {}, "to_datetime"),
        ({"a": [1]}, {"lower_is_better": ["b"]}, "names 'b'"),
        ({"a": [1], "b": [1]}, {"groups": [["a"], ["a", "b"]]}, "two groups"),
        ({"a": [1], "b": [1]}, {"weights": {"a": 1, "b": 2}}, "counted jointly"),
        ({"a": [1], "b": [1]}, {"weights": {"a": 2}}, "counted jointly"),
        ({"a": [1]}, {"weights": [-1]}, "0 or more"),
        ({"a": [1]}, {"reference": {"b": [1]}}, "reference"),
        ({"a": [1]}, {"estimator": "best"}, "must be one of"),
        ({"a": [1]}, {"estimator": "adaptive", "threshold": 2}, "need bits"),
        ({"a": [1]}, {"by": [1, 2]}, "a label for each"),
    ],
)
def test_mistakes_are_explained(items, options, cause):
    with pytest.raises(InputError, match=cause):
        oiq(items, **options)
