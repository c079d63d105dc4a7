"""One query at a time, as in a search service."""

from collections.abc import Iterator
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
    return [
        dict(
            zip(map(docnos.__getitem__, random.permutation(3 * depth)), row.tolist(), strict=False)
        )
        for row in scores
    ]


def one_query(collection: int = 9_000_000) -> tuple[list[pt.Transformer], pd.DataFrame]:
    """Branches that cost nothing, and their topic."""
    topic = pd.DataFrame({"qid": ["0"], "query": ["a query"]})
    runs = (orf_ir.read_run({"0": run}) for run in hits(1000, 0, collection=collection))
    return [pt.Transformer.from_df(topic.merge(run), uniform=True) for run in runs], topic


def feedback_step() -> pt.Transformer:
    """On 100,000 synthetic documents with 384 dimensions."""
    texts, random = zipf_texts(100_000, 60, 0), np.random.default_rng(0)
    index = orf_ir.TermIndex.from_documents(
        {"docno": str(number), "text": text} for number, text in enumerate(texts)
    )
    vectors = orf_ir.Vectors(
        range(len(texts)), random.normal(size=(len(texts), 384)).astype(np.float16)
    )
    return orf_ir.ICMFeedback(index, vectors)


def live_calls(depth: int, prefix: str = "") -> dict[str, object]:
    """Each goes through the same 50 queries."""
    queries = [hits(depth, seed, prefix) for seed in range(50)]
    functions = {
        method: partial(orf_ir.fuse_query, method=method) for method in ("rrf", "oiq_copula")
    }
    return {
        name: partial(next, map(function, cycle(queries)))
        for name, function in (functions | {"": plain_rrf}).items()
    }


def rows() -> Iterator[Row]:
    from pyterrier_alpha.fusion import RRFusion

    for depth, prefix in ((100, ""), (1000, ""), (1000, "clueweb12-0000tw-00-")):
        calls = live_calls(depth, prefix)
        *ours, plain = side_by_side(*calls.values(), repeats=1000)
        for method, time in zip(calls, ours, strict=False):
            yield (
                f"fuse_query, {method}, 2 × {depth}{', long ids' * bool(prefix)}",
                time,
                "RRF in plain Python",
                plain,
            )

    retrievers, topic = one_query(100_000)
    both = feedback_step()
    fused = orf_ir.Fusion(retrievers)(topic)
    steps = {
        **{
            f"Fusion, {name}": partial(orf_ir.Fusion(retrievers, method=name), topic)
            for name in ("rrf", "oiq_copula")
        },
        "Features >> OIQReranker": partial(
            orf_ir.Features(retrievers) >> orf_ir.OIQReranker(), topic
        ),
        "ICMFeedback, terms": partial(orf_ir.ICMFeedback(both.index), fused),
        "ICMFeedback, terms and vectors": partial(both, fused),
    }
    *ours, theirs = side_by_side(
        *steps.values(), partial(RRFusion(*retrievers), topic), repeats=200
    )
    for name, time in zip(steps, ours, strict=True):
        yield f"{name}, depth 1000", time, "pyterrier_alpha's RRFusion", theirs


def latency_rows() -> Iterator[dict[str, str]]:
    for depth in (100, 1000):
        for method, call in live_calls(depth).items():
            median, tail = np.percentile([seconds(call) for _ in range(5000)], [50, 99]) * 1000
            yield {
                "hits": f"2 × {depth}",
                "method": method or "RRF in plain Python",
                "median, ms": f"{median:.2f}",
                "99th percentile, ms": f"{tail:.2f}",
            }
