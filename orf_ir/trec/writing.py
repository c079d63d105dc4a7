"""Rankings as TREC lines."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import TEXT, Floats, Ints, Texts, positions_within, take, text_bytes, to_arrow, to_numpy, to_texts
from orf_ir.messages import InputError

TAG = re.compile(r"[A-Za-z0-9_-]{1,25}")
_WHITE_SPACE = r"[\x00-\x20\pZ\x85\x{feff}]"
_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(60)])


@dataclass(frozen=True)
class Ranked:
    """The final rankings of some queries, one after the other."""

    qids: Texts
    sizes: Ints
    docnos: Texts
    scores: Floats  # strictly falling in float32
    raw_scores: Floats

    @property
    def query(self) -> Ints:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)


def check_tag(tag: str) -> str:
    if not isinstance(tag, str) or not TAG.fullmatch(tag):
        raise InputError(f"the tag {tag!r} must be 1 to 25 letters, digits, '_' or '-'")
    return tag


def trec_lines(ranked: Ranked, tag: str) -> pa.Buffer:
    _check_ids(ranked.qids, "query")
    _check_ids(ranked.docnos, "document")
    if (comments := to_numpy(pc.starts_with(ranked.qids, "#"))).any():
        raise InputError(f"the query id {ranked.qids[comments.argmax()].as_py()!r} would read as a comment in TREC")
    space, q0, ending = to_texts([" ", "Q0", tag + "\n"])
    heads = take(pc.binary_join_element_wise(ranked.qids, q0, space), ranked.query)
    ranks = take(to_arrow(np.arange(1, ranked.sizes.max() + 1)).cast(TEXT), positions_within(ranked.sizes))
    scores = to_arrow(_nine_digits(ranked.scores)).cast(TEXT)
    return text_bytes(pc.binary_join_element_wise(heads, ranked.docnos, ranks, scores, ending, space))


def _check_ids(ids: Texts, kind: str) -> None:
    # Read as signed, the bytes of white space and of anything outside ASCII all come to 32 or less.
    if np.frombuffer(text_bytes(ids), np.int8).min(initial=127) > 32:
        return
    if (spaced := to_numpy(pc.match_substring_regex(ids, _WHITE_SPACE))).any():
        raise InputError(f"the {kind} id {ids[spaced.argmax()].as_py()!r} holds white space, which TREC files cannot")


def _nine_digits(scores: Floats) -> Floats:
    """Nine significant digits identify a float32. Arrow then prints the shortest form of each."""
    exponents = np.floor(np.log10(np.abs(scores), out=np.zeros(len(scores)), where=scores != 0)).astype(np.int64)
    scale = _POWERS_OF_TEN[np.maximum(8 - exponents, 0)]
    return np.rint(scores * scale) / scale
