"""Learning from a few judgements, measured against RRF on topics that the learner has not seen."""

import argparse
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import orf_ir
from orf_ir.arrays import Floats, Ints, to_numpy
from orf_ir.evaluation.measuring import measure_runs
from orf_ir.evaluation.pooling import choose_among
from orf_ir.fusion.methods.learned import LearnerConstants, OIQLearned, examples_of, learn
from orf_ir.fusion.training import JudgedPool
from orf_ir.io.qrels import Qrels, load_qrels
from orf_ir.io.runs.frames import frame_of
from orf_ir.learning.fitting import Learner, judged_pools
from scripts.common.collections import Collection, collections
from scripts.common.reporting import grid, left_out, percent, print_rows, summary
from scripts.common.run_sets import DEPTH, BenchSet, by_family, run_sets, stacked

PLOT = Path(__file__).parents[2] / "docs" / "learning-curve.svg"
DRAWS = 5
CURVE_BUDGETS = (30, 60, 150, 300, 600)
RIVALS = ("convex", "rrf")
SHALLOW_SETTINGS = [
    LearnerConstants(**values)
    for values in grid(
        penalty=(0.15, 0.5), shallow_adaptive_penalty=(0.15, 0.6), shallow_slope=(0.5, 1)
    )
]
DEEP_SETTINGS = [LearnerConstants(penalty) for penalty in (0.05, 0.15, 0.5)]


@dataclass(frozen=True)
class Judging:
    """How the training labels come about.

    Attributes:
        topics: how many topics are for training; None means half of the set's.
        budget: how many documents `pool` chooses on them; None means all their judgements.
    """

    topics: int | None
    budget: int | None

    @property
    def settings(self) -> list[LearnerConstants]:
        """The learner's constants that are tried."""
        return DEEP_SETTINGS if self.budget is None else SHALLOW_SETTINGS


RECIPE = Judging(topics=None, budget=300)
JUDGINGS = {
    "300 judgements over half of the topics": RECIPE,
    "300 judgements over ten topics": Judging(topics=10, budget=300),
    "all the judgements of ten topics": Judging(topics=10, budget=None),
}


@dataclass(frozen=True)
class Draw:
    """Random training topics of a set, and the places of its other topics."""

    run_set: BenchSet
    training: list[JudgedPool]
    unseen: Ints

    @classmethod
    def of(cls, run_set: BenchSet, judging: Judging, seed: int) -> "Draw":
        n_topics = len(run_set.qrels)
        places = np.random.default_rng([seed, n_topics]).permutation(n_topics)
        n_training = judging.topics or n_topics // 2
        qrels = run_set.qrels.at(np.sort(places[:n_training]))
        if judging.budget is not None:
            qrels = pooled_qrels(run_set, qrels, judging.budget, seed)
        training = judged_pools(run_set.runs.only(qrels.qids), qrels)
        return cls(run_set, training, places[n_training:])

    def learned(self, settings: Sequence[LearnerConstants]) -> list[Floats]:
        """The change that oiq_learned brings under each of the settings."""
        examples = [examples_of(judged.pool, judged.labels) for judged in self.training]
        labels = np.concatenate([judged.qrels.labels for judged in self.training])
        changes = []
        for constants in settings:
            table = learn(examples, labels, self.run_set.least_relevant, constants)
            changes.append(self.run_set.change(OIQLearned(table=table), self.unseen))
        return changes

    def tuned(self, method: str) -> Floats:
        learner = Learner.of(method, self.run_set.measures[0])
        try:
            fitted = learner.fit(self.training, self.run_set.runs.names)
        except orf_ir.InputError:  # Nothing relevant was found, so the method stays as it is.
            fitted = learner.method
        return self.run_set.change(fitted, self.unseen)


def pooled_qrels(run_set: BenchSet, qrels: Qrels, budget: int, seed: int) -> Qrels:
    """What `pool --budget` chooses on the topics of `qrels`, with the campaign as the assessor.

    A document that the campaign left unjudged is not relevant.
    """
    qids, docnos = choose_among(run_set.runs.only(qrels.qids), None, budget, "compare", seed)
    encoded = qids.dictionary_encode()
    labels = qrels.labels_of(encoded.dictionary, to_numpy(encoded.indices), docnos)
    return load_qrels(frame_of({"qid": qids, "docno": docnos, "label": np.nan_to_num(labels)}))


def draws(run_set: BenchSet, judging: Judging) -> list[Draw]:
    return [Draw.of(run_set, judging, seed) for seed in range(DRAWS)]


