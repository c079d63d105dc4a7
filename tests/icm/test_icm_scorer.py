import pickle
from collections import Counter
from math import log2

import numpy as np
import pandas as pd
import pyterrier as pt
import pyterrier.testing
import pytest
from naive_text import Naive

from orf_ir import ICMFeedback, ICMScorer, InputError, Note, TermIndex, Vectors
from orf_ir import similarity as sim
from orf_ir.icm.queries import weighted_terms
from orf_ir.transformers import icm_scorer


def values(results):
    return dict(zip(results["docno"], results["raw_score"], strict=True))


def with_text(results, corpus):
    return results.merge(pd.DataFrame(corpus), on="docno", how="left")


@pytest.mark.parametrize("weights", [{}, {"alpha1": 1.4, "alpha2": 0.8, "beta": 1.5}])
@pytest.mark.parametrize("model", [{}, {"length_scale": 3, "burstiness": 1}])
def test_scores_follow_the_formula(corpus, term_index, candidates, weights, model):
    for query, results in ICMScorer(term_index, **weights, **model)(candidates).groupby("query"):
        assert values(results) == pytest.approx(
            Naive(corpus, **model).scores(Counter(query.split()), results["docno"], **weights)
        )


@pytest.mark.parametrize("smoothing", [0, None])
def test_its_feedback_is_icm_feedback(term_index, candidates, smoothing):
    settings = {"feedback": 5, "feedback_terms": 8}
    first = ICMScorer(term_index)(candidates).assign(score=lambda rows: rows["raw_score"])
    expected = ICMFeedback(term_index, **settings, smoothing=0.7 if smoothing is None else 0)(
        first[first["docno"] != "d239"]
    )
    results = ICMScorer(term_index, **settings, smoothing=smoothing)(
        candidates[candidates["docno"] != "d239"]
    )
    for qid, own in results.groupby("qid"):
        assert values(own) == pytest.approx(values(expected[expected["qid"] == qid]), abs=1e-5)


def test_titles_count_by_their_weight_whether_or_not_the_results_carry_text():
    documents = [
        {"docno": "a", "title": "moon", "text": "rock"},
        {"docno": "b", "title": "rock", "text": "moon"},
    ]
    documents.append({"docno": "c", "title": "sea", "text": "salt"})
    scorer = ICMScorer(TermIndex.from_documents(documents, fields={"title": 3, "text": 1}))
    given = pd.DataFrame(documents).assign(qid="1", query="moon")
    expected = values(scorer(given[["qid", "query", "docno"]]))
    assert expected["a"] > expected["b"] > expected["c"]
    for carrying in (given, given.drop(columns="title"), given.assign(text=[None, "moon", None])):
        assert values(scorer(carrying)) == pytest.approx(expected)


def test_weighted_queries(corpus, term_index, candidates):
    results = candidates[candidates["qid"] == "1"]
    expected = Naive(corpus).scores({"w3": 0.5, "w9": 2}, results["docno"])
    for given in (
        results.assign(query="w3^0.5 w9^2"),
        results.assign(query_toks=[{"w3": 0.5, "w9": 2}] * len(results)),
    ):
        assert values(ICMScorer(term_index)(given)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("query", "weights"),
    [
        ('"ocean tides"^5 moon', {"ocean": 5, "tide": 5, "moon": 1}),
        ("moon “ocean tides”^0.5", {"ocean": 0.5, "tide": 0.5, "moon": 1}),
        ("(ocean tides)^2", {"ocean": 2, "tide": 2}),
        ('"ocean^2 tides"^3', {"ocean": 6, "tide": 3}),
        ("ocean^5, tides^2.", {"ocean": 5, "tide": 2}),
        ("moon,ocean^5,tides^0.5?", {"moon": 1, "ocean": 5, "tide": 0.5}),
        ("(ocean^5 tides^2)", {"ocean": 5, "tide": 2}),
        ('"ocean^5"', {"ocean": 5}),
        ("x-ray^2 ocean^0", {"x": 2, "ray": 2}),
        ("ocean^1e-05 tides^1.5E+2", {"ocean": 1e-5, "tide": 150}),
        ("+ocean^2", {"ocean": 2}),
        ("10^6 x^2", {"10": 1, "6": 1, "x": 1, "2": 1}),
        ("(x - y)^2 (x+y)^3", {"x": 2, "y": 2, "2": 1, "3": 1}),
    ],
)
def test_a_weight_covers_its_word_or_phrase_and_powers_stay(term_index, query, weights):
    assert weighted_terms(term_index.statistics, [query]) == [weights]


