"""Indexing and re-scoring against bm25s, side by side. Needs the `peers` extra; uses ORF_IR_DATA if it is set."""

import os
from collections.abc import Callable, Iterator
from statistics import median
from time import perf_counter

import bm25s
import numpy as np
import pandas as pd
import Stemmer
from local_collection import collections

import orf_ir

Row = tuple[str, float, str, float, str]


def side_by_side(ours: Callable[[], object], theirs: Callable[[], object], repeats: int) -> tuple[float, float]:
    """Median seconds of each. They take turns, so that a busy spell slows both; the first turn only warms up."""
    seconds: tuple[list[float], list[float]] = ([], [])
    for _ in range(repeats + 1):
        for work, times in zip((ours, theirs), seconds, strict=True):
            start = perf_counter()
            work()
            times.append(perf_counter() - start)
    return median(seconds[0][1:]), median(seconds[1][1:])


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
        repeats,
    )
    yield f"Index {name}, {len(texts):,} documents", ours, "bm25s", theirs, "no slower"

    depth = min(1000, len(texts))

    def retrieve() -> tuple[np.ndarray, np.ndarray]:
        return peer.retrieve(tokenise(queries), k=depth, show_progress=False)

    found, scores = retrieve()
    topics = pd.DataFrame({"qid": [str(number) for number in range(len(queries))], "query": queries})
    results = topics.loc[topics.index.repeat(depth)].assign(docno=found.ravel().astype(str), score=scores.ravel())
    scorer = orf_ir.ICMScorer(orf_ir.TermIndex.from_documents(documents))
    ours, theirs = side_by_side(lambda: scorer(results), retrieve, repeats)
    work = f"Re-score {name}, {len(queries):,} queries × {depth:,}"
    yield work, ours, "bm25s retrieving them", theirs, "at most 5 times as long"


def rows() -> Iterator[Row]:
    """Each piece of work, our median seconds, the peer, its median seconds, and the target."""
    for collection in collections() if os.environ.get("ORF_IR_DATA") else []:
        texts = [document["text"] for document in collection.documents()]
        yield from measure(collection.name, texts, collection.topics["query"].tolist(), 5)
    yield from measure("synthetic text", zipf_texts(1000, 60, 0), zipf_texts(50, 8, 1), 5)
    yield from measure("synthetic text", zipf_texts(100_000, 60, 0), zipf_texts(500, 8, 1), 3)


if __name__ == "__main__":
    for work, ours, peer, theirs, target in rows():
        print(f"{work}: {ours:.3f} s; {peer}: {theirs:.3f} s; {ours / theirs:.2f} times as long (target: {target})")
