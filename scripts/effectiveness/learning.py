"""oiq_learned from a few judgements, against RRF on topics that it has not seen, on the run sets in ORF_IR_DATA."""

import argparse
import warnings
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import orf_ir
from orf_ir.fusion.driver import fuse_runs
from orf_ir.fusion.methods.learned import LearnerConstants, OIQLearned, examples_of, learn
from orf_ir.io.qrels import Qrels, load_qrels
from orf_ir.io.runs.frames import frame_of, joined, ranked_columns
from orf_ir.learning.fitting import Learner, judged_pools
from scripts.common.collections import collections
from scripts.common.reporting import left_out, percent, print_rows, summary
from scripts.common.run_sets import BenchSet, by_family, run_sets, stacked

PLOT = Path(__file__).parents[2] / "docs" / "learning-curve.svg"
DRAWS, TOPICS, JUDGED_DEPTH = 5, 10, 30
CURVE = (1, 2, 3, 5, 10, 20)
PENALTIES, UNJUDGED = (0.05, 0.15, 0.5), (0, 0.1, 0.3)


class Draw:
    """Random training topics of a set, with all their judgements or only those of the default's first documents."""

    def __init__(self, one: BenchSet, n_topics: int, seed: int, depth: int | None) -> None:
        places = np.random.default_rng([seed, len(one.qrels)]).permutation(len(one.qrels))
        self.set, self.unseen, qrels = (
            one,
            places[n_topics:],
            one.qrels.at(np.sort(places[:n_topics])),
        )
        runs = one.runs.only(qrels.qids)
        if depth is not None:
            qrels = self._judged(
                qrels, joined(fuse_runs(runs, "oiq_copula", depth, ranked_columns))
            )
        self.pools = judged_pools(runs, qrels)

    @staticmethod
    def _judged(qrels: Qrels, top: dict) -> Qrels:
        """The campaign's labels stand in for an assessor. What the campaign left unjudged is not relevant."""
        encoded = top["qid"].dictionary_encode()
        labels = qrels.labels_of(encoded.dictionary, np.asarray(encoded.indices), top["docno"])
        return load_qrels(
            frame_of({"qid": top["qid"], "docno": top["docno"], "label": np.nan_to_num(labels)})
        )

    def learned(self, constants: LearnerConstants = LearnerConstants()) -> np.ndarray:
        examples = [examples_of(judged.pool, judged.labels) for judged in self.pools]
        labels = np.concatenate([judged.qrels.labels for judged in self.pools])
        return self.set.change(
            OIQLearned(table=learn(examples, labels, self.set.least_relevant, constants)),
            self.unseen,
        )

    def tuned(self, method: str) -> np.ndarray:
        try:
            fitted = Learner.of(method, self.set.measures[0]).fit(self.pools, self.set.runs.names)
        except orf_ir.InputError:  # nothing relevant was found
            return self.set.change(method, self.unseen)
        return self.set.change(fitted, self.unseen)


def over_draws(
    one: BenchSet, depth: int | None, grid: Sequence[LearnerConstants], rivals: Sequence[str] = ()
) -> np.ndarray:
    draws = [Draw(one, TOPICS, seed, depth) for seed in range(DRAWS)]
    return np.mean([[*map(draw.learned, grid), *map(draw.tuned, rivals)] for draw in draws], axis=0)


def table() -> None:
    rows, rivals = [], ["convex", "rrf"]
    for judged, depth in (("ten topics", None), ("300 judgements", JUDGED_DEPTH)):
        grid = [
            LearnerConstants(*values)
            for values in product(PENALTIES, UNJUDGED if depth else [LearnerConstants().unjudged])
        ]
        changes = stacked(by_family(run_sets(), lambda one: over_draws(one, depth, grid, rivals)))  # noqa: B023
        results = {
            "oiq_learned, each family left out": left_out(changes[: len(grid)]),
            "oiq_learned, as shipped": changes[grid.index(LearnerConstants())],
            **{
                f"{name}, tuned": own
                for name, own in zip(rivals, changes[len(grid) :], strict=True)
            },
        }
        rows += [
            {"learned from": judged, "method": name, **summary(own, "families")}
            for name, own in results.items()
        ]
    print_rows(rows)


def curve() -> None:
    def gains(one: BenchSet) -> np.ndarray:
        draws = [
            [Draw(one, size, seed, JUDGED_DEPTH).learned() for seed in range(DRAWS)]
            for size in CURVE
        ]
        return np.array([one.change("oiq_copula"), *np.mean(draws, axis=1)])

    changes, judgements = (
        100 * stacked(by_family(run_sets(), gains)),
        JUDGED_DEPTH * np.array([0, *CURVE]),
    )
    print_rows(
        {"judgements": int(n), **summary(own / 100, "families")}
        for n, own in zip(judgements, changes, strict=True)
    )
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.fill_between(
        judgements, *np.percentile(changes[..., 0], [25, 75], axis=1), alpha=0.15, linewidth=0
    )
    axes.plot(
        judgements,
        changes[..., 0].mean(axis=1),
        "o-",
        label="AP (shaded: the middle half of the families)",
    )
    axes.plot(judgements, changes[..., 1].mean(axis=1), "s-", label="nDCG@10")
    axes.set(
        xlabel=f"judgements, {JUDGED_DEPTH} for each topic",
        ylabel="gain over RRF on other topics (%)",
    )
    axes.legend(frameon=False, loc="upper left")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PLOT, metadata={"Date": None, "Creator": None})


def weak_feature() -> None:
    """OIQReranker on BM25's score and each document's place in its file, fitted in two folds; against BM25's AP."""
    rows, columns = [], ["score", "place"]
    for collection in collections():
        places, bm25 = (
            {one["docno"]: at for at, one in enumerate(collection.documents())},
            collection.run("bm25"),
        )
        results, fold = bm25.assign(place=bm25["docno"].map(places)), bm25["qid"].factorize()[0] % 2
        held_out = (
            orf_ir.OIQReranker(columns).fit(results[fold != at], collection.qrels)(
                results[fold == at]
            )
            for at in (0, 1)
        )
        runs = {
            "equal weights": orf_ir.OIQReranker(columns)(results),
            "fitted": pd.concat(held_out),
        }
        changes = {
            name: collection.measure(run)[0] / collection.measure(bm25)[0] - 1
            for name, run in runs.items()
        }
        rows.append(
            {"collection": collection.name}
            | {name: percent(change) for name, change in changes.items()}
        )
    print_rows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--curve", action="store_true", help=f"vary the number of judgements, and draw {PLOT.name}"
    )
    parser.add_argument(
        "--weak-feature", action="store_true", help="fit OIQReranker with a useless feature"
    )
    warnings.simplefilter("ignore", orf_ir.Note)
    arguments = parser.parse_args()
    (curve if arguments.curve else weak_feature if arguments.weak_feature else table)()


if __name__ == "__main__":
    main()
