"""Tests of the differences between systems, for `compare` and `leaderboard` alike."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.integrate import IntegrationWarning

from orf_ir.arrays import Bools, Floats, Ints
from orf_ir.messages import note
from orf_ir.parameters import choice, number, whole_number

TESTS = {
    "t": "paired t-test",
    "randomisation": "randomisation test",
    "tukey": "Tukey's HSD",
    "tukey-paired": "paired Tukey's HSD",
}
CORRECTIONS = {
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "bh": "Benjamini-Hochberg",
    "none": "uncorrected",
}
_PERMUTATIONS = 10_000
_TIE = 1e-9
_MANY_TOPICS = 1000
_CELLS_AT_ONCE = 1 << 20
_EXACT_RANGES = 96  # more values of the studentised range than this are interpolated from as many


class Outcome(NamedTuple):
    """Each is measures × pairs."""

    p: Floats
    corrected: Floats
    at_floor: Bools  # no permutation was as extreme, so the true p is probably lower


@dataclass(frozen=True)
class Testing:
    test: str = "t"
    correction: str = "holm"
    alpha: float = 0.05
    permutations: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "test", choice(str(self.test).replace("ization", "isation"), "the test", TESTS)
        )
        choice(self.correction, "the correction", CORRECTIONS)
        number(self.alpha, "alpha", 1e-9, 0.5)
        whole_number(self.seed, "the seed", 0)
        whole_number(1 if self.permutations is None else self.permutations, "permutations")

    def __str__(self) -> str:
        correction = "" if self.test.startswith("tukey") else f", {CORRECTIONS[self.correction]}"
        return f"{TESTS[self.test]}{correction}, p < {self.alpha:g}"

    def __call__(self, values: Floats, first: Ints, second: Ints) -> Outcome:
        """Two-sided tests of systems × measures × topics, on these pairs of systems. Each measure is one family."""
        shape = (values.shape[1], len(first))
        if values.shape[2] < 2 or not len(first):
            return Outcome(np.ones(shape), np.ones(shape), np.zeros(shape, np.bool_))
        at_floor = np.zeros(shape, np.bool_)
        if self.test.startswith("tukey"):  # it allows for all pairs by itself
            p = np.array(
                [
                    _tukey(part, first, second, self.test != "tukey")
                    for part in values.transpose(1, 0, 2)
                ]
            )
            return Outcome(p, p, at_floor)
        if self.test == "t":
            p = np.array([t_test(part, first, second) for part in values.transpose(1, 0, 2)])
        else:
            permutations = self._permutations(len(first))
            p = _randomisation(values, first, second, permutations, int(self.seed))
            at_floor = (p < 1.5 / (permutations + 1)) & (
                2 ** min(values.shape[2], 62) > permutations
            )
        return Outcome(p, np.array([corrected(row, self.correction) for row in p]), at_floor)

    def _permutations(self, n_pairs: int) -> int:
        """Enough for the smallest p-value to stay significant once it is corrected."""
        family = 1 if self.correction == "none" else n_pairs
        if self.permutations is None:
            return max(_PERMUTATIONS, min(round(2.5 * family / self.alpha), 1_000_000))
        if family / (self.permutations + 1) >= self.alpha and self.correction != "bh":
            note(
                f"{self.permutations:,} permutations are too few for any of {n_pairs:,} pairs to be significant"
            )
        return int(self.permutations)


def settled(differences: Floats) -> Floats:
    """Differences without rounding noise, which would count as a win or a loss."""
    return np.where(np.abs(differences) < _TIE, 0, differences)


def interval(values: Floats) -> tuple[Floats, Floats]:
    """The 95% t interval of each row's mean."""
    mean, size = values.mean(axis=-1), values.shape[-1]
    if size < 2:
        return mean * np.nan, mean * np.nan
    margin = stats.t.ppf(0.975, size - 1) * values.std(axis=-1, ddof=1) / size**0.5
    return mean - margin, mean + margin


