"""What `compare` trains, tunes or chooses never sees a topic's own labels."""

import pytest
from samples import campaign

import orf_ir
from orf_ir.learning.folds import Split

RUNS, QRELS = campaign(0, noises=(0.8, 1.0, 1.2))


@pytest.mark.parametrize("folds", [2, 4])
def test_a_folds_labels_have_no_say_in_its_rankings(folds):
    """Judged@60 sees the rankings and not the grades, so new grades in a fold must not move it."""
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


def test_a_fitted_model_is_refused():
    with pytest.raises(orf_ir.InputError, match="may have seen"):
        orf_ir.compare(RUNS, QRELS, [orf_ir.fit(RUNS, QRELS)])


def test_a_given_default_is_a_row_of_its_own():
    runs, qrels = campaign(0, noises=(0.8, 1.0), n_queries=4)
    table = orf_ir.compare(runs, qrels, [], tune=["rrf", "rrf(k=60)"], folds=3).table
    assert {"rrf tuned", "rrf(k=60) tuned"} < set(table.index)


def test_the_best_method_is_chosen():
    runs, qrels = campaign(0, noises=(1, 1, 1, 30))
    good = "rrf(weights=(1, 1, 1, 0.01))"
    table = orf_ir.compare(runs, qrels, ["rrf(weights=(1, 1, 1, 9))", good], "AP").table
    assert table.loc["best by cross-validation", "AP"] == table.loc[good, "AP"]


def test_an_input_that_beats_every_fusion_is_chosen_but_an_outside_baseline_is_not():
    runs, qrels = campaign(0, noises=(0.1, 0.4, 9, 9))
    outside = runs.pop("system0")
    comparison = orf_ir.compare(runs, qrels, ["rrf", "combsum"], "AP", baseline=outside)
    values = comparison.table["AP"]
    assert values["best by cross-validation"] == values["system1"] < values["baseline"]
    assert "system1 in 5 folds" in str(comparison)


def test_the_choice_follows_gmap_and_not_mean_ap():
    qrels = {str(qid): {"good": 1} for qid in range(20)}
    steady = {qid: {"other": 2, "good": 1} for qid in qrels}
    erratic = {qid: {"good": 1} if int(qid) % 4 else {"other": 1} for qid in qrels}
    runs = {"steady": steady, "erratic": erratic}
    methods = ["rrf(k=0, weights=(9, 1))", "rrf(k=0, weights=(8, 1))"]
    table = orf_ir.compare(runs, qrels, methods, ["GMAP", "AP"], depth=2).table
    assert table.loc["erratic", "AP"] == table["AP"].max()
    assert table.loc["best by cross-validation", "GMAP"] == table["GMAP"].max()


def test_with_documents_there_is_a_row_for_what_fit_gives_without_qrels(demo):
    runs, qrels = demo / "runs", demo / "qrels.txt"
    vectors = orf_ir.Vectors(demo / "docs.jsonl", demo / "doc_vectors.npy")
    row = orf_ir.compare(runs, qrels, "rrf", depth=None, vectors=vectors).table.loc[
        "weights with no labels + feedback"
    ]
    fused = orf_ir.fuse(runs, orf_ir.fit(runs, vectors=vectors), vectors=vectors)
    assert row["AP"] == pytest.approx(orf_ir.evaluate(fused, qrels)["AP"].item())
    assert row["kind"] == "fusion"


def test_one_run_with_documents_is_set_beside_its_feedback_alone(demo):
    vectors = orf_ir.Vectors(demo / "docs.jsonl", demo / "doc_vectors.npy")
    comparison = orf_ir.compare(demo / "runs/bm25.trec", demo / "qrels.txt", vectors=vectors)
    assert list(comparison.table.index) == ["bm25.trec", "oiq_copula + feedback"]
    assert comparison.baseline == "bm25.trec"
