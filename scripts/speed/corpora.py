"""Texts and queries for timing retrieval, from real text and from Zipf's law."""

from functools import cache
from typing import NamedTuple

import numpy as np

from scripts.common.collections import Collection, data_folder
from scripts.speed.workloads import zipf_texts

_PASSAGE_WORDS = 56
_ABSTRACTS_IN_LONG_DOCUMENT = 5
_QUERIES = 300
_SHORT_QUERY_WORDS = 4
_LONG_QUERY_WORDS = 12


class Corpus(NamedTuple):
    name: str
    texts: list[str]
    queries: dict[str, list[str]]  # The keys are "short" and "long".


@cache
def real_text() -> Corpus:
    """Every document of the collections in ORF_IR_DATA, with their real queries."""
    folders = sorted(path.parent for path in data_folder().glob("*/*/docs.jsonl.gz"))
    collections = [Collection(folder) for folder in folders]
    texts = [document["text"] for one in collections for document in one.documents()]
    queries = [query for one in collections for query in one.topics["query"]]
    np.random.default_rng(0).shuffle(queries)
    short = [query for query in queries if len(query.split()) <= _SHORT_QUERY_WORDS]
    long = [query for query in queries if len(query.split()) >= _LONG_QUERY_WORDS]
    by_length = {"short": short[:_QUERIES], "long": long[:_QUERIES]}
    return Corpus(f"{len(texts):,} real documents", texts, by_length)


def real_passages(number: int = 1_000_000) -> Corpus:
    """Each passage draws its words from one real document, so it has that document's topic."""
    random = np.random.default_rng(1)
    sources = [np.array(text.split(), object) for text in real_text().texts if text.strip()]
    lengths = 1 + random.poisson(random.gamma(6, _PASSAGE_WORDS / 6, number))
    texts = []
    for source, length in zip(random.integers(len(sources), size=number), lengths, strict=True):
        words = sources[source]
        texts.append(" ".join(words[random.integers(len(words), size=length)]))
    return Corpus(f"{number:,} passages of real words", texts, real_text().queries)


def long_documents(number: int = 120_000) -> Corpus:
    """Each joins a few real documents that lie close together in one collection."""
    random = np.random.default_rng(2)
    sources = real_text().texts
    texts = []
    for start in random.integers(len(sources) - 200, size=number):
        size = 1 + random.poisson(_ABSTRACTS_IN_LONG_DOCUMENT - 1)
        texts.append(" ".join(sources[start + step] for step in random.integers(200, size=size)))
    return Corpus(f"{number:,} long documents", texts, real_text().queries)


def zipf_passages(number: int = 1_000_000) -> Corpus:
    """Passages with no topics."""
    texts = []
    for seed in range(number // 100_000):
        texts += zipf_texts(100_000, _PASSAGE_WORDS, seed)
    queries = {"short": zipf_texts(_QUERIES, 3, 98), "long": zipf_texts(_QUERIES, 10, 99)}
    return Corpus(f"{number:,} Zipf passages", texts, queries)
