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


def test_the_advice_on_a_depth_that_was_given_is_to_lower_it():
    with pytest.warns(orf_ir.Note, match="goes on to 30. .* give a smaller depth"):
        orf_ir.leaderboard(UNEQUAL, QRELS, "AP", depth=30)


def test_a_note_names_a_measure_whose_cutoff_lies_below_the_common_depth():
    with pytest.warns(orf_ir.Note, match="long goes on to 60, .* even in P@20"):
        orf_ir.compare(UNEQUAL, QRELS, measures="P@20", fuse=False)


def test_an_empty_run_does_not_cut_another():
    runs = {"long": LONG, "empty": orf_ir.read_run(LONG)[:0]}
    with pytest.warns(orf_ir.Note, match="empty lacks"):
        table = orf_ir.compare(runs, QRELS, measures="AP", fuse=False).table
    assert table.loc["long", "AP"] == orf_ir.evaluate([LONG], QRELS, "AP")["AP"].item()


def test_a_cutoff_beyond_the_usual_depth_is_measured_and_guarded():
    old = {qid: {f"d{rank}": -rank for rank in range(1500)} for qid in "12"}
    qrels = {qid: {"d0": 1, "d1200": 1} for qid in "12"}
    with pytest.warns(orf_ir.Note, match="depths differ"):
        guard = orf_ir.compare([cut(old, 1000)], qrels, None, "R@2000", baseline=old, max_drop=0.1)
    assert list(guard.table["R@2000"]) == [1, 0.5]
    assert guard.regressed


def test_the_change_in_a_count_is_that_of_its_totals():
    runs = {"long": LONG, "short": cut(LONG, 10)}
    with pytest.warns(orf_ir.Note, match="depths differ"):
        guard = orf_ir.compare(runs, QRELS, None, "NumRet", baseline="long", max_drop=60)
    assert guard.table.loc["short", "NumRet delta"] == -50 * len(QRELS)
    assert guard.regressed
