"""Seeded runs, and short ways to look at results."""

import numpy as np
import pandas as pd

import orf_ir
from orf_ir.fusion.registry import all_methods

UNTRAINED = [name for name, kind in all_methods().items() if not kind().needs_training]
TRAINED = [name for name in all_methods() if name not in UNTRAINED]


def random_runs(seed, n_runs=3, n_queries=3, n_docs=12, ties=False, full=False):
    """Runs as {qid: {docno: score}}, each listing a random part of the documents."""
    rng = np.random.default_rng(seed)
    runs = []
    for _ in range(n_runs):
        run = {}
        for query in range(1, n_queries + 1):
            docs = rng.permutation(n_docs)[: n_docs if full else rng.integers(2, n_docs + 1)]
            scores = rng.integers(-2, 3, len(docs)) if ties else rng.normal(size=len(docs))
            run[str(query)] = {
                f"d{doc}": float(score) for doc, score in zip(docs, scores, strict=True)
            }
        runs.append(run)
    return runs


def campaign(seed, noises=(0.5, 1.0, 3.0), n_queries=20, n_docs=120, depth=60):
    """Named runs that see each document's relevance through their own noise, and the qrels."""
    rng = np.random.default_rng(seed)
    relevant = rng.random((n_queries, n_docs)) < 0.1
    relevant[:, 0] = True
    qrels = {
        str(q): {f"d{d}": int(relevant[q, d]) for d in range(n_docs)} for q in range(n_queries)
    }
    runs = {}
    for index, noise in enumerate(noises):
        scores = relevant + noise * rng.normal(size=relevant.shape) + 20
        runs[f"system{index}"] = {
            str(q): {f"d{d}": float(row[d]) for d in np.argsort(-row)[:depth]}
            for q, row in enumerate(scores)
        }
    return runs, qrels


def usable(name, runs):
    """The method, fitted on arbitrary labels if it has to be."""
    if name in UNTRAINED:
        return name
    first = next(iter(runs.values())) if isinstance(runs, dict) else runs[0]
    return orf_ir.fit(
        runs, {qid: dict.fromkeys(sorted(docs)[:3], 1) for qid, docs in first.items()}, name
    )


def as_frame(run):
    rows = [(qid, docno, score) for qid, docs in run.items() for docno, score in docs.items()]
    return pd.DataFrame(rows, columns=["qid", "docno", "score"])


def ranking(*docnos):
    return {"1": {docno: float(-place) for place, docno in enumerate(docnos)}}


def orders(frame):
    return {qid: list(rows["docno"]) for qid, rows in frame.groupby("qid", sort=False)}


def values(runs, method):
    fused = orf_ir.fuse(runs, method, depth=None)
    return dict(
        zip(zip(fused["qid"], fused["docno"], strict=True), fused["raw_score"], strict=True)
    )
