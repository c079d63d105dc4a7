"""What a query's best documents add: more terms, and support for documents that resemble them."""

import numpy as np
from scipy import sparse

from orf_ir.arrays import Floats, Ints, offsets_of, positions_within
from orf_ir.text.counting import with_values
from orf_ir.text.projections import unit_rows

SMOOTHING_WITH_FEEDBACK = 0.3
SMOOTHED_DEPTH = 200
_NEIGHBOURS = 10


def widened(
    queries: sparse.csr_array, documents: sparse.csr_array, query: Ints, document: Ints, terms: int, weight: float
) -> sparse.csr_array:
    """Move `weight` of each query's mass to the `terms` most informative terms of its best documents.

    `query` and `document` list those documents by query, best first. Terms that tie at the cut all stay.
    """
    sizes = np.bincount(query, minlength=queries.shape[0])
    trust = sparse.csr_array(
        (1 / (1 + positions_within(sizes)), document, offsets_of(sizes)), shape=(len(sizes), documents.shape[0])
    )
    added = trust @ documents
    added.sort_indices()
    for values, mass in zip(np.split(added.data, added.indptr[1:-1]), queries.sum(axis=1), strict=True):
        if len(values) > terms:
            values[values < np.partition(values, -terms)[-terms]] = 0
        if values.any():
            values *= weight * mass / values.sum()
    kept = np.repeat(np.where(sizes > 0, 1 - weight, 1), np.diff(queries.indptr))
    return with_values(queries, queries.data * kept) + added


def smoothed(scores: Floats, documents: sparse.csr_array, weight: float) -> Floats:
    """Move each score by `weight` towards those of the most similar documents, in proportion to their cosine."""
    used, columns = np.unique(documents.indices, return_inverse=True)
    points = unit_rows(sparse.csr_array((documents.data, columns, documents.indptr), shape=(len(scores), len(used))))
    likeness = (points @ points.T).toarray()
    np.fill_diagonal(likeness, 0)
    if len(scores) > _NEIGHBOURS:
        likeness[likeness < np.partition(likeness, -_NEIGHBOURS, axis=1)[:, [-_NEIGHBOURS]]] = 0
    support = likeness.sum(axis=1)
    nearby = np.divide((likeness * scores).sum(axis=1), support, out=scores.copy(), where=support > 0)
    return scores + weight * (nearby - scores)
