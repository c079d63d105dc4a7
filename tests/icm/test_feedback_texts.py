"""Feedback that reads the candidates' own texts."""

import uuid

import naive_text
import numpy as np
import pandas as pd
import pyterrier as pt
import pytest
from feedback_fixtures import scores
from samples import orders

from orf_ir import ICMFeedback, ICMScorer, InputError, Note, TermIndex, fuse_query
from orf_ir.arrays import to_texts
from orf_ir.icm.lookup import look_up


@pytest.fixture
def with_text(corpus, ranked):
    return ranked.merge(pd.DataFrame(corpus))


def test_the_candidates_stand_for_the_collection(with_text):
    for _, results in with_text.groupby("qid"):
        own_index = TermIndex.from_documents(results[["docno", "text"]])
        expected = ICMFeedback(own_index, text_field=None)(results)
        assert scores(ICMFeedback()(results), results) == pytest.approx(scores(expected, results))


def test_a_querys_ranking_does_not_depend_on_its_batch_or_its_rows_order(with_text):
    alone = [
        ICMFeedback()(results.sample(frac=1, random_state=0))
        for _, results in with_text.groupby("qid", sort=False)
    ]
    together = ICMFeedback()(with_text)
    pd.testing.assert_frame_equal(pd.concat(alone, ignore_index=True), together, check_exact=True)


def test_texts_past_the_first_thousand_do_not_move_those(corpus):
    texts = [f"{corpus[number % 239]['text']} part{number // 300}" for number in range(1400)]
    results = pd.DataFrame({"qid": "1", "docno": map(str, range(1400)), "text": texts})
    results["score"] = -np.log1p(results.index)
    step, top = ICMFeedback(smoothing=0), results[:1000]
    assert scores(step(results), top) == pytest.approx(scores(step(top), top))


def test_a_document_that_the_index_lacks_is_read_from_its_text(corpus, term_index, with_text):
    results = with_text[with_text["qid"] == "1"]
    is_new = np.arange(len(results)) % 3 == 0
    renamed = results.assign(
        docno=results["docno"].mask(is_new, "new" + results["docno"]),
        text=results["text"].where(is_new, "the index knows better"),
    )
    terms = naive_text.Naive(corpus).matrix(results["docno"])
    expected = naive_text.feedback(results["score"].to_numpy(), terms, None)
    assert scores(ICMFeedback(term_index)(renamed), renamed) == pytest.approx(expected, abs=1e-5)


def test_new_documents_match_on_terms_that_the_index_has_never_seen(term_index):
    results = pd.DataFrame(
        {
            "qid": "1",
            "docno": ["best", "d1", "d2", "alike"],
            "score": [9, 2, 1, 1],
            "text": ["zebra quagga", None, None, "zebras"],
        }
    )
    why = ICMFeedback(term_index, feedback=1).explain(results, 1)
    assert list(why.terms.index) == ["zebra"]
    assert list(why.table.index[:2]) == ["best", "alike"]


def test_a_new_documents_fields_weigh_as_the_indexs_do(corpus, ranked):
    documents = pd.DataFrame(corpus).assign(title=lambda rows: rows["text"].str.split().str[0])
    index = TermIndex.from_documents(documents[:239], fields={"title": 3, "text": 1})
    results = ranked[ranked["qid"] == "1"].merge(documents)
    renamed = results.assign(docno="new" + results["docno"])
    step = ICMFeedback(index)
    assert scores(step(renamed), renamed) == pytest.approx(scores(step(results), results))


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_row_with_no_text_keeps_its_rank(with_text, missing):
    results = with_text[with_text["qid"] == "1"].sort_values("score", ascending=False)
    results = results.astype({"text": object}).reset_index(drop=True)
    results.loc[[0, 5], "text"] = missing
    with pytest.warns(Note, match="set of texts lacks 2 of 220 documents"):
        order = orders(ICMFeedback()(results))["1"]
    assert [order[0], order[5]] == list(results["docno"][[0, 5]])
    assert order != list(results["docno"])


@pytest.mark.parametrize("texts", [["", "", ""], ["the", "of", "a"], ["same", "same", "same"]])
def test_texts_that_tell_nothing_apart_keep_the_order(texts):
    results = pd.DataFrame({"qid": "1", "docno": list("abc"), "score": [3, 2, 1], "text": texts})
    assert orders(ICMFeedback()(results)) == {"1": list("abc")}


