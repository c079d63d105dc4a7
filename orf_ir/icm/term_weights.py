"""How much information each document holds on each term.

A document holds a term to the degree `count / (count + half)`, its *membership*, where `half` grows
with the document's length. The term's weight is the membership times the term's information.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from orf_ir.arrays import Bools, Floats, Ints, sorted_rows
from orf_ir.compiled import kernel
from orf_ir.icm.queries import Query
from orf_ir.index.statistics import Statistics
from orf_ir.information.units import bits

BURSTINESS = 0.75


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
        unseen_once: those of the terms that it lacks which just one of these documents holds.
    """

    counts: sparse.csr_array
    rows: Ints
    half: Floats
    full: Floats
    frequency: Ints
    unseen: float = field(default=0.0, kw_only=True)
    unseen_once: Sequence[int] = field(default=(), kw_only=True)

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
        if terms.max(initial=0) < len(self.full):
            return self.full.take(terms)
        known = terms < len(self.full)
        information = np.full(len(terms), self.unseen)
        information[known] = self.full[terms[known]]
        return information

    def in_one_document(self, terms: Ints) -> Bools:
        """Which of the terms only one document holds."""
        known = terms < len(self.frequency)
        once = np.isin(terms, self.unseen_once) if self.unseen_once else np.zeros_like(known)
        once[known] = self.frequency[terms[known]] == 1
        return once

    def shared(self, query: Query) -> Floats:
        """For each document, the weighted sum of its information on the query's terms."""
        if not len(query.terms):
            return np.zeros(len(self.rows))
        weights = query.weights * self.information(query.terms)
        term_at, weight_at = _term_table(query.terms, weights)
        return _shared(*self._matrix, self.rows, self.half, term_at, weight_at)

    def entries(self, positions: Ints) -> tuple[Ints, Ints, Floats]:
        """For some documents: where each one's terms start, the terms, and their memberships."""
        return _entries(*self._matrix, self.rows[positions], self.half[positions])

    def cosines(self, positions: Ints) -> Floats:
        """The cosine of each pair of some of the documents, in float32, with 0 on the diagonal."""
        offsets, terms, membership = self.entries(positions)
        documents, weights = _unit_entries(offsets, membership * self.information(terms))
        by_term, sorted_terms = sorted_rows(terms)
        products = _inner_products(
            sorted_terms, documents.take(by_term), weights.take(by_term), len(positions)
        )
        lower = products.astype(np.float32)
        return lower + lower.T

    @property
    def _matrix(self) -> tuple[Ints, Ints, Floats]:
        """The counts as kernels take them. Numba is faster with unsigned numbers as indices."""
        offsets, terms = self.counts.indptr, self.counts.indices
        return offsets.view(f"u{offsets.itemsize}"), terms, self.counts.data


@kernel
def held(count: float, half: float) -> float:
    """How far a document holds a term."""
    return count / (count + half)


@kernel
def _entries(
    offsets: Ints, terms: Ints, counts: Floats, rows: Ints, half: Floats
) -> tuple[Ints, Ints, Floats]:
    starts = np.zeros(len(rows) + 1, np.int64)
    starts[1:] = np.cumsum(offsets[rows + 1] - offsets[rows])
    own_terms, membership = np.empty(starts[-1], np.int64), np.empty(starts[-1])
    for place, row in enumerate(rows):
        source = slice(offsets[row], offsets[row + 1])
        target = slice(starts[place], starts[place + 1])
        _copy_row(terms[source], counts[source], half[place], own_terms[target], membership[target])
    return starts, own_terms, membership


@kernel
def _copy_row(terms: Ints, counts: Floats, half: float, to_terms: Ints, membership: Floats) -> None:
    for cell in range(len(terms)):
        to_terms[cell] = terms[cell]
        membership[cell] = held(counts[cell], half)


@kernel
def _term_table(terms: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Distinct terms and their weights, each at the position that its last few bits give.

    The table is the smallest in which no two terms meet. One as wide as the vocabulary would not
    stay in the processor's cache.
    """
    size = 1
    while True:
        size *= 2
        slots = terms & (size - 1)
        term_at = np.full(size, -1, np.int32)
        term_at[slots] = terms
        if (term_at[slots] == terms).all():
            weight_at = np.empty(size)
            weight_at[slots] = weights
            return term_at, weight_at


@kernel
def _shared(
    offsets: Ints,
    terms: Ints,
    counts: Floats,
    rows: Ints,
    half: Floats,
    term_at: Ints,
    weight_at: Floats,
) -> Floats:
    last_bits = len(term_at) - 1
    matches = np.empty(len(term_at) + 1, np.uint64)
    shared = np.zeros(len(rows))
    for place, row in enumerate(rows):
        # Matches are listed without a branch, which the processor could not predict.
        n_matches = np.uint64(0)
        for cell in range(offsets[row], offsets[row + 1]):
            matches[n_matches] = cell
            n_matches += np.uint64(term_at[np.uint64(terms[cell] & last_bits)] == terms[cell])
        total = 0.0
        for cell in matches[:n_matches]:
            weight = weight_at[np.uint64(terms[cell] & last_bits)]
            total += weight * held(counts[cell], half[place])
        shared[place] = total
    return shared


@kernel
def _unit_entries(offsets: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Each entry's document, and the weights, scaled in place to give each document length 1."""
    documents = np.empty(len(weights), np.uint32)
    for document in range(len(offsets) - 1):
        documents[offsets[document] : offsets[document + 1]] = document
        own = weights[offsets[document] : offsets[document + 1]]
        squares = 0.0
        for weight in own:
            squares += weight * weight
        if squares > 0:
            own /= np.sqrt(squares)
    return documents, weights


@kernel
def _inner_products(terms: Ints, documents: Ints, weights: Floats, size: int) -> Floats:
    """Each document's inner product with each earlier one, from entries that are sorted by term."""
    products = np.zeros((size, size))
    first = 0
    for entry in range(len(terms)):
        if terms[entry] != terms[first]:
            first = entry
        row, weight = products[documents[entry]], weights[entry]
        for earlier in range(np.uint64(first), np.uint64(entry)):
            row[documents[earlier]] += weight * weights[earlier]
    return products
