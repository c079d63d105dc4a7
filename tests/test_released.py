"""What users stored with a released version still opens. The samples are of the demo data."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyterrier as pt
import pytest
from samples import orders

import orf_ir

FIRST = Path(__file__).parent / "released" / "48b0231"
SECOND = Path(__file__).parent / "released" / "ceaa605"


def stored_json(path):
    return json.loads(path.read_text())


@pytest.mark.parametrize("name", ["convex", "slidefuse", "oiq_learned"])
def test_a_version_1_model_opens_whole_and_ranks_as_well(demo, tmp_path, name):
    model = orf_ir.load_model(FIRST / f"{name}.json")
    model.save(tmp_path / "again.json")
    stored = stored_json(FIRST / f"{name}.json")
    assert stored_json(tmp_path / "again.json")["parameters"] == stored["parameters"]

    now = orf_ir.fuse(demo / "runs", model)
    then = orf_ir.read_run(FIRST / f"{name}.trec")
    scores = orf_ir.evaluate([now, then], demo / "qrels.txt")
    assert (scores.iloc[0] >= 0.99 * scores.iloc[1]).all()
    # The formula under oiq_learned changed after the first release.
    assert name == "oiq_learned" or orders(now) == orders(then)


@pytest.mark.parametrize("name", ["convex", "slidefuse", "oiq_learned", "with_feedback"])
def test_a_version_2_model_opens_whole_and_writes_the_same_run(cli, demo, tmp_path, name):
    orf_ir.load_model(SECOND / f"{name}.json").save(tmp_path / "again.json")
    stored = stored_json(SECOND / f"{name}.json")
    again = stored_json(tmp_path / "again.json")
    for key in ("method", "runs", "parameters", "given", "feedback", "top_scores"):
        assert again[key] == stored[key]

    options = ["--tag", name]
    if stored["feedback"]:
        options += ["--index", SECOND / "terms", "--vectors", SECOND / "vectors"]
    for model in (SECOND / f"{name}.json", tmp_path / "again.json"):
        cli("fuse", demo / "runs", "--model", model, *options, "-o", tmp_path / "now.trec")
        now = orf_ir.read_run(tmp_path / "now.trec")
        pd.testing.assert_frame_equal(now, orf_ir.read_run(SECOND / f"{name}.trec"), atol=1e-5)


@pytest.mark.parametrize("release", [FIRST, SECOND], ids=lambda path: path.name)
def test_a_term_index_opens_and_upgrades(demo, tmp_path, release):
    shutil.copytree(release / "terms", tmp_path / "old")
    topics = orf_ir.read_topics(demo / "topics.tsv")
    fresh = orf_ir.TermIndex.from_documents(demo / "docs.jsonl")
    expected = fresh.retriever(feedback=3)(topics)
    old = pt.Artifact.load(str(tmp_path / "old"))
    for index in (old, old.save(tmp_path / "new"), old.save(tmp_path / "old", overwrite=True)):
        assert len(index) == 60
        assert sorted(index.terms) == sorted(fresh.terms)
        pd.testing.assert_frame_equal(index.retriever(feedback=3)(topics), expected, atol=1e-6)


def test_version_1_vectors_open_and_upgrade(demo, tmp_path):
    fresh = orf_ir.Vectors(demo / "docs.jsonl", demo / "doc_vectors.npy")
    old = orf_ir.Vectors.load(SECOND / "vectors")
    for vectors in (old, old.save(tmp_path / "new")):
        assert vectors.docnos == fresh.docnos
        np.testing.assert_array_equal(vectors.matrix, fresh.matrix)


def test_damage_to_a_version_1_term_index_never_changes_a_score(demo, tmp_path):
    shutil.copytree(FIRST / "terms", tmp_path / "terms")
    topics = orf_ir.read_topics(demo / "topics.tsv")
    expected = orf_ir.TermIndex(FIRST / "terms").retriever()(topics)
    file = tmp_path / "terms" / "statistics.arrow"
    intact = file.read_bytes()
    for start in range(0, len(intact) - 512, 256):
        file.write_bytes(intact[:start] + bytes(512) + intact[start + 512 :])
        try:
            results = orf_ir.TermIndex(file.parent).retriever()(topics)
        except orf_ir.InputError as error:
            assert "damaged" in str(error)
        else:
            pd.testing.assert_frame_equal(results, expected)