def test_vectors_are_scored_against_the_querys_vector(term_index):
    vectors = Vectors(["d1", "d2"], [[1, 2], [3, -1]])
    given = pd.DataFrame({"qid": "1", "docno": ["d1", "d2"], "query_vec": [np.array([1.0, 1])] * 2})
    assert values(ICMScorer(vectors=vectors)(given)) == {"d1": 3, "d2": 2}
    in_column = given.assign(doc_vec=list(vectors.matrix))
    assert values(ICMScorer(beta=1.5)(in_column)) == {
        "d1": 5 + 2 - 1.5 * 4,
        "d2": 10 + 2 - 1.5 * 10,
    }
    with pytest.raises(InputError, match="docno 'd3' of qid '1' has no vector"):
        ICMScorer(vectors=vectors)(given.assign(docno=["d1", "d3"]))


def test_vectors_that_are_compared_by_cosine_are_scored_so():
    vectors = Vectors(["long", "aligned"], [[30, 40], [1, 0]], similarity="cosine")
    given = pd.DataFrame({"qid": "1", "docno": vectors.docnos, "query_vec": [[2.0, 0.0]] * 2})
    assert values(ICMScorer(vectors=vectors)(given)) == pytest.approx({"aligned": 1, "long": 0.6})


def test_a_flex_index_with_cosines_keeps_its_retrievers_order(tmp_path):
    pyterrier_dr = pytest.importorskip("pyterrier_dr")
    flex = pyterrier_dr.FlexIndex(str(tmp_path / "flex"), sim_fn="cos", verbose=False)
    rows = np.float32([[30, 40], [1, 0], [0, 5]])
    flex.index({"docno": f"d{number}", "doc_vec": row} for number, row in enumerate(rows))
    retrieved = flex.retriever()(pd.DataFrame({"qid": ["1"], "query_vec": [np.float32([2, 0])]}))
    rescored = ICMScorer(vectors=flex)(retrieved)
    assert list(rescored["docno"]) == list(retrieved["docno"]) == ["d1", "d0", "d2"]
    assert list(rescored["raw_score"]) == pytest.approx([1, 0.6, 0])


def test_an_empty_query_keeps_the_inputs_order_without_scores(term_index):
    given = pd.DataFrame({"qid": "1", "query": "", "docno": ["d1", "d2", "d3"]})
    for results in (given, given.assign(score=0.0)):
        assert ICMScorer(term_index)(results)["docno"].tolist() == ["d1", "d2", "d3"]


@pytest.mark.parametrize("clusters", [0, 4])
def test_the_literal_form_is_icm_on_sets_of_words(corpus, term_index, candidates, clusters):
    projections = [term_index.cluster(clusters)] if clusters else []
    scorer = ICMScorer(
        term_index, membership="binary", beta=1.5, projections=projections, projection_weight=1
    )
    results = with_text(scorer(candidates[candidates["qid"] == "1"]), corpus)
    sets = [" ".join(set(text.split())) for text in [*results["text"], "w3 w9"]]
    rows = term_index.represent(sets, projections)
    assert results["raw_score"].to_numpy() == pytest.approx(
        sim.icm(sim.from_features(rows[:-1], rows[[-1]]))[:, 0]
    )


def test_output_is_ranked_and_the_input_is_left_alone(term_index, candidates):
    given = candidates.assign(extra=range(len(candidates))).set_axis([0] * len(candidates))
    before = given.copy()
    results = ICMScorer(term_index)(given)
    pd.testing.assert_frame_equal(given, before)
    assert results.sort_values("extra")["docno"].tolist() == given["docno"].tolist()
    for _, ranking in results.groupby("qid"):
        assert ranking["rank"].tolist() == list(range(221))
        assert (np.diff(ranking["score"].to_numpy(np.float32)) < 0).all()
        assert ranking["raw_score"].is_monotonic_decreasing
        assert ranking["extra"][ranking["raw_score"] == 0].is_monotonic_increasing


@pytest.mark.parametrize("by_text", [False, True])
def test_batching_and_row_order_change_no_bit(corpus, term_index, candidates, by_text, monkeypatch):
    scorer = ICMScorer(term_index, feedback=5, beta=1.01, projections=[term_index.cluster(4)])
    if by_text:
        candidates = with_text(candidates, corpus)
        candidates["text"] += [
            f" new{row % 7} new{row % 11} new{row % 13} unheard" for row in range(len(candidates))
        ]
    whole = scorer(candidates)
    alone = pd.concat(
        [scorer(rows) for _, rows in candidates.groupby("qid", sort=False)], ignore_index=True
    )
    pd.testing.assert_frame_equal(alone, whole, check_exact=True)
    monkeypatch.setattr(icm_scorer, "_QUERIES_AT_ONCE", 3)
    shuffled = scorer(candidates.sample(frac=1, random_state=0))
    in_order = [
        frame.sort_values(["qid", "rank"], ignore_index=True) for frame in (shuffled, whole)
    ]
    pd.testing.assert_frame_equal(*in_order, check_exact=True)


