import json
import pickle

import numpy as np
import pytest
from samples import TRAINED, campaign, values

import orf_ir
from orf_ir.fusion.registry import all_methods

RUNS, QRELS = campaign(0, n_queries=12)
NEW_RUNS, NEW_QRELS = campaign(1, n_queries=40)


def average_precision(method):
    return orf_ir.evaluate(orf_ir.fuse(NEW_RUNS, method), NEW_QRELS, "AP")["AP"].item()


@pytest.mark.parametrize("name", all_methods())
def test_any_method_can_be_fitted_saved_and_loaded(tmp_path, name):
    runs = dict(list(RUNS.items())[::2])
    model = orf_ir.fit(runs, dict(list(QRELS.items())[:4]), name)
    model.save(tmp_path / "model.json")
    loaded = orf_ir.load_model(tmp_path / "model.json")
    assert loaded == model == pickle.loads(pickle.dumps(model))
    assert values(dict(reversed(runs.items())), loaded) == values(runs, model)


@pytest.mark.parametrize("name", [*TRAINED, "rrf", "convex", "combsum"])
def test_fitting_learns_to_distrust_a_noisy_run(name):
    assert average_precision(orf_ir.fit(RUNS, QRELS, name)) > average_precision("rrf") + 0.03


@pytest.mark.parametrize("given", ["rrf(k=60)", orf_ir.method("rrf", k=60)])
def test_given_parameters_are_kept_and_open_ones_are_tuned(given):
    method = orf_ir.fit(RUNS, QRELS, given).method
    assert method.k == 60
    assert method.weights[0] == max(method.weights)


def test_a_grid_is_searched_for_the_value_that_made_the_labels():
    for k in (0, 200):
        qrels = orf_ir.fuse(RUNS, f"rrf(k={k})", 10)[["qid", "docno"]].assign(label=1)
        assert orf_ir.fit(RUNS, qrels, "rrf(weights=[1, 1, 1])").method.k == k


def test_refitting_keeps_what_was_given_and_forgets_what_was_tuned(tmp_path):
    orf_ir.fit(RUNS, QRELS, "combsum(norm=zmuv)").save(tmp_path / "model")
    swapped = dict(zip(RUNS, reversed(RUNS.values()), strict=True))
    method = orf_ir.fit(swapped, QRELS, orf_ir.load_model(tmp_path / "model")).method
    assert (method.norm, method.weights[2]) == ("zmuv", max(method.weights))


def test_the_learned_table_is_a_fixed_weight_and_a_trust_in_the_defaults():
    runs = dict(list(RUNS.items())[:2])
    alone = [values([run, {}], "oiq_copula") for run in runs.values()]
    learned = values(runs, orf_ir.method("oiq_learned", table=[[1, 4], [0.5, 0]]))
    expected = {
        key: (6 * alone[0].get(key, 0) ** 2 + 1.5 * alone[1].get(key, 0) ** 2) ** 0.5
        for key in learned
    }
    assert learned == pytest.approx(expected)


def test_thin_evidence_is_said_and_stays_near_the_default():
    def spread(model):
        totals = [sum(row) for row in model.method.table]
        return max(totals) - min(totals)

    with pytest.warns(orf_ir.Note, match="too little to learn from: .* in 1 topic"):
        thin = orf_ir.fit(RUNS, {"0": QRELS["0"]})
    assert spread(thin) < spread(orf_ir.fit(RUNS, QRELS)) / 2


def test_after_shallow_judging_the_unjudged_are_not_taken_for_irrelevant():
    """Only one run's top is judged, so the other has many relevant documents that nobody saw."""
    runs, qrels = campaign(0, noises=(0.6, 0.6), n_queries=20)
    judged = {
        qid: {docno: qrels[qid][docno] for docno in list(docs)[:10]}
        for qid, docs in runs["system0"].items()
    }
    as_zeros = {qid: dict.fromkeys(labels, 0) | judged[qid] for qid, labels in qrels.items()}

    def share_of_second(labels):
        table = orf_ir.fit(runs, labels).method.table
        return sum(table[1]) / np.sum(table)

    assert share_of_second(judged) > share_of_second(as_zeros)


def test_a_model_serves_renamed_runs_and_catches_swapped_ones():
    model, renamed = orf_ir.fit(RUNS, QRELS), {name.upper(): run for name, run in RUNS.items()}
    assert values(renamed, model.renamed(list(renamed))) == values(RUNS, model)
    with pytest.raises(orf_ir.InputError, match=r"model\.renamed"):
        orf_ir.fuse(renamed, model)
    runs = [
        RUNS["system0"],
        {
            qid: {doc: score / 100 for doc, score in docs.items()}
            for qid, docs in RUNS["system2"].items()
        },
    ]
    with pytest.raises(orf_ir.InputError, match="changed places"):
        orf_ir.fuse(runs[::-1], orf_ir.fit(runs, QRELS))


