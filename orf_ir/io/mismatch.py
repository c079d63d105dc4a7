"""Why two sets of ids have nothing in common."""

import re
from collections.abc import Callable
from functools import partial

from orf_ir.arrays import Texts

_SAMPLE = 5000
_CAUSES: dict[str, Callable[[str], str]] = {
    "they differ in upper and lower case": str.casefold,
    "one side has passed through floating point; read ids as text": lambda text: re.sub(
        r"\.0+$", "", text
    ),
    "one side is padded with zeros": lambda text: re.sub(r"(?<!\d)0+(?=\d)", "", text),
    "one side has quotes or spaces round its ids": lambda text: text.strip("\"' "),
}
_SUFFIX = re.compile(r"(?:%p|::|[-_.:/#])[^-_.:/#]*$")
_PREFIX = re.compile(r"^\D*0*(?=\d)")


def _likely_cause(our_ids: Texts, their_ids: Texts) -> tuple[str, str, str]:
    """An id from each side, which are a matching pair if there is one; and the cause, or "" if none is found."""
    ours, theirs = our_ids[:_SAMPLE].to_pylist(), their_ids[:_SAMPLE].to_pylist()
    stem, unprefixed = partial(_SUFFIX.sub, ""), partial(_PREFIX.sub, "")
    suffix = "one side has a suffix, such as a passage's number (see --passages) or a variant's (see --variants)"
    trials: list[tuple[str, Callable[[str], str], Callable[[str], str]]] = [
        *((cause, plain, plain) for cause, plain in _CAUSES.items()),
        (suffix, stem, str),
        (suffix, str, stem),
        ("one side has a prefix, and perhaps zero padding", unprefixed, unprefixed),
    ]
    for cause, ours_plain, theirs_plain in trials:
        known = {theirs_plain(text): text for text in reversed(theirs)}
        if (own := next((text for text in ours if ours_plain(text) in known), None)) is not None:
            return own, known[ours_plain(own)], cause
    return ours[0], theirs[0], ""


def describe(ours: Texts, theirs: Texts, other: str) -> str:
    """`other` is the other side with its verb, such as "the qrels have"."""
    own, their, cause = _likely_cause(ours, theirs)
    return f"it has ids such as {own!r}, and {other} ids such as {their!r}" + (
        f". Probably {cause}" if cause else ""
    )


def hint(ours: Texts, lacking: Texts) -> str:
    """For a note on ids that one side lacks: whether it has them under another spelling."""
    own, their, cause = _likely_cause(ours, lacking) if len(ours) and len(lacking) else ("", "", "")
    return f"; it has {own!r} and not {their!r}. Probably {cause}" if cause else ""
