"""Systems' values of each measure, on each topic of a collection or each collection of a suite."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from ir_measures import Measure

from orf_ir.arrays import Floats, Texts, to_texts
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import additive, is_count, is_geometric
from orf_ir.evaluation.systems import System


@dataclass(frozen=True, eq=False)
class Results:
    """What was measured.

    Attributes:
        systems: the runs and fusions.
        measures: ir_measures' objects.
        qids: the topics. In the means of a suite, these are the collections' names.
        values: systems × measures × topics.
        totals: systems × measures; each measure's own aggregate, which is a mean for most.
        is_suite: these are the means of a suite, in which every total is an arithmetic mean.
    """

    systems: list[System]
    measures: list[Measure]
    qids: Texts
    values: Floats
    totals: Floats
    is_suite: bool = False

    @classmethod
    def of(cls, systems: list[System], values: Sequence[Floats], evaluator: Evaluator) -> "Results":
        """The results from each system's matrix of measures × topics."""
        totals = np.array([evaluator.overall(matrix) for matrix in values], np.float64)
        return cls(systems, evaluator.measures, evaluator.qrels.qids, np.array(values), totals)

    @classmethod
    def across(cls, collections: Mapping[str, "Results"]) -> "Results":
        """A suite's means. Each collection counts once, and a system that one lacks has no mean."""
        systems: dict[str, System] = {}
        for results in collections.values():
            systems.update(zip(results.names, results.systems, strict=True))
        row_of = {name: row for row, name in enumerate(systems)}
        measures = next(iter(collections.values())).measures

        values = np.full((len(systems), len(measures), len(collections)), np.nan)
        for column, results in enumerate(collections.values()):
            rows = [row_of[name] for name in results.names]
            values[rows, :, column] = results.totals
        names = to_texts(collections.keys())
        means = values.mean(axis=2)
        return cls(list(systems.values()), measures, names, values, means, is_suite=True)

    @property
    def names(self) -> list[str]:
        return [system.name for system in self.systems]

    @property
    def measure_names(self) -> list[str]:
        return [str(measure) for measure in self.measures]

    def is_geometric(self, measure: int) -> bool:
        """Whether the measure's totals are geometric means of its values."""
        return is_geometric(self.measures[measure]) and not self.is_suite

    def is_sum(self, measure: int) -> bool:
        """Whether the measure's totals are sums of its values."""
        return is_count(self.measures[measure]) and not self.is_suite

    def additive_values(self, measure: int) -> Floats:
        """Systems × topics, on the scale on which the measure averages: logarithms for GMAP."""
        values = self.values[:, measure]
        return values if self.is_suite else additive(self.measures[measure], values)

    def first_measures(self, number: int) -> "Results":
        return replace(
            self,
            measures=self.measures[:number],
            values=self.values[:, :number],
            totals=self.totals[:, :number],
        )

    def best_first(self) -> list[str]:
        """The systems' names by the first measure. Later measures break ties, and then names."""
        keys = dict(zip(self.names, (-self.totals).tolist(), strict=True))
        return sorted(self.names, key=lambda name: (keys[name], name))

    def rows_of(self, names: Sequence[str]) -> list[int]:
        row_of = {name: row for row, name in enumerate(self.names)}
        return [row_of[name] for name in names]

    def in_order(self, names: Sequence[str]) -> "Results":
        rows = self.rows_of(names)
        systems = [self.systems[row] for row in rows]
        return replace(self, systems=systems, values=self.values[rows], totals=self.totals[rows])
