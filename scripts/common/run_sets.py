"""The sets of runs in ORF_IR_DATA, pooled once so that many methods can be measured quickly."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import parse_measures
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import as_method
from orf_ir.fusion.training import JudgedPool
from orf_ir.io.qrels import Qrels, load_qrels
from orf_ir.io.runs.coverage import judged_part
from orf_ir.io.runs.loading import load_runs
from orf_ir.io.runs.store import RunSet
from orf_ir.learning.fitting import judged_pools, measure_method
from orf_ir.type_aliases import RunsLike
from scripts.common.collections import data_folder

DEPTH = 1000


@dataclass(frozen=True)
class BenchSet:
    """Runs and their qrels. The sets of one family, such as one benchmark's tasks, count once."""

    name: str
    family: str
    least_relevant: int
    qrels: Qrels
    source: RunsLike

    @classmethod
    def at(cls, folder: Path, family: str = "", least_relevant: int = 1) -> "BenchSet":
        qrels = load_qrels(folder / "qrels.txt")
        return cls(folder.name, family or folder.name, least_relevant, qrels, folder / "runs")

    @property
    def measures(self) -> list[str]:
        return [f"AP(rel={self.least_relevant})", "nDCG@10"]

    @cached_property
    def runs(self) -> RunSet:
        return judged_part(load_runs(self.source, skip_bad_rows=True), self.qrels)

    @cached_property
    def pools(self) -> list[JudgedPool]:
        return judged_pools(self.runs, self.qrels)

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(parse_measures(self.measures), self.qrels)

    @cached_property
    def rrf(self) -> np.ndarray:
        return self.per_topic("rrf")

    def per_topic(self, method: str | Method) -> np.ndarray:
        """AP and nDCG@10 × topics."""
        bound = as_method(method).for_runs(self.runs.names)
        return measure_method(bound, self.pools, self.evaluator, DEPTH)

    def change(self, method: str | Method, topics: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The relative change in AP and in nDCG@10 against RRF, on some of the topics."""
        return self.per_topic(method)[:, topics].mean(axis=1) / self.rrf[:, topics].mean(axis=1) - 1


def run_sets(names: Iterable[str] = ()) -> Iterator[BenchSet]:
    """The named sets, or by default all of them."""
    listed = pd.read_csv(data_folder() / "sets.tsv", sep="\t", index_col="set")
    for name, (family, least_relevant) in listed.loc[list(names) or listed.index].iterrows():
        yield BenchSet.at(data_folder() / "runs" / name, family, least_relevant)


def by_family(
    sets: Iterable[BenchSet], measure: Callable[[BenchSet], ArrayLike | None]
) -> dict[str, np.ndarray]:
    """Each family's mean of `measure` over its sets. A set for which it is None is left out."""
    families: dict[str, list[ArrayLike]] = {}
    for one in sets:
        values = measure(one)
        if values is not None:
            families.setdefault(one.family, []).append(values)
    return {family: np.mean(values, axis=0) for family, values in families.items()}


def stacked(families: dict[str, np.ndarray]) -> np.ndarray:
    """Turn each family's methods × measures into one array of methods × families × measures."""
    return np.stack(list(families.values()), axis=-2)
