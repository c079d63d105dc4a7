"""Measuring stored runs as trec_eval does."""

import numpy as np

from orf_ir.arrays import Floats
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import is_count
from orf_ir.evaluation.results import Results
from orf_ir.evaluation.systems import System
from orf_ir.fusion.candidates import build_pool
from orf_ir.fusion.driver import note_repeats
from orf_ir.io import mismatch
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.store import Run, RunSet
from orf_ir.messages import note, progress
from orf_ir.ordering import Ranked
from orf_ir.threads import in_threads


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


def measure_runs(runs: RunSet, evaluator: Evaluator, depth: int | None = None) -> Results:
    """Each run's values on the evaluator's topics, with its rankings cut at `depth`."""
    needed = evaluator.needed(depth)
    ordered = in_threads(lambda run: trec_eval_rankings(run, needed), runs.runs)
    steps = progress(zip(runs.runs, ordered, strict=True), "evaluating", len(runs.runs))
    values = []
    for run, (rankings, repeats) in steps:
        if run.distances:
            note(
                f"{run.name}: scores rise with rank all through;"
                " like trec_eval, this puts the highest score first"
            )
        note_repeats([run.name], np.array([repeats]))
        values.append(evaluator.per_query(rankings))
        if rankings and _scores_nothing(values[-1], evaluator):
            _note_if_all_unjudged(run, evaluator.qrels)
    return Results.of([System.of(run) for run in runs.runs], values, evaluator)


def _scores_nothing(values: Floats, evaluator: Evaluator) -> bool:
    rows = zip(evaluator.measures, values, strict=True)
    return not any(row.any() for measure, row in rows if not is_count(measure))


def _note_if_all_unjudged(run: Run, qrels: Qrels) -> None:
    """A run that scores nothing may spell its docnos differently from the qrels."""
    for batch in RunSet([run]).batches():
        labels = qrels.labels_of(batch.qids, batch.ranking, batch.docnos)
        if not np.isnan(labels).all():
            return
    first = next(RunSet([run]).batches())
    judged = qrels.at(qrels.places_of(first.qids))
    examples = mismatch.describe(first.docnos, judged.docnos, "the qrels have")
    note(f"{run.name} shares no document with the qrels, so it scores 0: {examples}")
