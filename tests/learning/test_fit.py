import json
import pickle

import pytest
from samples import TRAINED, campaign, values

import orf_ir
from orf_ir.fusion.registry import METHODS

RUNS, QRELS = campaign(0, n_queries=12)
NEW_RUNS, NEW_QRELS = campaign(1, n_queries=40)


def average_precision(method):
    return orf_ir.evaluate(orf_ir.fuse(NEW_RUNS, method), NEW_QRELS, "AP")["AP"].item()


@pytest.mark.parametrize("name", METHODS)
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


def test_given_parameters_are_kept_and_open_ones_are_tuned():
    method = orf_ir.fit(RUNS, QRELS, "rrf(k=60)").method
    assert method.k == 60
    assert method.weights[0] == max(method.weights)


def test_the_measures_rel_decides_what_is_relevant():
    runs = {"a": {"1": {"x": 2, "y": 1}}, "b": {"1": {"y": 2, "x": 1}}}
    assert orf_ir.fit(runs, {"1": {"x": 1, "y": 2}}, "mapfuse", measure="AP(rel=2)").method.table == ((0.5,), (1,))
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
        ({"version": 2}, "version 2"),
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
