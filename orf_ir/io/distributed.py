"""Reads and filters runs on Dask, with the rows and the notes that `Filters.runs` would give.

The client holds an outline of the runs: their queries, and the number of rows for each. The
checks that need a whole run are made on that. The rows stay with the workers, which send back
tallies for the client to add up and report.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

import dask
import dask.dataframe as dd
import pandas as pd
from dask.delayed import Delayed

from orf_ir.arrays import texts_where
from orf_ir.io.cluster import computed
from orf_ir.io.files import is_path
from orf_ir.io.filters import Filters
from orf_ir.io.row_filter import RowFilter, RowTally
from orf_ir.io.runs.direction import score_trend
from orf_ir.io.runs.loading import may_be_distances, retrieved
from orf_ir.io.runs.names import NAME_ATTRIBUTE
from orf_ir.io.runs.partitions import (
    SurveyedRun,
    as_task,
    frame_of_rows,
    outline_segment,
    survey_runs,
)
from orf_ir.io.runs.shards import numbered_outlines, runs_in, shuffled
from orf_ir.io.runs.store import Run, RunSet, Segment
from orf_ir.messages import InputError

R = TypeVar("R")


class Shard(NamedTuple):
    """The filtered runs on some consecutive queries. Shards are numbered from 0."""

    number: int
    runs: RunSet


class _Filtered(NamedTuple):
    """What became of one run in one shard."""

    outline: Segment
    tally: RowTally


@dataclass(frozen=True)
class _Job(Generic[R]):
    """All that a worker needs to filter a shard and work on it."""

    outlines: list[Run]
    row_filter: RowFilter | None
    work: Callable[[Shard], R]

    def result(self, number: int, rows: pd.DataFrame) -> R:
        runs, _ = self._filter(rows)
        return self.work(Shard(number, runs))

    def findings(self, number: int, rows: pd.DataFrame) -> tuple[list[_Filtered], R]:
        runs, tallies = self._filter(rows)
        filtered = []
        for depths, tally in zip(runs.depths, tallies, strict=True):
            answered = depths > 0
            outline = outline_segment(texts_where(runs.qids, answered), depths[answered])
            filtered.append(_Filtered(outline, tally))
        return filtered, self.work(Shard(number, runs))

    def _filter(self, rows: pd.DataFrame) -> tuple[RunSet, list[RowTally]]:
        runs = runs_in(rows, self.outlines)
        if self.row_filter is None:
            return runs, [RowTally()] * len(runs.runs)
        filtered_runs = []
        tallies = []
        for run in runs.runs:
            results = [self.row_filter.apply(batch) for batch in RunSet([run]).batches()]
            segments = tuple(Segment.of(kept) for kept, _ in results)
            filtered_runs.append(replace(run, segments=segments))
            tallies.append(sum((tally for _, tally in results), RowTally()))
        return RunSet(filtered_runs), tallies


@dataclass(frozen=True)
class DistributedRuns:
    """Runs whose rows are with Dask's workers.

    Attributes:
        surveyed: the runs as they were read.
        chosen: the outline of the runs, once variants have been split and topics chosen.
        row_filter: the filters that the workers apply, if there are any.
    """

    surveyed: Sequence[SurveyedRun]
    chosen: RunSet
    row_filter: RowFilter | None = None

    @classmethod
    def read(cls, runs: object, filters: Filters) -> "DistributedRuns":
        """Read the runs once. They may be Dask DataFrames, or anything else that is a run."""
        row_filter = filters.row_filter
        sources = retrieved(runs, filters.topics)
        surveyed = survey_runs(sources, filters.skip_bad_rows)
        for place, source in enumerate(sources.values()):
            run = surveyed[place]
            if may_be_distances(source) and _holds_distances(run):
                surveyed[place] = run._replace(outline=replace(run.outline, distances=True))
        return cls(surveyed, filters.choose_queries(numbered_outlines(surveyed)), row_filter)

    def tasks(self, work: Callable[[Shard], object]) -> list[Delayed]:
        """A lazy task for each shard, which calls `work` on it. This gives no notes."""
        return self._tasks(_Job.result, work)

    def compute(self, work: Callable[[Shard], R], label: str) -> tuple[RunSet, list[R]]:
        """Call `work` on each shard now, and give the filters' notes.

        Returns:
            The outline of the filtered runs, and the result for each shard.
        """
        findings = list(computed(self._tasks(_Job.findings, work), label))
        outlines = []
        for place, run in enumerate(self.chosen.runs):
            own = [filtered[place] for filtered, _ in findings]
            if self.row_filter is not None:
                self.row_filter.report(run.name, sum((one.tally for one in own), RowTally()))
            outlines.append(replace(run, segments=tuple(one.outline for one in own)))
        return RunSet(outlines), [result for _, result in findings]

    def _tasks(self, step: Callable[..., object], work: Callable[[Shard], object]) -> list[Delayed]:
        outlines = [replace(run, segments=()) for run in self.chosen.runs]
        job = as_task(_Job(outlines, self.row_filter, work))
        shards = shuffled(self.surveyed, self.chosen)
        return [dask.delayed(step)(job, number, rows) for number, rows in enumerate(shards)]


def _holds_distances(run: SurveyedRun) -> bool:
    """Whether the scores rise with rank all through the run."""
    trends = [survey.trend for survey in run.surveys]
    is_settled = {"falls"} in trends or not any(survey.has_ranks for survey in run.surveys)
    if not is_settled and _splits_a_query(run):
        # The only fall may lie between two rows that are in different partitions.
        alone = DistributedRuns([run], numbered_outlines([run]))
        _, trends = alone.compute(_trend_of, "reading")
    return set().union(*trends) == {"rises"}


def _splits_a_query(run: SurveyedRun) -> bool:
    n_listed = sum(len(segment.qids) for segment in run.outline.segments)
    return len(run.partitions) > 1 and n_listed > len(RunSet([run.outline]).qids)


def _trend_of(shard: Shard) -> set[str]:
    return set(score_trend(shard.runs.runs[0]))


def read_dask_frame(path: object, filters: Filters) -> dd.DataFrame:
    """One run file as a Dask DataFrame of qid, docno, score and rank. The file is checked now."""
    if not is_path(path):
        raise InputError(f"dask=True takes a file, not a {type(path).__name__}")
    runs = DistributedRuns.read([path], filters)
    names = runs.chosen.names
    if len(names) > 1:
        raise InputError(f"expected one run, but these are {len(names)}: {', '.join(names)[:200]}")

    if filters.changes_runs:
        if runs.row_filter is not None:
            runs.compute(_do_nothing, "filtering")  # This is for the filters' notes.
        frames = runs.tasks(_frame_of_shard)
    else:
        frames = [dask.delayed(frame_of_rows)(rows) for rows in runs.surveyed[0].partitions]
    frame = dd.from_delayed(frames, meta=frame_of_rows([]), verify_meta=False)
    frame.attrs = {NAME_ATTRIBUTE: names[0]}
    return frame


def _do_nothing(shard: Shard) -> None:
    pass


def _frame_of_shard(shard: Shard) -> pd.DataFrame:
    return frame_of_rows([batch.rows() for batch in shard.runs.batches()])
