"""What a term index counts."""

import json
import random
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from orf_ir import ICMFeedback, ICMScorer, InputError, TermIndex
from orf_ir.arrays import to_texts
from orf_ir.index import building, counting
from orf_ir.index.lexicon import Lexicon


def index_of(text, **options):
    return TermIndex.from_documents([{"docno": "1", "text": text}], **options)


@pytest.mark.parametrize("at_once", [1, 7, 4096])
def test_counts_match_a_plain_count_however_the_stream_is_cut(corpus, prose, at_once, monkeypatch):
    monkeypatch.setattr(counting, "_DOCUMENTS_AT_ONCE", at_once)
    monkeypatch.setattr(building, "_COUNTS_AT_ONCE", at_once)
    documents = [corpus[-1], *prose, *corpus[:-1], {"docno": "last", "text": ""}]
    index = TermIndex.from_documents(iter(documents))
    bags = [Counter(index.analyse(document["text"])) for document in documents]
    expected = np.array([[bag[term] for term in index.terms] for bag in bags])
    statistics = index.statistics
    assert index.terms == sorted(set().union(*bags))
    assert statistics.counts.has_canonical_format
    assert np.array_equal(statistics.counts.toarray(), expected)
    assert np.array_equal(statistics.lengths, expected.sum(axis=1))
    assert np.array_equal(statistics.document_frequency, (expected > 0).sum(axis=0))
    assert np.array_equal(statistics.collection_frequency, expected.sum(axis=0))


def test_postings_written_in_many_passes_are_the_same(corpus, term_index, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "_POSTINGS_AT_ONCE", 100)
    monkeypatch.setattr(building, "_COUNTS_AT_ONCE", 170)
    postings = TermIndex.from_documents(corpus, tmp_path).statistics.stored_postings
    by_term = term_index.statistics.counts.tocsc()
    assert np.array_equal(postings.starts, by_term.indptr)
    assert np.array_equal(postings.documents, by_term.indices)
    assert np.array_equal(postings.counts, by_term.data)


@pytest.mark.parametrize("prefix", ["", "clueweb09-en"])
@pytest.mark.parametrize("n_known", [1, 2, 300])
def test_a_lexicon_finds_what_a_dict_finds(prefix, n_known):
    rng = random.Random(0)
    pieces = ["a", "b", "0", "é", "中", "\0", "longer than a key"]
    words = [prefix + "".join(rng.choices(pieces, k=rng.randrange(5))) for _ in range(900)]
    words = list(dict.fromkeys(words))
    known = {word: place for place, word in enumerate(words[:n_known])}
    lexicon = Lexicon.of(to_texts(["sliced off", *known])[1:])
    others = ["", "c", *(word.replace("clue", "glue") for word in words)]
    for wanted in (words + others, words * 20):
        found = lexicon.find(to_texts(wanted))
        assert found.tolist() == [known.get(word, -1) for word in wanted]


def test_a_frame_may_have_weighted_fields_and_integer_docnos():
    frame = pd.DataFrame({"docno": [7, 8], "title": ["cats", "dogs"], "body": ["purr", "dog"]})
    index = TermIndex.from_documents(frame, fields={"title": 2.5, "body": 1})
    assert index.terms == ["cat", "dog", "purr"]
    assert index.statistics.counts.toarray().tolist() == [[2.5, 0, 1], [0, 3.5, 0]]
    results = pd.DataFrame({"qid": 1, "query": "cat", "docno": [8, 7]})
    assert ICMScorer(index)(results)["docno"].tolist() == [7, 8]


def uneven_records(corpus):
    """Some records lack a title, and some name their text otherwise."""
    records = []
    for number, document in enumerate(corpus):
        record = {"id": document["docno"], "contents" if number % 3 else "text": document["text"]}
        if number % 2:
            record["title"] = f"w{number % 11} w{number % 70}"
        records.append(record)
    return records


