import naive_text
import numpy as np
import pandas as pd
import pyterrier as pt
import pyterrier.testing
import pytest
from feedback_fixtures import scores
from samples import orders
from scipy import stats

from orf_ir import ICMFeedback, InputError, Note, TermIndex, Vectors
from orf_ir.icm.standardising import best


@pytest.mark.parametrize("sources", [{"terms"}, {"vectors"}, {"terms", "vectors"}])
@pytest.mark.parametrize("given", [(), (4, 9, 0.6, 0.3, 0.2)])
def test_scores_follow_the_formulas(corpus, term_index, theme_vectors, ranked, sources, given):
    results = ranked[ranked["qid"] == "1"]
    step = ICMFeedback()
    terms = rows = None
    if "terms" in sources:
        step.index = term_index
        terms = naive_text.Naive(corpus).matrix(results["docno"])
    if "vectors" in sources:
        step.vectors = theme_vectors
        rows = theme_vectors.matrix[results["docno"].str[1:].astype(int)].astype(float)
    names = ("feedback", "feedback_terms", "feedback_weight", "vector_share", "smoothing")
    for name, value in zip(names, given, strict=False):
        step.set_parameter(name, value)

    expected = naive_text.feedback(results["score"].to_numpy(), terms, rows, *given)
    errors = np.abs(scores(step(results), results) - expected)
    if rows is None:
        assert errors.max() < 1e-5
    else:
        # Cosines of vectors are rounded, which can swap a tenth neighbour with the eleventh.
        assert np.percentile(errors, 95) < 2e-3


def test_no_feedback_documents_means_no_smoothing_either(term_index, ranked):
    results = ranked[ranked["qid"] == "1"]
    incoming = stats.zscore(results["score"])
    assert scores(ICMFeedback(term_index, feedback=0)(results), results) == pytest.approx(incoming)
    smoothed = scores(ICMFeedback(term_index, feedback_weight=0)(results), results)
    assert smoothed != pytest.approx(incoming, abs=0.01)
    asked_for = ICMFeedback(term_index, feedback=0, smoothing=0.7)
    assert scores(asked_for(results), results) == pytest.approx(smoothed)


@pytest.mark.parametrize("factor", [1e-300, 1e-200, 1e-40, 1e29, 1e31, 1e38, 1e200, 1e300])
@pytest.mark.parametrize("shift", [0, -3])
def test_the_scale_of_the_scores_changes_nothing(term_index, theme_vectors, ranked, factor, shift):
    step = ICMFeedback(term_index, theme_vectors)
    scaled = ranked.assign(score=(ranked["score"] + shift) * factor)
    assert scores(step(scaled), ranked) == pytest.approx(scores(step(ranked), ranked), abs=1e-6)


@pytest.mark.parametrize("lowest", [-np.inf, -1e30, float(np.finfo(np.float32).min)])
def test_a_score_that_stands_for_minus_infinity_is_only_the_lowest(term_index, ranked, lowest):
    results, step = ranked[ranked["qid"] == "1"], ICMFeedback(term_index)
    is_first = np.arange(len(results)) == 0
    marked = results.assign(score=np.where(is_first, lowest, results["score"]))
    at_zero = results.assign(score=np.where(is_first, 0, results["score"]))
    assert scores(step(marked), results) == pytest.approx(scores(step(at_zero), results))


def test_batching_and_row_order_change_no_bit(term_index, theme_vectors, ranked):
    step, tied = (
        ICMFeedback(term_index, theme_vectors),
        ranked.assign(score=ranked["score"].round(1)),
    )
    alone = pd.concat(
        [step(rows.sample(frac=1, random_state=0)) for _, rows in tied.groupby("qid", sort=False)]
    )
    pd.testing.assert_frame_equal(alone.reset_index(drop=True), step(tied), check_exact=True)


def test_documents_on_the_best_ones_theme_rise(term_index, theme_vectors, ranked):
    results = ranked[ranked["qid"] == "1"].sort_values("score", ascending=False)
    on_theme = results["docno"].str[1:].astype(int) % 4 == 0
    results.loc[results.index[on_theme][:5], "score"] += 3
    top = ICMFeedback(term_index, theme_vectors)(results)["docno"][:30].str[1:].astype(int)
    assert (top % 4 == 0).mean() > 0.7


def test_a_document_with_no_content_keeps_its_rank(term_index, theme_vectors, ranked):
    results = ranked[ranked["qid"] == "1"].sort_values("score", ascending=False, ignore_index=True)
    results.loc[[0, 7, 219], "docno"] = ["new0", "new7", "new219"]
    with pytest.warns(Note, match="lacks 3 of 220 documents, such as 'new0'"):
        order = orders(ICMFeedback(term_index, theme_vectors)(results))["1"]
    assert [order.index(f"new{rank}") for rank in (0, 7, 219)] == [0, 7, 219]
    assert order != results["docno"].tolist()