def shipped_change(run_set: BenchSet, judging: Judging) -> Floats:
    """The change that oiq_learned brings with its own constants, as a mean over the draws."""
    changes = [draw.learned([LearnerConstants()])[0] for draw in draws(run_set, judging)]
    return np.mean(changes, axis=0)


def changes_of_systems(run_set: BenchSet, judging: Judging, rivals: Sequence[str]) -> Floats:
    """Systems × measures: each of the settings, each rival, the default, and the best input."""
    inputs = measure_runs(run_set.runs, run_set.evaluator, DEPTH).values
    rows = []
    for draw in draws(run_set, judging):
        rrf = run_set.rrf[:, draw.unseen].mean(axis=1)
        best_input = inputs[:, :, draw.unseen].mean(axis=2).max(axis=0) / rrf - 1
        default = run_set.change("oiq_copula", draw.unseen)
        learned = draw.learned(judging.settings)
        rows.append([*learned, *map(draw.tuned, rivals), default, best_input])
    return np.mean(rows, axis=0)


def print_table() -> None:
    rows = []
    for description, judging in JUDGINGS.items():
        rivals = RIVALS if judging == RECIPE else ()
        measure = partial(changes_of_systems, judging=judging, rivals=rivals)
        changes = stacked(by_family(run_sets(), measure))
        systems = {
            "oiq_learned, each family left out": left_out(changes[: len(judging.settings)]),
            "oiq_learned, as shipped": changes[judging.settings.index(LearnerConstants())],
        }
        others = [*(f"{name}, tuned" for name in rivals), "the default", "the best single input"]
        systems |= dict(zip(others, changes[len(judging.settings) :], strict=True))
        for name, own in systems.items():
            rows.append({"learned from": description, "system": name, **summary(own, "families")})
    print_rows(rows)


def print_and_draw_curve() -> None:
    def changes_by_budget(run_set: BenchSet) -> Floats:
        learned = [shipped_change(run_set, Judging(None, budget)) for budget in CURVE_BUDGETS]
        return np.array([run_set.change("oiq_copula"), *learned])

    budgets = (0, *CURVE_BUDGETS)
    changes = stacked(by_family(run_sets(), changes_by_budget))
    print_rows(
        {"judgements": budget, **summary(own, "families")}
        for budget, own in zip(budgets, changes, strict=True)
    )
    draw_curve(budgets, ap=100 * changes[:, :, 0], ndcg=100 * changes[:, :, 1])


def draw_curve(budgets: Sequence[int], ap: Floats, ndcg: Floats) -> None:
    """Plot gains in per cent, which are given as budgets × families."""
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.axhline(0, color="grey", linewidth=0.8)
    low, high = np.percentile(ap, [25, 75], axis=1)
    axes.fill_between(budgets, low, high, alpha=0.15, linewidth=0)
    axes.plot(budgets, ap.mean(axis=1), "o-", label="AP (shaded: the middle half of the families)")
    axes.plot(budgets, ndcg.mean(axis=1), "s-", label="nDCG@10")
    axes.set(xlabel="judgements", ylabel="gain over RRF on other topics (%)")
    axes.legend(frameon=False, loc="upper left")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PLOT, metadata={"Date": None, "Creator": None})


def weak_feature_row(collection: Collection) -> dict[str, str]:
    """The change in AP when OIQReranker gets BM25's score and each document's place in its file."""
    columns = ["score", "place"]
    places = {document["docno"]: place for place, document in enumerate(collection.documents())}
    bm25 = collection.run("bm25")
    results = bm25.assign(place=bm25["docno"].map(places))

    topic_numbers, _ = results["qid"].factorize()
    held_out = []
    for fold in (0, 1):
        in_fold = topic_numbers % 2 == fold
        reranker = orf_ir.OIQReranker(columns).fit(results[~in_fold], collection.qrels)
        held_out.append(reranker(results[in_fold]))

    def change(run: pd.DataFrame) -> str:
        return percent(collection.measure(run)[0] / collection.measure(bm25)[0] - 1)

    return {
        "collection": collection.name,
        "equal weights": change(orf_ir.OIQReranker(columns)(results)),
        "fitted": change(pd.concat(held_out)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--curve", action="store_true", help=f"vary the budget; draw {PLOT.name}")
    choice.add_argument("--weak-feature", action="store_true", help="fit OIQReranker")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", orf_ir.Note)
    if arguments.curve:
        print_and_draw_curve()
    elif arguments.weak_feature:
        print_rows(map(weak_feature_row, collections()))
    else:
        print_table()


if __name__ == "__main__":
    main()
