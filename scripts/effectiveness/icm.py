"""ICM against BM25: re-scoring each collection's stored BM25 run, and retrieving from the whole collection."""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import orf_ir
from scripts.common.collections import Collection, collections
from scripts.common.reporting import grid, left_out, percent, print_rows, summary

VARIANTS: dict[str, dict[str, Any]] = {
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


def changes(collection: Collection) -> pd.DataFrame:
    """In AP and nDCG@10, against BM25."""
    index, bm25 = collection.index, collection.run("bm25")
    runs = {
        **{name: orf_ir.ICMScorer(index, **options)(bm25) for name, options in VARIANTS.items()},
        "ICMScorer with cluster features": orf_ir.ICMScorer(index, projections=[index.cluster()])(
            bm25
        ),
        "BM25 >> ICMFeedback": orf_ir.ICMFeedback(index)(bm25),
        "retriever()": index.retriever()(collection.topics),
        "retriever(feedback=10)": index.retriever(feedback=10)(collection.topics),
    }
    return pd.DataFrame(
        {name: collection.measure(run) / collection.measure(bm25) - 1 for name, run in runs.items()}
    ).T


def over_grid(collection: Collection, settings: list[dict[str, Any]]) -> np.ndarray:
    bm25 = collection.run("bm25")
    values = [
        collection.measure(orf_ir.ICMScorer(collection.index, **setting)(bm25))
        for setting in settings
    ]
    return np.array(values) / collection.measure(bm25) - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folders", nargs="*", type=Path, help="collections; by default those in ORF_IR_DATA"
    )
    sets = [Collection(folder) for folder in parser.parse_args().folders] or collections()
    warnings.simplefilter("ignore", orf_ir.Note)
    results, tables = {}, [changes(collection) for collection in sets]
    for name, settings in GRIDS.items() if len(sets) > 1 else ():
        results[f"{name}, each collection left out"] = left_out(
            np.stack([over_grid(one, settings) for one in sets], 1)
        )
    results |= {name: np.array([table.loc[name] for table in tables]) for name in tables[0].index}
    print_rows({"system": name, **summary(own, "collections")} for name, own in results.items())
    print_rows(
        {
            "AP": name,
            **{one.name: percent(change) for one, change in zip(sets, own[:, 0], strict=True)},
        }
        for name, own in results.items()
    )


if __name__ == "__main__":
    main()
