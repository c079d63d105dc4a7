"""Measuring runs on Dask, with the values and the notes of one process."""

from functools import partial

from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measuring import Measurement, measure_run, results_of
from orf_ir.evaluation.results import Results
from orf_ir.io.distributed import DistributedRuns, Shard
from orf_ir.io.filters import Filters
from orf_ir.io.runs.coverage import judged_part


def measure_on_dask(runs: object, evaluator: Evaluator, filters: Filters) -> Results:
    """The workers measure each query, and send back only the values."""
    distributed = DistributedRuns.read(runs, filters)
    outline, by_shard = distributed.compute(partial(_measure, evaluator), "evaluating")
    judged = judged_part(outline, evaluator.qrels)
    by_run = zip(*by_shard, strict=True)
    totals = [sum(measurements, Measurement()) for measurements in by_run]
    return results_of(judged.runs, totals, evaluator)


def _measure(evaluator: Evaluator, shard: Shard) -> list[Measurement]:
    judged = shard.runs.only(evaluator.qrels.qids)
    return [measure_run(run, evaluator) for run in judged.runs]
