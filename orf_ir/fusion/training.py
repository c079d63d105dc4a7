"""Candidates with their labels, and the methods that learn a table from them."""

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

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class JudgedPool:
    """A batch of queries' candidates, with the qrels of those queries alone and in their order."""

    pool: Pool
    qrels: Qrels
    _remembered: dict[object, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, pool: Pool, qrels: Qrels) -> "JudgedPool":
        return cls(pool, qrels.at(qrels.places_of(pool.qids)))

    def remember(self, key: object, compute: Callable[[], Result]) -> Result:
        """Compute something only once, since cross-validation fits on each pool many times."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]

    @cached
    def labels(self) -> Floats:
        """Each document's label, or NaN if it is unjudged."""
        pool = self.pool
        docnos = pool.docnos_at(np.arange(pool.n_documents))
        return self.qrels.labels_of(pool.qids, pool.query, docnos)


@dataclass(frozen=True, eq=False)
class Training:
    """All that a method may learn from.

    Attributes:
        pools: the training queries.
        min_label: the lowest label that counts as relevant.
        prior: the runs' weights before any label is seen, which sum to 1. None means equal ones.
    """

    pools: Sequence[JudgedPool]
    min_label: int = 1
    prior: Floats | None = None

    @property
    def n_runs(self) -> int:
        return self.pools[0].pool.n_runs

    @property
    def n_queries(self) -> int:
        return sum(len(judged.qrels) for judged in self.pools)

    def relevant_candidates(self) -> Ints:
        """For each query, the number of relevant documents that some run lists."""
        counts = []
        for judged in self.pools:
            relevant = judged.labels >= self.min_label
            counts.append(np.bincount(judged.pool.query[relevant], minlength=len(judged.qrels)))
        return np.concatenate(counts)

    def hits(self) -> Iterator[tuple[Pool, Floats]]:
        """Each pool, with 1 for each entry that is relevant. Tied entries share their hits."""
        for judged in self.pools:
            pool = judged.pool
            relevant = judged.labels[pool.document] >= self.min_label
            yield pool, pool.shared_in_ties(relevant.astype(np.float64))

    def average_precisions(self) -> Floats:
        """Each run's mean average precision."""
        totals = np.zeros(self.n_runs)
        for judged, (pool, hits) in zip(self.pools, self.hits(), strict=True):
            precisions = hits * _hits_so_far(hits, pool.places) / (pool.places + 1)
            n_relevant = np.maximum(judged.qrels.n_relevant(self.min_label), 1)
            totals += (pool.per_ranking(np.add, precisions) / n_relevant).sum(axis=1)
        return totals / self.n_queries


def _hits_so_far(hits: Floats, places: Ints) -> Floats:
    """For each entry, the hits of its ranking up to and including it."""
    running_total = np.cumsum(hits)
    first_of_ranking = np.arange(len(hits)) - places
    in_earlier_rankings = (running_total - hits)[first_of_ranking]
    # Rounding removes the error that the earlier rankings left in the total.
    return np.round(running_total - in_earlier_rankings, 6)


@dataclass(frozen=True)
class Tabled(Method):
    """A method that learns a row of numbers for each run."""

    table: Any = per_run(learned=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self._has_rows:
            lengths = {len(row) for row in self.table}
            if len(lengths) != 1 or 0 in lengths:
                raise InputError(f"{self.name}: the rows of its table must all have one length")

    @property
    def _has_rows(self) -> bool:
        """A table that is given by run name becomes rows when the method is bound to its runs."""
        return type(self.table) is tuple

    def fit_table(self, training: Training) -> Floats:
        """Learn the table, with a row for each run."""
        raise NotImplementedError

    def look_up(self, pool: Pool, columns: Ints) -> Floats:
        """Each entry's value in its run's row, or 0 if its column is past the table's end."""
        table = self.table_array
        last = table.shape[1] - 1
        return np.where(columns <= last, table[pool.run, np.minimum(columns, last)], 0)

    @cached
    def table_array(self) -> Floats:
        return np.array(self.table, np.float64)
