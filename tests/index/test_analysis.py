"""How texts become terms, in each language."""

import json
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from orf_ir import InputError, Note, TermIndex
from orf_ir.index import analysis, languages
from orf_ir.index.analysis import Snowball
from orf_ir.index.counting import TermCounter


def index_of(text, **options):
    return TermIndex.from_documents([{"docno": "1", "text": text}], **options)


@pytest.mark.parametrize(
    ("text", "options", "terms"),
    [
        ("The Runner’s dogs aren't running!", {}, "runner dog run"),
        ("ﬁne cafe\u0301 CAFÉ hy\xadphen a_b", {"language": None}, "fine café café hyphen a b"),
        (
            "Die Häuser der STRASSE Straße",
            {"language": "german", "stopwords": ["Die", "der"]},
            "haus strass strass",
        ),
        ("हिन्दी भाषा", {"language": None}, "हिन्दी भाषा"),
        ("信息检索abc", {}, "信 息 检 索 abc"),
        ("Die Häuser und der Garten", {"language": "de"}, "haus gart"),
        ("IRMAK İstanbul'da", {"language": "tr", "stopwords": []}, "ırmak istanbul"),
        ("молоко́ молоко", {"language": "ru"}, "молок молок"),
        ("l'eau d’ici", {"language": None}, "l eau d ici"),
        ("我们的信息", {"language": "zh", "stopwords": ["我们", "的"]}, "信 息"),
        ("to be \ud800", {"stopwords": []}, "to be"),
    ],
)
def test_a_text_gives_its_terms(text, options, terms):
    assert index_of(text, **options).analyse(text) == terms.split()


@pytest.mark.parametrize(
    ("language", "function_words", "content_words"),
    [
        ("ru", "и в не что", "Москва война человек жизнь деньги Россия"),
        ("pt", "de que não uma", "trabalho sistema estado pessoas tempo povo"),
        ("es", "de que los por", "empleo Estados estado verdad trabajo tiempo sentido"),
        ("de", "der und nicht ist", "Recht Mensch Jahr Zeit Uhr"),
        ("fr", "le et dans une", "valeur personne droite état parole"),
        ("it", "il che della non", "governo lavoro stato paese ministro"),
        ("nl", "de het een van", "mensen tijd werk"),
        ("fi", "ja on että ei", "asia vuosi suuri uusi"),
        ("hu", "az és hogy nem", "cikk ember új nagy"),
        ("pl", "i w nie się", "roku sposób nowe"),
        ("cs", "a že se je", "zprávy článek práce"),
        ("ro", "și de în este", "timp drept fata"),
        ("el", "και το της είναι", "αύριο φέτος"),
        ("ar", "في من على", "مليار الولايات اليوم"),
        ("fa", "و از که", "راه مدت"),
        ("hi", "का है और", "घर वर्ग"),
        ("id", "yang dan di", "kasus jawaban bekerja"),
        ("vi", "và của là", "cây năm"),
    ],
)
def test_stop_lists_hold_only_function_words(language, function_words, content_words):
    terms = Snowball.choose(language, None).terms
    assert terms(function_words) == []
    assert len(terms(content_words)) == len(content_words.split())


def test_every_language_but_four_has_a_short_stop_list():
    sizes = {code: len(languages.stop_words(name)) for code, name in languages.LANGUAGES.items()}
    assert {code for code, size in sizes.items() if size == 0} == {"ne", "sr", "ta", "yi"}
    assert max(sizes.values()) < 320


def test_a_stored_index_keeps_the_stop_list_that_it_was_built_with(tmp_path):
    index_of("Häuser", path=tmp_path, language="german")
    meta = json.loads((tmp_path / "pt_meta.json").read_text())
    meta["analysis"]["stopwords"] = ["recht"]
    (tmp_path / "pt_meta.json").write_text(json.dumps(meta))
    for index in (TermIndex(tmp_path), TermIndex(tmp_path).save(tmp_path / "copy")):
        assert index.analyse("Häuser und Recht") == ["haus", "und"]


def test_a_stop_word_that_can_never_match_is_noted():
    with pytest.warns(Note, match="'e-mail'"):
        index_of("text", stopwords=["e-mail"])


def test_a_tokeniser_of_ones_own_is_needed_again(tmp_path):
    index = index_of("a-b C", path=tmp_path, tokeniser=str.split, language=None)
    assert index.terms == ["C", "a-b"]
    assert TermIndex(tmp_path, tokeniser=str.split).analyse("a-b C") == ["a-b", "C"]
    with pytest.raises(InputError, match="your own tokeniser"):
        TermIndex(tmp_path).analyse("a")
    with pytest.raises(InputError, match="not built with that tokeniser"):
        TermIndex(tmp_path, tokeniser=list).analyse("a")


@pytest.mark.parametrize("language", ["en", "tr", "zh", None])
def test_counting_many_texts_finds_the_terms_of_each(language):
    rng = random.Random(0)
    pieces = [*"aI1 \t\n\0\x1c\x85\xa0\u2028-'’éİ信\xad\u200b\ud800", "the", "'s", "Cats"]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(500)]
    chosen = Snowball.choose(language, None)
    counter = TermCounter(chosen)
    counts = counter.count(texts).toarray()
    for text, row in zip(texts, counts, strict=True):
        assert Counter(dict(zip(counter.terms, row, strict=True))) == Counter(chosen.terms(text))
    assert counter.count([]).shape == (0, len(counter.terms))


def test_the_cache_of_stems_is_bounded_and_right_on_threads(monkeypatch):
    monkeypatch.setattr(analysis, "_MOST_CACHED_WORDS", 20)
    english = Snowball.choose("english", None)
    batches = [["the", "running", f"word{number}s", f"cat{number}"] for number in range(500)]
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(english.cached_terms_of, batches))
    assert found == [english.terms_of(words) for words in batches]
    assert len(english._cache.term_of_word) < 50
