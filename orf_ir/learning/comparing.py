"""Runs and their fusions, measured and tested against a baseline: the numbers behind `compare`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from ir_measures import Measure

from orf_ir.arrays import Floats
from orf_ir.evaluation.baselines import OutsideRun, baseline_name, locate_baseline
from orf_ir.evaluation.depths import (
    common_depth,
    greatest_depth,
    note_cut_runs,
    note_unequal_depths,
    run_depths,
)
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.holes import Holes, with_judged_share
from orf_ir.evaluation.measuring import measure_runs, rankings_of
from orf_ir.evaluation.pairs import Findings, Measured, Pairs
from orf_ir.evaluation.regressions import Regression, find_regressions
from orf_ir.evaluation.results import Results
from orf_ir.evaluation.significance import Testing
from orf_ir.evaluation.systems import Kind, System
from orf_ir.fusion.adding_feedback import check_content
from orf_ir.fusion.method import Method
from orf_ir.io.filters import Filters
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.coverage import judged_part
from orf_ir.io.runs.direction import note_distances
from orf_ir.io.runs.names import named_sources
from orf_ir.io.runs.store import RunSet
from orf_ir.io.suites import Collection, Suite
from orf_ir.learning.collection_content import (
    check_content_everywhere,
    collection_content,
    has_content,
)
from orf_ir.learning.contenders import Contenders, Lineup
from orf_ir.learning.fitting import Learner
from orf_ir.learning.folds import Folds, HeldOut, Split
from orf_ir.messages import InputError, note, progress
from orf_ir.ordering import Ranked
from orf_ir.type_aliases import RunLike

SELECTED = System("best by cross-validation", "cross-validated")


@dataclass(frozen=True)
class Plan:
    """The checked arguments of `compare`, which documents them."""

    lineup: Lineup
    measures: list[Measure]
    baseline: RunLike | Method | None
    folds: int
    depth: int | Literal["auto"] | None
    max_drop: float | None
    testing: Testing


@dataclass(frozen=True, eq=False)
class Compared:
    """What a comparison found.

    Attributes:
        plan: what was asked.
        findings: every system's results, and its tests against the baseline.
        baseline: the baseline's full name.
        depths: for each collection, where the rankings were cut, or None.
        choices: for each system that cross-validation chose, on how many folds it did.
        regressions: the drops of more than the plan allows.
    """

    plan: Plan
    findings: Findings
    baseline: str
    depths: list[int | None]
    choices: Counter[str]
    regressions: list[Regression]


class _OnCollection(NamedTuple):
    """One collection's share of a comparison."""

    measured: Measured
    baseline: str
    depth: int | None
    choices: list[str]


class _Inputs(NamedTuple):
    """A collection, read.

    Attributes:
        qrels: the judgements.
        fused: the runs to fuse.
        measured: the same, after a baseline that is not among them.
        contenders: the fusions to try.
        systems: the row of each measured run.
        baseline: the baseline's full name.
    """

    qrels: Qrels
    fused: RunSet
    measured: RunSet
    contenders: Contenders
    systems: list[System]
    baseline: str


def compare_runs(given: Collection | Suite, plan: Plan, filters: Filters) -> Compared:
    """Measure the runs and their fusions on each collection, and test them against the baseline."""
    measured: Measured | dict[str, Measured]
    if isinstance(given, Collection):
        if plan.lineup.is_empty and has_content(given):
            note("feedback follows a fusion and there is none, so the documents are not read")
        parts = [_compare_collection(given, plan, filters)]
        measured = parts[0].measured
    else:
        suite = _checked_suite(given, plan)
        by_name = {
            name: _compare_collection(one, plan, filters) for name, one in suite.with_progress()
        }
        parts = list(by_name.values())
        measured = {name: part.measured for name, part in by_name.items()}

    baseline = parts[0].baseline
    names = parts[0].measured.results.names
    pairs = Pairs.against(names.index(baseline), len(names))
    findings = Findings.of(measured, pairs, plan.testing, len(plan.measures))
    return Compared(
        plan,
        findings,
        baseline,
        depths=[part.depth for part in parts],
        choices=Counter(name for part in parts for name in part.choices),
        regressions=[] if plan.max_drop is None else _regressions(findings, plan.max_drop),
    )


def _checked_suite(suite: Suite, plan: Plan) -> Suite:
    """The suite with its runs in one order, if the plan can be carried out on all of it."""
    if not plan.lineup.is_empty:
        check_content_everywhere(suite)
    aligned = suite.aligned()
    if plan.baseline is None:
        return aligned
    for collection in aligned.collections.values():
        sources = named_sources(collection.runs)
        if isinstance(locate_baseline(plan.baseline, sources, plan.lineup.methods), OutsideRun):
            raise InputError(
                "in a suite, the baseline must be a method or the name of a run, since one file"
                " cannot serve every collection"
            )
    return aligned


def _regressions(findings: Findings, max_drop: float) -> list[Regression]:
    if not len(findings.overall.pairs.first):
        raise InputError("there is only the baseline, so nothing can drop below it")
    return find_regressions(findings, max_drop)


