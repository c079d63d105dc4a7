"""Clustering the indexed documents, by spherical k-means on tf·idf."""

import numpy as np
from scipy import sparse

from orf_ir.arrays import Ints
from orf_ir.index.counting import with_values
from orf_ir.index.statistics import Statistics
from orf_ir.messages import progress
from orf_ir.parameters import whole_number

_MOST_ROUNDS = 20
_MOST_DOCUMENTS = 50_000
_NO_CLUSTER = -1


def cluster(
    statistics: Statistics, clusters: int | None, seed: int
) -> tuple[sparse.csr_array, Ints]:
    """The counts of the documents that were clustered, and the cluster of each."""
    random = np.random.default_rng(seed)
    rows = _sample(statistics, random)
    if clusters is None:
        clusters = max(2, round(len(rows) ** 0.5))
    clusters = whole_number(clusters, "clusters", 2, len(rows))
    counts = statistics.counts[rows].astype(np.float64)
    points = _unit_rows(with_values(counts, counts.data * statistics.idf[counts.indices]))
    first_centres = points[random.choice(len(rows), clusters, replace=False)]
    return counts, _k_means(points, first_centres)


def _sample(statistics: Statistics, random: np.random.Generator) -> Ints:
    """The rows of documents that hold some term, or of a sample if there are many.

    They come in the order of their docnos, so that the order of indexing changes nothing.
    """
    by_docno = statistics.docnos.order
    n_terms = np.diff(statistics.counts.indptr)
    rows = by_docno[n_terms[by_docno] > 0]
    if len(rows) <= _MOST_DOCUMENTS:
        return rows
    return random.choice(rows, _MOST_DOCUMENTS, replace=False)


def _k_means(points: sparse.csr_array, centres: sparse.csr_array) -> Ints:
    labels = np.full(points.shape[0], _NO_CLUSTER)
    for _ in progress(range(_MOST_ROUNDS), "clustering"):
        new_labels = _nearest_centres(points, centres)
        if np.array_equal(new_labels, labels):
            break
        labels = new_labels
        placed = np.flatnonzero(labels != _NO_CLUSTER)
        shape = (centres.shape[0], points.shape[0])
        members = sparse.csr_array((np.ones(len(placed)), (labels[placed], placed)), shape=shape)
        centres = _unit_rows(members @ points)
    return labels


def _nearest_centres(points: sparse.csr_array, centres: sparse.csr_array) -> Ints:
    """Points that share no term with any centre stay out, or cluster 0 would take them all."""
    cosines = (points @ centres.T).toarray()
    return np.where(cosines.any(axis=1), cosines.argmax(axis=1), _NO_CLUSTER)


def _unit_rows(rows: sparse.csr_array) -> sparse.csr_array:
    norms = np.sqrt(with_values(rows, rows.data**2).sum(axis=1))
    norms[norms == 0] = 1
    return with_values(rows, rows.data / norms.repeat(np.diff(rows.indptr)))
