"""ICM against BM25: reranking a stored BM25 run, and retrieving from the whole collection."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import orf_ir
from orf_ir.arrays import Floats
from scripts.common.collections import Collection, collections
from scripts.common.reporting import grid, left_out, percent, print_rows, summary

VARIANTS: dict[str, dict[str, object]] = {
    "ICMScorer": {},
    "ICMScorer(feedback=10)": {"feedback": 10},
    "ICMScorer(beta=1.01)": {"beta": 1.01},
    "ICMScorer(membership='binary')": {"membership": "binary"},
    "as printed: binary, β = 1.5": {"membership": "binary", "beta": 1.5},
}
GRIDS = {
    "ICMScorer": grid(length_scale=(0.5, 1, 2), burstiness=(0, 0.5, 0.75, 1)),
    "ICMScorer(feedback=10)": grid(
        feedback=[10],
        burstiness=(0.5, 0.75, 1),
        feedback_weight=(0.35, 0.45, 0.55),
        smoothing=(0.4, 0.7, 1),
    ),
}


def exhaustive_feedback(collection: Collection) -> pd.DataFrame:
    """The best 1000 after scoring the whole collection, which the pruned retriever stands for."""
    docnos = pd.DataFrame({"docno": [document["docno"] for document in collection.documents()]})
    everything = collection.topics[["qid", "query"]].merge(docnos, how="cross")
    return (orf_ir.ICMScorer(collection.index, feedback=10) % 1000)(everything)


def changes(collection: Collection) -> pd.DataFrame:
    """A row for each system, with its change in AP and in nDCG@10 against BM25."""
    index, bm25 = collection.index, collection.run("bm25")
    runs = {name: orf_ir.ICMScorer(index, **options)(bm25) for name, options in VARIANTS.items()}
    with_clusters = orf_ir.ICMScorer(index, projections=[index.cluster()])
    runs["ICMScorer with cluster features"] = with_clusters(bm25)
    runs["BM25 >> ICMFeedback"] = orf_ir.ICMFeedback(index)(bm25)
    runs["retriever()"] = index.retriever()(collection.topics)
    runs["retriever(feedback=10)"] = index.retriever(feedback=10)(collection.topics)
    runs["ICMScorer(feedback=10) on every document"] = exhaustive_feedback(collection)
    measured = np.array([collection.measure(run) for run in runs.values()])
    return pd.DataFrame(measured / collection.measure(bm25) - 1, list(runs))


def changes_over_grid(collection: Collection, settings: list[dict[str, object]]) -> Floats:
    """The same changes, with a row for each of the scorer's settings."""
    bm25 = collection.run("bm25")
    scorers = [orf_ir.ICMScorer(collection.index, **setting) for setting in settings]
    measured = np.array([collection.measure(scorer(bm25)) for scorer in scorers])
    return measured / collection.measure(bm25) - 1


def measure(chosen: list[Collection]) -> dict[str, Floats]:
    """For each system, collections × its two changes."""
    systems = {}
    if len(chosen) > 1:
        for name, settings in GRIDS.items():
            by_setting = np.stack([changes_over_grid(one, settings) for one in chosen], axis=1)
            systems[f"{name}, each collection left out"] = left_out(by_setting)
    tables = [changes(collection) for collection in chosen]
    for name in tables[0].index:
        systems[name] = np.array([table.loc[name] for table in tables])
    return systems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folders", nargs="*", type=Path, help="collections; by default those in ORF_IR_DATA"
    )
    chosen = [Collection(folder) for folder in parser.parse_args().folders] or collections()
    warnings.simplefilter("ignore", orf_ir.Note)
    systems = measure(chosen)
    names = [collection.name for collection in chosen]
    print_rows({"system": name, **summary(own, "collections")} for name, own in systems.items())
    print_rows(
        {"AP": name, **dict(zip(names, map(percent, own[:, 0]), strict=True))}
        for name, own in systems.items()
    )


if __name__ == "__main__":
    main()