def test_the_language_chooses_the_stemmer():
    texts = ["die Häuser", "das Meer", "ein Haus", "der Wald"]
    results = pd.DataFrame(
        {"qid": "1", "docno": list("abcd"), "score": [9, 2, 1, 0], "body": texts}
    )
    step = ICMFeedback(text_field="body", language="de", feedback=1)
    assert list(step.explain(results, 1).terms.index) == ["haus"]


def test_an_empty_text_column_does_not_stop_feedback_from_vectors(theme_vectors, with_text):
    expected = scores(ICMFeedback(vectors=theme_vectors, text_field=None)(with_text), with_text)
    with pytest.warns(Note, match="set of texts lacks"):
        found = ICMFeedback(vectors=theme_vectors)(with_text.assign(text=None))
    np.testing.assert_array_equal(scores(found, with_text), expected)


def test_frames_without_usable_text_are_refused(with_text):
    with pytest.raises(InputError, match="no row of the results has a text"):
        ICMFeedback()(with_text.assign(text=None))
    with pytest.raises(InputError, match="must be a string, not 7"):
        ICMFeedback()(with_text.assign(text=7))
    with pytest.raises(InputError, match="text_field is 'body'"):
        ICMFeedback(text_field="body")(with_text)
    with pytest.raises(pt.validate.InputValidationError, match="text"):
        ICMFeedback()(with_text.drop(columns="text"))


def test_a_mapping_is_read_under_the_users_own_kind_of_id():
    key = uuid.UUID(int=5)
    mapping = {"a": "text", 7: "number", np.int64(8): "numpy", key: "uuid", "empty": ""}
    docnos = to_texts(["a", "7", "007", "8", str(key), "empty", "absent"])
    assert look_up(mapping, docnos) == ["text", "number", None, "numpy", "uuid", "", None]


@pytest.mark.parametrize("index", [None, [{"docno": "a", "text": "tides"}]])
def test_empty_texts_are_noted_through_every_interface(index):
    index = index and TermIndex.from_documents(index)
    texts = {"a": "tides", "b": "", "c": ""}
    results = pd.DataFrame(texts.items(), columns=["docno", "text"]).assign(
        qid="1", score=[3, 2, 1]
    )
    expected = "text is empty in 2 of 3 documents, such as 'b'"
    with pytest.warns(Note, match=expected):
        fuse_query([{"a": 3, "b": 2, "c": 1}], texts=texts, index=index)
    with pytest.warns(Note, match=expected):
        ICMFeedback(index)(results)


@pytest.mark.parametrize("step", [ICMFeedback, ICMScorer])
def test_a_text_column_stands_for_an_indexed_body_beside_a_title(corpus, with_text, step):
    documents = pd.DataFrame(corpus[:120]).rename(columns={"text": "body"}).assign(title="w1")
    index = TermIndex.from_documents(documents, fields=["title", "body"])
    results = with_text.assign(title="w1", query="w3 w20")
    expected = step(index)(results.rename(columns={"text": "body"}))
    assert scores(step(index)(results), results) == pytest.approx(scores(expected, results))


def test_a_document_that_is_listed_twice_counts_once_at_its_best_place(with_text):
    best = with_text.nlargest(5, "score")
    twice = pd.concat([best.assign(score=best["score"] - 0.5), with_text, best])
    with pytest.warns(Note, match="dropped 10 rows"):
        found = ICMFeedback()(twice)
    assert len(found) == len(with_text)
    assert orders(found) == orders(ICMFeedback()(with_text))
    qid = best["qid"].iloc[0]
    assert list(ICMFeedback().explain(twice, qid).table.index) == orders(found)[qid]


def test_the_scorers_feedback_counts_a_document_once_too(term_index, candidates):
    twice = pd.concat([candidates, candidates[:30]])
    scorer = ICMScorer(term_index, feedback=10)
    with pytest.warns(Note, match="dropped 30 rows"):
        assert orders(scorer(twice)) == orders(scorer(candidates))
    assert len(ICMScorer(term_index)(twice)) == len(twice)


@pytest.mark.parametrize("step", [ICMFeedback, ICMScorer])
def test_a_text_that_is_a_list_is_refused(step):
    index = TermIndex.from_documents([{"docno": "a", "text": "tides"}])
    row = {"qid": "1", "query": "tides", "docno": "b", "score": 1, "text": ["tides"]}
    with pytest.raises(InputError, match="must be a string"):
        step(index)(pd.DataFrame([row]))
