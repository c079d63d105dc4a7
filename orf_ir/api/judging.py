"""Choosing what to judge, and auditing a pool."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from orf_ir.io.filters import Filters, Reading
from orf_ir.type_aliases import (
    FilePath,
    MeasureLike,
    QrelsLike,
    RunsLike,
)

if TYPE_CHECKING:
    from pandas import DataFrame
    from typing_extensions import Unpack

    from orf_ir.reports.audit import PoolAudit


def pool(
    runs: RunsLike,
    depth: int | None = None,
    *,
    budget: int | None = None,
    **reading: Unpack[Reading],
) -> DataFrame:
    """Choose the documents to judge next.

    Args:
        runs: as for `fuse`.
        depth: take each run's first documents for each topic, this many.
        budget: take this many documents in all, over all the topics.
        reading: the keywords of `Reading`. `exclude` leaves out what is judged already, and does not deepen the pool.

    Returns:
        A frame of qid and docno, most useful first.
    """
    from orf_ir.evaluation.pooling import choose
    from orf_ir.io.runs.frames import frame_of

    qids, docnos = choose(runs, depth, budget, Filters(**reading))
    return frame_of({"qid": qids, "docno": docnos})


def audit_pool(
    runs: RunsLike,
    qrels: QrelsLike,
    depth: int = 10,
    *,
    teams: Mapping[str, str] | FilePath | None = None,
    measure: MeasureLike = "AP",
    **reading: Unpack[Reading],
) -> PoolAudit:
    """Count each run's and team's unique relevant documents, and leave each team out of the pool in turn.

    Args:
        runs, qrels: as for `evaluate`.
        depth: the depth to which the runs were pooled.
        teams: {run: team}, or a file of "run team" lines. By default each run is a team of its own.
        measure: what ranks the runs. Labels count as relevant from its `rel`.
        reading: the keywords of `Reading`.

    Returns:
        The audit.
    """
    from orf_ir.reports.audit import audit

    return audit(runs, qrels, depth, teams, measure, Filters(**reading))
