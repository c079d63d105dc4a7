"""What users stored with a released version still opens. The samples are of the demo data."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyterrier as pt
import pytest
from samples import orders

import orf_ir

RELEASED = Path(__file__).parent / "released" / "48b0231"


@pytest.mark.parametrize("name", ["convex", "slidefuse", "oiq_learned"])
def test_a_version_1_model_opens_whole_and_ranks_as_well(demo, tmp_path, name):
    model, stored = (
        orf_ir.load_model(RELEASED / f"{name}.json"),
        json.loads((RELEASED / f"{name}.json").read_text()),
    )
    model.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text())["parameters"] == stored["parameters"]
    now, then = orf_ir.fuse(demo / "runs", model), orf_ir.read_run(RELEASED / f"{name}.trec")
    scores = orf_ir.evaluate([now, then], demo / "qrels.txt")
    assert (scores.iloc[0] >= 0.99 * scores.iloc[1]).all()
    assert name == "oiq_learned" or orders(now) == orders(then)


def test_a_version_1_term_index_opens_and_upgrades(demo, tmp_path):
    shutil.copytree(RELEASED / "terms", tmp_path / "old")
    topics, fresh = (
        orf_ir.read_topics(demo / "topics.tsv"),
        orf_ir.TermIndex.from_documents(demo / "docs.jsonl"),
    )
    old = pt.Artifact.load(str(tmp_path / "old"))
    for index in (old, old.save(tmp_path / "new"), old.save(tmp_path / "old", overwrite=True)):
        assert (len(index), index.terms) == (60, fresh.terms)
        pd.testing.assert_frame_equal(
            index.retriever(feedback=3)(topics), fresh.retriever(feedback=3)(topics)
        )


def test_damage_to_a_version_1_term_index_never_changes_a_score(demo, tmp_path):
    shutil.copytree(RELEASED / "terms", tmp_path / "terms")
    file, topics = tmp_path / "terms" / "statistics.arrow", orf_ir.read_topics(demo / "topics.tsv")
    intact, expected = file.read_bytes(), orf_ir.TermIndex(RELEASED / "terms").retriever()(topics)
    for start in range(0, len(intact) - 512, 256):
        file.write_bytes(intact[:start] + bytes(512) + intact[start + 512 :])
        try:
            pd.testing.assert_frame_equal(
                orf_ir.TermIndex(file.parent).retriever()(topics), expected
            )
        except orf_ir.InputError as error:
            assert "damaged" in str(error)
