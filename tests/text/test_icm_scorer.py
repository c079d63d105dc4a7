import pickle
from collections import Counter
from math import log2, sqrt

import numpy as np
import pandas as pd
import pyterrier as pt
import pyterrier.testing
import pytest

from orf_ir import ICMScorer, InputError, Note, TermIndex
from orf_ir import similarity as sim
from orf_ir.transformers import icm_scorer


class Naive:
    """The scorer's formulas, on dicts."""

    def __init__(self, corpus):
        self.bags = {document["docno"]: Counter(document["text"].split()) for document in corpus}
        self.df = Counter(term for bag in self.bags.values() for term in bag)
        self.cf = sum(self.bags.values(), Counter())

    def full(self, term):
        return log2(len(self.bags) / (self.df[term] or 1)) * (self.cf[term] or 1) / (self.df[term] or 1)

    def outcome(self, docno):
        bag, mean = self.bags[docno], self.cf.total() / len(self.bags)
        mentions = {term: tf * log2(1 + mean / bag.total()) for term, tf in bag.items()}
        return {term: self.full(term) * z / (z + 1) for term, z in mentions.items()}

    def scores(self, query, docnos, alpha1=1, alpha2=1, beta=1):
        def icm(held):
            document = sum(query.get(term, 1) * value for term, value in held.items())
            asked = sum(weight * self.full(term) for term, weight in query.items())
            union = asked + sum(value for term, value in held.items() if term not in query)
            return round(alpha1 * document + alpha2 * asked - beta * union, 10)

        return {docno: icm(self.outcome(docno)) for docno in docnos}

    def widened(self, query, scores, documents, terms):
        added = Counter()
        for rank, docno in enumerate(sorted(scores, key=scores.get, reverse=True)[:documents], 1):
            added.update({term: value / rank for term, value in self.outcome(docno).items()})
        added = Counter(dict(added.most_common(terms)))
        return {term: (query[term] + query.total() * added[term] / added.total()) / 2 for term in query + added}

    def smoothed(self, scores):
        best = {docno: self.outcome(docno) for docno in sorted(scores, key=scores.get, reverse=True)[:200]}
        norms = {docno: sqrt(sum(value**2 for value in held.values())) for docno, held in best.items()}
        result = dict(scores)
        for docno, held in best.items():
            cosines = {
                other: sum(value * theirs.get(term, 0) for term, value in held.items()) / norms[docno] / norms[other]
                for other, theirs in best.items()
                if other != docno
            }
            cut = sorted(cosines.values())[-10]
            near = {other: cosine for other, cosine in cosines.items() if cosine >= cut}
            mean = sum(cosine * scores[other] for other, cosine in near.items()) / sum(near.values())
            result[docno] = 0.7 * scores[docno] + 0.3 * mean
        return result


def values(results):
    return dict(zip(results["docno"], results["raw_score"], strict=True))


def with_text(results, corpus):
    return results.merge(pd.DataFrame(corpus), on="docno", how="left")


@pytest.mark.parametrize("weights", [{}, {"alpha1": 1.4, "alpha2": 0.8, "beta": 1.5}])
def test_scores_follow_the_formula(corpus, term_index, candidates, weights):
    for query, results in ICMScorer(term_index, **weights)(candidates).groupby("query"):
        assert values(results) == pytest.approx(
            Naive(corpus).scores(Counter(query.split()), results["docno"], **weights)
        )


@pytest.mark.parametrize("smoothing", [0, None])
def test_feedback_and_smoothing_follow_their_formulas(corpus, term_index, candidates, smoothing):
    naive, results = Naive(corpus), candidates[candidates["qid"] == "007"]
    query = Counter(results["query"].iloc[0].split())
    expected = naive.scores(naive.widened(query, naive.scores(query, results["docno"]), 5, 8), results["docno"])
    scorer = ICMScorer(term_index, feedback=5, feedback_terms=8, smoothing=smoothing)
    assert values(scorer(results)) == pytest.approx(expected if smoothing == 0 else naive.smoothed(expected))


