"""BM25 + dense with feedback from the documents, against their RRF, on the collections in ORF_IR_DATA."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

import orf_ir
from scripts.common.collections import Collection, collections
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
ROCCHIO_DOCUMENTS, ROCCHIO_WEIGHT = 5, 0.6  # Pyserini's defaults are 5, 0.4 and 0.6


def rocchio(collection: Collection, dense: pd.DataFrame) -> pd.DataFrame:
    """A second dense retrieval from the whole collection, with the query moved towards its best documents."""
    docnos, matrix = (
        pd.Index(collection.vectors.docnos),
        collection.vectors.matrix.astype(np.float32),
    )
    queries, results = (
        dict(zip(collection.topics["qid"], collection.topic_vectors, strict=True)),
        [],
    )
    for qid, best in dense[dense["rank"] < ROCCHIO_DOCUMENTS].groupby("qid"):
        centre = matrix[docnos.get_indexer(best["docno"])].mean(axis=0)
        scores = matrix @ ((1 - ROCCHIO_WEIGHT) * queries[qid] + ROCCHIO_WEIGHT * centre)
        top = np.argsort(-scores)[:1000]
        results.append(pd.DataFrame({"qid": qid, "docno": docnos[top], "score": scores[top]}))
    return pd.concat(results)


def changes(collection: Collection) -> dict[str, np.ndarray]:
    """In AP and nDCG@10. A grid has a row for each setting."""
    runs, index, vectors = (
        [collection.run("bm25"), collection.run("minilm")],
        collection.index,
        collection.vectors,
    )
    fused, rrf, shallow = (
        orf_ir.fuse(runs),
        orf_ir.fuse(runs, "rrf"),
        [run[run["rank"] < 100] for run in runs],
    )
    sources = {
        "terms and vectors": (index, vectors),
        "terms alone": (index, None),
        "vectors alone": (None, vectors),
    }
    tuned = orf_ir.compare(runs, collection.qrels, ["rrf"], tune=["convex"], depth=1000).table
    own_feedback = [orf_ir.ICMFeedback(index, smoothing=0)(runs[0]), rocchio(collection, runs[1])]

    def change(run: Any, baseline: Any = rrf) -> np.ndarray:
        return collection.measure(run) / collection.measure(baseline) - 1

    return {
        **{
            f"{name}, each collection left out": np.array(
                [
                    change(orf_ir.ICMFeedback(*sources[name], **setting)(fused))
                    for setting in settings
                ]
            )
            for name, settings in GRIDS.items()
        },
        **{name: change(orf_ir.ICMFeedback(*given)(fused)) for name, given in sources.items()},
        "inputs of depth 100": change(
            orf_ir.fuse(shallow, index=index, vectors=vectors), orf_ir.fuse(shallow, "rrf")
        ),
        "after RRF": change(orf_ir.ICMFeedback(index, vectors)(rrf)),
        "after RRF, terms alone": change(orf_ir.ICMFeedback(index)(rrf)),
        "no feedback: oiq_copula": change(fused),
        "no feedback: CombSUM": change(orf_ir.fuse(runs, "combsum")),
        "no feedback: convex, tuned in 5 folds": (
            tuned.filter(like="convex", axis=0)[["AP", "nDCG@10"]].to_numpy(float)[0]
            / collection.measure(rrf)
            - 1
        ),
        "RRF of BM25 with feedback and dense with Rocchio": change(
            orf_ir.fuse(own_feedback, "rrf")
        ),
    }


def main() -> None:
    warnings.simplefilter("ignore", orf_ir.Note)
    measured = {collection.name: changes(collection) for collection in collections()}
    rows = {
        name: np.stack([own[name] for own in measured.values()], -2)
        for name in next(iter(measured.values()))
    }
    rows = {name: left_out(own) if own.ndim == 3 else own for name, own in rows.items()}
    print_rows({"system": name, **summary(own, "collections")} for name, own in rows.items())
    print_rows(
        {"AP": name, **dict(zip(measured, map(percent, own[:, 0]), strict=True))}
        for name, own in rows.items()
    )


if __name__ == "__main__":
    main()
