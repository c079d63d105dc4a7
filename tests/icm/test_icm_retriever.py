import pickle

import numpy as np
import pandas as pd
import pyterrier as pt
import pyterrier.testing
import pytest
from samples import orders

from orf_ir import ICMScorer, InputError, Note, TermIndex
from orf_ir.icm.max_score import top_documents_of_each

TOPICS = pd.DataFrame(
    {"qid": ["1", "2", "3"], "query": ["w3 w9 w9", "w20 w40^0.5 unheard", "w1 w17 w33 w50 w69"]}
)


@pytest.fixture(scope="module")
def large():
    """More documents than one block of the search holds, many of them tied."""
    words = np.random.default_rng(0).zipf(1.3, (70_000, 6)) % 500
    return TermIndex.from_documents(
        {"docno": f"d{n}", "text": " ".join(f"w{w}" for w in row)} for n, row in enumerate(words)
    )


def score_everything(index, topics, **options):
    docnos = pd.DataFrame({"docno": index.statistics.docnos.texts.to_pylist()})
    return ICMScorer(index, **options)(topics.merge(docnos, how="cross").assign(score=0.0))


def assert_best_of(found, expected, depth):
    for qid, own in found.groupby("qid"):
        scored = expected[expected["qid"] == qid]
        assert len(own) == min(depth, (scored["raw_score"] > scored["raw_score"].min()).sum())
        top = scored[: len(own)]
        assert own["docno"].tolist() == top["docno"].tolist()
        assert own["raw_score"].tolist() == pytest.approx(top["raw_score"].tolist(), abs=1e-6)


@pytest.mark.parametrize("depth", [1, 50, 100_000])
@pytest.mark.parametrize("options", [{}, {"length_scale": 3, "burstiness": 0}])
def test_it_returns_what_scoring_every_document_would(large, depth, options):
    found = large.retriever(num_results=depth, **options)(TOPICS)
    assert_best_of(found, score_everything(large, TOPICS, **options), depth)


@pytest.mark.parametrize("seed", range(12))
def test_pruning_loses_no_document_and_no_tie(large, seed):
    random = np.random.default_rng(seed)
    statistics = large.statistics
    half = statistics.half_counts(1)
    frequent = np.argsort(-statistics.document_frequency)[:8]
    chosen = random.choice(len(statistics.terms), 2 * seed, replace=False)
    terms = np.union1d(chosen, random.choice(frequent, 3)).astype(np.int32)
    weights = random.choice([0, 1e-320, 0.01, 0.3, 1, 1, 5], len(terms))
    weights[0] = 1
    naive = np.zeros(len(half))
    for place in np.argsort(-weights, kind="stable"):
        counts = statistics.counts[:, [terms[place]]].toarray()[:, 0].astype(np.float64)
        naive += weights[place] * (counts / (counts + half))
    for depth in (1, 7, 300, 5000, len(half)):
        # The query comes twice, so that the second search meets what the first has left behind.
        twice = np.array([0, 1, 2]) * len(terms), np.tile(terms, 2), np.tile(weights, 2)
        sizes, rows, scores = top_documents_of_each(statistics.postings, half, *twice, depth)
        expected = np.flatnonzero((naive >= np.sort(naive)[-depth]) & (naive > 0))
        assert sorted(rows[: sizes[0]]) == sorted(rows[sizes[0] :]) == expected.tolist()
        assert scores.tolist() == naive[rows].tolist()


FEEDBACK = [
    {"feedback": 10},
    {"feedback": 3, "smoothing": 0},
    {"feedback": 0, "smoothing": 0.5},
    {"feedback": 5, "feedback_weight": 0.9, "feedback_terms": 4},
]


@pytest.mark.parametrize("depth", [1, 1000])
@pytest.mark.parametrize("options", FEEDBACK)
def test_in_a_small_collection_feedback_is_that_of_the_scorer(term_index, depth, options):
    found = term_index.retriever(num_results=depth, **options)(TOPICS)
    assert_best_of(found, score_everything(term_index, TOPICS, **options), depth)


@pytest.mark.parametrize("options", FEEDBACK)
def test_in_a_large_collection_feedback_finds_the_scorers_best(large, options):
    found = large.retriever(num_results=50, **options)(TOPICS)
    assert_best_of(found, score_everything(large, TOPICS, **options), 50)


def test_with_feedback_a_shallow_ranking_is_the_start_of_a_deep_one(large):
    deep = orders(large.retriever(feedback=10, num_results=3000)(TOPICS))
    assert {len(set(docnos)) for docnos in deep.values()} == {3000}
    for depth in (10, 1000, 1001):
        shallow = orders(large.retriever(feedback=10, num_results=depth)(TOPICS))
        assert shallow == {qid: docnos[:depth] for qid, docnos in deep.items()}


@pytest.mark.parametrize("n_matches", [1, 1500])
def test_matches_that_all_tie_still_give_feedback(n_matches):
    texts = ["rare shared"] * n_matches + ["shared other"] * 5 + ["unrelated words"] * 3000
    index = TermIndex.from_documents({"docno": str(n), "text": t} for n, t in enumerate(texts))
    found = index.retriever(feedback=10, num_results=5000).search("rare")["docno"].astype(int)
    assert sorted(found[:n_matches]) == list(range(n_matches))
    assert sorted(found[n_matches:]) == list(range(n_matches, n_matches + 5))


def test_feedback_finds_documents_without_the_querys_words(prose):
    index, topics = (
        TermIndex.from_documents(prose),
        pd.DataFrame({"qid": ["1"], "query": ["arrive"]}),
    )
    assert orders(index.retriever()(topics)) == {"1": ["p5"]}
    assert set(orders(index.retriever(feedback=10)(topics))["1"]) >= {"p5", "p2", "p0"}


def test_weighted_terms_are_not_stemmed_again_and_plain_words_are():
    documents = [
        {"docno": text, "text": text} for text in ("agreed", "agre")
    ]  # their stems are agre and agr
    retriever = TermIndex.from_documents(documents).retriever()
    assert list(retriever(pd.DataFrame({"qid": ["1"], "query_toks": [{"agre": 1}]}))["docno"]) == [
        "agreed"
    ]
    assert list(retriever.search("agre")["docno"]) == ["agre"]


def test_a_query_alone_in_a_batch_cut_off_or_pickled(term_index):
    retriever = term_index.retriever(feedback=5)
    whole = retriever(TOPICS)
    pd.testing.assert_frame_equal(
        pd.concat(retriever.transform_gen(TOPICS), ignore_index=True), whole, check_exact=True
    )
    shallow = pickle.loads(pickle.dumps((retriever % 5).compile()))
    assert orders(shallow(TOPICS)) == {qid: docs[:5] for qid, docs in orders(whole).items()}


def test_queries_that_match_nothing_or_repeat(term_index):
    with pytest.warns(Note, match="qid '1'"):
        assert term_index.retriever(feedback=5)(TOPICS[:1].assign(query="unheard")).empty
    with pytest.raises(InputError, match="more than once"):
        term_index.retriever()(TOPICS.assign(qid="1"))


@pytest.mark.filterwarnings("ignore:.*TransfomerTestCase")
class TestPyTerrierConventions(pt.testing.TransformerTestCase):
    @staticmethod
    def get_transformer():
        return TermIndex.from_documents([{"docno": "1", "text": "word"}]).retriever()
