"""Searching for counterexamples to the constraints on similarity in chapter 4 of the thesis."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import isclose, isfinite
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from orf_ir.arrays import Floats, Ints
from orf_ir.information.units import bits
from orf_ir.messages import InputError, note
from orf_ir.similarity.quantities import Quantities, from_counts, from_features

Features: TypeAlias = frozenset[Hashable]
Pair: TypeAlias = tuple[Features, Features]
Similarity: TypeAlias = Callable[[Features, Features, "Sample"], ArrayLike]

CONSTRAINTS = ("identity", "identity_specificity", "unexpectedness", "dependency", "asymmetry")
_MOST_FEATURES = 6  # The dependency constraint has about 9^n cases for n features.


class Sample:
    """A small collection, on which the constraints are checked.

    Args:
        documents: the set of features of each document, or a mapping from such sets to the
            number of documents that have them.
    """

    def __init__(self, documents: Iterable[Iterable[Hashable]] | Mapping[Features, int]) -> None:
        if isinstance(documents, Mapping):
            self.documents: Counter[Features] = Counter(documents)
        else:
            self.documents = Counter(frozenset(features) for features in documents)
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
        counts = [self.count(frozenset([feature])) for feature in self.features]
        information = bits(counts, self.size)
        return from_features(
            self.vector(x) * information, self.vector(y) * information, paired=True
        )

    def vector(self, features: Features) -> Floats:
        """A vector with a 1 for each of the sample's features that is present, and else a 0."""
        return np.array([feature in features for feature in self.features], np.float64)


@dataclass(frozen=True)
class Counterexample:
    """Two pairs that a measure puts in the wrong order.

    The pair `higher` should be more similar than `lower`. For asymmetry, a tie is allowed too.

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
        return (
            f"Sim({_shown(self.higher)}) = {self.higher_value:.4g} is not above"
            f" Sim({_shown(self.lower)}) = {self.lower_value:.4g}"
        )


def _shown(pair: Pair) -> str:
    sides = ["+".join(sorted(map(str, features))) for features in pair]
    return ", ".join(sides)


class _Case(NamedTuple):
    """Two pairs that a constraint puts in order."""

    constraint: str
    higher: Pair
    lower: Pair

    def is_met_by(self, higher_value: float, lower_value: float) -> bool:
        if isclose(higher_value, lower_value, abs_tol=1e-12):
            return self.constraint == "asymmetry"  # Only that constraint allows a tie.
        return higher_value > lower_value


def check_constraints(
    similarity: Similarity,
    samples: Iterable[Sample] | None = None,
    *,
    seed: int = 0,
) -> dict[str, Counterexample | None]:
    """Try every case of the five constraints over the samples' features.

    Args:
        similarity: a function of two sets of features and the sample.
        samples: the collections to try. The default is 20 random ones on four dependent features.
        seed: chooses the random collections.

    Returns:
        For each constraint, its first counterexample. None is evidence that it holds, not proof.
    """
    found: dict[str, Counterexample | None] = dict.fromkeys(CONSTRAINTS)
    tried = set()
    if samples is None:
        samples = _random_samples(seed)
    for sample in samples:
        value_of = _checked(similarity, sample)
        for case in _cases(sample):
            tried.add(case.constraint)
            if found[case.constraint] is not None:
                continue
            high = value_of(*case.higher)
            low = value_of(*case.lower)
            if not case.is_met_by(high, low):
                found[case.constraint] = Counterexample(case.higher, case.lower, high, low, sample)
    untried = [constraint for constraint in CONSTRAINTS if constraint not in tried]
    if untried:
        note(f"the samples hold no case of {', '.join(untried)}, so nothing was checked there")
    return found


def check_monotonicity(
    similarity: Similarity,
    samples: Iterable[Sample] | None = None,
    *,
    seed: int = 0,
) -> Counterexample | None:
    """Try every case of Similarity Information Monotonicity, the thesis's Definition 4.2.

    From one pair to another, if neither PMI nor either conditional probability falls, similarity
    may not fall. If one of the three also rises, similarity must rise.

    Args:
        similarity, samples, seed: as for `check_constraints`.

    Returns:
        The first counterexample, or None.
    """
    if samples is None:
        samples = _random_samples(seed)
    for sample in samples:
        counterexample = _against_monotonicity(similarity, sample)
        if counterexample is not None:
            return counterexample
    return None


def _against_monotonicity(similarity: Similarity, sample: Sample) -> Counterexample | None:
    count = cache(sample.count)
    value_of = _checked(similarity, sample)
    pairs = [(x, y) for x, y in product(_occurring(sample), repeat=2) if count(x | y)]
    evidence = _ranked_evidence(pairs, count)
    values = np.array([value_of(*pair) for pair in pairs])
    for pair, own_evidence, value in zip(pairs, evidence, values, strict=True):
        # Each of these compares this pair with all the pairs.
        is_nowhere_weaker = (own_evidence >= evidence).all(axis=1)
        is_somewhere_stronger = (own_evidence > evidence).any(axis=1)
        is_tied = np.isclose(value, values, rtol=1e-9, atol=1e-12)
        is_out_of_order = np.where(is_tied, is_somewhere_stronger, value < values)
        violations = np.flatnonzero(is_nowhere_weaker & is_out_of_order)
        if len(violations):
            other = violations[0]
            return Counterexample(pair, pairs[other], float(value), float(values[other]), sample)
    return None


def _ranked_evidence(pairs: list[Pair], count: Callable[[Features], int]) -> Ints:
    """For each pair, three integers that order as its PMI, P(Y | X) and P(X | Y) do.

    They are the ranks of exact fractions, so rounding cannot make or break a tie.
    """
    fractions = []
    for x, y in pairs:
        both = Fraction(count(x | y))
        fractions.append([both / (count(x) * count(y)), both / count(x), both / count(y)])
    _, ranks = np.unique(np.array(fractions, object), return_inverse=True)
    return ranks.reshape(len(pairs), 3)


def _checked(similarity: Similarity, sample: Sample) -> Callable[[Features, Features], float]:
    """The user's measure on one sample, cached, and checked to give one finite number."""

    @cache
    def value_of(x: Features, y: Features) -> float:
        result = np.asarray(similarity(x, y, sample), np.float64)
        if result.size != 1 or not isfinite(result.item()):
            raise InputError(
                f"the similarity of {set(x)} and {set(y)} is {result}, not one finite number"
            )
        return result.item()

    return value_of


