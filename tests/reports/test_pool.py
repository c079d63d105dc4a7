import pytest
from samples import campaign, orders, ranking
from scipy import stats

import orf_ir

RUNS, QRELS = campaign(0)


def pairs(frame):
    return list(zip(frame["qid"], frame["docno"], strict=True))


def top(run, depth):
    return {
        (qid, docno)
        for qid, scores in run.items()
        for docno in sorted(scores, key=scores.get)[-depth:]
    }


def test_a_depth_pool_is_the_union_of_the_tops_less_what_is_judged():
    expected = set.union(*(top(run, 5) for run in RUNS.values()))
    assert sorted(pairs(orf_ir.pool(RUNS, 5))) == sorted(expected)
    judged = orf_ir.pool(RUNS, 2)
    assert set(pairs(orf_ir.pool(RUNS, 5, exclude=judged))) == expected - set(pairs(judged))


def test_a_budget_spent_in_two_rounds_buys_the_same_and_finds_more_than_depth():
    whole, first = orf_ir.pool(RUNS, budget=300), orf_ir.pool(RUNS, budget=100)
    assert pairs(first) + pairs(orf_ir.pool(RUNS, budget=200, exclude=first)) == pairs(whole)
    whole = orf_ir.pool(RUNS, budget=300, goal="relevant")
    by_depth = orf_ir.pool(RUNS, 5)
    found = [
        sum(QRELS[qid][docno] for qid, docno in pairs(pool))
        for pool in (whole[: len(by_depth)], by_depth)
    ]
    assert found[0] > found[1]


def test_from_a_budget_through_judging_to_a_better_fusion(cli, tmp_path):
    (tmp_path / "runs").mkdir()
    for name, run in RUNS.items():
        orf_ir.write_run(run, tmp_path / "runs" / name)
    lines = [
        line.split() for line in cli("pool", tmp_path / "runs", "--budget", 300).out.splitlines()
    ]
    (tmp_path / "qrels").write_text(
        "".join(f"{qid} {docno} {QRELS[qid][docno]}\n" for qid, docno in lines)
    )
    cli("fit", tmp_path / "runs", "--qrels", tmp_path / "qrels", "-o", tmp_path / "model")
    runs, qrels = campaign(1)
    fused = [
        orf_ir.fuse(runs, method)
        for method in (orf_ir.load_model(tmp_path / "model"), "oiq_copula")
    ]
    learned, default = orf_ir.evaluate(fused, qrels)["AP"]
    assert (len(lines), learned > default + 0.1) == (300, True)


def test_an_audit_counts_unique_documents_and_leaves_each_team_out(save):
    runs = {"a1": ranking("x", "y", "n"), "a2": ranking("y", "s", "x"), "b": ranking("n", "s", "x")}
    qrels = {"1": {"x": 1, "y": 1, "s": 1, "n": 0}}
    audit = orf_ir.audit_pool(runs, qrels, 2, teams=save("a1 A\na2 A\nb B\n"))
    assert audit.table[["unique", "team_unique"]].to_numpy().tolist() == [[1, 2], [0, 2], [0, 0]]
    assert list(audit.table["AP"]) == pytest.approx([2 / 3, 1, (1 / 2 + 2 / 3) / 3])
    assert list(audit.table["left_out"]) == pytest.approx([0, 1 / 2, (1 / 2 + 2 / 3) / 3])
    assert audit.tau == pytest.approx(
        stats.kendalltau(audit.table["AP"], audit.table["left_out"]).statistic
    )
    assert orders(orf_ir.pool(runs, 1))["1"][-1] == "n"


def test_an_audit_of_three_teams_takes_out_only_what_one_team_brought():
    runs = {"a": ranking("x", "s", "y"), "b": ranking("y", "s", "x"), "c": ranking("n", "s", "z")}
    audit = orf_ir.audit_pool(runs, {"1": {"x": 1, "y": 1, "s": 1, "z": 1, "n": 0}}, 2)
    assert list(audit.table["team_unique"]) == [1, 1, 0]
    assert list(audit.table["left_out"]) == pytest.approx(
        [(1 / 2 + 2 / 3) / 3] * 2 + [(1 / 2 + 2 / 3) / 4]
    )


def test_a_budget_that_cannot_be_spent_is_said():
    with pytest.warns(orf_ir.Note, match="only 2 documents"):
        assert len(orf_ir.pool([ranking("a", "b")], budget=3)) == 2
