"""Feedback through fuse, fuse_query, the command line, compare and fit."""

import io
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pyterrier as pt
import pyterrier.testing
import pytest
from samples import orders

import orf_ir
from orf_ir import ICMFeedback, InputError, Note, TermIndex, Vectors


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


def test_compare_adds_feedback_to_the_default_methods(demo):
    index = TermIndex.from_documents(demo / "docs.jsonl")
    table = orf_ir.compare(demo / "runs", demo / "qrels.txt", folds=2, index=index).table
    assert list(table.filter(like="feedback", axis=0).index) == [
        "oiq_copula + feedback",
        "oiq_learned + feedback",
        "weights with no labels + feedback",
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


def ranking_and_notes(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        ranking = call()
    return ranking, [str(one.message) for one in caught if one.category is Note]


def two_lists_of_hits(seed):
    random = np.random.default_rng(seed)
    lists = []
    for _ in range(2):
        docnos = [f"d{row}" for row in random.permutation(90)[:50]]
        lists.append(dict(zip(docnos, random.exponential(size=50).tolist(), strict=True)))
    return lists


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("indexed", [0, 60])
def test_columns_and_mappings_give_one_ranking_and_the_same_notes(
    corpus, theme_vectors, seed, indexed
):
    hits = two_lists_of_hits(seed)
    index = TermIndex.from_documents(corpus[:indexed]) if indexed else None
    texts = {document["docno"]: document["text"] for document in corpus[:80]}
    vectors = dict(zip(theme_vectors.docnos[10:85], theme_vectors.matrix[10:85], strict=True))
    fused = orf_ir.fuse([{"1": run} for run in hits])
    with_text = fused.assign(text=fused["docno"].map(texts))
    with_both = with_text.assign(doc_vec=[vectors.get(docno) for docno in fused["docno"]])

    live, notes = ranking_and_notes(
        lambda: orf_ir.fuse_query(hits, texts=texts, vectors=vectors, index=index)
    )
    assert len(notes) == 2
    expected = [docno for docno, _ in live]
    assert expected != list(fused["docno"])
    for call in (
        lambda: ICMFeedback(index)(with_both),
        lambda: ICMFeedback(index, vectors)(with_text),
    ):
        results, own_notes = ranking_and_notes(call)
        assert (list(results["docno"]), own_notes) == (expected, notes)


def test_notes_count_alike_in_fuse_and_in_a_pipeline(corpus, ranked):
    index = TermIndex.from_documents(corpus[:200])
    _, from_fuse = ranking_and_notes(lambda: orf_ir.fuse([ranked, ranked], index=index))
    _, from_step = ranking_and_notes(lambda: ICMFeedback(index)(ranked[::-1]))
    n_lacking = np.count_nonzero(ranked["docno"].str[1:].astype(int) >= 200)
    assert from_fuse == from_step
    assert f"lacks {n_lacking} of 880 documents, such as 'd200'" in from_fuse[0]


def test_live_feedback_is_the_same_on_many_threads(corpus):
    texts = {
        document["docno"]: f"{document['text']} running {document['docno']}s" for document in corpus
    }
    queries = [two_lists_of_hits(seed) for seed in range(24)]
    fuse = partial(orf_ir.fuse_query, texts=texts)
    with ThreadPoolExecutor(6) as threads:
        together = list(threads.map(fuse, queries))
    assert together == list(map(fuse, queries))


def test_live_feedback_loads_neither_pandas_nor_pyterrier():
    program = """
import sys, orf_ir
texts = {1: "red fox", 2: "blue sea", 3: "a red fox den"}
vectors = {1: [1, 0], 2: [0, 1]}
print(len(orf_ir.fuse_query([{1: 3, 2: 2, 3: 1}, {3: 2, 1: 1}], texts=texts, vectors=vectors)))
print({"pandas", "pyterrier"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["3", "set()"], done.stderr


def test_a_model_with_feedback_asks_for_documents_in_every_interface(cli, demo, tmp_path):
    runs = {path.name: orf_ir.read_run(path) for path in (demo / "runs").iterdir()}
    index = TermIndex.from_documents(demo / "docs.jsonl")
    model = orf_ir.fit(runs, demo / "qrels.txt", "rrf(k=60, weights=[1, 1, 1, 1])", index=index)
    branches = {name: pt.Transformer.from_df(run) for name, run in runs.items()}
    for call in (
        lambda: orf_ir.fuse(runs, model),
        lambda: orf_ir.explain(runs, "1", method=model),
        lambda: orf_ir.fuse_query({name: {"d01": 1.0} for name in runs}, model),
        lambda: orf_ir.Fusion(branches, method=model)(orf_ir.read_topics(demo / "topics.tsv")),
    ):
        with pytest.raises(InputError, match="fitted with feedback"):
            call()
    model.save(tmp_path / "model.json")
    for command in (["fuse"], ["explain", "--qid", 1]):
        failed = cli(*command, demo / "runs", "--model", tmp_path / "model.json", status=2)
        assert "fitted with feedback" in failed.err


@pytest.mark.parametrize("depth", [3, 40])
@pytest.mark.parametrize("method", ["oiq_copula", "rrf"])
def test_interfaces_agree_where_scores_tie_and_documents_are_missing(corpus, method, depth):
    random = np.random.default_rng(depth)
    matrix = random.normal(size=(len(corpus), 8))
    matrix[::7] = 0
    matrix[3::11] = np.nan
    docnos = [document["docno"] for document in corpus]
    content = {"index": TermIndex.from_documents(corpus[::2]), "vectors": Vectors(docnos, matrix)}
    hits = {}
    for name in "ab":
        found = random.permutation(docnos[: 2 * depth])[:depth].tolist()
        hits[name] = dict(zip(found, random.normal(size=depth).round(1), strict=True))
    runs = {name: {"1": scores} for name, scores in hits.items()}

    fused = orf_ir.fuse(runs, method, **content)
    expected = list(fused["docno"])
    assert [docno for docno, _ in orf_ir.fuse_query(hits, method, **content)] == expected
    assert list(ICMFeedback(**content)(orf_ir.fuse(runs, method))["docno"]) == expected
    explained = orf_ir.explain(runs, "1", method=method, top=1000, **content).documents
    assert list(explained.index) == expected
    parts = explained[["incoming", "terms", "vectors", "neighbours"]]
    assert parts.sum(axis=1).to_numpy() == pytest.approx(fused["raw_score"].to_numpy())
