"""How much information each document holds on each term.

A document holds a term to the degree `count / (count + half)`, its *membership*, where `half` grows
with the document's length. The term's weight is the membership times the term's information.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from orf_ir.arrays import Bools, Floats, Ints, offsets_of, sorted_rows, spans
from orf_ir.compiled import kernel
from orf_ir.icm.queries import Query
from orf_ir.index.statistics import Statistics
from orf_ir.information.units import bits

BURSTINESS = 0.75
_SLOTS = 1 << 12


@dataclass(frozen=True, eq=False)
class TermWeights:
    """The term weights of some documents, computed on demand from a matrix of counts.

    Terms that the collection lacks are numbered after its own.

    Attributes:
        counts: documents × terms.
        rows: the rows of `counts` that these documents are.
        half: for each of `rows`, the count at which the document holds a term by half.
        full: for each of the collection's terms, its information when it is held fully.
        frequency: for each of the collection's terms, the number of documents that hold it.
        unseen: the information of a term that the collection lacks.
    """

    counts: sparse.csr_array
    rows: Ints
    half: Floats
    full: Floats
    frequency: Ints
    unseen: float = field(default=0.0, kw_only=True)

    @classmethod
    def indexed(
        cls, statistics: Statistics, rows: Ints, length_scale: float, burstiness: float
    ) -> "TermWeights":
        """The weights of some of an index's documents."""
        half = statistics.half_counts(length_scale, statistics.lengths[rows])
        return cls.under(statistics, statistics.counts, rows, half, burstiness)

    @classmethod
    def under(
        cls,
        statistics: Statistics,
        counts: sparse.csr_array,
        rows: Ints,
        half: Floats,
        burstiness: float,
    ) -> "TermWeights":
        """The weights of any counted documents, under an index's term statistics."""
        full = statistics.information(burstiness)
        # A term that the index lacks is taken to be as rare as one that it holds once.
        unseen = float(bits(1, len(statistics.docnos)))
        return cls(counts, rows, half, full, statistics.document_frequency, unseen=unseen)

    def only(self, positions: Ints) -> "TermWeights":
        """The weights of some of these documents."""
        return replace(self, rows=self.rows[positions], half=self.half[positions])

    @property
    def has_terms(self) -> Bools:
        return self.counts.indptr[self.rows + 1] > self.counts.indptr[self.rows]

    @property
    def lengths(self) -> Floats:
        """Each document's length in terms."""
        return self.counts[self.rows].sum(axis=1, dtype=np.float64)

    def information(self, terms: Ints) -> Floats:
        """Each term's information when it is held fully."""
        known = terms < len(self.full)
        if known.all():
            return self.full[terms]
        information = np.full(len(terms), self.unseen)
        information[known] = self.full[terms[known]]
        return information

    def in_one_document(self, terms: Ints) -> Bools:
        """Which of the terms the collection has in exactly one document."""
        known = terms < len(self.frequency)
        once = np.zeros(len(terms), np.bool_)
        once[known] = self.frequency[terms[known]] == 1
        return once

    def shared(self, query: Query) -> Floats:
        """For each document, the weighted sum of its information on the query's terms."""
        weights = query.weights * self.information(query.terms)
        counts = self.counts
        return _shared(
            counts.indptr, counts.indices, counts.data, self.rows, self.half, query.terms, weights
        )

    def entries(self, positions: Ints) -> tuple[Ints, Ints, Floats]:
        """For some documents: where each one's terms start, the terms, and their memberships."""
        rows = self.rows[positions]
        starts = self.counts.indptr[rows]
        sizes = self.counts.indptr[rows + 1] - starts
        cells = spans(starts, sizes)
        counts = self.counts.data[cells].astype(np.float64)
        membership = counts / (counts + self.half[positions].repeat(sizes))
        return offsets_of(sizes), self.counts.indices[cells], membership

    def cosines(self, positions: Ints) -> Floats:
        """The cosine of each pair of some of the documents, in float32, with 0 on the diagonal."""
        offsets, terms, membership = self.entries(positions)
        weights = membership * self.information(terms)
        document = np.arange(len(positions), dtype=np.uint32).repeat(np.diff(offsets))
        lengths = np.sqrt(np.bincount(document, weights * weights, len(positions)))
        lengths[lengths == 0] = 1
        weights /= lengths[document]
        by_term, sorted_terms = sorted_rows(terms.astype(np.int64))
        lower = _inner_products(sorted_terms, document[by_term], weights[by_term], len(positions))
        return (lower + lower.T).astype(np.float32)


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
def _inner_products(terms: Ints, documents: Ints, weights: Floats, size: int) -> Floats:
    """Each document's inner product with each earlier one, from entries that are sorted by term."""
    products = np.zeros((size, size))
    first = 0
    for entry in range(len(terms)):
        if terms[entry] != terms[first]:
            first = entry
        for earlier in range(first, entry):
            products[documents[entry], documents[earlier]] += weights[entry] * weights[earlier]
    return products
