"""`inspect` describes runs without qrels."""

import numpy as np
import pandas as pd
import pytest
from samples import campaign, ranking

import orf_ir


def frame(docnos, scores, qid="1"):
    columns = {"docno": list(docnos), "score": scores, "rank": range(len(scores))}
    return pd.DataFrame({"qid": qid, **columns})


def test_near_copies_are_found_and_counted_once(tmp_path):
    runs, _ = campaign(0, noises=(1, 1, 1), n_docs=600)
    rng = np.random.default_rng(0)
    runs[r"$\near$"] = {
        qid: {docno: score + rng.normal(0, 0.01) for docno, score in scores.items()}
        for qid, scores in runs["system0"].items()
    }
    found = orf_ir.inspect(runs)
    assert found.near_copies == [["system0", r"$\near$"]]
    assert found.effective_runs == pytest.approx(3, abs=0.3)
    weights = found.table["weight"]
    assert weights.sum() == pytest.approx(1)
    assert weights["system0"] < 0.7 * weights["system1"]
    found.plot(tmp_path / "heat.svg")
    assert b"<svg" in (tmp_path / "heat.svg").read_bytes()


def test_each_runs_oddities_are_reported():
    runs = {
        "plain": pd.concat([frame("abcd", [4, 3, 2, 1]), frame("ab", [2, 1], "2")]),
        "tied": frame("abca", [2, 2, 1, 0]),
        "distances": frame("abc", [1, 2, 3]),
        "muddled": frame("abc", [1, 3, -np.inf]),
    }
    table = orf_ir.inspect(runs).table
    columns = ["topics", "min_depth", "max_depth", "tied", "oddities"]
    assert list(table.loc["plain", columns]) == [2, 2, 4, 0, ""]
    assert table.loc["tied", "tied"] == pytest.approx(2 / 3)
    assert table.loc["tied", "oddities"] == "lacks 1 topic; 1 repeated document"
    assert "distances" in table.loc["distances", "oddities"]
    assert all(words in table.loc["muddled", "oddities"] for words in ("disagree", "infinite"))


def test_rerankers_of_one_list_are_not_copies():
    docs = [f"d{number}" for number in range(100)]
    others = ranking(*(f"x{number}" for number in range(1000)))
    assert orf_ir.inspect([ranking(*docs), ranking(*docs[::-1]), others]).near_copies == []


def test_one_run_can_be_inspected(tmp_path):
    found = orf_ir.inspect(ranking("a", "b"))
    found.plot(tmp_path / "heat.png")
    assert found.effective_runs == 1


@pytest.mark.parametrize("seed", range(3))
def test_two_runs_similarity_does_not_depend_on_the_others(seed):
    runs, _ = campaign(seed, noises=(0.3, 0.3, 3, 5, 8), n_docs=600)
    pair = {name: runs[name] for name in ("system0", "system1")}
    alone = orf_ir.inspect(pair).likeness.loc["system0", "system1"]
    assert orf_ir.inspect(runs).likeness.loc["system0", "system1"] == pytest.approx(alone, abs=1e-9)


def test_similarity_is_the_correlation_over_the_documents_of_the_two_runs():
    top = (np.log(2002 / np.arange(3, 7)) / np.log(2002 / 3)) ** 4
    expected = np.corrcoef([*top, 0], [top[1], top[0], top[2], 0, top[3]])[0, 1]
    found = orf_ir.inspect([ranking(*"abcd"), ranking(*"bace"), ranking(*"uvwxyz")])
    assert expected > 0
    assert found.likeness.iloc[0, 1] == pytest.approx(expected, abs=1e-6)
