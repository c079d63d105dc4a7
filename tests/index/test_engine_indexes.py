"""PISA and Lucene indexes, and Pyserini's searchers. tests/terrier covers Terrier."""

import json
import os
import pickle
from functools import partial

import pandas as pd
import pyterrier as pt
import pyterrier.testing
import pytest
from engine_checks import assert_analysis_reproduces_counts, bags_of_terms

from orf_ir import ICMFeedback, ICMScorer, InputError, Note, PyseriniRetriever, TermIndex
from orf_ir.icm.content import as_statistics
from orf_ir.index.lucene import java_class, pyserini

TOPICS = pd.DataFrame(
    {"qid": ["1", "2", "3"], "query": ["bridge trains", "stars", "zebra"], "kept": [7, 8, 9]}
)


@pytest.fixture
def build_pisa(tmp_path):
    pisa_class = pytest.importorskip("pyterrier_pisa").PisaIndex

    def build(documents, **options):
        pisa = pisa_class(str(tmp_path / "pisa"), "text", **options)
        pisa.index(documents)
        return pisa

    return build


@pytest.mark.parametrize(
    ("stemmer", "stops", "terms"),
    [("porter2", "terrier", ["sky"]), ("none", "none", ["the", "skies"])],
)
def test_a_pisa_copy_has_its_counts_and_analysis(
    build_pisa, prose, tmp_path, stemmer, stops, terms
):
    pisa = build_pisa(prose, stemmer=stemmer, stops=stops)
    TermIndex.from_pisa(pisa, tmp_path / "terms")
    index = TermIndex(tmp_path / "terms")
    assert index.analyse("The skies") == terms
    assert_analysis_reproduces_counts(index, prose)
    results = (pisa.bm25() >> ICMScorer(index))(TOPICS)
    assert results["docno"].iloc[0] == "p2"
    assert (results["raw_score"] > 0).all()
    with pytest.raises(InputError, match="not a PISA index"):
        TermIndex.from_pisa(tmp_path / "missing")


@pytest.mark.parametrize(
    ("stops", "kept"),
    [("terrier", {"moon"}), ("lucene", {"moon", "els", "otherwis", "abaft"})],
)
def test_pisas_own_stop_words_are_dropped_in_silence(build_pisa, capfd, stops, kept):
    pisa = build_pisa([{"docno": "a", "text": "the moon else otherwise abaft"}], stops=stops)
    capfd.readouterr()
    assert set(TermIndex.from_pisa(pisa).terms) == kept
    assert capfd.readouterr().out == ""


def test_icm_takes_a_pisa_index_directly(build_pisa, prose):
    pisa = build_pisa(prose)
    results = pisa.bm25()(TOPICS)
    copy = TermIndex.from_pisa(pisa)
    pd.testing.assert_frame_equal(ICMFeedback(pisa)(results), ICMFeedback(copy)(results))
    pd.testing.assert_frame_equal(ICMScorer(pisa.path)(results), ICMScorer(copy)(results))


def test_a_pisa_index_is_copied_once_for_each_build_and_stop_list(build_pisa, prose):
    pisa = build_pisa(prose, stops="none", overwrite=True)
    assert as_statistics(pisa) is as_statistics(pisa)
    pisa.index(prose[:2])
    assert len(as_statistics(pisa).docnos) == 2
    pisa.stops = ["bridges"]
    assert as_statistics(pisa).analysis.terms("the bridge") == ["the"]


@pytest.fixture(scope="module")
def lucene(tmp_path_factory):
    """A function that builds a real Lucene index."""
    try:
        indexing = pyserini("index.lucene")
    except InputError as error:
        if os.environ.get("ORF_IR_JAVA") == "1":
            raise
        pytest.skip(str(error))

    def build(documents, *flags):
        folder = str(tmp_path_factory.mktemp("lucene"))
        # Indexing in two parts makes two segments.
        for part, append in ((documents[:2], False), (documents[2:], True)):
            indexer = indexing.LuceneIndexer(
                args=["-index", folder, *flags], append=append, threads=1
            )
            for document in part:
                indexer.add_doc_raw(
                    json.dumps({"id": document["docno"], "contents": document["text"]})
                )
            indexer.close()
        return folder

    return build


@pytest.fixture(scope="module")
def folder(lucene, prose):
    return lucene(prose, "-storeDocvectors", "-storeRaw")


