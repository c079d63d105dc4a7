"""Fusion with no labels and no documents, against RRF, on the data in ORF_IR_DATA."""

import argparse
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

import orf_ir
from orf_ir.evaluation.depths import common_depth
from orf_ir.evaluation.measuring import measure_runs
from orf_ir.fusion.registry import all_methods, as_method
from orf_ir.information.copula import Adaptive, CopulaConstants
from orf_ir.io.runs.store import RunSet
from orf_ir.learning.fitting import measure_method
from scripts.common.collections import collections, data_folder
from scripts.common.reporting import left_out, percent, print_rows, summary
from scripts.common.run_sets import BenchSet, by_family, run_sets, stacked

RIVALS = ["combsum", "combmnz", "dbsf", "copeland"]
GRID = [
    CopulaConstants(*values)
    for values in product((0.3, 0.4, 0.5), (2, 3, 4), (1, 1.5, 2), (4, 5, 6))
]
WITHOUT = {
    "scores": CopulaConstants(score_share=0),
    "agreement": CopulaConstants(agreement_power=0),
    "the fading of agreement among few runs": CopulaConstants(independent_runs=0),
    "the discount of similar runs": CopulaConstants(sharpness=1000),
}
COPIES = 5
Rows = Iterator[dict[str, object]]


@dataclass(frozen=True)
class Variant(orf_ir.Method):
    """The default with other constants."""

    constants: CopulaConstants
    name = "variant"
    breaks_ties = False

    def score(self, pool: orf_ir.Pool) -> np.ndarray:
        return Adaptive(pool, np.ones(pool.n_runs), self.constants).information()


def changes_of(
    methods: Sequence[str | orf_ir.Method], sets: Iterator[BenchSet]
) -> dict[str, np.ndarray]:
    return by_family(sets, lambda one: [one.change(method) for method in methods])


def summarised(
    names: Sequence[str], changes: np.ndarray, unit: str = "families", **first_cells: object
) -> Rows:
    for name, own in zip(names, changes, strict=True):
        yield {**first_cells, "method": name, **summary(own, unit)}


def held_out() -> Rows:
    changes = stacked(changes_of([*map(Variant, GRID), "oiq_copula", *RIVALS], run_sets()))
    on_grid = changes[: len(GRID)]
    yield from summarised(["oiq_copula, each family left out"], left_out(on_grid)[None])
    yield from summarised(["oiq_copula, as shipped", *RIVALS], changes[len(GRID) :])


def change_against_best_input(one: BenchSet, methods: Sequence[str]) -> list[np.ndarray]:
    """The best input is the best one on each measure, which a user can know only from qrels.

    Everything is cut at the runs' usual depth, or a fusion would win AP by its length.
    """
    depth = common_depth(one.runs)
    best = measure_runs(one.runs, one.evaluator, depth).totals.max(axis=0)
    changes = []
    for method in methods:
        per_topic = measure_method(as_method(method), one.pools, one.evaluator, depth)
        changes.append(per_topic.mean(axis=1) / best - 1)
    return changes


def best_input() -> Rows:
    methods = ["oiq_copula", "combsum", "rrf"]
    changes = by_family(run_sets(), partial(change_against_best_input, methods=methods))
    return summarised(methods, stacked(changes))


def families() -> Rows:
    methods = ["oiq_copula", "combsum"]
    for family, changes in changes_of(methods, run_sets()).items():
        cells = (" / ".join(map(percent, own)) for own in changes)
        yield {"family": family, **dict(zip(methods, cells, strict=True))}


def steps() -> Rows:
    variants = ["oiq_copula", *map(Variant, WITHOUT.values())]
    return summarised(
        ["oiq_copula", *(f"without {step}" for step in WITHOUT)],
        stacked(changes_of(variants, run_sets())),
    )


def registry() -> Rows:
    methods = [
        name for name, kind in all_methods().items() if name != "rrf" and not kind().needs_training
    ]
    changes = stacked(changes_of(methods, run_sets()))
    order = np.argsort(-changes[..., 0].mean(axis=1))
    return summarised([methods[place] for place in order], changes[order])


