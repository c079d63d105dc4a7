import itertools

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
    systems = [orf_ir.fuse(RUNS, "rrf"), *map(as_frame, RUNS.values())]
    topics = pd.DataFrame({"qid": list(QRELS), "query": ""})
    theirs = pt.Experiment(
        systems, topics, orf_ir.read_qrels(QRELS), [AP], names=["rrf", *RUNS], baseline=0, correction="holm"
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


def test_the_randomisation_test_counts_sign_flips():
    differences = np.random.default_rng(0).normal(0.3, 1, (3, 8))
    signs = np.array(list(itertools.product([-1, 1], repeat=8)))
    exact = (np.abs(signs @ differences.T) >= np.abs(differences.sum(axis=1)) - 1e-9).mean(axis=0)
    assert significance.randomisation_test(differences, 0) == pytest.approx(exact)
    many = np.random.default_rng(0).normal(0.15, 1, (3, 200))
    assert significance.randomisation_test(many, 0) == pytest.approx(
        [significance.t_test(row)[0] for row in many], abs=0.02
    )


def test_intervals_and_identical_systems():
    assert significance.t_test(np.array([1.0, 2, 3]))[1:] == pytest.approx((2 - 2.48414, 2 + 2.48414), abs=1e-4)
    row = orf_ir.compare({"a": RUNS["system0"], "b": RUNS["system0"]}, QRELS, []).table.loc["b"]
    assert (row["AP p_t"], row["AP p_rand_holm"], row["AP ties"], row["Judged@10"]) == (1, 1, 20, 1)


@pytest.mark.parametrize("folds", [2, 4])
def test_a_folds_labels_have_no_say_in_its_rankings(folds):
    """Judged@60 sees the rankings but not the grades, so it may not move when only the grades of the fold change."""
    fold = [qid for qid, place in zip(QRELS, Split(20, folds, 0).fold_of, strict=True) if place == 0]
    judged = {qid: dict(list(labels.items())[:50]) for qid, labels in QRELS.items()}
    changed = judged | {qid: {doc: int(doc in RUNS["system2"][qid]) for doc in judged[qid]} for qid in fold}
    arguments = {"methods": ["rrf", "posfuse", "oiq_learned"], "measures": ["AP", "Judged@60"], "tune": ["convex"]}
    before, after = (orf_ir.compare(RUNS, qrels, folds=folds, **arguments).per_query for qrels in (judged, changed))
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
    leaked = orf_ir.evaluate(orf_ir.fuse(runs, orf_ir.fit(runs, unrelated, "posfuse")), unrelated, "AP")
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
