"""Print the seconds of some warm calls as JSON, for whichever release of orf_ir is on the path."""

import json
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import orf_ir
from scripts.common.collections import Collection, data_folder
from scripts.speed.live import feedback_step, live_calls, one_query
from scripts.speed.timing import side_by_side

METHODS = ("rrf", "oiq_copula")
Calls = Iterator[tuple[str, Callable[[], object]]]


def one_query_calls() -> Calls:
    retrievers, topic = one_query(100_000)
    for method in METHODS:
        fusion = orf_ir.Fusion(*retrievers, method=method)
        yield f"Fusion, {method}, one query", partial(fusion, topic)
        for depth in (100, 1000):
            yield f"fuse_query, {method}, 2 × {depth}", live_calls(depth)[method]
    reranking = orf_ir.Features(retrievers) >> orf_ir.OIQReranker()
    yield "Features >> OIQReranker, one query", partial(reranking, topic)
    fused = orf_ir.Fusion(*retrievers)(topic)
    yield "ICMFeedback, one query, Zipf text", partial(feedback_step(), fused)


def batch_calls(robust: Path) -> Calls:
    runs = [orf_ir.read_run(path) for path in robust.iterdir()]
    for method in METHODS:
        yield f"orf_ir.fuse, {method}, Robust03", partial(orf_ir.fuse, runs, method)
    for name in ("vaswani", "scifact"):
        collection = Collection(data_folder() / "collections" / name)
        documents = list(collection.documents())
        bm25 = collection.run("bm25")
        fused = orf_ir.fuse([bm25, collection.run("minilm")])
        feedback = orf_ir.ICMFeedback(collection.index, collection.vectors)
        yield f"indexing, {name}", partial(orf_ir.TermIndex.from_documents, documents)
        yield f"retriever(), {name}", partial(collection.index.retriever(), collection.topics)
        yield f"ICMScorer, {name}", partial(orf_ir.ICMScorer(collection.index), bm25)
        yield f"ICMFeedback, all topics, {name}", partial(feedback, fused)


def main() -> None:
    warnings.simplefilter("ignore")
    times = {}
    for name, call in one_query_calls():
        (times[name],) = side_by_side(call, repeats=200)
    for name, call in batch_calls(Path(sys.argv[1])):
        (times[name],) = side_by_side(call)
    print(json.dumps(times))


if __name__ == "__main__":
    main()
