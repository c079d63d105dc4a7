"""Each language's stemmer and stop words."""

import re

import Stemmer

from orf_ir.messages import InputError

# English function words, by word class.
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

_NAMES = dict(
    re.findall(
        r"(\w+)=(\w+)",
        "ar=arabic ca=catalan cs=czech da=danish de=german el=greek en=english eo=esperanto es=spanish et=estonian"
        " eu=basque fa=persian fi=finnish fr=french ga=irish hi=hindi hu=hungarian hy=armenian id=indonesian it=italian"
        " ja=japanese ko=korean lt=lithuanian ne=nepali nl=dutch no=norwegian pl=polish pt=portuguese ro=romanian"
        " ru=russian sr=serbian sv=swedish ta=tamil th=thai tr=turkish uk=ukrainian vi=vietnamese yi=yiddish"
        " zh=chinese",
    )
)
_CODES = {name: code for code, name in _NAMES.items()}
UNSPACED = ("chinese", "japanese", "thai")


def language_name(language: str) -> str:
    """From a name, or a code such as "de" or "pt-BR"."""
    given = str(language).lower()
    name = _NAMES.get(re.split("[-_]", given)[0], given)
    if name not in _CODES and name not in Stemmer.algorithms():
        raise InputError(
            f"there is no language {language!r}; use None, or one of {', '.join(_NAMES)}"
        )
    return name


def stems(words: list[str], language: str | None) -> list[str]:
    return (
        Stemmer.Stemmer(language, 0).stemWords(words) if language in Stemmer.algorithms() else words
    )


def stop_words(language: str | None) -> list[str]:
    if language in ("english", "porter"):
        return list(ENGLISH)
    import stopwordsiso

    return list(stopwordsiso.stopwords(_CODES[language])) if language in _CODES else []
