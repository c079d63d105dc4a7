"""Estimated measures, as tables and a plot."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from orf_ir.evaluation.estimation.estimates import Estimated
from orf_ir.evaluation.systems import System
from orf_ir.messages import InputError, count
from orf_ir.parameters import choice
from orf_ir.reports.appendices import ReportWithAppendices
from orf_ir.reports.report import NAMINGS, Report, View
from orf_ir.reports.tables import Record, Table
from orf_ir.type_aliases import FilePath, Naming

_MOST_PAIRS_SHOWN = 15


@dataclass(frozen=True, repr=False, eq=False)
class Estimates(ReportWithAppendices):
    """What `estimate` returns.

    Attributes:
        table: a row for each run, the best first. `estimate` is the measure as it would be with
            the whole pool judged, `low` and `high` bound its 95% interval, `p_best` is the chance
            that the run is the best, and `judged` is the judged share of its pooled documents.
        pairs: a row for each pair of runs. `a` has the higher estimate, `delta` is its lead over
            `b`, and `low` and `high` bound the lead's 95% interval.
        measure: the measure's name.
        depth: the depth of the pool.
        n_topics: the number of topics in the means.
        pool_size: the number of documents in the pool.
        n_judged: how many of those are judged.
    """

    table: pd.DataFrame
    pairs: pd.DataFrame
    measure: str
    depth: int
    n_topics: int
    pool_size: int
    n_judged: int
    _systems: list[System]

    def pairs_report(self) -> Report:
        """The pairs as a report of their own.

        Returns:
            A report that renders in every format.
        """
        if self.pairs.empty:
            raise InputError("a table of pairs needs two or more runs")
        return _Pairs(self.pairs, self._systems, f"Estimated differences in {self._subject}.")

    def plot(self, path: FilePath, *, names: Naming = "short") -> None:
        """Draw each run's estimate with its 95% interval.

        Args:
            path: a .png, .pdf or .svg file.
            names: as for `render`.
        """
        from orf_ir.reports.plots import plot_intervals

        labels = View(names=choice(names, "names", NAMINGS)).labels(self._systems)
        bounds = [self.table["low"].to_numpy(), self.table["high"].to_numpy()]
        means = self.table["estimate"].to_numpy()
        plot_intervals(path, labels, means, bounds, f"Estimated {self.measure}")

    @property
    def _subject(self) -> str:
        return (
            f"{self.measure} on {count(self.n_topics, 'topic')} if the whole depth-{self.depth}"
            " pool were judged, with 95% intervals"
        )

    def _records(self) -> list[Record]:
        return self.table.reset_index().to_dict("records")

    def _json(self) -> object:
        return {
            "measure": self.measure,
            "depth": self.depth,
            "n_topics": self.n_topics,
            "pool_size": self.pool_size,
            "n_judged": self.n_judged,
            "runs": self._records(),
            "pairs": self.pairs.to_dict("records"),
        }

    def _table(self, view: View) -> Table:
        shown = self.table.set_axis(pd.Index(view.labels(self._systems), name="run"))
        caption = (
            f"Estimated {self._subject}. Of the pool's {count(self.pool_size, 'document')},"
            f" {self.n_judged:,} are judged."
        )
        notes = [
            "p_best is the chance that a run is the best on these topics, and judged is the judged"
            f" share of its top {self.depth}.",
            "The intervals cover the unjudged documents, not the choice of topics.",
        ]
        if len(self.pairs) > _MOST_PAIRS_SHOWN:
            n_decided = int((self.pairs["low"] > 0).sum())
            notes.append(
                f"The intervals decide {n_decided:,} of {len(self.pairs):,} pairs;"
                " --pairs, or .pairs in Python, lists them."
            )
        records = shown.reset_index().to_dict("records")
        return Table.of(records, view.digits, caption=caption, notes=notes)

    def _appendices(self) -> list[Report]:
        return [self.pairs_report()] if 0 < len(self.pairs) <= _MOST_PAIRS_SHOWN else []


@dataclass(frozen=True, repr=False, eq=False)
class _Pairs(Report):
    pairs: pd.DataFrame
    systems: list[System]
    caption: str

    def _records(self) -> list[Record]:
        return self.pairs.to_dict("records")

    def _table(self, view: View) -> Table:
        full_names = [system.name for system in self.systems]
        labels = dict(zip(full_names, view.labels(self.systems), strict=True))
        shown = self.pairs.assign(a=self.pairs["a"].map(labels), b=self.pairs["b"].map(labels))
        notes = ["delta is the lead of a over b. A pair is decided if low is above 0."]
        records = shown.to_dict("records")
        return Table.of(records, view.digits, caption=self.caption, notes=notes, n_names=2)


def estimates_report(estimated: Estimated) -> Estimates:
    intervals = estimated.intervals()
    names = [system.name for system in estimated.systems]
    best_first = np.lexsort((np.array(names), -intervals.mean.round(12))).tolist()
    pool = estimated.pool
    columns = {
        "estimate": intervals.mean,
        "low": intervals.low,
        "high": intervals.high,
        "p_best": estimated.chances_of_best(),
        "judged": pool.judged_shares(),
    }
    return Estimates(
        table=pd.DataFrame(columns, pd.Index(names, name="run")).iloc[best_first],
        pairs=_pairs_frame(estimated, names, best_first),
        measure=str(estimated.measure),
        depth=pool.depth,
        n_topics=len(pool.qids),
        pool_size=int(pool.pooled.sum()),
        n_judged=int((pool.pooled & pool.judged).sum()),
        _systems=[estimated.systems[run] for run in best_first],
    )


def _pairs_frame(estimated: Estimated, names: list[str], best_first: list[int]) -> pd.DataFrame:
    rows = []
    for place, run in enumerate(best_first[:-1]):
        others = best_first[place + 1 :]
        for other, *lead in zip(others, *estimated.differences(run, others), strict=True):
            rows.append([names[run], names[other], *lead])
    return pd.DataFrame(rows, columns=["a", "b", "delta", "low", "high"])
