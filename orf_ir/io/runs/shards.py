"""Shuffles the runs' rows into shards, each of which holds all the rows of some queries.

The shards follow the order in which one process writes the queries, and are about equal in size.
So a worker's memory depends on the size of a shard, and not on the number of queries.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import Delayed

from orf_ir.arrays import Ints, Texts, join_texts, offsets_of, places_among, take
from orf_ir.io.parsing.rows import Rows, frame_ids
from orf_ir.io.runs.partitions import SurveyedRun, as_task, frame_of_rows
from orf_ir.io.runs.store import Run, RunSet, Segment
from orf_ir.messages import InputError

SHARD_ROWS = 1 << 18
_DROPPED = -1


class Routes(NamedTuple):
    """Where the rows of each query in one block go.

    Attributes:
        qids: the queries, as the block spells them.
        new_qids: their ids in the shards, which differ where query variants were split.
        run: each one's run among the chosen runs, or `_DROPPED`.
        shard: each one's shard.
    """

    qids: Texts
    new_qids: Texts
    run: Ints
    shard: Ints


def numbered_outlines(surveyed: Sequence[SurveyedRun]) -> RunSet:
    """The outlines, in which `starts` numbers every query of every block in one sequence.

    Choosing topics and splitting variants keep `starts`, so it tells where a query came from.
    """
    runs = []
    first = 0
    for run in surveyed:
        segments = []
        for segment in run.outline.segments:
            segments.append(replace(segment, starts=first + np.arange(len(segment.qids))))
            first += len(segment.qids)
        runs.append(replace(run.outline, segments=tuple(segments)))
    return RunSet(runs)


def shuffled(surveyed: Sequence[SurveyedRun], chosen: RunSet) -> list[Delayed]:
    """A task for each shard, which gives a frame that `runs_in` can read.

    Args:
        surveyed: the runs as they were read.
        chosen: their `numbered_outlines`, perhaps with variants split and topics left out.
    """
    shard_of_query = _shard_numbers(chosen)
    routes = _routes(surveyed, chosen, shard_of_query)
    frames = []
    for run in surveyed:
        for partition, survey in zip(run.partitions, run.surveys, strict=True):
            own_routes = list(islice(routes, len(survey.parts)))
            frames.append(dask.delayed(_routed)(partition, as_task(own_routes)))
    rows = dd.from_delayed(frames, meta=_routed([], []), verify_meta=False)
    n_shards = int(shard_of_query.max(initial=0)) + 1
    return rows.set_index("shard", divisions=list(range(n_shards + 1))).to_delayed()


def _shard_numbers(runs: RunSet) -> Ints:
    rows_before = offsets_of(runs.depths.sum(axis=0))[:-1]
    # A very long query would leave a gap in the numbers, which this closes.
    _, numbers = np.unique(rows_before // SHARD_ROWS, return_inverse=True)
    return numbers


def _routes(
    surveyed: Sequence[SurveyedRun], chosen: RunSet, shard_of_query: Ints
) -> Iterator[Routes]:
    """The routes of each block in turn."""
    blocks = [segment for run in surveyed for segment in run.outline.segments]
    offsets = offsets_of(np.array([len(block.qids) for block in blocks], np.int64))
    run_numbers = np.full(offsets[-1], _DROPPED, np.int32)
    queries = np.zeros(offsets[-1], np.int64)
    for number, run in enumerate(chosen.runs):
        origins = np.concatenate([np.zeros(0, np.int64), *(one.starts for one in run.segments)])
        run_numbers[origins] = number
        queries[origins] = places_among(join_texts(one.qids for one in run.segments), chosen.qids)

    for block, (start, stop) in zip(blocks, pairwise(offsets), strict=True):
        own = queries[start:stop]
        yield Routes(
            block.qids, take(chosen.qids, own), run_numbers[start:stop], shard_of_query[own]
        )


def _routed(blocks: Sequence[Rows], all_routes: Sequence[Routes]) -> pd.DataFrame:
    """One partition's rows, with the columns `run` and `shard`."""
    if len(blocks) != len(all_routes):
        raise _changed()
    kept_blocks = []
    runs: list[Ints] = [np.zeros(0, np.int32)]
    shards: list[Ints] = [np.zeros(0, np.int64)]
    for rows, routes in zip(blocks, all_routes, strict=True):
        route = places_among(rows.qids, routes.qids)
        if (route < 0).any():
            raise _changed()
        kept = np.flatnonzero(routes.run[route] != _DROPPED)
        route = route[kept]
        kept_blocks.append(replace(rows.at(kept), qids=take(routes.new_qids, route)))
        runs.append(routes.run[route])
        shards.append(routes.shard[route])
    return frame_of_rows(kept_blocks).assign(run=np.concatenate(runs), shard=np.concatenate(shards))


def _changed() -> InputError:
    return InputError(
        "a run has changed since it was checked. Its file must stay as it is until the job has"
        " finished, and a Dask DataFrame must give the same partitions each time"
    )


def runs_in(shard: pd.DataFrame, outlines: Sequence[Run]) -> RunSet:
    """The runs on one shard's queries."""
    numbers = {name: shard[name].to_numpy() for name in ("score", "rank")}
    rows = Rows(frame_ids(shard, "qid"), frame_ids(shard, "docno"), numbers)
    run_numbers = shard["run"].to_numpy()
    by_run = np.argsort(run_numbers, kind="stable")
    offsets = offsets_of(np.bincount(run_numbers, minlength=len(outlines)))
    runs = []
    for outline, (start, stop) in zip(outlines, pairwise(offsets), strict=True):
        segment = Segment.of(rows.at(by_run[start:stop]))
        runs.append(replace(outline, segments=(segment,)))
    return RunSet(runs)
