"""Feedback from the documents' content: score each candidate by its ICM with the best ones, in terms and in vectors.

It follows Rocchio (1971) and Lavrenko and Croft (2001); the support among neighbours follows Diaz (2005), and
Kozorovitsky and Kurland (2011). ICM is taken at β = 1, where it is the shared information.
"""

from dataclasses import dataclass

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints
from orf_ir.icm.queries import Query
from orf_ir.icm.term_weights import TermWeights
from orf_ir.parameters import number, whole_number

REFERENCE_DEPTH = (
    1000  # scores are standardised over this many of the best candidates, however many there are
)
_SUPPORT_DEPTH = 200
_NEIGHBOURS = 10
_SELF_SUPPORT = 20  # neighbours that are hardly nearer than strangers weigh little beside this
_FALL = 0.3  # lacking good neighbours says less than having them: a topic may have one answer
_GRID = (
    2.0**11
)  # unit vectors in whole numbers of this length have exact float32 products, on any number of threads


@dataclass(frozen=True)
class Feedback:
    """The parameters of `ICMFeedback`, which describes them."""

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

    def rescore(
        self,
        scores: Floats,
        terms: TermWeights | None,
        vectors: Floats | None,
        lacking: tuple[Bools, Bools] | None = None,
    ) -> Floats:
        """One query's new scores. `lacking` marks the candidates with no terms, and those with no vector."""
        reference = best(scores, REFERENCE_DEPTH, with_ties=True)
        standing = standardised(scores, reference)
        if not standing.any():
            return standing
        share = 0.0 if vectors is None else 1.0 if terms is None else self.vector_share
        no_terms, no_vector = lacking or (None, None)
        if vectors is not None:
            vectors = _centred_units(
                vectors, reference if no_vector is None else reference[~no_vector[reference]]
            )
        if self.feedback:
            leaders, trust = self._trusted(standing)
            content = np.zeros(len(scores))
            if terms is not None and share < 1:
                shared = terms.shared(self._telling_terms(terms, leaders, trust))
                content += (1 - share) * _evidence(shared, reference, standing, no_terms)
            if vectors is not None and share > 0:
                shared = np.einsum(
                    "ij,j->i",
                    vectors,
                    np.einsum("i,ij->j", trust.astype(np.float32), vectors[leaders]),
                )
                content += share * _evidence(
                    shared.astype(np.float64), reference, standing, no_vector
                )
            standing = standardised(
                standing + self.feedback_weight * (content - standing), reference
            )
        if self.smoothing and len(top := best(standing, _SUPPORT_DEPTH, with_ties=False)) > 2:
            nearness = np.zeros((len(top), len(top)), np.float32)
            if terms is not None and share < 1:
                nearness += np.float32(1 - share) * _excess(terms.cosines(top).astype(np.float32))
            if vectors is not None and share > 0:
                whole = np.rint(vectors[top] * np.float32(_GRID))
                nearness += np.float32(share) * _excess(whole @ whole.T)
            standing[top] += self.smoothing * _support(standing[top], nearness)
        return standing

    def _trusted(self, standing: Floats) -> tuple[Ints, Floats]:
        """The best documents and their weights, under which a clear winner is almost alone."""
        leaders = best(standing, self.feedback, with_ties=True)
        leaders = leaders[standing[leaders] > standing.min()]
        values = standing[leaders]
        ranks = 1 + np.searchsorted(np.sort(-values), -values)
        return leaders, np.exp(values - values.max()) / ranks

    def _telling_terms(self, documents: TermWeights, leaders: Ints, trust: Floats) -> Query:
        """The terms on which the best documents hold most information. Terms that tie at the cut all stay."""
        offsets, terms, held = documents.entries(leaders)
        distinct, term = np.unique(terms, return_inverse=True)
        weights = (
            np.bincount(term, held * trust.repeat(np.diff(offsets)), len(distinct))
            * documents.full[distinct]
        )
        indexed = distinct < len(documents.frequency)
        weights[indexed] *= (
            documents.frequency[distinct[indexed]] > 1
        )  # or it can only lift its own document
        kept = best(weights, self.feedback_terms, with_ties=True)
        kept = kept[weights[kept] > 0]
        return Query(distinct[kept], weights[kept])


def best(values: Floats, size: int, *, with_ties: bool) -> Ints:
    """Places, in rising order. A tie across the cut is all in or all out, so that no order of rows can matter."""
    if len(values) <= size:
        return np.arange(len(values))
    if len(values) > 20 * REFERENCE_DEPTH and size < len(
        above := np.flatnonzero(values > values.min())
    ):
        # Over a whole collection most scores are the lowest, and NumPy partitions equal values slowly.
        return above[_best(values[above], size, with_ties)]
    return _best(values, size, with_ties)


def _best(values: Floats, size: int, with_ties: bool) -> Ints:
    if with_ties:
        return np.flatnonzero(values >= np.partition(values, -size)[-size])
    return np.flatnonzero(values > np.partition(values, -size - 1)[-size - 1])


def standardised(values: Floats, reference: Ints | slice = slice(None)) -> Floats:
    some = values[reference]
    if not len(some) or some.min() == some.max():
        some = values
    return (values - some.mean()) / some.std() if some.min() < some.max() else np.zeros(len(values))


def _evidence(shared: Floats, reference: Ints, standing: Floats, lacking: Bools | None) -> Floats:
    """A document that this source does not know is taken to be as good as it stood."""
    if lacking is None or not lacking.any():
        return standardised(shared, reference)
    return np.where(lacking, standing, standardised(shared, reference[~lacking[reference]]))


def _centred_units(vectors: Floats, reference: Ints) -> Floats:
    """What all of a query's candidates share tells them apart least. Rows of zeros stay so."""
    if not len(reference):
        return vectors
    present = vectors.any(axis=1)
    centred = vectors - (vectors if len(reference) == len(vectors) else vectors[reference]).mean(
        axis=0
    )
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    centred *= np.divide(present, lengths, out=np.zeros_like(lengths), where=lengths > 0)[:, None]
    return centred


def _excess(cosines: Floats) -> Floats:
    """How much nearer each pair is than the usual one, in standard deviations."""
    np.fill_diagonal(cosines, 0)
    mean = cosines.sum() / np.float32(cosines.size - len(cosines))
    cosines -= mean
    np.fill_diagonal(cosines, 0)
    deviation = np.sqrt(np.einsum("ij,ij->", cosines, cosines) / cosines.size)
    return cosines / deviation if deviation > 1e-6 * abs(mean) else np.zeros_like(cosines)


def _support(scores: Floats, nearness: Floats) -> Floats:
    """How far each score should move towards those of its nearest neighbours."""
    cuts = (
        np.partition(nearness, -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS, None]
        if len(scores) > _NEIGHBOURS
        else 0
    )
    document, neighbour = np.nonzero((nearness >= cuts) & (nearness > 0))
    weights = nearness[document, neighbour].astype(np.float64) ** 2
    pulls = np.bincount(document, weights * (scores[neighbour] - scores[document]), len(scores))
    moves = pulls / (np.bincount(document, weights, len(scores)) + _SELF_SUPPORT)
    return np.where(moves < 0, _FALL * moves, moves)
