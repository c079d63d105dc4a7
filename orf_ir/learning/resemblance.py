"""How alike each pair of one topic's candidates is, as z-scores over all the pairs.

Every retriever's hits resemble each other in what it matched: a lexical run's in the query's words,
and a dense run's along the main directions of its own vectors. That says nothing of its quality,
so `rare_term_resemblance` and `flattened_vector_resemblance` play it down.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from orf_ir.arrays import Bools, Floats, Ints
from orf_ir.icm.embeddings import centred_unit_vectors, vector_cosines
from orf_ir.icm.neighbours import pair_z_scores
from orf_ir.icm.term_weights import TermWeights

# A term is common if some run has it in over a tenth of its hits, and in more than a few.
_COMMON_SHARE = 0.1
_FEW_DOCUMENTS = 4
# One very similar pair counts for no more than this many standard deviations.
_LARGEST_Z_SCORE = 2.5
_DUPLICATE_TERM_COSINE = 0.8
_DUPLICATE_VECTOR_COSINE = 0.95


def duplicates_by_terms(terms: TermWeights) -> Ints:
    """For each document, the first one that is a copy or a near copy of it, or else itself."""
    return _first_of_group(terms.cosines(np.arange(len(terms.rows))) > _DUPLICATE_TERM_COSINE)


def duplicates_by_vectors(vectors: Floats) -> Ints:
    """The same, judged by the documents' vectors."""
    return _first_of_group(vector_cosines(_centred(vectors)) > _DUPLICATE_VECTOR_COSINE)


def _first_of_group(linked: Bools) -> Ints:
    _, group = connected_components(sparse.csr_array(linked), directed=False)
    _, firsts = np.unique(group, return_index=True)
    return firsts[group]


def rare_term_resemblance(terms: TermWeights, rankings: Sequence[Ints]) -> Floats:
    """Documents × documents: the cosine on the terms that are not common in any of the rankings."""
    starts, term_ids, membership = terms.entries(np.arange(len(terms.rows)))
    _, columns = np.unique(term_ids, return_inverse=True)
    weights = sparse.csr_array((membership * terms.information(term_ids), columns, starts))

    common = np.zeros(weights.shape[1], np.bool_)
    for ranking in rankings:
        frequency = np.bincount(weights[ranking].indices, minlength=len(common))
        common |= frequency > max(_COMMON_SHARE * len(ranking), _FEW_DOCUMENTS)
    weights = weights[:, ~common]

    # By chance alone, a cosine grows with the root of each document's number of terms. That is
    # undone above the median, so that a run gains nothing from listing long documents.
    sizes = np.maximum(np.diff(weights.indptr), 1)
    damping = np.sqrt(np.minimum(np.median(sizes) / sizes, 1))
    products = (weights @ weights.T).toarray()
    return _bounded_z_scores(_cosines(products) * np.outer(damping, damping))


def vector_resemblance(vectors: Floats) -> Floats:
    """Documents × documents: the cosine of the centred vectors."""
    return _bounded_z_scores(vector_cosines(_centred(vectors)))


def flattened_vector_resemblance(vectors: Floats) -> Floats:
    """Documents × documents: the cosine once the strongest directions are flattened.

    Each principal direction of the centred vectors keeps the root of its standard deviation.
    """
    centred = _centred(vectors).astype(np.float64)
    directions, deviations, _ = np.linalg.svd(centred, full_matrices=False)
    products = (directions * deviations) @ directions.T
    return _bounded_z_scores(_cosines(products))


def _centred(vectors: Floats) -> Floats:
    """Unit vectors about the candidates' mean, which no one vector's length can dominate."""
    unit_vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return centred_unit_vectors(unit_vectors, lacking=np.zeros(len(vectors), np.bool_))


def _cosines(products: Floats) -> Floats:
    """Turn inner products into cosines, with 0 on the diagonal."""
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    cosines = products / np.outer(lengths, lengths)
    np.fill_diagonal(cosines, 0)
    return cosines


def _bounded_z_scores(cosines: Floats) -> Floats:
    return np.minimum(pair_z_scores(cosines), _LARGEST_Z_SCORE)
