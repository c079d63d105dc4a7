"""The documents that any run lists for a query, and where each run puts them."""

from dataclasses import dataclass

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints, Texts, number_groups, number_texts, offsets_of, starts_group, take
from orf_ir.information.rankings import Rankings
from orf_ir.ordering import best_first
from orf_ir.trec.store import RunSet


@dataclass(frozen=True, eq=False)
class Pool(Rankings):
    """A batch of queries: each is a query, each run a run and each document a document."""

    qids: Texts
    row_docnos: Texts  # for each row of the batch
    rows: Ints  # for each document, one of its rows
    distances: Bools  # for each run: its scores were negated
    repeats: Ints  # for each run: rows dropped because they listed a document again

    def docnos_at(self, documents: Ints) -> Texts:
        return take(self.row_docnos, self.rows[documents])


def build_pool(runs: RunSet, queries: range) -> Pool:
    batch = runs.batch(queries)
    distances = np.array([run.distances for run in runs.runs])
    n_runs, n_queries = len(distances), len(queries)
    ranking, scores, ranks = batch.ranking, batch.scores, batch.ranks
    if distances.any():
        scores = np.where(distances[ranking // n_queries], -scores, scores)
    row_bits = len(ranking).bit_length()
    word = number_texts(batch.docnos, 63 - row_bits - n_queries.bit_length())
    source: Ints = np.arange(len(word))
    if (order := _run_order(ranking, scores, ranks)) is not None:
        ranking, scores, ranks, word, source = ranking[order], scores[order], ranks[order], word[order], order
    depths = runs.depths[:, queries.start : queries.stop]

    # Sorting (query, word, row) as one integer brings each document's rows together, run by run, best first.
    word_bits = int(word.max()).bit_length()
    keys = np.repeat(np.tile(np.arange(n_queries) << word_bits, n_runs), depths.ravel())
    keys |= word
    keys <<= row_bits
    keys |= np.arange(len(keys))
    keys.sort()
    rows = keys & ((1 << row_bits) - 1)
    keys >>= row_bits
    starts_document = starts_group(keys)
    document = np.empty(len(rows), np.int64)
    document[rows] = number_groups(starts_document)
    firsts = np.flatnonzero(starts_document)

    repeated = rows[~(starts_document | starts_group(ranking[rows]))]
    repeats = np.bincount(ranking[repeated], minlength=depths.size).reshape(depths.shape)
    if len(repeated):
        kept = np.delete(np.arange(len(document)), repeated)
        ranking, scores, ranks, document = ranking[kept], scores[kept], ranks[kept], document[kept]
    return Pool(
        sizes=np.diff(np.searchsorted(firsts, offsets_of(depths.sum(axis=0)))),
        depths=depths - repeats,
        document=document,
        scores=scores,
        starts_tie=starts_group(ranking, scores, ranks),
        qids=batch.qids,
        row_docnos=batch.docnos,
        rows=source[rows[firsts]],
        distances=distances,
        repeats=repeats.sum(axis=1),
    )


def _run_order(ranking: Ints, scores: Floats, ranks: Floats) -> Ints | None:
    """Rows by ranking, then score, then the rank column. None if they are in that order already, as most are."""
    order = None
    if (ranking[1:] < ranking[:-1]).any():
        order = np.argsort(ranking, kind="stable")
        ranking, scores, ranks = ranking[order], scores[order], ranks[order]
    misplaced = (scores[1:] > scores[:-1]) | ((scores[1:] == scores[:-1]) & (ranks[1:] < ranks[:-1]))
    misplaced &= ranking[1:] == ranking[:-1]
    if not misplaced.any():
        return order
    rows = np.flatnonzero(np.isin(ranking, ranking[1:][misplaced], kind="table"))
    by_rank = rows[best_first(ranking[rows], -ranks[rows])]
    order = np.arange(len(ranking)) if order is None else order
    order[rows] = order[by_rank[best_first(ranking[by_rank], scores[by_rank])]]
    return order
