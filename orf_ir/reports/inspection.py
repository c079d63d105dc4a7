"""What a set of runs is like, before any qrels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from orf_ir.arrays import Floats, starts_group
from orf_ir.fusion.driver import over_pools
from orf_ir.fusion.pool import Pool
from orf_ir.information import copula
from orf_ir.information.adaptive import Adaptive
from orf_ir.messages import InputError, count
from orf_ir.reports import tables
from orf_ir.trec.direction import score_steps
from orf_ir.trec.files import FilePath
from orf_ir.trec.runs import load_runs
from orf_ir.trec.store import Run, RunSet

NEAR_COPY = 0.95


@dataclass(frozen=True, repr=False)
class Inspection:
    table: pd.DataFrame  # a row for each run
    likeness: pd.DataFrame  # runs × runs
    near_copies: list[list[str]]
    effective_runs: float

    @property
    def notes(self) -> list[str]:
        return [
            f"{count(len(self.table), 'run')}, worth about {self.effective_runs:.1f} independent ones.",
            *(f"Near copies: {', '.join(group)}" for group in self.near_copies),
            "weight is the run's mean share in the default fusion; tied is the share of rows with a tied score.",
        ]

    def render(self, style: str = "table") -> str:
        rows = self.table.reset_index().to_dict("records")
        if style == "json":
            return tables.to_json(
                {"runs": rows, "near_copies": self.near_copies, "effective_runs": self.effective_runs}
            )
        return tables.render(rows, style, self.notes)

    def plot(self, path: FilePath) -> None:
        from orf_ir.reports.plots import plot_likeness

        likeness = self.likeness.to_numpy()
        plot_likeness(path, likeness, list(self.likeness.index), _cluster(likeness))

    def __repr__(self) -> str:
        return self.render()


def inspect(runs: Any, *, skip_bad_rows: bool = False) -> Inspection:
    """Each run's topics, depth, ties, oddities and default weight; and which runs are near copies of each other."""
    loaded = load_runs(runs, skip_bad_rows=skip_bad_rows)
    if not len(loaded.qids):
        raise InputError("the runs hold no rows")
    totals: dict[str, Any] = {}
    depths = []
    for batch_depths, batch in over_pools(loaded, lambda pool: (pool.depths, _totals(pool)), "inspecting"):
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
                _oddities(run, len(loaded.qids) - topics[place], {key: value[place] for key, value in totals.items()})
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
    )


def _totals(pool: Pool) -> dict[str, Any]:
    """Sums over the pool's queries, for each run or pair of runs."""
    adaptive, present = Adaptive(pool, np.ones(pool.n_runs)), (pool.depths > 0).astype(np.float64)
    new_score = starts_group(pool.run, pool.query[pool.document], pool.scores)
    return {
        # Top-heavy, unlike the default's own likeness: re-rankers of one list are related, but they are not copies.
        "likeness": copula.Pairs(pool).likeness(adaptive.rank_information**4).sum(axis=2),
        "together": present @ present.T,
        "weight": adaptive.shared(adaptive.weights).sum(axis=1),
        "tied": np.bincount(pool.run, ~(new_score & np.append(new_score[1:], True)), pool.n_runs),
        "infinite": np.bincount(pool.run, np.isinf(pool.scores), pool.n_runs),
        "constant": ((pool.highest == pool.lowest) & (pool.depths > 1)).sum(axis=1),
        "repeats": pool.repeats,
    }


def _oddities(run: Run, lacking: int, totals: dict[str, Any]) -> str:
    rises = 0 if run.distances else sum(score_steps(batch)[0] for batch in RunSet([run]).batches())
    found = {
        f"lacks {count(lacking, 'topic')}": lacking,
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
    return hierarchy.linkage(squareform(1 - likeness, checks=False), "average", optimal_ordering=True)


def _near_copies(likeness: Floats) -> list[list[int]]:
    if (tree := _cluster(likeness)) is None:
        return []
    labels = hierarchy.fcluster(tree, 1 - NEAR_COPY, "distance")
    return sorted(group for label in set(labels) if len(group := np.flatnonzero(labels == label).tolist()) > 1)
