"""The measuring scripts, and the floors under the figures that they print."""

import pandas as pd
import pytest

from orf_ir import TermIndex


@pytest.mark.filterwarnings("ignore::orf_ir.Note")
def test_the_effectiveness_table_on_the_demo(script, demo):
    ap = script("icm_effectiveness").measure(script("local_collection").Collection(demo))["AP"]
    assert ap["ICM as printed (binary, β=1.5)"] < ap["ICM"] < ap["ICM, feedback=10"]


def test_icm_beats_bm25_on_the_public_collections(script, data):
    effectiveness = script("icm_effectiveness")
    collection = script("local_collection").Collection
    names = ("cisi", "cranfield", "medline", "vaswani")
    ap = pd.DataFrame({name: effectiveness.measure(collection(data / "collections" / name))["AP"] for name in names})
    gain = effectiveness.changes(ap).mean(axis=1)
    assert abs(gain["BM25 on our terms"]) < 0.01
    assert gain["ICM"] > 0.03
    assert gain["ICM with cluster features"] > gain["ICM"]
    assert gain["ICM, feedback=10"] > max(0.18, gain["BM25 with the same feedback and smoothing"])
    assert gain["ICM as printed (binary, β=1.5)"] < -0.5


def test_topics_and_clusters_tell_news_stories_apart(script, data):
    experiments = script("thesis_similarity")
    titles = experiments.read_titles()
    precision = experiments.precisions(titles, TermIndex.from_documents(titles), seed=99)["Jaccard"]
    assert precision["words + topics + clusters", "P@500"] >= 0.92 > precision["tf·idf", "P@500"]


def test_the_case_study_holds_but_for_the_counterexample_to_dominance(script):
    holds = script("thesis_similarity").case_study()["holds"]
    assert list(holds.index[holds == "no"]) == ["Sim(disney mouse, game mickey) > Sim(disney mouse, game mouse)"]
