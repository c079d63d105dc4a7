"""ICM between queries and their candidate documents. docs/icm.md has the equations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from orf_ir.arrays import Floats, Ints
from orf_ir.icm.queries import GivenQuery, Query, numbered, weighted_terms
from orf_ir.icm.term_weights import BURSTINESS, TermWeights
from orf_ir.icm.texts import GivenTexts, counts_beside
from orf_ir.index.counting import count_matrix, lengths_of
from orf_ir.index.statistics import Statistics
from orf_ir.messages import InputError
from orf_ir.parameters import choice, number
from orf_ir.similarity.functions import check_icm_weights, icm
from orf_ir.similarity.quantities import Quantities, from_features, from_vectors

MEMBERSHIPS = ("graded", "binary")


class Unindexed(NamedTuple):
    """Documents that are given as text, and the index's rows for the others that go with them."""

    texts: GivenTexts
    indexed_rows: Ints


class CountedDocuments(NamedTuple):
    """The documents that some queries may be scored against."""

    statistics: Statistics
    counts: sparse.csr_array
    lengths: Floats


class TermScores(NamedTuple):
    """Each candidate's ICM with a query, and whether any of them shares information with it."""

    scores: Floats
    matched: bool


@dataclass(frozen=True)
class ICM:
    """The parameters of `ICMScorer`'s own score, which it describes."""

    alpha1: float = 1
    alpha2: float = 1
    beta: float = 1
    membership: str = "graded"
    length_scale: float = 1
    burstiness: float = BURSTINESS
    projection_weight: float = 0.1

    def __post_init__(self) -> None:
        choice(self.membership, "membership", MEMBERSHIPS)
        for name in ("alpha1", "alpha2", "beta", "length_scale", "projection_weight"):
            number(getattr(self, name), name, 0)
        number(self.burstiness, "burstiness", 0, 2)
        check_icm_weights(self.alpha1, self.alpha2, self.beta)
        if self.length_scale == 0 or self.beta == 0:
            raise InputError("length_scale and beta must be above 0")

    def prepare(
        self,
        statistics: Statistics,
        queries: Sequence[GivenQuery],
        unindexed: Unindexed | None = None,
    ) -> tuple[list[Query], CountedDocuments]:
        """Analyse the queries and the documents, so that they number their terms alike.

        The documents are the index's own; or with `unindexed`, its texts followed by its rows.
        """
        bags = weighted_terms(statistics, queries)
        if self.membership == "binary":
            bags = [dict.fromkeys(bag, 1.0) for bag in bags]
        terms = list(dict.fromkeys(term for bag in bags for term in bag))
        if unindexed is None:
            columns, _ = statistics.columns_of(terms)
            column_of = dict(zip(terms, columns.tolist(), strict=True))
            counts, lengths = statistics.counts, statistics.lengths
        else:
            counts, column_of = counts_beside(statistics, *unindexed, terms)
            lengths = lengths_of(counts.indptr, counts.data)
        return numbered(bags, column_of), CountedDocuments(statistics, counts, lengths)

    def term_weights(self, documents: CountedDocuments, rows: Ints) -> TermWeights:
        """The term weights of some of the prepared documents."""
        statistics, counts, lengths = documents
        if self.membership == "binary":
            return TermWeights.under(statistics, counts, rows, np.zeros(len(rows)), burstiness=0)
        half = statistics.half_counts(self.length_scale, lengths[rows])
        return TermWeights.under(statistics, counts, rows, half, self.burstiness)

    def on_terms(
        self, query: Query, documents: TermWeights, projections: sparse.csr_array | None = None
    ) -> TermScores:
        """Score documents by their terms, and by any labels that the terms project on."""
        shared = documents.shared(query)
        in_query = (query.weights * documents.information(query.terms)).sum(keepdims=True)
        in_document = shared
        # Where β equals α1, the rest of the document's information cancels out.
        if self.beta != self.alpha1 or projections is not None:
            in_document = shared + _information_beyond(query, documents)
        if projections is not None:
            labels = _on_labels(query, documents, self.projection_weight * projections)
            in_document = in_document + labels.x[:, 0]
            in_query = in_query + labels.y[0]
            shared = shared + labels.shared[:, 0]
        scores = icm(Quantities(in_document, in_query, shared), self.alpha1, self.alpha2, self.beta)
        return TermScores(scores, matched=bool((shared > 0).any()))

    def on_vectors(self, query: Floats, documents: Floats) -> Floats:
        """Score documents by their vectors, where a vector's information is its squared length."""
        queries = np.broadcast_to(query, documents.shape)
        pairs = from_vectors(documents, queries, paired=True)
        return icm(pairs, self.alpha1, self.alpha2, self.beta)


def _information_beyond(query: Query, documents: TermWeights) -> Floats:
    """Each document's information on the terms that are not in the query."""
    offsets, terms, membership = documents.entries(np.arange(len(documents.rows)))
    information = membership * documents.information(terms)
    information[np.isin(terms, query.terms)] = 0
    return lengths_of(offsets, information)


def _on_labels(query: Query, documents: TermWeights, projections: sparse.csr_array) -> Quantities:
    """The information of the documents and the query on labels, given terms × labels."""
    offsets, terms, membership = documents.entries(np.arange(len(documents.rows)))
    query_offsets = np.array([0, len(query.terms)])
    return from_features(
        _projected(offsets, terms, membership, projections),
        _projected(query_offsets, query.terms, query.weights, projections),
    )


def _projected(
    offsets: Ints, terms: Ints, weights: Floats, projections: sparse.csr_array
) -> sparse.csr_array:
    """Texts × labels. A term that the index lacks projects on nothing."""
    n_indexed = projections.shape[0]
    width = max(n_indexed, int(terms.max(initial=0)) + 1)
    texts = count_matrix(weights, terms, offsets, width)
    return (texts[:, :n_indexed] @ projections).sorted_indices()
