"""The documents that any run lists for a query, and where each run puts them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints, Texts, number_groups, starts_group, take
from orf_ir.fusion.numbering import number_documents
from orf_ir.information.rankings import Rankings
from orf_ir.io.runs.store import Batch
from orf_ir.ordering import Ranked, best_first, break_ties, rank_order


@dataclass(frozen=True, eq=False)
class Pool(Rankings):
    """The candidates of a batch of queries: what a `Method` scores.

    A query's candidates are all the documents that any run lists for it. A *ranking* is one run's
    list for one query, and an *entry* is one place in a ranking. A method works on whole arrays:
    `ranks`, `scores`, `min_max`, `run` and `document` each hold one value for every entry. `sum`
    adds entries up by document, and `spread` gives each entry a value of its ranking.

    Attributes:
        qids: the queries' ids.
        sizes: for each query, its number of documents. Documents are numbered query by query.
        depths: runs × queries, the length of each ranking.
        document: for each entry, its document's number.
        scores: for each entry, its score; higher is better.
    """

    qids: Texts
    row_docnos: Texts  # for each row of the batch
    rows: Ints  # for each document, a row of the batch that lists it
    distances: Bools  # for each run, whether its scores were negated
    repeats: Ints  # for each run, how many rows were dropped because they listed a document again
    in_docno_order: bool  # documents are numbered by falling docno, which is the order of ties

    def docnos_at(self, documents: Ints) -> Texts:
        """Look up the ids of documents.

        Args:
            documents: the documents' numbers.

        Returns:
            Their docnos, as an Arrow array.
        """
        return take(self.row_docnos, self.rows[documents])

    def entry_order(self, keys: Sequence[Floats], depth: int | None) -> Ints:
        """Order each ranking's entries by descending keys, then by docno, and cut it at `depth`."""

        def docnos_of(entries: Ints) -> Texts:
            return self.docnos_at(self.document[entries])

        return rank_order(_ranking_of_entries(self.depths), keys, docnos_of, depth)

    def trec_eval_order(self, depth: int | None) -> Ints:
        """Order each ranking's entries as trec_eval does: by float32 score, then by docno."""
        with np.errstate(over="ignore"):
            return self.entry_order([self.scores.astype(np.float32)], depth)

    def sizes_within(self, depth: int | None) -> Ints:
        if depth is None or depth >= self.n_documents:
            return self.sizes
        return np.minimum(self.sizes, depth)

    def only_run(self, order: Ints, depth: int | None) -> Ranked:
        """Return the rankings of a pool that has one run, given its `entry_order`."""
        docnos = self.docnos_at(self.document[order])
        return Ranked(self.qids, self.sizes_within(depth), docnos, self.scores[order])


class _Entries(NamedTuple):
    """A batch's rows, ranking by ranking and best first."""

    order: Ints | None  # the row of each entry; None if no row had to move, as is usual
    scores: Floats
    starts_tie: Bools


def build_pool(batch: Batch, *, as_given: bool = False) -> Pool:
    """Join a batch's runs. Every interface gets its candidates here.

    Distances are negated, so that higher is better, unless `as_given` is set.
    """
    scores = batch.scores if as_given else _higher_as_better(batch)
    entries = _sort_rows(batch.ranking, scores, batch.ranks)
    numbering = number_documents(batch.docnos, entries.order, batch.depths)
    n_documents = sum(numbering.sizes.tolist())
    rows = np.empty(n_documents, np.int64)
    rows[numbering.document] = np.arange(len(scores)) if entries.order is None else entries.order
    pool = Pool(
        sizes=numbering.sizes,
        depths=batch.depths,
        document=numbering.document,
        scores=entries.scores,
        starts_tie=entries.starts_tie,
        qids=batch.qids,
        row_docnos=batch.docnos,
        rows=rows,
        distances=batch.distances,
        repeats=np.zeros(len(batch.depths), np.int64),
        in_docno_order=numbering.in_docno_order,
    )
    return _without_repeats(pool) if _has_repeats(pool) else pool


def _higher_as_better(batch: Batch) -> Floats:
    if not np.count_nonzero(batch.distances):
        return batch.scores
    run = batch.ranking // len(batch.qids)
    return np.where(batch.distances[run], -batch.scores, batch.scores)


def _sort_rows(ranking: Ints, scores: Floats, ranks: Floats) -> _Entries:
    """Order rows by ranking, then by falling score, then by the rank column.

    Runs mostly come in that order, so each step first looks whether it has anything to do.
    """
    order: Ints | None = None
    if np.count_nonzero(ranking[1:] < ranking[:-1]):
        order = np.argsort(ranking, kind="stable")
        ranking = ranking[order]
        scores = scores[order]

    starts_tie = _starts_tie(ranking, scores)
    if np.count_nonzero(starts_tie) == len(starts_tie):
        return _Entries(order, scores, starts_tie)  # every score is below the one before

    rises = (scores[1:] > scores[:-1]) & ~starts_tie[1:]
    if np.count_nonzero(rises):
        by_score = _sort_some_rankings(ranking, scores, unsorted=ranking[1:][rises])
        order = by_score if order is None else order[by_score]
        scores = scores[by_score]
        starts_tie = _starts_tie(ranking, scores)

    has_ties = np.count_nonzero(starts_tie) < len(starts_tie)
    if has_ties and ranks.any():
        if order is None:
            order = np.arange(len(ranking))
        break_ties(order, starts_tie, [-ranks], None)
    return _Entries(order, scores, starts_tie)


def _starts_tie(ranking: Ints, scores: Floats) -> Bools:
    """Mark each ranking's first row, and each row whose score is below the one before."""
    starts = starts_group(ranking)
    starts[1:] |= scores[1:] < scores[:-1]
    return starts


def _sort_some_rankings(ranking: Ints, scores: Floats, unsorted: Ints) -> Ints:
    """Return an order of all the rows in which only those of the `unsorted` rankings move."""
    is_unsorted = np.zeros(ranking[-1] + 1, np.bool_)
    is_unsorted[unsorted] = True
    rows = np.flatnonzero(is_unsorted[ranking])
    order = np.arange(len(ranking))
    order[rows] = rows[best_first(ranking[rows], scores[rows])]
    return order


def _has_repeats(pool: Pool) -> bool:
    """Whether some run has more entries than it has different documents."""
    start = 0
    for run_depths in pool.depths.tolist():
        n_entries = sum(run_depths)
        is_listed = np.zeros(len(pool.rows), np.bool_)
        is_listed[pool.document[start : start + n_entries]] = True
        if np.count_nonzero(is_listed) < n_entries:
            return True
        start += n_entries
    return False


def _without_repeats(pool: Pool) -> Pool:
    """Keep only the best entry of a document that a ranking lists several times."""
    _, kept = np.unique(pool.run * pool.n_documents + pool.document, return_index=True)
    kept.sort()
    ranking = _ranking_of_entries(pool.depths)[kept]
    depths = np.bincount(ranking, minlength=pool.depths.size).reshape(pool.depths.shape)
    tie = number_groups(pool.starts_tie)
    return replace(
        pool,
        depths=depths,
        document=pool.document[kept],
        scores=pool.scores[kept],
        starts_tie=starts_group(tie[kept]),
        repeats=(pool.depths - depths).sum(axis=1),
    )


def _ranking_of_entries(depths: Ints) -> Ints:
    return np.arange(depths.size).repeat(depths.ravel())
