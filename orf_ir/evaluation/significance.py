"""Tests of the differences between systems, for `compare` and `leaderboard` alike."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.integrate import IntegrationWarning

from orf_ir.arrays import Bools, Floats, Ints
from orf_ir.evaluation.randomisation import NOISE, is_exhaustive, randomise, smallest_p
from orf_ir.messages import InputError, count, note
from orf_ir.parameters import choice, number, whole_number

TESTS = {
    "t": "paired t-test",
    "randomisation": "randomisation test",
    "tukey": "Tukey's HSD",
    "tukey-paired": "randomised paired Tukey's HSD",
}
CORRECTIONS = {
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "bh": "Benjamini-Hochberg",
    "max": "Westfall-Young",
    "none": "uncorrected",
}
_USUAL_PERMUTATIONS = 10_000
_MOST_PERMUTATIONS = 1_000_000
_DIFFERENCES_AT_ONCE = 1 << 23
_EXACT_RANGES = 96  # more values of the studentised range than this are interpolated from as many


class PValues(NamedTuple):
    """The result of a test. Each part is measures × pairs.

    Attributes:
        p: the p-values.
        corrected: the same, allowing for the number of pairs.
        at_floor: no permutation was as extreme as the data, so the true p-value is probably lower.
    """

    p: Floats
    corrected: Floats
    at_floor: Bools

    @classmethod
    def exact(cls, p: Floats, corrected: Floats) -> "PValues":
        return cls(p, corrected, np.zeros(p.shape, np.bool_))


@dataclass(frozen=True)
class Testing:
    """A choice of two-sided test and correction. Each measure's pairs are one family of tests."""

    test: str
    correction: str
    alpha: float
    permutations: int | None
    seed: int

    @classmethod
    def of(
        cls,
        test: str = "t",
        correction: str | None = None,
        alpha: float = 0.05,
        permutations: int | None = None,
        seed: int = 0,
    ) -> "Testing":
        """Check a user's choices, and fill in the test's usual correction."""
        test = choice(str(test).replace("ization", "isation"), "the test", TESTS)
        if correction is None:
            correction = "max" if test == "randomisation" else "holm"
        if correction == "max" and test == "t":
            raise InputError("the correction max works on permutations; use the test randomisation")
        if permutations is not None:
            permutations = whole_number(permutations, "permutations")
        return cls(
            test,
            choice(correction, "the correction", CORRECTIONS),
            number(alpha, "alpha", 1e-9, 0.5),
            permutations,
            whole_number(seed, "the seed", 0),
        )

    @property
    def is_tukey(self) -> bool:
        """Tukey's tests allow for all the pairs by themselves, and take no correction."""
        return self.test in ("tukey", "tukey-paired")

    def __str__(self) -> str:
        correction = "" if self.is_tukey else f", {CORRECTIONS[self.correction]}"
        return f"{TESTS[self.test]}{correction}, p < {self.alpha:g}"

    def p_values(self, values: Floats, first: Ints, second: Ints) -> PValues:
        """Test these pairs of systems, given the values as systems × measures × topics."""
        _, n_measures, n_topics = values.shape
        if n_topics < 2 or not len(first):
            ones = np.ones((n_measures, len(first)))
            return PValues.exact(ones, ones)

        by_measure = values.transpose(1, 0, 2)
        if self.test == "t":
            p = np.array([_t_test(matrix, first, second) for matrix in by_measure])
            return PValues.exact(p, self._corrected(p))
        if self.test == "tukey":
            p = np.array([_tukey(matrix, first, second) for matrix in by_measure])
            return PValues.exact(p, p)
        return self._randomised(values, first, second)

    def note_if_powerless(self, n_topics: int, n_pairs: int) -> None:
        """Say so if the test has too few permutations for any pair to be significant."""
        if self.test in ("t", "tukey") or not n_pairs:
            return
        permutations = self._permutations(n_pairs)
        floor = smallest_p(n_topics, permutations)
        # Benjamini-Hochberg leaves the smallest p-value as it is, if all the pairs have it.
        multiplies = self.correction in ("holm", "bonferroni") and not self.is_tukey
        smallest_corrected = floor * n_pairs if multiplies else floor
        if smallest_corrected < self.alpha:
            return
        if is_exhaustive(n_topics, permutations):
            cause = count(n_topics, "topic is", "topics are")
        else:
            cause = count(permutations, "permutation is", "permutations are")
        cure = "; the correction max needs fewer" if floor < self.alpha else ""
        note(f"{cause} too few for any of {count(n_pairs, 'pair')} to be significant{cure}")

    def _corrected(self, p: Floats) -> Floats:
        return np.array([corrected(family, self.correction) for family in p])

    def _randomised(self, values: Floats, first: Ints, second: Ints) -> PValues:
        n_topics = values.shape[2]
        permutations = self._permutations(len(first))
        found = randomise(values, first, second, permutations, self.seed)
        # `counted` is the p-value that comes straight from counting permutations.
        if self.is_tukey:
            counted = found.among_all
            p, corrected_p = counted, counted
        elif self.correction == "max":
            counted = found.step_down
            p, corrected_p = found.alone, counted
        else:
            counted = found.alone
            p, corrected_p = counted, self._corrected(counted)
        if is_exhaustive(n_topics, permutations):
            return PValues.exact(p, corrected_p)
        return PValues(p, corrected_p, counted <= smallest_p(n_topics, permutations))

    def _permutations(self, n_pairs: int) -> int:
        """By default, enough for the smallest p-value to stay significant once it is corrected."""
        if self.permutations is not None:
            return self.permutations
        multiplies = self.correction not in ("max", "none") and not self.is_tukey
        fewest = (n_pairs if multiplies else 1) / self.alpha
        if fewest >= _MOST_PERMUTATIONS:
            # No affordable number would do, so none is spent in vain. A note tells the user.
            return _USUAL_PERMUTATIONS
        return int(np.clip(round(2.5 * fewest), _USUAL_PERMUTATIONS, _MOST_PERMUTATIONS))