def _compare_collection(collection: Collection, plan: Plan, filters: Filters) -> _OnCollection:
    inputs = _read(collection, plan, collection.filters(filters))
    evaluator = Evaluator(with_judged_share(plan.measures), inputs.qrels)
    depth = _depth(inputs, plan, evaluator)

    run_values = measure_runs(inputs.measured, evaluator, depth).values
    fusions = _Fusions(inputs, plan, evaluator, depth, run_values)
    systems = [*inputs.systems, *fusions.rows]
    values = [*run_values, *(row.values for row in fusions.rows.values())]
    results = Results.of(systems, values, evaluator)

    def rankings_to(needed: int) -> Iterator[list[Ranked]]:
        yield from rankings_of(inputs.measured, depth, needed)
        yield from fusions.rankings_to(needed)

    holes = Holes.of(results, inputs.qrels, rankings_to, plan.testing.seed)
    return _OnCollection(Measured(results, holes), inputs.baseline, depth, fusions.choices)


def _read(collection: Collection, plan: Plan, filters: Filters) -> _Inputs:
    qrels = filters.qrels(collection.qrels)
    if len(qrels) < 2:
        raise InputError("a comparison needs at least 2 judged topics")
    content = None if plan.lineup.is_empty else collection_content(collection)
    sources = named_sources(collection.runs)
    fused = judged_part(filters.runs(sources), qrels)
    contenders = plan.lineup.contenders(len(fused.runs), content)
    if contenders:
        note_distances(fused.runs)
    if content is not None:
        check_content(content, fused.batches())

    measured = fused
    typed = None if plan.baseline is None else locate_baseline(plan.baseline, sources, contenders)
    if isinstance(typed, OutsideRun):
        outside = judged_part(filters.runs({typed.name: typed.source}), qrels)
        measured = RunSet([*outside.runs, *fused.runs])
        typed = typed.name

    systems = _run_systems(measured, list(contenders))
    baseline = _baseline(typed, plan.lineup, list(contenders), systems)
    return _Inputs(qrels, fused, measured, contenders, systems, baseline)


def _baseline(
    typed: str | None, lineup: Lineup, methods: Sequence[str], runs: Sequence[System]
) -> str:
    """The baseline's full name. By default it is the first method, or else the first run."""
    if typed is not None:
        return baseline_name(typed, methods, runs)
    is_one_run_with_feedback = lineup.is_default and len(runs) == 1
    if not methods or is_one_run_with_feedback:
        return runs[0].name
    return methods[0]


def _run_systems(runs: RunSet, methods: Sequence[str]) -> list[System]:
    """The runs' rows. A run that has a method's name is told apart from it."""
    systems = []
    for run in runs.runs:
        is_taken = run.name in methods or run.name == SELECTED.name
        systems.append(System.of(replace(run, name=f"{run.name} (run)") if is_taken else run))
    return systems


def _depth(inputs: _Inputs, plan: Plan, evaluator: Evaluator) -> int | None:
    """Where every row is cut, so that no list earns recall by its length alone."""
    if plan.depth != "auto":
        note_unequal_depths(inputs.measured, evaluator, plan.depth)
        return plan.depth

    limit = greatest_depth(plan.measures)
    depth = common_depth(inputs.measured, limit)
    names = [system.name for system in inputs.systems]
    if plan.max_drop is not None and inputs.baseline in names:
        # Lists that have become shorter are a regression, which cutting the baseline would hide.
        baseline_depth = run_depths(inputs.measured)[names.index(inputs.baseline)]
        depth = max(depth, min(int(baseline_depth), limit))
    note_cut_runs(inputs.measured, evaluator, depth)
    note_unequal_depths(inputs.measured, evaluator, depth)
    return depth


class _Fusions:
    """The rows that follow the runs: each contender, and the choice among them and the runs.

    Attributes:
        rows: each row's values, and what ranked its topics.
        choices: for each fold, the name of the system that was chosen, if there was a choice.
    """

    def __init__(
        self, inputs: _Inputs, plan: Plan, evaluator: Evaluator, depth: int | None, runs: Floats
    ) -> None:
        """`runs` holds the values of the measured runs, as runs × measures × topics."""
        self.rows: dict[System, HeldOut] = {}
        self.choices: list[str] = []
        contenders = inputs.contenders
        if not contenders:
            return
        has_choice = len(contenders) > 1
        learns = any(isinstance(contender, Learner) for contender in contenders.values())
        n_folds = plan.folds if has_choice or learns else 1
        split = Split(len(inputs.qrels), n_folds, plan.testing.seed)
        self._folds = Folds(inputs.fused, split, evaluator, depth)

        for name, contender in progress(contenders.items(), "comparing", len(contenders)):
            kind: Kind = "cross-validated" if isinstance(contender, Learner) else "fusion"
            self.rows[System(name, kind)] = self._folds.held_out(contender)
        if has_choice:
            self._add_choice(inputs, runs)

    def _add_choice(self, inputs: _Inputs, runs: Floats) -> None:
        candidates = {system.name: row for system, row in self.rows.items()}
        for system, run, values in zip(inputs.systems, inputs.measured.runs, runs, strict=True):
            is_outside_baseline = run.name not in inputs.fused.names
            if not is_outside_baseline:
                candidates[system.name] = self._folds.fixed(run, values)
        self.rows[SELECTED], chosen = self._folds.select(list(candidates.values()))
        self.choices = [list(candidates)[choice] for choice in chosen]

    def rankings_to(self, depth: int) -> Iterator[list[Ranked]]:
        for row in self.rows.values():
            yield self._folds.rankings(row, depth)