def test_text_scores_as_its_docno_does(corpus, term_index, candidates):
    scorer = ICMScorer(term_index, feedback=5)
    pd.testing.assert_frame_equal(
        scorer(with_text(candidates, corpus)).drop(columns="text"), scorer(candidates)
    )


def test_text_may_hold_documents_and_terms_that_the_index_lacks(term_index):
    results = pd.DataFrame(
        {"qid": "1", "query": "unheard", "docno": ["x", "y"], "text": ["unheard w1", "w1 other2"]}
    )
    scored = values(ICMScorer(term_index, membership="binary")(results))
    assert scored == pytest.approx({"x": log2(240), "y": 0})
    with pytest.raises(InputError, match=r"lacks 2 of the docnos, such as '[xy]'.*'d0'"):
        ICMScorer(term_index, text_field=None)(results)


@pytest.mark.parametrize("query", ["", "the of", "unheard", "?!"])
@pytest.mark.parametrize("options", [{}, {"feedback": 5}, {"membership": "binary", "beta": 1.5}])
def test_a_query_that_matches_nothing_keeps_the_retrievers_order(
    term_index, candidates, query, options
):
    candidates.loc[candidates["qid"] == "2", "query"] = query
    unmatched = candidates[candidates["qid"] == "2"]
    for given in (candidates, unmatched, unmatched.drop(columns="score")):
        with pytest.warns(Note, match=r"1 query .* qid '2'"):
            results = ICMScorer(term_index, **options)(given[::-1])
        assert results["docno"][results["qid"] == "2"].tolist() == unmatched["docno"].tolist()


@pytest.mark.parametrize("texts", [["w1"], ["w1", ""], ["w1", "w1", "w2"]])
def test_feedback_on_fewer_documents_than_it_asks_for(term_index, texts):
    given = pd.DataFrame(
        {"qid": "1", "query": "w1", "docno": list("zyx")[: len(texts)], "text": texts}
    )
    results = ICMScorer(term_index, feedback=10)(given)
    assert results["text"].tolist() == texts


def test_an_empty_frame_needs_no_index():
    results = ICMScorer(TermIndex())(pd.DataFrame(columns=["qid", "query", "docno"]))
    assert results.empty
    assert list(results) == ["qid", "query", "docno", "score", "rank", "raw_score"]


def test_it_pickles(term_index, candidates):
    scorer = ICMScorer(term_index, feedback=3, projections=[term_index.cluster(4)])
    copy = pickle.loads(pickle.dumps(scorer))
    pd.testing.assert_frame_equal(copy(candidates), scorer(candidates))
    assert repr(copy) == "ICMScorer(TermIndex(), feedback=3, projections=[Projection(4 labels)])"


def test_grid_search_finds_the_parameters_that_made_the_labels(term_index, candidates):
    wanted = ICMScorer(term_index, beta=1.5)(candidates)
    qrels = wanted.loc[wanted["rank"] < 10, ["qid", "docno"]].assign(label=1)
    scorer = ICMScorer(term_index)
    pipeline = pt.Transformer.from_df(candidates.drop(columns="query")) >> scorer
    pt.GridSearch(
        pipeline,
        {scorer: {"beta": [1, 1.5, 1.1]}},
        candidates[["qid", "query"]].drop_duplicates(),
        qrels,
    )
    assert scorer.beta == 1.5


@pytest.mark.parametrize(
    "options",
    [
        {"beta": 3},
        {"beta": "1"},
        {"feedback": -1},
        {"feedback": True},
        {"feedback_terms": 0},
        {"feedback_weight": 2},
        {"smoothing": np.nan},
        {"length_scale": 0},
        {"membership": "fuzzy"},
    ],
)
def test_bad_parameters_are_named(term_index, options):
    with pytest.raises(InputError, match=next(iter(options))):
        ICMScorer(term_index, **options)


def test_bad_frames_are_named(term_index, candidates):
    scorer = ICMScorer(term_index)
    with pytest.raises(InputError, match="qid 'same' has more than one query"):
        scorer(candidates.assign(qid="same"))
    with pytest.raises(InputError, match="text_field is 'txet'"):
        ICMScorer(term_index, text_field="txet")(candidates)
    with pytest.raises(InputError, match="query language"):
        scorer(candidates.assign(query="#combine:0=0.1:wmodel=org.terrier.pBiL(#1(w1 w2))"))
    with pytest.raises(InputError, match="reset"):
        scorer(candidates.assign(query="applypipeline:off w1^0.6 w2^0.4"))
    with pytest.raises(pt.validate.InputValidationError, match="query"):
        scorer(candidates.drop(columns="query"))
    with pytest.raises(InputError, match="from_documents"):
        ICMScorer(candidates)


@pytest.mark.filterwarnings("ignore:.*TransfomerTestCase")
class TestPyTerrierConventions(pt.testing.TransformerTestCase):
    @staticmethod
    def get_transformer():
        return ICMScorer(TermIndex.from_documents([{"docno": "1", "text": "word"}]))
