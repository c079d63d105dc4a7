"""Systems' values on each topic, and the tables of measures that every report of them shares."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from orf_ir.arrays import Floats, Texts, to_texts
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import additive, is_count
from orf_ir.fusion.candidates import build_pool
from orf_ir.fusion.driver import note_repeats
from orf_ir.io import mismatch
from orf_ir.io.runs.store import Run, RunSet
from orf_ir.io.suites import MEAN
from orf_ir.messages import note, progress
from orf_ir.ordering import Ranked
from orf_ir.reports.report import System, View
from orf_ir.reports.tables import Cell, Table, cell
from orf_ir.threads import in_threads

Marks = Callable[["Results", int], list[str]]  # for a measure, each system's superscript


@dataclass(frozen=True, eq=False)
class Results:
    systems: list[System]
    measures: list[Any]
    qids: Texts  # the topics; or in a suite's means, the collections
    values: Floats  # systems × measures × topics
    totals: Floats  # systems × measures

    @classmethod
    def of(cls, systems: list[System], values: Sequence[Floats], evaluator: Evaluator) -> "Results":
        totals = np.array([evaluator.overall(own) for own in values], np.float64)
        return cls(systems, evaluator.measures, evaluator.qrels.qids, np.array(values), totals)

    @classmethod
    def across(cls, collections: Mapping[str, "Results"]) -> "Results":
        """Each collection counts once. A system that one lacks has no mean."""
        systems = {
            system.name: system for results in collections.values() for system in results.systems
        }
        measures = next(iter(collections.values())).measures
        values = np.full((len(systems), len(measures), len(collections)), np.nan)
        for place, results in enumerate(collections.values()):
            values[[list(systems).index(name) for name in results.names], :, place] = results.totals
        return cls(
            list(systems.values()),
            measures,
            to_texts(collections.keys()),
            values,
            values.mean(axis=2),
        )

    @property
    def names(self) -> list[str]:
        return [system.name for system in self.systems]

    @property
    def measure_names(self) -> list[str]:
        return [str(measure) for measure in self.measures]

    @property
    def testable(self) -> Floats:
        return np.stack(
            [additive(measure, self.values[:, at]) for at, measure in enumerate(self.measures)],
            axis=1,
        )

    def in_order(self, names: Sequence[str]) -> "Results":
        rows = [self.names.index(name) for name in names]
        return replace(
            self,
            systems=[self.systems[row] for row in rows],
            values=self.values[rows],
            totals=self.totals[rows],
        )

    def numbers(self, measure: int, values: Floats) -> list[Any]:
        """Counts as integers."""
        whole = is_count(self.measures[measure]) and (values % 1 == 0).all()
        return (values.astype(np.int64) if whole else values).tolist()

    def column(
        self, measure: int, view: View, marks: Sequence[str] = (), values: Floats | None = None
    ) -> list[Cell]:
        """With the best value in bold."""
        numbers = self.numbers(measure, self.totals[:, measure] if values is None else values)
        cells = [cell(number, view.digits) for number in numbers]
        ranks = (
            not is_count(self.measures[measure])
            and self.measures[measure].NAME != "Judged"
            and len(cells) > 1
        )
        best = cell(
            max((number for number in numbers if number == number), default=None), view.digits
        ).text
        superscripts = marks or [""] * len(cells)
        return [
            Cell(one.text, ranks and "" != one.text == best, mark)
            for one, mark in zip(cells, superscripts, strict=True)
        ]


def measure_columns(
    results: Results, view: View, marks: Marks | None = None
) -> dict[str, list[Cell]]:
    names = results.measure_names
    return {
        name: results.column(at, view, marks(results, at) if marks else ())
        for at, name in enumerate(names)
    }


def suite_values(
    means: Results, n_measures: int | None = None
) -> Iterator[tuple[int, str, Floats]]:
    """Each measure's column for each collection, and then for their mean."""
    for measure in range(n_measures or len(means.measures)):
        for place, collection in enumerate(means.qids.to_pylist()):
            yield measure, collection, means.values[:, measure, place]
        yield measure, MEAN, means.totals[:, measure]


