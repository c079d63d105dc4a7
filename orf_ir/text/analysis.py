"""From a text to its terms."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import Stemmer

from orf_ir.messages import InputError

_CLASSES = (
    "a an the this that these those each every either neither some any no all both few many much more most less "
    "least several such other others another own same",
    "i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers "
    "herself it its itself they them their theirs themselves anyone anybody anything someone somebody something "
    "everyone everybody everything nobody nothing none",
    "what which who whom whose when where why how whether whatever whichever whoever whenever wherever whereby wherein",
    "am is are was were be been being have has had having do does did doing done can cannot could may might must "
    "shall should will would ought",
    "about above across after against along among amongst around as at before behind below beside besides between "
    "beyond by down during except for from in into of off on onto out over per since through throughout to toward "
    "towards under until up upon via with within without",
    "and or but nor so yet if because although though while whereas unless than then thus hence therefore however "
    "moreover furthermore nevertheless otherwise",
    "not only also too very just even still again already always never ever often sometimes here there now once "
    "rather quite almost perhaps else etc thereby therein thereof",
    "isn aren wasn weren hasn haven hadn doesn didn couldn shouldn wouldn mustn",
)
ENGLISH = tuple(sorted(" ".join(_CLASSES).split()))


_CLITIC = re.compile(r"['’](?:s|t|d|m|ll|re|ve)\b")
_UNSPACED_SCRIPTS = ("CJK ", "HIRAGANA", "KATAKANA")


@dataclass(frozen=True)
class Analysis:
    """The settings of an analyser. They are plain values, so an index can store them as JSON."""

    kind: ClassVar[str]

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


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


@dataclass(frozen=True)
class Snowball(Analysis):
    """Case-folded runs of letters and digits, less stop words, stemmed by Snowball."""

    kind = "snowball"
    language: str | None
    stopwords: Sequence[str]

    @classmethod
    def choose(cls, language: str | None, stopwords: Iterable[str] | None) -> "Snowball":
        if language is not None and language not in Stemmer.algorithms():
            raise InputError(f"no stemmer for language {language!r}; use None or one of {Stemmer.algorithms()}")
        if isinstance(stopwords, str):
            raise InputError(f"stopwords must be a list of words, not the one string {stopwords!r}")
        if stopwords is None:
            stopwords = ENGLISH if language in ("english", "porter") else ()
        return cls(language, sorted(set(map(_folded, stopwords))))

    def splitter(self) -> Callable[[str], list[str]]:
        english = self.language in ("english", "porter")

        def split(text: str) -> list[str]:
            text = _folded(text)
            if english and ("'" in text or "’" in text):
                text = _CLITIC.sub("", text)
            return text.translate(_SPACING).split()

        return split

    def terms_of(self, words: list[str]) -> Sequence[str | None]:
        stems = Stemmer.Stemmer(self.language, 0).stemWords(words) if self.language else words
        stopwords = set(self.stopwords)
        return [None if word in stopwords else stem for word, stem in zip(words, stems, strict=True)]
