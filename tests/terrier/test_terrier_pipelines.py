"""Our transformers in the pipelines that users build with Terrier."""

import pickle

import numpy as np
import pandas as pd
import pyterrier as pt
import pytest
from ir_measures import AP, nDCG

import orf_ir
from orf_ir import Features, Fusion, ICMFeedback, ICMScorer, InputError, OIQReranker, TermIndex

RANKING = ["qid", "docno", "rank", "score"]
EXPANSIONS = {"RM3": pt.rewrite.RM3, "Bo1": pt.rewrite.Bo1QueryExpansion}


@pytest.fixture
def bm25(terrier):
    return pt.terrier.Retriever(terrier, wmodel="BM25")


@pytest.fixture
def dph(terrier):
    return pt.terrier.Retriever(terrier, wmodel="DPH")


@pytest.fixture
def dense(demo):
    return pt.Transformer.from_df(orf_ir.read_run(demo / "runs" / "lsa.trec"))


@pytest.fixture(params=EXPANSIONS)
def expand(request, terrier):
    return EXPANSIONS[request.param](terrier)


def in_order(results, columns):
    as_text = results[columns].astype({"qid": object, "docno": object})
    return as_text.sort_values(["qid", "docno"], ignore_index=True)


def assert_same_ranking(results, expected):
    assert len(expected)
    pd.testing.assert_frame_equal(in_order(results, RANKING), in_order(expected, RANKING))


def scores_of(results):
    return results.set_index(["qid", "docno"])["score"].to_dict()


def test_fusion_of_retrievers_is_the_fusion_of_their_runs(bm25, dph, dense, topics):
    results = Fusion(bm25, dph, dense)(topics)
    assert_same_ranking(results, orf_ir.fuse([bm25(topics), dph(topics), dense(topics)]))
    assert "docid" not in results


def test_features_hold_each_retrievers_score(bm25, dph, dense, topics):
    first_stage = Features(bm25, dense)(topics)
    expected = scores_of(bm25(topics))
    for row in first_stage.itertuples():
        np.testing.assert_equal(row.features[0], expected.get((row.qid, row.docno), np.nan))

    rescored = (bm25 >> Features(pt.Transformer.identity(), dph))(topics)
    terriers_own = (bm25 >> (pt.Transformer.identity() ** dph))(topics)
    np.testing.assert_allclose(
        np.stack(in_order(rescored, ["qid", "docno", "features"])["features"]),
        np.stack(in_order(terriers_own, ["qid", "docno", "features"])["features"]),
    )


def test_a_query_that_a_branch_expands_stays_in_that_branch(bm25, dense, expand, topics):
    expanded = bm25 >> expand >> bm25
    results = Fusion(expanded, dense)(topics)
    assert_same_ranking(results, orf_ir.fuse([expanded(topics), dense(topics)]))
    assert set(results["query"]) == set(topics["query"])
    assert set(Features(expanded, dense)(topics)["query"]) == set(topics["query"])


def test_terrier_expands_a_query_from_fused_results(terrier, bm25, dense, expand, topics):
    fused = (Fusion(bm25, dense) >> ICMFeedback(terrier))(topics)
    expanded = expand(fused)
    assert expanded["query"].str.startswith("applypipeline:off").all()
    plain = fused[["qid", "query", "docno", "score", "rank"]]
    assert expanded["query"].tolist() == expand(plain)["query"].tolist()


@pytest.mark.parametrize(
    "combine", [Fusion, lambda *branches: Features(*branches) >> OIQReranker()]
)
def test_branches_search_for_a_query_that_was_expanded(bm25, dph, expand, topics, combine):
    expanded = (bm25 >> expand)(topics)
    results = (bm25 >> expand >> combine(bm25, dph) >> pt.rewrite.reset())(topics)
    stored = [pt.Transformer.from_df(retriever(expanded)) for retriever in (bm25, dph)]
    assert_same_ranking(results, combine(*stored)(topics))
    assert set(results["query"]) == set(topics["query"])


def test_icm_scores_an_expanded_query_by_its_terms_and_weights(terrier, bm25, expand, topics):
    results = (bm25 >> expand >> bm25)(topics)

    def weights(query):
        pairs = (word.split("^") for word in query.split()[1:])
        return {term: float(weight) for term, weight in pairs}

    spelled_out = results.assign(query_toks=results["query"].map(weights))
    assert_same_ranking(ICMScorer(terrier)(results), ICMScorer(terrier)(spelled_out))


