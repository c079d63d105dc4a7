from itertools import pairwise

import numpy as np
import pytest

from orf_ir import InputError
from orf_ir.information import dominance
from orf_ir.information.rankings import Rankings


def sample(seed, n_runs, sizes):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, rng.choice([3, 50, 10**6]), (sum(sizes), n_runs)).astype(float)
    values[rng.random(values.shape) < rng.choice([0, 0.3, 0.8])] = np.nan
    blocks = np.split(np.nan_to_num(values, nan=-1), np.cumsum(sizes)[:-1])
    return Rankings.from_values(values, np.array(sizes)), blocks, rng


def margins(block, weights):
    return sum(
        weight * np.sign(column[:, None] - column)
        for weight, column in zip(weights, block.T, strict=True)
    )


CASES = [(seed, seed % 6 + 1, [1, 64, 7, 65, 30]) for seed in range(24)] + [
    (1, 70, [40]),
    (2, 3, [2200, 5]),
]


@pytest.mark.parametrize("threads", [False, True])
@pytest.mark.parametrize(("seed", "n_runs", "sizes"), CASES)
def test_counts_equal_the_naive_ones(monkeypatch, seed, n_runs, sizes, threads):
    if threads:
        monkeypatch.setattr(dominance, "_DOCUMENTS_WORTH_THREADS", 0)
        monkeypatch.setenv("ORF_IR_THREADS", "3")
    signals, blocks, rng = sample(seed, n_runs, sizes)
    at_least = [(block[None] >= block[:, None]).all(axis=2) for block in blocks]
    assert list(dominance.count_above(signals)) == [
        n for matrix in at_least for n in matrix.sum(axis=1)
    ]
    assert list(dominance.count_below(signals)) == [
        n for matrix in at_least for n in matrix.sum(axis=0)
    ]

    counted = rng.random(sum(sizes)) < 0.5
    masks = np.split(counted, np.cumsum(sizes)[:-1])
    expected = [
        n for matrix, mask in zip(at_least, masks, strict=True) for n in matrix[:, mask].sum(axis=1)
    ]
    assert list(dominance.count_above(signals, counted)) == expected

    for tenths in (np.ones(n_runs), np.append(rng.integers(0, 4, n_runs - 1), 3)):
        expected = [n for block in blocks for n in np.sign(margins(block, tenths)).sum(axis=1)]
        assert list(dominance.wins_less_losses(signals, tenths / 10)) == expected


@pytest.mark.parametrize("seed", range(12))
def test_no_item_loses_a_majority_to_the_next(seed):
    signals, (block,), rng = sample(seed, 5, [41])
    weights = rng.integers(1, 4, 5).astype(float)
    order = dominance.sort_by_majority(signals, weights, rng.permutation(41))
    assert sorted(order) == list(range(41))
    assert all(margins(block, weights)[earlier, later] >= 0 for earlier, later in pairwise(order))


def test_sums_do_not_depend_on_the_order_of_signals():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 9)) * 10.0 ** rng.integers(-3, 3, (200, 9))
    sums = [
        (signals := Rankings.from_values(rng.permuted(values, axis=1))).sum(signals.scores)
        for _ in range(3)
    ]
    assert list(sums[0]) == list(sums[1]) == list(sums[2])
    assert sums[0] == pytest.approx(values.sum(axis=1), abs=1e-10)


def test_a_sample_past_the_limit_is_refused_unless_it_has_two_signals(monkeypatch):
    monkeypatch.setattr(dominance, "MOST_FOR_UNANIMITY", 10)
    assert dominance.count_above(Rankings.from_values(np.ones((11, 2))))[0] == 11
    with pytest.raises(InputError, match=r"limit of 10 .*oiq_copula"):
        dominance.count_above(Rankings.from_values(np.ones((11, 3))))
