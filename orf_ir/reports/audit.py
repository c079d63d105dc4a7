"""For organisers: what each run and team brought to a pool, and whether the ranking of runs depends on it."""

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from orf_ir.arrays import Bools, Floats, find_pairs
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import least_relevant, parse_measures
from orf_ir.io.files import is_path, naming, read_text
from orf_ir.io.filters import Filters
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.coverage import judged_part
from orf_ir.messages import InputError, count, progress
from orf_ir.ordering import Ranked
from orf_ir.parameters import whole_number
from orf_ir.reports.report import Report, System, View
from orf_ir.reports.results import trec_eval_rankings
from orf_ir.reports.tables import Table


@dataclass(frozen=True, repr=False, eq=False)
class PoolAudit(Report):
    """What `audit_pool` returns.

    Attributes:
        table: a row for each run: its team; the relevant documents that only it, and only its team, brought; its
            score; its score with its team's own judgements left out; and Kendall's τ of all the runs then.
        tau: Kendall's τ between the runs' scores, and their scores each with its own team left out.
        depth: the depth of the pool.
    """

    table: pd.DataFrame
    tau: float
    depth: int
    _systems: list[System]

    def _records(self) -> list[dict[str, Any]]:
        return self.table.reset_index().to_dict("records")

    def _json(self) -> Any:
        return {"depth": self.depth, "tau": self.tau, "runs": self._records()}

    def _table(self, view: View) -> Table:
        labels = dict(zip(self.table.index, view.labels(self._systems), strict=True))
        records = [
            row | {key: labels.get(row[key], row[key]) for key in ("run", "team")}
            for row in self._records()
        ]
        caption = (
            f"Relevant documents unique to each run and team in a depth-{self.depth} pool, and scores with the team"
            f" left out. Kendall's τ between the two scores is {self.tau:.3f}, over {count(len(records), 'run')}."
        )
        notes = [
            "tau compares the ranking of all the runs before and after that one team is left out."
        ]
        return Table.of(
            records, view.digits, caption=caption, notes=notes, for_paper=list(self.table)[1:-1]
        )


def audit(
    runs: Any, qrels: Any, depth: int, teams: Any, measure: Any, filters: Filters
) -> PoolAudit:
    depth, (parsed, *_), judgements = (
        whole_number(depth, "the depth"),
        parse_measures(measure),
        filters.qrels(qrels),
    )
    evaluator = Evaluator([parsed], judgements)
    loaded = judged_part(filters.runs(runs), judgements)
    systems = list(map(System.of, loaded.runs))
    team_of = np.array(_teams(teams, systems), object)
    rankings = [
        trec_eval_rankings(run, evaluator.depth and max(depth, evaluator.depth))[0]
        for run in loaded.runs
    ]
    brought = np.array([_brought(own, depth, judgements) for own in rankings])
    relevant, bringers = judgements.labels >= least_relevant(parsed), brought.sum(axis=0)

    def scores(judge: Evaluator) -> Floats:
        return np.array([judge.overall(judge.per_query(own))[0] for own in rankings])

    official = scores(evaluator)
    unique, left_out, taus = (
        np.zeros(len(systems), np.int64),
        official.copy(),
        np.ones(len(systems)),
    )
    for team in progress(list(dict.fromkeys(team_of)), "leaving teams out"):
        members = team_of == team
        own = (bringers > 0) & (brought[members].sum(axis=0) == bringers)
        without = scores(Evaluator([parsed], _unjudged(judgements, own))) if own.any() else official
        unique[members], left_out[members], taus[members] = (
            (own & relevant).sum(),
            without[members],
            _tau(official, without),
        )
    columns = {
        "team": team_of,
        "unique": (brought & (bringers == 1) & relevant).sum(axis=1),
        "team_unique": unique,
        str(parsed): official,
        "left_out": left_out,
        "tau": taus,
    }
    return PoolAudit(
        pd.DataFrame(columns, pd.Index(loaded.names, name="run")),
        _tau(official, left_out),
        depth,
        systems,
    )


def _brought(rankings: list[Ranked], depth: int, qrels: Qrels) -> Bools:
    """For each judgement, whether the run has that document within the depth."""
    brought = np.zeros(len(qrels.labels) + 1, np.bool_)
    for ranked in rankings:
        top = ranked.cut(depth)
        brought[
            find_pairs(qrels.places_of(top.qids)[top.query], top.docnos, qrels.query, qrels.docnos)
        ] = True
    return brought[:-1]


def _unjudged(qrels: Qrels, judgements: Bools) -> Qrels:
    """trec_eval takes a label of -1 as unjudged, and so every topic stays."""
    subtopics = qrels.where(~judgements).by_subtopic
    return replace(qrels, labels=np.where(judgements, -1, qrels.labels), by_subtopic=subtopics)


def _tau(before: Floats, after: Floats) -> float:
    return (
        1.0 if np.array_equal(before, after) else float(stats.kendalltau(before, after).statistic)
    )


def _teams(teams: Any, systems: list[System]) -> list[str]:
    """A run may be listed under its name, short name, path or tag."""
    if teams is None:
        return [system.name for system in systems]
    listed = {
        str(run): str(team)
        for run, team in (_read_teams(teams) if is_path(teams) else teams).items()
    }
    listed = {Path(run).name: team for run, team in listed.items()} | listed
    views = (View(names="file"), View(on_screen=True), View(), View(names="tag"))
    found = []
    for labels in zip(*(view.labels(systems) for view in views), strict=True):
        if (label := next((label for label in labels if label in listed), None)) is None:
            raise InputError(
                f"the teams do not include the run {labels[0]}; they have {', '.join(listed)[:200]}"
            )
        found.append(listed[label])
    return found


def _read_teams(path: Any) -> Mapping[str, str]:
    teams: dict[str, str] = {}
    lines = read_text(path).split("\n")
    with naming(path):
        for number, line in enumerate(lines, 1):
            if not line.strip(" \t,;") or line.startswith("#"):
                continue
            delimiter = next(iter(re.findall(r"[\t,;]", line)), " ")
            cells = [
                cell.strip()
                for cell in next(csv.reader([line.strip()], delimiter=delimiter))
                if cell.strip()
            ]
            if len(cells) != 2 or teams.setdefault(cells[0], cells[1]) != cells[1]:
                raise InputError(
                    f"line {number}: expected a run and its one team, not {line!r:.60}"
                )
    return teams
