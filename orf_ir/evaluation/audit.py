"""What each run and team brought to a pool, and whether the ranking of the runs depends on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from ir_measures import Measure

from orf_ir.arrays import Bools, Floats, Ints, find_pairs
from orf_ir.evaluation.agreement import kendall_tau
from orf_ir.evaluation.estimation.partial_pool import PartialPool
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import least_relevant
from orf_ir.evaluation.measuring import note_reading, trec_eval_rankings
from orf_ir.evaluation.systems import System, display_names, match_names
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.store import RunSet
from orf_ir.messages import InputError, note, progress
from orf_ir.ordering import Ranked

_MOST_UNJUDGED = 0.1  # A pool with more holes than this was probably not the one that was judged.


@dataclass(frozen=True, eq=False)
class Audited:
    """The figures of an audit. The lists and arrays have an entry for each run.

    Attributes:
        unique: the relevant documents that only the run brought.
        team_unique: those that only its team brought.
        scores: its score with all the judgements.
        left_out: its score without the judgements that only its team brought.
        taus: Kendall's τ between all the runs' scores with and without those judgements.
        judged: the share of its documents within the depth that are judged.
        unjudged: the share of the whole pool that is unjudged.
    """

    systems: list[System]
    teams: list[str]
    measure: Measure
    depth: int
    unique: Ints
    team_unique: Ints
    scores: Floats
    left_out: Floats
    taus: Floats
    judged: Floats
    unjudged: float

    @property
    def tau(self) -> float:
        """Kendall's τ between the runs' scores, and their scores with their own teams left out."""
        return kendall_tau(self.scores, self.left_out)


def audit(
    runs: RunSet, qrels: Qrels, depth: int, teams: Mapping[str, str] | None, measure: Measure
) -> Audited:
    """Pool the runs to the depth, and measure them again without each team's own judgements."""
    evaluator = Evaluator([measure], qrels)
    systems = [System.of(run) for run in runs.runs]
    team_names = _team_of_each(systems, teams)
    needed = None if evaluator.depth is None else max(depth, evaluator.depth)
    rankings = []
    for run in progress(runs.runs, "ranking", len(runs.runs)):
        own_rankings, repeats = trec_eval_rankings(run, needed)
        note_reading(run, repeats)
        rankings.append(own_rankings)
    pool = PartialPool.of(lambda _: rankings, qrels.qids, qrels, depth, deepest_rank=depth)

    # `brought` is judgements × runs: whether the run has that document within the depth.
    brought = pool.ranks[find_pairs(qrels.query, qrels.docnos, pool.topic, pool.docnos)] <= depth
    n_bringers = brought.sum(axis=1)
    relevant = qrels.labels >= least_relevant(measure)
    scores = np.array([evaluator.overall(evaluator.per_query(own))[0] for own in rankings])

    team_unique = np.zeros(len(systems), np.int64)
    left_out = scores.copy()
    taus = np.ones(len(systems))
    for team in progress(list(dict.fromkeys(team_names)), "leaving teams out"):
        members = np.array([name == team for name in team_names])
        theirs_alone = (n_bringers > 0) & (brought[:, members].sum(axis=1) == n_bringers)
        if theirs_alone.any():
            without = _scores_without(theirs_alone, rankings, evaluator)
            team_unique[members] = np.count_nonzero(theirs_alone & relevant)
            left_out[members] = without[members]
            taus[members] = kendall_tau(scores, without)

    return Audited(
        systems=systems,
        teams=team_names,
        measure=measure,
        depth=depth,
        unique=brought[relevant & (n_bringers == 1)].sum(axis=0),
        team_unique=team_unique,
        scores=scores,
        left_out=left_out,
        taus=taus,
        judged=pool.judged_shares(),
        unjudged=_unjudged_share(pool),
    )


def _scores_without(
    removed: Bools, rankings: Sequence[Sequence[Ranked]], evaluator: Evaluator
) -> Floats:
    """Each run's score without some judgements. A topic that loses them all stays, and scores 0."""
    qrels = evaluator.qrels
    values = np.zeros((len(rankings), 1, len(qrels)))
    if not removed.all():
        remaining = Evaluator(evaluator.measures, qrels.where(~removed))
        topics = qrels.places_of(remaining.qrels.qids)
        values[:, :, topics] = [remaining.per_query(own) for own in rankings]
    return np.array([evaluator.overall(own)[0] for own in values])


def _unjudged_share(pool: PartialPool) -> float:
    """The share of the pool that is unjudged. This gives a note if it is large."""
    share = int(pool.holes.sum()) / max(int(pool.pooled.sum()), 1)
    if share > _MOST_UNJUDGED:
        note(
            f"{share:.0%} of the depth-{pool.depth} pool is unjudged; the audit sees only the"
            " judged documents, so a high τ does not show that the qrels are fair to these runs"
        )
    return share


def _team_of_each(systems: Sequence[System], teams: Mapping[str, str] | None) -> list[str]:
    """A run may be listed under its name, its short name, its path or its tag."""
    if teams is None:
        return [system.name for system in systems]
    listed = {str(run): str(team) for run, team in teams.items()}
    team_of: dict[System, str] = {}
    for typed, system in match_names(listed, systems).items():
        team_of.setdefault(system, listed[typed])
    for system, name in zip(systems, display_names(systems, "file"), strict=True):
        if system not in team_of:
            known = ", ".join(listed)[:200]
            raise InputError(f"the teams do not include the run {name}; they have {known}")
    return [team_of[system] for system in systems]
