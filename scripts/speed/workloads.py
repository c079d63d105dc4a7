"""Inputs for the benchmark, as plain files in one scratch folder."""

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
    """Runs with 7-digit ids. Each lists a noisy top third of a query's candidates, and has its own order of queries."""
    folder = SCRATCH / f"{n_runs}x{n_queries}x{depth}"
    folder.mkdir()
    firsts = np.random.default_rng(0).integers(0, 9_000_000, n_queries)
    options = csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    for run in range(n_runs):
        rng = np.random.default_rng(run + 1)
        with (folder / f"run{run}").open("wb") as file:
            for queries in np.array_split(
                rng.permutation(n_queries), -(-n_queries * depth // _BLOCK_ROWS)
            ):
                scores = rng.normal(np.linspace(21, 20, 3 * depth), 1, (len(queries), 3 * depth))
                top = np.argsort(-scores, axis=1)[:, :depth]
                columns = [
                    np.repeat(queries, depth),
                    pa.repeat("Q0", top.size),
                    (1_000_000 + (firsts[queries, None] + top * 2749) % 9_000_000).ravel(),
                    np.tile(np.arange(1, depth + 1), len(queries)),
                    np.take_along_axis(scores, top, axis=1).round(6).ravel(),
                    pa.repeat(f"run{run}", top.size),
                ]
                csv.write_csv(pa.table(columns, names=list("abcdef")), file, options)
    os.sync()  # or the first timing would share the disk with these writes
    return folder


@cache
def synthetic_qrels(n_runs: int, n_queries: int, depth: int) -> Path:
    """One in fifty of the first run's documents are relevant, and at least one for each query."""
    folder = synthetic(n_runs, n_queries, depth)
    run = pd.read_csv(folder / "run0", sep=" ", header=None).sample(frac=1, random_state=0)
    run.groupby(0).head(max(1, depth // 50)).sort_values(0)[[0, 1, 2]].assign(label=1).to_csv(
        path := folder.with_suffix(".qrels"), sep=" ", header=False, index=False
    )
    return path


def zipf_texts(number: int, words: int, seed: int) -> list[str]:
    random = np.random.default_rng(seed)
    vocabulary = np.array([f"w{rank}" for rank in range(200_000)], object)
    chances = 1 / (np.arange(len(vocabulary)) + 20)
    return [
        " ".join(text)
        for text in random.choice(vocabulary, (number, words), p=chances / chances.sum())
    ]
