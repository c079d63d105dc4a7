"""Runs that are small enough to skip the store: live hits, and the results of a few queries."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Protocol

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import Ints, Texts, lowest_first_byte, offsets_of, text_lengths, to_numpy
from orf_ir.io import mismatch
from orf_ir.io.files import naming
from orf_ir.io.parsing.rows import Rows, all_valid, note_padding, unchecked_rows
from orf_ir.io.runs.loading import load_runs, note_no_scores, run_label
from orf_ir.io.runs.store import BATCH_ROWS, Batch

if TYPE_CHECKING:
    from pandas import DataFrame

_ZERO = pc.MatchSubstringOptions("0")


class BatchedRuns(Protocol):
    """Runs as the driver reads them. It is a `RunSet` or a `RunsInMemory`."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def qids(self) -> Texts: ...

    @property
    def depths(self) -> Ints: ...

    @property
    def ranges(self) -> Sequence[range]: ...

    def batch(self, queries: range) -> Batch: ...

    def batches(self) -> Iterator[Batch]: ...


class RunsInMemory:
    """Named runs whose rows make up a single batch."""

    def __init__(self, names: Sequence[str], batch: Batch) -> None:
        self.names = names
        self.qids = batch.qids
        self.depths = batch.depths
        self.ranges = [range(len(batch.qids))] if len(batch.qids) else []
        self._batch = batch

    def batch(self, queries: range) -> Batch:
        assert queries == self.ranges[0]
        return self._batch

    def batches(self) -> Iterator[Batch]:
        yield self._batch

    def note_lost_zeros(self) -> None:
        """Give the note about "0042" in one run and "42" in another, if that can be the case."""
        docnos = self._batch.docnos
        starts_with_zero = pc.starts_with(docnos, options=_ZERO)
        if not starts_with_zero.true_count:
            return
        is_padded = to_numpy(starts_with_zero) & (text_lengths(docnos) > 1)
        bounds = offsets_of(self.depths.sum(axis=1)).tolist()
        rows = [slice(start, stop) for start, stop in pairwise(bounds)]
        if not all(np.count_nonzero(is_padded[own]) for own in rows):
            by_name = {name: docnos[own] for name, own in zip(self.names, rows, strict=True)}
            mismatch.note_lost_zeros(by_name)


def runs_of_results(results: Mapping[str, "DataFrame"]) -> BatchedRuns:
    """Read the results of transformers, by name.

    Their scores are never taken for distances. Their ranks may be stale, and a query's ranking
    must not depend on the other queries of its batch.
    """
    n_rows = sum(len(frame) for frame in results.values())
    if n_rows == 0 or n_rows > BATCH_ROWS:
        stored = load_runs(results, find_distances=False)
        mismatch.note_lost_zeros({run.name: run.examples for run in stored.runs})
        return stored

    names = list(results)
    labels = [run_label(name) for name in names]
    parts = list(map(_rows_of, labels, results.values()))
    batch = Batch.of(parts)
    if _is_ordinary(batch):
        return RunsInMemory(names, batch)
    runs = RunsInMemory(names, Batch.of(list(map(_checked, labels, parts))))
    runs.note_lost_zeros()
    return runs


def may_have_odd_ids(docnos: Texts) -> bool:
    """Whether an id may be empty, FAISS's "-1", or padded with zeros. Most queries have none."""
    return len(docnos) > 0 and lowest_first_byte(docnos) <= ord("0")


def _is_ordinary(batch: Batch) -> bool:
    """Whether one look at all the runs shows that checking each of them would find nothing."""
    return (
        not may_have_odd_ids(batch.docnos)
        and "" not in batch.qids.to_pylist()
        and all_valid("score", batch.scores)
        and all_valid("rank", batch.ranks)
    )


def _rows_of(label: str, frame: "DataFrame") -> Rows:
    # A transformer that finds nothing may return a frame with no columns.
    table = frame if len(frame) else {"qid": [], "docno": [], "score": []}
    with naming(label):
        rows, _ = unchecked_rows(table, "run")
    if "score" not in rows.numbers:
        note_no_scores(label)
    return rows


def _checked(label: str, rows: Rows) -> Rows:
    with naming(label):
        checked = rows.checked(skip_bad_rows=False)
    note_padding(label, checked.padding)
    return checked
