"""The table and the plots of a leaderboard."""

from collections.abc import Sequence
from functools import cached_property
from string import ascii_lowercase
from typing import get_args

import numpy as np
import pandas as pd

from orf_ir.arrays import Bools
from orf_ir.evaluation.pairs import PairTests
from orf_ir.evaluation.ranking import RECALL_LEVELS, RankedRuns
from orf_ir.parameters import choice
from orf_ir.reports.measure_tables import numbers, records_of, suite_records
from orf_ir.reports.report import View
from orf_ir.reports.tables import Record, Table
from orf_ir.reports.tested import SUITE_NOTE, Tested, interval_texts
from orf_ir.type_aliases import FilePath, Naming, Picture

PICTURES = get_args(Picture)
_MOST_LETTERED = 8


class Leaderboard(Tested):
    """What `leaderboard` returns: runs in order, with intervals, and the tests of all pairs.

    `table`, `pairs` and `per_query` hold the figures, and `render` and `plot` show them.

    Args:
        ranked: the numbers, which `leaderboard` works out.
    """

    def __init__(self, ranked: RankedRuns) -> None:
        super().__init__(ranked.findings)
        self._ranked = ranked
        # A mark names the rows by letter if they are few, and counts them otherwise.
        self._is_lettered = len(self._results.systems) <= _MOST_LETTERED

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each run, best first.

        Each measure has its value, its 95% interval, and the numbers of runs that the run beats
        and loses to. The last column is the judged share of the run's top 10.
        """
        results = self._results
        columns: dict[str, object] = {}
        for measure, name in enumerate(self.measures):
            low, high = self._tests.intervals(measure)
            beats = self._tests.beats(measure)
            columns[name] = numbers(results, measure, results.totals[:, measure])
            columns[f"{name} ci_low"] = low
            columns[f"{name} ci_high"] = high
            columns[f"{name} beats"] = beats.sum(axis=1)
            columns[f"{name} loses_to"] = beats.sum(axis=0)
        columns.update(self._judged_column())
        return pd.DataFrame(columns, pd.Index(results.names, name="run"))

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each measure and pair of runs.

        The columns are measure, first, second, delta, p, p_corrected, significant and withheld.
        A pair is withheld, and not significant, if it passes the test but the unjudged documents
        could reverse it.
        """
        first, second = self._tests.pairs
        names = np.array(self._results.names, object)
        totals = self._results.totals
        p_values = self._tests.p_values()
        frames = []
        for measure, name in enumerate(self.measures):
            columns = {
                "measure": np.repeat(name, len(first)),
                "first": names[first],
                "second": names[second],
                "delta": totals[first, measure] - totals[second, measure],
                "p": p_values.p[measure],
                "p_corrected": p_values.corrected[measure],
                "significant": self._tests.significant(measure),
                "withheld": self._tests.withheld(measure),
            }
            frames.append(pd.DataFrame(columns))
        return pd.concat(frames, ignore_index=True)

    def plot(self, path: FilePath, kind: Picture = "intervals", *, names: Naming = "short") -> None:
        """Draw the runs on the first measure.

        Args:
            path: a .png, .pdf or .svg file.
            kind: "intervals" for the means and their intervals, "precision-recall" for curves,
                "boxes" for the topics' values, or "pairs" for which pairs are significant.
            names: as for `render`.
        """
        from orf_ir.reports import plots

        choice(kind, "the kind of plot", PICTURES)
        results = self._results
        measure = self.measures[0]
        labels = View(names=names).labels(results.systems)
        if kind == "intervals":
            title = "\n".join([f"{measure}, with its 95% interval", *self._thin_sentences()])
            plots.plot_intervals(
                path, labels, results.totals[:, 0], self._tests.intervals(0), title
            )
        elif kind == "boxes":
            quantity = measure.replace("GMAP", "AP") if results.is_geometric(0) else measure
            plots.plot_boxes(path, labels, results.values[:, 0], f"{quantity} on each {self._unit}")
        elif kind == "pairs":
            title = f"{measure}: {self._tests.testing}"
            plots.plot_pairs(path, labels, self._tests.beats(0), self._tests.in_doubt(0), title)
        else:
            plots.plot_curves(path, labels, RECALL_LEVELS, self._ranked.precisions())

    def _records(self) -> list[Record]:
        if self._results.is_suite:
            return suite_records(self._results, "run")
        return self.table.reset_index().to_dict("records")

    def _json(self) -> object:
        return {
            "test": str(self._tests.testing),
            "runs": self.table.reset_index().to_dict("records"),
            "pairs": self.pairs.to_dict("records"),
            "notes": self.unjudged_notes,
            **self._suite_json(),
        }

    def _table(self, view: View) -> Table:
        measured = self._measure_columns(view)
        figures: dict[str, Sequence[object]] = {}
        for measure, (name, cells) in enumerate(measured.items()):
            figures[name] = cells
            if not self._results.is_suite:
                title = f"{name} 95% CI" if len(measured) > 1 else "95% CI"
                figures[title] = interval_texts(*self._tests.intervals(measure), view)

        names = {"#": self._row_names(), "run": view.labels(self._results.systems)}
        suite_notes = [SUITE_NOTE] if self._results.is_suite else []
        return Table.of(
            records_of({**names, **self._with_judged(figures)}),
            view.digits,
            caption=self._caption(),
            notes=suite_notes + self._unjudged_advice(),
            n_names=len(names),
            # A paper has room for the interval of one measure, and not for those of several.
            for_paper=list(figures if len(measured) == 1 else measured),
        )

    def _row_names(self) -> list[str]:
        n_runs = len(self._results.systems)
        if self._is_lettered:
            return list(ascii_lowercase[:n_runs])
        return [str(place) for place in range(1, n_runs + 1)]

    def _caption(self) -> str:
        depth = "" if self._ranked.depth is None else f" at depth {self._ranked.depth}"
        sentences = [f"{self._scope}{depth}."]
        if len(self._results.systems) > 1:
            rows = "these rows" if self._is_lettered else "this many runs"
            sentences.append(f"↑↓: better or worse than {rows} ({self._tests.testing}).")
        return " ".join(sentences + self._unjudged_sentences())

    def _marks(self, tests: PairTests, measure: int) -> list[str]:
        beats = tests.beats(measure)
        wins_and_losses = zip(beats, beats.T, strict=True)
        return [self._mark("↑", wins) + self._mark("↓", losses) for wins, losses in wins_and_losses]

    def _mark(self, arrow: str, others: Bools) -> str:
        rows = np.flatnonzero(others)
        if not len(rows):
            return ""
        if self._is_lettered:
            return arrow + "".join(ascii_lowercase[row] for row in rows)
        return f"{arrow}{len(rows)}"
