"""The documents that any run lists for a query, and where each run puts them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from orf_ir.arrays import (
    Bools,
    Floats,
    Ints,
    Texts,
    number_groups,
    number_texts,
    offsets_of,
    sorted_rows,
    starts_group,
    take,
    text_keys,
    to_numpy,
)
from orf_ir.information.rankings import Rankings
from orf_ir.ordering import Ranked, best_first, rank_order
from orf_ir.trec.store import Batch


@dataclass(frozen=True, eq=False)
class Pool(Rankings):
    """A batch of queries, each with the union of the runs' documents: what a `Method` scores.

    A *ranking* is one run's list for one query, and an *entry* is one place in a ranking. A method is a whole-array
    expression over entries: `ranks`, `scores`, `min_max`, `run` and `document` each hold one value for every entry.
    `sum` adds entries up by document, and `spread` gives each entry a value of its ranking.

    Attributes:
        qids: the queries' ids.
        sizes: for each query, its number of documents. Documents are numbered query by query.
        depths: runs × queries, the length of each ranking.
        document: for each entry, its document's number.
        scores: for each entry, its score; higher is better.
    """

    qids: Texts
    row_docnos: Texts  # for each row of the batch
    rows: Ints  # for each document, one of its rows
    distances: Bools  # for each run: its scores were negated
    repeats: Ints  # for each run: rows dropped because they listed a document again
    in_docno_order: bool  # documents are numbered by falling docno, which is the order of ties

    def docnos_at(self, documents: Ints) -> Texts:
        """The ids of documents, given their numbers."""
        return take(self.row_docnos, self.rows[documents])

    def entry_order(self, keys: Sequence[Floats], depth: int | None) -> Ints:
        """Each ranking's entries by descending keys, then by docno; at most `depth` of each."""
        ranking = np.arange(self.depths.size).repeat(self.depths.ravel())
        return rank_order(ranking, keys, lambda entries: self.docnos_at(self.document[entries]), depth)

    def only_run(self, order: Ints, depth: int | None) -> Ranked:
        """The rankings of a pool of one run, given its `entry_order`."""
        sizes = self.sizes if depth is None else np.minimum(self.sizes, min(depth, self.n_documents))
        return Ranked(self.qids, sizes, self.docnos_at(self.document[order]), self.scores[order])


def build_pool(batch: Batch, *, as_given: bool = False) -> Pool:
    """With `as_given`, distances are not turned round."""
    ranking, scores, ranks, depths = batch.ranking, batch.scores, batch.ranks, batch.depths
    if not as_given and np.count_nonzero(batch.distances):
        scores = np.where(batch.distances[ranking // len(batch.qids)], -scores, scores)
    # In most runs every score is below the one before it, which leaves nothing to sort and no ties.
    starts_tie = np.empty(len(scores), np.bool_)
    starts_tie[:1], starts_tie[1:] = True, (scores[1:] < scores[:-1]) | (ranking[1:] != ranking[:-1])
    plain = np.count_nonzero(starts_tie) == len(scores) and not np.count_nonzero(ranking[1:] < ranking[:-1])
    if (order := None if plain else _run_order(ranking, scores, ranks)) is not None:
        ranking, scores, ranks = ranking[order], scores[order], ranks[order]
    keys = text_keys(batch.docnos) if len(batch.qids) == 1 else None
    document, sizes, rows, repeated = _number_documents(batch, keys, order, ranking)
    repeats = np.zeros(len(depths), np.int64)
    if len(repeated):
        dropped = np.bincount(ranking[repeated], minlength=depths.size).reshape(depths.shape)
        kept, depths, repeats = np.delete(np.arange(len(document)), repeated), depths - dropped, dropped.sum(axis=1)
        ranking, scores, ranks, document = ranking[kept], scores[kept], ranks[kept], document[kept]
    return Pool(
        sizes=sizes,
        depths=depths,
        document=document,
        scores=scores,
        starts_tie=starts_tie[: len(scores)] if plain else starts_group(ranking, scores, ranks),
        qids=batch.qids,
        row_docnos=batch.docnos,
        rows=rows if order is None else order[rows],
        distances=batch.distances,
        repeats=repeats,
        in_docno_order=keys is not None,
    )


def _number_documents(
    batch: Batch, keys: Ints | None, order: Ints | None, ranking: Ints
) -> tuple[Ints, Ints, Ints, Ints]:
    """Each entry's document, each query's size, an entry of each document, and the entries that repeat a better one."""
    n_runs, n_queries = batch.depths.shape
    word: Ints
    if n_queries == 1:  # here the words are the documents, which spares a live query the sort below
        if keys is None:
            word = to_numpy(batch.docnos.dictionary_encode().indices).astype(np.int64)
        else:
            falling, word = keys.argsort()[::-1], np.empty(len(keys), np.int64)
            word[falling] = number_groups(starts_group(keys[falling]))
        word, size = word if order is None else word[order], int(word[word.argmax()]) + 1
        if n_runs * size <= 8 * len(word) and np.count_nonzero(np.bincount(ranking * size + word)) == len(word):
            rows = np.empty(size, np.int64)
            rows[word] = np.arange(len(word))
            return word, np.array([size]), rows, rows[:0]
    else:
        word = number_texts(batch.docnos, 63 - len(ranking).bit_length() - n_queries.bit_length())
        word = word if order is None else word[order]
    # Sorting by (query, word) brings each document's entries together, run by run, best first.
    pairs = np.tile(np.arange(n_queries) << int(word.max()).bit_length(), n_runs).repeat(batch.depths.ravel())
    pairs |= word
    entries, pairs = sorted_rows(pairs)
    starts_document = starts_group(pairs)
    document = np.empty(len(entries), np.int64)
    document[entries] = number_groups(starts_document)
    firsts = np.flatnonzero(starts_document)
    sizes = np.diff(np.searchsorted(firsts, offsets_of(batch.depths.sum(axis=0))))
    return document, sizes, entries[firsts], entries[~(starts_document | starts_group(ranking[entries]))]


def _run_order(ranking: Ints, scores: Floats, ranks: Floats) -> Ints | None:
    """Rows by ranking, then score, then the rank column. None if they are in that order already, as most are."""
    order = None
    if np.count_nonzero(ranking[1:] < ranking[:-1]):
        order = np.argsort(ranking, kind="stable")
        ranking, scores, ranks = ranking[order], scores[order], ranks[order]
    misplaced = (scores[1:] > scores[:-1]) | ((scores[1:] == scores[:-1]) & (ranks[1:] < ranks[:-1]))
    misplaced &= ranking[1:] == ranking[:-1]
    if not np.count_nonzero(misplaced):
        return order
    rows = np.flatnonzero(np.bincount(ranking[1:][misplaced], minlength=ranking[-1] + 1)[ranking])
    by_rank = rows[best_first(ranking[rows], -ranks[rows])] if ranks.any() else rows
    order = np.arange(len(ranking)) if order is None else order
    order[rows] = order[by_rank[best_first(ranking[by_rank], scores[by_rank])]]
    return order
