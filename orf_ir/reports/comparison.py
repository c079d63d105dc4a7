"""Every input run and several fusion methods in one table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from orf_ir.arrays import Floats, Ints, take
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import parse_measures
from orf_ir.evaluation.significance import Testing, interval, settled
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import DEFAULT_METHOD, as_method
from orf_ir.io.files import is_path
from orf_ir.io.filters import Filters
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.coverage import judged_part
from orf_ir.io.runs.direction import note_distances
from orf_ir.io.runs.loading import FileName, named_sources
from orf_ir.io.runs.store import RunSet
from orf_ir.io.suites import Collection, aligned
from orf_ir.learning.fitting import DEFAULT_LEARNER, Learner, judged_pools
from orf_ir.learning.folds import Folds, Split
from orf_ir.learning.model import Model
from orf_ir.messages import InputError, count, progress
from orf_ir.parameters import depth_limit, whole_number
from orf_ir.reports import results as shared
from orf_ir.reports.report import System, View
from orf_ir.reports.results import Results
from orf_ir.reports.tables import Table
from orf_ir.reports.tested import Tested, p_text
from orf_ir.type_aliases import FilePath

if TYPE_CHECKING:
    from orf_ir.icm.content import Content

DEFAULT_METHODS = ("rrf", "combsum", "combmnz", "copeland", DEFAULT_METHOD, DEFAULT_LEARNER)
SELECTED = "best by cross-validation"
_USUAL_DEPTH = 1000
_SHORT_TESTS = {"t": "t", "randomisation": "rand", "tukey": "tukey", "tukey-paired": "tukey"}


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Tested):
    """What `compare` returns. `table` and `per_query` hold the figures; `render` and `plot` show them.

    Attributes:
        baseline: the system that the others are tested against.
        depths: the depth at which every row was measured; for a suite, one for each collection. None is no limit.
    """

    baseline: str
    depths: Sequence[int | None]
    _validation: str
    _choices: Sequence[str]

    def _pairs(self) -> tuple[Ints, Ints]:
        base = self._results.names.index(self.baseline)
        others = np.delete(np.arange(len(self._results.systems)), base)
        return others, np.full(len(others), base)

    def _marks(self, results: Results, measure: int) -> list[str]:
        verdicts = self._verdicts(results, measure)[:, results.names.index(self.baseline)]
        return ["↑" if verdict > 0 else "↓" if verdict < 0 else "" for verdict in verdicts]

    def _differences(self, measure: int) -> Floats:
        others, base = self._pairs()
        return settled(self._results.values[others, measure] - self._results.values[base, measure])

    @property
    def _testings(self) -> dict[str, Testing]:
        tests = dict.fromkeys(("t", "randomisation", self._testing.test))
        return {_SHORT_TESTS[test]: replace(self._testing, test=test) for test in tests}

    def _tests(self, measure: int) -> dict[str, Any]:
        differences = self._differences(measure)
        low, high = interval(differences)
        columns = {"delta": differences.mean(axis=1), "ci_low": low, "ci_high": high}
        for name, testing in self._testings.items():
            outcome = self._outcome(self._results, testing)
            columns[f"p_{name}"] = outcome.p[measure]
            if name != "tukey" and testing.correction != "none":
                columns[f"p_{name}_{testing.correction}"] = outcome.corrected[measure]
        signs = {"wins": differences > 0, "ties": differences == 0, "losses": differences < 0}
        return columns | {name: pd.array(cases.sum(axis=1)) for name, cases in signs.items()}

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each system: its kind, each measure, and each measure's tests against the baseline."""
        results = self._results
        names = pd.Index(results.names, name="system")
        totals = {
            name: results.numbers(at, results.totals[:, at])
            for at, name in enumerate(self.measures)
        }
        table = pd.DataFrame({"kind": [system.kind for system in results.systems], **totals}, names)
        for at in range(self._n_tested if len(names) > 1 else 0):
            table = table.join(
                pd.DataFrame(self._tests(at), names[self._pairs()[0]]).add_prefix(
                    f"{self.measures[at]} "
                )
            )
        return table

    def _caption(self, baseline: str) -> str:
        depths = sorted(
            {"no limit" if depth is None else str(depth) for depth in self.depths},
            key=lambda d: (len(d), d),
        )
        depth = (
            "with no limit on depth"
            if depths == ["no limit"]
            else f"at depth {' or '.join(depths)}"
        )
        marks = (
            f" ↑↓: better or worse than {baseline} ({self._testing})."
            if len(self._results.systems) > 1
            else ""
        )
        return f"{self._scope} {depth}.{marks}{self._validation}"

    @property
    def notes(self) -> list[str]:
        """What a reader of the table needs to know."""
        return [self._caption(self.baseline), *self._further_notes]

    @property
    def _further_notes(self) -> list[str]:
        if self._collections:
            return ["The mean's test pairs the collections.", *self._choices]
        scope = f"The change, its uncorrected 95% interval, the p-values and wins/ties/losses are for {self.measures[0]}."
        return [scope, *self._choices]

    def _records(self) -> list[dict[str, Any]]:
        return (
            shared.suite_records(self._results, "system")
            if self._collections
            else self._full_records()
        )

    def _full_records(self) -> list[dict[str, Any]]:
        table = self.table.reset_index().astype(object)
        return table.where(table.notna(), None).to_dict("records")

    def _json(self) -> Any:
        return {
            "baseline": self.baseline,
            "notes": self.notes,
            "systems": self._full_records(),
            **self._suite_json(),
        }

    def _table(self, view: View) -> Table:
        systems = self._results.systems
        labels = view.labels(systems)
        caption = self._caption(labels[self._results.names.index(self.baseline)])
        shown = [
            "best method (CV)"
            if label == SELECTED
            else f"{label} (CV)"
            if system.kind == "cross-validated"
            else label
            for label, system in zip(labels, systems, strict=True)
        ]
        columns = self._measure_columns(view)
        for_paper = list(columns) if self._collections else self.measures[: self._n_tested]
        details = {} if self._collections or len(systems) < 2 else self._details(view)
        rules = [sum(system.kind == "run" for system in systems)]
        options = {
            "caption": caption,
            "notes": self._further_notes,
            "rules": rules,
            "for_paper": for_paper,
        }
        return shared.table_of({"system": shown, **columns, **details}, **options)

    def _details(self, view: View) -> dict[str, list[str]]:
        tests, brief = self._tests(0), max(view.digits - 1, 1)
        bounds = zip(tests["ci_low"], tests["ci_high"], strict=True)
        columns = {
            "change": [f"{delta:+.{view.digits}f}" for delta in tests["delta"]],
            "95% CI": [f"[{low:+.{brief}f}, {high:+.{brief}f}]" for low, high in bounds],
        }
        for name, testing in self._testings.items():
            outcome = self._outcome(self._results, testing)
            title = "p (rand.)" if name == "rand" else f"p ({name})"
            columns[title] = list(map(p_text, outcome.corrected[0], outcome.at_floor[0]))
        columns["W/T/L"] = list(
            map("{}/{}/{}".format, tests["wins"], tests["ties"], tests["losses"])
        )
        base = self._results.names.index(self.baseline)
        return {name: [*cells[:base], "", *cells[base:]] for name, cells in columns.items()}

    def plot(self, path: FilePath) -> None:
        """Draw each fusion's differences from the baseline on the first measure, or each run's if there is no fusion.

        Args:
            path: a .png, .pdf or .svg file.
        """
        from orf_ir.reports.plots import plot_differences

        systems, (others, base) = self._results.systems, self._pairs()
        if not len(others):
            raise InputError("there is only the baseline, so there are no differences to plot")
        labels, differences = (
            View().labels(systems),
            dict(zip(others, self._differences(0), strict=True)),
        )
        shown = [system for system in others if systems[system].kind != "run"] or others
        panels = {labels[system]: differences[system] for system in shown}
        plot_differences(
            path,
            panels,
            self._results.qids.to_pylist(),
            self.measures[0],
            labels[base[0]],
            self._unit,
        )


