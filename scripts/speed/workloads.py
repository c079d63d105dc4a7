"""Inputs for the benchmark, as plain files in one scratch folder."""

import math
import os
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from xopen import xopen

from scripts.common.collections import data_folder

_SCRATCH = TemporaryDirectory(prefix="orf-ir-benchmark-")
SCRATCH = Path(_SCRATCH.name)
_BLOCK_ROWS = 1_000_000


@cache
def unpacked(name: str) -> Path:
    folder = SCRATCH / name
    folder.mkdir()
    for packed in (data_folder() / "runs" / name / "runs").iterdir():
        with xopen(packed, "rb") as source, (folder / packed.stem).open("wb") as target:
            shutil.copyfileobj(source, target)
    return folder


@cache
def synthetic(n_runs: int, n_queries: int, depth: int) -> Path:
    """A folder of runs with seven-digit docnos. Each has its queries in an order of its own."""
    folder = SCRATCH / f"{n_runs}x{n_queries}x{depth}"
    folder.mkdir()
    first_docnos = np.random.default_rng(0).integers(0, 9_000_000, n_queries)
    n_blocks = math.ceil(n_queries * depth / _BLOCK_ROWS)
    options = csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    for run in range(n_runs):
        random = np.random.default_rng(run + 1)
        with (folder / f"run{run}").open("wb") as file:
            for queries in np.array_split(random.permutation(n_queries), n_blocks):
                block = _rankings(queries, first_docnos[queries], depth, f"run{run}", random)
                csv.write_csv(block, file, options)
    # Otherwise the first timing would share the disk with these writes.
    os.sync()
    return folder


def _rankings(
    queries: np.ndarray, first_docnos: np.ndarray, depth: int, tag: str, random: np.random.Generator
) -> pa.Table:
    """Each ranking is a noisy top third of its query's candidates."""
    n_candidates = 3 * depth
    scores = random.normal(np.linspace(21, 20, n_candidates), 1, (len(queries), n_candidates))
    top = np.argsort(-scores, axis=1)[:, :depth]
    docnos = 1_000_000 + (first_docnos[:, None] + top * 2749) % 9_000_000
    columns = {
        "qid": np.repeat(queries, depth),
        "iteration": pa.repeat("Q0", top.size),
        "docno": docnos.ravel(),
        "rank": np.tile(np.arange(1, depth + 1), len(queries)),
        "score": np.take_along_axis(scores, top, axis=1).round(6).ravel(),
        "tag": pa.repeat(tag, top.size),
    }
    return pa.table(columns)


@cache
def synthetic_qrels(n_runs: int, n_queries: int, depth: int) -> Path:
    """One in fifty of the first run's documents is relevant, and at least one for each query."""
    folder = synthetic(n_runs, n_queries, depth)
    names = ["qid", "iteration", "docno"]
    run = pd.read_csv(folder / "run0", sep=" ", names=names, usecols=range(3))
    shuffled = run.sample(frac=1, random_state=0)
    relevant = shuffled.groupby("qid").head(max(1, depth // 50)).sort_values("qid")
    path = folder.with_suffix(".qrels")
    relevant.assign(label=1).to_csv(path, sep=" ", header=False, index=False)
    return path


def zipf_texts(number: int, words: int, seed: int) -> list[str]:
    random = np.random.default_rng(seed)
    vocabulary = np.array([f"w{rank}" for rank in range(200_000)], object)
    chances = 1 / (np.arange(len(vocabulary)) + 20)
    texts = random.choice(vocabulary, (number, words), p=chances / chances.sum())
    return [" ".join(text) for text in texts]