def test_icm_refuses_proximity_operators_until_the_query_is_reset(terrier, bm25, topics):
    with_proximity = pt.rewrite.SDM() >> bm25
    with pytest.raises(InputError, match=r"pt\.rewrite\.reset"):
        (with_proximity >> ICMScorer(terrier))(topics)
    results = (with_proximity >> pt.rewrite.reset() >> ICMScorer(terrier))(topics)
    assert_same_ranking(results, (bm25 >> ICMScorer(terrier))(topics))


def test_get_text_finds_every_fused_document(terrier, documents, bm25, dense, topics):
    get_text = pt.text.get_text(terrier, "text")
    texts = {document["docno"]: document["text"] for document in documents}
    first_stage = Fusion(bm25, dense)
    after_a_first_stage = bm25 % 3 >> Fusion(pt.Transformer.identity(), dense)
    for hybrid in (first_stage, after_a_first_stage):
        results = (hybrid >> get_text)(topics)
        assert results["text"].tolist() == [texts[docno] for docno in results["docno"]]

    with_text = (first_stage >> get_text >> ICMFeedback())(topics)
    by_docno = first_stage(topics).assign(text=lambda rows: rows["docno"].map(texts))
    assert_same_ranking(with_text, ICMFeedback()(by_docno))


def test_a_terrier_reranker_scores_the_right_documents(build, bm25, dph, dense, topics, documents):
    """A docid from another index, or a missing one, would make Terrier score other documents."""
    documents.reverse()
    other_index = build()
    documents.reverse()
    other_bm25 = pt.terrier.Retriever(other_index, wmodel="BM25")
    expected = scores_of(dph(topics))
    for first_stage in (
        Fusion(other_bm25, bm25, dense),
        Features(other_bm25, dense) >> OIQReranker(),
        bm25 % 3 >> Fusion(pt.Transformer.identity(), dense),
    ):
        scores = scores_of((first_stage >> dph)(topics))
        assert scores.keys() == scores_of(first_stage(topics)).keys()
        assert scores == pytest.approx({pair: expected.get(pair, 0) for pair in scores})


def test_terrier_fills_in_the_scores_that_its_branch_lacks(bm25, dense, topics):
    filled = Features(bm25 % 2, dense, fill=[bm25, None])(topics)
    expected = scores_of(bm25(topics))
    for row in filled.itertuples():
        assert row.features[0] == pytest.approx(expected.get((row.qid, row.docno), 0))


@pytest.mark.parametrize("step", [ICMFeedback, ICMScorer])
def test_icm_takes_a_terrier_index_directly(terrier, bm25, topics, step):
    expected = (bm25 >> step(TermIndex.from_terrier(terrier)))(topics)
    for index in (terrier, terrier.index_ref(), terrier.index_obj(), str(terrier.path)):
        assert_same_ranking((bm25 >> step(index))(topics), expected)


def test_a_terrier_index_is_copied_once(terrier):
    from orf_ir.icm.content import as_statistics

    for index in (terrier, terrier.index_ref(), terrier.index_obj()):
        assert as_statistics(index) is as_statistics(index)


def test_fuse_and_fit_take_a_terrier_index(terrier, demo, qrels):
    copy = TermIndex.from_terrier(terrier)
    runs = demo / "runs"
    assert_same_ranking(orf_ir.fuse(runs, index=terrier), orf_ir.fuse(runs, index=copy))
    assert orf_ir.fit(runs, qrels, index=terrier) == orf_ir.fit(runs, qrels, index=copy)


@pytest.mark.filterwarnings("ignore:Skipping empty query")
def test_a_query_that_terrier_cannot_answer_keeps_the_other_branch(terrier, bm25, dense, topics):
    pipeline = Fusion(bm25, dense) >> ICMFeedback(terrier)
    for query in ("zzyzx", "the", "?"):
        unanswered = topics[:1].assign(query=query)
        assert set(pipeline(unanswered)["docno"]) == set(dense(unanswered)["docno"])
        assert (bm25 >> ICMScorer(terrier))(unanswered).empty


