"""Measures by the names that trec_eval and ranx give them."""

import numpy as np
import pytest
from samples import random_runs, ranking

import orf_ir
from orf_ir.evaluation.measures import parse_measures


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("P.5,10", [0.2, 0.1]),
        ("gm_map", [0.5]),
        ("ndcg@10", [1 / np.log2(3)]),
        ("mrr@10", [0.5]),
        ("recip_rank", [0.5]),
        ("hits@5", [1]),
        ("f1@2", [2 / 3]),
        ("ndcg_cut", [1 / np.log2(3)] * 9),
        ("P(judged_only=True)@1", [1]),
        ("AP(rel=2)", [0]),
    ],
)
def test_measures_by_their_trec_eval_and_ranx_names(name, expected):
    assert list(
        orf_ir.evaluate([ranking("a", "b")], {"1": {"b": 1}}, name).iloc[0]
    ) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "column", "value"),
    [
        ("dcg@10", "DCG@10", 1 + 3 / 2),
        ("dcg_burges@10", "DCG(dcg='exp-log2')@10", 1 + 7 / 2),
        ("dcg-l2", "DCG(gains={1:0})", 3 / 2),
        ("ndcg@10-l2", "nDCG(gains={1:0})@10", 1 / 2),
        ("ndcg@10-l1", "nDCG@10", (1 + 3 / 2) / (3 + 1 / np.log2(3))),
        ("rbp.80", "GradedRBP", 0.2 * (1 + 3 * 0.64)),
        ("rbp.5-l2", "GradedRBP(p=0.5,gains={1:0})", 0.5 * 3 * 0.25),
        ("map-l2", "AP(rel=2)", 1 / 3),
    ],
)
def test_ranxs_graded_measures_and_their_columns_names(name, column, value):
    for spelling in (name, column):
        table = orf_ir.evaluate(ranking("a", "b", "c"), {"1": {"a": 1, "c": 3}}, spelling)
        assert table.iloc[0].to_dict() == pytest.approx({column: value})


def test_ranxs_names_give_ranxs_values():
    ranx = pytest.importorskip("ranx")
    names = ["dcg@10", "ndcg@10-l2", "ndcg_burges@5-l2", "rbp.80", "rbp.95-l2", "f1@5", "hits"]
    (run,) = random_runs(0, n_runs=1, n_queries=5, n_docs=30)
    qrels = {qid: {f"d{number}": number % 4 for number in range(20)} for qid in run}
    theirs = ranx.evaluate(ranx.Qrels(qrels), ranx.Run(run), names)
    assert list(orf_ir.evaluate(run, qrels, names).iloc[0]) == pytest.approx(list(theirs.values()))


def test_trec_evals_official_set():
    columns = set(orf_ir.evaluate([ranking("a")], {"1": {"a": 1}}, "official"))
    assert {"AP", "GMAP", "Bpref", "P@10"} < columns


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("P(rel=2)", "needs its cutoff"),
        ("P@0", "1 or more"),
        ("RBP(p=1.5)", "between 0 and 1"),
        ("nDCG(gains={1:'a'})", "map labels to numbers"),
        ("nDCG(rel=2)@10", "unsupported"),
        ("map and more", "no measure has that name"),
    ],
)
def test_a_measure_that_means_nothing_is_refused(name, cause):
    with pytest.raises(orf_ir.InputError, match=cause):
        parse_measures(name)
