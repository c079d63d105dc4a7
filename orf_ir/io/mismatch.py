"""Why two sets of ids that should match do not."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import pyarrow.compute as pc

from orf_ir.arrays import Texts, is_among, texts_where, to_numpy
from orf_ir.messages import note

_SAMPLE = 5000
_PADDED = "one side is padded with zeros"
_SUFFIXED = (
    "one side has a suffix, such as a passage's number (see --passages)"
    " or a variant's (see --variants)"
)


def _without_decimals(text: str) -> str:
    return re.sub(r"\.0+$", "", text)


def _without_padding(text: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", text)


def _without_quotes(text: str) -> str:
    return text.strip("\"' ")


def _without_suffix(text: str) -> str:
    return re.sub(r"(?:%p|::|[-_.:/#])[^-_.:/#]*$", "", text)


def _without_prefix(text: str) -> str:
    return re.sub(r"^\D*0*(?=\d)", "", text)


class _Cause(NamedTuple):
    """A reason for a mismatch, and what to do to each side's ids to undo it."""

    text: str
    undo_ours: Callable[[str], str]
    undo_theirs: Callable[[str], str]


# Two ids that differ in one of these ways are almost surely one id.
_SPELLINGS = (
    _Cause("they differ in upper and lower case", str.casefold, str.casefold),
    _Cause(
        "one side has passed through floating point; read ids as text",
        _without_decimals,
        _without_decimals,
    ),
    _Cause(_PADDED, _without_padding, _without_padding),
    _Cause("one side has quotes or spaces round its ids", _without_quotes, _without_quotes),
)
_ALL_CAUSES = (
    *_SPELLINGS,
    _Cause(_SUFFIXED, _without_suffix, str),
    _Cause(_SUFFIXED, str, _without_suffix),
    _Cause("one side has a prefix, and perhaps zero padding", _without_prefix, _without_prefix),
)


class NearMatch(NamedTuple):
    """An id from each side that were probably meant to be one, and why they differ."""

    ours: str
    theirs: str
    cause: str

    def describe(self, other: str) -> str:
        """`other` is the other side with its verb, such as "the qrels have"."""
        return f"it has {self.ours!r} where {other} {self.theirs!r}. Probably {self.cause}"


def _near_match(ours: Texts, theirs: Texts, causes: Sequence[_Cause]) -> NearMatch | None:
    if not len(ours) or not len(theirs):
        return None
    our_ids = ours[:_SAMPLE].to_pylist()
    their_ids = theirs[:_SAMPLE].to_pylist()
    for cause in causes:
        originals = {cause.undo_theirs(their_id): their_id for their_id in reversed(their_ids)}
        for our_id in our_ids:
            their_id = originals.get(cause.undo_ours(our_id))
            if their_id is not None:
                return NearMatch(our_id, their_id, cause.text)
    return None


def describe(ours: Texts, theirs: Texts, other: str) -> str:
    """For two sides with nothing in common: an id from each, and the likely cause if there is one.

    `other` is the other side with its verb, such as "the qrels have".
    """
    match = _near_match(ours, theirs, _ALL_CAUSES)
    if match is None:
        return (
            f"it has ids such as {ours[0].as_py()!r}, and {other} ids such as {theirs[0].as_py()!r}"
        )
    return (
        f"it has ids such as {match.ours!r}, and {other} ids such as {match.theirs!r}."
        f" Probably {match.cause}"
    )


def hint(ours: Texts, lacking: Texts) -> str:
    """The end of a note on ids that a side lacks, if it has them under another spelling."""
    match = _near_match(ours, lacking, _ALL_CAUSES)
    if match is None:
        return ""
    return f"; it has {match.ours!r} and not {match.theirs!r}. Probably {match.cause}"


def respelled(ours: Texts, theirs: Texts) -> NearMatch | None:
    """Among the ids that only one side has, a pair such as "051" and "51"."""
    only_ours = texts_where(ours, ~is_among(ours, theirs))
    only_theirs = texts_where(theirs, ~is_among(theirs, ours))
    return _near_match(only_ours, only_theirs, _SPELLINGS)


def note_lost_zeros(docnos: Mapping[str, Texts]) -> None:
    """Say if one source has the docno "0042", and another has "42" and no leading zero anywhere.

    A spreadsheet or a numeric column does that. The docnos with no leading zero still match, so
    nothing else shows it. The mapping gives some docnos of each source, by its name.
    """
    padded = {name: _with_leading_zero(texts) for name, texts in docnos.items()}
    owner = max(padded, key=lambda name: len(padded[name]))
    if not len(padded[owner]):
        return
    stripped = pc.ascii_ltrim(padded[owner], "0")
    for name, texts in docnos.items():
        if len(padded[name]):
            continue
        found = is_among(stripped, texts)
        if found.any():
            at = int(found.argmax())
            match = NearMatch(stripped[at].as_py(), padded[owner][at].as_py(), _PADDED)
            note(f"{name}: some docnos match nothing: {match.describe(f'{owner} has')}")


def _with_leading_zero(ids: Texts) -> Texts:
    candidates = texts_where(ids, to_numpy(pc.starts_with(ids, "0")))
    return texts_where(candidates, to_numpy(pc.match_substring_regex(candidates, r"^0\d+$")))
