"""`estimate` on partly judged pools, against the truth and the simple rivals."""

import argparse
import warnings
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

import orf_ir
from orf_ir.arrays import Floats
from orf_ir.evaluation.agreement import kendall_tau
from orf_ir.evaluation.estimation.estimates import mean_draws, model_labels_of
from orf_ir.evaluation.estimation.features import Priors
from orf_ir.evaluation.estimation.intervals import Draws, Intervals
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import parse_measures
from orf_ir.io.qrels import Qrels, load_qrels
from scripts.common.collections import data_folder
from scripts.common.reporting import print_rows
from scripts.common.run_sets import run_sets
from scripts.common.thin_judging import TEN_SETS, Campaign, Choice, campaigns

# A use is a way to choose the documents, the share that is judged, and the measure.
Use = tuple[Choice, float, str]

NDCG = "nDCG@10"
SHARE = 0.1
SHARES = (0.05, 0.1, 0.2, 0.4)
SEEDS = range(4)
GRID = [
    Priors(run=run, top_share=top_share)
    for run, top_share in product((0.4, 0.6, 0.9), (0.1, 0.25, 0.5))
]
RIVAL_POOLS: tuple[Choice, ...] = ("shallowest", "compare")
# Each rival is a way to choose the documents, and the measure that then ranks the runs.
RIVALS: list[tuple[Choice, str]] = [
    ("relevant", NDCG),
    *product(RIVAL_POOLS, (NDCG, "Bpref(rel={rel})", "nDCG(judged_only=True)@10")),
]
OTHER_USES: list[Use] = [
    ("compare", SHARE, "P(rel={rel})@10"),
    ("compare", SHARE, "RBP(rel={rel})"),
    ("compare", SHARE, "AP(rel={rel})"),
    ("compare", 0.03, NDCG),
    ("compare", 0.4, NDCG),
    ("shallowest", SHARE, NDCG),
    ("relevant", SHARE, NDCG),
    ("random", SHARE, NDCG),
]


class Accuracy(NamedTuple):
    """How close estimates come to the truth.

    Attributes:
        tau: Kendall's τ with the true ranking of the runs.
        regret: how far the run that is put first is below the true best.
        pairs_held: the share of the true differences that are inside their intervals.
        decided: the share of the pairs whose interval leaves out 0.
        runs_held: the share of the runs' true values that are inside their intervals.
        half_width: half the mean width of the runs' own intervals.
        bias: the mean of the runs' estimates minus their true values.
    """

    tau: float
    regret: float
    pairs_held: float
    decided: float
    runs_held: float
    half_width: float
    bias: float

    @classmethod
    def of(cls, draws: Draws, truth: Floats) -> "Accuracy":
        first, second = np.triu_indices(len(truth), 1)
        runs = draws.intervals()
        pairs = Intervals.of(draws.values[first] - draws.values[second])
        return cls(
            tau=np.nan_to_num(kendall_tau(runs.mean, truth)),
            regret=truth.max() - truth[runs.mean.argmax()],
            pairs_held=share_held(pairs, truth[first] - truth[second]),
            decided=float(np.mean((pairs.low > 1e-12) | (pairs.high < -1e-12))),
            runs_held=share_held(runs, truth),
            half_width=np.mean(runs.high - runs.low) / 2,
            bias=float(np.mean(runs.mean - truth)),
        )

    @classmethod
    def mean(cls, several: Iterable["Accuracy"]) -> "Accuracy":
        return cls(*np.mean(list(several), axis=0))

    def cells(self) -> dict[str, str]:
        return {
            "τ": f"{self.tau:.3f}",
            "below the best": f"{self.regret:.4f}",
            "differences held": f"{self.pairs_held:.0%}",
            "pairs decided": f"{self.decided:.0%}",
            "runs held": f"{self.runs_held:.0%}",
            "±": f"{self.half_width:.3f}",
            "bias": f"{self.bias:+.3f}",
        }


def share_held(intervals: Intervals, truth: Floats) -> float:
    return float(np.mean((intervals.low - 1e-12 <= truth) & (truth <= intervals.high + 1e-12)))


def scores(campaign: Campaign, measure: str, qrels: Qrels) -> Floats:
    """What `evaluate` gives for each run."""
    evaluator = Evaluator(parse_measures(measure.format(rel=campaign.least_relevant)), qrels)
    return np.array([evaluator.per_query(own).mean() for own in campaign.rankings])


def estimated(
    campaign: Campaign,
    choice: Choice = "compare",
    share: float = SHARE,
    measure: str = NDCG,
    priors: Priors = Priors(),
    model_labels: Floats | None = None,
    seeds: Iterable[int] = SEEDS,
) -> Accuracy:
    """The accuracy of `estimate`, as a mean over the seeds of the pool."""
    truth = scores(campaign, measure, campaign.whole_qrels)
    parsed = parse_measures(measure.format(rel=campaign.least_relevant))[0]
    pools = [campaign.thin_pool(choice, share, seed) for seed in seeds]
    all_draws = (mean_draws(pool, parsed, model_labels, priors=priors) for pool in pools)
    return Accuracy.mean(Accuracy.of(draws, truth) for draws in all_draws)