def _in_parts(size: int, cells_each: int) -> list[slice]:
    step = max(1, 8 * _CELLS_AT_ONCE // cells_each)
    return [slice(start, start + step) for start in range(0, size, step)]


def t_test(values: Floats, first: Ints, second: Ints) -> Floats:
    p = np.ones(len(first))
    for part in _in_parts(len(first), values.shape[1]):
        differences = settled(values[first[part]] - values[second[part]])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # a constant difference has no variance
            p[part] = np.where(
                differences.any(axis=1), stats.ttest_1samp(differences, 0, axis=1).pvalue, 1
            )
    return p


def _randomisation(
    values: Floats, first: Ints, second: Ints, permutations: int, seed: int
) -> Floats:
    """Each topic's pair of values is swapped or not at random; with few topics, in every way."""
    n_systems, n_measures, n_topics = values.shape
    columns = np.ascontiguousarray((values - values.mean(axis=0)).reshape(-1, n_topics).T)

    def sums(signs: Floats) -> Floats:
        """One product serves every system, and every pair is a difference of two of its columns."""
        return (signs @ columns).reshape(*signs.shape[:-1], n_systems, n_measures).swapaxes(-1, -2)

    def gaps(totals: Floats, pairs: slice) -> Floats:
        return np.abs(totals[..., first[pairs]] - totals[..., second[pairs]]).round(9)

    if (
        n_topics > _MANY_TOPICS
    ):  # SciPy draws signs fifty times as slowly, so here it is handed the sums
        drawn = np.concatenate(
            [sums(signs) for signs in _random_signs(n_topics, permutations, seed)]
        )
        every = [slice(pair, pair + 1) for pair in range(len(first))]
        cases = ((gaps(sums(np.ones(n_topics)), pair), gaps(drawn, pair)) for pair in every)
        return np.array(
            [
                [_share_as_high(own, null[:, at]) for at, own in enumerate(seen)]
                for seen, null in cases
            ]
        ).T
    results = (
        stats.permutation_test(
            (np.ones(n_topics),),
            lambda signs, axis, pairs=pairs: gaps(sums(signs), pairs),
            permutation_type="samples",
            vectorized=True,
            n_resamples=permutations,
            batch=max(1, _CELLS_AT_ONCE // max(n_topics, 1000)),
            alternative="greater",
            rng=seed,
        )
        for pairs in _in_parts(len(first), permutations * n_measures)
    )
    return np.concatenate([result.pvalue for result in results], axis=1)


def _random_signs(n_topics: int, permutations: int, seed: int) -> Iterator[Floats]:
    random, step = np.random.default_rng(seed), max(16, _CELLS_AT_ONCE // n_topics)
    for start in range(0, permutations, step):
        packed = random.integers(
            0, 256, (min(step, permutations - start), n_topics // 8 + 1), np.uint8
        )
        yield (np.unpackbits(packed, axis=1, count=n_topics).view(np.int8) * 2 - 1).astype(
            np.float64
        )


def _share_as_high(observed: Floats, null: Floats) -> float:
    options = {"n_resamples": len(null), "alternative": "greater", "vectorized": True}
    return float(
        stats.monte_carlo_test(
            observed, lambda size: null, lambda gap, axis: gap[..., 0], **options
        ).pvalue
    )


def _tukey(values: Floats, first: Ints, second: Ints, paired: bool) -> Floats:
    """Unpaired, it is `scipy.stats.tukey_hsd`. Paired, the topics' own effects are taken out of the error first."""
    n_systems, n_topics = values.shape
    means = values.mean(axis=1)
    residuals = values - means[:, None]
    residuals -= residuals.mean(axis=0) if paired else 0
    freedom = (n_systems - paired) * (n_topics - 1)
    error = np.sqrt(np.square(residuals).sum() / freedom / n_topics)
    ranges = np.abs(settled(means[first] - means[second])) / max(error, 1e-300)
    # Each value is an integral that takes milliseconds, and past this range it is below SciPy's accuracy.
    last = min(ranges.max(), 2**0.5 * stats.t.isf(1e-13 / n_systems**2, freedom))

    def tail(at: Floats) -> Floats:
        with warnings.catch_warnings():
            warnings.simplefilter(
                "ignore", IntegrationWarning
            )  # far out in the tail, where p is 0 or 1 to 11 digits
            return np.asarray(stats.studentized_range.sf(at, n_systems, freedom))

    if len(ranges) <= _EXACT_RANGES or not 0 < last < 50:
        return tail(np.minimum(ranges, last))
    return np.polynomial.Chebyshev.interpolate(tail, _EXACT_RANGES - 1, (0, last))(
        np.minimum(ranges, last)
    ).clip(0, 1)


def corrected(p: Floats, correction: str) -> Floats:
    if correction == "bh":
        return np.asarray(stats.false_discovery_control(p))
    if correction != "holm":
        return np.minimum(p * (len(p) if correction == "bonferroni" else 1), 1)
    order, stepped = np.argsort(p), np.empty(len(p))
    stepped[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1)
