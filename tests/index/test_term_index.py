import json
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pyterrier as pt
import pytest

from orf_ir import ICMScorer, InputError, TermIndex
from orf_ir.arrays import to_texts
from orf_ir.index import counting, storage
from orf_ir.index.lexicon import Lexicon


def one(text, **options):
    return TermIndex.from_documents([{"docno": "1", "text": text}], **options)


@pytest.mark.parametrize("at_once", [1, 7, 4096])
def test_counts_match_a_plain_count_however_the_stream_is_cut(corpus, prose, at_once, monkeypatch):
    monkeypatch.setattr(counting, "_TEXTS_AT_ONCE", at_once)
    documents = [corpus[-1], *prose, *corpus[:-1]]
    index = TermIndex.from_documents(iter(documents))
    bags = [Counter(index.analyse(document["text"])) for document in documents]
    expected = np.array([[bag[term] for term in index.terms] for bag in bags])
    assert set(index.terms) == set().union(*bags)
    assert np.array_equal(index.statistics.counts.toarray(), expected)
    assert np.array_equal(index.statistics.document_frequency, (expected > 0).sum(axis=0))
    assert np.array_equal(index.statistics.collection_frequency, expected.sum(axis=0))


@pytest.mark.parametrize(
    ("text", "options", "terms"),
    [
        ("The Runner’s dogs aren't running!", {}, ["runner", "dog", "run"]),
        (
            "ﬁne cafe\u0301 CAFÉ hy\xadphen a_b",
            {"language": None},
            ["fine", "café", "café", "hyphen", "a", "b"],
        ),
        (
            "Die Häuser der STRASSE Straße",
            {"language": "german", "stopwords": ["Die", "der"]},
            ["haus", *["strass"] * 2],
        ),
        ("हिन्दी भाषा", {"language": None}, ["हिन्दी", "भाषा"]),
        ("信息检索abc", {}, ["信", "息", "检", "索", "abc"]),
        ("Die Häuser und der Garten", {"language": "de"}, ["haus", "gart"]),
        ("IRMAK İstanbul'da", {"language": "tr", "stopwords": []}, ["ırmak", "istanbul"]),
        ("молоко́ молоко", {"language": "ru"}, ["молок", "молок"]),
        ("l'eau d’ici", {"language": None}, ["l", "eau", "d", "ici"]),
        ("我们的信息", {"language": "zh", "stopwords": ["我们", "的"]}, ["信", "息"]),
        ("to be \ud800", {"stopwords": []}, ["to", "be"]),
    ],
)
def test_analysis(text, options, terms):
    assert one(text, **options).analyse(text) == terms


def test_lexicon_finds_what_a_dict_finds():
    random = np.random.default_rng(0)
    words = list(
        dict.fromkeys(
            "".join(random.choice(list("ab0é中"), random.integers(5))) for _ in range(600)
        )
    )
    known = {word: place for place, word in enumerate(words[::2])}
    found = Lexicon.of(to_texts(["sliced off", *known])[1:]).find(to_texts(words * 2))
    assert found.tolist() == [known.get(word, -1) for word in words * 2]


def test_frames_several_fields_and_integer_docnos():
    frame = pd.DataFrame({"docno": [7, 8], "title": ["cats", "dogs"], "body": ["purr", "bark"]})
    index = TermIndex.from_documents(frame, fields=["title", "body"])
    assert index.terms == ["cat", "purr", "dog", "bark"]
    results = pd.DataFrame({"qid": 1, "query": "cat", "docno": [8, 7]})
    assert ICMScorer(index)(results)["docno"].tolist() == [7, 8]


def test_a_saved_index_is_a_mapped_artifact_that_scores_alike(
    corpus, term_index, candidates, tmp_path
):
    (pt.apply.generic(lambda frame: frame) >> TermIndex(tmp_path / "a/b")).index(corpus)
    loaded = pt.Artifact.load(str(tmp_path / "a/b"))
    counts = loaded.statistics.counts
    assert not any(array.flags.writeable for array in (counts.data, counts.indices, counts.indptr))
    assert len(pickle.dumps(loaded)) < 1000
    expected = ICMScorer(term_index, feedback=3)(candidates)
    for index in (
        pickle.loads(pickle.dumps(loaded)),
        tmp_path / "a/b",
        term_index.save(tmp_path / "copy"),
    ):
        pd.testing.assert_frame_equal(ICMScorer(index, feedback=3)(candidates), expected)


def test_a_saved_index_keeps_its_analysis(tmp_path):
    one("Häuser", path=tmp_path, language="german", stopwords=["und"])
    assert TermIndex(tmp_path).analyse("Häuser und the") == ["haus", "the"]


def test_overwriting_needs_consent_and_spares_readers_and_other_files(tmp_path):
    reader = one("old", path=tmp_path)
    assert reader.terms == ["old"]
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="overwrite=True"):
        one("new", path=tmp_path)
    with pytest.raises(InputError, match="no text"):
        one(None, path=tmp_path, overwrite=True)
    assert TermIndex(tmp_path).terms == ["old"]
    assert one("new", path=tmp_path, overwrite=True).terms == ["new"]
    assert reader.terms == ["old"]
    assert sorted(path.name[:5] for path in tmp_path.iterdir()) == ["data-", "notes", "pt_me"]


