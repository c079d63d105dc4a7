"""Fitting a model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from orf_ir.api.feedback import content_of
from orf_ir.fusion.method import Method
from orf_ir.io.filters import Filters, Reading
from orf_ir.io.suites import Collection, Suite, collection_or_suite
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

    from orf_ir.learning.from_runs import JudgedCollection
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
    """Find how much each run deserves, from qrels, from the documents that it lists, or from both.

    With no qrels, the runs are weighted by their documents, which takes at least 10 topics. With
    qrels, the method learns its table if it has one, and its open parameters are tuned. With both,
    the labels refine the weights that the documents give, and tune the feedback.

    Args:
        runs: as for `fuse`. Transformers need `topics` too.
        qrels: as for `read_qrels`; or None, if there is an index or vectors.
        method: any method. A value that you give is kept, and a fitted model is fitted afresh.
            With no qrels, the default gives oiq_copula with weights.
        measure: what to tune for. Labels count as relevant from its `rel`, so "AP(rel=2)" suits
            the Deep Learning tracks.
        suite: in place of runs and qrels, collections whose runs have the same names; see
            `evaluate`. Each collection's own topics, index and vectors are used.
        index, vectors: as for `fuse`. The model then includes feedback, and needs them to rank.
        reading: the keywords of `Reading`.

    Returns:
        A model, which is usable wherever a method is, on runs with the same names.
    """
    from orf_ir.learning.fitting import Learner
    from orf_ir.learning.from_runs import fit_with_labels, fit_without_labels
    from orf_ir.learning.model import note_lost_feedback

    filters = Filters.from_keywords("fit", reading)
    learner = Learner.of(method, measure)
    if runs is not None and qrels is None and suite is None:
        content = content_of(index, vectors)
        if content is None:
            raise InputError("fitting needs qrels, or else the documents as an index or vectors")
        return fit_without_labels(learner, filters.runs(runs), content)

    given = collection_or_suite(runs, qrels, suite, index, vectors)
    model = fit_with_labels(learner, [_read(one, filters) for one in _collections(given)])
    note_lost_feedback(method, model)
    return model


def _collections(given: Collection | Suite) -> list[Collection]:
    from orf_ir.learning.collection_content import check_content_everywhere

    if isinstance(given, Collection):
        return [given]
    check_content_everywhere(given)
    return list(given.aligned().collections.values())


def _read(collection: Collection, shared_filters: Filters) -> JudgedCollection:
    from orf_ir.learning.collection_content import collection_content
    from orf_ir.learning.from_runs import JudgedCollection

    filters = collection.filters(shared_filters)
    content = collection_content(collection)
    qrels = filters.qrels(collection.qrels)
    return JudgedCollection(filters.runs(collection.runs), qrels, content)
