import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from samples import random_runs, usable

import orf_ir
from orf_ir.fusion.registry import all_methods


def fused_ids(*arguments, **options):
    return [docno for docno, _ in orf_ir.fuse_query(*arguments, **options)]


def batch(runs, method, depth=None, **options):
    fused = orf_ir.fuse(runs, method, depth, **options)
    return list(zip(fused["docno"], fused["score"], strict=True))


@pytest.mark.parametrize("name", all_methods())
def test_it_ranks_and_scores_as_fuse_does(name):
    for seed in range(12):
        runs = random_runs(seed, 1 + seed % 4, 1, (12, 150, 900)[seed % 3], ties=seed % 2 == 0)
        method, depth = usable(name, runs), (None, 5)[seed > 6]
        hits = [run["1"] for run in runs]
        assert orf_ir.fuse_query(hits, method, depth) == batch(runs, method, depth)


def test_repeats_empty_runs_infinities_names_and_integer_ids():
    assert orf_ir.fuse_query([{}, []]) == []
    assert fused_ids([[("a", 1), ("b", 2), ("a", 3), ("c", -np.inf)], {}]) == list("abc")
    assert orf_ir.fuse_query({"b": {7: 1}, "a": {8: 1}}, "rrf(k=0, weights={'a': 2, 'b': 1})") == [
        (8, 2),
        (7, 1),
    ]
    assert [score for _, score in orf_ir.fuse_query([{7: 1}, {"7": 1}], "rrf(k=0)")] == [2]
    assert fused_ids([{10: 1}, {np.int64(9): 1}], "rrf") == [9, 10]


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        ([{"a": 1}, {"b": float("nan")}], "run2: the score of document 'b'"),
        ([{"a": None}], "not a number"),
        (["ab", "cd"], "must be {docno: score}"),
        ([("a", 2), ("b", 1)], "must be {docno: score}"),
        ([{"a", "b"}], "must be {docno: score}"),
        ([[{"id": "a", "score": 1}]], "must be {docno: score}"),
        ([pd.Series({"a": 2, "b": 1})], "must be {docno: score}"),
        ([[b"ab", b"cd"]], "ids must be"),
        ([{"a": 1}, [("a", 2), ("", 1)]], "run2: the docno of hit 2 is empty"),
        ([[(None, 2)]], "ids must be"),
        ({"a": 1.0}, "must be {docno: score}"),
        ([{1.5: 1}], "ids must be"),
        ([{1: 1}, {1.0: 1}], "ids must be"),
        ([], "no runs"),
    ],
)
def test_bad_hits_are_named(runs, cause):
    with pytest.raises(orf_ir.InputError, match=cause):
        orf_ir.fuse_query(runs)


@pytest.mark.parametrize("ids", [[["7", "9"]], [[7, -1]], np.array([[7, 9]]), [["a", "b", "c"]]])
def test_a_row_of_ids_for_each_query_is_not_taken_for_a_pair(ids):
    with pytest.raises(orf_ir.InputError, match=r"run1 .*Take its row \[0\]"):
        orf_ir.fuse_query([ids])


@pytest.mark.parametrize("hit", [("7", "9"), ["7", 9], ["7", 0.5], ["7", "0.5"]])
def test_a_single_pair_is_a_hit(hit):
    assert fused_ids([[hit]]) == ["7"]


def test_a_dict_that_looks_like_distances_gets_a_note():
    with pytest.warns(orf_ir.Note, match="run1: the dict's scores rise"):
        assert fused_ids([dict(zip("abcde", range(5), strict=True))]) == list("edcba")


def test_a_best_first_list_of_distances_is_turned_round():
    with pytest.warns(orf_ir.Note, match="run1: .*distances"):
        assert fused_ids([[("near", 0.1), ("middle", 0.4), ("far", 0.9)]]) == [
            "near",
            "middle",
            "far",
        ]


@pytest.mark.filterwarnings("error::orf_ir.messages.Note")
def test_only_a_list_has_an_order():
    rising = {"low": 0.1, "high": 0.9}
    assert fused_ids([rising]) == fused_ids([rising.items()]) == ["high", "low"]
    assert fused_ids([[("b", 1), ("c", 0), ("a", 2)]]) == ["a", "b", "c"]
    assert fused_ids([[("a", 1), ("c", 1), ("b", 1)]]) == ["a", "c", "b"]
    assert fused_ids([{"a": 1, "c": 1, "b": 1}]) == ["c", "b", "a"]


