import io
import json

import numpy as np
import pandas as pd
import pytest
from samples import orders, ranking

import orf_ir

RUNS = {"x": ranking("a", "b", "c", "d"), "y": ranking("b", "d", "c")}


def test_explain_gives_ranks_and_shares():
    found = orf_ir.explain(RUNS, 1, method="rrf(k=0)", top=2)
    assert list(found.documents.index) == ["b", "a"]
    np.testing.assert_array_equal(found.ranks, [[2, 1], [1, np.nan]])
    np.testing.assert_allclose(found.shares, [[1 / 3, 2 / 3], [1, 0]])


def test_explain_agrees_with_the_default_fusion():
    found = orf_ir.explain(RUNS, "1")
    assert list(found.documents.index) == orders(orf_ir.fuse(RUNS))["1"]
    assert list(found.shares.sum(axis=1)) == pytest.approx([1] * 4)


def test_explain_names_the_dominating_documents():
    assert orf_ir.explain(RUNS, "1", "c", "oiq").dominators == ["b"]
    assert orf_ir.explain(RUNS, "1", "a").dominators == []


def test_explain_prints_ranks_from_one_with_their_shares():
    lines = [
        line.split() for line in str(orf_ir.explain(RUNS, 1, method="rrf(k=0)", top=2)).splitlines()
    ]
    assert lines[1] == ["fused", "rank", "1", "2"]
    assert lines[3:5] == [["x", "2", "(33%)", "1", "(100%)"], ["y", "1", "(67%)", "-"]]
    shown = str(orf_ir.explain([ranking("a", "b"), {"1": {"a": 1, "b": 1}}], 1, "b", "uir"))
    assert all(words in shown for words in ("no shares", "b is dominated by 1 document", ": a\n"))


def test_tsv_holds_numbers_with_a_row_for_each_document():
    found = orf_ir.explain(RUNS, 1, method="rrf(k=0)", top=2, qrels={"1": {"a": 2}})
    table = pd.read_csv(io.StringIO(found.render("tsv")), sep="\t", index_col="docno")
    expected = {
        "rank": [1, 2],
        "label": [np.nan, 2],
        "raw_score": [1.5, 1],
        "rank in x": [2, 1],
        "rank in y": [1, np.nan],
        "share of x": [1 / 3, 1],
        "share of y": [2 / 3, 0],
    }
    assert list(table) == list(expected)
    np.testing.assert_allclose(table.T, list(expected.values()))


def test_qrels_that_lack_the_query_are_refused():
    with pytest.raises(orf_ir.InputError, match=r"do not judge the query '1'.*padded with zeros"):
        orf_ir.explain(RUNS, 1, qrels={"01": {"a": 1}})


@pytest.fixture(scope="module")
def content(demo):
    return {
        "index": orf_ir.TermIndex.from_documents(demo / "docs.jsonl"),
        "vectors": orf_ir.Vectors(demo / "docs.jsonl", demo / "doc_vectors.npy"),
    }


def test_with_feedback_each_score_stands_beside_its_own_parts(demo, content):
    found = orf_ir.explain(demo / "runs", "1", **content)
    plain = orf_ir.explain(demo / "runs", "1", top=1000)
    shown = found.documents
    parts = shown[["incoming", "terms", "vectors", "neighbours"]]
    assert list(parts.sum(axis=1)) == pytest.approx(list(shown["raw_score"]))
    fused = orf_ir.fuse(demo / "runs", **content)
    assert list(shown["raw_score"]) == list(fused["raw_score"][fused["qid"] == "1"][:10])

    before = plain.documents.loc[shown.index]
    assert list(shown["score_before_feedback"]) == list(before["raw_score"])
    assert list(shown["rank_before_feedback"]) == list(before["rank"])
    pd.testing.assert_frame_equal(found.shares, plain.shares.loc[shown.index])
    assert "share of the document's score before feedback" in str(found)


def test_the_command_shows_what_the_transformer_explains(cli, demo, content, tmp_path):
    content["index"].save(tmp_path / "terms")
    qrels = demo / "qrels.txt"
    expected = orf_ir.ICMFeedback(content["index"]).explain(orf_ir.fuse(demo / "runs"), "1", qrels)
    command = [
        "explain",
        demo / "runs",
        "--qid",
        1,
        "--index",
        tmp_path / "terms",
        "--qrels",
        qrels,
    ]

    shown = json.loads(cli(*command, "--format", "json").out)
    wanted = json.loads(expected.render("json"))
    assert shown["feedback_documents"] == wanted["documents"]
    assert shown["expansion_terms"] == wanted["terms"]
    for name in ("docno", "label", "incoming", "terms", "neighbours"):
        assert [row[name] for row in shown["documents"]] == [
            row[name] for row in wanted["table"][:10]
        ]
    printed = cli(*command).out
    assert all(line in printed for line in [*expected.summary(), "\nlabel ", "\n+ terms "])


def test_a_document_that_feedback_did_not_reach_is_explained_too():
    docnos = [f"d{number}" for number in range(1100)]
    vectors = orf_ir.Vectors(docnos, np.random.default_rng(0).normal(size=(1100, 4)))
    found = orf_ir.explain([ranking(*docnos)], 1, "d1050", top=0, vectors=vectors)
    [row] = found.documents.to_dict("records")
    assert (row["rank"], row["vectors"], row["incoming"]) == (1051, 0, row["raw_score"])
