"""OIQ under a Gumbel copula, and how alike the signals are.

With marginal informations I_j and weights w_j, the estimate is (Σ w_j · I_j²)^½. Exponent 1 would be independence,
and a large one perfect dependence.
"""

import numpy as np

from orf_ir.arrays import Bools, Floats, offsets_of
from orf_ir.information.signals import Signals, ordered_sum

_UNIT = 2.0**26  # whole-number vectors of this length have exact dot products, in any order
SHARPNESS = 5


def gumbel(signals: Signals, terms: Floats) -> Floats:
    """For each item, from its entries' w_j · I_j²."""
    return np.sqrt(signals.sum(terms))


class Pairs:
    """Compares each sample's rankings as vectors over its items, in which unlisted items are 0.

    Each result is signals × signals × samples.
    """

    def __init__(self, signals: Signals) -> None:
        self._signals, sizes = signals, signals.sizes
        # Samples are cut into tiles of one size, so that one batched product serves them all without much padding.
        similar_sizes = sizes.max() * len(sizes) <= 2 * signals.n_items
        tile = int(sizes.max()) if similar_sizes else signals.n_items // len(sizes) + 1
        self._tile_starts = offsets_of(-(-sizes // tile))
        self._tiles = np.zeros((signals.n_signals, self._tile_starts[-1], tile))
        row_starts = np.arange(signals.n_signals)[:, None] * self._tiles[0].size
        self._cells = signals.item + signals.spread(row_starts + self._tile_starts[:-1] * tile - offsets_of(sizes)[:-1])

    def _whole(self, values: Floats) -> Floats:
        lengths = np.sqrt(self._signals.per_ranking(np.add, values * values))
        return np.rint(values * self._signals.spread(_UNIT / np.where(lengths > 0, lengths, 1)))

    def _products(self, whole: Floats) -> Floats:
        self._tiles.reshape(-1)[self._cells] = whole
        products = self._tiles.transpose(1, 0, 2) @ self._tiles.transpose(1, 2, 0)
        if len(products) > len(self._signals.sizes):
            products = np.add.reduceat(products, self._tile_starts[:-1])
        return np.ascontiguousarray(products.transpose(1, 2, 0))

    def cosines(self, values: Floats) -> Floats:
        return self._products(self._whole(values)) / _UNIT**2

    def likeness(self, values: Floats) -> Floats:
        """The correlation, but never below 0, and exactly 1 only between equal vectors."""
        whole = self._whole(values)
        products, sums = self._products(whole), self._signals.per_ranking(np.add, whole)
        squares = np.einsum("jjq->jq", products)
        equal = (products == squares) & (products == squares[:, None]) & (products > 0)
        covariances = products - sums * sums[:, None] / self._signals.sizes
        variances = np.einsum("jjq->jq", covariances)
        deviations = np.sqrt(np.where(variances > 1e-12 * _UNIT**2, variances, np.inf))
        return np.where(equal, 1, np.clip(covariances / (deviations * deviations[:, None]), 0, 1 - 1e-12))


def first_of_kind(alike: Floats, present: Bools) -> Bools:
    """Signals × samples: present, and not equal to an earlier signal that is."""
    earlier = np.tri(len(alike), k=-1, dtype=np.bool_)[:, :, None]
    return present & ~((alike == 1) & earlier & present).any(axis=1)


def uniqueness(alike: Floats, counted: Bools, sharpness: float = SHARPNESS) -> Floats:
    """Signals × samples: 1 for a signal like no other, 1/k for each of k near copies, 0 if it is not counted."""
    return counted / np.maximum(ordered_sum(alike**sharpness * counted, axis=1), 1)
