"""Fusing and reranking one live query, with no store, no threads and no pandas."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orf_ir.arrays import Floats
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import best_documents, fuse_pools
from orf_ir.fusion.hits import LiveHits
from orf_ir.fusion.method import Method
from orf_ir.fusion.reranking import Reranking, note_unscored
from orf_ir.io.parsing.rows import id_text, listed_numbers
from orf_ir.messages import InputError, count
from orf_ir.ordering import strictly_falling
from orf_ir.type_aliases import Scores

# It gets the ids as the user gave them, so their type is the user's own.
Reranker: TypeAlias = Callable[[list[Any]], ArrayLike | Scores]


class LiveRanking(NamedTuple):
    """One query's documents, best first."""

    ids: NDArray[np.object_]
    scores: Floats

    def pairs(self) -> list[tuple[object, float]]:
        return list(zip(self.ids.tolist(), self.scores.data, strict=True))


def fuse_hits(hits: LiveHits, method: Method, depth: int | None) -> LiveRanking:
    def rank(pool: Pool, ready: Method) -> LiveRanking:
        order, values = best_documents(pool, ready, depth)
        ids = np.fromiter(hits.ids, object, len(hits.ids))
        return LiveRanking(ids[pool.rows[order]], strictly_falling(None, values))

    (ranking,) = fuse_pools(hits.runs, method, rank)
    return ranking


def rerank_hits(ranking: LiveRanking, reranker: Reranker, reranking: Reranking) -> LiveRanking:
    asked = ranking.ids[: reranking.budget].tolist()
    answer = reranker(list(asked))
    if isinstance(answer, Mapping):
        reranked = _scores_by_id(answer, asked)
    else:
        reranked = _scores_in_order(answer, asked)
    if np.isnan(reranked).any():
        docno = asked[np.isnan(reranked).argmax()]
        raise InputError(f"the reranker's score for document {docno!r} is not a number")
    order, values = reranking.merge(ranking.scores, reranked)
    return LiveRanking(ranking.ids[order], strictly_falling(None, values))


def _scores_by_id(answer: Scores, asked: Sequence[object]) -> Floats:
    by_text = {id_text(docno): score for docno, score in answer.items()}
    docnos = [id_text(docno) for docno in asked]
    unknown = by_text.keys() - set(docnos)
    if unknown:
        raise InputError(f"the reranker scored document {min(unknown)!r}, which it was not given")
    note_unscored(len(docnos) - len(by_text), len(docnos))
    return listed_numbers([by_text.get(docno, -np.inf) for docno in docnos])


def _scores_in_order(answer: ArrayLike, asked: Sequence[object]) -> Floats:
    try:
        scores = np.asarray(answer)
    except ValueError:  # the items differ in length
        scores = np.array([])
    if scores.dtype.kind not in "biuf" or scores.size != len(asked):
        raise InputError(
            f"the reranker got {count(len(asked), 'docno')}, and must return a score for each in"
            f" the same order, or {{docno: score}}; it returned {answer!r:.60}"
        )
    return scores.astype(np.float64).ravel()
