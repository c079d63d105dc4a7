"""The measuring scripts, and the floors under the figures that they print."""

import numpy as np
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
        topics = orf_ir.read_topics(folder / "topics.tsv")
        index = TermIndex.from_documents(folder / "docs.jsonl.gz")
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


@pytest.mark.parametrize(
    ("system", "mean", "worst"),
    [
        ("scorer", 0.04, 0),
        ("scorer with feedback", 0.13, -0.01),
        ("terms", 0.10, 0.02),
        ("both", 0.115, 0.04),
        ("both after rrf", 0.09, -0.02),
    ],
)
def test_floors_on_the_public_collections(gains, system, mean, worst):
    assert gains.loc[system].mean() >= mean
    assert gains.loc[system].min() >= worst


def test_the_default_fusion_gains_more_than_combsum(gains):
    assert gains.loc["default"].mean() >= gains.loc["combsum"].mean()
    assert gains.loc["default"].min() >= -0.005


def test_feedback_in_the_retriever_finds_documents_without_the_querys_words(gains):
    assert gains.loc["retriever with feedback", "nfcorpus"] > 0.3


def test_floors_for_feedback_from_the_hits_own_texts(script, data):
    hybrids = script("common.hybrids")
    pairs = hybrids.pairs()
    measured = []
    for pair in pairs:
        fused = orf_ir.fuse(pair.runs)
        fused["text"] = fused["docno"].map(pair.texts)
        measured.append(pair.measure(orf_ir.ICMFeedback()(fused)))
    ap, ndcg = hybrids.change_against_rrf(pairs, np.array(measured))
    assert ap > 0.10
    assert ndcg > 0.05
