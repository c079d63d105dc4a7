"""A partly judged pool, as a table of documents by runs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import (
    Bools,
    Floats,
    Ints,
    Texts,
    find_pairs,
    join_texts,
    places_among,
    positions_within,
    take,
    to_arrow,
    to_numpy,
)
from orf_ir.io.qrels import Qrels
from orf_ir.ordering import Ranked

# Given a depth, this gives each run's rankings to at least that depth. With it, a caller need not
# hold the deep rankings of all the runs at once.
RankingsTo: TypeAlias = Callable[[int], Iterable[Sequence[Ranked]]]

_NO_ROWS = np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class PartialPool:
    """The documents that are in the pool or in the qrels, by topic and then by docno.

    Attributes:
        qids: the topics.
        topic: for each document, its topic's number.
        docnos: for each document, its id.
        ranks: documents × runs, from 1, and infinite where a run does not list the document.
        labels: for each document, its label, or NaN if it is unjudged.
        depth: the pool holds each run's first documents, this many.
    """

    qids: Texts
    topic: Ints
    docnos: Texts
    ranks: Floats
    labels: Floats
    depth: int

    @classmethod
    def of(
        cls, rankings_to: RankingsTo, qids: Texts, qrels: Qrels, depth: int, deepest_rank: int
    ) -> "PartialPool":
        """The pool of these topics. Ranks beyond `deepest_rank` count as not listed."""
        tops = [_Rows.of(rankings, qids, depth) for rankings in rankings_to(depth)]
        judged_topic = places_among(qrels.qids, qids)[qrels.query]
        topic, docnos = _distinct(
            np.concatenate([judged_topic, *(top.topic for top in tops)]),
            join_texts([qrels.docnos, *(top.docnos for top in tops)]),
        )

        ranks = np.full((len(topic), len(tops)), np.inf, np.float32)
        for run, rankings in enumerate(rankings_to(deepest_rank)):
            rows = _Rows.of(rankings, qids, deepest_rank)
            document = find_pairs(rows.topic, rows.docnos, topic, docnos)
            found = document >= 0
            ranks[document[found], run] = rows.rank[found]
        return cls(qids, topic, docnos, ranks, qrels.labels_of(qids, topic, docnos), depth)

    @cached_property
    def best_ranks(self) -> Floats:
        return self.ranks.min(axis=1)

    @cached_property
    def judged(self) -> Bools:
        return ~np.isnan(self.labels)

    @cached_property
    def pooled(self) -> Bools:
        return self.best_ranks <= self.depth

    @cached_property
    def holes(self) -> Bools:
        """Which documents are in the pool but unjudged."""
        return self.pooled & ~self.judged

    def judged_shares(self) -> Floats:
        """For each run, the share of its documents within the depth that are judged."""
        within_depth = self.ranks <= self.depth
        return within_depth[self.judged].sum(axis=0) / np.maximum(within_depth.sum(axis=0), 1)

    def by_topic(self, chosen: Bools) -> Iterator[Ints]:
        """For each topic, the numbers of its chosen documents."""
        documents = np.flatnonzero(chosen)
        starts = np.searchsorted(self.topic[documents], np.arange(1, len(self.qids)))
        return iter(np.split(documents, starts))


class _Rows(NamedTuple):
    """The rows of one run."""

    topic: Ints
    docnos: Texts
    rank: Ints

    @classmethod
    def of(cls, rankings: Sequence[Ranked], qids: Texts, depth: int) -> "_Rows":
        """The rows of these topics, down to this depth."""
        sizes = np.concatenate([_NO_ROWS, *(ranked.sizes for ranked in rankings)])
        topic = places_among(join_texts(ranked.qids for ranked in rankings), qids).repeat(sizes)
        rank = positions_within(sizes) + 1
        kept = np.flatnonzero((topic >= 0) & (rank <= depth))
        docnos = join_texts(ranked.docnos for ranked in rankings)
        return cls(topic[kept], take(docnos, kept), rank[kept])


def _distinct(topic: Ints, docnos: Texts) -> tuple[Ints, Texts]:
    """The distinct pairs in order, without those whose topic is -1."""
    pairs = pa.RecordBatch.from_arrays([to_arrow(topic), docnos], ["topic", "docno"])
    order = to_numpy(pc.sort_indices(pairs, [("topic", "ascending"), ("docno", "ascending")]))
    topic = topic[order]
    docnos = take(docnos, order)
    is_new = np.ones(len(topic), np.bool_)
    is_new[1:] = (topic[1:] != topic[:-1]) | to_numpy(pc.not_equal(docnos[1:], docnos[:-1]))
    kept = np.flatnonzero(is_new & (topic >= 0))
    return topic[kept], take(docnos, kept)