def all_scores(index, candidates):
    topics = candidates[["qid", "query"]].drop_duplicates()
    results = [
        index.retriever()(topics),
        index.retriever(feedback=5)(topics),
        ICMScorer(index, beta=1.2, feedback=5)(candidates),
        ICMScorer(index, projections=[index.cluster(4)])(candidates),
        ICMFeedback(index)(candidates),
    ]
    return [frame[["qid", "docno", "score", "raw_score"]].to_numpy().tolist() for frame in results]


@pytest.mark.parametrize("fields", [None, {"title": 0.3, "text": 1.1, "contents": 1.1}])
def test_shuffling_records_or_files_changes_no_bit_of_any_score(corpus, candidates, save, fields):
    rng = random.Random(0)
    records = uneven_records(corpus)
    scores = []
    for _ in range(4):
        n_files = rng.randint(1, 12)
        files = [
            save("\n".join(map(json.dumps, records[number::n_files])), f"part{number}.jsonl")
            for number in range(n_files)
        ]
        rng.shuffle(files)
        scores.append(all_scores(TermIndex.from_documents(files, fields=fields), candidates))
        rng.shuffle(records)
    for other in scores[1:]:
        assert [one == same for one, same in zip(scores[0], other, strict=True)] == [True] * 5


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_the_number_of_long_documents(term_index, monkeypatch):
    monkeypatch.setattr(counting, "_CHARACTERS_AT_ONCE", 20_000)

    def build(n_documents):
        documents = ({"docno": number, "text": "sea tide " * 1000} for number in range(n_documents))
        return peak_bytes(lambda: TermIndex.from_documents(documents))

    assert build(100) < 2 * build(10)


def test_a_grid_of_length_scales_leaves_few_tables_behind():
    documents = ({"docno": number, "text": "tide"} for number in range(10_000))
    statistics = TermIndex.from_documents(documents).statistics
    table_bytes = statistics.half_counts(1).nbytes

    def try_values():
        for length_scale in range(2, 52):
            assert statistics.half_counts(length_scale)[0] == 1 / np.log2(1 + length_scale)

    assert peak_bytes(try_values) < 8 * table_bytes


def test_a_keyword_of_the_constructor_is_not_ignored_by_index(corpus):
    with pytest.raises(TypeError, match=r"index\(\).*'fields'"):
        TermIndex().index(corpus, fields=["title"])


@pytest.mark.parametrize(
    ("documents", "cause"),
    [
        ([], "no documents"),
        (["a text"], "document 1 must be a dict"),
        ([{"docno": "1", "text": "x"}, None], "document 2 must be a dict"),
        ([{"docno": "1", "text": "x"}, {"text": "y"}], "document 2.*'docno'"),
        ([{"docno": "1", "body": "x"}], "'text'"),
        ([{"docno": name, "text": "x"} for name in "abcb"], "docno 'b'"),
        ([{"docno": 1.5, "text": "x"}], "text or integers"),
        ([{"docno": "", "text": "x"}], "id is empty"),
        ([{"docno": "1", "text": {"a": "b"}}], "no text"),
        ([{"docno": "1", "text": "the"}], "no document holds any term"),
        ({"a.jsonl", "b.jsonl"}, "no order"),
    ],
)
def test_bad_documents_are_refused_with_the_cause(documents, cause):
    with pytest.raises(InputError, match=cause):
        TermIndex.from_documents(documents)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: index_of("x", language="klingon"), "klingon"),
        (lambda: index_of("x", stopwords="english"), "list of words"),
        (lambda: index_of("x", fields=["titel", "text"]), "no document has the field 'titel'"),
        (lambda: index_of("x").index([{"docno": "2", "text": "y"}]), "already built"),
        (lambda: index_of("x").represent("a text"), "list of texts"),
        (lambda: len(TermIndex()), "empty"),
        (lambda: len(TermIndex("no/such/folder")), "holds no term index"),
    ],
)
def test_bad_calls_are_refused_with_the_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
