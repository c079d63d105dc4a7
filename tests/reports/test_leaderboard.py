"""A leaderboard's table and plots."""

import re

import pytest
from samples import campaign
from scipy import stats

import orf_ir
from orf_ir.reports.leaderboard import PICTURES

RUNS, QRELS = campaign(0, noises=(3, 0.5, 0.52))


def test_runs_are_sorted_with_intervals_and_verdicts():
    board, values = (
        orf_ir.leaderboard(RUNS, QRELS, "AP"),
        orf_ir.evaluate(RUNS, QRELS, "AP", per_query=True)["AP"],
    )
    means = values.groupby("run").mean().sort_values(ascending=False)
    assert board.table["AP"].to_dict() == pytest.approx(means.to_dict())
    assert list(board.table.index) == list(means.index)
    interval = stats.ttest_1samp(values["system0"], 0).confidence_interval()
    assert list(board.table.loc["system0", ["AP ci_low", "AP ci_high"]]) == pytest.approx(
        list(interval)
    )
    assert board.table[["AP beats", "AP loses_to"]].to_numpy().tolist() == [[1, 0], [1, 0], [0, 2]]
    assert re.findall(r"\d([↑↓]\w+)", board.render()) == ["↑c", "↑c", "↓ab"]
    assert board.render("markdown", digits=2).count(f"**{means.iloc[0]:.2f}**") >= 1


@pytest.mark.parametrize("kind", PICTURES)
def test_plots_keep_names_as_text(tmp_path, kind):
    orf_ir.leaderboard(RUNS | {r"_$\nonsense$": RUNS["system0"]}, QRELS).plot(
        tmp_path / "plot.svg", kind
    )
    assert r"_$\nonsense$" in (tmp_path / "plot.svg").read_text("utf-8")
