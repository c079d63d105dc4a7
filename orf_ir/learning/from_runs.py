"""From stored runs, with their qrels, their documents or both, to a whole model."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING

from orf_ir.fusion.adding_feedback import candidate_docnos
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.training import JudgedPool
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.coverage import check_fusable, judged_part
from orf_ir.io.runs.direction import note_distances
from orf_ir.io.runs.store import RunSet
from orf_ir.learning.fitting import Learner, judged_pools
from orf_ir.learning.model import Model
from orf_ir.messages import InputError

if TYPE_CHECKING:
    from orf_ir.icm.content import Content
    from orf_ir.learning.label_free import RunEvidence


@dataclass(frozen=True)
class JudgedCollection:
    """One collection's runs and qrels, and its documents if they are at hand."""

    runs: RunSet
    qrels: Qrels
    content: Content | None


def fit_without_labels(learner: Learner, runs: RunSet, content: Content) -> Model:
    """Weigh the runs by their documents. The model's feedback has its default settings."""
    sample, evidence = _examined(check_fusable(runs), content)
    return _with_default_feedback(learner.model_without_labels(sample, runs.names, evidence))


def fit_with_labels(learner: Learner, collections: Sequence[JudgedCollection]) -> Model:
    """Fit one model to all the collections. Either all of them have documents, or none has."""
    names = collections[0].runs.names
    if any(collection.runs.names != names for collection in collections):
        raise InputError(
            "the collections have different query variants, so one model cannot serve them all"
        )
    all_pools: list[JudgedPool] = []
    with_content: list[tuple[list[JudgedPool], Content]] = []
    evidence: list[RunEvidence] = []
    for collection in collections:
        judged_runs = judged_part(collection.runs, collection.qrels)
        note_distances(judged_runs.runs)
        pools = judged_pools(judged_runs, collection.qrels)
        all_pools += pools
        if collection.content is not None:
            with_content.append((pools, collection.content))
            # The documents of topics that nobody judged are evidence too.
            evidence.append(_examined(collection.runs, collection.content)[1])

    if not with_content:
        return learner.model(all_pools, names)
    model = learner.model(all_pools, names, reduce(operator.add, evidence))
    if not learner.can_tune_feedback(all_pools):
        return _with_default_feedback(model)
    return replace(model, feedback=asdict(learner.fit_feedback(model.method, with_content)))


def _with_default_feedback(model: Model) -> Model:
    from orf_ir.icm.feedback import Feedback

    return replace(model, feedback=asdict(Feedback()))


def _examined(runs: RunSet, content: Content) -> tuple[list[Pool], RunEvidence]:
    """A sample of the runs' topics, and what its documents say about the runs."""
    from orf_ir.learning.label_free import evidence_of, sampled_pools

    sample = sampled_pools(runs)
    content.check(map(candidate_docnos, sample))
    return sample, evidence_of(sample, content)
