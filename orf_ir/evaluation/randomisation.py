"""The randomisation test of many pairs of systems at once.

A permutation gives each topic a random sign, and every pair's difference on that topic takes that
sign. So the correlations between the systems are kept. A pair's statistic is the absolute sum of
its differences over the root of their sum of squares, which orders permutations as |t| does.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Floats, Ints
from orf_ir.messages import progress

NOISE = 1e-9  # two values that are closer than this differ only by rounding
_PERMUTATIONS_AT_ONCE = 1 << 14
_SIGNS_AT_ONCE = 1 << 20


class Randomised(NamedTuple):
    """P-values, each as measures × pairs.

    Attributes:
        alone: how often a permutation's statistic for the pair reaches the one observed.
        among_all: how often its largest statistic over all the pairs does.
        step_down: how often its largest over the pairs that were observed to be no stronger does.
            This is Westfall and Young's step-down procedure.
    """

    alone: Floats
    among_all: Floats
    step_down: Floats


def is_exhaustive(n_topics: int, permutations: int) -> bool:
    """Whether there are so few topics that every assignment of signs is tried."""
    return bool(2**n_topics <= permutations)


def smallest_p(n_topics: int, permutations: int) -> float:
    if is_exhaustive(n_topics, permutations):
        return 2 / 2**n_topics
    return 1 / (permutations + 1)


def randomise(
    values: Floats, first: Ints, second: Ints, permutations: int, seed: int
) -> Randomised:
    """Test these pairs of systems, given the values as systems × measures × topics."""
    _, n_measures, n_topics = values.shape
    # Taking out each topic's mean changes no difference, and keeps the sums small.
    centred = values - values.mean(axis=0)
    tallies = [_Tally(centred[:, measure], first, second) for measure in range(n_measures)]
    for sums in _permuted_sums(centred, permutations, seed):
        for measure, tally in enumerate(tallies):
            tally.add(sums[:, measure])

    counts = np.stack([tally.counts() for tally in tallies], axis=1)
    if is_exhaustive(n_topics, permutations):
        return Randomised(*(counts / 2**n_topics))
    # The observed signs count as one more permutation.
    return Randomised(*((counts + 1) / (permutations + 1)))


class _Tally:
    """For one measure, counts the permutations that reach each pair's observed statistic."""

    def __init__(self, values: Floats, first: Ints, second: Ints) -> None:
        self._first = first
        self._second = second
        norms = [np.linalg.norm(values[a] - values[b]) for a, b in zip(first, second, strict=True)]
        self._norms = np.maximum(norms, NOISE)
        totals = values.sum(axis=1)
        self._observed = (np.abs(totals[first] - totals[second]) - NOISE) / self._norms
        self._weakest_first = np.argsort(self._observed, kind="stable")

        self._alone = np.zeros(len(first), np.int64)
        self._among_all = np.zeros(len(first), np.int64)
        self._among_weaker = np.zeros(len(first), np.int64)

    def add(self, sums: Floats) -> None:
        """Count some permutations, given each system's signed sum as systems × permutations."""
        largest = np.zeros(sums.shape[1])
        for pair in progress(self._weakest_first, "testing pairs", len(self._first)):
            statistics = np.abs(sums[self._first[pair]] - sums[self._second[pair]])
            statistics *= 1 / self._norms[pair]
            np.maximum(largest, statistics, out=largest)
            self._alone[pair] += np.count_nonzero(statistics >= self._observed[pair])
            self._among_weaker[pair] += np.count_nonzero(largest >= self._observed[pair])
        self._among_all += len(largest) - np.searchsorted(np.sort(largest), self._observed)

    def counts(self) -> Ints:
        """The counts behind the three p-values of `Randomised`, as 3 × pairs."""
        # A pair cannot be more significant than a stronger one.
        strongest_first = self._weakest_first[::-1]
        step_down = np.empty_like(self._among_weaker)
        step_down[strongest_first] = np.maximum.accumulate(self._among_weaker[strongest_first])
        return np.array([self._alone, self._among_all, step_down])


def _permuted_sums(values: Floats, permutations: int, seed: int) -> Iterator[Floats]:
    """Systems × measures × permutations, in parts: the sums over the topics under each one."""
    n_systems, n_measures, n_topics = values.shape
    rows = values.reshape(-1, n_topics)
    exhaustive = is_exhaustive(n_topics, permutations)
    total = 2**n_topics if exhaustive else permutations
    step = max(16, _SIGNS_AT_ONCE // n_topics)
    random = np.random.default_rng(seed)

    for start in progress(range(0, total, _PERMUTATIONS_AT_ONCE), "permuting"):
        numbers = np.arange(start, min(start + _PERMUTATIONS_AT_ONCE, total))
        sums = np.empty((len(rows), len(numbers)))
        for first in progress(range(0, len(numbers), step), "drawing signs"):
            some = numbers[first : first + step]
            bits: Ints
            if exhaustive:
                bits = (some[:, None] >> np.arange(n_topics)) & 1
            else:
                bits = _random_bits(random, len(some), n_topics)
            signs = (2 * bits - 1).astype(np.float64)
            sums[:, first : first + step] = (signs @ rows.T).T
        yield sums.reshape(n_systems, n_measures, -1)


def _random_bits(random: np.random.Generator, n_rows: int, n_columns: int) -> Ints:
    """Drawing whole bytes is many times as fast as drawing each bit."""
    packed = random.integers(0, 256, (n_rows, n_columns // 8 + 1), np.uint8)
    return np.unpackbits(packed, axis=1, count=n_columns).view(np.int8)