def test_the_measures_rel_decides_what_is_relevant():
    runs = {"a": {"1": {"x": 2, "y": 1}}, "b": {"1": {"y": 2, "x": 1}}}
    assert orf_ir.fit(
        runs, {"1": {"x": 1, "y": 2}}, "mapfuse", measure="AP(rel=2)"
    ).method.table == ((0.5,), (1,))
    with pytest.raises(orf_ir.InputError, match="label of 3 or more"):
        orf_ir.fit(runs, {"1": {"x": 1}}, measure="AP(rel=3)")


def test_frames_from_read_run_keep_their_names(demo):
    model = orf_ir.fit(demo / "runs", demo / "qrels.txt")
    frames = [orf_ir.read_run(path) for path in sorted((demo / "runs").iterdir(), reverse=True)]
    assert values(frames, model) == values(demo / "runs", model)


VERSION_1 = {
    "format": "orf_ir.model",
    "version": 1,
    "method": "rrf",
    "runs": ["a", "b"],
    "parameters": {"weights": [3, 1], "k": 1},
}


def test_a_version_1_file_opens(tmp_path):
    (tmp_path / "model").write_text(json.dumps(VERSION_1))
    runs = {"b": {"1": {"y": 1}}, "a": {"1": {"x": 1}}}
    assert values(runs, orf_ir.load_model(tmp_path / "model")) == {("1", "x"): 1.5, ("1", "y"): 0.5}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 4}, "version 4"),
        ({"format": "other"}, "not a model"),
        ({"runs": None}, "lacks"),
        ({"parameters": {"weights": [1]}}, "1 weights for 2 runs"),
        ({"method": "posfuse", "parameters": {"table": [[1], [1, 2]]}}, "one length"),
        ({"method": "oiq_learned", "parameters": {"table": [[1], [1]]}}, "length"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, change, cause):
    (tmp_path / "model").write_text(json.dumps(VERSION_1 | change))
    with pytest.raises(orf_ir.InputError, match=cause):
        orf_ir.load_model(tmp_path / "model")


@pytest.mark.parametrize(
    ("topics", "relevant", "thin"), [(5, 4, False), (4, 9, True), (6, 3, True)]
)
def test_evidence_is_thin_under_five_topics_or_twenty_relevant_documents(
    recwarn, topics, relevant, thin
):
    qrels = {
        qid: dict.fromkeys(list(RUNS["system0"][qid])[:relevant], 1) for qid in list(QRELS)[:topics]
    }
    orf_ir.fit(RUNS, qrels)
    assert any("stays close to the default" in str(note.message) for note in recwarn) == thin


@pytest.mark.parametrize("weights", [(0.15, 0.85), (0.7, 0.3), (0.5, 0, 0.5)])
def test_the_weights_that_made_the_labels_are_found(weights):
    runs, _ = campaign(0, noises=(1,) * len(weights))
    qrels = orf_ir.fuse(runs, f"combsum(weights={weights})", 10)[["qid", "docno"]].assign(label=1)
    assert orf_ir.fit(runs, qrels, "combsum").method.weights == pytest.approx(weights, abs=0.03)


def test_many_runs_are_weighted_by_their_quality():
    runs, qrels = campaign(0, noises=(0.4, 1, 4, 4, 4, 4))
    weights = orf_ir.fit(runs, qrels, "combsum").method.weights
    assert weights[0] > weights[1] > max(weights[2:])


def test_a_model_is_renamed_in_part_and_never_ambiguously():
    model = orf_ir.fit(RUNS, QRELS)
    assert model.renamed({"system1": "dense"}).runs == ("system0", "dense", "system2")
    for names in (["a", "a", "b"], ["a", "b"], "abc", {"system0": "system1"}, {"absent": "a"}):
        with pytest.raises(orf_ir.InputError):
            model.renamed(names)


def test_qrels_that_spell_docnos_differently_are_explained():
    with pytest.raises(orf_ir.InputError, match="upper and lower case"):
        orf_ir.fit(
            RUNS, {qid: {docno.upper(): 1 for docno in labels} for qid, labels in QRELS.items()}
        )


def test_gmap_is_tuned_itself_and_not_as_mean_ap():
    """One run is a little better on four topics, and fails on the fifth."""
    misses = [f"miss{number}" for number in range(200)]
    uneven = {qid: {"answer": 1, "near": 0.9, "far": 0} for qid in "1234"}
    steady = {qid: {"near": 1, "answer": 0.7, "far": 0} for qid in "1234"}
    uneven["5"] = dict.fromkeys(misses, 1) | {"answer": 0}
    steady["5"] = dict.fromkeys(misses, 0) | {"answer": 1}
    runs, qrels = [uneven, steady], {qid: {"answer": 1} for qid in "12345"}
    models = [orf_ir.fit(runs, qrels, "combsum", measure=name) for name in ("AP", "GMAP")]
    table = orf_ir.evaluate([orf_ir.fuse(runs, model) for model in models], qrels, ["AP", "GMAP"])
    assert table["AP"].iloc[0] > table["AP"].iloc[1]
    assert table["GMAP"].iloc[1] > table["GMAP"].iloc[0]
