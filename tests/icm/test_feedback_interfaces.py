"""Feedback through fuse, fuse_query, the command line, compare and fit."""

import io

import pandas as pd
import pyterrier as pt
import pyterrier.testing
import pytest
from samples import orders

import orf_ir
from orf_ir import ICMFeedback, InputError, TermIndex, Vectors


def test_every_interface_gives_one_ranking(cli, demo, tmp_path):
    cli("index", demo / "docs.jsonl", "-o", tmp_path / "terms")
    content = {
        "index": tmp_path / "terms",
        "vectors": Vectors(demo / "docs.jsonl", demo / "doc_vectors.npy"),
    }
    flags = [
        "--index",
        tmp_path / "terms",
        "--vectors",
        demo / "doc_vectors.npy",
        "--docnos",
        demo / "docs.jsonl",
    ]
    expected = orders(orf_ir.fuse(demo / "runs", **content))
    assert expected != orders(orf_ir.fuse(demo / "runs"))
    branches = [pt.Transformer.from_df(orf_ir.read_run(path)) for path in (demo / "runs").iterdir()]
    assert (
        orders(
            (orf_ir.Fusion(branches) >> ICMFeedback(**content))(
                orf_ir.read_topics(demo / "topics.tsv")
            )
        )
        == expected
    )
    printed = pd.read_csv(
        io.StringIO(cli("fuse", demo / "runs", *flags).out), sep=" ", header=None, dtype=str
    )
    assert orders(printed.rename(columns={0: "qid", 2: "docno"})) == expected
    assert orders(orf_ir.fuse(demo / "runs", depth=3, **content)) == {
        qid: docs[:3] for qid, docs in expected.items()
    }
    assert list(orf_ir.explain(demo / "runs", "1", **content).documents.index) == expected["1"][:10]
    plain, explained = (
        orders(orf_ir.fuse(demo / "runs"))["1"],
        orf_ir.explain(demo / "runs", "1", **content).documents,
    )
    assert list(explained["rank_before_feedback"]) == [
        plain.index(docno) + 1 for docno in explained.index
    ]
    table = orf_ir.compare(
        demo / "runs", demo / "qrels.txt", ["oiq_copula"], depth=None, **content
    ).table
    fused = orf_ir.evaluate(orf_ir.fuse(demo / "runs", **content), demo / "qrels.txt")
    assert table.loc["oiq_copula + feedback", "AP"] == fused["AP"].item()


def test_compare_adds_feedback_to_the_two_defaults(demo):
    index = TermIndex.from_documents(demo / "docs.jsonl")
    table = orf_ir.compare(demo / "runs", demo / "qrels.txt", folds=2, index=index).table
    assert list(table.filter(like="feedback", axis=0).index) == [
        "oiq_copula + feedback",
        "oiq_learned + feedback",
    ]


def test_fitting_keeps_the_feedbacks_defaults_where_gains_are_within_noise(term_index, ranked):
    """Two topics have one ranking and opposite labels, so what helps one harms the other."""
    one = ranked[ranked["qid"] == "1"]
    run, top = pd.concat([one, one.assign(qid="2")]), one["docno"].tolist()
    qrels = {"1": dict.fromkeys(top[::2], 1), "2": dict.fromkeys(top[1::2], 1)}
    tuned = orf_ir.fit([run], qrels, "rrf(k=60, weights=[1])", index=term_index).feedback
    assert (tuned["feedback_weight"], tuned["smoothing"]) == (0.45, 0.7)


def test_fitting_turns_down_feedback_that_misleads(term_index, ranked, tmp_path):
    run = pd.concat(
        [
            ranked.assign(
                qid=ranked["qid"] + copy,
                score=ranked["score"].sample(frac=1, random_state=ord(copy)).to_numpy(),
            )
            for copy in "abc"
        ]
    )
    qrels = orf_ir.fuse([run], depth=20)[["qid", "docno"]].assign(label=1)
    orf_ir.fit([run], qrels, "oiq_copula", index=term_index).save(tmp_path / "model")
    model = orf_ir.load_model(tmp_path / "model")
    assert (model.feedback["feedback_weight"], model.feedback["smoothing"]) == (0, 0)
    assert orders(orf_ir.fuse([run], model, 20, index=term_index)) == orders(qrels)
    with pytest.raises(InputError, match="fitted with feedback"):
        orf_ir.fuse([run], model)