@dataclass(frozen=True)
class Plan:
    """`compare`'s arguments."""

    methods: Any
    tune: Any
    measures: Any
    baseline: Any
    folds: int
    depth: Any
    testing: Testing
    content: "Content | None"

    def carry_out(self, collections: dict[str, Collection], filters: Filters) -> Comparison:
        measures, folds = parse_measures(self.measures), whole_number(self.folds, "the folds", 2)
        asked = self.depth if self.depth == "auto" else depth_limit(self.depth)
        candidates = self._candidates(measures[0])
        validated = len(candidates) > 1 or any(
            isinstance(system, Learner) for system in candidates.values()
        )
        parts, depths, picks, baseline = {}, [], Counter[str](), ""
        for name, collection in aligned(collections).items():
            qrels = filters.qrels(collection.qrels)
            if len(qrels) < 2:
                raise InputError("a comparison needs at least 2 judged topics")
            sources = named_sources(collection.runs)
            runs = measured = judged_part(filters.runs(sources), qrels)
            note_distances(runs.runs)
            given = self.baseline
            if (
                not name
                and is_path(given)
                and str(given) not in (*sources, *candidates)
                and Path(given).is_file()
            ):
                given = next(
                    (
                        key
                        for key, one in sources.items()
                        if is_path(one) and Path(given).samefile(one)
                    ),
                    None,
                )
                if given is None:  # another file: it is measured beside the runs, and not fused
                    given = FileName(
                        Path(self.baseline).name
                        if Path(self.baseline).name not in sources
                        else self.baseline
                    )
                    measured = RunSet(
                        [*judged_part(filters.runs({given: self.baseline}), qrels).runs, *runs.runs]
                    )
            renamed = (
                f"{run.name} (run)" if run.name in (*candidates, SELECTED) else run.name
                for run in measured.runs
            )
            systems = [
                System.of(run)._replace(name=own)
                for run, own in zip(measured.runs, renamed, strict=True)
            ]
            baseline = _baseline(given, list(candidates), systems)
            # Fusions are cut where the deepest input ends, or their longer lists alone would earn them recall.
            depths.append(
                max(1, min(_USUAL_DEPTH, int(runs.depths.max(initial=0))))
                if asked == "auto"
                else asked
            )
            evaluator = Evaluator(parse_measures([*measures, "Judged@10"]), qrels)
            values = list(shared.measure_runs(measured, evaluator, depths[-1]).values)
            if candidates:
                split = Split(len(qrels), folds if validated else 1, self.testing.seed)
                scorer = Folds(
                    self._pools(runs, qrels, split), split, runs.names, evaluator, depths[-1]
                )
                for system, own in _fused(scorer, candidates, runs.names, picks).items():
                    systems.append(system)
                    values.append(own)
            parts[name] = Results.of(systems, values, evaluator)
        listed = ", ".join(
            f"{name} in {count(times, 'fold')}" for name, times in picks.most_common()
        )
        return Comparison(
            parts.pop("") if "" in parts else Results.across(parts),
            parts,
            self.testing,
            len(measures),
            baseline,
            depths,
            f" CV: cross-validated in {folds} folds by topic, seed {self.testing.seed}."
            if validated
            else "",
            [f"The best method by {measures[0]} on the other folds was {listed}."] if picks else [],
        )

    def _pools(self, runs: RunSet, qrels: Qrels, split: Split) -> list[Any]:
        if self.content is not None:
            self.content.check(batch.docnos for batch in runs.batches())
        parts = (
            runs.only(take(qrels.qids, np.flatnonzero(split.part_of == part)))
            for part in split.parts
        )
        return [judged_pools(part, qrels) for part in parts]

    def _candidates(self, measure: Any) -> dict[str, Method | Learner]:
        candidates: dict[str, Method | Learner] = {}
        for method in map(
            as_method, _listed(DEFAULT_METHODS if self.methods is None else self.methods)
        ):
            if isinstance(method, Model) or any(method.learned_parameters().values()):
                raise InputError(
                    "a fitted model may have seen these qrels; name its method, and it is cross-validated"
                )
            candidates[repr(method)] = Learner(method, measure) if method.needs_training else method
        for given in _listed(self.tune):
            learner = Learner.of(given, measure)
            candidates[f"{learner.method.spelled(with_given=True)} tuned"] = learner
        if self.content is None:
            return candidates
        from orf_ir.fusion.with_feedback import WithFeedback

        followed: dict[str, Method | Learner] = {
            f"{name} + feedback": WithFeedback(system, self.content)
            if isinstance(system, Method)
            else replace(system, content=self.content, tunes_feedback=name.endswith(" tuned"))
            for name, system in candidates.items()
            if self.methods is not None
            or name in (DEFAULT_METHOD, DEFAULT_LEARNER)
            or name.endswith(" tuned")
        }
        return candidates | followed


