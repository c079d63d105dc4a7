"""ICM over a whole collection, through the postings."""

from dataclasses import dataclass

import numpy as np

from orf_ir.arrays import Floats, Ints
from orf_ir.compiled import kernel
from orf_ir.text.feedback import Feedback, best
from orf_ir.text.outcomes import Outcomes, held
from orf_ir.text.queries import Query
from orf_ir.text.scoring import ICM
from orf_ir.text.statistics import Postings, Statistics

_BLOCK = 1 << 13  # documents whose scores fit the processor's nearest caches


@dataclass(frozen=True, eq=False)
class _Collection(Outcomes):
    """Every document. Sums run through the terms in the same order as `Outcomes.shared`'s, and so are the same."""

    postings: Postings

    def best(self, query: Query, depth: int) -> tuple[Ints, Floats]:
        """Documents that share information with the query, in rising order: the best `depth`, and perhaps more."""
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
        half, full = statistics.half_counts(model.length_scale), statistics.information(model.burstiness)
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
    starts: Ints, documents: Ints, counts: Floats, half: Floats, terms: Ints, weights: Floats, depth: int
) -> tuple[Ints, Floats]:
    cursors, block = starts[terms], np.zeros(_BLOCK)
    room = min(2 * depth, len(half)) + _BLOCK
    rows, scores = np.empty(room, np.int64), np.empty(room)
    found, floor = 0, np.nextafter(0.0, 1.0)
    for first in range(0, len(half), _BLOCK):
        touched = False
        for place in range(len(terms)):
            # Unsigned positions spare Numba its test for negative ones.
            at, stop, weight = np.uint64(cursors[place]), np.uint64(starts[terms[place] + 1]), weights[place]
            while at < stop and documents[at] < first + _BLOCK:
                document = np.uint64(documents[at])
                block[document - np.uint64(first)] += weight * held(counts[at], half[document])
                at += np.uint64(1)
                touched = True
            cursors[place] = at
        if not touched:
            continue
        for offset in range(_BLOCK):
            if block[offset] >= floor:
                rows[found], scores[found] = first + offset, block[offset]
                found += 1
        block[:] = 0
        if found > 2 * depth:
            floor = np.partition(scores[:found], found - depth)[found - depth]
            kept = np.flatnonzero(scores[:found] >= floor)
            found = len(kept)
            rows[:found], scores[:found] = rows[kept], scores[kept]
        if found + _BLOCK > len(rows):  # a large tie
            rows, scores = np.concatenate((rows, rows)), np.concatenate((scores, scores))
    return rows[:found], scores[:found]
