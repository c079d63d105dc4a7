"""The table and the plot of a comparison."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import pandas as pd

from orf_ir.arrays import Ints
from orf_ir.evaluation.pairs import PairTests
from orf_ir.evaluation.regressions import Regression, pairs_of_interest
from orf_ir.evaluation.significance import CORRECTIONS, Testing
from orf_ir.learning.comparing import SELECTED, Compared
from orf_ir.messages import InputError, count
from orf_ir.reports.measure_tables import numbers, records_of, suite_records
from orf_ir.reports.report import View
from orf_ir.reports.tables import Record, Table, printable
from orf_ir.reports.tested import SUITE_NOTE, Tested, interval_texts, p_text
from orf_ir.type_aliases import FilePath

# Each test's name in the columns of `table`, and its heading for readers.
_TEST_NAMES = {"t": "t", "randomisation": "rand", "tukey": "tukey", "tukey-paired": "tukey"}
_TEST_TITLES = {"t": "p (t)", "rand": "p (rand.)", "tukey": "p (tukey)"}
_REGRESSION_COLUMNS = ["collection", "system", "measure", "drop", "qid", "baseline", "value"]


class Comparison(Tested):
    """What `compare` returns: runs and their fusions, each tested against a baseline.

    `table` and `per_query` hold the figures, and `render` and `plot` show them.

    Args:
        compared: the numbers, which `compare` works out.

    Attributes:
        baseline: the name of the system that the others are tested against.
        depths: the depth at which every row was measured, for each collection. None is no limit.
        regressed: whether anything fell further below the baseline than `max_drop` allows.
    """

    def __init__(self, compared: Compared) -> None:
        super().__init__(compared.findings)
        self.baseline = compared.baseline
        self.depths = compared.depths
        self.regressed = bool(compared.regressions)
        self._compared = compared
        self._baseline_row = self._results.names.index(compared.baseline)
        self._has_others = len(self._results.systems) > 1

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each system: its kind, its measures, and their tests against the baseline."""
        results = self._results
        columns: dict[str, object] = {"kind": [system.kind for system in results.systems]}
        for measure, name in enumerate(self.measures):
            columns[name] = numbers(results, measure, results.totals[:, measure])
        table = pd.DataFrame(columns, pd.Index(results.names, name="system"))
        if self._has_others:
            others = table.index[self._tests.pairs.first]
            for measure in range(self._tests.n_tested):
                name = self.measures[measure]
                tests = pd.DataFrame(self._test_columns(measure), others)
                table = table.join(tests.add_prefix(f"{name} "))
                table[f"{name} withheld"] = table.index.isin(others[self._tests.withheld(measure)])
        return table

    @cached_property
    def regressions(self) -> pd.DataFrame:
        """For each drop of more than `max_drop`, a row for each of the ten topics that lost most.

        The columns are system, measure and drop; then the topic's qid, and its value for the
        baseline and for the system. In a suite, the collection comes first.
        """
        rows = []
        for one in self._compared.regressions:
            for loss in one.losses:
                rows.append([one.collection, one.system, one.measure, one.drop, *loss])
        frame = pd.DataFrame(rows, columns=_REGRESSION_COLUMNS)
        return frame if self._results.is_suite else frame.drop(columns="collection")

    @property
    def notes(self) -> list[str]:
        """What a reader of the table needs to know."""
        return [self._caption(self.baseline), *self._further_notes()]

    def plot(self, path: FilePath) -> None:
        """Draw each topic's difference from the baseline on the first measure.

        There is a panel for each fusion or, if nothing was fused, for each run.

        Args:
            path: a .png, .pdf or .svg file.
        """
        from orf_ir.reports.plots import plot_differences

        if not self._has_others:
            raise InputError("there is only the baseline, so there are no differences to plot")
        labels = View().labels(self._results.systems)
        differences = self._tests.differences(0)
        panels = {}
        for pair in pairs_of_interest(self._tests):
            panels[labels[self._tests.pairs.first[pair]]] = differences[pair]
        quantity = self.measures[0]
        if self._results.is_geometric(0):
            quantity = quantity.replace("GMAP", "log AP")
        title = f"{quantity} on each {self._unit}"
        qids = self._results.qids.to_pylist()
        plot_differences(path, panels, qids, title, labels[self._baseline_row])

    def _testings(self) -> list[Testing]:
        """The t-test and the randomisation test are always shown. The chosen one comes last."""
        chosen = self._tests.testing
        usual = replace(chosen, correction="holm") if chosen.correction == "max" else chosen
        always = [replace(usual, test="t"), replace(usual, test="randomisation")]
        return list(dict.fromkeys([*always, chosen]))

    def _test_columns(self, measure: int) -> dict[str, object]:
        """The figures of each system but the baseline."""
        change = self._tests.change(measure)
        columns = {"delta": change.delta, "ci_low": change.low, "ci_high": change.high}
        for testing in self._testings():
            name = _TEST_NAMES[testing.test]
            p_values = self._tests.p_values(testing)
            columns[f"p_{name}"] = p_values.p[measure]
            if not testing.is_tukey and testing.correction != "none":
                columns[f"p_{name}_{testing.correction}"] = p_values.corrected[measure]
        # These stay integers beside the baseline's empty cells.
        counts = {name: pd.array(column) for name, column in self._wins(measure).items()}
        return {**columns, **counts}

    def _wins(self, measure: int) -> dict[str, Ints]:
        differences = self._tests.differences(measure)
        return {
            "wins": (differences > 0).sum(axis=1),
            "ties": (differences == 0).sum(axis=1),
            "losses": (differences < 0).sum(axis=1),
        }

    def _records(self) -> list[Record]:
        if self._results.is_suite:
            return suite_records(self._results, "system")
        return self._table_records()

    def _table_records(self) -> list[Record]:
        table = self.table.reset_index().astype(object)
        return table.where(table.notna(), None).to_dict("records")

    def _json(self) -> object:
        report = {
            "baseline": self.baseline,
            "notes": self.notes,
            "systems": self._table_records(),
            **self._suite_json(),
        }
        if self._compared.plan.max_drop is not None:
            report["regressions"] = self.regressions.to_dict("records")
        return report

    def _table(self, view: View) -> Table:
        systems = self._results.systems
        labels = view.labels(systems)
        shown = []
        for label, system in zip(labels, systems, strict=True):
            is_learned = system.kind == "cross-validated" and system != SELECTED
            shown.append(f"{label} (CV)" if is_learned else label)

        measured = self._measure_columns(view)
        columns: dict[str, Sequence[object]] = {"system": shown, **self._with_judged(measured)}
        if self._has_others and not self._results.is_suite:
            columns.update(self._detail_columns(view))
        n_runs = [system.kind for system in systems].count("run")
        return Table.of(
            records_of(columns),
            view.digits,
            caption=self._caption(labels[self._baseline_row]),
            notes=self._further_notes(),
            rules=[n_runs],
            for_paper=list(measured),
        )

    def _detail_columns(self, view: View) -> dict[str, list[str]]:
        """The tests of the first measure, for readers."""
        change = self._tests.change(0)
        columns = {
            "change": [f"{delta:+.{view.digits}f}" for delta in change.delta],
            "95% CI": interval_texts(change.low, change.high, view, signed=True),
        }
        for testing in self._testings():
            p_values = self._tests.p_values(testing)
            title = _TEST_TITLES[_TEST_NAMES[testing.test]]
            columns[title] = list(map(p_text, p_values.corrected[0], p_values.at_floor[0]))
        counts = zip(*self._wins(0).values(), strict=True)
        columns["W/T/L"] = [f"{wins}/{ties}/{losses}" for wins, ties, losses in counts]
        for texts in columns.values():
            texts.insert(self._baseline_row, "")
        return columns

    def _marks(self, tests: PairTests, measure: int) -> list[str]:
        beats = tests.beats(measure)
        marks = [""] * len(beats)
        for row in range(len(beats)):
            if beats[row, self._baseline_row]:
                marks[row] = "↑"
            elif beats[self._baseline_row, row]:
                marks[row] = "↓"
        return marks

    def _caption(self, baseline: str) -> str:
        sentences = [f"{self._scope} {self._depth_text()}."]
        if self._has_others:
            sentences.append(f"↑↓: better or worse than {baseline} ({self._tests.testing}).")
        sentences += self._unjudged_sentences()
        if any(system.kind == "cross-validated" for system in self._results.systems):
            plan = self._compared.plan
            sentences.append(
                f"CV: cross-validated in {plan.folds} folds by topic, seed {plan.testing.seed}."
            )
        return " ".join(sentences)

    def _depth_text(self) -> str:
        limits = sorted({depth for depth in self.depths if depth is not None})
        if not limits:
            return "with no limit on depth"
        return f"at depth {' or '.join(map(str, limits))}"

    def _further_notes(self) -> list[str]:
        notes = []
        if self._results.is_suite:
            notes.append(SUITE_NOTE)
        elif self._has_others:
            notes.append(
                "The change, its uncorrected 95% interval, the p-values and wins/ties/losses"
                f" are for {self.measures[0]}."
            )
            notes += self._correction_sentences()
        choices = self._compared.choices.most_common()
        if choices:
            listed = ", ".join(f"{name} in {count(times, 'fold')}" for name, times in choices)
            notes.append(f"The best by {self.measures[0]} on the other folds was {listed}.")
        return notes + self._unjudged_advice() + self.regression_notes

    def _correction_sentences(self) -> list[str]:
        """The caption names the chosen test's correction, but other columns may have another."""
        chosen = self._tests.testing
        t_test = self._testings()[0]
        if not chosen.is_tukey and t_test.correction == chosen.correction:
            return []
        columns = "p (t) and p (rand.)" if chosen.is_tukey else "p (t)"
        return [f"The correction of {columns}: {CORRECTIONS[t_test.correction]}."]

    @property
    def regression_notes(self) -> list[str]:
        """A sentence on each drop of more than `max_drop`, with the topics that lost most."""
        return [self._regression_note(one) for one in self._compared.regressions]

    def _regression_note(self, regression: Regression) -> str:
        where = "" if regression.collection is None else f" on {regression.collection}"
        losses = ", ".join(
            f"{loss.qid} ({loss.baseline:.3f} to {loss.value:.3f})" for loss in regression.losses
        )
        return printable(
            f"Regression: {regression.system} is {regression.drop:.4f} below {self.baseline}"
            f" in {regression.measure}{where}, and {self._compared.plan.max_drop:g} is allowed."
            f" The topics that lost most: {losses}."
        )
