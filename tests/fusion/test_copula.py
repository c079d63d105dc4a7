"""The default method."""

import numpy as np
import pandas as pd
import pytest
from samples import campaign, orders, random_runs, ranking, values
from scipy.stats import rankdata

import orf_ir
from orf_ir.information.copula import Adaptive
from orf_ir.information.rankings import Rankings


def naive(lists):
    """The formulas of docs/copula.md for one query, with dense matrices."""
    docs = sorted({doc for scores in lists for doc in scores})
    by_rank, by_score, squares = np.zeros((3, len(lists), len(docs)))
    for run, scores in enumerate(lists):
        at, raw = [docs.index(doc) for doc in scores], np.array(list(scores.values()))
        size, share = (
            max(2000, 2 * len(raw)),
            (0.65 if len(lists) == 2 else 0.4) * len(raw) / (len(raw) + 20),
        )
        by_rank[run, at] = np.log((size + 2) / (rankdata(-raw) + 2)) / np.log((size + 2) / 3)
        by_score[run, at] = (raw - raw.min()) / np.ptp(raw) if np.ptp(raw) else by_rank[run, at]
        squares[run] = ((1 - share) * by_rank[run] + share * by_score[run]) ** 2
    roots, centring = np.sqrt(by_rank), (min(map(len, lists)) / len(docs)) ** 8
    similarity = cosines(roots - centring * roots.mean(axis=1, keepdims=True))
    single = 1 / (similarity**9).sum(axis=1)
    unique = single / (similarity**3 @ single)
    independence = unique * (1 - similarity**3)
    agreement = (cosines((by_rank + by_score) ** 2) * independence).sum(axis=1) / independence.sum(
        axis=1
    )
    weights = unique * (agreement + 0.03) ** (1.5 * unique.sum() ** 4 / (unique.sum() ** 4 + 5**4))
    return dict(zip(docs, np.sqrt(weights @ squares / weights.sum()), strict=True))


def cosines(rows):
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return (units @ units.T).clip(0)


@pytest.mark.parametrize("seed", range(8))
def test_values_equal_the_naive_ones(seed):
    runs = random_runs(seed, n_runs=2 + seed, n_queries=4, n_docs=40, ties=seed % 2 == 0)
    # One query is long among short ones, so that it spans several tiles.
    for index, run in enumerate(runs):
        run["5"] = random_runs(seed + index, 1, 1, n_docs=1500, full=index == 0)[0]["1"]
    expected = {
        (qid, doc): value
        for qid in runs[0]
        for doc, value in naive([run[qid] for run in runs]).items()
    }
    assert values(runs, "oiq_copula") == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (3.7, -12), (1e-3, 1)])
@pytest.mark.parametrize("seed", range(6))
def test_a_rescaled_copy_changes_nothing(seed, scale, shift):
    runs = random_runs(seed, n_runs=1 + seed % 3, n_docs=30, ties=seed % 2 == 0)
    runs.append(
        {qid: {doc: score**3 for doc, score in docs.items()} for qid, docs in runs[0].items()}
    )
    copy = {
        qid: {doc: scale * score + shift for doc, score in docs.items()}
        for qid, docs in runs[0].items()
    }
    pd.testing.assert_frame_equal(
        orf_ir.fuse([copy, *runs, copy]), orf_ir.fuse(runs), check_exact=True
    )


@pytest.mark.parametrize("seed", range(6))
def test_at_fixed_weights_a_rising_document_never_scores_lower(seed):
    rng = np.random.default_rng(seed)
    scores = np.where(rng.random((15, 3)) < 0.3, np.nan, rng.normal(size=(15, 3)))

    def squares(matrix):
        signals = Rankings.from_values(matrix)
        return signals.dense(Adaptive(signals, np.ones(3)).squares, 0.0)

    for item in range(15):
        raised = scores.copy()
        raised[item, 0] = np.nan_to_num(scores[item, 0], nan=-4) + rng.exponential()
        assert (squares(raised)[:, item] >= squares(scores)[:, item]).all()


def test_runs_that_share_no_document_interleave():
    assert orders(orf_ir.fuse([ranking("a", "b", "c"), ranking("x", "y", "z")])) == {
        "1": list("xaybzc")
    }


def test_a_short_run_is_heard_beside_a_deep_one():
    deep = ranking(*(f"d{number}" for number in range(1000)))
    order = orders(orf_ir.fuse([deep, ranking("d5", "new", "d900")]))["1"]
    assert order[0] == "d5"
    assert max(order.index("new"), order.index("d900")) < order.index("d500")


@pytest.mark.parametrize("others", [1, 2])
def test_a_lone_hit_is_not_buried(others):
    deep = [ranking(*(f"{run}-{number}" for number in range(1000))) for run in range(others)]
    assert orders(orf_ir.fuse([ranking("kohlrabi"), *deep]))["1"].index("kohlrabi") <= others


def test_two_alike_runs_do_not_outvote_a_third():
    shared = [f"d{number}" for number in range(100)]
    runs = [
        ranking(*shared),
        ranking(*shared[:5], *shared[:4:-1]),
        ranking(*(f"s{number}" for number in range(100))),
    ]
    assert sum(docno[0] == "s" for docno in orders(orf_ir.fuse(runs))["1"][:10]) >= 4
    assert not any(docno[0] == "s" for docno in orders(orf_ir.fuse(runs, "rrf"))["1"][:10])


def test_a_weight_of_zero_silences_a_run():
    runs = random_runs(0, full=True)
    assert values(runs, "oiq_copula(weights=[1, 0, 1])") == pytest.approx(
        values(runs[::2], "oiq_copula")
    )


@pytest.mark.parametrize("depth", [60, 120])
def test_near_copies_of_a_weak_run_hardly_matter_even_among_rerankers(depth):
    runs, qrels = campaign(0, noises=(0.7, 0.7, 3), n_queries=40, depth=depth)
    rng = np.random.default_rng(0)
    copies = {
        copy: {
            qid: {doc: s + rng.normal(0, 0.1) for doc, s in docs.items()}
            for qid, docs in runs["system2"].items()
        }
        for copy in range(5)
    }

    def kept(method):
        before, after = orf_ir.evaluate(
            [orf_ir.fuse(given, method) for given in (runs, runs | copies)], qrels
        )["AP"]
        return after / before

    assert kept("oiq_copula") > 0.97
    assert kept("rrf") < 0.7
