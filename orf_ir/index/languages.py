"""Each language's stemmer and stop words."""

import re

import Stemmer

from orf_ir.index.function_words import FUNCTION_WORDS
from orf_ir.messages import InputError

LANGUAGES = {
    "ar": "arabic",
    "ca": "catalan",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "en": "english",
    "eo": "esperanto",
    "es": "spanish",
    "et": "estonian",
    "eu": "basque",
    "fa": "persian",
    "fi": "finnish",
    "fr": "french",
    "ga": "irish",
    "hi": "hindi",
    "hu": "hungarian",
    "hy": "armenian",
    "id": "indonesian",
    "it": "italian",
    "ja": "japanese",
    "ko": "korean",
    "lt": "lithuanian",
    "ne": "nepali",
    "nl": "dutch",
    "no": "norwegian",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sr": "serbian",
    "sv": "swedish",
    "ta": "tamil",
    "th": "thai",
    "tr": "turkish",
    "uk": "ukrainian",
    "vi": "vietnamese",
    "yi": "yiddish",
    "zh": "chinese",
}
WRITTEN_WITHOUT_SPACES = ("chinese", "japanese", "thai")

_CODES = {name: code for code, name in LANGUAGES.items()}
_STEMMERS = frozenset(Stemmer.algorithms())
_LANGUAGE_OF_OLD_STEMMER = {"porter": "english", "dutch_porter": "dutch"}

# bm25s ships Snowball's lists for these, or in Danish and Turkish, lists of the same kind.
_LISTED_BY_BM25S = (
    "danish",
    "dutch",
    "french",
    "german",
    "italian",
    "norwegian",
    "portuguese",
    "russian",
    "spanish",
    "swedish",
    "turkish",
)
# Most lists of stopwords-iso hold words such as "war" and "government". These few do not.
_LISTED_BY_ISO = ("armenian", "basque", "estonian", "irish", "japanese", "ukrainian")
# The Spanish list has these as forms of verbs, but they are mostly the nouns "state" and "sense".
_SPANISH_NOUNS = ("estado", "estados", "sentido", "sentidos")


def language_name(language: str) -> str:
    """The name of a language that is given by its name, or by a code such as "de" or "pt-BR"."""
    given = str(language).lower()
    code = re.split("[-_]", given)[0]
    name = LANGUAGES.get(code, given)
    if name not in _CODES and name not in _STEMMERS:
        raise InputError(
            f"there is no language {language!r}; use None, or one of {', '.join(LANGUAGES)}"
        )
    return name


def stems(words: list[str], language: str | None) -> list[str]:
    """Each word's Snowball stem, or the words themselves in a language with no stemmer."""
    if language not in _STEMMERS:
        return words
    return Stemmer.Stemmer(language, maxCacheSize=0).stemWords(words)


def stop_words(language: str) -> list[str]:
    """The language's function words. A few languages have no list."""
    language = _LANGUAGE_OF_OLD_STEMMER.get(language, language)
    if language in FUNCTION_WORDS:
        return FUNCTION_WORDS[language].split()
    if language in _LISTED_BY_BM25S:
        from bm25s import stopwords

        listed = getattr(stopwords, f"STOPWORDS_{language.upper()}")
        return [word for word in listed if word not in _SPANISH_NOUNS]
    if language in _LISTED_BY_ISO:
        import stopwordsiso

        return list(stopwordsiso.stopwords(_CODES[language]))
    return []