@pytest.mark.parametrize("clusters", [0, 4])
def test_the_literal_form_is_icm_on_sets_of_words(corpus, term_index, candidates, clusters):
    projections = [term_index.cluster(clusters)] if clusters else []
    scorer = ICMScorer(term_index, membership="binary", beta=1.5, projections=projections, projection_weight=1)
    results = with_text(scorer(candidates[candidates["qid"] == "1"]), corpus)
    sets = [" ".join(set(text.split())) for text in [*results["text"], "w3 w9"]]
    rows = term_index.represent(sets, projections)
    assert results["raw_score"].to_numpy() == pytest.approx(sim.icm(sim.from_features(rows[:-1], rows[[-1]]))[:, 0])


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
        candidates["text"] += [f" new{row % 7} new{row % 11} new{row % 13} unheard" for row in range(len(candidates))]
    whole = scorer(candidates)
    alone = pd.concat([scorer(rows) for _, rows in candidates.groupby("qid", sort=False)], ignore_index=True)
    pd.testing.assert_frame_equal(alone, whole, check_exact=True)
    monkeypatch.setattr(icm_scorer, "_QUERIES_AT_ONCE", 3)
    shuffled = scorer(candidates.sample(frac=1, random_state=0))
    in_order = [frame.sort_values(["qid", "rank"], ignore_index=True) for frame in (shuffled, whole)]
    pd.testing.assert_frame_equal(*in_order, check_exact=True)


def test_text_scores_as_its_docno_does(corpus, term_index, candidates):
    scorer = ICMScorer(term_index, feedback=5)
    pd.testing.assert_frame_equal(scorer(with_text(candidates, corpus)).drop(columns="text"), scorer(candidates))


def test_text_may_hold_documents_and_terms_that_the_index_lacks(term_index):
    results = pd.DataFrame({"qid": "1", "query": "unheard", "docno": ["x", "y"], "text": ["unheard w1", "w1 other2"]})
    scored = values(ICMScorer(term_index, membership="binary")(results))
    assert scored == pytest.approx({"x": log2(240), "y": 0})
    with pytest.raises(InputError, match=r"lacks 2 of the docnos, such as 'x'.*'d0'"):
        ICMScorer(term_index, text_field=None)(results)


@pytest.mark.parametrize("query", ["", "the of", "unheard", "?!"])
@pytest.mark.parametrize("options", [{}, {"feedback": 5}, {"membership": "binary", "beta": 1.5}])
def test_a_query_that_matches_nothing_keeps_the_retrievers_order(term_index, candidates, query, options):
    candidates.loc[candidates["qid"] == "2", "query"] = query
    unmatched = candidates[candidates["qid"] == "2"]
    for given in (candidates, unmatched, unmatched.drop(columns="score")):
        with pytest.warns(Note, match=r"1 query .* qid '2'"):
            results = ICMScorer(term_index, **options)(given[::-1])
        assert results["docno"][results["qid"] == "2"].tolist() == unmatched["docno"].tolist()


@pytest.mark.parametrize("texts", [["w1"], ["w1", ""], ["w1", "w1", "w2"]])
def test_feedback_on_fewer_documents_than_it_asks_for(term_index, texts):
    given = pd.DataFrame({"qid": "1", "query": "w1", "docno": list("zyx")[: len(texts)], "text": texts})
    results = ICMScorer(term_index, feedback=10)(given)
    assert results["text"].tolist() == texts
    assert values(results) == pytest.approx(values(ICMScorer(term_index)(given)))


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
    pt.GridSearch(pipeline, {scorer: {"beta": [1, 1.5, 1.1]}}, candidates[["qid", "query"]].drop_duplicates(), qrels)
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
    with pytest.raises(InputError, match="'text' has no value for qid '1'"):
        scorer(candidates.assign(text=None))
    with pytest.raises(InputError, match="reset"):
        scorer(candidates.assign(query="applypipeline:off w1^0.6 w2^0.4"))
    with pytest.raises(pt.validate.InputValidationError, match="query"):
        scorer(candidates.drop(columns="query"))
    with pytest.raises(InputError, match="from_pisa"):
        ICMScorer(candidates)


@pytest.mark.filterwarnings("ignore:.*TransfomerTestCase")
class TestPyTerrierConventions(pt.testing.TransformerTestCase):
    @staticmethod
    def get_transformer():
        return ICMScorer(TermIndex.from_documents([{"docno": "1", "text": "word"}]))
