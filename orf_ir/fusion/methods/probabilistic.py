"""Methods that learn, for each run, how often each part of its ranking is relevant."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from orf_ir.arrays import Floats, Ints
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.method import parameter
from orf_ir.fusion.normalisation import Normalising
from orf_ir.fusion.training import Tabled, Training

# Each band of ranks starts at one of these places, counted from 0, and ends before the next.
_BAYES_BANDS = np.array([0, 5, 10, 15, 20, 30, 100, 200, 500, 1000])
_SEGFUSE_BANDS = np.array([0, 5, 15, 35, 75, 155, 315, 635, 1275, 2555, 5115])
_BAYES_FLOOR = 0.001  # No chance is nearer to 0 or 1 than this.

# From a pool and its entries' hits to each entry's column of a table, and what it adds there.
Tally: TypeAlias = Callable[[Pool, Floats], tuple[Ints, Floats]]


def _totals(training: Training, width: int, tally: Tally) -> Floats:
    """Sum a table of runs × `width` over the training queries. Later columns are dropped."""
    totals = np.zeros((training.n_runs, width + 1))
    for pool, hits in training.hits():
        columns, amounts = tally(pool, hits)
        np.add.at(totals, (pool.run, np.minimum(columns, width)), amounts)
    return totals[:, :width]


def _band_of(pool: Pool, bands: Ints) -> Ints:
    return np.searchsorted(bands, pool.places, side="right") - 1


def _band_precisions(training: Training, bands: Ints) -> Floats:
    """Runs × bands: the share of each band's ranks that hold a relevant document."""
    found = _totals(training, len(bands) - 1, lambda pool, hits: (_band_of(pool, bands), hits))
    return found / np.diff(bands) / training.n_queries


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
        relevant = _totals(training, depth, lambda pool, hits: (pool.places, hits))
        return relevant / np.maximum(reached, 1)

    def terms(self, pool: Pool) -> Floats:
        return pool.shared_in_ties(self.look_up(pool, pool.places))


@dataclass(frozen=True)
class SlideFuse(PosFuse, name="slidefuse"):
    """PosFuse with each chance averaged over `w` ranks on either side (Lillis et al., 2008)."""

    w: int = parameter(5, low=0, high=1e6, grid=(1, 2, 5, 10, 20, 50))

    def terms(self, pool: Pool) -> Floats:
        start = np.maximum(pool.places - self.w, 0)
        stop = np.minimum(pool.places + self.w + 1, pool.spread(pool.depths))
        in_window = self._sum_before(pool, stop) - self._sum_before(pool, start)
        return pool.shared_in_ties(in_window / (stop - start))

    def _sum_before(self, pool: Pool, places: Ints) -> Floats:
        """For each entry, the sum of its run's chances before a place."""
        sums = np.pad(self.table_array.cumsum(axis=1), ((0, 0), (1, 0)))
        return sums[pool.run, np.minimum(places, sums.shape[1] - 1)]


@dataclass(frozen=True)
class ProbFuse(Tabled, name="probfuse"):
    """Sum of the chance that a ranking's segment is relevant, over that segment's number.

    Each ranking is cut into `segments` equal parts (Lillis et al., 2006).
    """

    segments: int = parameter(25, low=1, high=1e5, grid=(5, 10, 25, 50, 100, 200))

    def _segment_size(self, pool: Pool) -> Ints:
        return pool.spread(np.ceil(pool.depths / self.segments).astype(np.int64))

    def fit_table(self, training: Training) -> Floats:
        def tally(pool: Pool, hits: Floats) -> tuple[Ints, Floats]:
            size = self._segment_size(pool)
            segment = pool.places // size
            left_in_ranking = pool.spread(pool.depths) - segment * size
            return segment, hits / np.minimum(size, left_in_ranking)

        return _totals(training, self.segments, tally) / training.n_queries

    def terms(self, pool: Pool) -> Floats:
        segment = pool.places // self._segment_size(pool)
        return pool.shared_in_ties(self.look_up(pool, segment) / (segment + 1))


@dataclass(frozen=True)
class SegFuse(Normalising, Tabled, name="segfuse"):
    """Sum of the chance that a segment is relevant, times 1 + score.

    The segments double in size (Shokouhi, 2007).
    """

    def fit_table(self, training: Training) -> Floats:
        return _band_precisions(training, _SEGFUSE_BANDS)

    def terms(self, pool: Pool) -> Floats:
        chances = self.look_up(pool, _band_of(pool, _SEGFUSE_BANDS))
        return pool.shared_in_ties(chances) * (1 + self.non_negative(pool))


@dataclass(frozen=True)
class BayesFuse(Tabled, name="bayesfuse"):
    """Sum of the log odds that a run's band of ranks is relevant (Aslam and Montague, 2001)."""

    def fit_table(self, training: Training) -> Floats:
        return _band_precisions(training, _BAYES_BANDS)

    def terms(self, pool: Pool) -> Floats:
        chances = self.look_up(pool, _band_of(pool, _BAYES_BANDS))
        chances = np.clip(chances, _BAYES_FLOOR, 1 - _BAYES_FLOOR)
        return pool.shared_in_ties(_log_odds(chances) - _UNLISTED_LOG_ODDS)

    def score(self, pool: Pool) -> Floats:
        return super().score(pool) + pool.n_runs * _UNLISTED_LOG_ODDS


def _log_odds(chances: Floats) -> Floats:
    return np.log(chances / (1 - chances))


_UNLISTED_LOG_ODDS = _log_odds(np.array(_BAYES_FLOOR))
