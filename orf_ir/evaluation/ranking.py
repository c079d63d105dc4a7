"""Runs in order with every pair tested: the numbers behind a leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import ir_measures
import numpy as np
from ir_measures import Measure

from orf_ir.arrays import Floats
from orf_ir.evaluation.depths import note_unequal_depths
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.holes import Holes, with_judged_share
from orf_ir.evaluation.measures import least_relevant
from orf_ir.evaluation.measuring import measure_runs, rankings_of
from orf_ir.evaluation.pairs import Findings, Measured, Pairs
from orf_ir.evaluation.significance import Testing
from orf_ir.io.filters import Filters
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.coverage import judged_part
from orf_ir.io.runs.store import RunSet
from orf_ir.io.suites import Collection, Suite

RECALL_LEVELS = [level / 10 for level in range(11)]


class _JudgedRuns(NamedTuple):
    runs: RunSet
    qrels: Qrels


@dataclass(frozen=True, eq=False)
class RankedRuns:
    """The runs, best first.

    Attributes:
        findings: their results, and the tests of all their pairs.
        depth: where the rankings were cut, or None.
    """

    findings: Findings
    depth: int | None
    _collections: Sequence[_JudgedRuns]

    def precisions(self) -> Floats:
        """Runs × `RECALL_LEVELS`: precision, interpolated as trec_eval does."""
        results = self.findings.overall.results
        precision = ir_measures.IPrec(rel=least_relevant(results.measures[0]))
        measures = [precision @ level for level in RECALL_LEVELS]
        curves = []
        for runs, qrels in self._collections:
            measured = measure_runs(runs, Evaluator(measures, qrels), self.depth)
            curves.append(measured.in_order(results.names).totals)
        return np.mean(curves, axis=0)


def rank_runs(
    given: Collection | Suite,
    measures: Sequence[Measure],
    depth: int | None,
    testing: Testing,
    filters: Filters,
) -> RankedRuns:
    """Measure the runs, sort them by the first measure, and test every pair."""
    loaded = []

    def measure(collection: Collection) -> Measured:
        own_filters = collection.filters(filters)
        evaluator = Evaluator(with_judged_share(measures), own_filters.qrels(collection.qrels))
        runs = judged_part(own_filters.runs(collection.runs), evaluator.qrels)
        loaded.append(_JudgedRuns(runs, evaluator.qrels))
        return measure_with_holes(runs, evaluator, len(measures), depth, testing.seed)

    ordered: Measured | dict[str, Measured]
    if isinstance(given, Collection):
        measured = measure(given)
        names = measured.results.best_first()
        ordered = measured.in_order(names)
    else:
        collections = {name: measure(one) for name, one in given.aligned().with_progress()}
        names = Measured.across(collections).results.best_first()
        ordered = {name: one.in_order(names) for name, one in collections.items()}
    findings = Findings.of(ordered, Pairs.all_of(len(names)), testing, len(measures))
    return RankedRuns(findings, depth, loaded)


def measure_with_holes(
    runs: RunSet, evaluator: Evaluator, n_measures: int, depth: int | None, seed: int
) -> Measured:
    """The runs' results on the evaluator's first measures. It must have the judged share too."""
    note_unequal_depths(runs, evaluator, depth)
    results = measure_runs(runs, evaluator, depth)
    holes = Holes.of(results, evaluator.qrels, partial(rankings_of, runs, depth), seed)
    return Measured(results.first_measures(n_measures), holes)
