"""The outcome of a comparison: figures, tests and their presentation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from orf_ir.arrays import Floats
from orf_ir.evaluation import significance, tables
from orf_ir.evaluation.measures import Evaluator
from orf_ir.messages import count
from orf_ir.trec.files import FilePath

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
        from orf_ir.evaluation.plots import plot_differences

        differences = self._differences(0)
        fusions = {system.name for system in self.systems if system.kind != "run"}
        shown = {name: row for name, row in differences.items() if name in fusions} or differences
        plot_differences(path, shown, self.evaluator.qids, self.measures[0], self.baseline)

    def __repr__(self) -> str:
        return self.render()


def _p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"
