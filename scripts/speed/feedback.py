"""Feedback from the texts at hand against tokenising them, and `explain` against feedback alone."""

from collections.abc import Callable, Iterator
from functools import partial

import bm25s
import pandas as pd
import Stemmer

import orf_ir
from scripts.common.collections import Collection, data_folder
from scripts.common.hybrids import Hybrid, pairs
from scripts.speed.timing import Row, side_by_side

_QUERIES = 20


def for_each(work: Callable[..., object], arguments: list[object]) -> Callable[[], object]:
    return lambda: [work(argument) for argument in arguments]


def live_rows(pair: Hybrid) -> Iterator[Row]:
    """Each query's two lists of 100 hits, against bm25s's analysis of their distinct texts."""
    queries: list[object] = []
    texts: list[object] = []
    for qid in pair.topics["qid"][:_QUERIES]:
        rankings = [run[run["qid"] == qid] for run in pair.runs.values()]
        queries.append([dict(zip(one["docno"], one["score"], strict=True)) for one in rankings])
        texts.append([pair.texts[docno] for docno in pd.concat(rankings)["docno"].unique()])
    tokenise = partial(bm25s.tokenize, stopwords="en", show_progress=False)
    ours, with_stems, without_stems = side_by_side(
        for_each(partial(orf_ir.fuse_query, texts=pair.texts), queries),
        for_each(partial(tokenise, stemmer=Stemmer.Stemmer("english")), texts),
        for_each(tokenise, texts),
        repeats=9,
    )
    work = f"fuse_query with texts, 2 × 100, {pair.collection}"
    yield work, ours / _QUERIES, "bm25s.tokenize with a stemmer", with_stems / _QUERIES
    yield work, ours / _QUERIES, "bm25s.tokenize with none", without_stems / _QUERIES


def explain_rows(collection: Collection) -> Iterator[Row]:
    """One query of a whole frame, at a usual depth and at ten times that."""
    index, vectors = collection.index, collection.vectors
    feedback = orf_ir.ICMFeedback(index, vectors)
    qid = collection.topics["qid"][0]
    for depth in (100, 1000):
        runs = [collection.run(name).query(f"rank < {depth}") for name in ("bm25", "minilm")]
        fused = orf_ir.fuse(runs, depth=depth)
        method, function, rescoring = side_by_side(
            partial(feedback.explain, fused, qid, collection.qrels),
            partial(
                orf_ir.explain, runs, qid, qrels=collection.qrels, index=index, vectors=vectors
            ),
            partial(feedback, fused[fused["qid"] == qid]),
            repeats=15,
        )
        yield f"ICMFeedback.explain, depth {depth}", method, "ICMFeedback on that query", rescoring
        yield f"orf_ir.explain, depth {depth}", function, "ICMFeedback on that query", rescoring


def rows() -> Iterator[Row]:
    by_collection = {pair.collection: pair for pair in pairs()}
    for name in ("dl19", "scifact"):
        yield from live_rows(by_collection[name])
    yield from explain_rows(Collection(data_folder() / "collections" / "vaswani"))
