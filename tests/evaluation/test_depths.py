"""Runs of unequal depth."""

import warnings

import pytest
from samples import campaign

import orf_ir

RUNS, QRELS = campaign(0, noises=(0.8, 1.0, 1.2))


@pytest.mark.parametrize(("depth", "used"), [("auto", 60), (10, 10), (None, None)])
def test_every_row_is_measured_at_the_depth_that_the_table_states(depth, used):
    comparison = orf_ir.compare(RUNS, QRELS, ["rrf"], ["AP"], depth=depth)
    rows = [
        *(orf_ir.fuse([run], depth=used) for run in RUNS.values()),
        orf_ir.fuse(RUNS, "rrf", used),
    ]
    assert list(comparison.table["AP"]) == pytest.approx(list(orf_ir.evaluate(rows, QRELS)["AP"]))
    assert (f"at depth {used}" if used else "no limit") in str(comparison)


def cut(run, depth):
    return {qid: dict(list(scores.items())[:depth]) for qid, scores in run.items()}


LONG = RUNS["system0"]
UNEQUAL = {"long": LONG, "short": cut(LONG, 10), "other": cut(RUNS["system1"], 10)}


def test_compare_measures_at_the_depth_that_most_runs_reach():
    with pytest.warns(orf_ir.Note, match="long goes on to 60, but every row is measured at 10"):
        comparison = orf_ir.compare(UNEQUAL, QRELS, ["rrf"], "AP")
    assert comparison.depths == [10]
    assert comparison.table.loc["long", "AP"] == comparison.table.loc["short", "AP"]


def test_one_short_run_does_not_cut_the_others():
    with pytest.warns(orf_ir.Note, match="short ends at 10"):
        assert orf_ir.compare(RUNS | {"short": cut(LONG, 10)}, QRELS, ["rrf"]).depths == [60]


def test_a_leaderboard_says_when_depths_differ_and_can_cut_them():
    with pytest.warns(orf_ir.Note, match="depths differ: short ends at 10 and long goes on to 60"):
        whole = orf_ir.leaderboard(UNEQUAL, QRELS, "AP").table["AP"]
    assert whole["long"] > whole["short"]

    with warnings.catch_warnings():
        warnings.simplefilter("error", orf_ir.Note)
        board = orf_ir.leaderboard(UNEQUAL, QRELS, "AP", depth=10)
        orf_ir.leaderboard(UNEQUAL, QRELS, "nDCG@10")
    assert board.table.loc["long", "AP"] == whole["short"]
    assert "at depth 10" in str(board)
