import json
import re

import numpy as np
import pandas as pd
import pyterrier as pt
import pytest
from ir_measures import AP
from samples import as_frame, campaign

import orf_ir
from orf_ir.evaluation import significance
from orf_ir.learning.folds import Split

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


@pytest.mark.parametrize("folds", [2, 4])
def test_a_folds_labels_have_no_say_in_its_rankings(folds):
    """Judged@60 sees the rankings but not the grades, so it may not move when only the grades of the fold change."""
    fold = [
        qid for qid, place in zip(QRELS, Split(20, folds, 0).fold_of, strict=True) if place == 0
    ]
    judged = {qid: dict(list(labels.items())[:50]) for qid, labels in QRELS.items()}
    changed = judged | {
        qid: {doc: int(doc in RUNS["system2"][qid]) for doc in judged[qid]} for qid in fold
    }
    arguments = {
        "methods": ["rrf", "posfuse", "oiq_learned"],
        "measures": ["AP", "Judged@60"],
        "tune": ["convex"],
    }
    before, after = (
        orf_ir.compare(RUNS, qrels, folds=folds, **arguments).per_query
        for qrels in (judged, changed)
    )
    in_fold = before.index.get_level_values("qid").isin(fold)
    columns = ["Judged@60", "Judged@10"]
    assert before[in_fold][columns].equals(after[in_fold][columns])
    assert not before[~in_fold][columns].equals(after[~in_fold][columns])


def test_shuffled_qrels_give_no_gain():
    runs, _ = campaign(0, noises=(1,) * 6, n_queries=40)
    _, unrelated = campaign(1, n_queries=40)
    unrelated = {qid: labels | {"d0": 0} for qid, labels in unrelated.items()}
    table = orf_ir.compare(runs, unrelated, ["rrf", "posfuse", "oiq_learned"], ["AP"]).table
    assert (table[table["kind"] == "cross-validated"]["AP ci_low"] < 0).all()
    leaked = orf_ir.evaluate(
        orf_ir.fuse(runs, orf_ir.fit(runs, unrelated, "posfuse")), unrelated, "AP"
    )
    assert leaked["AP"].item() > 1.3 * table.loc["rrf", "AP"]


def test_the_table_says_what_was_cross_validated(tmp_path):
    comparison = orf_ir.compare(RUNS | {"a_$b$": RUNS["system0"]}, QRELS, seed=3)
    assert list(comparison.table["kind"][-3:]) == ["fusion", "cross-validated", "cross-validated"]
    latex = comparison.render("latex")
    assert all(part in latex for part in ("5 folds by topic, seed 3", r"a\_\$b\$", r"\toprule"))
    comparison.plot(tmp_path / "differences.png")
    assert (tmp_path / "differences.png").read_bytes().startswith(b"\x89PNG")


def test_a_fitted_model_is_refused():
    with pytest.raises(orf_ir.InputError, match="may have seen"):
        orf_ir.compare(RUNS, QRELS, [orf_ir.fit(RUNS, QRELS)])


@pytest.mark.parametrize(("depth", "used"), [("auto", 60), (10, 10), (None, None)])
def test_every_row_is_measured_at_the_depth_that_the_table_states(depth, used):
    comparison = orf_ir.compare(RUNS, QRELS, ["rrf"], ["AP"], depth=depth)
    rows = [
        *(orf_ir.fuse([run], depth=used) for run in RUNS.values()),
        orf_ir.fuse(RUNS, "rrf", used),
    ]
    assert list(comparison.table["AP"]) == pytest.approx(list(orf_ir.evaluate(rows, QRELS)["AP"]))
    assert (f"at depth {used}" if used else "no limit") in str(comparison)


def test_cross_validation_picks_the_best_method_and_marks_tell_better_from_worse():
    runs, qrels = campaign(0, noises=(0.4, 5))
    good, poor = "rrf(weights=(9, 1))", "rrf(weights=(1, 9))"
    comparison = orf_ir.compare(runs, qrels, ["rrf", poor, good], ["AP"])
    marks = {
        line.split("  ")[0]: re.findall("[↑↓]", line) for line in str(comparison).splitlines()[1:6]
    }
    assert marks == {"system0": ["↑"], "system1": ["↓"], "rrf": [], poor: ["↓"], good: ["↑"]}
    assert "<0.001" in str(comparison)


def test_the_randomisation_tests_floor_is_shown_as_a_bound():
    assert "<0.006" in str(
        orf_ir.compare(*campaign(0, noises=(0.4, 5, 5)), ["rrf"], ["AP"], permutations=499)
    )


def test_a_given_default_is_a_row_of_its_own():
    assert {"rrf tuned", "rrf(k=60) tuned"} < set(
        orf_ir.compare(RUNS, QRELS, [], tune=["rrf", "rrf(k=60)"]).table.index
    )


def test_a_baseline_by_path_among_the_runs_or_beside_them(cli, demo):
    runs, options = (
        sorted((demo / "runs").iterdir()),
        ["--qrels", demo / "qrels.txt", "-m", "rrf", "--format", "json"],
    )
    for given in (runs, runs[:2]):
        printed = json.loads(cli("compare", *given, *options, "--baseline", runs[2]).out)
        assert printed["baseline"] == "lsa.trec"
        fused = orf_ir.evaluate(orf_ir.fuse(given, "rrf", 20), demo / "qrels.txt")
        assert printed["systems"][-1]["AP"] == pytest.approx(fused["AP"].item())


def test_transformers_are_compared_on_topics():
    branches = {name: pt.Transformer.from_df(as_frame(run)) for name, run in RUNS.items()}
    comparison = orf_ir.compare(
        branches, QRELS, ["rrf"], topics=pd.DataFrame({"qid": list(QRELS), "query": ""})
    )
    pd.testing.assert_frame_equal(comparison.table, orf_ir.compare(RUNS, QRELS, ["rrf"]).table)
    assert "<table>" in comparison._repr_html_()


@pytest.mark.parametrize(("given", "meant"), [("lsa", "lsa.trec"), ("rrf(k = 60)", "rrf")])
def test_a_baseline_by_short_name_or_another_spelling(demo, given, meant):
    assert (
        orf_ir.compare(
            demo / "runs", demo / "qrels.txt", ["combsum", "rrf"], baseline=given
        ).baseline
        == meant
    )
