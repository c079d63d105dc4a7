"""ICM between queries and their candidate documents."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import sparse

from orf_ir.arrays import Bools, Floats, Ints, Texts, starts_group, take
from orf_ir.information.units import bits
from orf_ir.messages import InputError
from orf_ir.ordering import rank_order
from orf_ir.similarity.functions import check_icm_weights, icm
from orf_ir.similarity.quantities import Quantities, from_features
from orf_ir.text.counting import with_values
from orf_ir.text.feedback import SMOOTHED_DEPTH, SMOOTHING_WITH_FEEDBACK, smoothed, widened
from orf_ir.text.projections import check_amount
from orf_ir.text.statistics import Statistics

MEMBERSHIPS = ("graded", "binary")


@dataclass(frozen=True)
class Settings:
    """The parameters of `ICMScorer`, which describes them."""

    alpha1: float
    alpha2: float
    beta: float
    membership: str
    length_scale: float
    feedback: int
    feedback_terms: int
    feedback_weight: float
    smoothing: float | None
    projection_weight: float

    def __post_init__(self) -> None:
        if self.membership not in MEMBERSHIPS:
            raise InputError(f"membership must be one of {MEMBERSHIPS}, not {self.membership!r}")
        for name in ("alpha1", "alpha2", "beta", "length_scale", "feedback_weight", "projection_weight"):
            check_amount(name, getattr(self, name))
        check_amount("smoothing", self.smoothing_weight)
        check_icm_weights(self.alpha1, self.alpha2, self.beta)
        if self.length_scale == 0 or self.beta == 0:
            raise InputError("length_scale and beta must be above 0")
        if max(self.feedback_weight, self.smoothing_weight) > 1:
            raise InputError("feedback_weight and smoothing are shares, from 0 to 1")
        for name, least in (("feedback", 0), ("feedback_terms", 1)):
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
                raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}")

    @property
    def smoothing_weight(self) -> float:
        if self.smoothing is not None:
            return self.smoothing
        return SMOOTHING_WITH_FEEDBACK if self.feedback else 0


@dataclass(frozen=True, eq=False)
class Candidates:
    """Pairs to score, grouped by query. `query` and `document` are rows of two matrices of term counts."""

    queries: sparse.csr_array
    documents: sparse.csr_array
    query: Ints
    document: Ints
    docnos: Texts
    prior: Floats  # the retriever's preference, which breaks ties

    def best(self, scores: Floats, among: Bools, depth: int) -> Ints:
        """Each query's best pairs, in the order that the output would have."""
        pairs = np.flatnonzero(among)
        if not len(pairs):
            return pairs
        return pairs[rank_order(self.query[pairs], [scores[pairs], self.prior[pairs]], take(self.docnos, pairs), depth)]


def score(
    statistics: Statistics, candidates: Candidates, settings: Settings, on_labels: sparse.csr_array | None
) -> tuple[Floats, Bools]:
    """The ICM of each pair, and for each query whether it shares any information with any of its candidates."""
    queries, held, full = _outcomes(statistics, candidates, settings)
    documents = with_values(held, held.data * full[held.indices])
    query, document = candidates.query, candidates.document

    def compare(weights: sparse.csr_array) -> tuple[Floats, Bools]:
        shared, rest = _overlaps(
            weights.indptr,
            weights.indices,
            weights.data,
            held.indptr,
            held.indices,
            documents.data,
            query,
            document,
            len(full),
        )
        pairs = Quantities(shared + rest, (weights @ full)[query], shared)
        if on_labels is not None:
            pairs = _with_labels(pairs, candidates, weights, held, settings.projection_weight * on_labels)
        return icm(pairs, settings.alpha1, settings.alpha2, settings.beta), pairs.shared > 0

    scores, overlapping = compare(queries)
    matched = np.bincount(query[overlapping], minlength=queries.shape[0]) > 0
    if settings.feedback:
        best = candidates.best(scores, overlapping, settings.feedback)
        scores, _ = compare(
            widened(queries, documents, query[best], document[best], settings.feedback_terms, settings.feedback_weight)
        )
    if settings.smoothing_weight:
        best = candidates.best(scores, matched[query], SMOOTHED_DEPTH)
        for pairs in np.split(best, np.flatnonzero(starts_group(query[best])))[1:]:
            scores[pairs] = smoothed(scores[pairs], documents[document[pairs]], settings.smoothing_weight)
    return scores, matched


def _outcomes(
    statistics: Statistics, candidates: Candidates, settings: Settings
) -> tuple[sparse.csr_array, sparse.csr_array, Floats]:
    """The weight of each term in each query, its membership in each document, and its information when fully held."""
    queries, counts = candidates.queries, candidates.documents
    if settings.membership == "binary":
        weights, membership, full = np.ones(queries.nnz), np.ones(counts.nnz), statistics.idf
    else:
        relative_length = np.maximum(counts.sum(axis=1), 1) / statistics.mean_length
        mentions = counts.data * np.repeat(np.log2(1 + settings.length_scale / relative_length), np.diff(counts.indptr))
        weights, membership, full = queries.data.astype(np.float64), mentions / (mentions + 1), statistics.mean_tf_idf
    # A term that the index lacks is taken to be as rare as one that it holds once.
    full = np.append(full, np.full(queries.shape[1] - len(full), bits(1, len(statistics.docnos))))
    return with_values(queries, weights), with_values(counts, membership), full


def _with_labels(
    words: Quantities,
    candidates: Candidates,
    weights: sparse.csr_array,
    held: sparse.csr_array,
    on_labels: sparse.csr_array,
) -> Quantities:
    documents, queries = (rows[:, : on_labels.shape[0]] @ on_labels for rows in (held, weights))
    documents.sort_indices()
    queries.sort_indices()
    labels = from_features(documents[candidates.document], queries[candidates.query], paired=True)
    return Quantities(words.x + labels.x, words.y + labels.y, words.shared + labels.shared)


@njit(cache=True, nogil=True)
def _overlaps(
    query_starts: Ints,
    query_terms: Ints,
    weights: Floats,
    starts: Ints,
    terms: Ints,
    information: Floats,
    query: Ints,
    document: Ints,
    width: int,
) -> tuple[Floats, Floats]:
    """For each pair, the document's information on the query's terms, weighted, and on all other terms."""
    shared, rest = np.zeros(len(query)), np.zeros(len(query))
    weight_of = np.zeros(width)
    loaded = slice(0, 0)
    for pair in range(len(query)):
        if pair == 0 or query[pair] != query[pair - 1]:
            weight_of[query_terms[loaded]] = 0
            loaded = slice(query_starts[query[pair]], query_starts[query[pair] + 1])
            weight_of[query_terms[loaded]] = weights[loaded]
        inside = outside = 0.0
        for entry in range(starts[document[pair]], starts[document[pair] + 1]):
            weight = weight_of[terms[entry]]
            inside += weight * information[entry]
            outside += (weight == 0) * information[entry]
        shared[pair], rest[pair] = inside, outside
    return shared, rest
