"""From a text to its terms."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, TypeAlias

from orf_ir.index import languages
from orf_ir.messages import InputError, count, note
from orf_ir.threads import cached

Tokeniser: TypeAlias = Callable[[str], Iterable[str]]

_CLITIC = re.compile(r"['’](?:s|t|d|m|ll|re|ve)\b")
_TURKISH_ENDING = re.compile(r"(?<=\w)['’]\w+")
_STRESS = re.compile("(?<=[аеёиоуыэюяіїєАЕЁИОУЫЭЮЯІЇЄ])[\u0300\u0301]")
_UNSPACED_SCRIPTS = ("CJK ", "HIRAGANA", "KATAKANA")
_PROBE = "A tokeniser's test: Häuser, e-mail, 3.5 and 信息检索."

ANALYSES: dict[str, type["Analysis"]] = {}


@dataclass(frozen=True)
class Analysis:
    """The settings of an analyser. They are plain values, so an index can store them as JSON."""

    kind: ClassVar[str]

    def __init_subclass__(cls, kind: str = "") -> None:
        if kind:
            cls.kind = kind
            ANALYSES[kind] = cls

    def settings(self) -> dict[str, Any]:
        return {spec.name: getattr(self, spec.name) for spec in fields(self) if spec.compare}

    def splitter(self) -> Callable[[str], list[str]]:
        """A function from a text to its words."""
        raise NotImplementedError

    def terms_of(self, words: list[str]) -> Sequence[str | None]:
        """Each word's term, or None to drop it. Indexing asks once for each distinct word."""
        return words

    def terms(self, text: str) -> list[str]:
        return [term for term in self.terms_of(self.splitter()(text)) if term]


class _Spacing(dict[int, str | None]):
    """A table for `str.translate` that leaves spaces between words. Unlike `\\w`, it keeps combining marks."""

    def __missing__(self, code: int) -> str | None:
        character = chr(code)
        category = unicodedata.category(character)
        if category == "Cf" and character != "\N{ZERO WIDTH SPACE}":
            self[code] = None  # soft hyphens and joiners sit inside words
        elif category[0] not in "LMN":
            self[code] = " "
        elif unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
            self[code] = f" {character} "
        else:
            self[code] = character
        return self[code]


_SPACING = _Spacing()
_ASCII_SPACING = bytes(range(128)).decode().translate(_SPACING).encode() + bytes(
    128
)  # the same, but faster


@dataclass(frozen=True)
class Snowball(Analysis, kind="snowball"):
    """Case-folded runs of letters and digits, less stop words, stemmed by Snowball."""

    language: str | None
    stopwords: Sequence[str]
    # An index folds its queries as it folded its documents. Indexes of version 1 do not store this, and have False.
    by_language: bool = False
    probe: Sequence[str] | None = (
        None  # what the user's tokeniser, which cannot be stored, made of a test sentence
    )
    tokeniser: Tokeniser | None = field(default=None, compare=False)

    @classmethod
    def choose(
        cls,
        language: str | None,
        stopwords: Iterable[str] | None,
        tokeniser: Tokeniser | None = None,
    ) -> "Snowball":
        if isinstance(stopwords, str):
            raise InputError(f"stopwords must be a list of words, not the one string {stopwords!r}")
        name = None if language is None else languages.language_name(language)
        plain = cls(
            name, (), True, None if tokeniser is None else _words(tokeniser, _PROBE), tokeniser
        )
        if stopwords is None:
            # Without word boundaries, a list would take characters out of the middle of other words.
            listed = (
                []
                if name in languages.UNSPACED and tokeniser is None
                else languages.stop_words(name)
            )
            return replace(plain, stopwords=sorted(set(map(plain._folded, listed))))
        chosen = replace(plain, stopwords=sorted(set(map(plain._folded, stopwords))))
        if idle := [word for word in chosen.stopwords if chosen.terms(word)]:
            note(
                f"{count(len(idle), 'stop word')} can never match, since text is split inside them, as {idle[0]!r} is"
            )
        return chosen

    def with_tokeniser(self, tokeniser: Tokeniser) -> "Snowball":
        if self.probe is None or list(self.probe) != _words(tokeniser, _PROBE):
            raise InputError(
                "this index was not built with that tokeniser: they split a test sentence differently"
            )
        return replace(self, tokeniser=tokeniser)

    def _folded(self, text: str) -> str:
        if self.probe is not None and self.language is None:
            return text
        if self.by_language and self.language == "turkish":
            text = unicodedata.normalize("NFC", text).replace("I", "ı")
        if text.isascii():
            return text.lower()
        if self.by_language:
            return (
                unicodedata.normalize("NFKC", _STRESS.sub("", text))
                .casefold()
                .replace("i\u0307", "i")
            )
        return unicodedata.normalize("NFKC", text).casefold()

    @cached
    def _stop_phrases(self) -> re.Pattern[str] | None:
        """Stop words in scripts that have no spaces are cut out before the text is split into characters."""
        unspaced = [
            word
            for word in self.stopwords
            if self.by_language and len(word) > 1 and _is_unspaced(word)
        ]
        return (
            re.compile("|".join(map(re.escape, sorted(unspaced, key=len, reverse=True))))
            if unspaced
            else None
        )

    def splitter(self) -> Callable[[str], list[str]]:
        if self.probe is not None:
            if (tokeniser := self.tokeniser) is None:
                raise InputError(
                    "this index was built with your own tokeniser; pass it: TermIndex(path, tokeniser=...)"
                )
            return lambda text: list(map(self._folded, _words(tokeniser, text)))
        english, turkish = (
            self.language in ("english", "porter"),
            self.by_language and self.language == "turkish",
        )
        ending = _CLITIC if english else _TURKISH_ENDING if turkish else None
        phrases = self._stop_phrases

        def split(text: str) -> list[str]:
            text = self._folded(text)
            if ending and ("'" in text or "’" in text):
                text = ending.sub("", text)
            if text.isascii():
                return text.encode().translate(_ASCII_SPACING).decode().split()
            return (phrases.sub(" ", text) if phrases else text).translate(_SPACING).split()

        return split

    def terms_of(self, words: list[str]) -> Sequence[str | None]:
        stopwords, stems = set(self.stopwords), languages.stems(words, self.language)
        return [
            None if word in stopwords or word.isspace() else stem
            for word, stem in zip(words, stems, strict=True)
        ]


def _is_unspaced(word: str) -> bool:
    return not word.isascii() and any(
        _SPACING[ord(character)] == f" {character} " for character in word
    )


def _words(tokeniser: Tokeniser, text: str) -> list[str]:
    found = tokeniser(text) if callable(tokeniser) else None
    words = list(found) if isinstance(found, Iterable) and not isinstance(found, str) else None
    if words is None or not all(isinstance(word, str) for word in words):
        raise InputError(
            f"the tokeniser must be a function from a text to a list of strings; it gave {found!r:.60}"
        )
    return words
