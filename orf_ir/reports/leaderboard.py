"""Runs in order, with intervals, and tests among all pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase
from typing import Any, get_args

import ir_measures
import numpy as np
import pandas as pd

from orf_ir.arrays import Floats, Ints
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import is_count, least_relevant, parse_measures
from orf_ir.evaluation.significance import Testing, interval
from orf_ir.io.filters import Filters
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.coverage import judged_part
from orf_ir.io.runs.store import RunSet
from orf_ir.io.suites import Collection, aligned
from orf_ir.parameters import choice
from orf_ir.reports import results as shared
from orf_ir.reports.report import View
from orf_ir.reports.results import Results
from orf_ir.reports.tables import Table
from orf_ir.reports.tested import Tested
from orf_ir.type_aliases import FilePath, Naming, Picture

PICTURES = get_args(Picture)
_MOST_LETTERED = 8
_RECALLS = [level / 10 for level in range(11)]


@dataclass(frozen=True, repr=False, eq=False)
class Leaderboard(Tested):
    """What `leaderboard` returns. `table`, `pairs` and `per_query` hold the figures; `render` and `plot` show them."""

    _sources: Sequence[tuple[RunSet, Qrels]]

    def _pairs(self) -> tuple[Ints, Ints]:
        return np.triu_indices(len(self._results.systems), 1)

    @property
    def _lettered(self) -> bool:
        return len(self._results.systems) <= _MOST_LETTERED

    def _marks(self, results: Results, measure: int) -> list[str]:
        return [
            self._mark(np.flatnonzero(row > 0), np.flatnonzero(row < 0))
            for row in self._verdicts(results, measure)
        ]

    def _mark(self, beaten: Ints, beaten_by: Ints) -> str:
        sides = ((arrow, rows) for arrow, rows in (("↑", beaten), ("↓", beaten_by)) if len(rows))
        if self._lettered:
            return "".join(
                arrow + "".join(ascii_lowercase[row] for row in rows) for arrow, rows in sides
            )
        return "".join(f"{arrow}{len(rows)}" for arrow, rows in sides)

    def _interval(self, measure: int) -> tuple[Floats, Floats]:
        results = self._results
        low, high = interval(results.testable[:, measure])
        if results.measures[measure].NAME == "GMAP":
            return np.exp(low), np.exp(high)
        scale = (
            len(results.qids)
            if is_count(results.measures[measure]) and not self._collections
            else 1
        )
        return low * scale, high * scale

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each run, best first: each measure, its 95% interval, and how many runs it beats and loses to."""
        results, columns = self._results, dict[str, Any]()
        for at, name in enumerate(self.measures):
            verdicts, (low, high) = self._verdicts(results, at), self._interval(at)
            columns |= {
                name: results.numbers(at, results.totals[:, at]),
                f"{name} ci_low": low,
                f"{name} ci_high": high,
            }
            columns |= {
                f"{name} beats": (verdicts > 0).sum(axis=1),
                f"{name} loses_to": (verdicts < 0).sum(axis=1),
            }
        return pd.DataFrame(columns, pd.Index(results.names, name="run"))

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each measure and pair of runs: first, second, delta, p, p_corrected and significant."""
        results, (first, second) = self._results, self._pairs()
        outcome, names = self._outcome(results), np.array(results.names, object)
        return pd.DataFrame(
            {
                "measure": np.repeat(self.measures, len(first)),
                "first": np.tile(names[first], len(self.measures)),
                "second": np.tile(names[second], len(self.measures)),
                "delta": (results.totals[first] - results.totals[second]).T.ravel(),
                "p": outcome.p.ravel(),
                "p_corrected": outcome.corrected.ravel(),
                "significant": outcome.corrected.ravel() < self._testing.alpha,
            }
        )

    def _records(self) -> list[dict[str, Any]]:
        if self._collections:
            return shared.suite_records(self._results, "run")
        return self.table.reset_index().to_dict("records")

    def _json(self) -> Any:
        runs, pairs = self.table.reset_index().to_dict("records"), self.pairs.to_dict("records")
        return {"test": str(self._testing), "runs": runs, "pairs": pairs, **self._suite_json()}

    def _table(self, view: View) -> Table:
        labels, measured = view.labels(self._results.systems), self._measure_columns(view)
        places = (
            list(ascii_lowercase[: len(labels)])
            if self._lettered
            else list(map(str, range(1, len(labels) + 1)))
        )
        columns: dict[str, Any] = {"#": places, "run": labels}
        for at, (name, cells) in enumerate(measured.items()):
            columns[name] = cells
            if not self._collections:
                digits, bounds = max(view.digits - 1, 1), zip(*self._interval(at), strict=True)
                title = f"{name} 95% CI" if len(measured) > 1 else "95% CI"
                columns[title] = [
                    f"[{a:.{digits}f}, {b:.{digits}f}]" if a == a else "" for a, b in bounds
                ]
        rows = "these rows" if self._lettered else "this many runs"
        caption = f"{self._scope}. ↑↓: better or worse than {rows} ({self._testing})."
        notes = ["The mean's test pairs the collections."] if self._collections else []
        for_paper = list(columns)[2:] if len(measured) == 1 else list(measured)
        return shared.table_of(
            columns, caption=caption, notes=notes, n_names=2, for_paper=for_paper
        )

    def _precisions(self) -> Floats:
        """Runs × recall levels, interpolated as trec_eval does."""
        measures = [
            ir_measures.IPrec(rel=least_relevant(self._results.measures[0])) @ level
            for level in _RECALLS
        ]
        curves = (
            shared.measure_runs(runs, Evaluator(measures, qrels)) for runs, qrels in self._sources
        )
        return np.mean([curve.in_order(self._results.names).totals for curve in curves], axis=0)

    def plot(self, path: FilePath, kind: Picture = "intervals", *, names: Naming = "short") -> None:
        """Draw the runs on the first measure.

        Args:
            path: a .png, .pdf or .svg file.
            kind: "intervals", "precision-recall" curves, "boxes" of the topics' values, or the significant "pairs".
            names: as for `render`.
        """
        from orf_ir.reports import plots

        results, measure = self._results, self.measures[0]
        labels = View(names=names).labels(results.systems)
        if choice(kind, "the kind of plot", PICTURES) == "intervals":
            plots.plot_intervals(path, labels, results.totals[:, 0], self._interval(0), measure)
        elif kind == "boxes":
            plots.plot_boxes(path, labels, results.values[:, 0], f"{measure} on each {self._unit}")
        elif kind == "pairs":
            plots.plot_pairs(
                path, labels, self._verdicts(results, 0), f"{measure}: {self._testing}"
            )
        else:
            plots.plot_curves(path, labels, _RECALLS, self._precisions())


def rank_runs(
    collections: dict[str, Collection], measures: Any, testing: Testing, filters: Filters
) -> Leaderboard:
    parsed, parts, sources = parse_measures(measures), {}, []
    for name, collection in aligned(collections).items():
        evaluator = Evaluator(parsed, filters.qrels(collection.qrels))
        runs = judged_part(filters.runs(collection.runs), evaluator.qrels)
        parts[name] = shared.measure_runs(runs, evaluator)
        sources.append((runs, evaluator.qrels))
    overall = parts.pop("") if "" in parts else Results.across(parts)
    order = [
        name for _, name in sorted(zip((-overall.totals).tolist(), overall.names, strict=True))
    ]
    parts = {name: results.in_order(order) for name, results in parts.items()}
    return Leaderboard(overall.in_order(order), parts, testing, len(parsed), sources)
