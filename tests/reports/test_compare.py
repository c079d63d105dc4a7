"""A comparison's table and plot."""

import re

import numpy as np
import pandas as pd
import pyterrier as pt
import pytest
from ir_measures import AP
from samples import as_frame, campaign
from scipy import stats

import orf_ir
from orf_ir.evaluation import significance

RUNS, QRELS = campaign(0, noises=(0.8, 1.0, 1.2))


def test_tests_agree_with_pt_experiment():
    table = orf_ir.compare(RUNS, QRELS, ["rrf"], ["AP"]).table
    systems = [orf_ir.fuse(RUNS, "rrf", 60), *map(as_frame, RUNS.values())]
    topics = pd.DataFrame({"qid": list(QRELS), "query": ""})
    theirs = pt.Experiment(
        systems,
        topics,
        orf_ir.read_qrels(QRELS),
        [AP],
        names=["rrf", *RUNS],
        baseline=0,
        correction="holm",
    )
    pairs = {
        "AP": "AP",
        "AP p_t": "AP p-value",
        "AP p_t_holm": "AP p-value corrected",
        "AP wins": "AP +",
        "AP losses": "AP -",
    }
    for ours, name in pairs.items():
        assert list(table.loc[list(RUNS), ours]) == pytest.approx(list(theirs[name][1:]))


def test_intervals_and_identical_systems():
    assert significance.interval(np.array([1.0, 2, 3])) == pytest.approx(
        (2 - 2.48414, 2 + 2.48414), abs=1e-4
    )
    row = orf_ir.compare({"a": RUNS["system0"], "b": RUNS["system0"]}, QRELS, []).table.loc["b"]
    assert (row["AP p_t"], row["AP p_rand_holm"], row["AP ties"], row["Judged@10"]) == (1, 1, 20, 1)


def test_the_table_says_what_was_cross_validated(tmp_path):
    comparison = orf_ir.compare(RUNS | {"a_$b$": RUNS["system0"]}, QRELS, seed=3)
    assert list(comparison.table["kind"][-3:]) == ["fusion", "cross-validated", "cross-validated"]
    latex = comparison.render("latex")
    assert all(part in latex for part in ("5 folds by topic, seed 3", r"a\_\$b\$", r"\toprule"))
    comparison.plot(tmp_path / "differences.png")
    assert (tmp_path / "differences.png").read_bytes().startswith(b"\x89PNG")


def test_the_randomisation_tests_floor_is_shown_as_a_bound():
    assert "<0.006" in str(
        orf_ir.compare(*campaign(0, noises=(0.4, 5, 5)), ["rrf"], ["AP"], permutations=499)
    )


def test_transformers_are_compared_on_topics():
    branches = {name: pt.Transformer.from_df(as_frame(run)) for name, run in RUNS.items()}
    comparison = orf_ir.compare(
        branches, QRELS, ["rrf"], topics=pd.DataFrame({"qid": list(QRELS), "query": ""})
    )
    pd.testing.assert_frame_equal(comparison.table, orf_ir.compare(RUNS, QRELS, ["rrf"]).table)
    assert "<table>" in comparison._repr_html_()


def test_marks_tell_better_from_worse():
    runs, qrels = campaign(0, noises=(0.4, 5))
    good, poor = "rrf(weights=(9, 1))", "rrf(weights=(1, 9))"
    lines = str(orf_ir.compare(runs, qrels, ["rrf", poor, good], ["AP"])).splitlines()
    marks = {line.split("  ")[0]: re.findall("[↑↓]", line) for line in lines[1:6]}
    assert marks == {"system0": ["↑"], "system1": ["↓"], "rrf": [], poor: ["↓"], good: ["↑"]}
    assert "<0.001" in lines[1]


@pytest.mark.parametrize("style", ["table", "markdown", "latex", "tsv", "json"])
def test_the_chosen_system_has_one_name(style):
    comparison = orf_ir.compare(RUNS, QRELS, ["rrf", "combsum"])
    assert "best by cross-validation" in comparison.render(style)


def test_the_change_in_gmap_is_the_change_in_gmap():
    """Mean AP rises by a sixth, while GMAP falls."""
    qrels = {str(qid): {"good": 1} for qid in range(40)}
    old = {qid: {"x": 3, "y": 2, "good": 1} for qid in qrels}
    new = {qid: {"good": 1} if int(qid) % 2 else {"x": 3, "y": 2, "z": 1} for qid in qrels}
    table = orf_ir.compare({"old": old, "new": new}, qrels, [], ["GMAP", "AP"]).table
    row = table.loc["new"]
    assert row["AP delta"] == pytest.approx(1 / 6)
    assert row["GMAP delta"] == pytest.approx(1e-5**0.5 - 1 / 3)

    log_ratios = np.log([3e-5, 3] * 20)
    bounds = np.exp(stats.ttest_1samp(log_ratios, 0).confidence_interval()) / 3 - 1 / 3
    assert [row["GMAP ci_low"], row["GMAP ci_high"]] == pytest.approx(bounds)


def test_the_randomisation_test_adds_its_own_correction_to_holms():
    columns = set(orf_ir.compare(RUNS, QRELS, ["rrf"], "AP", test="randomisation").table)
    assert {"AP p_t_holm", "AP p_rand_holm", "AP p_rand_max"} < columns
