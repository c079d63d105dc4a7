"""How similar the runs' rankings of each query are, and how much of each run is its own."""

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints, offsets_of
from orf_ir.information.rankings import Rankings, ordered_sum

# Vectors of whole numbers of this length have exact dot products, in any order of addition.
_LENGTH = 2.0**26
_DEFAULT_SHARPNESS = 5


class RunSimilarity:
    """Compares a query's rankings as vectors over its documents, with 0 for unlisted documents.

    Each method takes a value for each entry, and returns runs × runs × queries. A similarity is
    never below 0, and it is exactly 1 only between equal vectors.
    """

    def __init__(self, rankings: Rankings) -> None:
        self._rankings = rankings
        # Queries are cut into tiles of one size, so that one batched product serves them all.
        tile_size = _tile_size(rankings)
        tiles_per_query = (rankings.sizes + tile_size - 1) // tile_size
        self._first_tiles = offsets_of(tiles_per_query)
        self._tiles = np.zeros((rankings.n_runs, self._first_tiles[-1], tile_size))

        run_starts = np.arange(rankings.n_runs)[:, None] * self._tiles[0].size
        query_starts = self._first_tiles[:-1] * tile_size
        first_documents = offsets_of(rankings.sizes)[:-1]
        shifts = run_starts + query_starts - first_documents
        self._cell_of_entry = rankings.document + rankings.spread(shifts)

    def cosines(self, values: Floats) -> Floats:
        products = self._dot_products(self._as_whole_numbers(values))
        return _normalised(products, _equal_vectors(products))

    def correlations(self, values: Floats, centring: Floats | float = 1) -> Floats:
        """The cosine after `centring` times its mean is taken from each vector.

        The mean is over all of the query's documents, so a centring of 1 gives Pearson's r.
        """
        whole = self._as_whole_numbers(values)
        products = self._dot_products(whole)
        sums = self._rankings.per_ranking(np.add, whole)
        share_of_means = centring * (2 - centring) / self._rankings.sizes
        centred = products - sums * sums[:, None] * share_of_means
        return _normalised(centred, _equal_vectors(products))

    def pairwise_correlations(self, values: Floats) -> Floats:
        """Pearson's r over the documents that either run lists, so no third run has a say."""
        whole = self._as_whole_numbers(values)
        products = self._dot_products(whole)
        union_sizes = np.maximum(self._union_sizes(), 1)
        sums = self._rankings.per_ranking(np.add, whole)
        covariances = products - sums * sums[:, None] / union_sizes
        deviations = _deviations(_diagonal(products) - sums**2 / union_sizes)
        correlations = covariances / (deviations * deviations.transpose(1, 0, 2))
        return _below_one_unless(_equal_vectors(products), correlations)

    def _union_sizes(self) -> Floats:
        depths = self._rankings.depths
        in_both = self._dot_products(np.ones(len(self._cell_of_entry)))
        return depths + depths[:, None] - in_both

    def _as_whole_numbers(self, values: Floats) -> Floats:
        """Each ranking's vector, scaled to one length and rounded."""
        lengths = np.sqrt(self._rankings.per_ranking(np.add, values * values))
        scaled = self._rankings.spread(_LENGTH / np.where(lengths > 0, lengths, 1))
        scaled *= values
        return np.rint(scaled, out=scaled)

    def _dot_products(self, values: Floats) -> Floats:
        self._tiles.reshape(-1)[self._cell_of_entry] = values
        products = self._tiles.transpose(1, 0, 2) @ self._tiles.transpose(1, 2, 0)
        if len(products) > len(self._rankings.sizes):
            # Some query has several tiles.
            products = np.add.reduceat(products, self._first_tiles[:-1])
        return np.ascontiguousarray(products.transpose(1, 2, 0))


def _tile_size(rankings: Rankings) -> int:
    """The largest query's size, unless padding the others to it would double the memory."""
    sizes: Ints = rankings.sizes
    largest = int(sizes.max())
    if largest * len(sizes) <= 2 * rankings.n_documents:
        return largest
    return rankings.n_documents // len(sizes) + 1


def _diagonal(products: Floats) -> Floats:
    """Runs × queries: each vector's product with itself."""
    return np.einsum("jjq->jq", products)


def _equal_vectors(products: Floats) -> Bools:
    squares = _diagonal(products)
    return (products == squares) & (products == squares[:, None]) & (products > 0)


def _deviations(variances: Floats) -> Floats:
    """A constant vector gets an infinite deviation, and so a similarity of 0."""
    return np.sqrt(np.where(variances > 1e-12 * _LENGTH**2, variances, np.inf))


def _normalised(products: Floats, equal: Bools) -> Floats:
    deviations = _deviations(_diagonal(products))
    return _below_one_unless(equal, products / (deviations * deviations[:, None]))


def _below_one_unless(equal: Bools, similarity: Floats) -> Floats:
    return np.where(equal, 1, similarity.clip(0, 1 - 1e-12))


def without_copies(similarity: Floats, present: Bools) -> Bools:
    """Runs × queries: the runs that are present, less those that equal an earlier one."""
    is_earlier = np.tri(len(similarity), k=-1, dtype=np.bool_)[:, :, None]
    copies_earlier_run = ((similarity == 1) & is_earlier & present).any(axis=1)
    return present & ~copies_earlier_run


def uniqueness(similarity: Floats, counted: Bools, sharpness: float = _DEFAULT_SHARPNESS) -> Floats:
    """Runs × queries: 1 for a run like no other, and 1/k for each of k near copies.

    A run that is not counted gets 0.
    """
    near_copies = ordered_sum(similarity**sharpness * counted, axis=1)
    return counted / np.maximum(near_copies, 1)
