"""The columns, rows and frames of measures that the reports of them share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from orf_ir.arrays import Floats
from orf_ir.evaluation.measures import is_count
from orf_ir.evaluation.results import Results
from orf_ir.io.suites import MEAN
from orf_ir.reports.report import View
from orf_ir.reports.tables import Cell, Record, cell

if TYPE_CHECKING:
    from pandas import DataFrame

# A collection with one of these names would take the place of that column.
_OTHER_TITLES = ("#", "run", "system", "Judged@10")


class SuiteColumn(NamedTuple):
    """Every system's value of one measure, on one collection of a suite or as their mean."""

    measure: int
    collection: str
    values: Floats


def numbers(results: Results, measure: int, values: Floats) -> list[float]:
    """Values of the measure as Python's numbers, and as integers if they are counts."""
    is_whole = is_count(results.measures[measure]) and (values % 1 == 0).all()
    return (values.astype(np.int64) if is_whole else values).tolist()


def measure_cells(
    results: Results, measure: int, values: Floats, view: View, marks: Sequence[str] | None = None
) -> list[Cell]:
    """A column with a value and a mark for each system. The best value, as rounded, is bold."""
    shown = numbers(results, measure, values)
    texts = [cell(number, view.digits).text for number in shown]
    best = None
    if _has_best(results, measure) and not np.isnan(values).all():
        best = texts[np.nanargmax(values)]
    marks = marks or [""] * len(texts)
    return [Cell(text, text == best, mark) for text, mark in zip(texts, marks, strict=True)]


def _has_best(results: Results, measure: int) -> bool:
    """Counts and the judged share describe a system, and do not rank it."""
    describes = is_count(results.measures[measure]) or results.measures[measure].NAME == "Judged"
    return len(results.systems) > 1 and not describes


def records_of(columns: Mapping[str, Sequence[object]]) -> list[Record]:
    """The same table, row by row."""
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def suite_columns(means: Results) -> Iterator[SuiteColumn]:
    """For each measure: its column for each collection, and then for their mean."""
    for measure in range(len(means.measures)):
        for place, collection in enumerate(means.qids.to_pylist()):
            yield SuiteColumn(measure, collection, means.values[:, measure, place])
        yield SuiteColumn(measure, MEAN, means.totals[:, measure])


def suite_title(means: Results, column: SuiteColumn) -> str:
    """The column's heading for readers. It names the measure only where it must."""
    if len(means.measures) == 1 and column.collection not in _OTHER_TITLES:
        return column.collection
    return f"{means.measures[column.measure]} {column.collection}"


def suite_records(means: Results, key: str) -> list[Record]:
    """A row for each system, whose name is under `key`."""
    columns: dict[str, Sequence[object]] = {key: means.names}
    for measure, collection, values in suite_columns(means):
        columns[f"{means.measures[measure]} {collection}"] = numbers(means, measure, values)
    return records_of(columns)


def suite_frame(means: Results, key: str) -> DataFrame:
    """A row for each system, and a column for each measure and collection."""
    import pandas as pd

    columns = {}
    for measure, collection, values in suite_columns(means):
        columns[means.measure_names[measure], collection] = values
    frame = pd.DataFrame(columns, pd.Index(means.names, name=key))
    return frame.rename_axis(columns=["measure", "collection"])


def per_query_frame(results: Results, key: str) -> DataFrame:
    """A row for each system and topic, and a column for each measure."""
    import pandas as pd

    qids = results.qids.to_pylist()
    index = pd.MultiIndex.from_product([results.names, qids], names=[key, "qid"])
    columns = {}
    for place, measure in enumerate(results.measures):
        values = results.values[:, place].ravel()
        columns[str(measure)] = values.astype(np.int64) if is_count(measure) else values
    return pd.DataFrame(columns, index)
