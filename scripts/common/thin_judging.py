"""Campaigns in which only a share of the depth-10 pool is judged, and the truth to compare with."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from orf_ir.arrays import Bools, Ints, find_pairs, places_among, take
from orf_ir.evaluation.estimation.estimates import pool_of_runs
from orf_ir.evaluation.estimation.partial_pool import PartialPool
from orf_ir.evaluation.measures import parse_measures
from orf_ir.evaluation.measuring import trec_eval_rankings
from orf_ir.evaluation.pooling import choose_among
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.store import RunSet
from orf_ir.ordering import Ranked
from scripts.common.run_sets import run_sets

DEPTH = 10
TEN_SETS = (
    "trec-dl19-official",
    "trec-robust03",
    "trec2-adhoc",
    "clef-ehealth2016-t2",
    "dl19-firststage",
    "dl21-firststage",
    "dl19-neural",
    "covid-firststage",
    "codec-document",
    "news-firststage",
)

# The first two are the goals of `pool --budget`.
Choice = Literal["compare", "relevant", "shallowest", "random"]


@dataclass
class Campaign:
    """Runs whose whole depth-10 pool has labels.

    Attributes:
        least_relevant: the least label that binary measures count as relevant.
        pool: the pool, in which what the real campaign did not judge has the label 0.
    """

    name: str
    runs: RunSet
    least_relevant: int
    pool: PartialPool
    _orders: dict[tuple[Choice, int], Ints] = field(default_factory=dict)

    @cached_property
    def rankings(self) -> list[list[Ranked]]:
        """Each run's rankings to depth 1000, as `Evaluator.per_query` takes them."""
        return [trec_eval_rankings(run, 1000)[0] for run in self.runs.runs]

    @property
    def whole_qrels(self) -> Qrels:
        return self._qrels_of(self.pool.judged)

    def thin_qrels(self, choice: Choice, share: float, seed: int = 0) -> Qrels:
        """The labels of this share of the pool. A topic that has none of them is missing."""
        return self._qrels_of(self.thin_pool(choice, share, seed).judged)

    def thin_pool(self, choice: Choice, share: float, seed: int = 0) -> PartialPool:
        """The pool with only this share judged."""
        if (choice, seed) not in self._orders:
            self._orders[choice, seed] = self._order(choice, seed)
        order = self._orders[choice, seed]
        labels = self.pool.labels.copy()
        labels[order[round(share * len(order)) :]] = np.nan
        return replace(self.pool, labels=labels)

    def _order(self, choice: Choice, seed: int) -> Ints:
        """The pool's documents, in the order in which they are judged."""
        pool = self.pool
        if choice == "compare" or choice == "relevant":
            chosen = choose_among(self.runs, DEPTH, None, choice, seed)
            topic = places_among(chosen.qids, pool.qids)
            documents = find_pairs(topic, chosen.docnos, pool.topic, pool.docnos)
            # `pool` turns a run of distances round, so the two pools can differ.
            never_chosen = np.setdiff1d(np.arange(len(pool.labels)), documents)
            return np.append(documents[documents >= 0], never_chosen)
        chance = np.random.default_rng(seed).random(len(pool.labels))
        return np.argsort(pool.best_ranks + chance if choice == "shallowest" else chance)

    def _qrels_of(self, judged: Bools) -> Qrels:
        pool = self.pool
        sizes = np.bincount(pool.topic, minlength=len(pool.qids))
        return Qrels(pool.qids, sizes, pool.docnos, pool.labels).where(judged)


def campaigns(names: Iterable[str] = TEN_SETS) -> Iterator[Campaign]:
    """These sets of ORF_IR_DATA, on their judged topics."""
    measure = parse_measures(f"nDCG@{DEPTH}")[0]
    for one in run_sets(names):
        found = pool_of_runs(one.runs, one.qrels.qids, one.qrels, measure)
        rows = np.flatnonzero(found.pooled)
        pool = replace(
            found,
            topic=found.topic[rows],
            docnos=take(found.docnos, rows),
            ranks=found.ranks[rows],
            labels=np.nan_to_num(found.labels[rows]),
        )
        yield Campaign(one.name, one.runs, one.least_relevant, pool)
