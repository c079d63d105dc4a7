"""One query at a time, as in a search service."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from operator import itemgetter

import numpy as np
import pandas as pd
import pyterrier as pt

import orf_ir
from scripts.speed.timing import Row, seconds, side_by_side
from scripts.speed.workloads import zipf_texts

Hits = dict[str, float]
METHODS = ("rrf", "oiq_copula")
PLAIN = "RRF in plain Python"


def plain_rrf(runs: list[Hits]) -> list[tuple[str, float]]:
    fused: Hits = {}
    for run in runs:
        for rank, docno in enumerate(sorted(run, key=run.__getitem__, reverse=True), 1):
            fused[docno] = fused.get(docno, 0) + 1 / (60 + rank)
    return sorted(fused.items(), key=itemgetter(1), reverse=True)


def hits(depth: int, seed: int, prefix: str = "", collection: int = 9_000_000) -> list[Hits]:
    """Two runs that share about a third of their documents."""
    random = np.random.default_rng(seed)
    docnos = [f"{prefix}{number}" for number in random.choice(collection, 3 * depth, replace=False)]
    scores = -np.sort(-random.gamma(2, 3, (2, depth)))
    runs = []
    for run_scores in scores.tolist():
        listed = [docnos[place] for place in random.permutation(3 * depth)[:depth]]
        runs.append(dict(zip(listed, run_scores, strict=True)))
    return runs


def one_query(collection: int = 9_000_000) -> tuple[list[pt.Transformer], pd.DataFrame]:
    """Branches that cost nothing, and their topic."""
    topic = pd.DataFrame({"qid": ["0"], "query": ["a query"]})
    runs = (orf_ir.read_run({"0": run}) for run in hits(1000, 0, collection=collection))
    return [pt.Transformer.from_df(topic.merge(run), uniform=True) for run in runs], topic


def feedback_step() -> pt.Transformer:
    """On 100,000 synthetic documents with 384 dimensions."""
    texts = zipf_texts(100_000, 60, seed=0)
    documents = [{"docno": str(number), "text": text} for number, text in enumerate(texts)]
    index = orf_ir.TermIndex.from_documents(documents)
    matrix = np.random.default_rng(0).normal(size=(len(texts), 384)).astype(np.float16)
    vectors = orf_ir.Vectors(range(len(texts)), matrix)
    return orf_ir.ICMFeedback(index, vectors)


def live_calls(depth: int, prefix: str = "") -> dict[str, Callable[[], object]]:
    """For each method and then for `PLAIN`, a function that fuses the next of 50 queries."""
    queries = [hits(depth, seed, prefix) for seed in range(50)]
    functions = {method: partial(orf_ir.fuse_query, method=method) for method in METHODS}
    functions[PLAIN] = plain_rrf
    return {name: partial(next, map(fuse, cycle(queries))) for name, fuse in functions.items()}


def fuse_query_rows(depth: int, prefix: str = "") -> Iterator[Row]:
    *ours, plain = side_by_side(*live_calls(depth, prefix).values(), repeats=1000)
    size = f"2 × {depth}, long ids" if prefix else f"2 × {depth}"
    for method, time in zip(METHODS, ours, strict=True):
        yield f"fuse_query, {method}, {size}", time, PLAIN, plain


def transformer_rows() -> Iterator[Row]:
    from pyterrier_alpha.fusion import RRFusion

    retrievers, topic = one_query(100_000)
    feedback = feedback_step()
    fused = orf_ir.Fusion(retrievers)(topic)
    reranking = orf_ir.Features(retrievers) >> orf_ir.OIQReranker()
    steps = {
        "Fusion, rrf": partial(orf_ir.Fusion(retrievers, method="rrf"), topic),
        "Fusion, oiq_copula": partial(orf_ir.Fusion(retrievers), topic),
        "Features >> OIQReranker": partial(reranking, topic),
        "ICMFeedback, terms": partial(orf_ir.ICMFeedback(feedback.index), fused),
        "ICMFeedback, terms and vectors": partial(feedback, fused),
    }
    peer = partial(RRFusion(*retrievers), topic)
    *ours, theirs = side_by_side(*steps.values(), peer, repeats=200)
    for name, time in zip(steps, ours, strict=True):
        yield f"{name}, depth 1000", time, "pyterrier_alpha's RRFusion", theirs


def rows() -> Iterator[Row]:
    yield from fuse_query_rows(100)
    yield from fuse_query_rows(1000)
    yield from fuse_query_rows(1000, prefix="clueweb12-0000tw-00-")
    yield from transformer_rows()


def latency_rows() -> Iterator[dict[str, str]]:
    for depth in (100, 1000):
        for method, call in live_calls(depth).items():
            milliseconds = [1000 * seconds(call) for _ in range(5000)]
            yield {
                "hits": f"2 × {depth}",
                "method": method,
                "median, ms": f"{np.median(milliseconds):.2f}",
                "99th percentile, ms": f"{np.percentile(milliseconds, 99):.2f}",
            }
