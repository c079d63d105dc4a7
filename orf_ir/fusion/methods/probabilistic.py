"""Methods that learn, for each run, how often each part of its ranking is relevant."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from orf_ir.arrays import Floats, Ints
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.method import parameter
from orf_ir.fusion.normalisation import Normalising
from orf_ir.fusion.training import Tabled, Training

_BAYES_EDGES = np.array([0, 5, 10, 15, 20, 30, 100, 200, 500, 1000])
_BAYES_FLOOR = 0.001
_SEGMENT_EDGES = np.array([0, *(10 * 2**power - 5 for power in range(10))])


def _totals(
    training: Training, width: int, tally: Callable[[Pool, Floats], tuple[Ints, Floats]]
) -> Floats:
    """Runs × `width` sums. `tally` gives each entry's cell and what it adds there."""
    totals = np.zeros((training.n_runs, width + 1))
    for pool, hits in training.hits():
        cells, amounts = tally(pool, hits)
        np.add.at(totals, (pool.run, np.minimum(cells, width)), amounts)
    return totals[:, :width]


def _band(pool: Pool, edges: Ints) -> Ints:
    return np.searchsorted(edges, pool.places, side="right") - 1


def _band_precisions(training: Training, edges: Ints) -> Floats:
    found = _totals(training, len(edges) - 1, lambda pool, hits: (_band(pool, edges), hits))
    return found / np.diff(edges) / training.n_queries


@dataclass(frozen=True)
class MAPFuse(Tabled, name="mapfuse"):
    """Sum of each run's training AP / rank (Lillis et al., 2010)."""

    def fit_table(self, training: Training) -> Floats:
        return training.average_precisions()[:, None]

    def terms(self, pool: Pool) -> Floats:
        return self.table_array[pool.run, 0] / pool.ranks


@dataclass(frozen=True)
class PosFuse(Tabled, name="posfuse"):
    """Sum of the chances that each run's rank is relevant (Lillis et al., 2010)."""

    def fit_table(self, training: Training) -> Floats:
        depth = max(int(judged.pool.depths.max()) for judged in training.pools)
        reached = _totals(training, depth, lambda pool, hits: (pool.places, np.ones(len(hits))))
        return _totals(training, depth, lambda pool, hits: (pool.places, hits)) / np.maximum(
            reached, 1
        )

    def terms(self, pool: Pool) -> Floats:
        return pool.shared_in_ties(self.look_up(pool, pool.places))


@dataclass(frozen=True)
class SlideFuse(PosFuse, name="slidefuse"):
    """PosFuse with each chance averaged over `w` ranks on either side (Lillis et al., 2008)."""

    w: int = parameter(5, low=0, high=1e6, grid=(1, 2, 5, 10, 20, 50))

    def terms(self, pool: Pool) -> Floats:
        totals = np.pad(self.table_array.cumsum(axis=1), ((0, 0), (1, 0)))
        start = np.maximum(pool.places - self.w, 0)
        stop = np.minimum(pool.places + self.w + 1, pool.spread(pool.depths))
        low, high = (
            totals[pool.run, np.minimum(end, totals.shape[1] - 1)] for end in (start, stop)
        )
        return pool.shared_in_ties((high - low) / (stop - start))


@dataclass(frozen=True)
class ProbFuse(Tabled, name="probfuse"):
    """Sum of the chance that one of a ranking's equal `segments` is relevant, over its number (Lillis et al., 2006)."""

    segments: int = parameter(25, low=1, high=1e5, grid=(5, 10, 25, 50, 100, 200))

    def _segment_size(self, pool: Pool) -> Ints:
        return pool.spread(-(-pool.depths // self.segments))

    def fit_table(self, training: Training) -> Floats:
        def tally(pool: Pool, hits: Floats) -> tuple[Ints, Floats]:
            size = self._segment_size(pool)
            segment = pool.places // size
            return segment, hits / np.minimum(size, pool.spread(pool.depths) - segment * size)

        return _totals(training, self.segments, tally) / training.n_queries

    def terms(self, pool: Pool) -> Floats:
        segment = pool.places // self._segment_size(pool)
        return pool.shared_in_ties(self.look_up(pool, segment) / (segment + 1))


@dataclass(frozen=True)
class SegFuse(Normalising, Tabled, name="segfuse"):
    """Sum of the chance that a segment is relevant, times 1 + score; segments double in size (Shokouhi, 2007)."""

    def fit_table(self, training: Training) -> Floats:
        return _band_precisions(training, _SEGMENT_EDGES)

    def terms(self, pool: Pool) -> Floats:
        return pool.shared_in_ties(self.look_up(pool, _band(pool, _SEGMENT_EDGES))) * (
            1 + self.non_negative(pool)
        )


@dataclass(frozen=True)
class BayesFuse(Tabled, name="bayesfuse"):
    """Sum of the log odds that each run's band of ranks is relevant (Aslam and Montague, 2001)."""

    def fit_table(self, training: Training) -> Floats:
        return _band_precisions(training, _BAYES_EDGES)

    def terms(self, pool: Pool) -> Floats:
        chances = np.clip(
            self.look_up(pool, _band(pool, _BAYES_EDGES)), _BAYES_FLOOR, 1 - _BAYES_FLOOR
        )
        return pool.shared_in_ties(_log_odds(chances) - _log_odds(np.array(_BAYES_FLOOR)))

    def score(self, pool: Pool) -> Floats:
        return super().score(pool) + pool.n_runs * _log_odds(np.array(_BAYES_FLOOR))


def _log_odds(chances: Floats) -> Floats:
    return np.log(chances / (1 - chances))