def test_an_experiment_gives_the_figures_of_evaluate(terrier, bm25, dense, expand, topics, qrels):
    systems = {
        "hybrid": Fusion(bm25, dense),
        "feedback": Fusion(bm25, dense) >> ICMFeedback(terrier),
        "expanded": Fusion(bm25 >> expand >> bm25, dense),
        "ICM": bm25 >> ICMScorer(terrier, feedback=3),
    }
    measures = [AP, nDCG @ 10]
    expected = orf_ir.evaluate(systems, qrels, measures, topics=topics)
    for options in ({}, {"batch_size": 5}, {"precompute_prefix": True}):
        table = pt.Experiment(
            list(systems.values()),
            topics,
            qrels,
            measures,
            list(systems),
            validate="error",
            **options,
        )
        np.testing.assert_allclose(table[["AP", "nDCG@10"]], expected)


def test_grid_search_varies_terrier_and_our_steps_together(terrier, dense, topics, qrels):
    def pipeline(b=0.75, k=60, feedback=10):
        bm25 = pt.terrier.Retriever(terrier, wmodel="BM25", controls={"bm25.b": b})
        fusion = Fusion(bm25, dense, method=f"rrf(k={k})")
        return bm25, fusion, ICMFeedback(terrier, feedback=feedback)

    bm25, fusion, feedback = pipeline()
    grid = {bm25: {"bm25.b": [0, 1]}, fusion: {"k": [1, 60]}, feedback: {"feedback": [1, 5]}}
    scan = pt.GridScan(fusion >> feedback, grid, topics, qrels, [AP], dataframe=False)
    for settings, measured in scan:
        _, fresh_fusion, fresh_feedback = pipeline(*(value for _, _, value in settings))
        results = (fresh_fusion >> fresh_feedback)(topics)
        assert measured["AP"] == pytest.approx(orf_ir.evaluate([results], qrels, "AP").iloc[0, 0])
    assert len({measured["AP"] for _, measured in scan}) > 4

    best = pt.GridSearch(fusion >> feedback, grid, topics, qrels, "map")
    highest = max(measured["AP"] for _, measured in scan)
    assert orf_ir.evaluate([best(topics)], qrels, "AP").iloc[0, 0] == pytest.approx(highest)


def test_compiling_changes_no_ranking(terrier, bm25, dph, dense, topics):
    for pipeline in (
        Fusion(bm25, dense) % 3,
        Fusion(bm25 % 4, dph % 2) % 3,
        (Fusion(bm25, dense) >> ICMFeedback(terrier)) % 3,
        (bm25 >> ICMScorer(terrier)) % 3,
        (bm25 >> Features(bm25, dph) >> OIQReranker()) % 3,
    ):
        assert_same_ranking(pipeline.compile()(topics), pipeline(topics))


def test_a_pipeline_learns_and_pickles(terrier, dense, topics, qrels):
    index = pt.terrier.J.IndexRef.of(str(terrier.path))
    bm25 = pt.terrier.Retriever(index, wmodel="BM25")
    pipeline = Fusion({"bm25": bm25, "dense": dense}) >> ICMFeedback(index)
    pipeline.fit(topics, qrels)
    results = pipeline(topics)
    assert_same_ranking(pickle.loads(pickle.dumps(pipeline))(topics), results)


def test_caches_return_what_they_wrap(terrier, bm25, dense, topics, tmp_path):
    from pyterrier_caching import RetrieverCache, ScorerCache

    hybrid = Fusion(bm25, dense) >> ICMFeedback(terrier)
    cached_branch = RetrieverCache(str(tmp_path / "branch"), bm25)
    cached_scorer = ScorerCache(str(tmp_path / "scorer"), ICMScorer(terrier))
    for cached, plain in (
        (RetrieverCache(str(tmp_path / "whole"), hybrid), hybrid),
        (Fusion(cached_branch, dense) >> ICMFeedback(terrier), hybrid),
    ):
        cached(topics[:5])
        assert_same_ranking(cached(topics), plain(topics))

    (bm25 % 2 >> cached_scorer)(topics)
    expected = scores_of((bm25 >> ICMScorer(terrier))(topics))
    assert scores_of((bm25 >> cached_scorer)(topics)) == pytest.approx(expected, rel=1e-5)
