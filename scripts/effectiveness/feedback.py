"""Feedback from the documents after fusing BM25 and a dense run, against the RRF of the two."""

import argparse
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

import orf_ir
from orf_ir.arrays import Floats
from scripts.common import hybrids
from scripts.common.collections import Collection, collections
from scripts.common.hybrids import Hybrid
from scripts.common.reporting import grid, left_out, percent, print_rows, summary

SETTINGS = {
    "feedback_weight": (0.35, 0.45, 0.55),
    "smoothing": (0.4, 0.7, 1),
    "feedback_terms": (50, 100),
}
GRIDS = {
    "terms and vectors": grid(**SETTINGS, vector_share=(0.3, 0.45, 0.6)),
    "terms alone": grid(**SETTINGS),
}
# These are Pyserini's defaults for Rocchio's method.
ROCCHIO_DOCUMENTS = 5
ROCCHIO_WEIGHT = 0.6


def stale_index(pair: Hybrid) -> orf_ir.TermIndex:
    """An index that lacks every second document."""
    documents = [{"docno": docno, "text": text} for docno, text in pair.texts.items()]
    return orf_ir.TermIndex.from_documents(documents[::2])


SOURCES: dict[str, Callable[[Hybrid], orf_ir.ICMFeedback]] = {
    "the hits' texts": lambda pair: orf_ir.ICMFeedback(),
    "the hits' texts, and vectors": lambda pair: orf_ir.ICMFeedback(vectors=pair.vectors),
    "an index": lambda pair: orf_ir.ICMFeedback(pair.index),
    "an index, and vectors": lambda pair: orf_ir.ICMFeedback(pair.index, pair.vectors),
    "an index of half the documents, and the hits' texts": lambda pair: orf_ir.ICMFeedback(
        stale_index(pair)
    ),
    "vectors alone": lambda pair: orf_ir.ICMFeedback(vectors=pair.vectors, text_field=None),
}


def measure_sources(pair: Hybrid) -> dict[str, Floats]:
    """AP and nDCG@10 of the default fusion, without feedback and with each source for it."""
    fused = orf_ir.fuse(pair.runs)
    fused["text"] = fused["docno"].map(pair.texts)
    measured = {"no feedback": pair.measure(fused)}
    for name, feedback_for in SOURCES.items():
        measured[name] = pair.measure(feedback_for(pair)(fused))
    return measured


def print_sources() -> None:
    """One table for all the pairs, and one for those that had no part in choosing the defaults."""
    pairs = hybrids.pairs()
    measured = {pair: measure_sources(pair) for pair in pairs}
    tuned_on = {collection.name for collection in collections()}
    unseen = [pair for pair in pairs if pair.collection not in tuned_on]
    for some in (pairs, unseen):
        print_rows(
            {"feedback reads": name, **hybrids.summary(some, [measured[one][name] for one in some])}
            for name in measured[some[0]]
        )


def rocchio(collection: Collection, dense: pd.DataFrame) -> pd.DataFrame:
    """A second dense retrieval, with each query moved towards its best documents."""
    docnos = pd.Index(collection.vectors.docnos)
    matrix = collection.vectors.matrix.astype(np.float32)
    queries = dict(zip(collection.topics["qid"], collection.topic_vectors, strict=True))
    results = []
    for qid, best in dense[dense["rank"] < ROCCHIO_DOCUMENTS].groupby("qid"):
        centre = matrix[docnos.get_indexer(best["docno"])].mean(axis=0)
        scores = matrix @ ((1 - ROCCHIO_WEIGHT) * queries[qid] + ROCCHIO_WEIGHT * centre)
        top = np.argsort(-scores)[:1000]
        results.append(pd.DataFrame({"qid": qid, "docno": docnos[top], "score": scores[top]}))
    return pd.concat(results)


def tuned_convex(collection: Collection, runs: list[pd.DataFrame]) -> Floats:
    """AP and nDCG@10 of a convex combination whose weights are cross-validated."""
    table = orf_ir.compare(runs, collection.qrels, ["rrf"], tune=["convex"], depth=1000).table
    return table.filter(like="convex", axis=0)[["AP", "nDCG@10"]].to_numpy(float)[0]


def changes(collection: Collection) -> dict[str, Floats]:
    """Each system's change in AP and nDCG@10 against RRF. A grid has a row for each setting."""
    bm25, dense = collection.run("bm25"), collection.run("minilm")
    runs = [bm25, dense]
    index, vectors = collection.index, collection.vectors
    fused, rrf = orf_ir.fuse(runs), orf_ir.fuse(runs, "rrf")
    baseline = collection.measure(rrf)
    sources = {
        "terms and vectors": (index, vectors),
        "terms alone": (index, None),
        "vectors alone": (None, vectors),
    }

    def change(run: pd.DataFrame) -> Floats:
        return collection.measure(run) / baseline - 1

    rows = {}
    for name, settings in GRIDS.items():
        steps = [orf_ir.ICMFeedback(*sources[name], **setting) for setting in settings]
        rows[f"{name}, each collection left out"] = np.array([change(one(fused)) for one in steps])
    for name, source in sources.items():
        rows[name] = change(orf_ir.ICMFeedback(*source)(fused))
    rows["after RRF"] = change(orf_ir.ICMFeedback(index, vectors)(rrf))
    rows["after RRF, terms alone"] = change(orf_ir.ICMFeedback(index)(rrf))
    rows["no feedback: oiq_copula"] = change(fused)
    rows["no feedback: CombSUM"] = change(orf_ir.fuse(runs, "combsum"))
    rows["no feedback: convex, tuned in 5 folds"] = tuned_convex(collection, runs) / baseline - 1
    separately = [orf_ir.ICMFeedback(index, smoothing=0)(bm25), rocchio(collection, dense)]
    rows["RRF of BM25 with feedback and dense with Rocchio"] = change(
        orf_ir.fuse(separately, "rrf")
    )
    return rows


def print_rivals() -> None:
    by_collection = {collection.name: changes(collection) for collection in collections()}
    measured = list(by_collection.values())
    systems = {}
    for name in measured[0]:
        own = np.stack([rows[name] for rows in measured], axis=-2)
        is_grid = own.ndim == 3
        systems[name] = left_out(own) if is_grid else own
    print_rows({"system": name, **summary(own, "collections")} for name, own in systems.items())
    print_rows(
        {"AP": name, **dict(zip(by_collection, map(percent, own[:, 0]), strict=True))}
        for name, own in systems.items()
    )


def main() -> None:
    tables = {"sources": print_sources, "rivals": print_rivals}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=list(tables), help="by default, both")
    chosen = parser.parse_args().table
    warnings.simplefilter("ignore", orf_ir.Note)
    for name, print_table in tables.items():
        if chosen in (name, None):
            print_table()


if __name__ == "__main__":
    main()
