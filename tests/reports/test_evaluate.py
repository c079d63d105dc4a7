import ir_measures
import numpy as np
import pandas as pd
import pytest
from ir_measures import AP, RR, Bpref, NumRet, P, R, Rprec, SetP, nDCG
from samples import campaign, random_runs, ranking

import orf_ir
from orf_ir.evaluation import evaluator
from orf_ir.reports.report import Records

RUNS, QRELS = campaign(0)


@pytest.mark.parametrize(
    "measures",
    [[AP, nDCG @ 10, Bpref, NumRet, SetP, Rprec], [P @ 5, nDCG @ 20, R @ 10, AP @ 7], [AP, RR]],
)
@pytest.mark.parametrize("ties", [False, True])
def test_values_are_those_of_ir_measures(measures, ties):
    (run,) = random_runs(1, n_runs=1, n_queries=25, n_docs=200, ties=ties)
    expected = ir_measures.calc_aggregate(measures, QRELS, run)
    assert dict(orf_ir.evaluate(run, QRELS, map(str, measures)).iloc[0]) == pytest.approx(
        {str(k): v for k, v in expected.items()}
    )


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


def test_a_missing_query_counts_zero_and_is_reported():
    with pytest.warns(orf_ir.Note, match="mine lacks 1 of 2 judged queries"):
        table = orf_ir.evaluate(
            {"mine": ranking("a")}, {"1": {"a": 1}, "2": {"a": 1}}, "map", per_query=True
        )
    assert table["AP"].to_dict() == {("mine", "1"): 1, ("mine", "2"): 0}


def test_a_query_with_only_negative_labels_scores_zero():
    run = ranking("a", "b") | {"2": {"a": 2, "b": 1}}
    table = orf_ir.evaluate(
        run,
        {"1": {"a": -2, "b": -5}, "2": {"a": -2, "b": 1}},
        ["AP", "nDCG", "Bpref"],
        per_query=True,
    )
    assert table.to_numpy().tolist() == [[0, 0, 0], [0.5, pytest.approx(1 / np.log2(3)), 1]]


def test_no_overlap_with_the_qrels_is_an_error():
    with pytest.raises(orf_ir.InputError, match=r"'1'.*'001'"):
        orf_ir.evaluate(ranking("a"), {"001": {"a": 1}})


def test_distances_are_read_as_trec_eval_does_with_a_warning():
    run = pd.DataFrame(
        {"qid": "1", "docno": ["a", "b"], "score": np.float32([0.1, 0.9]), "rank": [1, 2]}
    )
    with pytest.warns(orf_ir.Note, match="like trec_eval"):
        assert orf_ir.evaluate(run, {"1": {"a": 1}}, "RR")["RR"].item() == 0.5


def test_a_repeated_document_counts_once():
    run = pd.DataFrame({"qid": "1", "docno": ["a", "a", "b"], "score": [3, 2, 1]})
    with pytest.warns(orf_ir.Note, match="1 repeated document"):
        assert orf_ir.evaluate(run, {"1": {"b": 1}}, "RR@2")["RR@2"].item() == 0.5


def test_qrels_from_ir_datasets(demo, tmp_path, monkeypatch):
    monkeypatch.setenv("IR_DATASETS_HOME", str(tmp_path))
    ir_datasets = pytest.importorskip("ir_datasets")
    ir_datasets.registry.register(
        "orf-demo", ir_datasets.create_dataset(qrels_trec=str(demo / "qrels.txt"))
    )
    assert orf_ir.evaluate(demo / "runs", "irds:orf-demo").equals(
        orf_ir.evaluate(demo / "runs", demo / "qrels.txt")
    )


@pytest.mark.parametrize(
    ("style", "name", "shown"),
    [
        ("latex", r"a_b&50%\x{}", r"a\_b\&50\%\textbackslash{}x\{\}"),
        ("latex", "[a]--b", "{[}a{]}-{}-b"),
        ("markdown", "_a|<b>*c*_d", r"\_a\|&lt;b&gt;\*c\*\_d"),
        ("tsv", "=cmd()\tx", "'=cmd()\\tx"),
        ("table", "a\n\x1b[2J", "a\\n\\x1b[2J"),
    ],
)
def test_names_stay_text(style, name, shown):
    assert shown in Records([{"run": name, "AP": 0.5}]).render(style)


def test_several_qrels_are_merged(cli, save):
    qrels = ["--qrels", save("1 0 a 1\n", "one"), "--qrels", save("1 0 c 1\n2 0 a 1\n", "two")]
    printed = cli(
        "evaluate", save("1 Q0 a 1 1 t\n"), *qrels, "-M", "AP", "num_q", "num_rel", "--per-query"
    ).out
    assert [line.split()[1:] for line in printed.splitlines()[1:]] == [
        ["1", "0.5000", "1", "2"],
        ["2", "0.0000", "1", "1"],
        ["all", "0.2500", "2", "3"],
    ]


@pytest.mark.parametrize(
    ("ours", "theirs", "cause"),
    [("12.0", "12", "floating point"), ("D1", "d1", "case"), ("doc#3", "doc", "--passages")],
)
def test_docnos_that_join_nothing_are_reported_with_the_cause(ours, theirs, cause):
    with pytest.warns(orf_ir.Note, match=f"'{ours}'.*'{theirs}'.*{cause}"):
        orf_ir.evaluate([ranking(ours)], {"1": {theirs: 1}})
    with pytest.warns(orf_ir.Note, match=f"'{ours}'.*'{theirs}'.*{cause}"):
        orf_ir.fuse([ranking(theirs), ranking(ours)])


@pytest.mark.parametrize(("ours", "cause"), [("051", "padded"), ("MB051", "prefix")])
def test_qids_that_join_nothing_are_refused_with_the_cause(ours, cause):
    with pytest.raises(orf_ir.InputError, match=cause):
        orf_ir.evaluate([{ours: {"a": 1}}], {"51": {"a": 1}})


def test_subtopics_reach_the_diversity_measures(save):
    path, run = save("1 1 a 1\n1 1 b 1\n1 2 c 1\n1 2 a 0\n"), ranking("a", "b", "c")
    ideal = 1 + 1 / np.log2(3) + 0.5 / 2
    for qrels in (path, orf_ir.read_qrels(path)):
        values = orf_ir.evaluate([run], qrels, ["alpha_nDCG@10", "AP"]).iloc[0]
        assert list(values) == pytest.approx([(1 + 0.5 / np.log2(3) + 1 / 2) / ideal, 1])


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


def test_trec_evals_official_set_and_measures_that_need_a_provider():
    assert {"AP", "GMAP", "Bpref", "P@10"} < set(
        orf_ir.evaluate([ranking("a")], {"1": {"a": 1}}, "official")
    )
    try:
        assert (
            orf_ir.evaluate([ranking("a", "b")], {"1": {"b": 1}}, "RBP(p=0.5)").iloc[0].item()
            == 0.25
        )
    except orf_ir.InputError as error:
        assert "pip install" in str(error)


def test_many_queries_are_measured_in_parts(monkeypatch):
    runs, qrels = campaign(0)
    whole = orf_ir.evaluate(runs, qrels, per_query=True)
    monkeypatch.setattr(evaluator, "_QUERIES_AT_ONCE", 3)
    pd.testing.assert_frame_equal(orf_ir.evaluate(runs, qrels, per_query=True), whole)
