"""Fusion on Dask: shuffle by query, then call the one driver on each partition."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa

from orf_ir.fusion.driver import fuse_runs, ready_method
from orf_ir.fusion.method import Method
from orf_ir.io.query_order import number_queries
from orf_ir.io.runs.coverage import check_overlap
from orf_ir.io.runs.direction import note_distances, score_trend
from orf_ir.io.runs.frames import frame_of, joined, ranked_columns
from orf_ir.io.runs.loading import load_runs
from orf_ir.io.runs.partitions import as_partitions
from orf_ir.io.runs.store import Run, RunSet


def fuse_partitions(
    sources: Mapping[str, Any], method: Method, depth: int | None, skip_bad_rows: bool
) -> dd.DataFrame:
    """Reads the runs once now, for what only a whole run can tell; the fusion itself is lazy."""
    names = list(sources)
    bound = ready_method(method, names)
    frames = [as_partitions(name, source, skip_bad_rows) for name, source in sources.items()]
    runs = _survey(names, frames)
    rows = dd.concat([frame.assign(run=np.int32(index)) for index, frame in enumerate(frames)])
    by_query = rows.shuffle("qid", ignore_index=True)
    meta = _fuse_partition(by_query._meta, runs, bound, depth)
    return by_query.map_partitions(_fuse_partition, runs, bound, depth, meta=meta)


def _fuse_partition(
    rows: pd.DataFrame, runs: Sequence[Run], method: Method, depth: int | None
) -> pd.DataFrame:
    loaded = load_runs(
        {run.name: rows[rows["run"] == index] for index, run in enumerate(runs)},
        find_distances=False,
    )
    parts = [
        replace(run, segments=part.segments) for run, part in zip(runs, loaded.runs, strict=True)
    ]
    return frame_of(joined(fuse_runs(RunSet(parts), method, depth, ranked_columns)))


def _survey(names: Sequence[str], frames: Sequence[dd.DataFrame]) -> list[Run]:
    """Check that the runs share queries, and find the distances. The runs come back without their rows."""
    (surveys,) = dask.compute(
        [[dask.delayed(_summarise)(part) for part in frame.to_delayed()] for frame in frames]
    )
    held = [pa.concat_arrays([qids for qids, _ in survey]) for survey in surveys]
    qids, query = number_queries(pa.concat_arrays(held))
    answered = np.zeros((len(names), len(qids)), np.bool_)
    answered[np.repeat(np.arange(len(held)), [len(part) for part in held]), query] = True
    check_overlap(names, qids, answered)

    runs = []
    for name, frame, survey in zip(names, frames, surveys, strict=True):
        if not any("falls" in trend for _, trend in survey):
            # A query may span partitions, so only a fall is certain before its rows are brought together.
            survey = dask.compute(*map(dask.delayed(_summarise), frame.shuffle("qid").to_delayed()))
        runs.append(
            Run(name, (), distances=set().union(*(trend for _, trend in survey)) == {"rises"})
        )
    note_distances(runs)
    return runs


def _summarise(partition: pd.DataFrame) -> tuple[Any, set[str]]:
    loaded = load_runs([partition], find_distances=False)
    return loaded.qids, score_trend(loaded.runs[0])
