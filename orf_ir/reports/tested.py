"""What `Comparison` and `Leaderboard` share: systems, and tests of some pairs of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from orf_ir.arrays import Floats, Ints
from orf_ir.evaluation.significance import Outcome, Testing
from orf_ir.messages import count
from orf_ir.reports import results as shared
from orf_ir.reports.report import Report, View
from orf_ir.reports.results import Results
from orf_ir.reports.tables import Cell


@dataclass(frozen=True, repr=False, eq=False)
class Tested(Report):
    """For a suite, `_results` holds each collection's mean, and the tests on it pair collections."""

    _results: Results
    _collections: Mapping[str, Results]
    _testing: Testing
    _n_tested: int  # measures after these are only reported
    _outcomes: dict[tuple[int, Testing], Outcome] = field(default_factory=dict, init=False)

    @property
    def measures(self) -> list[str]:
        """The measures' names."""
        return self._results.measure_names

    @property
    def per_query(self) -> pd.DataFrame:
        """A column for each measure, indexed by system and qid; for a suite, by collection first."""
        if not self._collections:
            return shared.per_query_frame(self._results, "system")
        frames = {
            name: shared.per_query_frame(results, "system")
            for name, results in self._collections.items()
        }
        return pd.concat(frames, names=["collection"])

    @property
    def by_collection(self) -> pd.DataFrame | None:
        """For a suite: a row for each system, and a column for each measure on each collection and for their mean."""
        return shared.suite_frame(self._results, "system") if self._collections else None

    def _pairs(self) -> tuple[Ints, Ints]:
        raise NotImplementedError

    def _marks(self, results: Results, measure: int) -> list[str]:
        raise NotImplementedError

    def _outcome(self, results: Results, testing: Testing | None = None) -> Outcome:
        key = id(results), testing or self._testing
        if key not in self._outcomes:
            self._outcomes[key] = key[1](results.testable[:, : self._n_tested], *self._pairs())
        return self._outcomes[key]

    def _verdicts(self, results: Results, measure: int) -> Floats:
        """Systems × systems: 1 where the row's is significantly better, and -1 where it is worse."""
        (first, second), means = self._pairs(), results.testable[:, measure].mean(axis=1)
        verdicts = np.zeros((len(means), len(means)))
        if measure < self._n_tested:
            significant = self._outcome(results).corrected[measure] < self._testing.alpha
            verdicts[first, second] = significant * np.sign(means[first] - means[second])
        return verdicts - verdicts.T

    def _measure_columns(self, view: View) -> dict[str, list[Cell]]:
        if self._collections:
            return shared.suite_columns(
                self._results, self._collections, view, self._marks, self._n_tested
            )
        return shared.measure_columns(self._results, view, self._marks)

    @property
    def _unit(self) -> str:
        return "collection" if self._collections else "topic"

    @property
    def _scope(self) -> str:
        measured = (
            ", ".join(self.measures[: self._n_tested]) if self._collections else "Effectiveness"
        )
        return f"{measured} on {count(len(self._results.qids), self._unit)}"

    def _suite_json(self) -> dict[str, object]:
        return (
            {"collections": shared.suite_records(self._results, "system")}
            if self._collections
            else {}
        )


def p_text(p: float, at_floor: bool) -> str:
    if p < 0.001 or (at_floor and p < 1):
        return f"<{max(math.ceil(p * 1000 - 1e-9), 1) / 1000:.3f}"
    return f"{p:.3f}"
