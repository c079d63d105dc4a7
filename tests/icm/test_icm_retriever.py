import pickle

import numpy as np
import pandas as pd
import pyterrier as pt
import pyterrier.testing
import pytest
from samples import orders

from orf_ir import ICMScorer, InputError, Note, TermIndex

TOPICS = pd.DataFrame(
    {"qid": ["1", "2", "3"], "query": ["w3 w9 w9", "w20 w40^0.5 unheard", "w1 w17 w33 w50 w69"]}
)


@pytest.fixture(scope="module")
def large():
    """More documents than one block of the search holds, many of them tied."""
    words = np.random.default_rng(0).zipf(1.3, (20_000, 6)) % 500
    return TermIndex.from_documents(
        {"docno": f"d{n}", "text": " ".join(f"w{w}" for w in row)} for n, row in enumerate(words)
    )


@pytest.mark.parametrize("depth", [1, 50, 30_000])
@pytest.mark.parametrize(
    "options",
    [{}, {"length_scale": 3, "burstiness": 0}, {"feedback": 10}, {"feedback": 3, "smoothing": 0}],
)
def test_it_returns_what_scoring_every_document_would(large, depth, options):
    everything = TOPICS.merge(
        pd.DataFrame({"docno": large.statistics.docnos.texts.to_pylist()}), how="cross"
    )
    expected = ICMScorer(large, **options)(everything.assign(score=0.0))
    found = large.retriever(num_results=depth, **options)(TOPICS)
    for qid, own in found.groupby("qid"):
        scored = expected[expected["qid"] == qid]
        assert len(own) == min(depth, (scored["raw_score"] > scored["raw_score"].min()).sum())
        assert own["docno"].tolist() == scored["docno"][: len(own)].tolist()
        assert own["raw_score"].tolist() == pytest.approx(
            scored["raw_score"][: len(own)].tolist(), abs=1e-6
        )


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
