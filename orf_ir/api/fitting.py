"""Fitting a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from orf_ir.api.feedback import content_of
from orf_ir.fusion.method import Method
from orf_ir.io.filters import Filters, Reading
from orf_ir.io.runs.coverage import judged_part
from orf_ir.io.runs.direction import note_distances
from orf_ir.io.suites import aligned, collections_of
from orf_ir.messages import InputError
from orf_ir.type_aliases import (
    IndexLike,
    MeasureLike,
    QrelsLike,
    RunsLike,
    SuiteLike,
    VectorsLike,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from orf_ir.learning.model import Model


def fit(
    runs: RunsLike | None = None,
    qrels: QrelsLike | None = None,
    method: str | Method = "oiq_learned",
    *,
    measure: MeasureLike = "AP",
    suite: SuiteLike | None = None,
    index: IndexLike | None = None,
    vectors: VectorsLike | None = None,
    **reading: Unpack[Reading],
) -> Model:
    """Learn a method's table if it has one, and tune the parameters that you left open, weights included.

    Args:
        runs: as for `fuse`.
        qrels: as for `read_qrels`.
        method: any method. A value that you give is kept. A fitted model is fitted afresh, with its given values.
        measure: what to tune for. Labels count as relevant from its `rel`: "AP(rel=2)" suits the Deep Learning tracks.
        suite: in place of runs and qrels, collections whose runs have the same names; see `evaluate`.
        index, vectors: as for `fuse`. The feedback's weights are then tuned too.
        reading: the keywords of `Reading`.

    Returns:
        A model, usable wherever a method is, on runs with the same names.
    """
    from orf_ir.learning.fitting import Learner, judged_pools

    filters, content = Filters(**reading), content_of(index, vectors, suite)
    learner, pools, names = Learner.of(method, measure, content), list[Any](), list[str]()
    for collection in aligned(collections_of(runs, qrels, suite)).values():
        judgements = filters.qrels(collection.qrels)
        loaded = judged_part(filters.runs(collection.runs), judgements)
        if names and loaded.names != names:
            raise InputError(
                "the collections have different query variants, so one model cannot serve them all"
            )
        note_distances(loaded.runs)
        if content is not None:
            content.check(batch.docnos for batch in loaded.batches())
        pools, names = pools + judged_pools(loaded, judgements), loaded.names
    return learner.model(pools, names)
