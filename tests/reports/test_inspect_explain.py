import numpy as np
import pandas as pd
import pytest
from samples import campaign, orders, ranking

import orf_ir


def test_inspect_finds_near_copies_and_counts_them_once(tmp_path):
    runs, _ = campaign(0, noises=(1, 1, 1), n_docs=600)
    rng = np.random.default_rng(0)
    runs[r"$\near$"] = {
        q: {d: s + rng.normal(0, 0.01) for d, s in docs.items()}
        for q, docs in runs["system0"].items()
    }
    found = orf_ir.inspect(runs)
    assert found.near_copies == [["system0", r"$\near$"]]
    assert found.effective_runs == pytest.approx(3, abs=0.3)
    weights = found.table["weight"]
    assert weights.sum() == pytest.approx(1)
    assert weights["system0"] < 0.7 * weights["system1"]
    found.plot(tmp_path / "heat.svg")
    assert b"<svg" in (tmp_path / "heat.svg").read_bytes()


def test_inspect_reports_each_runs_oddities():
    def run(docnos, scores, qid="1"):
        return pd.DataFrame(
            {"qid": qid, "docno": list(docnos), "score": scores, "rank": range(len(scores))}
        )

    runs = {
        "plain": pd.concat([run("abcd", [4, 3, 2, 1]), run("ab", [2, 1], "2")]),
        "tied": run("abca", [2, 2, 1, 0]),
        "distances": run("abc", [1, 2, 3]),
        "muddled": run("abc", [1, 3, -np.inf]),
    }
    table = orf_ir.inspect(runs).table
    assert list(table.loc["plain", ["topics", "min_depth", "max_depth", "tied", "oddities"]]) == [
        2,
        2,
        4,
        0,
        "",
    ]
    assert table.loc["tied", "tied"] == pytest.approx(2 / 3)
    assert table.loc["tied", "oddities"] == "lacks 1 topic; 1 repeated document"
    assert "distances" in table.loc["distances", "oddities"]
    assert all(words in table.loc["muddled", "oddities"] for words in ("disagree", "infinite"))


def test_rerankers_of_one_list_are_not_copies():
    docs = [f"d{number}" for number in range(100)]
    others = ranking(*(f"x{number}" for number in range(1000)))
    assert orf_ir.inspect([ranking(*docs), ranking(*docs[::-1]), others]).near_copies == []


def test_inspect_takes_one_run(tmp_path):
    found = orf_ir.inspect(ranking("a", "b"))
    found.plot(tmp_path / "heat.png")
    assert (found.effective_runs, found.near_copies, list(found.table["weight"])) == (1, [], [1])


RUNS = {"x": ranking("a", "b", "c", "d"), "y": ranking("b", "d", "c")}


def test_explain_gives_ranks_and_shares():
    found = orf_ir.explain(RUNS, 1, method="rrf(k=0)", top=2)
    assert list(found.documents.index) == ["b", "a"]
    np.testing.assert_array_equal(found.ranks, [[2, 1], [1, np.nan]])
    np.testing.assert_allclose(found.shares, [[1 / 3, 2 / 3], [1, 0]])


def test_explain_agrees_with_the_default_fusion():
    found = orf_ir.explain(RUNS, "1")
    assert list(found.documents.index) == orders(orf_ir.fuse(RUNS))["1"]
    assert list(found.shares.sum(axis=1)) == pytest.approx([1] * 4)


def test_explain_names_the_dominating_documents():
    assert orf_ir.explain(RUNS, "1", "c", "oiq").dominators == ["b"]
    assert orf_ir.explain(RUNS, "1", "a").dominators == []


def test_inspect_lists_bad_rows_and_says_what_its_weight_is(save):
    shown = str(orf_ir.inspect(save("1 Q0 a 1 2 t\n1 Q0 b 2 nan t\n")))
    assert "1 bad row" in shown
    assert "vote_share" in shown


def test_explain_prints_ranks_from_one_with_their_shares():
    lines = [
        line.split() for line in str(orf_ir.explain(RUNS, 1, method="rrf(k=0)", top=2)).splitlines()
    ]
    assert lines[1] == ["fused", "rank", "1", "2"]
    assert lines[3:5] == [["x", "2", "(33%)", "1", "(100%)"], ["y", "1", "(67%)", "-"]]
    shown = str(orf_ir.explain([ranking("a", "b"), {"1": {"a": 1, "b": 1}}], 1, "b", "uir"))
    assert all(words in shown for words in ("no shares", "b is dominated by 1 document", ": a\n"))


def test_a_topic_that_a_run_lacks_says_nothing_of_its_depth_or_likeness():
    found = orf_ir.inspect([ranking("a", "b", "c") | {"2": {"a": 1}}, ranking("a", "b", "c")])
    assert (list(found.table["min_depth"]), found.near_copies) == ([1, 3], [["run1", "run2"]])
    assert list(found.table["oddities"]) == ["", "lacks 1 topic"]
