"""What a set of runs is like, before any qrels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from orf_ir.arrays import Floats, starts_group
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import over_pools
from orf_ir.information import copula
from orf_ir.information.copula import Adaptive
from orf_ir.io.runs.direction import score_steps
from orf_ir.io.runs.store import Run, RunSet
from orf_ir.messages import InputError, count
from orf_ir.reports.report import Report, System, View
from orf_ir.reports.tables import Table
from orf_ir.type_aliases import FilePath

NEAR_COPY = 0.95


@dataclass(frozen=True, repr=False, eq=False)
class Inspection(Report):
    """What `inspect` returns.

    Attributes:
        table: a row for each run. Its `weight` is its share of the default fusion's vote, not its quality.
        likeness: runs × runs, from 0 to 1.
        near_copies: groups of runs whose likeness is 0.95 or more.
        effective_runs: how many independent runs they are worth.
    """

    table: pd.DataFrame
    likeness: pd.DataFrame
    near_copies: list[list[str]]
    effective_runs: float
    _systems: list[System]

    def _records(self) -> list[dict[str, Any]]:
        return self.table.reset_index().to_dict("records")

    def _json(self) -> Any:
        return {
            "runs": self._records(),
            "near_copies": self.near_copies,
            "effective_runs": self.effective_runs,
        }

    def _table(self, view: View) -> Table:
        labels = dict(zip(self.table.index, view.labels(self._systems), strict=True))
        shown = (
            self.table.rename(index=labels, columns={"weight": "vote_share"})
            .reset_index()
            .to_dict("records")
        )
        notes = [
            *(
                f"Near copies: {', '.join(map(labels.__getitem__, group))}"
                for group in self.near_copies
            ),
            "vote_share is the run's mean weight in the default fusion. It is high for a run that is unlike the others,"
            " and says nothing of its quality. tied is the share of rows with a tied score.",
        ]
        caption = f"{count(len(self.table), 'run')}, worth about {self.effective_runs:.1f} independent ones."
        return Table.of(
            shown,
            view.digits,
            caption=caption,
            notes=notes,
            for_paper=["topics", "max_depth", "tied"],
        )

    def plot(self, path: FilePath) -> None:
        """Draw the likeness as a clustered heat map.

        Args:
            path: a .png, .pdf or .svg file.
        """
        from orf_ir.reports.similarity_plot import plot_likeness

        likeness = self.likeness.to_numpy()
        plot_likeness(path, likeness, View().labels(self._systems), _cluster(likeness))


def inspect_runs(loaded: RunSet) -> Inspection:
    if not len(loaded.qids):
        raise InputError("the runs hold no rows")
    totals: dict[str, Any] = {}
    depths = []
    for batch_depths, batch in over_pools(
        loaded, lambda pool: (pool.depths, _totals(pool)), "inspecting"
    ):
        depths.append(batch_depths)
        totals = {key: totals.get(key, 0) + value for key, value in batch.items()}
    depth = np.concatenate(depths, axis=1)
    topics = (depth > 0).sum(axis=1)
    likeness = totals["likeness"] / np.maximum(totals["together"], 1)
    np.fill_diagonal(likeness, 1)
    groups = _near_copies(likeness)
    group_of = {run: str(number) for number, group in enumerate(groups, 1) for run in group}
    table = pd.DataFrame(
        {
            "topics": topics,
            "min_depth": np.where(depth > 0, depth, depth.max(axis=1, keepdims=True)).min(axis=1),
            "max_depth": depth.max(axis=1),
            "tied": totals["tied"] / np.maximum(depth.sum(axis=1), 1),
            "weight": totals["weight"] / len(loaded.qids),
            "copy_group": [group_of.get(run, "") for run in range(len(topics))],
            "oddities": [
                _oddities(
                    run,
                    len(loaded.qids) - topics[place],
                    {key: value[place] for key, value in totals.items()},
                )
                for place, run in enumerate(loaded.runs)
            ],
        },
        pd.Index(loaded.names, name="run"),
    )
    everyone = (topics > 0)[:, None]
    return Inspection(
        table,
        pd.DataFrame(likeness, loaded.names, loaded.names),
        [[loaded.names[run] for run in group] for group in groups],
        float(copula.uniqueness(likeness[:, :, None], everyone).sum()),
        list(map(System.of, loaded.runs)),
    )


def _totals(pool: Pool) -> dict[str, Any]:
    """Sums over the pool's queries, for each run or pair of runs."""
    adaptive, present = Adaptive(pool, np.ones(pool.n_runs)), (pool.depths > 0).astype(np.float64)
    new_score = starts_group(pool.run, pool.query[pool.document], pool.scores)
    return {
        # Top-heavy, unlike the default's own likeness: re-rankers of one list are related, but they are not copies.
        "likeness": copula.Pairs(pool).likeness(adaptive.rank_information**4).sum(axis=2),
        "together": present @ present.T,
        "weight": adaptive.shares.sum(axis=1),
        "tied": np.bincount(pool.run, ~(new_score & np.append(new_score[1:], True)), pool.n_runs),
        "infinite": np.bincount(pool.run, np.isinf(pool.scores), pool.n_runs),
        "constant": ((pool.highest == pool.lowest) & (pool.depths > 1)).sum(axis=1),
        "repeats": pool.repeats,
    }


def _oddities(run: Run, lacking: int, totals: dict[str, Any]) -> str:
    rises = 0 if run.distances else sum(score_steps(batch)[0] for batch in RunSet([run]).batches())
    found = {
        f"lacks {count(lacking, 'topic')}": lacking,
        count(run.skipped, "bad row"): run.skipped,
        count(totals["repeats"], "repeated document"): totals["repeats"],
        "scores are distances": run.distances,
        f"ranks and scores disagree in {count(rises, 'place')}": rises,
        f"constant scores in {count(totals['constant'], 'topic')}": totals["constant"],
        count(int(totals["infinite"]), "infinite score"): totals["infinite"],
    }
    return "; ".join(text for text, present in found.items() if present)


def _cluster(likeness: Floats) -> Floats | None:
    if len(likeness) < 2:
        return None
    return hierarchy.linkage(
        squareform(1 - likeness, checks=False), "average", optimal_ordering=True
    )


def _near_copies(likeness: Floats) -> list[list[int]]:
    if (tree := _cluster(likeness)) is None:
        return []
    labels = hierarchy.fcluster(tree, 1 - NEAR_COPY, "distance")
    return sorted(
        group for label in set(labels) if len(group := np.flatnonzero(labels == label).tolist()) > 1
    )
