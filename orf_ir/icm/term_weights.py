"""Documents as outcomes: how much information each holds on each term.

A document holds a term to the degree `count / (count + half)`, where `half` grows with the document's length.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from orf_ir.arrays import Bools, Floats, Ints, offsets_of, spans
from orf_ir.compiled import kernel
from orf_ir.icm.queries import Query
from orf_ir.index.statistics import Statistics

BURSTINESS = 0.75
_SLOTS = 1 << 12


@dataclass(frozen=True, eq=False)
class TermWeights:
    """Some rows of a matrix of term counts."""

    counts: sparse.csr_array
    rows: Ints
    half: Floats  # for each of `rows`
    full: Floats  # for each term, its information when it is held fully
    frequency: Ints  # for each of the index's own terms, the documents that hold it

    @classmethod
    def indexed(
        cls, statistics: Statistics, rows: Ints, length_scale: float, burstiness: float
    ) -> "TermWeights":
        half, full = (
            statistics.half_counts(length_scale, statistics.lengths[rows]),
            statistics.information(burstiness),
        )
        return cls(statistics.counts, rows, half, full, statistics.document_frequency)

    @property
    def has_terms(self) -> Bools:
        return self.counts.indptr[self.rows + 1] > self.counts.indptr[self.rows]

    def shared(self, query: Query) -> Floats:
        """For each document, its information on the query's terms, weighted."""
        counts, weights = self.counts, query.weights * self.full[query.terms]
        return _shared(
            counts.indptr, counts.indices, counts.data, self.rows, self.half, query.terms, weights
        )

    def entries(self, some: Ints) -> tuple[Ints, Ints, Floats]:
        """For some documents: where each one's terms start, the terms, and how far it holds them."""
        starts = self.counts.indptr[self.rows[some]]
        sizes = self.counts.indptr[self.rows[some] + 1] - starts
        at = spans(starts, sizes)
        counts = self.counts.data[at].astype(np.float64)
        return (
            offsets_of(sizes),
            self.counts.indices[at],
            counts / (counts + self.half[some].repeat(sizes)),
        )

    def cosines(self, some: Ints) -> Floats:
        """Between some documents, with 0 on the diagonal."""
        offsets, terms, held = self.entries(some)
        return _cosines(offsets, terms, held * self.full[terms])


@kernel
def _shared(
    offsets: Ints,
    terms: Ints,
    counts: Floats,
    rows: Ints,
    half: Floats,
    wanted: Ints,
    weights: Floats,
) -> Floats:
    # A small hash table, where one as wide as the vocabulary would miss the cache.
    latest, earlier = np.full(_SLOTS, -1, np.int32), np.empty(len(wanted), np.int32)
    for at in range(len(wanted)):
        earlier[at], latest[wanted[at] & (_SLOTS - 1)] = latest[wanted[at] & (_SLOTS - 1)], at
    shared = np.zeros(len(rows))
    for place in range(len(rows)):
        own = slice(offsets[rows[place]], offsets[rows[place] + 1])
        for term, count in zip(terms[own], counts[own]):  # noqa: B905 - Numba has no strict
            at = latest[term & (_SLOTS - 1)]
            while at >= 0:
                if wanted[at] == term:
                    shared[place] += weights[at] * held(count, half[place])
                at = earlier[at]
    return shared


@kernel
def held(count: float, half: float) -> float:
    return count / (count + half)


@kernel
def _cosines(offsets: Ints, terms: Ints, values: Floats) -> Floats:
    """Each entry is chained to the earlier ones on its term, through a hash table, so that only real overlaps cost."""
    size, mask = len(offsets) - 1, 1
    while mask < 2 * len(terms):
        mask = 2 * mask + 1
    latest, earlier = np.full(mask + 1, -1, np.int32), np.empty(len(terms), np.int32)
    owner, unit = np.empty(len(terms), np.int32), np.empty(len(terms))
    cosines = np.zeros((size, size))
    for row in range(size):
        length = np.sqrt((values[offsets[row] : offsets[row + 1]] ** 2).sum())
        for entry in range(offsets[row], offsets[row + 1]):
            owner[entry], unit[entry] = row, values[entry] / length if length > 0 else 0
            slot = (terms[entry] * 40503) & mask
            while latest[slot] >= 0 and terms[latest[slot]] != terms[entry]:
                slot = (slot + 1) & mask
            other = earlier[entry] = latest[slot]
            latest[slot] = entry
            while other >= 0:
                cosines[row, owner[other]] += unit[entry] * unit[other]
                other = earlier[other]
    return cosines + cosines.T
