"""ICMScorer against BM25, re-scoring each collection's stored BM25 run."""

import argparse
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from local_collection import Collection, collections
from scipy import sparse

import orf_ir
from orf_ir.reports.tables import render
from orf_ir.text.feedback import SMOOTHED_DEPTH, SMOOTHING_WITH_FEEDBACK, smoothed, widened

MEASURES = ["AP", "nDCG@10"]
VARIANTS: dict[str, dict[str, Any]] = {
    "ICM as printed (binary, β=1.5)": {"membership": "binary", "beta": 1.5},
    "ICM, binary, β=1": {"membership": "binary"},
    "ICM, β=1.01": {"beta": 1.01},
    "ICM": {},
    "ICM, feedback=10, smoothing=0": {"feedback": 10, "smoothing": 0},
    "ICM, feedback=10": {"feedback": 10},
}
GRIDS: dict[str, dict[str, list[Any]]] = {
    "ICM": {"length_scale": [0.25, 0.5, 1, 2, 4]},
    "ICM, feedback=10": {
        "feedback": [10],
        "length_scale": [0.5, 1, 2],
        "feedback_terms": [20, 50],
        "feedback_weight": [0.3, 0.5, 0.7],
        "smoothing": [0, 0.3, 0.5],
    },
}


def bm25(collection: Collection, index: Any, run: pd.DataFrame, feedback: int) -> pd.DataFrame:
    """BM25 (k1 1.2, b 0.75) on the index's own terms, with ICMScorer's feedback and smoothing if asked."""
    documents = pd.DataFrame(collection.documents())
    tf = index.represent(documents["text"], words="tf").tocoo()
    length, df = tf.sum(axis=1), np.bincount(tf.col)
    saturated = tf.data / (tf.data + 1.2 * (0.25 + 0.75 * length[tf.row] / length.mean()))
    idf = np.log(1 + (len(documents) - df + 0.5) / (df + 0.5))
    weights = sparse.csr_array((saturated * idf[tf.col], (tf.row, tf.col)))
    defaults = orf_ir.ICMScorer(index)
    docnos = pd.Index(documents["docno"])
    rescored = []
    for _, results in run.groupby("qid"):
        candidates = weights[docnos.get_indexer(results["docno"])]
        query = index.statistics.count(results["query"][:1])[:, : len(df)].astype(float)
        scores = candidates @ query.toarray()[0]
        if feedback:
            best = np.argsort(-scores, kind="stable")[:feedback]
            query = widened(
                query, candidates, np.zeros_like(best), best, defaults.feedback_terms, defaults.feedback_weight
            )
            scores = candidates @ query.toarray()[0]
            best = np.argsort(-scores, kind="stable")[:SMOOTHED_DEPTH]
            scores[best] = smoothed(scores[best], candidates[best], SMOOTHING_WITH_FEEDBACK)
        rescored.append(results[["qid", "docno"]].assign(score=scores))
    return pd.concat(rescored)


def measure(collection: Collection) -> pd.DataFrame:
    index, run = orf_ir.TermIndex.from_documents(collection.documents()), collection.run("bm25")
    runs = {
        "BM25 (stored run)": run,
        "BM25 on our terms": bm25(collection, index, run, 0),
        "BM25 with the same feedback and smoothing": bm25(collection, index, run, 10),
        **{name: orf_ir.ICMScorer(index, **options)(run) for name, options in VARIANTS.items()},
        "ICM with cluster features": orf_ir.ICMScorer(index, projections=[index.cluster()])(run),
    }
    return orf_ir.evaluate(runs, collection.qrels, MEASURES).loc[list(runs)]


def changes(values: pd.DataFrame) -> pd.DataFrame:
    """Each row's relative change against the first row."""
    return values / values.iloc[0] - 1


def print_table(title: str, table: pd.DataFrame) -> None:
    print(render(table.astype(str).rename_axis(title).reset_index().to_dict("records"), "markdown"))


def compare(sets: list[Collection]) -> None:
    results = {collection.name: measure(collection) for collection in sets}
    for name in MEASURES:
        values = pd.DataFrame({collection: table[name] for collection, table in results.items()})
        mean_change = changes(values).mean(axis=1).map("{:+.1%}".format)
        print_table(name, values.map("{:.4f}".format).assign(**{"mean change": mean_change}))


def leave_one_out(sets: list[Collection], title: str, grid: dict[str, list[Any]]) -> None:
    """Choose the parameters on all collections but one, and report the change in AP on that one."""
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    values = {}
    for collection in sets:
        index, run = orf_ir.TermIndex.from_documents(collection.documents()), collection.run("bm25")
        runs = (orf_ir.ICMScorer(index, **point)(run) if point else run for point in [{}, *points])
        values[collection.name] = [orf_ir.evaluate({"run": one}, collection.qrels, ["AP"])["AP"].item() for one in runs]
    gains = changes(pd.DataFrame(values)).iloc[1:].reset_index(drop=True)
    chosen = {name: gains.drop(columns=name).mean(axis=1).idxmax() for name in gains}
    held_out = pd.Series({name: gains[name][point] for name, point in chosen.items()})
    held_out["mean"] = held_out.mean()
    settings = {name: ", ".join(f"{key}={value}" for key, value in points[at].items()) for name, at in chosen.items()}
    table = pd.DataFrame({"change in AP": held_out.map("{:+.1%}".format), "chosen on the others": pd.Series(settings)})
    print_table(f"{title}: left out", table.loc[held_out.index].fillna(""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="collections; by default those in ORF_IR_DATA")
    parser.add_argument("--leave-one-out", action="store_true", help="tune on all collections but one, in turn")
    arguments = parser.parse_args()
    sets = [Collection(folder) for folder in arguments.folders] or collections()
    if not arguments.leave_one_out:
        compare(sets)
    elif len(sets) < 2:
        parser.error("--leave-one-out needs at least two collections")
    else:
        for title, grid in GRIDS.items():
            leave_one_out(sets, title, grid)


if __name__ == "__main__":
    main()
