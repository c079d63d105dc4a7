"""How often each test finds a difference among runs that are equally good.

Each set's nDCG@10 is centred, so that every run has the same mean. Leaderboards are then drawn in
three ways that keep the correlations between the runs. A false alarm is a leaderboard in which any
pair is significant at 0.05.
"""

import argparse
import warnings
from collections.abc import Callable

import numpy as np

from orf_ir.arrays import Floats
from orf_ir.evaluation.measuring import measure_runs
from orf_ir.evaluation.significance import Testing
from orf_ir.messages import progress
from scripts.common.reporting import print_rows
from scripts.common.run_sets import BenchSet, run_sets

SETS = ("trec-dl19-official", "trec-robust03", "clef-ehealth2016-t2", "dl19-firststage")
TESTINGS = {
    "t, holm": ("t", "holm"),
    "t, bonferroni": ("t", "bonferroni"),
    "t, bh": ("t", "bh"),
    "randomisation, max": ("randomisation", "max"),
    "tukey-paired": ("tukey-paired", None),
    "tukey": ("tukey", None),
}
# The max-statistic tests hold their level with any number of permutations, so few will do here.
PERMUTATIONS = 199

Null = Callable[[Floats, np.random.Generator], Floats]


def flipped(values: Floats, random: np.random.Generator) -> Floats:
    """The runs' real departures from each topic's mean, turned round on a random half of them."""
    difficulty = values.mean(axis=0)
    signs = random.choice([-1, 1], values.shape[1])
    return difficulty + signs * (values - difficulty)


def gaussian(values: Floats, random: np.random.Generator) -> Floats:
    """New topics, drawn from the normal distribution with the runs' real covariance."""
    n_topics = values.shape[1]
    return values @ random.normal(size=(n_topics, n_topics)) / (n_topics - 1) ** 0.5


def resampled(values: Floats, random: np.random.Generator) -> Floats:
    """The real topics, drawn with replacement. Their differences are skewed, and have ties."""
    return values[:, random.integers(values.shape[1], size=values.shape[1])]


NULLS: dict[str, Null] = {"signs": flipped, "normal": gaussian, "bootstrap": resampled}


def equal_runs(one: BenchSet) -> Floats:
    """Runs × topics: nDCG@10, less each run's mean."""
    values = measure_runs(one.runs, one.evaluator).values[:, 1]
    return values - values.mean(axis=1, keepdims=True)


def raises_alarm(board: Floats, test: str, correction: str | None, seed: int) -> bool:
    first, second = np.triu_indices(len(board), 1)
    if test == "tukey":
        # Its smallest p-value is that of the widest pair, and each one is a slow integral.
        means = board.mean(axis=1)
        first, second = means.argmax(keepdims=True), means.argmin(keepdims=True)
    testing = Testing.of(test, correction, permutations=PERMUTATIONS, seed=seed)
    p_values = testing.p_values(board[:, np.newaxis], first, second)
    return bool(p_values.corrected.min() < testing.alpha)


def false_alarms(values: Floats, null: Null, n_boards: int) -> dict[str, str]:
    random = np.random.default_rng(0)
    alarms = dict.fromkeys(TESTINGS, 0)
    for seed in progress(range(n_boards), "drawing leaderboards"):
        board = null(values, random)
        for name, (test, correction) in TESTINGS.items():
            alarms[name] += raises_alarm(board, test, correction, seed)
    return {name: f"{number / n_boards:.1%}" for name, number in alarms.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=1000, help="for each row (default: 1000)")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = []
    for one in run_sets(SETS):
        values = equal_runs(one)
        for name, null in NULLS.items():
            size = "{} × {}".format(*values.shape)
            rates = false_alarms(values, null, arguments.boards)
            rows.append({"set": one.name, "runs × topics": size, "null": name, **rates})
    print_rows(rows, "Leaderboards with a false alarm")


if __name__ == "__main__":
    main()
