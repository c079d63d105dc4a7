"""A reranker on a budget, as a transformer and in `fuse_query`."""

import pickle

import numpy as np
import pandas as pd
import pyterrier as pt
import pyterrier.testing
import pytest
from samples import orders, random_runs

import orf_ir

RESULTS = pd.DataFrame({"qid": "1", "docno": list("abcde"), "score": [10.0, 9, 4, 3, 1]})
HITS = [list("abcde")]


class ByTable(pt.Transformer):
    """Scores the documents that it knows, and remembers what it was given."""

    schematic = {"label": "ByTable", "help_url": "https://example.org"}  # noqa: RUF012

    def __init__(self, table):
        self.table = table
        self.inputs = []

    def transform(self, inp):
        pt.validate.result_frame(inp, context=self)
        self.inputs.append(inp)
        known = inp[inp["docno"].isin(self.table)]
        return known.assign(score=[self.table[docno] for docno in known["docno"]])


TestBudgetReranker = pt.testing.transformer_test_class(lambda: orf_ir.BudgetReranker(ByTable({})))


def test_the_formula_on_a_small_example():
    reranker = ByTable({"a": -3, "b": 0.5, "c": 7})
    result = orf_ir.BudgetReranker(reranker, 3)(RESULTS.assign(text="kept")[::-1])
    assert list(result["docno"]) == list("bacde")
    assert list(result["raw_score"]) == pytest.approx([9, 7.6, 6.4, 3, 1])
    assert list(result["rank"]) == [0, 1, 2, 3, 4]
    assert set(result["text"]) == {"kept"}
    (given,) = reranker.inputs
    assert list(zip(given["docno"], given["rank"], strict=True)) == [("a", 0), ("b", 1), ("c", 2)]


@pytest.mark.parametrize("seed", range(12))
def test_the_transformer_and_fuse_query_agree_and_keep_to_the_budget(seed):
    runs = random_runs(seed, n_runs=2, n_queries=3, n_docs=30, ties=seed % 2 == 0)
    opinions = np.random.default_rng(seed).normal(size=30).round(seed % 3)
    table = {f"d{doc}": opinion for doc, opinion in enumerate(opinions)}
    budget, weight = (1, 5, 12, 100)[seed % 4], (0.4, 1, 0.7)[seed % 3]
    fused, reranker = orf_ir.fuse(runs, "rrf"), ByTable(table)
    result = orf_ir.BudgetReranker(reranker, budget, weight=weight)(fused)

    for qid, before in orders(fused).items():
        assert orders(reranker.inputs[0])[qid] == before[:budget]
        assert orders(result)[qid][budget:] == before[budget:]
        rows = result[result["qid"] == qid]
        assert (np.diff(rows["score"].astype(np.float32)) < 0).all()
        expected = list(zip(rows["docno"], rows["score"], strict=True))
        for depth in (None, 3):
            live = orf_ir.fuse_query(
                [run[qid] for run in runs],
                "rrf",
                depth,
                reranker=lambda docnos: [table[docno] for docno in docnos],
                budget=budget,
                reranker_weight=weight,
            )
            assert live == expected[:depth]


def reranked_order(table, results=RESULTS, **options):
    return "".join(orf_ir.BudgetReranker(ByTable(table), **options)(results)["docno"])


def test_only_the_rerankers_order_counts():
    logits = dict(zip("abcde", [-9, -2, 8, 9, 0], strict=True))
    chances = {docno: 1 / (1 + np.exp(-logit)) for docno, logit in logits.items()}
    assert reranked_order(logits) == reranked_order(chances) != "abcde"
    assert reranked_order(logits, weight=1) == "dceba"
    assert reranked_order(logits, weight=0) == "abcde"
    assert reranked_order(dict.fromkeys("abcde", 1), weight=1) == "abcde"
    assert reranked_order(logits, RESULTS.assign(score=1.0)) == "dceba"
    infinite = RESULTS.assign(score=[np.inf, 3, 2, 1, -np.inf])
    assert reranked_order(logits, infinite, weight=1) == "dceba"


def test_documents_that_the_reranker_leaves_out_count_as_its_worst():
    table = {"d": 2, "c": 1}
    with pytest.warns(orf_ir.Note, match="left out 2 of 4 documents"):
        assert reranked_order(table, budget=4, weight=1) == "dcabe"
    with pytest.warns(orf_ir.Note, match="left out 2 of 4 documents"):
        live = orf_ir.fuse_query(HITS, reranker=lambda _: table, budget=4, reranker_weight=1)
    assert [docno for docno, _ in live] == list("dcabe")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ([1, 2], "got 5 docnos"),
        (list("edcba"), "a score for each"),
        ([("a", 1), ("b", 2)], "a score for each"),
        (None, "a score for each"),
        ([1, 2, np.nan, 4, 5], "'c' is not a number"),
        ({"A": 1}, "'A', which it was not given"),
    ],
)
def test_a_functions_bad_answer_is_named(answer, cause):
    with pytest.raises(orf_ir.InputError, match=cause):
        orf_ir.fuse_query(HITS, reranker=lambda docnos: answer)


def test_a_transformers_bad_answer_and_bad_options_are_named():
    with pytest.raises(orf_ir.InputError, match="'a' is not a number"):
        reranked_order({"a": np.nan})
    renaming = pt.apply.generic(lambda rows: rows.assign(docno=rows["docno"] + "#0"))
    with pytest.raises(orf_ir.InputError, match="'a#0', which it was not given"):
        orf_ir.BudgetReranker(renaming)(RESULTS)
    with pytest.raises(orf_ir.InputError, match="budget"):
        reranked_order({}, budget=0)
    with pytest.raises(orf_ir.InputError, match="takes a transformer"):
        orf_ir.BudgetReranker(len)


def test_it_pickles_and_takes_empty_results():
    step = pickle.loads(pickle.dumps(orf_ir.BudgetReranker(ByTable({"e": 1}), weight=1)))
    assert step(RESULTS)["docno"][0] == "e"
    assert list(step(RESULTS[:0]).columns) == list(step(RESULTS).columns)
