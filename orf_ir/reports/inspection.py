"""The table and the plot of `inspect`."""

from dataclasses import dataclass

import pandas as pd

from orf_ir.evaluation.run_profiles import RunProfiles, cluster_runs
from orf_ir.evaluation.systems import System
from orf_ir.messages import count
from orf_ir.reports.report import Report, View
from orf_ir.reports.tables import Record, Table
from orf_ir.type_aliases import FilePath

_EXPLANATION = (
    "vote_share is the run's mean weight in the default fusion. It is high for a run that is unlike"
    " the others, and says nothing of its quality. tied is the share of rows with a tied score."
)


@dataclass(frozen=True, repr=False, eq=False)
class Inspection(Report):
    """What `inspect` returns.

    Attributes:
        table: a row for each run. Its `weight` is the run's share of the default fusion's vote,
            which says nothing of its quality.
        likeness: the similarity of each two runs, from 0 to 1. No third run changes it.
        near_copies: groups of runs whose similarity is 0.95 or more.
        effective_runs: how many independent runs they are worth.
    """

    table: pd.DataFrame
    likeness: pd.DataFrame
    near_copies: list[list[str]]
    effective_runs: float
    _systems: list[System]

    def plot(self, path: FilePath) -> None:
        """Draw the runs' similarity as a clustered heat map.

        Args:
            path: a .png, .pdf or .svg file.
        """
        from orf_ir.reports.heat_map import plot_heat_map

        similarity = self.likeness.to_numpy()
        plot_heat_map(path, similarity, View().labels(self._systems), cluster_runs(similarity))

    def _records(self) -> list[Record]:
        return self.table.reset_index().to_dict("records")

    def _json(self) -> object:
        return {
            "runs": self._records(),
            "near_copies": self.near_copies,
            "effective_runs": self.effective_runs,
        }

    def _table(self, view: View) -> Table:
        labels = dict(zip(self.table.index, view.labels(self._systems), strict=True))
        shown = self.table.rename(index=labels, columns={"weight": "vote_share"})
        groups = [", ".join(labels[run] for run in group) for group in self.near_copies]
        runs = count(len(self.table), "run")
        return Table.of(
            shown.reset_index().to_dict("records"),
            view.digits,
            caption=f"{runs}, worth about {self.effective_runs:.1f} independent ones.",
            notes=[*(f"Near copies: {group}" for group in groups), _EXPLANATION],
            for_paper=["topics", "max_depth", "tied"],
        )


def inspection_of(profiles: RunProfiles, systems: list[System]) -> Inspection:
    names = [system.name for system in systems]
    groups = profiles.near_copies
    copy_group = [""] * len(names)
    for number, group in enumerate(groups, 1):
        for run in group:
            copy_group[run] = str(number)
    columns = {
        "topics": profiles.topics,
        "min_depth": profiles.min_depth,
        "max_depth": profiles.max_depth,
        "tied": profiles.tied,
        "weight": profiles.vote_share,
        "copy_group": copy_group,
        "oddities": ["; ".join(oddities) for oddities in profiles.oddities],
    }
    return Inspection(
        table=pd.DataFrame(columns, pd.Index(names, name="run")),
        likeness=pd.DataFrame(profiles.similarity, names, names),
        near_copies=[[names[run] for run in group] for group in groups],
        effective_runs=profiles.effective_runs,
        _systems=systems,
    )
