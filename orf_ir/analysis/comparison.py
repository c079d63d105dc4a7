"""Every input run and several fusion methods in one table."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from orf_ir.analysis.fitting import Learner, judged_pools
from orf_ir.analysis.folds import Folds, Split
from orf_ir.analysis.report import Comparison, System
from orf_ir.arrays import take, to_texts
from orf_ir.evaluation.measures import Evaluator, parse_measures
from orf_ir.evaluation.runs import in_output_order, measure_runs
from orf_ir.fusion.driver import check_depth
from orf_ir.fusion.method import Method
from orf_ir.fusion.model import Model
from orf_ir.fusion.registry import DEFAULT_METHOD, as_method
from orf_ir.messages import InputError, count, progress
from orf_ir.trec.coverage import judged_part
from orf_ir.trec.direction import note_distances
from orf_ir.trec.loading import load_runs
from orf_ir.trec.qrels import load_qrels

DEFAULT_METHODS = ("rrf", "combsum", "combmnz", "copeland", DEFAULT_METHOD, "oiq_learned")
SELECTED = "best by cross-validation"


def compare(
    runs: Any,
    qrels: Any,
    methods: Sequence[str | Method] | None = None,
    measures: Any = None,
    *,
    tune: Sequence[str | Method] = (),
    baseline: str | None = None,
    folds: int = 5,
    seed: int = 0,
    depth: int = 1000,
    skip_bad_rows: bool = False,
) -> Comparison:
    """Measure the runs and their fusion by each method, and test each against `baseline` (the first method).

    Methods that must be trained, the methods in `tune`, and the choice of the best method by the first measure are
    all cross-validated by topic.
    """
    check_depth(depth)
    if seed < 0 or folds < 2:
        raise InputError(f"the seed must be 0 or more and the folds 2 or more, not {seed} and {folds}")
    parsed = parse_measures(measures)
    candidates = _candidates(DEFAULT_METHODS if methods is None else methods, tune, parsed[0])
    judgements = in_output_order(load_qrels(qrels))
    if len(judgements) < 2:
        raise InputError("a comparison needs at least 2 judged topics")
    loaded = judged_part(load_runs(runs, skip_bad_rows=skip_bad_rows), judgements)
    note_distances(loaded.runs)
    run_names = [f"{name} (run)" if name in (*candidates, SELECTED) else name for name in loaded.names]
    baseline = _baseline(baseline, [*candidates, *run_names])
    candidates = {
        name: system.for_runs(loaded.names) if isinstance(system, Method) else system
        for name, system in candidates.items()
    }

    evaluator = Evaluator(parse_measures([*parsed, "Judged@10"]), judgements)
    inputs = measure_runs(loaded, evaluator).values()
    systems = [System(name, "run", values) for name, values in zip(run_names, inputs, strict=True)]
    notes = []
    if candidates:
        validated = len(candidates) > 1 or any(isinstance(system, Learner) for system in candidates.values())
        split = Split(len(judgements), folds if validated else 1, seed)
        qids = to_texts(evaluator.qids)
        parts = (loaded.only(take(qids, np.flatnonzero(split.part_of == part))) for part in split.parts)
        scorer = Folds([judged_pools(part, judgements) for part in parts], split, loaded.names, evaluator, depth)
        for name, system in progress(candidates.items(), "comparing", len(candidates)):
            kind = "fusion" if isinstance(system, Method) else "cross-validated"
            systems.append(System(name, kind, scorer.held_out(system)))
        if validated:
            notes.append(f"Cross-validated rows use {folds} folds by topic, seed {seed}.")
        if len(candidates) > 1:
            held_out = [system.values for system in systems[len(run_names) :]]
            values, chosen = scorer.select(list(candidates.values()), held_out)
            systems.append(System(SELECTED, "cross-validated", values))
            picks = Counter(list(candidates)[system] for system in chosen).most_common()
            listed = ", ".join(f"{name} in {count(times, 'fold')}" for name, times in picks)
            notes.append(f"The best method by {parsed[0]} on the other folds was {listed}.")
    return Comparison(systems, evaluator, len(parsed), baseline, seed, notes)


def _candidates(methods: Any, tune: Any, measure: Any) -> dict[str, Method | Learner]:
    candidates: dict[str, Method | Learner] = {}
    for given in _listed(methods):
        method = as_method(given)
        if isinstance(method, Model) or any(method.learned_parameters().values()):
            raise InputError("a fitted model may have seen these qrels; name its method, and it is cross-validated")
        candidates[repr(method)] = Learner.of(given, measure) if method.needs_training else method
    for given in _listed(tune):
        learner = Learner.of(given, measure)
        candidates[f"{learner.method!r} tuned"] = learner
    return candidates


def _listed(methods: Any) -> Any:
    return [methods] if isinstance(methods, str | Method) else methods


def _baseline(name: str | None, systems: list[str]) -> str:
    if name is None or name in systems:
        return name or systems[0]
    try:
        if (spelled := repr(as_method(name))) in systems:
            return spelled
    except InputError:
        pass
    raise InputError(f"the baseline {name!r} is not among the systems: {', '.join(systems)}")
