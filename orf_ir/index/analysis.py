"""Text analysis: how a text is split into words, and how words become terms."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import Ints, to_numpy, to_texts
from orf_ir.index import languages
from orf_ir.messages import InputError, count, note
from orf_ir.threads import cached

Tokeniser: TypeAlias = Callable[[str], Iterable[str]]

_ENGLISH_CLITIC = re.compile(r"['’](?:s|t|d|m|ll|re|ve)\b")
_TURKISH_ENDING = re.compile(r"(?<=\w)['’]\w+")
_CYRILLIC_STRESS = re.compile("(?<=[аеёиоуыэюяіїєАЕЁИОУЫЭЮЯІЇЄ])[\u0300\u0301]")
_UNSPACED_SCRIPTS = ("CJK ", "HIRAGANA", "KATAKANA")
_TEST_SENTENCE = "A tokeniser's test: Häuser, e-mail, 3.5 and 信息检索."
_MOST_CACHED_WORDS = 500_000

# The classes of analysis, by the `kind` under which an index stores them.
ANALYSES: dict[str, type["Analysis"]] = {}


class Words(NamedTuple):
    """The words of several texts."""

    distinct: list[str]
    tokens: Ints  # each word of each text in turn, as its place among the distinct ones
    offsets: Ints  # where each text starts among the tokens, and where the last one ends


def numbering() -> dict[str, int]:
    """A dict that gives the next number to each new key that is looked up."""
    return defaultdict(itertools.count().__next__)


@dataclass
class _TermCache:
    term_of_word: dict[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Analysis:
    """The settings of an analyser. They are plain values, so an index can store them as JSON."""

    kind: ClassVar[str]

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind is not None:
            cls.kind = kind
            ANALYSES[kind] = cls

    def settings(self) -> dict[str, object]:
        """The keywords that make this analysis again."""
        return {spec.name: getattr(self, spec.name) for spec in fields(self) if spec.compare}

    @property
    def user_tokeniser(self) -> Tokeniser | None:
        """The user's own tokeniser, which `settings` cannot hold."""
        return None

    def splitter(self) -> Callable[[str], list[str]]:
        """A function from a text to its words."""
        raise NotImplementedError

    def words_of(self, texts: Sequence[str]) -> Words:
        """Split many texts."""
        split = self.splitter()
        numbers = numbering()
        tokens: list[int] = []
        offsets = [0]
        for text in texts:
            if text:
                tokens += [numbers[word] for word in split(text)]
            offsets.append(len(tokens))
        return Words(list(numbers), np.array(tokens, np.int32), np.array(offsets, np.int64))

    def terms_of(self, words: list[str]) -> Sequence[str | None]:
        """Each word's term, or None for a word that is dropped."""
        return words

    def cached_terms_of(self, words: list[str]) -> list[str | None]:
        """The same as `terms_of`, but it stems only the words that it has not met lately."""
        if len(self._cache.term_of_word) > _MOST_CACHED_WORDS:
            # Another thread may be reading the full dict, so it is replaced and not cleared.
            self._cache.term_of_word = {}
        term_of_word = self._cache.term_of_word
        new_words = [word for word in words if word not in term_of_word]
        if new_words:
            term_of_word.update(zip(new_words, self.terms_of(new_words), strict=True))
        return [term_of_word[word] for word in words]

    def terms(self, text: str) -> list[str]:
        """A text's terms, in order."""
        words = self.splitter()(text)
        return [term for term in self.terms_of(words) if term]

    @cached
    def _cache(self) -> _TermCache:
        return _TermCache()


class _Spacing(dict[int, str | None]):
    """A table for `str.translate` that leaves only words, with spaces between them.

    A regular expression's `\\w` would split words at their combining marks.
    """

    def __missing__(self, code: int) -> str | None:
        self[code] = _replacement(chr(code))
        return self[code]


def _replacement(character: str) -> str | None:
    category = unicodedata.category(character)
    if category == "Cf" and character != "\N{ZERO WIDTH SPACE}":
        return None  # Soft hyphens and joiners sit inside words.
    if not category.startswith(("L", "M", "N")):  # letters, marks and numbers
        return " "
    if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
        return f" {character} "
    return character


_SPACING = _Spacing()
# Bytes are translated faster than strings. Their table needs 256 entries.
_ASCII_SPACING = bytes(range(128)).decode().translate(_SPACING).encode().ljust(256)