def test_the_others_score_as_if_a_document_with_no_content_were_absent(
    term_index, theme_vectors, ranked
):
    results, step = ranked[ranked["qid"] == "1"], ICMFeedback(term_index, theme_vectors)
    stranger = pd.DataFrame({"qid": ["1"], "docno": "new", "score": 9.0})
    np.testing.assert_array_equal(
        scores(step(pd.concat([results, stranger])), results), scores(step(results), results)
    )
    in_column = results.merge(
        pd.DataFrame({"docno": theme_vectors.docnos, "doc_vec": list(theme_vectors.matrix)})
    )
    found = ICMFeedback(term_index)(pd.concat([in_column, stranger]))
    np.testing.assert_array_equal(scores(found, results), scores(step(results), results))


def test_a_document_that_one_source_lacks_is_as_good_there_as_it_stood(
    term_index, theme_vectors, ranked
):
    results = ranked[ranked["qid"] == "1"]
    rows, known = results["docno"].str[1:].astype(int).to_numpy(), np.arange(len(results)) >= 30
    partial = Vectors(results["docno"][known], theme_vectors.matrix[rows[known]])
    step = ICMFeedback(term_index, partial, feedback_weight=1, vector_share=1, smoothing=0)
    found = scores(step(results), results)
    line = stats.linregress(stats.zscore(results["score"])[~known], found[~known])
    assert (line.rvalue, line.intercept, line.slope) == pytest.approx(
        (1, found[known].mean(), found[known].std())
    )


def test_a_term_that_one_document_holds_lifts_nothing():
    texts = {"best": "common unique", "alike": "common", "other": "apart", "last": "apart"}
    index = TermIndex.from_documents(
        {"docno": docno, "text": text} for docno, text in texts.items()
    )
    results = pd.DataFrame({"qid": "1", "docno": list(texts), "score": [9, 1, 1, 0]})
    assert orders(ICMFeedback(index, feedback=1, feedback_weight=1)(results))["1"][:2] == [
        "alike",
        "best",
    ]


def test_candidates_past_the_first_thousand_do_not_move_those():
    random = np.random.default_rng(0)
    results = pd.DataFrame(
        {"qid": "1", "docno": list(map(str, range(1500))), "score": -np.log(np.arange(1, 1501))}
    )
    step = ICMFeedback(
        vectors=Vectors(
            results["docno"], random.normal(size=(1500, 8)) + results[["score"]].to_numpy()
        ),
        smoothing=0,
    )
    assert scores(step(results), results[:1000]) == pytest.approx(
        scores(step(results[:1000]), results[:1000]), abs=1e-4
    )


@pytest.mark.parametrize("filled", [5, 5000])
def test_the_best_of_a_whole_collection_are_those_of_a_sort(filled):
    values = np.random.default_rng(0).permutation(
        np.append(np.arange(filled) // 3 + 1.0, np.zeros(30_000))
    )
    assert list(best(values, 10, with_ties=True)) == list(
        np.flatnonzero(stats.rankdata(-values, "min") <= 10)
    )
    assert list(best(values, 10, with_ties=False)) == list(
        np.flatnonzero(stats.rankdata(-values, "max") <= 10)
    )


def test_no_match_at_all_is_an_error(term_index, theme_vectors, ranked):
    for step in (ICMFeedback(term_index), ICMFeedback(vectors=theme_vectors)):
        with pytest.raises(InputError, match=r"none of the documents.*upper and lower case"):
            step(ranked.assign(docno=ranked["docno"].str.upper()))
    with pytest.raises(InputError, match="not a number"):
        ICMFeedback(term_index)(ranked.assign(score=np.nan))


@pytest.mark.parametrize("given", [[1.0], [2, 2, 2], [1, -np.inf, 0], [1e300, 0, -1e300]])
def test_odd_scores_give_finite_ones(term_index, theme_vectors, given):
    results = pd.DataFrame({"qid": "1", "docno": ["d1", "d2", "d3"][: len(given)], "score": given})
    assert np.isfinite(ICMFeedback(term_index, theme_vectors)(results)["raw_score"]).all()


@pytest.mark.filterwarnings("ignore:.*TransfomerTestCase")
class TestPyTerrierConventions(pt.testing.TransformerTestCase):
    @staticmethod
    def get_transformer():
        return ICMFeedback(TermIndex.from_documents([{"docno": "1", "text": "word"}]))
