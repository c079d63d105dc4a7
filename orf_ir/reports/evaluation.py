"""Evaluating runs as trec_eval reads them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from orf_ir.arrays import Floats, Ints, Texts, number_texts, positions_within, take, to_texts
from orf_ir.evaluation.measures import Evaluator, parse_measures
from orf_ir.messages import count, note, progress
from orf_ir.ordering import rank_order
from orf_ir.threads import in_threads
from orf_ir.trec.coverage import judged_part
from orf_ir.trec.qrels import Qrels, load_qrels
from orf_ir.trec.runs import load_runs
from orf_ir.trec.store import Batch, Run, RunSet, number_queries


@dataclass(frozen=True)
class Evaluation:
    evaluator: Evaluator
    values: dict[str, Floats]  # for each run, measures × queries

    @property
    def measures(self) -> list[str]:
        return [str(measure) for measure in self.evaluator.measures]

    def overall_rows(self) -> list[dict[str, Any]]:
        return [
            {"run": name, **dict(zip(self.measures, self.evaluator.overall(values), strict=True))}
            for name, values in self.values.items()
        ]

    def query_rows(self) -> list[dict[str, Any]]:
        return [
            {"run": name, "qid": qid, **dict(zip(self.measures, column, strict=True))}
            for name, values in self.values.items()
            for qid, column in zip(self.evaluator.qids, values.T.tolist(), strict=True)
        ]


def in_output_order(qrels: Qrels) -> Qrels:
    return {qid: qrels[qid] for qid in number_queries(to_texts(list(qrels)))[0].to_pylist()}


def evaluate_runs(runs: Any, qrels: Any, measures: Any = None, *, skip_bad_rows: bool = False) -> Evaluation:
    parsed = parse_measures(measures)
    judgements = in_output_order(load_qrels(qrels))
    evaluator = Evaluator(parsed, judgements)
    judged = judged_part(load_runs(runs, skip_bad_rows=skip_bad_rows), judgements)
    return Evaluation(evaluator, measure_runs(judged, evaluator))


def measure_runs(runs: RunSet, evaluator: Evaluator) -> dict[str, Floats]:
    def order(run: Run) -> list[tuple[tuple[Texts, Ints, Texts], int]]:
        return [_trec_eval_order(batch, evaluator.depth) for batch in RunSet([run]).batches()]

    values = {}
    ordered: Iterator[Any] = zip(runs.runs, in_threads(order, runs.runs), strict=True)
    for run, batches in progress(ordered, "evaluating", len(runs.runs)):
        if run.distances:
            note(f"{run.name}: scores rise with rank all through; like trec_eval, this puts the highest score first")
        if repeats := sum(repeats for _, repeats in batches):
            note(f"{run.name}: {count(repeats, 'repeated document')} counted once, at the best place")
        values[run.name] = evaluator.per_query(ranking for ranking, _ in batches)
    return values


def _trec_eval_order(batch: Batch, depth: int | None) -> tuple[tuple[Texts, Ints, Texts], int]:
    """By float32 score, then docno descending, ignoring the rank column; and how many repeats were dropped."""
    with np.errstate(over="ignore"):
        order = rank_order(batch.ranking, [batch.scores.astype(np.float32)], batch.docnos)
    query = batch.ranking[order]
    documents = (query << 40) | number_texts(batch.docnos, 40)[order]
    if repeats := int((np.diff(np.sort(documents)) == 0).sum()):
        firsts = np.sort(np.unique(documents, return_index=True)[1])
        order, query = order[firsts], query[firsts]
    sizes = np.bincount(query, minlength=len(batch.qids))
    if depth is not None:
        order, sizes = order[positions_within(sizes) < depth], np.minimum(sizes, depth)
    return (batch.qids, sizes, take(batch.docnos, order)), repeats
