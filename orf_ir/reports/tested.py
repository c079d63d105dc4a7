"""What `Comparison` and `Leaderboard` share: columns of measures, marked by significance."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from orf_ir.arrays import Floats
from orf_ir.evaluation.holes import JUDGED_SHARE
from orf_ir.evaluation.pairs import Findings, PairTests
from orf_ir.messages import count
from orf_ir.reports.measure_tables import (
    measure_cells,
    per_query_frame,
    suite_columns,
    suite_frame,
    suite_records,
    suite_title,
)
from orf_ir.reports.report import Report, View
from orf_ir.reports.tables import Cell

SUITE_NOTE = "The mean's test pairs the collections."
JUDGED_TITLE = str(JUDGED_SHARE)
_MOSTLY = 0.5


class Tested(Report):
    """A table of systems, some pairs of which were tested."""

    def __init__(self, findings: Findings) -> None:
        self._tests = findings.overall
        self._results = findings.overall.results
        self._collections = findings.collections
        self._findings = findings

    @property
    def measures(self) -> list[str]:
        """The measures' names."""
        return self._results.measure_names

    @property
    def per_query(self) -> pd.DataFrame:
        """A column for each measure, indexed by system and qid; in a suite, by collection first."""
        if not self._results.is_suite:
            return per_query_frame(self._results, "system")
        frames = {}
        for name, tests in self._collections.items():
            frames[name] = per_query_frame(tests.results, "system")
        return pd.concat(frames, names=["collection"])

    @property
    def by_collection(self) -> pd.DataFrame | None:
        """For a suite, each system's measures on each collection and their mean; or else None."""
        return suite_frame(self._results, "system") if self._results.is_suite else None

    def _marks(self, tests: PairTests, measure: int) -> list[str]:
        """Each system's superscript."""
        raise NotImplementedError

    def _measure_columns(self, view: View) -> dict[str, list[Cell]]:
        """The tested measures, with their marks."""
        results = self._results.first_measures(self._tests.n_tested)
        columns = {}
        if results.is_suite:
            for column in suite_columns(results):
                tests = self._collections.get(column.collection, self._tests)
                marks = self._marks(tests, column.measure)
                cells = measure_cells(results, column.measure, column.values, view, marks)
                columns[suite_title(results, column)] = cells
        else:
            for measure, name in enumerate(results.measure_names):
                marks = self._marks(self._tests, measure)
                totals = results.totals[:, measure]
                columns[name] = measure_cells(results, measure, totals, view, marks)
        return columns

    def _judged_column(self) -> dict[str, Sequence[float]]:
        """The judged share, unless it is among the measures that the user asked for."""
        if JUDGED_TITLE in self.measures[: self._tests.n_tested]:
            return {}
        return {JUDGED_TITLE: self._tests.holes.judged.tolist()}

    def _with_judged(self, columns: Mapping[str, Sequence[object]]) -> dict[str, Sequence[object]]:
        """In a suite the judged share comes first, where it cannot be taken for a collection."""
        if self._results.is_suite:
            return {**self._judged_column(), **columns}
        return {**columns, **self._judged_column()}

    def _thin_sentences(self) -> list[str]:
        """How little is judged, if that withholds a mark or leaves some top 10 mostly unjudged."""
        holes = self._tests.holes
        labels_were_drawn = any(draws.shape[1] > 1 for draws in holes.draws)
        is_mostly_unjudged = labels_were_drawn and holes.judged.min() < _MOSTLY
        if not is_mostly_unjudged and not self._findings.count_withheld():
            return []
        least, most = f"{holes.judged.min():.0%}", f"{holes.judged.max():.0%}"
        shares = least if least == most else f"{least} to {most}"
        return [f"On average, {shares} of the top 10 is judged."]

    def _unjudged_sentences(self) -> list[str]:
        """For the caption: how thin the qrels are, and how many marks that costs."""
        sentences = self._thin_sentences()
        withheld = self._findings.count_withheld()
        if withheld:
            sentences.append(
                f"Not marked: {count(withheld, 'difference')} that passed the test but that"
                " unjudged documents could reverse."
            )
        return sentences

    def _unjudged_advice(self) -> list[str]:
        """For below the table. It must make sense under a caption of the user's own, too."""
        if not self._thin_sentences():
            return []
        marks = "some marks are withheld and " if self._findings.count_withheld() else ""
        return [
            f"Many documents are unjudged and count as not relevant, so {marks}the order may be"
            " wrong. Use estimate (orf-ir estimate), which allows for them, or judge more."
        ]

    @property
    def unjudged_notes(self) -> list[str]:
        """What unjudged documents mean for the table. It is empty if the qrels are not thin."""
        return self._unjudged_sentences() + self._unjudged_advice()

    @property
    def _unit(self) -> str:
        return "collection" if self._results.is_suite else "topic"

    @property
    def _scope(self) -> str:
        """The start of the caption."""
        units = count(len(self._results.qids), self._unit)
        if self._results.is_suite:
            return f"{', '.join(self.measures[: self._tests.n_tested])} on {units}"
        return f"Effectiveness on {units}"

    def _suite_json(self) -> dict[str, object]:
        if not self._results.is_suite:
            return {}
        return {"collections": suite_records(self._results, "system")}


def interval_texts(low: Floats, high: Floats, view: View, *, signed: bool = False) -> list[str]:
    """Intervals, with one digit fewer than the values have."""
    style = f"{'+' if signed else ''}.{max(view.digits - 1, 1)}f"
    texts = []
    for start, end in zip(low, high, strict=True):
        texts.append("" if math.isnan(start) else f"[{start:{style}}, {end:{style}}]")
    return texts


def p_text(p: float, at_floor: bool) -> str:
    """A p-value to three places, or an upper bound where it is probably lower than that."""
    if p >= 1 or (p >= 0.001 and not at_floor):
        return f"{p:.3f}"
    thousandths = math.ceil(p * 1000 - 1e-9)
    return f"<{max(thousandths, 1) / 1000:.3f}"
