"""Runs, stored so that any range of queries can be fetched without touching the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import (
    Bools,
    Floats,
    Ints,
    Texts,
    join_texts,
    offsets_of,
    places_among,
    spans,
    take,
    to_numpy,
)
from orf_ir.io.parsing.rows import Rows
from orf_ir.io.query_order import number_queries
from orf_ir.io.runs.spill import Columns, Reader, Spill

BATCH_ROWS = 1 << 17
_LONG_STRETCH = 200


@dataclass(frozen=True)
class Segment:
    """Rows of one run, as stretches that each belong to one query."""

    qids: Texts
    starts: Ints
    sizes: Ints
    read: Reader

    @classmethod
    def of(cls, rows: Rows, spill: Spill | None = None) -> "Segment":
        columns = Columns(rows.docnos, rows.scores, rows.ranks)
        changes = to_numpy(pc.not_equal(rows.qids[1:], rows.qids[:-1]))
        starts: Ints = np.flatnonzero(np.append(len(rows) > 0, changes))
        qids, sizes = take(rows.qids, starts), np.diff(starts, append=len(rows))
        if len(starts) * _LONG_STRETCH > len(rows):
            # Short stretches go in output order, so that a range of queries is still one slice.
            qids, query = number_queries(qids)
            if (query[1:] < query[:-1]).any():
                order = np.argsort(query, kind="stable")
                columns = columns.at(spans(starts[order], sizes[order]))
            sizes = np.bincount(query, sizes).astype(np.int64)
            starts = offsets_of(sizes)[:-1]
        return cls(qids, starts, sizes, spill.keep(columns) if spill else columns.stretch)

    def at(self, stretches: Ints) -> "Segment":
        return Segment(
            take(self.qids, stretches), self.starts[stretches], self.sizes[stretches], self.read
        )


@dataclass(frozen=True)
class Run:
    name: str
    segments: tuple[Segment, ...]
    distances: bool = False  # lower scores are better
    from_file_name: bool = False  # the user did not choose the name, so a table may shorten it
    tag: str = ""
    skipped: int = 0  # bad rows


@dataclass(frozen=True)
class Batch:
    """All rows of some queries. A row's `ranking` is `run * len(qids) + query`."""

    qids: Texts
    depths: Ints  # runs × queries
    ranking: Ints
    docnos: Texts
    scores: Floats  # as they were given
    ranks: Floats
    distances: Bools  # for each run

    @classmethod
    def of(cls, runs: Sequence[Rows]) -> "Batch":
        """Runs that are in memory, as one batch. Their scores are taken as they are."""
        qids, query = number_queries(join_texts(rows.qids for rows in runs))
        ranking = (np.arange(len(runs)) * len(qids)).repeat([len(rows) for rows in runs]) + query
        depths = np.bincount(ranking, minlength=len(runs) * len(qids)).reshape(len(runs), len(qids))
        scores, ranks = (
            np.concatenate([rows.scores for rows in runs]),
            np.concatenate([rows.ranks for rows in runs]),
        )
        docnos = join_texts(rows.docnos for rows in runs)
        return cls(qids, depths, ranking, docnos, scores, ranks, np.zeros(len(runs), np.bool_))

    def rows(self) -> Rows:
        """Of a batch that holds one run."""
        return Rows(
            take(self.qids, self.ranking), self.docnos, {"score": self.scores, "rank": self.ranks}
        )


class RunSet:
    """Several runs, cut into batches of whole queries."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = list(runs)
        self.names = [run.name for run in runs]
        self._segments = [segment for run in runs for segment in run.segments]
        self._run_of = np.repeat(np.arange(len(runs)), [len(run.segments) for run in runs])
        self.qids, self._query = number_queries(
            join_texts(segment.qids for segment in self._segments)
        )
        self._segment = np.repeat(
            np.arange(len(self._segments)), [len(segment.qids) for segment in self._segments]
        )
        self._sizes = np.concatenate(
            [np.zeros(0, np.int64), *(segment.sizes for segment in self._segments)]
        )
        self.depths = np.zeros((len(runs), len(self.qids)), np.int64)
        np.add.at(
            self.depths.reshape(-1),
            self._run_of[self._segment] * len(self.qids) + self._query,
            self._sizes,
        )

    @cached_property
    def _stretches(self) -> Ints:
        """Every stretch as (segment, query, start, size), by query."""
        starts = np.concatenate([segment.starts for segment in self._segments])
        order = np.argsort(self._query, kind="stable")
        return np.array(
            [column[order] for column in (self._segment, self._query, starts, self._sizes)]
        )

    def only(self, qids: Texts) -> "RunSet":
        wanted = places_among(self.qids, qids) >= 0
        if wanted.all():
            return self
        kept = iter(
            np.split(
                wanted[self._query], np.cumsum([len(segment.qids) for segment in self._segments])
            )
        )
        parts = (
            [segment.at(np.flatnonzero(next(kept))) for segment in run.segments]
            for run in self.runs
        )
        return RunSet(
            [replace(run, segments=tuple(part)) for run, part in zip(self.runs, parts, strict=True)]
        )

    @cached_property
    def ranges(self) -> list[range]:
        """Consecutive queries that make up a batch. One that fills a batch stays alone."""
        if not len(self.qids):
            return []
        # Methods keep runs × runs figures for each query, which count too when the rankings are short.
        loads = self.depths.sum(axis=0) + len(self.runs) ** 2 // 8
        batch_of = offsets_of(loads)[:-1] // BATCH_ROWS
        cuts = np.flatnonzero((np.diff(batch_of) > 0) | (loads[1:] >= BATCH_ROWS)) + 1
        self._stretches  # noqa: B018 - before threads ask for it
        return [
            range(start, stop) for start, stop in zip([0, *cuts], [*cuts, len(loads)], strict=True)
        ]

    def batch(self, queries: range) -> Batch:
        first, last = np.searchsorted(self._stretches[1], (queries.start, queries.stop))
        segment, query, start, size = stretches = self._stretches[:, first:last]
        # Long stretches are fetched in the pool's order; short ones in their stored order, where they join up.
        long = len(size) * _LONG_STRETCH <= size.sum()
        order = np.argsort(self._run_of[segment] if long else segment, kind="stable")
        segment, query, start, size = stretches[:, order]
        return Batch(
            self.qids[queries.start : queries.stop],
            self.depths[:, queries.start : queries.stop],
            np.repeat(self._run_of[segment] * len(queries) + query - queries.start, size),
            *self._read(segment, start, size),
            np.array([run.distances for run in self.runs]),
        )

    def _read(self, segment: Ints, start: Ints, size: Ints) -> Columns:
        """Stretches with short gaps between them are read as one, and the gaps dropped afterwards."""
        gaps = np.append(0, start[1:] - (start + size)[:-1])
        apart = np.append(True, segment[1:] != segment[:-1]) | (gaps < 0) | (gaps >= _LONG_STRETCH)
        gaps[apart] = 0
        cuts = np.flatnonzero(apart)
        reads = zip(
            segment[cuts].tolist(),
            start[cuts].tolist(),
            np.add.reduceat(size + gaps, cuts).tolist(),
            strict=True,
        )
        docnos, *numbers = zip(
            *(self._segments[index].read(offset, length) for index, offset, length in reads),
            strict=True,
        )
        rows = Columns(
            join_texts(docnos), *(np.concatenate(parts, dtype=np.float64) for parts in numbers)
        )
        return rows.at(spans(np.cumsum(size + gaps) - size, size)) if gaps.any() else rows

    def batches(self) -> Iterator[Batch]:
        return map(self.batch, self.ranges)
