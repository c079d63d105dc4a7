"""The values of measures, against ir_measures and worked examples."""

import ir_measures
import numpy as np
import pandas as pd
import pytest
from ir_measures import AP, RR, Bpref, Judged, NumRet, P, R, Rprec, SetP, Success, infAP, nDCG
from samples import campaign, random_runs, ranking

import orf_ir
from orf_ir.evaluation import evaluator

EVERYDAY = [AP, AP(rel=2) @ 7, nDCG, nDCG @ 10, P @ 5, P(rel=2) @ 300, R @ 10, RR, RR(rel=2)]
JUDGED_ONLY = [AP(judged_only=True), nDCG(judged_only=True) @ 10, P(judged_only=True) @ 5]
OTHERS = [Bpref, NumRet, SetP, Rprec, Success @ 3, infAP, nDCG(gains={0: 1, 1: 0, 3: 9}) @ 20]


def graded_qrels(seed):
    """Labels from -1 to 3 for half of the documents, and a topic with nothing relevant."""
    random = np.random.default_rng(seed)
    qrels = {"25": {"d1": 0}}
    for qid in range(1, 25):
        judged = random.permutation(200)[:100]
        qrels[str(qid)] = {f"d{number}": int(random.integers(-1, 4)) for number in judged}
    return qrels


@pytest.mark.parametrize("measure", [*EVERYDAY, *JUDGED_ONLY, *OTHERS], ids=str)
@pytest.mark.parametrize("ties", [False, True])
def test_values_are_those_of_trec_eval_alone_and_beside_others(measure, ties):
    (run,) = random_runs(1, n_runs=1, n_queries=25, n_docs=200, ties=ties)
    qrels = graded_qrels(0)
    metrics = ir_measures.pytrec_eval.iter_calc([measure], qrels, run)
    expected = {metric.query_id: metric.value for metric in metrics}
    for measures in ([measure], [*EVERYDAY, *JUDGED_ONLY, *OTHERS]):
        table = orf_ir.evaluate({"run": run}, qrels, measures, per_query=True)
        assert table.loc["run", str(measure)].to_dict() == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize("measure", [RR @ 2, RR(rel=3) @ 5, Judged @ 10, Judged], ids=str)
def test_values_that_trec_eval_lacks_are_those_of_ir_measures(measure):
    (run,) = random_runs(1, n_runs=1, n_queries=25, n_docs=40)
    expected = ir_measures.calc_aggregate([measure], graded_qrels(0), run)[measure]
    assert orf_ir.evaluate(run, graded_qrels(0), measure).iloc[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("RBP(p=0.5)", 0.5 * (0.5 + 0.125)),
        ("RBP(p=0.5, rel=2)", 0.5 * 0.125),
        ("RBP(p=0.5)@3", 0.5 * 0.5),
        ("RBP", 0.2 * (0.8 + 0.8**3)),
        ("GradedRBP(p=0.5)", 0.5 * (0.5 + 3 * 0.125)),
    ],
)
def test_rank_biased_precision(name, expected):
    qrels = {"1": {"a": 0, "b": 1, "d": 3, "z": 2}}
    table = orf_ir.evaluate(ranking("a", "b", "c", "d"), qrels, name)
    assert table.iloc[0, 0] == pytest.approx(expected)


def test_gmap_beside_ap():
    run = ranking("a", "b") | {"2": {"a": 1}}
    table = orf_ir.evaluate(run, {"1": {"b": 1}, "2": {"a": 1}}, ["GMAP", "AP"])
    assert list(table.iloc[0]) == pytest.approx([0.5**0.5, 0.75])


def test_qrels_with_nothing_relevant_give_zeros():
    table = orf_ir.evaluate(ranking("a"), {"1": {"a": 0}}, ["AP", "nDCG", "R@5", "RBP"])
    assert list(table.iloc[0]) == [0, 0, 0, 0]


def test_all_providers_see_trec_evals_order_of_ties():
    run = {"1": {"a": 1 + 1e-12, "b": 1.0}}
    assert list(orf_ir.evaluate(run, {"1": {"a": 1}}, ["RR", "RR@10", "Judged@1"]).iloc[0]) == [
        0.5,
        0.5,
        0,
    ]


def test_gains_do_not_leak_between_measures():
    run, qrels = ranking("a", "b"), {"1": {"a": 1, "b": 2}}
    measures = ["nDCG(gains={0:0,1:1,2:9})", "nDCG"]
    discount = 1 / np.log2(3)
    expected = [(1 + 9 * discount) / (9 + discount), (1 + 2 * discount) / (2 + discount)]
    assert list(orf_ir.evaluate(run, qrels, measures).iloc[0]) == pytest.approx(expected)


def test_a_query_with_only_negative_labels_scores_zero():
    run = ranking("a", "b") | {"2": {"a": 2, "b": 1}}
    table = orf_ir.evaluate(
        run,
        {"1": {"a": -2, "b": -5}, "2": {"a": -2, "b": 1}},
        ["AP", "nDCG", "Bpref"],
        per_query=True,
    )
    assert table.to_numpy().tolist() == [[0, 0, 0], [0.5, pytest.approx(1 / np.log2(3)), 1]]


def test_fractional_labels_and_any_qids():
    run, discount = {"PLAIN-2": {"a": 2, "b": 1}}, 1 / np.log2(3)
    assert orf_ir.evaluate([run], {"PLAIN-2": {"a": 0.25, "b": 1.5}}, "nDCG").iloc[
        0
    ].item() == pytest.approx((0.25 + 1.5 * discount) / (1.5 + 0.25 * discount))
    values = orf_ir.evaluate(
        [run], {"PLAIN-2": {"a": 1, "b": 2}}, ["nDCG(dcg='exp-log2')@10", "ERR@10"]
    ).iloc[0]
    assert list(values) == pytest.approx(
        [(1 + 3 * discount) / (3 + discount), 1 / 16 + 15 / 16 * 3 / 16 / 2], abs=1e-4
    )


def test_many_queries_are_measured_in_parts(monkeypatch):
    runs, qrels = campaign(0)
    measures = ["AP", "nDCG@10", "Bpref", "NumRel"]
    whole = orf_ir.evaluate(runs, qrels, measures, per_query=True)
    monkeypatch.setattr(evaluator, "TOPICS_AT_ONCE", 3)
    pd.testing.assert_frame_equal(orf_ir.evaluate(runs, qrels, measures, per_query=True), whole)
