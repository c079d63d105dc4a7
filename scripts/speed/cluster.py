"""Fusion on a local Dask cluster: one worker against two, and a worker's memory as a job grows."""

import re
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import orf_ir
from scripts.speed.timing import seconds
from scripts.speed.workloads import SCRATCH, zipf_texts

N_DOCUMENTS = 50_000
DIMENSIONS = 128
DEPTH = 1000
QUERIES_FOR_10M_ROWS = 5000
WARM_UP_QUERIES = 20


class Measured(NamedTuple):
    seconds: float
    peak_gib: float  # of the worker that used most


@cache
def content() -> dict[str, Path]:
    """The folders of a synthetic collection's term index and vectors, as keywords for `fuse`."""
    docnos = [str(number) for number in range(N_DOCUMENTS)]
    documents = pd.DataFrame({"docno": docnos, "text": zipf_texts(N_DOCUMENTS, 56, seed=0)})
    matrix = np.random.default_rng(0).normal(size=(N_DOCUMENTS, DIMENSIONS)).astype(np.float32)
    folders = {"index": SCRATCH / "cluster-terms", "vectors": SCRATCH / "cluster-vectors"}
    orf_ir.TermIndex.from_documents(documents, folders["index"])
    orf_ir.Vectors(docnos, matrix).save(folders["vectors"])
    return folders


@cache
def run_files(n_queries: int) -> list[Path]:
    """Two runs, each of which lists a noisy top third of a query's candidates."""
    first_candidates = np.random.default_rng(0).integers(0, N_DOCUMENTS, (n_queries, 1))
    paths = []
    for seed in (1, 2):
        rng = np.random.default_rng(seed)
        scores = rng.normal(np.linspace(21, 20, 3 * DEPTH), 1, (n_queries, 3 * DEPTH))
        best = np.argsort(-scores, axis=1)[:, :DEPTH]
        run = {
            "qid": np.arange(n_queries).repeat(DEPTH),
            "docno": ((first_candidates + 13 * best) % N_DOCUMENTS).ravel(),
            "score": np.take_along_axis(scores, best, axis=1).ravel(),
        }
        paths.append(SCRATCH / f"cluster-{n_queries}-{seed}.trec")
        orf_ir.write_run(pd.DataFrame(run), paths[-1])
    return paths


def fuse_to_parquet(paths: list[Path], options: dict[str, Path]) -> None:
    runs = [orf_ir.read_run(path, dask=True) for path in paths]
    orf_ir.fuse(runs, **options).to_parquet(SCRATCH / "cluster-fused")
    shutil.rmtree(SCRATCH / "cluster-fused")


def peak_gib() -> float:
    """This process's peak resident memory, as Linux reports it."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) / 2**20


def measure(n_workers: int, n_queries: int, options: dict[str, Path]) -> Measured:
    """One job on a new cluster, once a tiny job has made every worker import what it needs."""
    paths = run_files(n_queries)
    cluster = LocalCluster(
        n_workers=n_workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        warm_up = run_files(WARM_UP_QUERIES)
        client.run(orf_ir.fuse, warm_up, **options)
        fuse_to_parquet(warm_up, options)
        time = seconds(lambda: fuse_to_parquet(paths, options))
        return Measured(time, max(client.run(peak_gib).values()))


def rows() -> Iterator[dict[str, str]]:
    for work, options in (("fuse", {}), ("fuse with feedback", content())):
        one = measure(1, QUERIES_FOR_10M_ROWS, options)
        two = measure(2, QUERIES_FOR_10M_ROWS, options)
        yield _row(f"{work}, 10M rows", 1, one, "")
        yield _row(f"{work}, 10M rows", 2, two, f"{two.seconds / one.seconds:.2f}")
    yield _row("fuse, 20M rows", 2, measure(2, 2 * QUERIES_FOR_10M_ROWS, {}), "")


def _row(work: str, n_workers: int, measured: Measured, ratio: str) -> dict[str, str]:
    return {
        "work": work,
        "workers": str(n_workers),
        "seconds": f"{measured.seconds:.1f}",
        "against one worker": ratio,
        "a worker's peak GiB": f"{measured.peak_gib:.2f}",
    }
