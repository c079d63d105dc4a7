"""Every input run and several fusion methods in one table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from orf_ir.arrays import Floats, take, to_texts
from orf_ir.evaluation import significance
from orf_ir.evaluation.measures import Evaluator, parse_measures
from orf_ir.fusion.driver import check_depth
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import DEFAULT_METHOD, as_method
from orf_ir.learning.fitting import Learner, judged_pools
from orf_ir.learning.folds import Folds, Split
from orf_ir.learning.model import Model
from orf_ir.messages import InputError, count, progress
from orf_ir.reports import tables
from orf_ir.reports.evaluation import in_output_order, measure_runs
from orf_ir.trec.coverage import judged_part
from orf_ir.trec.direction import note_distances
from orf_ir.trec.files import FilePath
from orf_ir.trec.qrels import load_qrels
from orf_ir.trec.runs import load_runs

_ALPHA = 0.05


class System(NamedTuple):
    name: str
    kind: str  # "run", "fusion" or "cross-validated"
    values: Floats  # measures × topics


@dataclass(frozen=True, repr=False)
class Comparison:
    """`table` and `per_query` hold the figures; `render` and `plot` show them."""

    systems: Sequence[System]
    evaluator: Evaluator
    n_tested: int  # measures after these are only reported
    baseline: str
    seed: int
    method_notes: Sequence[str]

    @property
    def measures(self) -> list[str]:
        return [str(measure) for measure in self.evaluator.measures]

    def _differences(self, measure: int) -> dict[str, Floats]:
        values = {system.name: system.values[measure] for system in self.systems}
        base = values.pop(self.baseline)
        return {name: significance.settled(row - base) for name, row in values.items()}

    def _tests(self, measure: int) -> pd.DataFrame:
        differences = self._differences(measure)
        matrix = np.array(list(differences.values()))
        p_t, low, high = np.array([significance.t_test(row) for row in matrix]).T
        p_random = significance.randomisation_test(matrix, self.seed)
        columns = {
            "delta": matrix.mean(axis=1),
            "ci_low": low,
            "ci_high": high,
            "p_t": p_t,
            "p_t_holm": significance.holm(p_t),
            "p_rand": p_random,
            "p_rand_holm": significance.holm(p_random),
            "wins": pd.array((matrix > 0).sum(axis=1)),
            "ties": pd.array((matrix == 0).sum(axis=1)),
            "losses": pd.array((matrix < 0).sum(axis=1)),
        }
        return pd.DataFrame(columns, index=list(differences)).add_prefix(f"{self.measures[measure]} ")

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each system: its kind, each measure, and each measure's tests against the baseline."""
        names = pd.Index([system.name for system in self.systems], name="system")
        table = pd.DataFrame([self.evaluator.overall(system.values) for system in self.systems], names, self.measures)
        table.insert(0, "kind", [system.kind for system in self.systems])
        for measure in range(self.n_tested if len(names) > 1 else 0):
            table = table.join(self._tests(measure))
        return table

    @property
    def per_query(self) -> pd.DataFrame:
        names = [system.name for system in self.systems]
        index = pd.MultiIndex.from_product([names, self.evaluator.qids], names=["system", "qid"])
        return pd.DataFrame(np.concatenate([system.values.T for system in self.systems]), index, self.measures)

    @property
    def notes(self) -> list[str]:
        others = count(len(self.systems) - 1, "system")
        return [
            f"{count(len(self.evaluator.qids), 'topic')}; the baseline is {self.baseline}.",
            f"The change, its uncorrected 95% interval, the p-values and wins/ties/losses are for {self.measures[0]}.",
            f"Paired t and randomisation tests are two-sided, and Holm-corrected over {others}.",
            f"A dagger marks a corrected t-test p below {_ALPHA}.",
            *self.method_notes,
        ]

    def render(self, style: str = "table") -> str:
        """As "table", "markdown" or "latex" for reading, or as "tsv" or "json" with every figure."""
        table = self.table.reset_index().astype(object)
        records = table.where(table.notna(), None).to_dict("records")
        if style == "json":
            return tables.to_json({"baseline": self.baseline, "notes": self.notes, "systems": records})
        return tables.render(records if style == "tsv" else list(map(self._brief, records)), style, self.notes)

    def _brief(self, record: dict[str, Any]) -> dict[str, str]:
        row = {"system": record["system"], "kind": record["kind"]}
        for measure in self.measures:
            p_value = record.get(f"{measure} p_t_holm")
            row[measure] = f"{record[measure]:.4f}{'†' if p_value is not None and p_value < _ALPHA else ' '}"
        tests = {key.removeprefix(f"{self.measures[0]} "): value for key, value in record.items()}
        if tests.get("delta") is None:
            return row | dict.fromkeys(("change", "95% CI", "p (t)", "p (rand.)", "W/T/L"), "")
        return row | {
            "change": f"{tests['delta']:+.4f}",
            "95% CI": f"[{tests['ci_low']:+.3f}, {tests['ci_high']:+.3f}]",
            "p (t)": _p_value(tests["p_t_holm"]),
            "p (rand.)": _p_value(tests["p_rand_holm"]),
            "W/T/L": "{wins}/{ties}/{losses}".format_map(tests),
        }

    def plot(self, path: FilePath) -> None:
        """Each fusion's differences from the baseline on the first measure, or each run's if there is none."""
        from orf_ir.reports.plots import plot_differences

        differences = self._differences(0)
        fusions = {system.name for system in self.systems if system.kind != "run"}
        shown = {name: row for name, row in differences.items() if name in fusions} or differences
        plot_differences(path, shown, self.evaluator.qids, self.measures[0], self.baseline)

    def __repr__(self) -> str:
        return self.render()


def _p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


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
