"""From runs and thin qrels to each run's estimate, and each pair's difference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from ir_measures import Measure

from orf_ir.arrays import Floats, Texts, join_texts, places_among, take
from orf_ir.evaluation.estimation.drawn_measures import cutoff_of, worth_of
from orf_ir.evaluation.estimation.features import DEEPEST_RANK, Priors
from orf_ir.evaluation.estimation.intervals import Draws, Intervals
from orf_ir.evaluation.estimation.label_model import draw_values
from orf_ir.evaluation.estimation.partial_pool import PartialPool
from orf_ir.evaluation.measures import EVERY_RANK
from orf_ir.evaluation.measuring import note_reading, trec_eval_rankings
from orf_ir.evaluation.pooling import USUAL_DEPTH
from orf_ir.evaluation.systems import System
from orf_ir.io import mismatch
from orf_ir.io.qrels import Qrels
from orf_ir.io.query_order import number_queries
from orf_ir.io.runs.coverage import judged_part
from orf_ir.io.runs.store import RunSet
from orf_ir.messages import InputError, count, note, progress
from orf_ir.ordering import Ranked
from orf_ir.threads import in_threads

_MOSTLY_JUDGED = 0.5
_DECIMALS = 12  # Runs that differ by less than this differ only by rounding.


@dataclass(frozen=True, eq=False)
class Estimated:
    """The runs' measures as they might be if the whole pool were judged."""

    systems: list[System]
    measure: Measure
    pool: PartialPool
    draws: Draws

    def intervals(self) -> Intervals:
        return self.draws.intervals()

    def differences(self, run: int, others: Sequence[int]) -> Intervals:
        """The run's measure minus that of each other run."""
        differences = self.draws.values[run] - self.draws.values[list(others)]
        return Intervals.of(differences.round(_DECIMALS))

    def chances_of_best(self) -> Floats:
        """For each run, the share of the draws that it wins. Runs that tie share a win."""
        values = self.draws.values
        is_best = (values - values.max(axis=0)).round(_DECIMALS) == 0
        return (is_best / is_best.sum(axis=0)).mean(axis=1)


def estimate_runs(
    runs: RunSet,
    qrels: Qrels,
    measure: Measure,
    *,
    depth: int | None = None,
    model_qrels: Qrels | None = None,
    every_topic: bool = False,
    seed: int = 0,
) -> Estimated:
    """Estimate the measure. With `every_topic`, no topic is left out for having no judgement."""
    judged_part(runs, qrels)  # This refuses a run whose qids match none of the qrels'.
    all_qids, _ = number_queries(join_texts([qrels.qids, runs.qids]))
    pool = pool_of_runs(runs, all_qids, qrels, measure, depth, give_notes=True)
    if not every_topic and _campaign_skipped_topics(pool, qrels):
        pool = pool_of_runs(runs.only(qrels.qids), qrels.qids, qrels, measure, depth)
    if pool.holes.any():
        _require_evidence(pool, measure, qrels)
        _note_unjudged_runs(pool, runs.names, qrels)

    model_labels = None if model_qrels is None else model_labels_of(pool, model_qrels)
    draws = mean_draws(pool, measure, model_labels, seed)
    return Estimated([System.of(run) for run in runs.runs], measure, pool, draws)


def mean_draws(
    pool: PartialPool,
    measure: Measure,
    model_labels: Floats | None = None,
    seed: int = 0,
    priors: Priors = Priors(),
) -> Draws:
    """The measure's mean over the topics, with the unjudged labels drawn."""
    return Draws.of(draw_values(pool, measure, model_labels, seed, priors))


def pool_depth(measure: Measure) -> int:
    """The depth of the pool that is estimated unless the user chooses one."""
    cutoff = cutoff_of(measure)
    return USUAL_DEPTH if cutoff == EVERY_RANK else cutoff


