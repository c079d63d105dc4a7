"""Fusion methods against RRF on the run sets and collections in ORF_IR_DATA. Prints the tables of docs/results.md."""

import argparse
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from local_collection import data_folder

import orf_ir
from orf_ir.fusion.method import Method
from orf_ir.fusion.pool import Pool
from orf_ir.fusion.registry import METHODS, as_method
from orf_ir.information.adaptive import Adaptive
from orf_ir.reports.tables import render

# These sets are graded so that their users count a label of 2 or more as relevant.
GRADED = ("dl", "trec-dl", "codec")
HEADLINE = ["combsum", "copeland", "oiq_copula", "oiq_learned"]
FOLDS = 5
SUBSETS = 8
COPIES = 5


@dataclass(frozen=True)
class RunSet:
    name: str
    runs: dict[str, pd.DataFrame]
    qrels: pd.DataFrame

    @property
    def measures(self) -> list[str]:
        return ["AP(rel=2)" if self.name.startswith(GRADED) else "AP", "nDCG@10"]

    def measure(self, method: str | Method) -> np.ndarray:
        """AP and nDCG@10; cross-validated where the method is trained."""
        if as_method(method).needs_training:
            table = orf_ir.compare(self.runs, self.qrels, [method], self.measures, folds=FOLDS).table
            return table.iloc[-1][self.measures].to_numpy(float)
        return orf_ir.evaluate(orf_ir.fuse(self.runs, method), self.qrels, self.measures).to_numpy()[0]

    def changes(self, methods: Sequence[str | Method]) -> np.ndarray:
        """Methods × measures, relative to RRF."""
        return np.array([self.measure(method) for method in methods]) / self.measure("rrf") - 1


@cache
def run_sets(kind: str, names: tuple[str, ...] = ()) -> list[RunSet]:
    sets = []
    for folder in [data_folder() / kind / name for name in names] or sorted((data_folder() / kind).iterdir()):
        qrels = orf_ir.read_qrels(folder / "qrels.txt")
        runs = {path.name: orf_ir.read_run(path, skip_bad_rows=True) for path in sorted((folder / "runs").iterdir())}
        sets.append(
            RunSet(folder.name, {name: run[run["qid"].isin(qrels["qid"])] for name, run in runs.items()}, qrels)
        )
    return sets


def summary(methods: Sequence[str], changes: np.ndarray, **first: object) -> Iterator[dict[str, object]]:
    """From sets × methods × measures."""
    for method, (average_precision, ndcg) in zip(methods, changes.transpose(1, 2, 0), strict=True):
        figures = {"AP": average_precision.mean(), "nDCG@10": ndcg.mean(), "worst set, AP": average_precision.min()}
        yield {**first, "method": method, **{key: f"{value:+.1%}" for key, value in figures.items()}}


def whole_sets(methods: Sequence[str], kind: str = "runs") -> Iterator[list[dict[str, object]]]:
    changes = np.array([runs.changes(methods) for runs in run_sets(kind)])
    yield list(summary(methods, changes))
    shown = [place for place, method in enumerate(methods) if method in HEADLINE] or range(len(methods))
    yield [
        {"set": runs.name, "runs": len(runs.runs), "AP of rrf": runs.measure("rrf")[0]}
        | {methods[place]: f"{row[place, 0]:+.1%}" for place in shown}
        for runs, row in zip(run_sets(kind), changes, strict=True)
    ]


def subsets(methods: Sequence[str]) -> Iterator[list[dict[str, object]]]:
    def drawn(runs: RunSet, size: int, seed: int) -> RunSet:
        names = np.random.default_rng([size, seed]).choice(list(runs.runs), size, replace=False)
        return replace(runs, runs={name: runs.runs[name] for name in names})

    rows: list[dict[str, object]] = []
    for size in (2, 3, 5, 10):
        large_enough = [runs for runs in run_sets("runs") if len(runs.runs) >= size]
        changes = [[drawn(runs, size, seed).changes(methods) for seed in range(SUBSETS)] for runs in large_enough]
        rows += summary(methods, np.mean(changes, axis=1), runs=size)
    yield rows