def without_noise(differences: Floats) -> Floats:
    """The differences with rounding errors set to 0, so that they are neither wins nor losses."""
    return np.where(np.abs(differences) < NOISE, 0, differences)


def interval(values: Floats) -> tuple[Floats, Floats]:
    """The 95% t interval of each row's mean, or NaN if there is one column."""
    mean = values.mean(axis=-1)
    size = values.shape[-1]
    if size < 2:
        return np.full_like(mean, np.nan), np.full_like(mean, np.nan)
    margin = stats.t.ppf(0.975, size - 1) * values.std(axis=-1, ddof=1) / size**0.5
    return mean - margin, mean + margin


def corrected(p: Floats, correction: str) -> Floats:
    """One family's p-values, allowing for their number."""
    if correction == "none":
        return p
    if correction == "bh":
        return np.asarray(stats.false_discovery_control(p))
    if correction == "bonferroni":
        return np.minimum(p * len(p), 1)
    smallest_first = np.argsort(p)
    tests_left = np.arange(len(p), 0, -1)
    holm = np.empty(len(p))
    holm[smallest_first] = np.maximum.accumulate(p[smallest_first] * tests_left)
    return np.minimum(holm, 1)


def _t_test(values: Floats, first: Ints, second: Ints) -> Floats:
    p = np.ones(len(first))
    step = max(1, _DIFFERENCES_AT_ONCE // values.shape[1])
    for start in range(0, len(first), step):
        pairs = slice(start, start + step)
        differences = without_noise(values[first[pairs]] - values[second[pairs]])
        with warnings.catch_warnings():
            # SciPy warns of a constant difference, which has no variance.
            warnings.simplefilter("ignore", RuntimeWarning)
            found = stats.ttest_1samp(differences, 0, axis=1).pvalue
        p[pairs] = np.where(differences.any(axis=1), found, 1)
    return p


def _tukey(values: Floats, first: Ints, second: Ints) -> Floats:
    """The p-values of `scipy.stats.tukey_hsd`, which would take minutes on many systems."""
    n_systems, n_topics = values.shape
    means = values.mean(axis=1)
    freedom = n_systems * (n_topics - 1)
    error = np.sqrt(np.square(values - means[:, None]).sum() / freedom / n_topics)
    ranges = np.abs(without_noise(means[first] - means[second])) / max(error, 1e-300)
    return _studentised_range_tail(ranges, n_systems, freedom)


def _studentised_range_tail(ranges: Floats, n_systems: int, freedom: int) -> Floats:
    """Each value is an integral that takes milliseconds, so many values are interpolated."""

    def tail(points: Floats) -> Floats:
        with warnings.catch_warnings():
            # SciPy warns far out in the tails, where p is 0 or 1 to eleven digits.
            warnings.simplefilter("ignore", IntegrationWarning)
            return np.asarray(stats.studentized_range.sf(points, n_systems, freedom))

    # Past this range, p is below SciPy's accuracy.
    negligible = 2**0.5 * stats.t.isf(1e-13 / n_systems**2, freedom)
    ranges = np.minimum(ranges, negligible)
    if len(ranges) <= _EXACT_RANGES or not 0 < ranges.max() < 50:
        return tail(ranges)
    curve = np.polynomial.Chebyshev.interpolate(tail, _EXACT_RANGES - 1, (0, ranges.max()))
    return curve(ranges).clip(0, 1)
