"""Indexing and re-scoring against bm25s, side by side. Needs the `peers` extra; uses ORF_IR_DATA if it is set."""

import os
from collections.abc import Iterator

import bm25s
import numpy as np
import pandas as pd
import Stemmer
from local_collection import collections
from timing import Row, side_by_side

import orf_ir


def zipf_texts(number: int, words: int, seed: int) -> list[str]:
    random = np.random.default_rng(seed)
    vocabulary = np.array([f"w{rank}" for rank in range(200_000)], object)
    chances = 1 / (np.arange(len(vocabulary)) + 20)
    return [" ".join(text) for text in random.choice(vocabulary, (number, words), p=chances / chances.sum())]


def measure(name: str, texts: list[str], queries: list[str], repeats: int) -> Iterator[Row]:
    documents = [{"docno": str(number), "text": text} for number, text in enumerate(texts)]

    def tokenise(strings: list[str]) -> object:
        return bm25s.tokenize(strings, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)

    peer = bm25s.BM25()
    ours, theirs = side_by_side(
        lambda: orf_ir.TermIndex.from_documents(documents),
        lambda: peer.index(tokenise(texts), show_progress=False),
        repeats=repeats,
    )
    yield f"Index {name}, {len(texts):,} documents", ours, "bm25s", theirs, "≤ 1"

    depth = min(1000, len(texts))

    def retrieve() -> tuple[np.ndarray, np.ndarray]:
        return peer.retrieve(tokenise(queries), k=depth, show_progress=False)

    found, scores = retrieve()
    topics = pd.DataFrame({"qid": [str(number) for number in range(len(queries))], "query": queries})
    results = topics.loc[topics.index.repeat(depth)].assign(docno=found.ravel().astype(str), score=scores.ravel())
    scorer = orf_ir.ICMScorer(orf_ir.TermIndex.from_documents(documents))
    ours, theirs = side_by_side(lambda: scorer(results), retrieve, repeats=repeats)
    work = f"Re-score {name}, {len(queries):,} queries × {depth:,}"
    yield work, ours, "bm25s retrieving them", theirs, "≤ 5"


def rows() -> Iterator[Row]:
    """Each piece of work, our median seconds, the peer, its median seconds, and the target."""
    for collection in collections() if os.environ.get("ORF_IR_DATA") else []:
        texts = [document["text"] for document in collection.documents()]
        yield from measure(collection.name, texts, collection.topics["query"].tolist(), 5)
    yield from measure("synthetic text", zipf_texts(1000, 60, 0), zipf_texts(50, 8, 1), 5)
    yield from measure("synthetic text", zipf_texts(100_000, 60, 0), zipf_texts(500, 8, 1), 3)
