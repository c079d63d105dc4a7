"""Clusters of documents, as labels for a projection when there are no others."""

import numpy as np
from scipy import sparse

from orf_ir.arrays import Ints
from orf_ir.messages import InputError
from orf_ir.text.counting import with_values
from orf_ir.text.statistics import Statistics

_ROUNDS = 20
_MOST_DOCUMENTS = 50_000


def unit_rows(rows: sparse.csr_array) -> sparse.csr_array:
    norms = np.sqrt(with_values(rows, rows.data**2).sum(axis=1))
    return with_values(rows, rows.data / np.repeat(np.where(norms > 0, norms, 1), np.diff(rows.indptr)))


def cluster(statistics: Statistics, clusters: int | None, seed: int) -> tuple[sparse.csr_array, Ints]:
    """Spherical k-means on tf·idf. Returns the counts of the documents used (a sample, if many) and their clusters."""
    random = np.random.default_rng(seed)
    rows = np.flatnonzero(np.diff(statistics.counts.indptr))
    if len(rows) > _MOST_DOCUMENTS:
        rows = np.sort(random.choice(rows, _MOST_DOCUMENTS, replace=False))
    size = len(rows)
    clusters = max(2, round(size**0.5)) if clusters is None else clusters
    if not isinstance(clusters, int | np.integer) or not 2 <= clusters <= size:
        raise InputError(f"clusters must be a whole number from 2 to {size:,}, the documents used, not {clusters!r}")
    counts = statistics.counts[rows]
    points = unit_rows(with_values(counts, counts.data * statistics.idf[counts.indices]))
    centres = points[random.choice(size, clusters, replace=False)]
    labels = np.full(size, -1)
    for _ in range(_ROUNDS):
        likeness = (points @ centres.T).toarray()
        # A document that meets no centre yet stays out, or the first cluster would collect them all.
        previous, labels = labels, np.where(likeness.any(axis=1), likeness.argmax(axis=1), -1)
        if np.array_equal(previous, labels):
            break
        placed = np.flatnonzero(labels >= 0)
        members = sparse.csr_array((np.ones(len(placed)), (labels[placed], placed)), shape=(clusters, size))
        centres = unit_rows(members @ points)
    return counts, labels
