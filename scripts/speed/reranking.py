"""What `BudgetReranker` costs beside the fusion before it, with a reranker that costs nothing."""

from collections.abc import Iterator
from functools import partial

import pyterrier as pt

import orf_ir
from scripts.speed.live import hits
from scripts.speed.timing import Row, side_by_side


def by_length(docnos: list[str]) -> list[int]:
    return [len(docno) for docno in docnos]


def rows() -> Iterator[Row]:
    live = partial(orf_ir.fuse_query, hits(100, 0))
    ours, plain = side_by_side(partial(live, reranker=by_length), live, repeats=1000)
    yield "fuse_query with a reranker, 2 × 100", ours, "the same with none", plain

    step = orf_ir.BudgetReranker(pt.Transformer.identity())
    for n_queries in (100, 1000):
        queries = {str(seed): hits(500, seed) for seed in range(n_queries)}
        runs = [
            orf_ir.read_run({qid: both[run] for qid, both in queries.items()}) for run in range(2)
        ]
        fuse = partial(orf_ir.fuse, runs)
        ours, theirs = side_by_side(partial(step.transform, fuse()), fuse, repeats=3)
        yield f"BudgetReranker, {n_queries} queries", ours, "fuse on the same runs", theirs