def _fused(
    scorer: Folds,
    candidates: Mapping[str, Method | Learner],
    names: Sequence[str],
    picks: Counter[str],
) -> dict[System, Floats]:
    bound = [
        system.for_runs(names) if isinstance(system, Method) else system
        for system in candidates.values()
    ]
    held_out = [scorer.held_out(system) for system in progress(bound, "comparing", len(bound))]
    kinds = ("fusion" if isinstance(system, Method) else "cross-validated" for system in bound)
    rows = dict(zip(map(System, candidates, kinds), held_out, strict=True))
    if len(bound) > 1:
        rows[System(SELECTED, "cross-validated")], chosen = scorer.select(bound, held_out)
        picks.update(list(candidates)[system] for system in chosen)
    return rows


def _listed(methods: Any) -> Any:
    return [methods] if isinstance(methods, str | Method) else methods


def _baseline(given: Any, methods: list[str], runs: list[System]) -> str:
    """From a method, or a run's name, short name or tag."""
    names = [*methods, *(run.name for run in runs)]
    if given is None:
        return names[0]
    if str(given) in names:
        return str(given)
    for view in (View(on_screen=True), View(), View(names="tag")):
        if str(given) in (labels := view.labels(runs)):
            return runs[labels.index(str(given))].name
    try:
        if (spelled := repr(as_method(given))) in methods:
            return spelled
    except InputError:
        pass
    raise InputError(f"the baseline {str(given)!r} is not among the systems: {', '.join(names)}")
