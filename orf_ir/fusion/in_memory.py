"""Runs that are small enough to skip the store: live hits, and the results of a few queries."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from orf_ir.arrays import Ints, Texts
from orf_ir.io.files import naming
from orf_ir.io.parsing.rows import rows_from_table
from orf_ir.io.runs.loading import load_runs
from orf_ir.io.runs.store import BATCH_ROWS, Batch

if TYPE_CHECKING:
    from pandas import DataFrame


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
        self.ranges = [range(len(batch.qids))]
        self._batch = batch

    def batch(self, queries: range) -> Batch:
        assert queries == self.ranges[0]
        return self._batch

    def batches(self) -> Iterator[Batch]:
        yield self._batch


def runs_of_results(results: Mapping[str, "DataFrame"]) -> BatchedRuns:
    """Read the results of transformers, by name.

    Their scores are never taken for distances. Their ranks may be stale, and a query's ranking
    must not depend on the other queries of its batch.
    """
    n_rows = sum(len(frame) for frame in results.values())
    if n_rows == 0 or n_rows > BATCH_ROWS:
        return load_runs(results, find_distances=False)
    runs = []
    for name, frame in results.items():
        # A transformer that finds nothing may return a frame with no columns.
        table = frame if len(frame) else {"qid": [], "docno": [], "score": []}
        with naming(f"run {name!r}"):
            runs.append(rows_from_table(table, "run"))
    return RunsInMemory(list(results), Batch.of(runs))
