"""Runs, stored so that any range of queries can be fetched without touching the rest.

A run is stored as segments, one for each piece that was parsed. A segment's rows lie in stretches,
each of which belongs to one query. A batch gathers the stretches of some queries from all runs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import (
    NO_TEXTS,
    Bools,
    Floats,
    Ints,
    Texts,
    is_among,
    join_texts,
    offsets_of,
    spans,
    starts_group,
    take,
    to_numpy,
)
from orf_ir.io.parsing.rows import Rows
from orf_ir.io.query_order import number_queries
from orf_ir.io.runs.spill import Columns, Reader, Spill

BATCH_ROWS = 1 << 17
# A stretch of this many rows is worth a read of its own.
_LONG_STRETCH = 200


@dataclass(frozen=True)
class Segment:
    """Some rows of one run.

    Attributes:
        qids: each stretch's query. A query may have several stretches.
        starts: each stretch's first row.
        sizes: each stretch's number of rows.
        read: fetches consecutive rows, from memory or from disk.
    """

    qids: Texts
    starts: Ints
    sizes: Ints
    read: Reader

    @classmethod
    def of(cls, rows: Rows, spill: Spill | None = None) -> "Segment":
        """Store rows. With no `spill`, they stay in memory whatever their size."""
        columns = Columns(rows.docnos, rows.scores, rows.ranks)
        starts = _stretch_starts(rows.qids)
        qids = take(rows.qids, starts)
        sizes = np.diff(starts, append=len(rows))
        if _are_short(sizes):
            # Short stretches go in output order, so that a range of queries is still one read.
            qids, query = number_queries(qids)
            if (query[1:] < query[:-1]).any():
                order = np.argsort(query, kind="stable")
                columns = columns.at(spans(starts[order], sizes[order]))
            sizes = np.bincount(query, sizes).astype(np.int64)
            starts = offsets_of(sizes)[:-1]
        read = columns.stretch if spill is None else spill.keep(columns)
        return cls(qids, starts, sizes, read)

    def at(self, stretches: Ints) -> "Segment":
        qids = take(self.qids, stretches)
        return Segment(qids, self.starts[stretches], self.sizes[stretches], self.read)


def _stretch_starts(qids: Texts) -> Ints:
    if not len(qids):
        return np.zeros(0, np.int64)
    changes = to_numpy(pc.not_equal(qids[1:], qids[:-1]))
    return np.flatnonzero(np.append(True, changes))


def _are_short(sizes: Ints) -> bool:
    return bool(sizes.sum() < len(sizes) * _LONG_STRETCH)


@dataclass(frozen=True)
class Run:
    """One stored run.

    Attributes:
        name: its name in messages and tables.
        segments: its rows.
        distances: whether lower scores are better.
        from_file_name: whether the name is its file's, and so may be shortened in a table.
        tag: the sixth column of a TREC file, or "".
        skipped: the number of bad rows that were dropped.
        examples: some of the docnos that it was read with, to compare their spelling with others'.
    """

    name: str
    segments: tuple[Segment, ...]
    distances: bool = False
    from_file_name: bool = False
    tag: str = ""
    skipped: int = 0
    examples: Texts = field(default_factory=lambda: NO_TEXTS)


class Batch(NamedTuple):
    """All the rows that the runs have for some queries, in no promised order.

    Attributes:
        qids: the queries, in output order.
        depths: the number of rows, as a matrix of runs × queries.
        ranking: each row's run and query, as `run * len(qids) + query`.
        docnos: each row's document.
        scores: each row's score, as it was given.
        ranks: each row's rank, as it was given.
        distances: for each run, whether lower scores are better.
    """

    qids: Texts
    depths: Ints
    ranking: Ints
    docnos: Texts
    scores: Floats
    ranks: Floats
    distances: Bools

    @classmethod
    def of(cls, runs: Sequence[Rows]) -> "Batch":
        """Runs that are in memory, as one batch. Higher scores are taken to be better."""
        qids, query = number_queries(join_texts(rows.qids for rows in runs))
        sizes = np.array([len(rows) for rows in runs])
        run = np.arange(len(runs)).repeat(sizes)
        if len(qids) == 1:
            ranking = run
            depths = sizes
        else:
            ranking = run * len(qids) + query
            depths = np.bincount(ranking, minlength=len(runs) * len(qids))
        return cls(
            qids,
            depths.reshape(len(runs), len(qids)),
            ranking,
            docnos=join_texts(rows.docnos for rows in runs),
            scores=np.concatenate([rows.scores for rows in runs]),
            ranks=np.concatenate([rows.ranks for rows in runs]),
            distances=np.zeros(len(runs), np.bool_),
        )

    def rows(self) -> Rows:
        """The rows of a batch that holds one run."""
        qids = take(self.qids, self.ranking)
        return Rows(qids, self.docnos, {"score": self.scores, "rank": self.ranks})


class _Stretches(NamedTuple):
    """Stretches of several segments: where each lies, and whose it is."""

    segment: Ints
    start: Ints
    size: Ints
    run: Ints
    query: Ints

    def at(self, places: Ints | slice) -> "_Stretches":
        return _Stretches(*(column[places] for column in self))


class RunSet:
    """Several runs, which can be fetched in batches of whole queries.

    Attributes:
        runs: the runs.
        names: their names.
        qids: every query that some run has, in output order.
        depths: the number of rows, as a matrix of runs × queries.
    """

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = list(runs)
        self.names = [run.name for run in runs]
        self._segments = segments = [segment for run in runs for segment in run.segments]
        self.qids, query = number_queries(join_texts(segment.qids for segment in segments))

        run_of_segment = np.repeat(np.arange(len(runs)), [len(run.segments) for run in runs])
        segment = np.repeat(np.arange(len(segments)), [len(one.qids) for one in segments])
        self._stretches = _Stretches(
            segment,
            start=_join_ints([one.starts for one in segments]),
            size=_join_ints([one.sizes for one in segments]),
            run=run_of_segment[segment],
            query=query,
        )
        self.depths = np.zeros((len(runs), len(self.qids)), np.int64)
        ranking = self._stretches.run * len(self.qids) + query
        np.add.at(self.depths.reshape(-1), ranking, self._stretches.size)

    def only(self, qids: Texts) -> "RunSet":
        """The runs on these queries alone."""
        is_wanted = is_among(self.qids, qids)
        if is_wanted.all():
            return self
        ends = np.cumsum([len(segment.qids) for segment in self._segments])
        wanted_by_segment = iter(np.split(is_wanted[self._stretches.query], ends))
        runs = []
        for run in self.runs:
            kept = [one.at(np.flatnonzero(next(wanted_by_segment))) for one in run.segments]
            runs.append(replace(run, segments=tuple(kept)))
        return RunSet(runs)

    @cached_property
    def ranges(self) -> list[range]:
        """The consecutive queries of each batch. A query that fills a batch stays alone."""
        if not len(self.qids):
            return []
        # Methods keep runs × runs figures for each query, which matter if the rankings are short.
        loads = self.depths.sum(axis=0) + len(self.runs) ** 2 // 8
        batch = offsets_of(loads)[:-1] // BATCH_ROWS
        starts = np.flatnonzero(starts_group(batch) | (loads >= BATCH_ROWS)).tolist()
        # This is computed now, so that the threads that fetch the batches do not each compute it.
        _ = self._by_query
        return [range(start, stop) for start, stop in pairwise([*starts, len(loads)])]

    def batches(self) -> Iterator[Batch]:
        return map(self.batch, self.ranges)

    def batch(self, queries: range) -> Batch:
        first, last = np.searchsorted(self._by_query.query, (queries.start, queries.stop))
        stretches = self._by_query.at(slice(first, last))
        # Short stretches are fetched as they are stored, where they join up. Long ones are fetched
        # by run and query, which is the order that fusion wants.
        key = stretches.segment if _are_short(stretches.size) else stretches.run
        stretches = stretches.at(np.argsort(key, kind="stable"))
        ranking = stretches.run * len(queries) + (stretches.query - queries.start)
        rows = self._read(stretches)
        return Batch(
            self.qids[queries.start : queries.stop],
            self.depths[:, queries.start : queries.stop],
            np.repeat(ranking, stretches.size),
            rows.docnos,
            rows.scores,
            rows.ranks,
            np.array([run.distances for run in self.runs]),
        )

    @cached_property
    def _by_query(self) -> _Stretches:
        return self._stretches.at(np.argsort(self._stretches.query, kind="stable"))

    def _read(self, stretches: _Stretches) -> Columns:
        """Stretches with short gaps between them are read as one, and the gaps are then dropped."""
        stops = stretches.start + stretches.size
        gaps = np.append(0, stretches.start[1:] - stops[:-1])
        starts_read = starts_group(stretches.segment) | (gaps < 0) | (gaps >= _LONG_STRETCH)
        gaps[starts_read] = 0
        sizes_with_gaps = gaps + stretches.size

        firsts = np.flatnonzero(starts_read)
        segments = stretches.segment[firsts].tolist()
        starts = stretches.start[firsts].tolist()
        lengths = np.add.reduceat(sizes_with_gaps, firsts).tolist()
        parts = [
            self._segments[segment].read(start, length)
            for segment, start, length in zip(segments, starts, lengths, strict=True)
        ]
        rows = Columns.join(parts)
        if not gaps.any():
            return rows
        return rows.at(spans(np.cumsum(sizes_with_gaps) - stretches.size, stretches.size))


def _join_ints(parts: Sequence[Ints]) -> Ints:
    return np.concatenate([np.zeros(0, np.int64), *parts])