def with_noisy_copies(runs: RunSet, noise: float, dropped: float) -> RunSet:
    """Adds copies of the weakest run, with Gaussian noise of `noise` times each query's deviation on the scores."""
    ranked = {name: orf_ir.fuse([run], "combsum(norm='none')", None) for name, run in runs.runs.items()}
    weakest = ranked[orf_ir.evaluate(ranked, runs.qrels, runs.measures[0]).iloc[:, 0].idxmin()]
    spread = weakest.groupby("qid")["raw_score"].transform("std").fillna(0).replace(0, 1)
    rng = np.random.default_rng(0)
    scores = (weakest["raw_score"] + noise * spread * rng.normal(size=len(weakest)) for _ in range(COPIES))
    copies = {f"copy {index}": weakest[["qid", "docno"]].assign(score=score) for index, score in enumerate(scores)}
    thinned = {name: copy[rng.random(len(copy)) >= dropped] for name, copy in copies.items()}
    return replace(runs, runs=runs.runs | thinned)


def redundancy(methods: Sequence[str]) -> Iterator[list[dict[str, object]]]:
    methods = ["rrf", *(method for method in methods if not as_method(method).needs_training)]

    def precisions(sets: Sequence[RunSet]) -> np.ndarray:
        return np.array([[runs.measure(method)[0] for method in methods] for runs in sets])

    clean, rows = precisions(run_sets("runs")), list[dict[str, object]]()
    for noise, dropped in ((0.05, 0), (0.25, 0), (1, 0), (0.25, 0.2)):
        changes = (precisions([with_noisy_copies(runs, noise, dropped) for runs in run_sets("runs")]) / clean - 1).mean(
            axis=0
        )
        rows.append(
            {
                "noise": f"{noise:g}",
                "rows dropped": f"{dropped:.0%}",
                **{name: f"{x:+.1%}" for name, x in zip(methods, changes, strict=True)},
            }
        )
    yield rows


@dataclass(frozen=True)
class Variant(Method):
    """The default with other constants."""

    constants: tuple[float, float, float]
    name = "variant"

    def score(self, pool: Pool) -> np.ndarray:
        return Adaptive(pool, np.ones(pool.n_runs), *self.constants).information()


def left_out(_: Sequence[str]) -> Iterator[list[dict[str, object]]]:
    """The default's constants chosen by mean AP on eight sets, and measured on the ninth."""
    grid = [Variant(constants) for constants in product((0.3, 0.5, 0.7), (3, 5, 8), (0.5, 0.75, 1))]
    changes = np.array([runs.changes(grid) for runs in run_sets("runs")])
    chosen = [np.delete(changes, place, axis=0)[..., 0].mean(axis=0).argmax() for place in range(len(changes))]
    held_out = changes[np.arange(len(changes)), chosen]
    rows = np.stack([held_out, changes.mean(axis=1)], axis=1)
    yield list(summary(["chosen on the other sets", f"mean of all {len(grid)} settings"], rows))


def main() -> None:
    tables = {
        "sets": whole_sets,
        "subsets": subsets,
        "hybrid": lambda methods: whole_sets(methods, "collections"),
        "copies": redundancy,
        "left-out": left_out,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(tables)} (default: all)")
    parser.add_argument("-m", "--method", action="append", help="repeatable; 'all' takes the whole registry")
    arguments = parser.parse_args()
    methods = [name for name in METHODS if name != "rrf"] if arguments.method == ["all"] else arguments.method
    warnings.simplefilter("ignore", orf_ir.Note)
    for name in arguments.tables or tables:
        print(f"### {name}\n")
        for rows in tables[name](methods or HEADLINE):
            print(render(rows, "markdown"), flush=True)


if __name__ == "__main__":
    main()