def measured(campaign: Campaign, choice: Choice, share: float, measure: str) -> Accuracy:
    """The accuracy of a measure of the thin qrels, as a guide to the true nDCG@10."""
    truth = scores(campaign, NDCG, campaign.whole_qrels)
    thin = (scores(campaign, measure, campaign.thin_qrels(choice, share, seed)) for seed in SEEDS)
    certain = (Draws.of([values[:, np.newaxis]]) for values in thin)
    return Accuracy.mean(Accuracy.of(draws, truth) for draws in certain)


def print_headline(sets: Sequence[Campaign]) -> None:
    by_priors = [[estimated(campaign, priors=priors) for campaign in sets] for priors in GRID]
    taus = np.array([[accuracy.tau for accuracy in row] for row in by_priors])
    taus_of_other_sets = taus.sum(axis=1, keepdims=True) - taus
    chosen = taus_of_other_sets.argmax(axis=0)
    left_out = [by_priors[row][place] for place, row in enumerate(chosen)]
    shipped = by_priors[GRID.index(Priors())]

    rows = {
        "each set left out": Accuracy.mean(left_out),
        "as shipped": Accuracy.mean(shipped),
    }
    for campaign, accuracy in zip(sets, shipped, strict=True):
        rows[f"{campaign.name}, {len(campaign.rankings)} runs"] = accuracy
    print_rows({"": name, **accuracy.cells()} for name, accuracy in rows.items())


def print_rivals(sets: Sequence[Campaign]) -> None:
    def row(choice: Choice, method: str, accuracies: dict[float, Accuracy]) -> dict[str, str]:
        taus = {f"τ at {share:.0%}": f"{one.tau:.2f}" for share, one in accuracies.items()}
        regret = f"{accuracies[SHARE].regret:.4f}"
        return {"pool": choice, "ranked by": method, **taus, "below the best at 10%": regret}

    rows = []
    for choice, measure in RIVALS:
        accuracies = {
            share: Accuracy.mean(measured(campaign, choice, share, measure) for campaign in sets)
            for share in SHARES
        }
        rows.append(row(choice, measure.replace("(rel={rel})", ""), accuracies))
    for choice in RIVAL_POOLS:
        accuracies = {
            share: Accuracy.mean(estimated(campaign, choice, share) for campaign in sets)
            for share in SHARES
        }
        rows.append(row(choice, "estimate", accuracies))
    print_rows(rows)


def print_other_uses(sets: Sequence[Campaign]) -> None:
    rows = []
    for choice, share, measure in OTHER_USES:
        accuracy = Accuracy.mean(estimated(one, choice, share, measure) for one in sets)
        name = measure.replace("(rel={rel})", "")
        rows.append({"measure": name, "pool": choice, "judged": f"{share:.0%}", **accuracy.cells()})
    print_rows(rows)


def print_model_labels(sets: Sequence[Campaign]) -> None:
    (campaign,) = (one for one in sets if one.name == "trec-dl19-official")
    folder = data_folder() / "labels" / "dl19"
    gpt4 = model_labels_of(campaign.pool, load_qrels(folder / "gpt4-graded.txt"))
    llama = model_labels_of(campaign.pool, load_qrels(folder / "llama3.2-binary.txt"))
    rng = np.random.default_rng(0)
    shuffled = (
        estimated(campaign, model_labels=rng.permutation(gpt4), seeds=[seed]) for seed in SEEDS
    )
    rows = {
        "none": estimated(campaign),
        "GPT-4": estimated(campaign, model_labels=gpt4),
        "Llama 3.2": estimated(campaign, model_labels=llama),
        "GPT-4, shuffled": Accuracy.mean(shuffled),
    }
    print_rows({"model's labels": name, **accuracy.cells()} for name, accuracy in rows.items())


def print_other_sets() -> None:
    families: dict[str, list[str]] = {}
    for one in run_sets():
        if one.name not in TEN_SETS:
            families.setdefault(one.family, []).append(one.name)

    rows = {}
    for family, names in families.items():
        pairs = [
            (estimated(campaign), measured(campaign, "shallowest", SHARE, NDCG))
            for campaign in campaigns(names)
        ]
        rows[family] = [Accuracy.mean(column) for column in zip(*pairs, strict=True)]
    rows["mean"] = [Accuracy.mean(column) for column in zip(*rows.values(), strict=True)]
    print_rows(
        {"family": family, **ours.cells(), "τ of shallowest first": f"{rival.tau:.3f}"}
        for family, (ours, rival) in rows.items()
    )


TABLES_OF_TEN_SETS = {
    "headline": print_headline,
    "rivals": print_rivals,
    "uses": print_other_uses,
    "models": print_model_labels,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*TABLES_OF_TEN_SETS, "others"]
    parser.add_argument("--tables", nargs="+", choices=names, default=names)
    tables = parser.parse_args().tables
    warnings.simplefilter("ignore", orf_ir.Note)
    sets = list(campaigns()) if tables != ["others"] else []
    for name in tables:
        if name == "others":
            print_other_sets()
        else:
            TABLES_OF_TEN_SETS[name](sets)


if __name__ == "__main__":
    main()