def test_lucene_counts_are_its_document_vectors(folder, prose, tmp_path):
    reader = pyserini("index.lucene").LuceneIndexReader(folder)
    TermIndex.from_pyserini(folder, tmp_path)
    for index in (TermIndex(tmp_path), pickle.loads(pickle.dumps(TermIndex.from_pyserini(reader)))):
        assert bags_of_terms(index) == {
            document["docno"]: reader.get_document_vector(document["docno"]) for document in prose
        }
        assert_analysis_reproduces_counts(index, prose)


def test_lucene_needs_no_stored_vectors_or_text(lucene, prose):
    with pytest.warns(Note, match="nothing confirms"):
        assert_analysis_reproduces_counts(TermIndex.from_pyserini(lucene(prose)), prose)


def test_the_wrong_lucene_analyser_is_refused(lucene, prose):
    folder = lucene(prose, "-storeContents", "-stemmer", "none", "-keepStopwords")
    with pytest.raises(InputError, match="not built with"):
        TermIndex.from_pyserini(folder)
    assert_analysis_reproduces_counts(
        TermIndex.from_pyserini(folder, stemming=False, stopwords=False), prose
    )


def test_deleted_lucene_documents_do_not_count(lucene, prose):
    folder = lucene(prose, "-storeRaw")
    path = java_class("java.io.File")(folder).toPath()
    directory = java_class("org.apache.lucene.store.FSDirectory").open(path)
    config = java_class("org.apache.lucene.index.IndexWriterConfig")()
    config.setMergePolicy(java_class("org.apache.lucene.index.NoMergePolicy").INSTANCE)
    writer = java_class("org.apache.lucene.index.IndexWriter")(directory, config)
    docno = java_class("org.apache.lucene.index.Term")("id", "p1")
    writer.deleteDocuments(java_class("org.apache.lucene.search.TermQuery")(docno))
    writer.close()
    index = TermIndex.from_pyserini(folder)
    assert_analysis_reproduces_counts(index, [prose[0], *prose[2:]])
    assert "3.5" not in index.terms


def test_the_retriever_returns_the_searchers_hits(folder):
    opener = partial(java_class("io.anserini.search.SimpleSearcher"), folder)
    expected = []
    for qid, query in TOPICS[["qid", "query"]].to_numpy():
        expected += [[qid, hit.docid, hit.score] for hit in opener().search(query, 2)]
    for searcher in (folder, opener, opener()):
        results = PyseriniRetriever(searcher, num_results=2)(TOPICS)
        assert results[["qid", "docno", "raw_score"]].to_numpy().tolist() == expected
        assert results[["kept", "rank"]].to_numpy().tolist() == [[7, 0], [7, 1], [8, 0], [8, 1]]


def test_a_used_lucene_pipeline_pickles(folder):
    pipeline = PyseriniRetriever(folder) >> ICMScorer(TermIndex.from_pyserini(folder), feedback=2)
    results = pipeline(TOPICS)
    assert results["docno"].iloc[0] == "p2"
    assert pipeline(TOPICS[2:]).empty
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(pipeline))(TOPICS), results)


class NearestByLength:
    """An exact search in one dimension. Like a Faiss L2 index, it reports distances."""

    def __init__(self, documents):
        self.lengths = pd.Series(
            {document["docno"]: len(document["text"]) for document in documents}
        )

    def search(self, query, k0=1, k=10):
        nearest = (self.lengths - len(query)).abs().nsmallest(min(k0, k))
        return list(nearest.rename_axis("docid").reset_index(name="score").itertuples())


def test_distances_are_negated_and_a_hybrids_sides_go_as_deep_as_its_output(prose):
    results = PyseriniRetriever(NearestByLength(prose), num_results=3)(TOPICS[:1])
    assert results["docno"].tolist() == ["p5", "p3", "p4"]
    assert results["score"].tolist() == [13 - len(prose[row]["text"]) for row in (5, 3, 4)]


def test_a_folder_that_is_no_lucene_index_is_named_and_not_created(tmp_path):
    for use in (TermIndex.from_pyserini, lambda path: PyseriniRetriever(path)(TOPICS)):
        with pytest.raises(InputError, match="not the folder of a Lucene index"):
            use(tmp_path / "missing")
    assert not (tmp_path / "missing").exists()


@pytest.mark.filterwarnings("ignore:.*TransfomerTestCase")
class TestRetrieverConventions(pt.testing.TransformerTestCase):
    @staticmethod
    def get_transformer():
        return PyseriniRetriever("opened only for a query")
