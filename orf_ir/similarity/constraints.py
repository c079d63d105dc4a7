"""A search for counterexamples to the five formal constraints on similarity (chapter 4 of the thesis)."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import isclose, isfinite
from typing import Any, TypeAlias

import numpy as np

from orf_ir.information.units import bits
from orf_ir.messages import InputError, note
from orf_ir.similarity.quantities import Quantities, from_counts, from_features

Features: TypeAlias = frozenset[Hashable]
Pair: TypeAlias = tuple[Features, Features]

CONSTRAINTS = ("identity", "identity_specificity", "unexpectedness", "dependency", "asymmetry")
_MOST_FEATURES = 6  # the dependency constraint has about 9^n cases


class Sample:
    """A small collection, on which the constraints are checked.

    Args:
        documents: the set of features of each document, or a mapping from such sets to their counts.
    """

    def __init__(self, documents: Iterable[Iterable[Hashable]] | Mapping[Features, int]) -> None:
        self.documents = Counter(
            documents if isinstance(documents, Mapping) else map(frozenset, documents)
        )
        self.features = sorted(frozenset().union(*self.documents), key=str)
        self.size = self.documents.total()

    def count(self, features: Features) -> int:
        """The number of documents that hold all these features."""
        return sum(copies for document, copies in self.documents.items() if features <= document)

    def joint(self, x: Features, y: Features) -> Quantities:
        """The quantities by counting documents, which sees how features depend on each other."""
        return from_counts(self.count(x), self.count(y), self.count(x | y), self.size)

    def additive(self, x: Features, y: Features) -> Quantities:
        """The quantities if features were independent."""
        information = bits(
            [self.count(frozenset([feature])) for feature in self.features], self.size
        )
        return from_features(
            self.vector(x) * information, self.vector(y) * information, paired=True
        )

    def vector(self, features: Features) -> Any:
        """1 for each feature that is present, else 0."""
        return np.array([feature in features for feature in self.features], np.float64)


@dataclass(frozen=True)
class Counterexample:
    """The pair `higher` should be more similar than `lower` (for asymmetry: at least as similar), and is not.

    Attributes:
        higher, lower: pairs of sets of features.
        higher_value, lower_value: their similarities.
        sample: the collection.
    """

    higher: Pair
    lower: Pair
    higher_value: float
    lower_value: float
    sample: Sample = field(repr=False)

    def __str__(self) -> str:
        higher, lower = (
            ", ".join("+".join(sorted(map(str, side))) for side in pair)
            for pair in (self.higher, self.lower)
        )
        return f"Sim({higher}) = {self.higher_value:.4g} is not above Sim({lower}) = {self.lower_value:.4g}"


def check_constraints(
    similarity: Callable[[Features, Features, Sample], Any],
    samples: Iterable[Sample] | None = None,
    *,
    seed: int = 0,
) -> dict[str, Counterexample | None]:
    """Try every case of the five constraints over the samples' features.

    Args:
        similarity: a function of two sets of features and the sample.
        samples: by default 20 random collections on four dependent features.
        seed: for those.

    Returns:
        For each constraint, its first counterexample. None is evidence that it holds, not proof.
    """
    found: dict[str, Counterexample | None] = dict.fromkeys(CONSTRAINTS)
    tried = set()
    for sample in _random_samples(seed) if samples is None else samples:
        value = _checked(similarity, sample)
        for constraint, higher, lower in _cases(sample):
            tried.add(constraint)
            if found[constraint] is None:
                high, low = value(*higher), value(*lower)
                holds = (
                    constraint == "asymmetry" if isclose(high, low, abs_tol=1e-12) else high > low
                )
                found[constraint] = (
                    None if holds else Counterexample(higher, lower, high, low, sample)
                )
    if untried := [constraint for constraint in CONSTRAINTS if constraint not in tried]:
        note(f"the samples hold no case of {', '.join(untried)}, so nothing was checked there")
    return found


def check_monotonicity(
    similarity: Callable[[Features, Features, Sample], Any],
    samples: Iterable[Sample] | None = None,
    *,
    seed: int = 0,
) -> Counterexample | None:
    """Try every case of Similarity Information Monotonicity, the thesis's Definition 4.2.

    If PMI and both conditional probabilities do not fall, similarity may not; if one of them rises, it must.

    Args:
        similarity, samples, seed: as for `check_constraints`.

    Returns:
        The first counterexample, or None.
    """
    for sample in _random_samples(seed) if samples is None else samples:
        count, value = cache(sample.count), _checked(similarity, sample)
        pairs = [(x, y) for x, y in product(_occurring(sample), repeat=2) if count(x | y)]
        exact = [
            [
                Fraction(count(x | y), divisor)
                for divisor in (count(x) * count(y), count(x), count(y))
            ]
            for x, y in pairs
        ]
        levels = np.unique(np.array(exact, object), return_inverse=True)[1].reshape(len(pairs), 3)
        values = np.array([value(*pair) for pair in pairs])
        for pair, own, high in zip(pairs, levels, values, strict=True):
            level = np.isclose(high, values, rtol=1e-9, atol=1e-12)
            broken = (own >= levels).all(axis=1) & np.where(
                level, (own > levels).any(axis=1), high < values
            )
            if broken.any():
                return Counterexample(
                    pair,
                    pairs[broken.argmax()],
                    float(high),
                    float(values[broken.argmax()]),
                    sample,
                )
    return None


def _checked(
    similarity: Callable[..., Any], sample: Sample
) -> Callable[[Features, Features], float]:
    @cache
    def value(x: Features, y: Features) -> float:
        result = np.asarray(similarity(x, y, sample), np.float64)
        if result.size != 1 or not isfinite(result.item()):
            raise InputError(
                f"the similarity of {set(x)} and {set(y)} is {result}, not one finite number"
            )
        return result.item()

    return value


def _subsets(features: Iterable[Hashable]) -> list[Features]:
    members = list(features)
    return [
        frozenset(subset)
        for size in range(len(members) + 1)
        for subset in combinations(members, size)
    ]


def _random_samples(seed: int) -> Iterator[Sample]:
    random = np.random.default_rng(seed)
    documents = _subsets("abcd")
    for _ in range(20):
        copies = np.ceil(random.lognormal(3, 2, len(documents))).astype(int)
        yield Sample(dict(zip(documents, copies.tolist(), strict=True)))


def _occurring(sample: Sample) -> list[Features]:
    if len(sample.features) > _MOST_FEATURES:
        raise InputError(
            f"a sample may have {_MOST_FEATURES} features at most, not {len(sample.features)}"
        )
    return [
        features for features in _subsets(sample.features) if features and sample.count(features)
    ]


def _cases(sample: Sample) -> Iterator[tuple[str, Pair, Pair]]:
    """Each constraint's pairs, the one that must be more similar first. Premises use exact arithmetic."""
    count = cache(sample.count)

    @cache
    def given(x: Features, y: Features) -> Fraction:
        return Fraction(count(x | y), count(y))

    extensions = [(x, xy) for x, xy in product(_occurring(sample), repeat=2) if x < xy]
    for x, xy in extensions:
        # Features that X implies add no information, so no measure of information can tell XY from X.
        if count(xy) < count(x):
            yield "identity", (x, x), (x, xy)
            yield "identity", (xy, xy), (xy, x)
            yield "identity_specificity", (xy, xy), (x, x)
        yield "asymmetry", (xy, x), (x, xy)
    for (x, xz), (y, yz) in product(extensions, repeat=2):
        if x == y and count(xz) < count(yz):
            yield "unexpectedness", (x, yz), (x, xz)
        if given(xz, yz) > given(x, y) and given(yz, xz) > given(y, x):
            yield "dependency", (xz, yz), (x, y)
