"""Runs, stored so that any range of queries can be fetched without touching the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import TEXT, Floats, Ints, Texts, offsets_of, positions_within, take, to_arrow, to_numpy
from orf_ir.trec.rows import Rows
from orf_ir.trec.spill import Reader, Spill

BATCH_ROWS = 1 << 17
_LONG_STRETCH = 200


def number_queries(qids: Texts) -> tuple[Texts, Ints]:
    """The distinct ids in output order (q2 before q10), and each row's place among them."""
    encoded = qids.dictionary_encode()
    distinct = encoded.dictionary
    if len(distinct) < 2:
        return distinct, to_numpy(encoded.indices)
    keys = {"stem": pc.ascii_rtrim(distinct, "0123456789"), "length": pc.binary_length(distinct), "id": distinct}
    order = to_numpy(pc.sort_indices(pa.RecordBatch.from_pydict(keys), [(key, "ascending") for key in keys]))
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return take(distinct, order), places[to_numpy(encoded.indices)]


@dataclass(frozen=True)
class Segment:
    """Rows of one run, as stretches that each belong to one query."""

    qids: Texts
    starts: Ints
    sizes: Ints
    read: Reader  # docno, score, rank

    @classmethod
    def of(cls, rows: Rows, spill: Spill | None = None) -> "Segment":
        columns = {"docno": rows.docnos, "score": to_arrow(rows.scores), "rank": to_arrow(rows.ranks)}
        batch = pa.RecordBatch.from_pydict(columns)
        changes = to_numpy(pc.not_equal(rows.qids[1:], rows.qids[:-1]))
        starts: Ints = np.flatnonzero(np.append(len(rows) > 0, changes))
        qids, sizes = take(rows.qids, starts), np.diff(starts, append=len(rows))
        if len(starts) * _LONG_STRETCH > len(rows):
            # Short stretches go in output order, so that a range of queries is still one slice.
            qids, query = number_queries(qids)
            if (query[1:] < query[:-1]).any():
                order = np.argsort(query, kind="stable")
                batch = take(batch, np.repeat(starts[order], sizes[order]) + positions_within(sizes[order]))
            sizes = np.bincount(query, sizes).astype(np.int64)
            starts = offsets_of(sizes)[:-1]
        return cls(qids, starts, sizes, spill.keep(batch) if spill else batch.slice)

    def only(self, qids: Texts) -> "Segment":
        wanted = np.flatnonzero(to_numpy(pc.is_in(self.qids, value_set=qids)))
        return Segment(take(self.qids, wanted), self.starts[wanted], self.sizes[wanted], self.read)


@dataclass(frozen=True)
class Run:
    name: str
    segments: tuple[Segment, ...]
    distances: bool = False  # lower scores are better

    def only(self, qids: Texts) -> "Run":
        return replace(self, segments=tuple(segment.only(qids) for segment in self.segments))


@dataclass(frozen=True)
class Batch:
    """All rows of some queries. A row's `ranking` is `run * len(qids) + query`."""

    qids: Texts
    ranking: Ints
    docnos: Texts
    scores: Floats
    ranks: Floats


class RunSet:
    """Several runs, cut into batches of whole queries."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = list(runs)
        self.names = [run.name for run in runs]
        self._segments = [segment for run in runs for segment in run.segments]
        self._run_of = np.repeat(np.arange(len(runs)), [len(run.segments) for run in runs])
        self.qids, query = number_queries(pa.concat_arrays([pa.nulls(0, TEXT), *(s.qids for s in self._segments)]))
        # Every stretch as (segment, query, start, size), by query.
        stretches = np.empty((4, len(query)), np.int64)
        stretches[0] = np.repeat(np.arange(len(self._segments)), [len(segment.qids) for segment in self._segments])
        stretches[1] = query
        if self._segments:
            stretches[2] = np.concatenate([segment.starts for segment in self._segments])
            stretches[3] = np.concatenate([segment.sizes for segment in self._segments])
        self._stretches = stretches[:, np.argsort(query, kind="stable")]
        self.depths = np.zeros((len(runs), len(self.qids)), np.int64)
        np.add.at(self.depths, (self._run_of[stretches[0]], query), stretches[3])

    def only(self, qids: Texts) -> "RunSet":
        return RunSet([run.only(qids) for run in self.runs])

    @cached_property
    def ranges(self) -> list[range]:
        """Consecutive queries that make up a batch. One that fills a batch stays alone."""
        if not len(self.qids):
            return []
        # Methods keep runs × runs figures for each query, which count too when the rankings are short.
        loads = self.depths.sum(axis=0) + len(self.runs) ** 2 // 8
        batch_of = offsets_of(loads)[:-1] // BATCH_ROWS
        cuts = np.flatnonzero((np.diff(batch_of) > 0) | (loads[1:] >= BATCH_ROWS)) + 1
        return [range(start, stop) for start, stop in zip([0, *cuts], [*cuts, len(loads)], strict=True)]

    def batch(self, queries: range) -> Batch:
        first, last = np.searchsorted(self._stretches[1], (queries.start, queries.stop))
        segment, query, start, size = stretches = self._stretches[:, first:last]
        # Long stretches are fetched in the pool's order; short ones in their stored order, where they join up.
        long = len(size) * _LONG_STRETCH <= size.sum()
        order = np.argsort(self._run_of[segment] if long else segment, kind="stable")
        segment, query, start, size = stretches[:, order]
        cuts = np.flatnonzero(np.append(True, (segment[1:] != segment[:-1]) | (start[1:] != (start + size)[:-1])))
        spans = zip(segment[cuts].tolist(), start[cuts].tolist(), np.add.reduceat(size, cuts).tolist(), strict=True)
        rows = pa.concat_batches([self._segments[index].read(offset, length) for index, offset, length in spans])
        ranking = np.repeat(self._run_of[segment] * len(queries) + query - queries.start, size)
        docnos, scores, ranks = rows.columns
        return Batch(self.qids[queries.start : queries.stop], ranking, docnos, to_numpy(scores), to_numpy(ranks))

    def batches(self) -> Iterator[Batch]:
        return map(self.batch, self.ranges)
