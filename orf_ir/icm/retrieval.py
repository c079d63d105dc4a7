"""ICM over a whole collection, through the postings."""

from dataclasses import dataclass

import numpy as np

from orf_ir.arrays import Floats, Ints
from orf_ir.compiled import kernel
from orf_ir.icm.feedback import Feedback, best
from orf_ir.icm.queries import Query
from orf_ir.icm.scoring import ICM
from orf_ir.icm.term_weights import TermWeights, held
from orf_ir.index.statistics import Postings, Statistics

_BLOCK = 1 << 13  # documents whose scores fit the processor's nearest caches


@dataclass(frozen=True, eq=False)
class _Collection(TermWeights):
    """Every document. Sums run through the terms in the same order as `TermWeights.shared`'s, and so are the same."""

    postings: Postings

    def best(self, query: Query, depth: int) -> tuple[Ints, Floats]:
        """Documents that share information with the query: the best `depth`, and perhaps more."""
        terms = query.terms[query.terms < len(self.frequency)]
        weights = query.weights[: len(terms)] * self.full[terms]
        return _search(*self.postings, self.half, terms, weights, min(depth, len(self.half)))

    def shared(self, query: Query) -> Floats:
        rows, values = self.best(query, len(self.half))
        shared = np.zeros(len(self.half))
        shared[rows] = values
        return shared


class Search:
    def __init__(self, statistics: Statistics, model: ICM, feedback: Feedback) -> None:
        half, full = (
            statistics.half_counts(model.length_scale),
            statistics.information(model.burstiness),
        )
        rows = np.arange(len(half) if feedback.feedback or feedback.smoothing else 0)
        self._documents = _Collection(
            statistics.counts, rows, half, full, statistics.document_frequency, statistics.postings
        )
        self._feedback = feedback

    def __call__(self, query: Query, depth: int) -> tuple[Ints, Floats]:
        """Rows and scores of the best `depth` documents, and of all that tie with them."""
        if not len(self._documents.rows):
            rows, scores = self._documents.best(query, depth)
        else:
            first = self._documents.shared(query)
            scores = self._feedback.rescore(first, self._documents, None)
            rows = np.flatnonzero((first > 0) | (scores > scores.min()))
            scores = scores[rows]
        kept = best(scores, depth, with_ties=True)
        return rows[kept], scores[kept]


@kernel
def _search(
    starts: Ints,
    documents: Ints,
    counts: Floats,
    half: Floats,
    terms: Ints,
    weights: Floats,
    depth: int,
) -> tuple[Ints, Floats]:
    """Block by block. As in MaxScore (Turtle and Flood, 1995), terms that together cannot reach the floor, the
    `depth`-th best score so far, bring no candidates. Unsigned positions spare Numba its test for negative ones.
    """
    by_weight, reach = np.argsort(weights), np.empty(len(terms))
    reach[by_weight] = np.cumsum(weights[by_weight]) * (1 + 1e-9)
    cursors, stops = starts[terms], starts[terms]
    block, is_candidate, candidates = (
        np.zeros(_BLOCK),
        np.zeros(_BLOCK, np.bool_),
        np.empty(_BLOCK + 1, np.uint16),
    )
    limit, found, floor = min(2 * depth, len(half)), 0, np.nextafter(0.0, 1.0)
    rows, scores = np.empty(limit + _BLOCK + 1, np.int64), np.empty(limit + _BLOCK + 1)
    for first in range(0, len(half), _BLOCK):
        n_candidates = 0
        for place in range(len(terms)):
            at = cursors[place] = stops[place]
            stops[place] += np.searchsorted(
                documents[at : min(at + _BLOCK, starts[terms[place] + 1])], first + _BLOCK
            )
            if reach[place] >= floor:
                for document in documents[at : stops[place]]:
                    candidates[np.uint64(n_candidates)] = offset = document & (_BLOCK - 1)
                    n_candidates += not is_candidate[offset]
                    is_candidate[offset] = True
        for place in range(len(terms) if n_candidates else 0):
            some, weight = slice(cursors[place], stops[place]), weights[place]
            for document, count in zip(documents[some], counts[some]):  # noqa: B905 - Numba has no strict
                if is_candidate[document & (_BLOCK - 1)]:
                    block[document & (_BLOCK - 1)] += weight * held(
                        count, half[np.uint64(document)]
                    )
        for candidate in candidates[:n_candidates]:
            rows[found], scores[found] = first + candidate, block[candidate]
            found += block[candidate] >= floor
            block[candidate], is_candidate[candidate] = 0, False
        if found > limit:
            floor, before, found = _kth_largest(scores[:found].copy(), depth), found, 0
            for row in range(before):
                rows[found], scores[found] = rows[row], scores[row]
                found += scores[row] >= floor
            if 2 * found > limit + depth:  # a large tie needs more room
                limit = 2 * found
                room = np.empty(limit + _BLOCK + 1 - found, np.int64)
                rows, scores = (
                    np.append(rows[:found], room),
                    np.append(scores[:found], room.view(np.float64)),
                )
    return rows[:found], scores[:found]


@kernel
def _kth_largest(values: Floats, k: int) -> float:
    """Quickselect without branches, which overwrites the values. Numba's own is slow where many are equal."""
    size = len(values)
    while True:
        pivot, above, equal = values[size // 2], 0, 0
        for at in range(size):
            above += values[at] > pivot
            equal += values[at] == pivot
        if above < k <= above + equal:
            return pivot
        higher, kept = k <= above, 0
        for at in range(size):
            values[kept] = value = values[at]
            kept += (value > pivot) if higher else (value < pivot)
        size, k = kept, k if higher else k - above - equal
