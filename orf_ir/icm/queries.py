"""Queries as weights on terms."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Floats, Ints, offsets_of, to_texts
from orf_ir.index.statistics import Statistics
from orf_ir.messages import InputError
from orf_ir.parameters import number

_ANALYSED = "applypipeline:off"
_OPERATOR = re.compile(
    r"#(?:combine|weight|[uo][wd]\d*|\d+|syn|band|base64|prefix|fuzzy)\s*(?:\(|:\w+=)"
)
# "10^6" and "x^2" are mathematics.
_WEIGHTED = re.compile(
    r"(?<!\S)(?:([^\s^]+)\^(\d*\.\d+(?:[eE]-?\d+)?)|([^\W\d][^\s^]+)\^(\d+))(?!\S)"
)


class Query(NamedTuple):
    terms: Ints  # rising; those that the index lacks come after its own
    weights: Floats


def weighted_terms(
    statistics: Statistics, queries: Sequence[str | Mapping[str, float]]
) -> list[dict[str, float]]:
    """A query is a text, in which `word^0.5` sets a weight; or {term: weight}, as PyTerrier's `query_toks` is."""
    analysis, split = statistics.analysis, statistics.analysis.splitter()
    bags: list[dict[str, float]] = [defaultdict(float) for _ in queries]
    words: list[tuple[dict[str, float], str, float]] = []
    for bag, query in zip(bags, queries, strict=True):
        parts, analysed = _parts(query, statistics.kind)
        is_term = (
            statistics.terms.find(to_texts([text for text, _ in parts])) >= 0
            if analysed
            else [False] * len(parts)
        )
        for (text, weight), known in zip(parts, is_term, strict=True):
            if known:
                bag[text] += weight
            else:
                words += [(bag, word, weight) for word in split(text)]
    distinct = list({word: None for _, word, _ in words})
    term_of = dict(zip(distinct, analysis.terms_of(distinct), strict=True))
    for bag, word, weight in words:
        if term := term_of[word]:
            bag[term] += weight
    return [{term: weight for term, weight in bag.items() if weight} for bag in bags]


def _parts(query: str | Mapping[str, float], engine: str) -> tuple[list[tuple[str, float]], bool]:
    """Texts with their weights, and whether they may be terms already."""
    if isinstance(query, Mapping):
        return [
            (str(term), number(weight, f"the weight of {term!r}", 0))
            for term, weight in query.items()
        ], True
    analysed = query.startswith(_ANALYSED)
    if _OPERATOR.search(query) or (analysed and engine != "terrier"):
        raise InputError(
            f"the query {query!r:.60} is in Terrier's query language, of which only word^weight is understood;"
            " put pt.rewrite.reset() first"
        )
    text = query.removeprefix(_ANALYSED)
    if "^" not in text and not analysed:
        return [(text, 1.0)], False
    parts = [
        (found[1] or found[3], float(found[2] or found[4])) for found in _WEIGHTED.finditer(text)
    ]
    rest = _WEIGHTED.sub(" ", text)
    return parts + [(part, 1.0) for part in (rest.split() if analysed else [rest])], analysed


def numbered(bags: list[dict[str, float]], column_of: Mapping[str, int]) -> list[Query]:
    sizes = np.array([len(bag) for bag in bags])
    terms = np.array([column_of[term] for bag in bags for term in bag], np.int32)
    weights = np.array([weight for bag in bags for weight in bag.values()], np.float64)
    order, cuts = np.lexsort((terms, np.arange(len(bags)).repeat(sizes))), offsets_of(sizes)[1:-1]
    return list(map(Query, np.split(terms[order], cuts), np.split(weights[order], cuts)))
