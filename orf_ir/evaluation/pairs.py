"""What the tests say about pairs of systems, on one collection and over a suite."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints
from orf_ir.evaluation.holes import Holes
from orf_ir.evaluation.results import Results
from orf_ir.evaluation.significance import PValues, Testing, interval, without_noise
from orf_ir.messages import InputError


class Measured(NamedTuple):
    """Some systems' results, and the holes in the qrels that they were measured on."""

    results: Results
    holes: Holes

    @classmethod
    def across(cls, collections: Mapping[str, "Measured"]) -> "Measured":
        """The means of a suite."""
        if len({tuple(one.results.names) for one in collections.values()}) > 1:
            raise InputError("the collections must have the same runs, and the same query variants")
        results = Results.across({name: one.results for name, one in collections.items()})
        return cls(results, Holes.across([one.holes for one in collections.values()]))

    def in_order(self, names: Sequence[str]) -> "Measured":
        rows = self.results.rows_of(names)
        return Measured(self.results.in_order(names), self.holes.of_systems(rows))


class Pairs(NamedTuple):
    """Pairs of systems, by their rows in the results."""

    first: Ints
    second: Ints

    @classmethod
    def all_of(cls, n_systems: int) -> "Pairs":
        return cls(*np.triu_indices(n_systems, 1))

    @classmethod
    def against(cls, baseline: int, n_systems: int) -> "Pairs":
        others = np.delete(np.arange(n_systems), baseline)
        return cls(others, np.full(len(others), baseline))


class Change(NamedTuple):
    """For each pair, the first system's value less the second's, and its 95% interval."""

    delta: Floats
    low: Floats
    high: Floats


class PairTests:
    """Tests of some pairs of systems. A measure is given by its place in the results.

    Attributes:
        results: what was measured.
        holes: what is unjudged.
        pairs: the pairs.
        testing: the test that decides what is significant.
        n_tested: the number of measures that are tested. Any later ones are only reported.
    """

    def __init__(self, measured: Measured, pairs: Pairs, testing: Testing, n_tested: int) -> None:
        self.results = measured.results
        self.holes = measured.holes
        self.pairs = pairs
        self.testing = testing
        self.n_tested = n_tested
        self._p_values: dict[Testing, PValues] = {}
        self._withheld: dict[int, Bools] = {}
        if not self.results.is_suite:
            testing.note_if_powerless(len(self.results.qids), len(pairs.first))

    def p_values(self, testing: Testing | None = None) -> PValues:
        """The p-values under the chosen test, or under another."""
        testing = testing or self.testing
        if testing not in self._p_values:
            values = [self.results.additive_values(measure) for measure in range(self.n_tested)]
            self._p_values[testing] = testing.p_values(np.stack(values, axis=1), *self.pairs)
        return self._p_values[testing]

    def differences(self, measure: int) -> Floats:
        """Pairs × topics, on the scale on which the measure averages."""
        values = self.results.additive_values(measure)
        return without_noise(values[self.pairs.first] - values[self.pairs.second])

    def change(self, measure: int) -> Change:
        """The differences between the systems' totals, however the measure makes its total."""
        differences = self.differences(measure)
        change = Change(differences.mean(axis=1), *interval(differences))
        if self.results.is_sum(measure):
            return Change(*(mean * len(self.results.qids) for mean in change))
        if not self.results.is_geometric(measure):
            return change
        # These are logarithms of the ratio of two geometric means.
        baseline = self.results.totals[self.pairs.second, measure]
        return Change(*(baseline * np.expm1(logarithm) for logarithm in change))

    def intervals(self, measure: int) -> tuple[Floats, Floats]:
        """The 95% interval of each system's total."""
        low, high = interval(self.results.additive_values(measure))
        if self.results.is_geometric(measure):
            return np.exp(low), np.exp(high)
        if self.results.is_sum(measure):
            return low * len(self.results.qids), high * len(self.results.qids)
        return low, high

    def significant(self, measure: int) -> Bools:
        """For each pair, whether its difference is marked."""
        return self._passes_test(measure) & ~self.withheld(measure)

    def withheld(self, measure: int) -> Bools:
        """For each pair, whether it passes the test but unjudged documents could reverse it."""
        if measure not in self._withheld:
            better, worse = self._better_and_worse(measure)
            passed = self._passes_test(measure)
            withheld = np.zeros(len(passed), np.bool_)
            withheld[passed] = self.holes.could_reverse(measure, better[passed], worse[passed])
            self._withheld[measure] = withheld
        return self._withheld[measure]

    def beats(self, measure: int) -> Bools:
        """Systems × systems: whether the row's system is significantly better than the column's."""
        n_systems = len(self.results.systems)
        beats = np.zeros((n_systems, n_systems), np.bool_)
        if measure < self.n_tested:
            better, worse = self._better_and_worse(measure)
            beats[better, worse] = self.significant(measure)
        return beats

    def in_doubt(self, measure: int) -> Bools:
        """Systems × systems: whether the mark between the two is withheld."""
        n_systems = len(self.results.systems)
        in_doubt = np.zeros((n_systems, n_systems), np.bool_)
        in_doubt[self.pairs.first, self.pairs.second] = self.withheld(measure)
        return in_doubt | in_doubt.T

    def _passes_test(self, measure: int) -> Bools:
        return self.p_values().corrected[measure] < self.testing.alpha

    def _better_and_worse(self, measure: int) -> tuple[Ints, Ints]:
        means = self.results.additive_values(measure).mean(axis=1)
        first, second = self.pairs
        first_leads = means[first] > means[second]
        return np.where(first_leads, first, second), np.where(first_leads, second, first)


@dataclass(frozen=True, eq=False)
class Findings:
    """All the tests behind one table.

    Attributes:
        overall: the tests on the topics; for a suite, on the collections' means.
        collections: for a suite, the tests on each collection's topics. Otherwise it is empty.
    """

    overall: PairTests
    collections: dict[str, PairTests]

    @classmethod
    def of(
        cls,
        measured: Measured | Mapping[str, Measured],
        pairs: Pairs,
        testing: Testing,
        n_tested: int,
    ) -> "Findings":
        """The findings on one collection, or on a suite's collections by name."""
        if isinstance(measured, Measured):
            return cls(PairTests(measured, pairs, testing, n_tested), {})
        overall = PairTests(Measured.across(measured), pairs, testing, n_tested)
        collections = {
            name: PairTests(one, pairs, testing, n_tested) for name, one in measured.items()
        }
        return cls(overall, collections)

    def count_withheld(self) -> int:
        """How many marks are withheld, over all the measures and collections."""
        total = 0
        for tests in (self.overall, *self.collections.values()):
            for measure in range(tests.n_tested):
                total += int(tests.withheld(measure).sum())
        return total
