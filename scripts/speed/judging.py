"""`pool`, `estimate` and `agreement` through each interface, at a usual size and ten times that."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import orf_ir
from scripts.common.collections import data_folder
from scripts.speed.timing import Row, process, side_by_side
from scripts.speed.workloads import SCRATCH, synthetic, unpacked

ORF_IR = Path(sys.executable).with_name("orf-ir")
N_RUNS = 10
N_TOPICS = 50
DEPTH = 100
JUDGEMENTS_PER_TOPIC = 6


def rows() -> Iterator[Row]:
    yield from against_leaderboard()
    usual = works(N_TOPICS)
    for name, work in works(10 * N_TOPICS).items():
        large_seconds, usual_seconds = side_by_side(work, usual[name], repeats=1)
        title = f"{name}, {N_RUNS} runs × {10 * N_TOPICS} topics"
        yield title, large_seconds, f"{N_TOPICS} topics", usual_seconds


def against_leaderboard() -> Iterator[Row]:
    runs = unpacked("trec-dl19-official")
    whole = orf_ir.read_qrels(data_folder() / "runs" / "trec-dl19-official" / "qrels.txt")
    qrels = saved(orf_ir.pool(runs, budget=250).merge(whole), "dl19-thin")
    whole_path = saved(whole, "dl19-whole")
    # On thin qrels, leaderboard would fit the same model to check its marks.
    ours, theirs = side_by_side(
        process(ORF_IR, "estimate", runs, "--qrels", qrels),
        process(ORF_IR, "leaderboard", runs, "--qrels", whole_path),
        repeats=3,
    )
    yield "estimate, DL19's 37 runs, 250 judgements", ours, "leaderboard, whole qrels", theirs


def works(n_topics: int) -> dict[str, Callable[[], object]]:
    runs = synthetic(N_RUNS, n_topics, DEPTH)
    budget = JUDGEMENTS_PER_TOPIC * n_topics
    pool = orf_ir.pool(runs, 10, goal="compare")
    rng = np.random.default_rng(0)
    first, second = (pool.assign(label=rng.integers(0, 4, len(pool))) for _ in range(2))
    thin = saved(first[:budget], f"thin-{n_topics}")
    judges = [saved(first, f"first-{n_topics}"), saved(second, f"second-{n_topics}")]
    return {
        "orf-ir pool": process(ORF_IR, "pool", runs, "--budget", budget),
        "orf_ir.pool": partial(orf_ir.pool, runs, budget=budget),
        "orf-ir estimate": process(ORF_IR, "estimate", runs, "--qrels", thin),
        "orf_ir.estimate": partial(orf_ir.estimate, runs, thin),
        "orf-ir agreement": process(
            ORF_IR, "agreement", runs, "--qrels", judges[0], "--qrels", judges[1]
        ),
        "orf_ir.agreement": partial(orf_ir.agreement, judges, runs),
    }


def saved(qrels: pd.DataFrame, name: str) -> Path:
    path = SCRATCH / f"{name}.csv"
    qrels[["qid", "docno", "label"]].to_csv(path, index=False)
    return path
