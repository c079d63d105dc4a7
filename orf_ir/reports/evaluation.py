"""The three reports of `evaluate`: runs' totals, their values on each topic, and a suite."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from orf_ir.arrays import Floats
from orf_ir.evaluation.results import Results
from orf_ir.messages import count
from orf_ir.reports.measure_tables import (
    measure_cells,
    numbers,
    per_query_frame,
    records_of,
    suite_columns,
    suite_frame,
    suite_records,
    suite_title,
)
from orf_ir.reports.report import Report, View
from orf_ir.reports.tables import Record, Table

if TYPE_CHECKING:
    from pandas import DataFrame

_TOTAL_ROW = "all"


def evaluation_report(results: Results, per_query: bool) -> Totals | PerQuery | SuiteMeans:
    if results.is_suite:
        return SuiteMeans(results)
    return PerQuery(results) if per_query else Totals(results)


@dataclass(frozen=True, repr=False)
class Totals(Report):
    """A row for each run."""

    results: Results

    def frame(self) -> DataFrame:
        import pandas as pd

        return pd.DataFrame(self._records()).set_index("run")

    def _records(self) -> list[Record]:
        columns = _measure_columns(self.results, self.results.totals.T)
        return records_of({"run": self.results.names, **columns})

    def _json(self) -> object:
        rows = records_of(_measure_columns(self.results, self.results.totals.T))
        return dict(zip(self.results.names, rows, strict=True))

    def _table(self, view: View) -> Table:
        results = self.results
        columns: dict[str, Sequence[object]] = {"run": view.labels(results.systems)}
        for measure, name in enumerate(results.measure_names):
            columns[name] = measure_cells(results, measure, results.totals[:, measure], view)
        return Table.of(records_of(columns), caption=_caption(results, view))


@dataclass(frozen=True, repr=False)
class PerQuery(Report):
    """A row for each run and topic. In a table, each run ends with a row for its total."""

    results: Results

    def frame(self) -> DataFrame:
        return per_query_frame(self.results, "run")

    def _records(self) -> list[Record]:
        return self._rows(self.results.names)

    def _rows(self, names: Sequence[str]) -> list[Record]:
        results = self.results
        qids = [*results.qids.to_pylist(), _TOTAL_ROW]
        rows = []
        for name, values, totals in zip(names, results.values, results.totals, strict=True):
            columns = _measure_columns(results, np.column_stack([values, totals]))
            rows.extend(records_of({"run": [name] * len(qids), "qid": qids, **columns}))
        return rows

    def _json(self) -> object:
        """Programs take every key under a run for a topic, so there is no total."""
        qids = self.results.qids.to_pylist()
        runs = {}
        for name, values in zip(self.results.names, self.results.values, strict=True):
            rows = records_of(_measure_columns(self.results, values))
            runs[name] = dict(zip(qids, rows, strict=True))
        return runs

    def _table(self, view: View) -> Table:
        rows = self._rows(view.labels(self.results.systems))
        return Table.of(rows, view.digits, caption=_caption(self.results, view), n_names=2)


@dataclass(frozen=True, repr=False)
class SuiteMeans(Report):
    """A row for each run, and for each measure a column for each collection and for their mean."""

    means: Results

    def frame(self) -> DataFrame:
        return suite_frame(self.means, "run")

    def _records(self) -> list[Record]:
        return suite_records(self.means, "run")

    def _json(self) -> object:
        means = self.means
        runs: dict[str, dict[str, dict[str, float]]]
        runs = {name: defaultdict(dict) for name in means.names}
        for measure, collection, values in suite_columns(means):
            for name, value in zip(means.names, numbers(means, measure, values), strict=True):
                runs[name][means.measure_names[measure]][collection] = value
        return runs

    def _table(self, view: View) -> Table:
        means = self.means
        columns: dict[str, Sequence[object]] = {"run": view.labels(means.systems)}
        for column in suite_columns(means):
            cells = measure_cells(means, column.measure, column.values, view)
            columns[suite_title(means, column)] = cells
        collections = count(len(means.qids), "collection")
        caption = f"{', '.join(means.measure_names)} on {collections}, and their mean."
        return Table.of(records_of(columns), caption="" if view.on_screen else caption)


def _measure_columns(results: Results, rows: Floats) -> dict[str, Sequence[object]]:
    """A column for each measure, from a matrix that has a row for each."""
    names = results.measure_names
    return {names[measure]: numbers(results, measure, row) for measure, row in enumerate(rows)}


def _caption(results: Results, view: View) -> str:
    return "" if view.on_screen else f"Effectiveness on {count(len(results.qids), 'topic')}."