def suite_columns(
    means: Results,
    collections: Mapping[str, Results],
    view: View,
    marks: Marks | None = None,
    n_measures: int | None = None,
) -> dict[str, list[Cell]]:
    columns, alone = {}, (n_measures or len(means.measures)) == 1
    for measure, collection, values in suite_values(means, n_measures):
        name = collection if alone else f"{means.measures[measure]} {collection}"
        columns[name] = means.column(
            measure,
            view,
            marks(collections.get(collection, means), measure) if marks else (),
            values,
        )
    return columns


def suite_records(means: Results, key: str) -> list[dict[str, Any]]:
    columns = {
        f"{means.measures[at]} {name}": means.numbers(at, values)
        for at, name, values in suite_values(means)
    }
    return [
        {key: name} | {title: column[row] for title, column in columns.items()}
        for row, name in enumerate(means.names)
    ]


def suite_frame(means: Results, key: str) -> Any:
    import pandas as pd

    columns = {(str(means.measures[at]), name): values for at, name, values in suite_values(means)}
    return pd.DataFrame(columns, pd.Index(means.names, name=key)).rename_axis(
        columns=["measure", "collection"]
    )


def per_query_frame(results: Results, key: str) -> Any:
    import pandas as pd

    index = pd.MultiIndex.from_product(
        [results.names, results.qids.to_pylist()], names=[key, "qid"]
    )
    rows = results.values.transpose(1, 0, 2).reshape(len(results.measures), -1)
    counts = {str(measure): np.int64 for measure in results.measures if is_count(measure)}
    return pd.DataFrame(dict(zip(results.measure_names, rows, strict=True)), index).astype(counts)


def table_of(columns: Mapping[str, Sequence[Any]], **options: Any) -> Table:
    return Table(
        list(columns),
        [list(map(cell, row)) for row in zip(*columns.values(), strict=True)],
        **options,
    )


def trec_eval_rankings(run: Run, depth: int | None) -> tuple[list[Ranked], int]:
    """By float32 score, then docno descending, ignoring the rank column; and how many repeats were dropped."""
    rankings, repeats = [], 0
    for batch in RunSet([run]).batches():
        pool = build_pool(batch, as_given=True)
        rankings.append(pool.only_run(pool.trec_eval_order(depth), depth))
        repeats += int(pool.repeats[0])
    return rankings, repeats


def measure_runs(runs: RunSet, evaluator: Evaluator, depth: int | None = None) -> Results:
    depth = evaluator.needed(depth)
    ordered = zip(
        runs.runs, in_threads(lambda run: trec_eval_rankings(run, depth), runs.runs), strict=True
    )
    values = []
    for run, (rankings, repeats) in progress(ordered, "evaluating", len(runs.runs)):
        if run.distances:
            note(
                f"{run.name}: scores rise with rank all through; like trec_eval, this puts the highest score first"
            )
        note_repeats([run.name], np.array([repeats]))
        values.append(evaluator.per_query(rankings))
        if rankings and not any(
            row.any()
            for row, one in zip(values[-1], evaluator.measures, strict=True)
            if not is_count(one)
        ):
            _note_unjudged(run, evaluator)
    return Results.of(list(map(System.of, runs.runs)), values, evaluator)


def _note_unjudged(run: Run, evaluator: Evaluator) -> None:
    """A run that scores nothing may spell its docnos differently."""
    qrels, first = evaluator.qrels, None
    for batch in RunSet([run]).batches():
        if not np.isnan(qrels.labels_of(batch.qids, batch.ranking, batch.docnos)).all():
            return
        first = first or batch
    if first is not None:
        sides = mismatch.describe(
            first.docnos, qrels.at(qrels.places_of(first.qids)).docnos, "the qrels have"
        )
        note(f"{run.name} shares no document with the qrels, so it scores 0: {sides}")
