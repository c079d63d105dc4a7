"""How many of a leaderboard's marks have the wrong sign when a tenth of the pool is judged.

The truth is the order of the runs when their whole depth-10 pool is judged. Another table
counts the marks that are withheld on each campaign's own qrels.
"""

import argparse
import warnings
from collections import Counter, defaultdict

import numpy as np

from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.holes import with_judged_share
from orf_ir.evaluation.measures import parse_measures
from orf_ir.evaluation.measuring import measure_runs
from orf_ir.evaluation.pairs import Pairs, PairTests
from orf_ir.evaluation.ranking import measure_with_holes
from orf_ir.evaluation.significance import Testing
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.store import RunSet
from orf_ir.messages import progress
from scripts.common.reporting import print_rows
from scripts.common.run_sets import run_sets
from scripts.common.thin_judging import TEN_SETS, Campaign, Choice, campaigns

POOLS: dict[Choice, str] = {
    "compare": "pool --budget",
    "relevant": "pool --budget --goal relevant",
    "shallowest": "shallowest first",
}
MEASURES = ("nDCG@10", "AP")


def leaderboard(runs: RunSet, qrels: Qrels, least_relevant: int) -> PairTests:
    """The tests of `leaderboard` with its defaults, on nDCG@10 and AP."""
    measures = parse_measures(["nDCG@10", f"AP(rel={least_relevant})"])
    evaluator = Evaluator(with_judged_share(measures), qrels)
    measured = measure_with_holes(runs, evaluator, len(measures), depth=None, seed=0)
    return PairTests(measured, Pairs.all_of(len(runs.runs)), Testing.of(), len(measures))


def count_marks(campaign: Campaign, qrels: Qrels) -> dict[str, Counter[str]]:
    """For each measure: the pairs that pass the test, those that are marked, and the wrong ones."""
    tests = leaderboard(campaign.runs, qrels, campaign.least_relevant)
    whole = Evaluator(tests.results.measures, campaign.whole_qrels)
    truth = measure_runs(campaign.runs, whole).totals
    first, second = tests.pairs
    counts = {}
    for measure, name in enumerate(MEASURES):
        true_sign = np.sign(truth[first, measure] - truth[second, measure])
        is_wrong = np.sign(tests.change(measure).delta) != true_sign
        marked = tests.significant(measure)
        passed = marked | tests.withheld(measure)
        counts[name] = Counter(
            passed=int(passed.sum()),
            passed_wrong=int((passed & is_wrong).sum()),
            marked=int(marked.sum()),
            marked_wrong=int((marked & is_wrong).sum()),
        )
    return counts


def share_of(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / whole:.1%})" if whole else "no marks"


def thin_rows(names: list[str], share: float, n_seeds: int) -> list[dict[str, object]]:
    totals: dict[tuple[Choice, str], Counter[str]] = defaultdict(Counter)
    for campaign in progress(campaigns(names), "campaigns", len(names)):
        for choice in POOLS:
            for seed in range(n_seeds):
                counts = count_marks(campaign, campaign.thin_qrels(choice, share, seed))
                for measure in MEASURES:
                    totals[choice, measure].update(counts[measure])
    return [
        {
            "pool": POOLS[choice],
            "measure": measure,
            "wrong, by the test alone": share_of(counts["passed_wrong"], counts["passed"]),
            "wrong, as marked": share_of(counts["marked_wrong"], counts["marked"]),
        }
        for (choice, measure), counts in totals.items()
    ]


def complete_rows() -> list[dict[str, object]]:
    rows = []
    for one in run_sets():
        tests = leaderboard(one.runs, one.qrels, one.least_relevant)
        row: dict[str, object] = {
            "set": one.name,
            "least judged": f"{tests.holes.judged.min():.0%}",
        }
        for measure, name in enumerate(MEASURES):
            withheld = tests.withheld(measure).sum()
            row[name] = f"{withheld} of {withheld + tests.significant(measure).sum()}"
        rows.append(row)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(TEN_SETS), help="default: ten sets")
    parser.add_argument("--share", type=float, default=0.1, help="of the pool (default: 0.1)")
    parser.add_argument("--seeds", type=int, default=3, help="pools of each kind (default: 3)")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print_rows(complete_rows(), "Marks withheld on the campaigns' own qrels")
    print_rows(thin_rows(arguments.sets, arguments.share, arguments.seeds), "Marks on thin qrels")


if __name__ == "__main__":
    main()
