"""Runs' measures, as trec_eval gives them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import parse_measures
from orf_ir.io.filters import Filters
from orf_ir.io.runs.coverage import judged_part
from orf_ir.io.suites import Collection
from orf_ir.messages import InputError, count
from orf_ir.reports import results as shared
from orf_ir.reports.report import Report, View
from orf_ir.reports.results import Results
from orf_ir.reports.tables import Table

_MEAN_ROW = "all"


@dataclass(frozen=True, repr=False)
class Evaluation(Report):
    collections: Mapping[str, Results]
    per_query: bool

    @property
    def _single(self) -> Results | None:
        return self.collections.get("")

    def frame(self) -> Any:
        import pandas as pd

        if self._single is None:
            return shared.suite_frame(Results.across(self.collections), "run")
        if self.per_query:
            return shared.per_query_frame(self._single, "run")
        return pd.DataFrame(self._records()).set_index("run")

    def _records(self) -> list[dict[str, Any]]:
        if (results := self._single) is None:
            return shared.suite_records(Results.across(self.collections), "run")
        qids = [*results.qids.to_pylist(), _MEAN_ROW] if self.per_query else []
        records = []
        for name, values, totals in zip(results.names, results.values, results.totals, strict=True):
            rows = np.column_stack([values, totals]) if self.per_query else totals[:, None]
            columns = zip(*(results.numbers(at, row) for at, row in enumerate(rows)), strict=True)
            for place, numbers in enumerate(columns):
                ids = {"run": name, "qid": qids[place]} if self.per_query else {"run": name}
                records.append(ids | dict(zip(results.measure_names, numbers, strict=True)))
        return records

    def _json(self) -> Any:
        if (results := self._single) is None:
            means = Results.across(self.collections)
            nested: dict[str, Any] = {
                name: {key: {} for key in means.measure_names} for name in means.names
            }
            for measure, collection, values in shared.suite_values(means):
                for name, value in zip(means.names, means.numbers(measure, values), strict=True):
                    nested[name][means.measure_names[measure]][collection] = value
            return nested
        nested = {name: {} for name in results.names}
        for place, record in enumerate(self._records(), 1):
            run = nested[record.pop("run")]
            if not self.per_query:
                run.update(record)
            elif place % (
                len(results.qids) + 1
            ):  # programs take every key here for a topic, so there is no mean
                run[record.pop("qid")] = record
        return nested

    def _table(self, view: View) -> Table:
        if (results := self._single) is None:
            means = Results.across(self.collections)
            columns: dict[str, Any] = {
                "run": view.labels(means.systems),
                **shared.suite_columns(means, {}, view),
            }
            caption = f"{', '.join(means.measure_names)} on {count(len(means.qids), 'collection')}, and their mean."
            return shared.table_of(columns, caption="" if view.on_screen else caption)
        labels = dict(zip(results.names, view.labels(results.systems), strict=True))
        caption = "" if view.on_screen else f"Effectiveness on {count(len(results.qids), 'topic')}."
        if not self.per_query:
            return shared.table_of(
                {"run": list(labels.values()), **shared.measure_columns(results, view)},
                caption=caption,
            )
        records = [record | {"run": labels[record["run"]]} for record in self._records()]
        return Table.of(records, view.digits, caption=caption, n_names=2)


def evaluate_collections(
    collections: Mapping[str, Collection], measures: Any, filters: Filters, per_query: bool
) -> Evaluation:
    if per_query and "" not in collections:
        raise InputError("a suite has no values for each query; evaluate one of its collections")
    parsed, results = parse_measures(measures), {}
    for name, one in collections.items():
        runs, qrels = one.runs, one.qrels
        evaluator = Evaluator(parsed, filters.qrels(qrels))
        results[name] = shared.measure_runs(
            judged_part(filters.runs(runs), evaluator.qrels), evaluator
        )
    return Evaluation(results, per_query)
