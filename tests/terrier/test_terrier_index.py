"""A copy of a Terrier index has Terrier's own counts, and analyses queries as Terrier does."""

import subprocess
import sys

import pandas as pd
import pyterrier as pt
import pytest
from engine_checks import assert_analysis_reproduces_counts, bags_of_terms

from orf_ir import InputError, TermIndex

KINDS = {
    "default": {},
    "blocks": {"blocks": True},
    "fields": {"fields": True, "text_attrs": ["title", "text"]},
    "blocks and fields": {"blocks": True, "fields": True, "text_attrs": ["title", "text"]},
    "weak stemmer": {"stemmer": "weakporter"},
    "german": {"stemmer": "german", "stopwords": None, "tokeniser": "utf"},
    "no pipeline": {"stemmer": None, "stopwords": None},
    "own stop words": {"stopwords": ["the", "ocean", "a,b"]},
}
QUERIES = ["What causes the ocean's tides, running tides", "café Häuser e-mail U.S.A. 1234567 3.5"]


def terms_that_terrier_searches_for(index, query, tokeniser):
    """Terrier's own query terms, after its term pipeline. The commonest has weight 1."""
    retriever = pt.terrier.Retriever(index, tokeniser=tokeniser)
    request = retriever.manager.newSearchRequest(
        "1", " ".join(retriever.tokeniser.getTokens(query))
    )
    retriever.manager.runSearchRequest(request)
    matching = pt.java.cast("org.terrier.querying.Request", request).getMatchingQueryTerms()
    return {term: matching.getTermWeight(term) for term in matching.getTerms()}


@pytest.mark.parametrize("options", KINDS.values(), ids=KINDS)
def test_counts_and_analysed_queries_are_terriers_own(build, documents, tmp_path, options):
    terrier = build(**options)
    TermIndex.from_terrier(terrier, tmp_path / "terms")
    index = TermIndex(tmp_path / "terms")

    direct_file = {document["docno"]: document["toks"] for document in terrier.get_corpus_iter()}
    assert bags_of_terms(index) == direct_file
    assert index.statistics.lengths.sum() == terrier.collection_statistics().getNumberOfTokens()

    fields = options.get("text_attrs", ["text"])
    joined = [
        {"docno": document["docno"], "text": " ".join(document[field] for field in fields)}
        for document in documents
    ]
    assert_analysis_reproduces_counts(index, joined)

    for query in QUERIES:
        weights = terms_that_terrier_searches_for(
            terrier, query, options.get("tokeniser", "english")
        )
        counts = pd.Series(index.analyse(query)).value_counts()
        assert (counts / counts.max()).to_dict() == weights


def test_every_way_to_name_an_index_gives_one_copy(terrier):
    expected = bags_of_terms(TermIndex.from_terrier(terrier))
    properties_file = terrier.path / "data.properties"
    for source in (terrier.path, str(properties_file), terrier.index_ref(), terrier.index_obj()):
        assert bags_of_terms(TermIndex.from_terrier(source)) == expected


def test_a_single_pass_index_needs_no_direct_file(build, documents):
    terrier = build(type=pt.terrier.IndexingType.SINGLEPASS)
    assert not terrier.index_obj().hasIndexStructure("direct")
    assert_analysis_reproduces_counts(TermIndex.from_terrier(terrier), documents)


def test_an_unusual_tokeniser_must_be_named(build, documents):
    terrier = build(tokeniser="whitespace")
    with pytest.raises(InputError, match="name the one that it was built with"):
        TermIndex.from_terrier(terrier)
    index = TermIndex.from_terrier(terrier, tokeniser="whitespace")
    assert_analysis_reproduces_counts(index, documents)


def test_what_cannot_be_copied_is_refused_with_the_cause(documents, tmp_path):
    memory_indexer = pt.IterDictIndexer(str(tmp_path), type=pt.terrier.IndexingType.MEMORY)
    with pytest.raises(InputError, match="built in memory"):
        TermIndex.from_terrier(memory_indexer.index(documents))
    with pytest.raises(InputError, match="is not a Terrier index"):
        TermIndex.from_terrier(tmp_path)
    with pytest.raises(InputError, match="has not been built"):
        TermIndex.from_terrier(pt.terrier.TerrierIndex(tmp_path / "later"))


def test_feedback_from_a_stored_copy_does_not_start_java(terrier, demo, tmp_path):
    TermIndex.from_terrier(terrier, tmp_path / "terms")
    program = (
        "import sys, orf_ir; orf_ir.fuse(sys.argv[1], index=sys.argv[2]);"
        " assert 'jnius' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, demo / "runs", tmp_path / "terms"], check=True)


def test_the_command_line_takes_a_terrier_folder(terrier, demo, tmp_path, cli):
    TermIndex.from_terrier(terrier, tmp_path / "terms")
    expected = cli("fuse", demo / "runs", "--index", tmp_path / "terms").out
    # In a new process Java has yet to start, and must keep its greeting off standard output.
    command = [sys.executable, "-m", "orf_ir", "fuse", demo / "runs", "--index", terrier.path]
    assert subprocess.check_output(command, text=True) == expected