@dataclass(frozen=True)
class Snowball(Analysis, kind="snowball"):
    """Splits text into case-folded runs of letters and digits, drops stop words, and stems.

    Attributes:
        language: the name of the language, or None for no stemming.
        stopwords: the folded stop words.
        by_language: whether folding follows the language's own rules. It is False for indexes of
            version 1, whose queries must be folded as their documents were.
        probe: the words that the user's tokeniser made of a test sentence. An index cannot store
            the tokeniser, so it recognises it by these.
        tokeniser: the user's own function from a text to its words.
    """

    language: str | None
    stopwords: Sequence[str]
    by_language: bool = False
    probe: Sequence[str] | None = None
    tokeniser: Tokeniser | None = field(default=None, compare=False)

    @classmethod
    def choose(
        cls,
        language: str | None,
        stopwords: Iterable[str] | None,
        tokeniser: Tokeniser | None = None,
    ) -> "Snowball":
        """The analysis for a user's options. With `stopwords=None` it has the language's list."""
        if isinstance(stopwords, str):
            raise InputError(f"stopwords must be a list of words, not the one string {stopwords!r}")
        name = None if language is None else languages.language_name(language)
        probe = None if tokeniser is None else _tokenise(tokeniser, _TEST_SENTENCE)
        analysis = cls(name, stopwords=(), by_language=True, probe=probe, tokeniser=tokeniser)
        if stopwords is None:
            return analysis._with_stop_words(analysis._default_stop_words())
        analysis = analysis._with_stop_words(stopwords)
        analysis._note_unmatchable_stop_words()
        return analysis

    def _default_stop_words(self) -> list[str]:
        if self.language is None:
            return []
        if self.language in languages.WRITTEN_WITHOUT_SPACES and self.tokeniser is None:
            return []  # With no word boundaries, a list would cut characters out of other words.
        return languages.stop_words(self.language)

    def _with_stop_words(self, words: Iterable[str]) -> "Snowball":
        return replace(self, stopwords=sorted({self._fold(word) for word in words}))

    def _note_unmatchable_stop_words(self) -> None:
        unmatchable = [word for word in self.stopwords if self.terms(word)]
        if unmatchable:
            note(
                f"{count(len(unmatchable), 'stop word')} can never match, since text is split"
                f" inside them, as {unmatchable[0]!r} is"
            )

    def with_tokeniser(self, tokeniser: Tokeniser) -> "Snowball":
        """A stored analysis, with the tokeniser that it was built with."""
        if self.probe is None or list(self.probe) != _tokenise(tokeniser, _TEST_SENTENCE):
            raise InputError(
                "this index was not built with that tokeniser:"
                " they split a test sentence differently"
            )
        return replace(self, tokeniser=tokeniser)

    @property
    def user_tokeniser(self) -> Tokeniser | None:
        return self.tokeniser

    def splitter(self) -> Callable[[str], list[str]]:
        if self.probe is None:
            return lambda text: self._spaced(text).split()
        tokeniser = self.tokeniser
        if tokeniser is None:
            raise InputError(
                "this index was built with your own tokeniser;"
                " pass it: TermIndex(path, tokeniser=...)"
            )
        return lambda text: [self._fold(word) for word in _tokenise(tokeniser, text)]

    def words_of(self, texts: Sequence[str]) -> Words:
        """Arrow splits the texts, so that only the distinct words become Python strings."""
        if self.probe is not None:
            return super().words_of(texts)
        spaced = [self._spaced(text) if text else "" for text in texts]
        # Space at either end of a text gives an empty word, which has no term.
        word_lists = pc.ascii_split_whitespace(to_texts(spaced))
        encoded = word_lists.flatten().dictionary_encode()
        offsets = to_numpy(word_lists.offsets).astype(np.int64)
        return Words(encoded.dictionary.to_pylist(), to_numpy(encoded.indices), offsets)

    def terms_of(self, words: list[str]) -> Sequence[str | None]:
        stopwords = self._stop_set
        stems = languages.stems(words, self.language)
        return [
            None if word in stopwords or word.isspace() else stem
            for word, stem in zip(words, stems, strict=True)
        ]

    def _spaced(self, text: str) -> str:
        """The text's folded words, with nothing but spaces between them."""
        text = self._fold(text)
        if self._apostrophe_ending and ("'" in text or "’" in text):
            text = self._apostrophe_ending.sub("", text)
        if text.isascii():
            return text.encode().translate(_ASCII_SPACING).decode()
        if self._unspaced_stop_words:
            text = self._unspaced_stop_words.sub(" ", text)
        return text.translate(_SPACING)

    def _fold(self, text: str) -> str:
        """Remove the differences of case and of Unicode form."""
        if self.probe is not None and self.language is None:
            return text  # The user's tokeniser has the last word.
        if self._is_turkish:
            text = unicodedata.normalize("NFC", text).replace("I", "ı")
        if text.isascii():
            return text.lower()
        if not self.by_language:
            return unicodedata.normalize("NFKC", text).casefold()
        unstressed = _CYRILLIC_STRESS.sub("", text)
        folded = unicodedata.normalize("NFKC", unstressed).casefold()
        return folded.replace("i\N{COMBINING DOT ABOVE}", "i")  # This is how İ is folded.

    @cached
    def _is_turkish(self) -> bool:
        return self.by_language and self.language == "turkish"

    @cached
    def _stop_set(self) -> frozenset[str]:
        return frozenset(self.stopwords)

    @cached
    def _apostrophe_ending(self) -> re.Pattern[str] | None:
        """Matches what is dropped after an apostrophe, as in "ocean's" and "İstanbul'da"."""
        if self.language in ("english", "porter"):
            return _ENGLISH_CLITIC
        return _TURKISH_ENDING if self._is_turkish else None

    @cached
    def _unspaced_stop_words(self) -> re.Pattern[str] | None:
        """Matches the stop words that must go before text is split into single characters."""
        words = [word for word in self.stopwords if len(word) > 1 and _is_unspaced(word)]
        if not words or not self.by_language:
            return None
        longest_first = sorted(words, key=len, reverse=True)
        return re.compile("|".join(map(re.escape, longest_first)))


@cache
def standard_analysis(language: str | None = "english") -> Snowball:
    """A language's default analysis. Callers share it, and so share its cache of stems."""
    return Snowball.choose(language, stopwords=None)


def _is_unspaced(word: str) -> bool:
    """Whether the word is in a script that is split into single characters."""
    if word.isascii():
        return False
    return any(_SPACING[ord(character)] == f" {character} " for character in word)


def _tokenise(tokeniser: Tokeniser, text: str) -> list[str]:
    """Call the user's tokeniser, and check what it returns."""
    found = tokeniser(text) if callable(tokeniser) else None
    if isinstance(found, Iterable) and not isinstance(found, str):
        words = list(found)
        if all(isinstance(word, str) for word in words):
            return words
    raise InputError(
        f"the tokeniser must be a function from a text to a list of strings; it gave {found!r:.60}"
    )
