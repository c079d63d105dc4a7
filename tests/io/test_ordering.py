"""The order of output, and scores that keep it."""

import numpy as np
import pytest

from orf_ir.arrays import to_texts
from orf_ir.ordering import best_first, rank_order, strictly_falling


@pytest.mark.parametrize("seed", range(20))
def test_rank_order_equals_a_plain_sort(seed):
    rng = np.random.default_rng(seed)
    query, first, second = rng.integers(0, 4, (3, 60))
    docnos = [f"d{number}" for number in rng.permutation(60)]
    expected = sorted(
        range(60), key=lambda row: (-query[row], first[row], second[row], docnos[row]), reverse=True
    )
    keys = [first.astype(float), second.astype(float)]
    assert list(rank_order(query, keys, to_texts(docnos))) == expected
    top = [
        row for group in range(4) for row in [row for row in expected if query[row] == group][:5]
    ]
    assert list(rank_order(query, keys, to_texts(docnos), depth=5)) == top
    assert list(best_first(query, keys[0])) == list(np.lexsort((-first, query)))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("seed", range(6))
def test_the_packed_sort_equals_lexsort_on_values_that_barely_differ(seed, dtype):
    rng = np.random.default_rng(seed)
    centres = [-np.inf, -1e30, -1, -0.0, 0, 1e-40, 1, 1.7e15, np.inf][seed:]
    values = (
        rng.choice(centres, 5000) * (1 + rng.integers(0, 40, 5000) * np.finfo(dtype).eps)
    ).astype(dtype)
    group = rng.integers(0, 10**seed, 5000)
    assert list(best_first(group, values)) == list(np.lexsort((-values, group)))
    for some in (values, values[:50]):
        assert list(best_first(None, some)) == list(np.argsort(-some, kind="stable"))


@pytest.mark.parametrize("choices", [[1, 2, 3], [0, 1e-45, 1], [-1, -0.0, 0, 1]])
def test_one_querys_scores_equal_those_of_a_plain_loop(choices):
    values = -np.sort(-np.random.default_rng(0).choice(np.array(choices, float), 30))
    expected = [np.float32(values[0])]
    for value in values[1:]:
        next_below = np.nextafter(expected[-1], np.float32(-np.inf))
        expected.append(min(np.float32(value), next_below))
    assert list(strictly_falling(None, values)) == expected
    assert list(strictly_falling(np.zeros(30, int), values)) == expected


def test_colliding_scores_step_down_one_float32_at_a_time():
    values = np.array([np.inf, 3e9, 3e9, 1, 1 - 1e-12, 0, 0, -0.0, -1, -1, -np.inf, -np.inf, 5])
    scores = strictly_falling(np.array([0] * 12 + [1]), values).astype(np.float32)
    assert np.isfinite(scores).all()
    assert (np.diff(scores[:12]) < 0).all()
    assert list(scores[[1, 3, 5, 8, 12]]) == [3e9, 1, 0, -1, 5]
    assert scores[2] == np.nextafter(np.float32(3e9), np.float32(0))
