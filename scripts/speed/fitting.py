"""Fitting with no qrels, through each interface, at a usual size and at ten times that."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyterrier as pt

import orf_ir
from scripts.speed.timing import process, seconds
from scripts.speed.workloads import SCRATCH, zipf_texts

N_DOCUMENTS = 20_000
DEPTH = 100
USUAL_TOPICS = 50


def two_runs(n_topics: int) -> dict[str, pd.DataFrame]:
    """Runs that share about a third of their documents."""
    random = np.random.default_rng(0)
    candidates = np.array([random.choice(N_DOCUMENTS, 3 * DEPTH, False) for _ in range(n_topics)])
    runs = {}
    for name in ("lexical", "dense"):
        columns = {
            "qid": np.arange(n_topics).repeat(DEPTH).astype(str),
            "docno": random.permuted(candidates, axis=1)[:, :DEPTH].ravel().astype(str),
            "score": np.tile(np.linspace(1, 0, DEPTH), n_topics),
        }
        runs[name] = pd.DataFrame(columns)
    return runs


def ways_to_fit(
    n_topics: int, texts: dict[str, str], index: Path, vectors: orf_ir.Vectors
) -> dict[str, Callable[[], object]]:
    runs = two_runs(n_topics)
    folder = SCRATCH / f"fitting-{n_topics}"
    folder.mkdir()
    for name, run in runs.items():
        orf_ir.write_run(run, folder / name)
    command = ["fit", folder, "--index", index, "-o", SCRATCH / "model.json"]

    topics = pd.DataFrame({"qid": np.arange(n_topics).astype(str), "query": "any"})
    fusion = orf_ir.Fusion({name: pt.Transformer.from_df(run) for name, run in runs.items()})
    add_text = pt.apply.generic(lambda hits: hits.assign(text=hits["docno"].map(texts)))
    with_index = fusion >> orf_ir.ICMFeedback(index)
    with_texts = fusion >> add_text >> orf_ir.ICMFeedback()
    return {
        "`fit`, index": partial(orf_ir.fit, runs, index=index),
        "`fit`, vectors of 384 dimensions": partial(orf_ir.fit, runs, vectors=vectors),
        "`orf-ir fit`, index": process(sys.executable, "-m", "orf_ir", *command),
        "a pipeline's `fit`, index": partial(with_index.fit, topics),
        "a pipeline's `fit`, texts": partial(with_texts.fit, topics),
    }


def rows() -> Iterator[dict[str, str]]:
    texts = {str(number): text for number, text in enumerate(zipf_texts(N_DOCUMENTS, 60, seed=0))}
    documents = [{"docno": docno, "text": text} for docno, text in texts.items()]
    index = SCRATCH / "fitting-terms"
    orf_ir.TermIndex.from_documents(documents).save(index)
    matrix = np.random.default_rng(0).normal(size=(N_DOCUMENTS, 384)).astype(np.float16)
    vectors = orf_ir.Vectors(list(texts), matrix)

    usual = ways_to_fit(USUAL_TOPICS, texts, index, vectors)
    tenfold = ways_to_fit(10 * USUAL_TOPICS, texts, index, vectors)
    for name, fit in usual.items():
        fit()  # The first call compiles and imports.
        yield {
            "with no qrels, 2 runs of depth 100": name,
            f"seconds, {USUAL_TOPICS} topics": f"{seconds(fit):.3g}",
            f"seconds, {10 * USUAL_TOPICS} topics": f"{seconds(tenfold[name]):.3g}",
        }