def hybrid() -> Rows:
    methods = ["oiq_copula", "combsum", "dbsf"]
    sets = (BenchSet.at(collection.folder) for collection in collections())
    yield from summarised(methods, stacked(changes_of(methods, sets)), "collections", topics="all")
    yield from summarised(
        methods, short_lists(methods), "collections", topics="NFCorpus, ≤ 10 BM25 hits"
    )


def short_lists(methods: Sequence[str]) -> np.ndarray:
    folder = data_folder() / "collections" / "nfcorpus"
    nfcorpus = BenchSet.at(folder)
    hits = orf_ir.read_run(next(folder.glob("runs/bm25*"))).groupby("qid").size()
    is_short = np.isin(nfcorpus.qrels.qids.to_pylist(), hits.index[hits <= 10])
    return np.array([[nfcorpus.change(method, is_short)] for method in methods])


def change_on_subsets(one: BenchSet, methods: Sequence[str], size: int) -> np.ndarray | None:
    """The mean over six random subsets of the runs; None if the set has too few runs."""
    runs = one.runs.runs
    if len(runs) <= size:
        return None
    changes = []
    for seed in range(6):
        chosen = np.random.default_rng([size, seed]).choice(len(runs), size, replace=False)
        subset = replace(one)
        # Filling in the cached property saves reading the files again.
        vars(subset)["runs"] = RunSet([runs[run] for run in chosen])
        changes.append([subset.change(method) for method in methods])
    return np.mean(changes, axis=0)


def subsets() -> Rows:
    methods = ["oiq_copula", "combsum"]
    for size in (2, 3, 5):
        changes = by_family(run_sets(), partial(change_on_subsets, methods=methods, size=size))
        yield from summarised(methods, stacked(changes), runs=size)


def with_noisy_copies(one: BenchSet, noise: float, dropped: float = 0) -> BenchSet:
    """The set with copies of its weakest run, each of which lacks a share `dropped` of the rows.

    The copies' scores have Gaussian noise of `noise` times each query's standard deviation.
    """
    topics = one.qrels.qids.to_pylist()
    runs = {
        name: orf_ir.read_run(one.source / name, skip_bad_rows=True, topics=topics)
        for name in one.runs.names
    }
    average_precisions = orf_ir.evaluate(runs, one.qrels, one.measures[0]).iloc[:, 0]
    weakest = runs[average_precisions.idxmin()]
    deviations = weakest.groupby("qid")["score"].transform("std").fillna(0).replace(0, 1)
    random = np.random.default_rng(0)
    for copy in range(COPIES):
        scores = weakest["score"] + noise * deviations * random.normal(size=len(weakest))
        kept = random.random(len(weakest)) >= dropped
        runs[f"copy {copy}"] = weakest[["qid", "docno"]].assign(score=scores)[kept]
    return replace(one, source=runs)


def cost_of_copies(
    one: BenchSet, methods: Sequence[str], noise: float, dropped: float = 0
) -> np.ndarray:
    """Each method's relative change in AP."""
    copied = with_noisy_copies(one, noise, dropped)
    before = np.array([one.per_topic(method)[0].mean() for method in methods])
    after = np.array([copied.per_topic(method)[0].mean() for method in methods])
    return after / before - 1


def copies() -> Rows:
    methods = ["oiq_copula", "rrf", "combsum"]
    for noise, dropped in ((0.05, 0), (0.25, 0), (1, 0), (0.25, 0.2)):
        cost = partial(cost_of_copies, methods=methods, noise=noise, dropped=dropped)
        means = np.mean(list(by_family(run_sets(), cost).values()), axis=0)
        cells = dict(zip(methods, map(percent, means), strict=True))
        yield {"noise": f"{noise:g}", "rows dropped": f"{dropped:.0%}", **cells}


def main() -> None:
    functions = (held_out, best_input, families, steps, hybrid, subsets, copies, registry)
    tables = {function.__name__: function for function in functions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(tables)} (default: all)"
    )
    warnings.simplefilter("ignore", orf_ir.Note)
    for name in parser.parse_args().tables or tables:
        print_rows(tables[name](), name)


if __name__ == "__main__":
    main()
