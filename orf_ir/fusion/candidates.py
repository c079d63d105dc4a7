"""The documents that any run lists for a query, and where each run puts them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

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
from orf_ir.io.runs.store import Batch
from orf_ir.ordering import Ranked, best_first, break_ties, rank_order

_TABLE_CELLS = 8  # for each entry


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
        return rank_order(
            ranking, keys, lambda entries: self.docnos_at(self.document[entries]), depth
        )

    def trec_eval_order(self, depth: int | None) -> Ints:
        """The same by float32 score alone, as trec_eval reads a run."""
        with np.errstate(over="ignore"):
            return self.entry_order([self.scores.astype(np.float32)], depth)

    def sizes_within(self, depth: int | None) -> Ints:
        return self.sizes if depth is None else np.minimum(self.sizes, min(depth, self.n_documents))

    def only_run(self, order: Ints, depth: int | None) -> Ranked:
        """The rankings of a pool of one run, given its `entry_order`."""
        return Ranked(
            self.qids,
            self.sizes_within(depth),
            self.docnos_at(self.document[order]),
            self.scores[order],
        )


def build_pool(batch: Batch, *, as_given: bool = False) -> Pool:
    """With `as_given`, distances are not turned round."""
    ranking, scores, depths = batch.ranking, batch.scores, batch.depths
    if not as_given and np.count_nonzero(batch.distances):
        scores = np.where(batch.distances[ranking // len(batch.qids)], -scores, scores)
    order, starts_tie = _run_order(ranking, scores, batch.ranks)
    if order is not None:
        ranking, scores = ranking[order], scores[order]
    keys = text_keys(batch.docnos) if len(batch.qids) == 1 else None
    document, sizes, rows, repeated = _number_documents(batch, keys, order, ranking)
    repeats = np.zeros(len(depths), np.int64)
    if len(repeated):
        dropped = np.bincount(ranking[repeated], minlength=depths.size).reshape(depths.shape)
        kept, depths, repeats = (
            np.delete(np.arange(len(document)), repeated),
            depths - dropped,
            dropped.sum(axis=1),
        )
        scores, document, starts_tie = (
            scores[kept],
            document[kept],
            starts_group(number_groups(starts_tie)[kept]),
        )
    return Pool(
        sizes=sizes,
        depths=depths,
        document=document,
        scores=scores,
        starts_tie=starts_tie,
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
    if keys is not None:
        falling, word = keys.argsort()[::-1], np.empty(len(keys), np.int64)
        word[falling] = number_groups(starts_group(keys[falling]))
    elif n_queries == 1:
        word = to_numpy(pc.dictionary_encode(batch.docnos).indices).astype(np.int64)
    else:
        word = number_texts(batch.docnos, 63 - len(ranking).bit_length() - n_queries.bit_length())
    word, n_words = word if order is None else word[order], int(word[word.argmax()]) + 1
    if n_queries > 1:
        word = word + np.tile(np.arange(n_queries) * n_words, n_runs).repeat(batch.depths.ravel())
    if n_queries * n_words <= _TABLE_CELLS * len(word) and (
        numbered := _by_table(word, n_words, batch.depths)
    ):
        return numbered
    # Sorting by (query, word) brings each document's entries together, run by run, best first.
    entries, pairs = sorted_rows(word)
    starts_document = starts_group(pairs)
    document = np.empty(len(entries), np.int64)
    document[entries] = number_groups(starts_document)
    firsts = np.flatnonzero(starts_document)
    sizes = np.diff(np.searchsorted(firsts, offsets_of(batch.depths.sum(axis=0))))
    return (
        document,
        sizes,
        entries[firsts],
        entries[~(starts_document | starts_group(ranking[entries]))],
    )


def _by_table(pairs: Ints, n_words: int, depths: Ints) -> tuple[Ints, Ints, Ints, Ints] | None:
    """The same in half the time, where a table of queries × words is small. None if a run repeats a document."""
    document, sizes, entries = pairs, np.array([n_words]), np.arange(len(pairs))
    if depths.shape[1] > 1:
        used = np.zeros(depths.shape[1] * n_words, np.bool_)
        used[pairs] = True
        cells, numbers = np.flatnonzero(used), np.empty(len(used), np.int32)
        numbers[cells] = entries[: len(cells)]
        document, sizes = (
            numbers[pairs].astype(np.int64),
            np.diff(cells.searchsorted(range(0, len(used) + 1, n_words))),
        )
    rows, start = np.empty(sum(sizes.tolist()), np.int64), 0
    for size in map(sum, depths.tolist()):
        own, start = slice(start, start + size), start + size
        rows[document[own]] = entries[own]
        if np.count_nonzero(rows[document[own]] != entries[own]):
            return None
    return document, sizes, rows, rows[:0]


def _run_order(ranking: Ints, scores: Floats, ranks: Floats) -> tuple[Ints | None, Bools]:
    """Rows by ranking, then score, then the rank column, or None if they are so already; and where ties start."""
    order = None
    if np.count_nonzero(ranking[1:] < ranking[:-1]):
        order = np.argsort(ranking, kind="stable")
        ranking, scores = ranking[order], scores[order]
    starts = starts_group(ranking)
    if np.count_nonzero(rising := (scores[1:] > scores[:-1]) > starts[1:]):
        rows = np.flatnonzero(np.bincount(ranking[1:][rising], minlength=ranking[-1] + 1)[ranking])
        moved = np.arange(len(ranking))
        moved[rows] = rows[best_first(ranking[rows], scores[rows])]
        order, scores = moved if order is None else order[moved], scores[moved]
    starts[1:] |= scores[1:] != scores[:-1]
    if np.count_nonzero(starts) < len(starts) and ranks.any():
        order = np.arange(len(ranking)) if order is None else order
        break_ties(order, starts, [-ranks], None)
    return order, starts
