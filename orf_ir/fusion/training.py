"""Pools with their labels, and the methods that learn a table from them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from orf_ir.arrays import Floats, Ints
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.method import Method, per_run
from orf_ir.io.qrels import Qrels
from orf_ir.messages import InputError
from orf_ir.threads import cached

R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class JudgedPool:
    pool: Pool
    qrels: Qrels  # of the pool's queries alone, in their order
    _memos: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, pool: Pool, qrels: Qrels) -> "JudgedPool":
        return cls(pool, qrels.at(qrels.places_of(pool.qids)))

    def memo(self, compute: Callable[["JudgedPool"], R]) -> R:
        """Cross-validation fits on each pool many times."""
        if compute not in self._memos:
            self._memos[compute] = compute(self)
        return self._memos[compute]

    @property
    def labels(self) -> Floats:
        """For each document; NaN if it is unjudged."""
        return self.memo(_labels)


def _labels(judged: JudgedPool) -> Floats:
    pool = judged.pool
    return judged.qrels.labels_of(
        pool.qids, pool.query, pool.docnos_at(np.arange(pool.n_documents))
    )


@dataclass(frozen=True, eq=False)
class Training:
    """All that a method may learn from."""

    pools: Sequence[JudgedPool]
    min_label: int = 1  # the lowest label that counts as relevant

    @property
    def n_runs(self) -> int:
        return self.pools[0].pool.n_runs

    @property
    def n_queries(self) -> int:
        return sum(len(judged.qrels) for judged in self.pools)

    def found(self) -> Ints:
        """For each query, the relevant documents that some run lists."""
        relevant = ((judged.pool, judged.labels >= self.min_label) for judged in self.pools)
        return np.concatenate(
            [np.bincount(pool.query[hit], minlength=len(pool.sizes)) for pool, hit in relevant]
        )

    def hits(self) -> Iterator[tuple[Pool, Floats]]:
        """Each pool, with 1 for each entry that is relevant. Tied entries share their hits."""
        for judged in self.pools:
            pool = judged.pool
            yield (
                pool,
                pool.shared_in_ties(
                    (judged.labels[pool.document] >= self.min_label).astype(np.float64)
                ),
            )

    def average_precisions(self) -> Floats:
        """Each run's mean AP."""
        total = np.zeros(self.n_runs)
        for judged, (pool, hits) in zip(self.pools, self.hits(), strict=True):
            places, relevant = pool.places, judged.qrels.n_relevant(self.min_label)
            found = np.cumsum(hits)
            found = np.round(found - (found - hits)[np.arange(len(hits)) - places], 6)
            total += (
                pool.per_ranking(np.add, hits * found / (places + 1)) / np.maximum(relevant, 1)
            ).sum(axis=1)
        return total / self.n_queries


@dataclass(frozen=True)
class Tabled(Method):
    """A method that learns a row of numbers for each run."""

    table: Any = per_run(learned=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if type(self.table) is tuple and (len(set(map(len, self.table))) != 1 or not self.table[0]):
            raise InputError(f"{self.name}: the rows of its table must all have one length")

    def fit_table(self, training: Training) -> Floats:
        raise NotImplementedError

    def look_up(self, pool: Pool, cells: Ints) -> Floats:
        table = self.table_array
        return np.where(
            cells < table.shape[1], table[pool.run, np.minimum(cells, table.shape[1] - 1)], 0
        )

    @cached
    def table_array(self) -> Floats:
        return np.array(self.table, np.float64)
