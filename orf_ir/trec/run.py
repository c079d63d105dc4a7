"""Runs, stored so that any range of queries can be fetched without touching the rest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import TEXT, Floats, Ints, Texts, offsets_of, positions_within, take, to_arrow, to_numpy
from orf_ir.trec.rows import Rows
from orf_ir.trec.spill import Spill

BATCH_ROWS = 1 << 16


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
    """Rows of one run, grouped by query in output order."""

    qids: Texts
    sizes: Ints
    load: Callable[[], pa.RecordBatch]  # docno, score, rank

    @classmethod
    def of(cls, rows: Rows, spill: Spill | None = None) -> "Segment":
        qids, query = number_queries(rows.qids)
        columns = {"docno": rows.docnos, "score": to_arrow(rows.scores), "rank": to_arrow(rows.ranks)}
        batch = pa.RecordBatch.from_pydict(columns)
        if (query[1:] < query[:-1]).any():
            batch = take(batch, np.argsort(query, kind="stable"))
        return cls(qids, np.bincount(query), spill.keep(batch) if spill else lambda: batch)

    def only(self, qids: Texts) -> "Segment":
        wanted = np.flatnonzero(to_numpy(pc.is_in(self.qids, value_set=qids)))
        if len(wanted) == len(self.qids):
            return self
        sizes = self.sizes[wanted]
        batch = take(self.load(), np.repeat(offsets_of(self.sizes)[wanted], sizes) + positions_within(sizes))
        return Segment(take(self.qids, wanted), sizes, lambda: batch)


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
        segments = [(index, segment) for index, run in enumerate(runs) for segment in run.segments]
        self.qids, query = number_queries(pa.concat_arrays([pa.nulls(0, TEXT), *(s.qids for _, s in segments)]))
        self.depths = np.zeros((len(runs), len(self.qids)), np.int64)
        self._segments = []
        for (index, segment), start in zip(segments, offsets_of(np.array([len(s.qids) for _, s in segments], int))):  # noqa: B905
            if len(segment.qids):
                queries = query[start : start + len(segment.qids)]
                self.depths[index, queries] += segment.sizes
                self._segments.append((index, segment, queries, offsets_of(segment.sizes)))
        self._firsts = np.array([queries[0] for _, _, queries, _ in self._segments])
        self._lasts = np.array([queries[-1] for _, _, queries, _ in self._segments])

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
        parts, rankings = [], []
        for position in np.flatnonzero((self._firsts < queries.stop) & (self._lasts >= queries.start)):
            run, segment, held, offsets = self._segments[position]
            first, last = np.searchsorted(held, (queries.start, queries.stop))
            parts.append(segment.load().slice(offsets[first], offsets[last] - offsets[first]).columns)
            ranking = held[first:last].astype(np.int64) + (run * len(queries) - queries.start)
            rankings.append(np.repeat(ranking, segment.sizes[first:last]))
        docnos, scores, ranks = (pa.concat_arrays(column) for column in zip(*parts, strict=True))
        qids = self.qids[queries.start : queries.stop]
        return Batch(qids, np.concatenate(rankings), docnos, to_numpy(scores), to_numpy(ranks))

    def batches(self) -> Iterator[Batch]:
        return map(self.batch, self.ranges)
