"""Pseudo-relevance feedback: each candidate is scored by its ICM with the best candidates.

It follows Rocchio (1971), and Lavrenko and Croft (2001). ICM is taken at β = 1, where it is the
information that two texts share. docs/hybrid.md has the equations.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints
from orf_ir.icm.embeddings import centred_unit_vectors, vector_cosines
from orf_ir.icm.neighbours import pair_z_scores, smoothing_moves
from orf_ir.icm.queries import Query
from orf_ir.icm.standardising import REFERENCE_DEPTH, Scale, best, bounded, z_scores
from orf_ir.icm.term_weights import TermWeights
from orf_ir.parameters import number, whole_number


class FeedbackDocuments(NamedTuple):
    """The candidates that stand for what is wanted."""

    positions: Ints
    weights: Floats


_NO_DOCUMENTS = FeedbackDocuments(np.zeros(0, np.int64), np.zeros(0))
_NO_TERMS = Query(np.zeros(0, np.int32), np.zeros(0))


@dataclass(frozen=True, eq=False)
class Documents:
    """The content of one query's candidates.

    Attributes:
        terms: their term weights, or None if none of them has terms.
        vectors: a float32 row for each, or None if none of them has a vector.
        no_terms: which of them have no terms.
        no_vector: which of them have no vector.
    """

    terms: TermWeights | None
    vectors: Floats | None
    no_terms: Bools
    no_vector: Bools

    @property
    def no_content(self) -> Bools:
        return self.no_terms & self.no_vector

    def only(self, positions: Ints) -> "Documents":
        """The content of some of the candidates."""
        return Documents(
            None if self.terms is None else self.terms.only(positions),
            None if self.vectors is None else self.vectors[positions],
            self.no_terms[positions],
            self.no_vector[positions],
        )


class Parts(NamedTuple):
    """What each kind of evidence adds to each candidate's new score."""

    incoming: Floats
    terms: Floats
    vectors: Floats
    neighbours: Floats


@dataclass(frozen=True, eq=False)
class Rescored:
    """One query's new scores, and what led to them.

    Attributes:
        scores: each candidate's new score.
        parts: the same, split by where it came from.
        documents: the feedback documents, if any.
        expansion: the expansion terms, if any.
    """

    scores: Floats
    parts: Parts
    documents: FeedbackDocuments = _NO_DOCUMENTS
    expansion: Query = _NO_TERMS

    @classmethod
    def unchanged(cls, scores: Floats) -> "Rescored":
        """Scores that feedback had no part in."""
        zeros = np.zeros(len(scores))
        return cls(scores, Parts(scores, zeros, zeros, zeros))


@dataclass(frozen=True)
class Feedback:
    """The parameters of `ICMFeedback`, which describes them, and the steps that they govern."""

    feedback: int = 10
    feedback_terms: int = 100
    feedback_weight: float = 0.45
    vector_share: float = 0.45
    smoothing: float = 0.7

    def __post_init__(self) -> None:
        for name, least in (("feedback", 0), ("feedback_terms", 1)):
            object.__setattr__(self, name, whole_number(getattr(self, name), name, least))
        for name in ("feedback_weight", "vector_share", "smoothing"):
            object.__setattr__(self, name, number(getattr(self, name), name, 0, 1))

    @property
    def is_on(self) -> bool:
        """Whether feedback or smoothing has any work to do."""
        return self.feedback > 0 or self.smoothing > 0

    def rescore(self, scores: Floats, terms: TermWeights | None, vectors: Floats | None) -> Floats:
        """One query's new scores, where no candidate is missing from the sources that are given."""
        none = np.zeros(len(scores), np.bool_)
        return self._steps(scores, Documents(terms, vectors, none, none)).scores

    def apply(self, scores: Floats, documents: Documents) -> Rescored:
        """Rescore one query's candidates, which are in rank order.

        A candidate with no content keeps its rank, and the others score as if it were not there.
        """
        no_content = documents.no_content
        if not no_content.any():
            return self._steps(bounded(scores), documents)
        if no_content.all():
            return Rescored.unchanged(z_scores(bounded(scores)))
        known = np.flatnonzero(~no_content)
        rescored = self._steps(bounded(scores[known]), documents.only(known))
        return _among_all(rescored, no_content)

    def _steps(self, scores: Floats, documents: Documents) -> Rescored:
        reference = best(scores, REFERENCE_DEPTH, with_ties=True)
        rescored = Rescored.unchanged(z_scores(scores, reference))
        if not rescored.scores.any():
            return rescored
        sources = _Sources.of(documents, self.vector_share, reference)
        if self.feedback:
            rescored = self._with_evidence(rescored.scores, sources, reference)
        if self.smoothing:
            rescored = self._smoothed(rescored, sources)
        return rescored

    def _with_evidence(self, incoming: Floats, sources: "_Sources", reference: Ints) -> Rescored:
        """Mix the incoming z-scores with what each candidate shares with the feedback documents."""
        chosen = feedback_documents(incoming, self.feedback)
        expansion = _NO_TERMS
        from_terms = from_vectors = _Evidence.absent(len(incoming))
        if sources.terms is not None:
            expansion = expansion_terms(sources.terms, chosen, self.feedback_terms)
            shared = sources.terms.shared(expansion)
            from_terms = _Evidence.of(shared, sources.no_terms, incoming, reference)
        if sources.unit_vectors is not None:
            shared = vector_evidence(sources.unit_vectors, chosen)
            from_vectors = _Evidence.of(shared, sources.no_vector, incoming, reference)

        weight = self.feedback_weight
        term_share, vector_share = sources.term_share, sources.vector_share
        content = term_share * from_terms.total + vector_share * from_vectors.total
        mixed = incoming + weight * (content - incoming)
        scale = Scale.of(mixed, reference)

        stand_ins = term_share * from_terms.stand_in + vector_share * from_vectors.stand_in
        parts = Parts(
            incoming=scale.z_scores((1 - weight) * incoming + weight * stand_ins),
            terms=from_terms.own * (weight * term_share / scale.deviation),
            vectors=from_vectors.own * (weight * vector_share / scale.deviation),
            neighbours=np.zeros(len(incoming)),
        )
        return Rescored(scale.z_scores(mixed), parts, chosen, expansion)

    def _smoothed(self, rescored: Rescored, sources: "_Sources") -> Rescored:
        """Move the best candidates' scores towards those of their nearest neighbours."""
        moves = self.smoothing * smoothing_moves(rescored.scores, sources.similarity)
        parts = rescored.parts._replace(neighbours=moves)
        return Rescored(rescored.scores + moves, parts, rescored.documents, rescored.expansion)


