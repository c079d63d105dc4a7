"""ICM over a whole collection, with or without feedback. docs/retrieval.md has the steps."""

from collections.abc import Sequence

import numpy as np

from orf_ir.arrays import Floats, Ints, offsets_of
from orf_ir.icm.feedback import Feedback, expansion_terms, feedback_documents
from orf_ir.icm.max_score import Hits, top_documents_of_each
from orf_ir.icm.neighbours import pair_z_scores, smoothing_moves
from orf_ir.icm.queries import Query
from orf_ir.icm.scoring import ICM
from orf_ir.icm.standardising import REFERENCE_DEPTH, Scale, best
from orf_ir.icm.term_weights import TermWeights
from orf_ir.index.statistics import Statistics

# The search for further candidates reads this many postings for each document of the collection.
_POSTINGS_PER_DOCUMENT = 0.2
_FEWEST_POSTINGS = 20_000


class Search:
    """Finds a query's best documents by their ICM with it. The result is exact."""

    def __init__(self, statistics: Statistics, model: ICM) -> None:
        self.statistics = statistics
        self._postings = statistics.postings
        self._half = statistics.half_counts(model.length_scale)
        self._information = statistics.information(model.burstiness)

    def top(self, query: Query, depth: int) -> Hits:
        """The best `depth` documents that share information with the query, and any ties."""
        _, hits = self.top_of_each([query], depth)
        return hits

    def top_of_each(self, queries: Sequence[Query], depth: int) -> tuple[Ints, Hits]:
        """How many hits each query has, and the hits of one query after another."""
        indexed = [self.indexed_part(query) for query in queries]
        starts = offsets_of(np.array([len(query.terms) for query in indexed]))
        terms = np.concatenate([query.terms for query in indexed])
        weights = np.concatenate([query.weights for query in indexed]) * self._information[terms]
        depth = min(depth, len(self._half))
        sizes, rows, scores = top_documents_of_each(
            self._postings, self._half, starts, terms, weights, depth
        )
        return sizes, Hits(rows, scores)

    def indexed_part(self, query: Query) -> Query:
        """The query without the terms that the index lacks, which are numbered after its own."""
        size = query.terms.searchsorted(len(self._information))
        return Query(query.terms[:size], query.weights[:size])

    def term_weights(self, rows: Ints) -> TermWeights:
        counts = self.statistics.counts
        frequency = self.statistics.document_frequency
        return TermWeights(counts, rows, self._half[rows], self._information, frequency)

    def cheapest_part(self, query: Query) -> Query:
        """The terms that bring most weight for each posting, up to a budget of postings."""
        postings = self.statistics.document_frequency[query.terms]
        weights = query.weights * self._information[query.terms]
        best_value_first = np.argsort(postings / np.maximum(weights, 1e-100), kind="stable")
        postings = postings[best_value_first]
        spent_before = np.cumsum(postings) - postings
        budget = max(_POSTINGS_PER_DOCUMENT * len(self._half), _FEWEST_POSTINGS)
        kept = np.sort(best_value_first[spent_before < budget])
        return Query(query.terms[kept], query.weights[kept])


