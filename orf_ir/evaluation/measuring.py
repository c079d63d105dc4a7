"""Measuring stored runs as trec_eval does."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from orf_ir.arrays import Floats, Ints
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import is_count
from orf_ir.evaluation.results import Results
from orf_ir.evaluation.systems import System
from orf_ir.fusion.candidates import build_pool
from orf_ir.fusion.tally import note_repeats
from orf_ir.io import mismatch
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.store import Run, RunSet
from orf_ir.messages import note, progress
from orf_ir.ordering import Ranked
from orf_ir.threads import in_threads


@dataclass(frozen=True)
class Measurement:
    """One run's values on some of its topics. Measurements of different topics can be added.

    Attributes:
        batches: for each batch of topics, their places in the qrels and measures × topics.
        repeats: the number of rows that were dropped because they listed a document again.
        shares_a_document: whether any of the run's documents is judged.
        example_ids: if none is, a docno from each side, in words.
    """

    batches: list[tuple[Ints, Floats]] = field(default_factory=list)
    repeats: int = 0
    shares_a_document: bool = False
    example_ids: str | None = None

    def __add__(self, other: "Measurement") -> "Measurement":
        return Measurement(
            self.batches + other.batches,
            self.repeats + other.repeats,
            self.shares_a_document or other.shares_a_document,
            self.example_ids or other.example_ids,
        )


def trec_eval_rankings(run: Run, depth: int | None) -> tuple[list[Ranked], int]:
    """The run's rankings, batch by batch, and the number of repeated documents that were dropped.

    As in trec_eval, the order is by float32 score and then by docno, descending. The rank column
    plays no part.
    """
    rankings = []
    repeats = 0
    for batch in RunSet([run]).batches():
        pool = build_pool(batch, as_given=True)
        rankings.append(pool.only_run(pool.trec_eval_order(depth), depth))
        repeats += int(pool.repeats[0])
    return rankings, repeats


def rankings_of(runs: RunSet, cut: int | None, depth: int) -> Iterator[list[Ranked]]:
    """Each run's rankings down to `depth`, or to `cut` if that is less."""
    depth = min(depth, cut or depth)
    return in_threads(lambda run: trec_eval_rankings(run, depth)[0], runs.runs)


def measure_runs(runs: RunSet, evaluator: Evaluator, depth: int | None = None) -> Results:
    """Each run's values on the evaluator's topics, with its rankings cut at `depth`."""
    measurements = in_threads(lambda run: measure_run(run, evaluator, depth), runs.runs)
    return results_of(runs.runs, progress(measurements, "evaluating", len(runs.runs)), evaluator)


def measure_run(run: Run, evaluator: Evaluator, depth: int | None = None) -> Measurement:
    """The run's values on whichever judged topics it has. This gives no notes."""
    rankings, repeats = trec_eval_rankings(run, evaluator.needed(depth))
    batches = [batch for ranked in rankings for batch in evaluator.measure(ranked)]
    if not batches:
        return Measurement(repeats=repeats)

    is_score = [not is_count(measure) for measure in evaluator.measures]
    scores_something = any(values[is_score].any() for _, values in batches)
    if scores_something or _has_judged_document(run, evaluator.qrels):
        return Measurement(batches, repeats, shares_a_document=True)
    return Measurement(batches, repeats, example_ids=_example_ids(run, evaluator.qrels))


def results_of(
    runs: Sequence[Run], measurements: Iterable[Measurement], evaluator: Evaluator
) -> Results:
    """The results from each run's whole measurement, with the notes. This reads no rows."""
    all_values = []
    for run, measurement in zip(runs, measurements, strict=True):
        _give_notes(run, measurement)
        values = evaluator.of_no_rankings()
        for topics, batch_values in measurement.batches:
            values[:, topics] = batch_values
        all_values.append(values)
    return Results.of([System.of(run) for run in runs], all_values, evaluator)


def note_reading(run: Run, repeats: int) -> None:
    """Say where reading the run as trec_eval does may surprise the user."""
    if run.distances:
        note(
            f"{run.name}: scores rise with rank all through;"
            " like trec_eval, this puts the highest score first"
        )
    note_repeats([run.name], np.array([repeats]))


def _give_notes(run: Run, measurement: Measurement) -> None:
    note_reading(run, measurement.repeats)
    if measurement.example_ids is not None and not measurement.shares_a_document:
        note(
            f"{run.name} shares no document with the qrels, so it scores 0:"
            f" {measurement.example_ids}"
        )


def _has_judged_document(run: Run, qrels: Qrels) -> bool:
    for batch in RunSet([run]).batches():
        labels = qrels.labels_of(batch.qids, batch.ranking, batch.docnos)
        if not np.isnan(labels).all():
            return True
    return False


def _example_ids(run: Run, qrels: Qrels) -> str:
    """A run that has no judged document probably spells its docnos differently from the qrels.

    The ids are the first topic's, sorted, so that they depend on neither batches nor row order.
    """
    judged = RunSet([run]).only(qrels.qids)
    first_qid = judged.qids[:1]
    ours = next(judged.only(first_qid).batches()).docnos
    theirs = qrels.at(qrels.places_of(first_qid)).docnos
    return mismatch.describe(ours.sort(), theirs.sort(), "the qrels have")
