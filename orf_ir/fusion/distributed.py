"""Fusion on Dask, with the rankings and the notes of one process.

A first pass checks the runs and gives the notes. A second, which is lazy, ranks the documents.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple, TypeVar

import dask.dataframe as dd
import pandas as pd

from orf_ir.fusion.adding_feedback import candidate_docnos, followed_by_feedback
from orf_ir.fusion.candidates import Pool, build_pool
from orf_ir.fusion.driver import rank_pool, ready_method
from orf_ir.fusion.method import Method
from orf_ir.fusion.tally import PoolTally
from orf_ir.icm.content import Content
from orf_ir.icm.coverage import Coverage
from orf_ir.icm.shared_content import SharedContent, refuse_engine_index
from orf_ir.information.dominance import refuse_quadratic
from orf_ir.io.cluster import computed
from orf_ir.io.distributed import DistributedRuns, Shard
from orf_ir.io.filters import Filters
from orf_ir.io.runs.coverage import check_fusable
from orf_ir.io.runs.frames import frame_of, joined, ranked_columns
from orf_ir.ordering import Ranked

R = TypeVar("R")


class _Findings(NamedTuple):
    """What the first pass found in one batch of queries."""

    tally: PoolTally
    coverage: Coverage


@dataclass(frozen=True)
class _Ranker:
    """What the workers do with a shard, in each of the two passes."""

    method: Method
    depth: int | None
    shared: SharedContent | None

    def check(self, shard: Shard) -> list[_Findings]:
        names = shard.runs.names
        most_documents = ready_method(self.method, names).most_documents
        if shard.number == 0 and len(shard.runs.qids):
            self.method.check(names, lambda: next(_pools(shard)))
        findings = []
        for pool in _pools(shard):
            if most_documents:
                refuse_quadratic(int(pool.sizes.max()), len(names), most_documents)
            findings.append(_Findings(PoolTally.of(pool), self._coverage(pool)))
        return findings

    def _coverage(self, pool: Pool) -> Coverage:
        if self.shared is None:
            return Coverage()
        return self.shared.content.coverage(candidate_docnos(pool))

    def rank(self, shard: Shard, finish: Callable[[Ranked], R]) -> list[R]:
        content = None if self.shared is None else self.shared.content
        method = ready_method(followed_by_feedback(self.method, content), shard.runs.names)
        return [finish(rank_pool(pool, method, self.depth)) for pool in _pools(shard)]

    def frame(self, shard: Shard) -> pd.DataFrame:
        return frame_of(joined(self.rank(shard, ranked_columns)))


def _pools(shard: Shard) -> Iterator[Pool]:
    return map(build_pool, shard.runs.batches())


@dataclass(frozen=True)
class DistributedFusion:
    """A fusion whose runs have been checked, but not yet ranked."""

    runs: DistributedRuns
    ranker: _Ranker

    @classmethod
    def checked(
        cls,
        runs: object,
        method: Method,
        depth: int | None,
        filters: Filters,
        index: object = None,
        vectors: object = None,
    ) -> "DistributedFusion":
        """Make the first pass. The arguments are those of `fuse`."""
        refuse_engine_index(index)
        content = None if index is None and vectors is None else Content.of(index, vectors)
        shared = None if content is None else SharedContent.of(index, content)
        with_feedback = followed_by_feedback(method, content)

        distributed = DistributedRuns.read(runs, filters)
        ready_method(with_feedback, distributed.chosen.names)  # This may refuse the runs' names.
        ranker = _Ranker(method, depth, shared)
        outline, by_shard = distributed.compute(ranker.check, "checking")
        check_fusable(outline)
        _report([one for findings in by_shard for one in findings], outline.names, content)
        return cls(distributed, ranker)

    def frame(self) -> dd.DataFrame:
        """The rankings as a lazy frame, with a partition for each shard."""
        no_rows = frame_of(joined([]))
        return dd.from_delayed(self.runs.tasks(self.ranker.frame), meta=no_rows, verify_meta=False)

    def batches(self, finish: Callable[[Ranked], R]) -> Iterable[R]:
        """Rank now. As in `fuse_runs`, `finish` gives each batch its form, here on a worker."""
        tasks = self.runs.tasks(partial(self.ranker.rank, finish=finish))
        for shard_batches in computed(tasks, "fusing"):
            yield from shard_batches


def _report(findings: Sequence[_Findings], names: Sequence[str], content: Content | None) -> None:
    if content is not None:
        content.report(sum((one.coverage for one in findings), Coverage()))
    if findings:
        reduce(PoolTally.merged, (one.tally for one in findings)).report(names)