class SearchWithFeedback:
    """Finds a query's best documents, expands the query from them, and searches again.

    Before smoothing, feedback's score is a weighted sum of two ICMs, one with the query and one
    with the expansion terms. That is the ICM with one *expanded query*, so it can be searched for.
    """

    def __init__(self, search: Search, feedback: Feedback) -> None:
        self._search = search
        self._feedback = feedback

    def top_of_each(self, queries: Sequence[Query], depth: int) -> tuple[Ints, Hits]:
        """How many hits each query has, and the hits of one query after another."""
        each = [self.top(query, depth) for query in queries]
        rows = np.concatenate([hits.rows for hits in each])
        scores = np.concatenate([hits.scores for hits in each])
        return np.array([len(hits.rows) for hits in each]), Hits(rows, scores)

    def top(self, query: Query, depth: int) -> Hits:
        """The best `depth` documents, and perhaps more."""
        first = self._candidates(query)
        if not len(first.rows):
            return first
        reference = self._reference(first)
        if reference.scores.min() == reference.scores.max():
            # No document is better than another, so none can stand for what is wanted.
            return Hits(first.rows, np.zeros(len(first.rows)))

        expanded, reference_scores = self._expanded(self._search.indexed_part(query), reference)
        scale = Scale.of(reference_scores)
        found = self._candidates(self._search.cheapest_part(expanded))
        new_rows = _not_among(found.rows, reference.rows)
        new_scores = self._search.term_weights(new_rows).shared(expanded)

        rows = np.concatenate([reference.rows, new_rows])
        shared = np.concatenate([reference_scores, new_scores])
        scores = self._smoothed(rows, scale.z_scores(shared))
        # A document that only filled up the reference is left out, unless feedback lifted it.
        matches = (shared > 0) | (scores > scores.min())
        matches[: len(first.rows)] = True
        head = _best(Hits(rows[matches], scores[matches]), min(depth, REFERENCE_DEPTH))
        if len(head.rows) >= depth:
            return head
        return self._continued(head, expanded, scale, depth)

    def _candidates(self, query: Query) -> Hits:
        """A search's results in docno order, so that no sum depends on the order of indexing."""
        rows, scores = self._search.top(query, REFERENCE_DEPTH)
        order = self._search.statistics.docnos.ranks[rows].argsort()
        return Hits(rows[order], scores[order])

    def _reference(self, first: Hits) -> Hits:
        """The documents over which scores are standardised, starting with the first search's.

        Where those are few or all tied, documents that do not match fill up their number. Then a
        lone match still stands out. They are spread evenly over the collection, in docno order.
        """
        size = len(first.rows)
        if size >= REFERENCE_DEPTH and first.scores.min() < first.scores.max():
            return first
        by_docno = self._search.statistics.docnos.order
        n_wanted = min(REFERENCE_DEPTH, len(by_docno))
        sample = by_docno[np.arange(n_wanted) * len(by_docno) // n_wanted]
        others = _not_among(sample, first.rows)[: max(REFERENCE_DEPTH - size, 1)]
        return Hits(np.append(first.rows, others), np.append(first.scores, np.zeros(len(others))))

    def _expanded(self, query: Query, reference: Hits) -> tuple[Query, Floats]:
        """The expanded query, and the reference documents' scores for it."""
        settings = self._feedback
        if not settings.feedback:
            return query, reference.scores
        documents = self._search.term_weights(reference.rows)
        first_scale = Scale.of(reference.scores)
        chosen = feedback_documents(first_scale.z_scores(reference.scores), settings.feedback)
        expansion = expansion_terms(documents, chosen, settings.feedback_terms)
        evidence = documents.shared(expansion)

        query_factor = (1 - settings.feedback_weight) / first_scale.deviation
        expansion_factor = settings.feedback_weight / Scale.of(evidence).deviation
        terms, place = np.unique(np.append(query.terms, expansion.terms), return_inverse=True)
        weights = np.append(query_factor * query.weights, expansion_factor * expansion.weights)
        expanded = Query(terms, np.bincount(place, weights).astype(np.float64))
        return expanded, query_factor * reference.scores + expansion_factor * evidence

    def _smoothed(self, rows: Ints, scores: Floats) -> Floats:
        def similarity_of(positions: Ints) -> Floats:
            documents = self._search.term_weights(rows[positions])
            return pair_z_scores(documents.cosines(np.arange(len(positions))))

        if not self._feedback.smoothing:
            return scores
        return scores + self._feedback.smoothing * smoothing_moves(scores, similarity_of)

    def _continued(self, head: Hits, expanded: Query, scale: Scale, depth: int) -> Hits:
        """The head, and below it the best of the other documents by all the terms."""
        found = self._search.top(expanded, depth + len(head.rows))
        is_new = ~np.isin(found.rows, head.rows)
        # Nothing may pass the head, so that a shallow ranking is the start of a deep one.
        ceiling = np.nextafter(head.scores.min(), -np.inf)
        scores = np.minimum(scale.z_scores(found.scores[is_new]), ceiling)
        return Hits(np.append(head.rows, found.rows[is_new]), np.append(head.scores, scores))


def _not_among(rows: Ints, others: Ints) -> Ints:
    others = np.sort(others)
    nearest = others[np.minimum(others.searchsorted(rows), len(others) - 1)]
    return rows[nearest != rows]


def _best(hits: Hits, depth: int) -> Hits:
    kept = best(hits.scores, depth, with_ties=True)
    return Hits(hits.rows[kept], hits.scores[kept])