@pytest.mark.parametrize(("scores", "filler"), [([0.9, 0.5], -3.4e38), ([0.1, 0.5], 3.4e38)])
def test_faiss_padding_is_dropped(scores, filler):
    ids, padded = np.array([1, 3, -1, -1]), np.array([*scores, filler, filler], np.float32)
    keyword = {3: 12.0, 7: 4.0}
    expected = orf_ir.fuse_query([keyword, zip(ids[:2], padded[:2], strict=True)])
    with pytest.warns(orf_ir.Note, match="2 rows.*padding"):
        assert orf_ir.fuse_query([keyword, zip(ids, padded, strict=True)]) == expected
    assert fused_ids([ids]) == [1, 3]
    assert orf_ir.fuse_query([ids[2:]]) == []


def test_uuids_come_back_as_they_were_given():
    one, two, three = (uuid.UUID(int=number) for number in (1, 2, 3))
    assert fused_ids([[(one, 2), (two, 1)], [two, three]], "rrf") == [two, one, three]


def test_lists_of_ids_are_fused_by_rank():
    fused = dict(orf_ir.fuse_query([["a", "b"], ("b", "c")], "rrf(k=0)"))
    assert fused == {"b": 1.5, "a": 1, "c": 0.5}


@pytest.fixture(scope="module")
def collection(demo):
    """One query's runs, and the documents' texts, index and vectors."""
    documents = pd.read_json(demo / "docs.jsonl", lines=True, dtype=False)
    texts = dict(zip(documents["docno"], documents["text"], strict=True))
    matrix = np.random.default_rng(0).normal(size=(len(texts), 8)).astype(np.float32)
    runs = {}
    for name in ("bm25", "lsa"):
        rows = orf_ir.read_run(demo / "runs" / f"{name}.trec").query("qid == '1'")
        runs[name] = {"1": dict(zip(rows["docno"], rows["score"], strict=True))}
    return SimpleNamespace(
        runs=runs,
        hits={name: run["1"] for name, run in runs.items()},
        texts=texts,
        index=orf_ir.TermIndex.from_documents(documents[["docno", "text"]]),
        vectors=orf_ir.Vectors(list(texts), matrix),
        vectors_by_id=dict(zip(texts, matrix, strict=True)),
    )


def test_feedback_equals_that_of_fuse(collection):
    hits, index = collection.hits, collection.index
    expected = batch(collection.runs, "oiq_copula", 5, index=index, vectors=collection.vectors)
    assert expected != orf_ir.fuse_query(hits, depth=5)
    for vectors in (collection.vectors, collection.vectors_by_id):
        assert orf_ir.fuse_query(hits, depth=5, index=index, vectors=vectors) == expected


def test_feedback_from_texts_equals_that_of_the_transformer(collection):
    fused = orf_ir.fuse(collection.runs)
    expected = orf_ir.ICMFeedback()(fused.assign(text=fused["docno"].map(collection.texts)))
    assert list(expected["docno"]) != list(fused["docno"])
    assert fused_ids(collection.hits, texts=collection.texts) == list(expected["docno"])


def test_a_models_feedback_is_applied_or_asked_for(collection, demo):
    model = orf_ir.fit(collection.runs, demo / "qrels.txt", "rrf", index=collection.index)
    model = replace(model, feedback={**model.feedback, "feedback": 2, "feedback_weight": 0.9})
    expected = batch(collection.runs, model, index=collection.index)
    assert expected != batch(collection.runs, model.without_feedback(), index=collection.index)
    for hits in (collection.hits, list(collection.hits.values())):
        assert orf_ir.fuse_query(hits, model, index=collection.index) == expected
    for hits in (collection.hits, [{}, {}]):
        with pytest.raises(orf_ir.InputError, match="fitted with feedback"):
            orf_ir.fuse_query(hits, model)
    with pytest.raises(orf_ir.InputError, match="fitted with feedback"):
        orf_ir.fuse(collection.runs, model)


def test_many_threads_get_what_one_does():
    queries = [[run["1"] for run in random_runs(seed, 3, 1, 300)] for seed in range(200)]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(orf_ir.fuse_query, queries)) == list(
            map(orf_ir.fuse_query, queries)
        )


def test_it_loads_neither_pandas_nor_pyterrier(demo):
    model = demo.parents[1] / "tests/released/48b0231/oiq_learned.json"
    code = f"""import sys, orf_ir
for method in "oiq_copula", "rrf", "uir", orf_ir.load_model({str(model)!r}):
    assert orf_ir.fuse_query([{{"a": 1, "b": 1}}, {{"c": 1}}, {{"a": 2}}, {{}}], method)
texts = {{"a": "sea tide", "b": "tide", "c": "sea"}}
vectors = {{"a": [1, 0], "b": [1, 1], "c": [0, 1]}}
hits = [{{"a": 2, "b": 1}}, {{"c": 1}}]
assert orf_ir.fuse_query(hits, texts=texts, vectors=vectors, reranker=lambda ids: [1, 2, 3])
print(sorted({{"pandas", "pyterrier"}} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