@pytest.mark.parametrize("target", ["", "pt_meta.json"])
def test_nothing_else_is_ever_overwritten(tmp_path, target):
    (tmp_path / "pt_meta.json").write_text('{"type": "sparse_index", "format": "pisa"}')
    with pytest.raises(InputError, match="not a term index"):
        one("text", path=tmp_path / target, overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == [
        '{"type": "sparse_index", "format": "pisa"}'
    ]


def test_a_newer_version_is_named(tmp_path):
    one("text", path=tmp_path)
    meta = tmp_path / "pt_meta.json"
    meta.write_text(json.dumps({**json.loads(meta.read_text()), "version": 3}))
    with pytest.raises(InputError, match=r"version 3.*upgrade"):
        len(TermIndex(tmp_path))


def test_damage_is_found_before_a_kernel_runs(term_index, tmp_path):
    term_index.save(tmp_path)
    for file in tmp_path.glob("data-*/*"):
        intact = file.read_bytes()
        for damaged in (intact[:-8], intact[:16] + bytes(64) + intact[80:], b"\x7f" * len(intact)):
            file.write_bytes(damaged)
            with pytest.raises(InputError, match="damaged"):
                len(TermIndex(tmp_path))
        file.write_bytes(intact)
    assert len(TermIndex(tmp_path)) == 240


def test_a_missing_title_is_no_text_and_a_failed_build_leaves_nothing(tmp_path):
    documents = [
        {"docno": "a", "title": float("nan"), "text": "tides"},
        {"docno": "b", "title": "moon", "text": None},
    ]
    assert TermIndex.from_documents(documents, fields=["title", "text"]).terms == ["tide", "moon"]
    with pytest.raises(InputError, match="document 3 must be a dict"):
        TermIndex.from_documents(
            [*documents, {"text": "no id"}], tmp_path / "terms", fields=["title", "text"]
        )
    assert not list(tmp_path.iterdir())


def test_what_a_killed_build_left_does_not_block_the_next(tmp_path):
    (tmp_path / f"data-{'0' * 32}").mkdir()
    assert one("word", path=tmp_path).terms == ["word"]
    assert len(list(tmp_path.iterdir())) == 2


def test_postings_written_in_many_passes_are_the_same(corpus, term_index, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_POSTINGS_AT_ONCE", 100)
    monkeypatch.setattr(storage, "_DOCUMENTS_AT_ONCE", 17)
    postings = TermIndex.from_documents(corpus, tmp_path).statistics.stored_postings
    by_term = term_index.statistics.counts.tocsc()
    assert all(map(np.array_equal, postings, (by_term.indptr, by_term.indices, by_term.data)))


def test_a_tokeniser_of_ones_own_is_needed_again(tmp_path):
    index = one("a-b C", path=tmp_path, tokeniser=str.split, language=None)
    assert index.terms == TermIndex(tmp_path, tokeniser=str.split).analyse("a-b C") == ["a-b", "C"]
    with pytest.raises(InputError, match="your own tokeniser"):
        TermIndex(tmp_path).analyse("a")
    with pytest.raises(InputError, match="not built with that tokeniser"):
        TermIndex(tmp_path, tokeniser=list).analyse("a")


@pytest.mark.parametrize(
    "content",
    [
        '{"_id": "007", "title": "Cats", "text": "purr"}\n{"_id": 8, "title": null, "text": "bark"}\n',
        "007\tCats purr\n8\tbark\n",
        'id,title,text\r\n007,Cats,"purr\n"\r\n8,,bark\r\n',
        'sep=,\ntext, docno\nCats purr, 007\n  \nbark, "8"\n',
        '[{"id": "007", "contents": "Cats purr"}, {"id": "8", "contents": "bark"}]',
    ],
)
def test_files_of_documents(cli, save, tmp_path, content):
    cli("index", save(content), "-o", tmp_path / "terms")
    for index in (TermIndex(tmp_path / "terms"), TermIndex.from_documents(save(content))):
        assert index.statistics.docnos.texts.to_pylist() == ["007", "8"]
        assert (index.terms, index.statistics.counts.toarray().tolist()) == (
            ["cat", "purr", "bark"],
            [[1, 1, 0], [0, 0, 1]],
        )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: TermIndex.from_documents([]), "no documents"),
        (lambda: TermIndex.from_documents(["a text"]), "document 1 must be a dict"),
        (lambda: TermIndex.from_documents([{"docno": "1", "body": "x"}]), "'text'"),
        (
            lambda: TermIndex.from_documents([{"docno": name, "text": "x"} for name in "abcb"]),
            "docno 'b'",
        ),
        (lambda: TermIndex.from_documents([{"docno": 1.5, "text": "x"}]), "text or integers"),
        (lambda: one("the"), "no document holds any term"),
        (lambda: one("x", language="klingon"), "klingon"),
        (lambda: one("x", stopwords="english"), "list of words"),
        (lambda: one("x").index([{"docno": "2", "text": "y"}]), "already built"),
        (lambda: one("x").represent("a text"), "list of texts"),
        (lambda: len(TermIndex()), "empty"),
        (lambda: len(TermIndex("no/such/folder")), "holds no term index"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
