"""The measuring scripts, and the floors under the figures that they print."""

import pandas as pd
import pytest

import orf_ir
from orf_ir import TermIndex

COLLECTIONS = ("cisi", "cranfield", "medline", "nfcorpus", "scifact", "vaswani")


def test_the_effectiveness_table_on_the_demo(script, demo):
    ap = script("effectiveness.icm").changes(script("common.collections").Collection(demo))[0]
    assert ap["as printed: binary, β = 1.5"] < ap["ICMScorer"] < ap["retriever(feedback=10)"]


@pytest.fixture(scope="module")
def gains(data):
    """In AP, by collection: ICM against BM25, and the hybrid against RRF."""
    columns = {}
    for name in COLLECTIONS:
        folder = data / "collections" / name
        topics, index = (
            orf_ir.read_topics(folder / "topics.tsv"),
            TermIndex.from_documents(folder / "docs.jsonl.gz"),
        )
        vectors = orf_ir.Vectors(folder / "docs.jsonl.gz", folder / "doc_vectors.npy")
        bm25 = orf_ir.read_run(folder / "runs/bm25.gz").merge(topics)
        lexical = {
            "bm25": bm25,
            "scorer": orf_ir.ICMScorer(index)(bm25),
            "scorer with feedback": orf_ir.ICMScorer(index, feedback=10)(bm25),
            "retriever with feedback": index.retriever(feedback=10)(topics),
        }
        hybrid = {
            "rrf": orf_ir.fuse(folder / "runs", "rrf"),
            "combsum": orf_ir.fuse(folder / "runs", "combsum"),
            "default": orf_ir.fuse(folder / "runs"),
            "terms": orf_ir.fuse(folder / "runs", index=index),
            "both": orf_ir.fuse(folder / "runs", index=index, vectors=vectors),
            "both after rrf": orf_ir.fuse(folder / "runs", "rrf", index=index, vectors=vectors),
        }
        measured = (
            orf_ir.evaluate(runs, folder / "qrels.txt", "AP")["AP"] for runs in (lexical, hybrid)
        )
        columns[name] = pd.concat(ap / ap.iloc[0] - 1 for ap in measured)
    return pd.DataFrame(columns)


def test_floors_on_the_public_collections(gains):
    floors = {
        "scorer": (0.04, 0),
        "scorer with feedback": (0.13, -0.01),
        "default": (gains.loc["combsum"].mean(), -0.005),
        "terms": (0.10, 0.02),
        "both": (0.115, 0.04),
        "both after rrf": (0.09, -0.02),
    }
    assert [
        name
        for name, (mean, worst) in floors.items()
        if gains.loc[name].mean() < mean or gains.loc[name].min() < worst
    ] == []
    assert gains.loc["retriever with feedback", "nfcorpus"] > 0.3


def test_topics_and_clusters_tell_news_stories_apart(script, data):
    experiments = script("effectiveness.thesis_similarity")
    titles = experiments.read_titles()
    precision = experiments.precisions(titles, TermIndex.from_documents(titles), seed=99)["Jaccard"]
    assert precision["words + topics + clusters", "P@500"] >= 0.92 > precision["tf·idf", "P@500"]


def test_the_case_study_holds_but_for_the_counterexample_to_dominance(script):
    holds = script("effectiveness.thesis_similarity").case_study()["holds"]
    assert list(holds.index[holds == "no"]) == [
        "Sim(disney mouse, game mickey) > Sim(disney mouse, game mouse)"
    ]
