"""OIQ under a Gumbel copula, and how alike the runs are.

With marginal informations I_j and weights w_j, the estimate is (Σ w_j · I_j²)^½. Exponent 1 would be independence,
and a large one perfect dependence.
"""

import numpy as np

from orf_ir.arrays import Bools, Floats, offsets_of
from orf_ir.information.rankings import Rankings, ordered_sum

_UNIT = 2.0**26  # whole-number vectors of this length have exact dot products, in any order
SHARPNESS = 5


def gumbel(rankings: Rankings, terms: Floats) -> Floats:
    """For each document, from its entries' w_j · I_j²."""
    return np.sqrt(rankings.sum(terms))


class Pairs:
    """Compares each query's rankings as vectors over its documents, in which unlisted documents are 0.

    Each result is runs × runs × queries.
    """

    def __init__(self, rankings: Rankings) -> None:
        self._rankings, sizes = rankings, rankings.sizes
        # Queries are cut into tiles of one size, so that one batched product serves them all without much padding.
        similar_sizes = sizes.max() * len(sizes) <= 2 * rankings.n_documents
        tile = int(sizes.max()) if similar_sizes else rankings.n_documents // len(sizes) + 1
        self._tile_starts = offsets_of(-(-sizes // tile))
        self._tiles = np.zeros((rankings.n_runs, self._tile_starts[-1], tile))
        row_starts = np.arange(rankings.n_runs)[:, None] * self._tiles[0].size
        self._cells = rankings.document + rankings.spread(
            row_starts + self._tile_starts[:-1] * tile - offsets_of(sizes)[:-1]
        )

    def _whole(self, values: Floats) -> Floats:
        lengths = np.sqrt(self._rankings.per_ranking(np.add, values * values))
        return np.rint(values * self._rankings.spread(_UNIT / np.where(lengths > 0, lengths, 1)))

    def _products(self, whole: Floats) -> Floats:
        self._tiles.reshape(-1)[self._cells] = whole
        products = self._tiles.transpose(1, 0, 2) @ self._tiles.transpose(1, 2, 0)
        if len(products) > len(self._rankings.sizes):
            products = np.add.reduceat(products, self._tile_starts[:-1])
        return np.ascontiguousarray(products.transpose(1, 2, 0))

    def cosines(self, values: Floats) -> Floats:
        return self._products(self._whole(values)) / _UNIT**2

    def likeness(self, values: Floats) -> Floats:
        """The correlation, but never below 0, and exactly 1 only between equal vectors."""
        whole = self._whole(values)
        products, sums = self._products(whole), self._rankings.per_ranking(np.add, whole)
        squares = np.einsum("jjq->jq", products)
        equal = (products == squares) & (products == squares[:, None]) & (products > 0)
        covariances = products - sums * sums[:, None] / self._rankings.sizes
        variances = np.einsum("jjq->jq", covariances)
        deviations = np.sqrt(np.where(variances > 1e-12 * _UNIT**2, variances, np.inf))
        return np.where(equal, 1, np.clip(covariances / (deviations * deviations[:, None]), 0, 1 - 1e-12))


def first_of_kind(alike: Floats, present: Bools) -> Bools:
    """Runs × queries: present, and not equal to an earlier run that is."""
    earlier = np.tri(len(alike), k=-1, dtype=np.bool_)[:, :, None]
    return present & ~((alike == 1) & earlier & present).any(axis=1)


def uniqueness(alike: Floats, counted: Bools, sharpness: float = SHARPNESS) -> Floats:
    """Runs × queries: 1 for a run like no other, 1/k for each of k near copies, 0 if it is not counted."""
    return counted / np.maximum(ordered_sum(alike**sharpness * counted, axis=1), 1)