def feedback_documents(incoming: Floats, size: int) -> FeedbackDocuments:
    """The `size` candidates with the best z-scores, weighted so that a clear winner dominates.

    Candidates that tie at the cut all stay, but those with the lowest score of all never count.
    """
    positions = best(incoming, size, with_ties=True)
    positions = positions[incoming[positions] > incoming.min()]
    values = incoming[positions]
    ranks = 1 + np.searchsorted(np.sort(-values), -values)
    return FeedbackDocuments(positions, np.exp(values - values.max()) / ranks)


def expansion_terms(documents: TermWeights, chosen: FeedbackDocuments, size: int) -> Query:
    """The `size` terms on which the feedback documents hold most information, and any ties."""
    offsets, terms, membership = documents.entries(chosen.positions)
    weighted = membership * chosen.weights.repeat(np.diff(offsets))
    distinct, term_of_entry = np.unique(terms, return_inverse=True)
    weights = np.bincount(term_of_entry, weighted, len(distinct)) * documents.information(distinct)
    # A term that only one document holds could lift nothing but that document.
    weights[documents.in_one_document(distinct)] = 0
    kept = best(weights, size, with_ties=True)
    kept = kept[weights[kept] > 0]
    return Query(distinct[kept], weights[kept])


def vector_evidence(unit_vectors: Floats, chosen: FeedbackDocuments) -> Floats:
    """Each candidate's inner product with the weighted sum of the feedback documents' vectors."""
    # einsum adds in the same order on any number of threads, which BLAS does not promise.
    weights = chosen.weights.astype(np.float32)
    centroid = np.einsum("i,ij->j", weights, unit_vectors[chosen.positions])
    return np.einsum("ij,j->i", unit_vectors, centroid).astype(np.float64)


def _among_all(rescored: Rescored, left_out: Bools) -> Rescored:
    """Add the candidates that were left out, each with a score under which it keeps its rank."""
    known = np.flatnonzero(~left_out)
    falling = np.sort(rescored.scores)[::-1]
    bounds = np.concatenate([falling[:1] + 1, falling, falling[-1:] - 1])
    known_above = np.cumsum(~left_out)[left_out]
    scores = np.zeros(len(left_out))
    scores[left_out] = (bounds[known_above] + bounds[known_above + 1]) / 2

    parts = Parts(scores.copy(), *np.zeros((3, len(scores))))
    for part, known_part in zip(parts, rescored.parts, strict=True):
        part[known] = known_part
    scores[known] = rescored.scores
    chosen = FeedbackDocuments(known[rescored.documents.positions], rescored.documents.weights)
    return Rescored(scores, parts, chosen, rescored.expansion)


class _Evidence(NamedTuple):
    """One source's z-scores. For a candidate that it lacks, the incoming z-score stands in."""

    own: Floats
    stand_in: Floats

    @classmethod
    def of(cls, shared: Floats, lacking: Bools, incoming: Floats, reference: Ints) -> "_Evidence":
        if not lacking.any():
            return cls(z_scores(shared, reference), np.zeros(len(shared)))
        own = z_scores(shared, reference[~lacking[reference]])
        return cls(np.where(lacking, 0, own), np.where(lacking, incoming, 0))

    @classmethod
    def absent(cls, size: int) -> "_Evidence":
        return cls(np.zeros(size), np.zeros(size))

    @property
    def total(self) -> Floats:
        return self.own + self.stand_in


class _Sources(NamedTuple):
    """The content that has a say in one query. A source whose share is 0 is None."""

    terms: TermWeights | None
    unit_vectors: Floats | None
    no_terms: Bools
    no_vector: Bools
    vector_share: float

    @classmethod
    def of(cls, documents: Documents, vector_share: float, reference: Ints) -> "_Sources":
        if documents.vectors is None:
            vector_share = 0.0
        elif documents.terms is None:
            vector_share = 1.0
        terms = documents.terms if vector_share < 1 else None
        unit_vectors = None
        if documents.vectors is not None and vector_share > 0:
            unit_vectors = centred_unit_vectors(documents.vectors, documents.no_vector, reference)
        return cls(terms, unit_vectors, documents.no_terms, documents.no_vector, vector_share)

    @property
    def term_share(self) -> float:
        return 1 - self.vector_share

    def similarity(self, positions: Ints) -> Floats:
        """For each pair, a weighted mean of its term cosine and its vector cosine, as z-scores."""
        similarity = np.zeros((len(positions), len(positions)), np.float32)
        if self.terms is not None:
            cosines = self.terms.cosines(positions)
            similarity += np.float32(self.term_share) * pair_z_scores(cosines)
        if self.unit_vectors is not None:
            cosines = vector_cosines(self.unit_vectors[positions])
            similarity += np.float32(self.vector_share) * pair_z_scores(cosines)
        return similarity
