"""The audit of a pool, as a table."""

from dataclasses import dataclass

import pandas as pd

from orf_ir.evaluation.audit import Audited
from orf_ir.evaluation.systems import System
from orf_ir.messages import count
from orf_ir.reports.report import Report, View
from orf_ir.reports.tables import Record, Table


@dataclass(frozen=True, repr=False, eq=False)
class PoolAudit(Report):
    """What `audit_pool` returns.

    Attributes:
        table: a row for each run. It has the run's team; the relevant documents that only the run,
            and only its team, brought; its score with and without the judgements that only its
            team brought; Kendall's τ between all the runs' scores with and without those; and the
            share of its documents within the depth that are judged.
        tau: Kendall's τ between the runs' scores, and their scores with their own teams left out.
        depth: the depth of the pool.
        unjudged: the share of the pool that the qrels do not judge.
    """

    table: pd.DataFrame
    tau: float
    depth: int
    unjudged: float
    _systems: list[System]

    def _records(self) -> list[Record]:
        return self.table.reset_index().to_dict("records")

    def _json(self) -> object:
        runs = self._records()
        return {"depth": self.depth, "tau": self.tau, "unjudged": self.unjudged, "runs": runs}

    def _table(self, view: View) -> Table:
        short_names = dict(zip(self.table.index, view.labels(self._systems), strict=True))
        shown = self.table.rename(index=short_names)
        # A run that is its own team has the same name in both columns.
        shown["team"] = [short_names.get(team, team) for team in shown["team"]]
        caption = (
            f"Relevant documents unique to each run and team in a depth-{self.depth} pool, of which"
            f" {self.unjudged:.0%} is unjudged, and scores with the team left out. Kendall's τ"
            f" between the two scores is {self.tau:.3f}, over {count(len(shown), 'run')}."
        )
        return Table.of(
            shown.reset_index().to_dict("records"),
            view.digits,
            caption=caption,
            notes=["tau compares the ranking of all the runs with and without that one team."],
            for_paper=[name for name in shown if name not in ("team", "tau", "judged")],
        )


def audit_report(audited: Audited) -> PoolAudit:
    columns = {
        "team": audited.teams,
        "unique": audited.unique,
        "team_unique": audited.team_unique,
        str(audited.measure): audited.scores,
        "left_out": audited.left_out,
        "tau": audited.taus,
        "judged": audited.judged,
    }
    names = pd.Index([system.name for system in audited.systems], name="run")
    table = pd.DataFrame(columns, names)
    return PoolAudit(table, audited.tau, audited.depth, audited.unjudged, audited.systems)