def pool_of_runs(
    runs: RunSet,
    qids: Texts,
    qrels: Qrels,
    measure: Measure,
    depth: int | None = None,
    *,
    give_notes: bool = False,
) -> PartialPool:
    depth = depth or pool_depth(measure)
    deepest_rank = max(cutoff_of(measure), depth + 1, DEEPEST_RANK)

    def rankings_to(needed: int) -> Iterator[list[Ranked]]:
        ranked = in_threads(lambda run: trec_eval_rankings(run, needed), runs.runs)
        steps = progress(zip(runs.runs, ranked, strict=True), "pooling", len(runs.runs))
        for run, (rankings, repeats) in steps:
            if give_notes and needed == deepest_rank:
                note_reading(run, repeats)
            yield rankings

    return PartialPool.of(rankings_to, qids, qrels, depth, deepest_rank)


def model_labels_of(pool: PartialPool, model_qrels: Qrels) -> Floats:
    """For each document of the pool, the model's label, or NaN."""
    labels = model_qrels.labels_of(pool.qids, pool.topic, pool.docnos)
    if np.isnan(labels).all():
        sides = _mismatch(pool, model_qrels, "the model's qrels have")
        raise InputError(f"the pool shares no document with the model's qrels: {sides}")
    lists_only_relevant = model_qrels.labels.min() == model_qrels.labels.max()
    if lists_only_relevant:
        has_topic = model_qrels.places_of(pool.qids) >= 0
        labels[np.isnan(labels) & has_topic[pool.topic]] = 0
    return labels


def _campaign_skipped_topics(pool: PartialPool, qrels: Qrels) -> bool:
    """Whether some topics have no judgement because the campaign left them out. This gives a note.

    Thin judging can miss a topic by chance, but judging that covers most of the other topics'
    pools does not.
    """
    has_judgement = qrels.places_of(pool.qids) >= 0
    if has_judgement.all():
        return False
    unjudged = take(pool.qids, np.flatnonzero(~has_judgement))
    topics = f"{count(len(unjudged), 'topic')} with no judgement, such as {unjudged[0].as_py()!r}"
    pooled_elsewhere = pool.pooled & has_judgement[pool.topic]
    if pool.judged[pooled_elsewhere].sum() >= _MOSTLY_JUDGED * pooled_elsewhere.sum():
        note(
            f"the estimates leave out {topics}, as evaluate does, since the others are mostly"
            " judged; to include them, name them with --topics"
        )
        return True
    note(f"the estimates include {topics}; to leave them out, give the qrels as --topics too")
    return False


def _require_evidence(pool: PartialPool, measure: Measure, qrels: Qrels) -> None:
    """The model can only learn from judgements of both kinds."""
    if (qrels.labels > 0).all():
        raise InputError(
            "the qrels list only relevant documents, so they cannot tell how often an unjudged"
            " document is relevant; keep the documents that were judged not relevant, with label 0"
        )
    if not (pool.judged & pool.pooled).any():
        raise InputError(
            f"no document in the runs' top {pool.depth} is judged:"
            f" {_mismatch(pool, qrels, 'the qrels have')}"
        )
    if not (qrels.labels > 0).any() or not worth_of(measure, qrels.labels).any():
        raise InputError(
            f"no judged document is relevant for {measure} yet, so there is nothing to estimate"
            " from; judge more documents"
        )


def _note_unjudged_runs(pool: PartialPool, names: Sequence[str], qrels: Qrels) -> None:
    listed = np.isfinite(pool.ranks)
    for run in np.flatnonzero(listed.any(axis=0) & ~listed[pool.judged].any(axis=0)).tolist():
        docnos = take(pool.docnos, np.flatnonzero(listed[:, run]))
        sides = mismatch.describe(docnos, qrels.docnos, "the qrels have")
        note(f"{names[run]} has no judged document, so its estimate is only a guess: {sides}")


def _mismatch(pool: PartialPool, qrels: Qrels, other: str) -> str:
    """An id from each side: qids if they share none, and otherwise docnos."""
    if (places_among(pool.qids, qrels.qids) < 0).all():
        return mismatch.describe(pool.qids, qrels.qids, other)
    return mismatch.describe(take(pool.docnos, np.flatnonzero(pool.holes)), qrels.docnos, other)