def _subsets(features: Iterable[Hashable]) -> list[Features]:
    members = list(features)
    subsets: list[Features] = []
    for size in range(len(members) + 1):
        subsets += map(frozenset, combinations(members, size))
    return subsets


def _random_samples(seed: int) -> Iterator[Sample]:
    random = np.random.default_rng(seed)
    documents = _subsets("abcd")
    for _ in range(20):
        copies = np.ceil(random.lognormal(3, 2, len(documents))).astype(int)
        yield Sample(dict(zip(documents, copies.tolist(), strict=True)))


def _occurring(sample: Sample) -> list[Features]:
    """The sets of one or more features that some document holds."""
    if len(sample.features) > _MOST_FEATURES:
        raise InputError(
            f"a sample may have {_MOST_FEATURES} features at most, not {len(sample.features)}"
        )
    subsets = _subsets(sample.features)
    return [features for features in subsets if features and sample.count(features)]


def _cases(sample: Sample) -> Iterator[_Case]:
    """Every case of the five constraints. Their premises are tested in exact arithmetic."""
    count = cache(sample.count)

    @cache
    def probability(x: Features, given: Features) -> Fraction:
        return Fraction(count(x | given), count(given))

    # Each of these is a set of features, and the same set with some more.
    extensions = [(x, xy) for x, xy in product(_occurring(sample), repeat=2) if x < xy]
    for x, xy in extensions:
        # Features that X implies add no information, so no measure of it can tell XY from X.
        if count(xy) < count(x):
            yield _Case("identity", higher=(x, x), lower=(x, xy))
            yield _Case("identity", higher=(xy, xy), lower=(xy, x))
            yield _Case("identity_specificity", higher=(xy, xy), lower=(x, x))
        yield _Case("asymmetry", higher=(xy, x), lower=(x, xy))
    for (x, xz), (y, yz) in product(extensions, repeat=2):
        if x == y and count(xz) < count(yz):
            yield _Case("unexpectedness", higher=(x, yz), lower=(x, xz))
        if probability(xz, yz) > probability(x, y) and probability(yz, xz) > probability(y, x):
            yield _Case("dependency", higher=(xz, yz), lower=(x, y))
