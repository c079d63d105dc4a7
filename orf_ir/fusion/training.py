"""Pools with their labels: all that a method may learn from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from orf_ir.arrays import Floats, Ints
from orf_ir.fusion.method import Method, per_run
from orf_ir.fusion.pool import Pool
from orf_ir.messages import InputError
from orf_ir.trec.qrels import Qrels

R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class JudgedPool:
    pool: Pool
    qrels: Qrels  # of the pool's queries alone
    _memos: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, pool: Pool, qrels: Qrels) -> "JudgedPool":
        return cls(pool, {qid: qrels[qid] for qid in pool.qids.to_pylist()})

    def memo(self, compute: Callable[["JudgedPool"], R]) -> R:
        """Cross-validation trains on each pool many times."""
        if compute not in self._memos:
            self._memos[compute] = compute(self)
        return self._memos[compute]

    @cached_property
    def labels(self) -> Ints:
        """For each document; 0 if it is unjudged."""
        judged = list(self.qrels.values())
        docnos = self.pool.docnos_at(np.arange(self.pool.n_documents)).to_pylist()
        pairs = zip(self.pool.query.tolist(), docnos, strict=True)
        return np.array([judged[query].get(docno, 0) for query, docno in pairs])


@dataclass(frozen=True, eq=False)
class Training:
    pools: Sequence[JudgedPool]
    min_label: int = 1  # the lowest label that counts as relevant

    @property
    def n_runs(self) -> int:
        return self.pools[0].pool.n_runs

    @property
    def n_queries(self) -> int:
        return sum(len(judged.qrels) for judged in self.pools)

    def teach(self, method: Method) -> Method:
        """The method with its table estimated, if it has one."""
        return replace(method, table=method.estimate(self)) if isinstance(method, Tabled) else method

    def hits(self) -> Iterator[tuple[Pool, Floats]]:
        """Each pool, with 1 for each entry that is relevant. Tied entries share their hits."""
        for judged in self.pools:
            pool = judged.pool
            yield pool, pool.shared_in_ties((judged.labels[pool.document] >= self.min_label).astype(np.float64))

    def average_precisions(self) -> Floats:
        """Each run's mean AP."""
        total = np.zeros(self.n_runs)
        for judged, (pool, hits) in zip(self.pools, self.hits(), strict=True):
            relevant = [sum(label >= self.min_label for label in labels.values()) for labels in judged.qrels.values()]
            places = pool.places
            found = np.cumsum(hits)
            found = np.round(found - (found - hits)[np.arange(len(hits)) - places], 6)
            total += (pool.per_ranking(np.add, hits * found / (places + 1)) / np.maximum(relevant, 1)).sum(axis=1)
        return total / self.n_queries


@dataclass(frozen=True)
class Tabled(Method):
    """A method that learns a row of numbers for each run."""

    table: Any = per_run(learned=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if type(self.table) is tuple and (len(set(map(len, self.table))) != 1 or not self.table[0]):
            raise InputError(f"{self.name}: the rows of its table must all have one length")

    def estimate(self, training: Training) -> Floats:
        raise NotImplementedError

    def look_up(self, pool: Pool, cells: Ints) -> Floats:
        table = np.pad(np.array(self.table, np.float64), ((0, 0), (0, 1)))
        return table[pool.run, np.minimum(cells, table.shape[1] - 1)]
