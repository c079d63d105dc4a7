"""Queries as weights on terms."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from orf_ir.arrays import Floats, Ints, offsets_of, to_texts
from orf_ir.index.statistics import Statistics
from orf_ir.messages import InputError
from orf_ir.parameters import number

# A text, in which `word^0.5` sets a weight; or {term: weight}, as PyTerrier's `query_toks` is.
GivenQuery: TypeAlias = str | Mapping[str, float]

# Terrier puts this before a query whose words are terms already.
_ANALYSED = "applypipeline:off"
_OPERATOR = re.compile(
    r"#(?:combine|weight|[uo][wd]\d*|\d+|syn|band|base64|prefix|fuzzy)\s*(?:\(|:\w+=)"
)
_WEIGHTED = re.compile(
    r"""
    (?<![^\s,;("“])                       # It starts a word, and is
    (?: ["“](?P<phrase>[^"“”]+)["”]       # a quoted phrase,
      | \((?P<group>[\w\s'’^.-]+)\)       # some words in brackets,
      | (?P<word>[^\s^,;(]+)              # or one word.
    )
    \^(?P<weight>(?:\d*\.\d+|\d+)(?:[eE][+-]?\d+)?)
    (?=[.:!?)"”]*(?:\s|$|[,;](?!\d)))     # Only punctuation follows the weight.
    """,
    re.VERBOSE,
)
_WORD = re.compile(r"[^\W\d][^\s+*/=-]|[^\W\d]-\w\w")


class Query(NamedTuple):
    """Term numbers in rising order, and their weights. Terms that the index lacks come last."""

    terms: Ints
    weights: Floats


class _Part(NamedTuple):
    """A stretch of a query whose words all have one weight."""

    text: str
    weight: float


def weighted_terms(statistics: Statistics, queries: Sequence[GivenQuery]) -> list[dict[str, float]]:
    """Each query as {term: weight}, analysed as the index's documents were."""
    split = statistics.analysis.splitter()
    bags: list[dict[str, float]] = [defaultdict(float) for _ in queries]
    words: list[tuple[dict[str, float], str, float]] = []
    for bag, query in zip(bags, queries, strict=True):
        terms, texts = _terms_and_texts(statistics, query)
        for term, weight in terms:
            bag[term] += weight
        for text, weight in texts:
            words += [(bag, word, weight) for word in split(text)]

    # Another engine's analyser is slow to call, so all the words go to it at once.
    distinct = list(dict.fromkeys(word for _, word, _ in words))
    term_of = dict(zip(distinct, statistics.analysis.terms_of(distinct), strict=True))
    for bag, word, weight in words:
        analysed = term_of[word]
        if analysed:
            bag[analysed] += weight
    return [{term: weight for term, weight in bag.items() if weight} for bag in bags]


def _terms_and_texts(statistics: Statistics, query: GivenQuery) -> tuple[list[_Part], list[_Part]]:
    """The parts of a query that are terms of the index already, and those that need analysing."""
    if isinstance(query, Mapping):
        parts = [
            _Part(str(term), number(weight, f"the weight of {term!r}", 0))
            for term, weight in query.items()
        ]
    else:
        _refuse_operators(query, statistics.kind)
        parts = list(_weighted_parts(query.removeprefix(_ANALYSED), 1.0))
        if not query.startswith(_ANALYSED):
            return [], parts
        parts = [_Part(word, weight) for text, weight in parts for word in text.split()]
    is_term = statistics.terms.find(to_texts([part.text for part in parts])) >= 0
    terms = [part for part, known in zip(parts, is_term, strict=True) if known]
    texts = [part for part, known in zip(parts, is_term, strict=True) if not known]
    return terms, texts


def _refuse_operators(query: str, engine: str) -> None:
    has_other_engines_terms = query.startswith(_ANALYSED) and engine != "terrier"
    if has_other_engines_terms or _OPERATOR.search(query):
        raise InputError(
            f"the query {query!r:.60} is in Terrier's query language, of which only word^weight"
            " is understood; put pt.rewrite.reset() first"
        )


def _weighted_parts(text: str, weight: float) -> Iterator[_Part]:
    """Split a text at each `word^2` or `"some words"^2`. Weights inside a phrase multiply."""
    done = 0
    for found in _WEIGHTED.finditer(text) if "^" in text else ():
        inner = found["phrase"] or found["group"] or found["word"]
        if not found["phrase"] and _is_power(inner, found["weight"]):
            continue
        yield _Part(text[done : found.start()], weight)
        yield from _weighted_parts(inner, weight * float(found["weight"]))
        done = found.end()
    yield _Part(text[done:], weight)


def _is_power(base: str, exponent: str) -> bool:
    """Whether this is mathematics, as 10^6, x^2 and (a - b)^2 are, and so not a weight."""
    return exponent.isdecimal() and not any(map(_WORD.match, base.lstrip('"“+').split()))


def numbered(bags: Sequence[Mapping[str, float]], column_of: Mapping[str, int]) -> list[Query]:
    """Each {term: weight} with its terms' numbers in their place."""
    sizes = np.array([len(bag) for bag in bags])
    terms = np.array([column_of[term] for bag in bags for term in bag], np.int32)
    weights = np.array([weight for bag in bags for weight in bag.values()], np.float64)
    query = np.arange(len(bags)).repeat(sizes)
    order = np.lexsort((terms, query))
    terms, weights = terms[order], weights[order]
    spans = pairwise(offsets_of(sizes).tolist())
    return [Query(terms[start:end], weights[start:end]) for start, end in spans]
