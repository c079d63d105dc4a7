"""Print the seconds of some warm calls as JSON, for whichever release of orf_ir is on the path."""

import json
import sys
import warnings
from functools import partial
from pathlib import Path

import orf_ir
from scripts.common.collections import collections
from scripts.speed.live import feedback_step, one_query
from scripts.speed.timing import side_by_side


def main() -> None:
    warnings.simplefilter("ignore")
    runs, (retrievers, topic) = (
        [orf_ir.read_run(path) for path in Path(sys.argv[1]).iterdir()],
        one_query(100_000),
    )
    live, batch = {}, {}
    for method in ("rrf", "oiq_copula"):
        live[f"Fusion, {method}, one query"] = partial(
            orf_ir.Fusion(*retrievers, method=method), topic
        )
        batch[f"orf_ir.fuse, {method}, Robust03"] = partial(orf_ir.fuse, runs, method)
    if hasattr(orf_ir, "ICMFeedback"):
        live["ICMFeedback, one query"] = partial(feedback_step(), orf_ir.Fusion(*retrievers)(topic))
    for collection in collections():
        documents = list(collection.documents())
        batch[f"index {collection.name}"] = partial(orf_ir.TermIndex.from_documents, documents)
        batch[f"ICMScorer, {collection.name}"] = partial(
            orf_ir.ICMScorer(collection.index), collection.run("bm25")
        )
    times = {
        name: side_by_side(call, repeats=200 if name in live else 5)[0]
        for name, call in (live | batch).items()
    }
    print(json.dumps(times))


if __name__ == "__main__":
    main()
