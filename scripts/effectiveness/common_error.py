"""How large the common error must be for a run's own interval to hold, with families left out."""

import argparse
import warnings
from collections import defaultdict

import numpy as np

import orf_ir
from orf_ir.arrays import Floats
from orf_ir.evaluation.estimation.drawn_measures import worth_of
from orf_ir.evaluation.estimation.estimates import mean_draws
from orf_ir.evaluation.estimation.intervals import COMMON_ERROR
from orf_ir.evaluation.measures import parse_measures
from orf_ir.messages import progress
from scripts.common.reporting import print_rows
from scripts.common.run_sets import run_sets
from scripts.common.thin_judging import Campaign, campaigns
from scripts.effectiveness.estimates import NDCG, OTHER_USES, SHARE, Use, scores, share_held

GRID = (0.0, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5)
USES: list[Use] = [("compare", SHARE, NDCG), *OTHER_USES]
ENOUGH = 0.9


def runs_held(campaign: Campaign, use: Use) -> Floats | None:
    """The share that is held with each common error, or None if `estimate` refuses the qrels."""
    choice, share, measure = use
    parsed = parse_measures(measure.format(rel=campaign.least_relevant))[0]
    pool = campaign.thin_pool(choice, share)
    if not worth_of(parsed, pool.labels[pool.judged]).any():
        return None
    draws = mean_draws(pool, parsed)
    truth = scores(campaign, measure, campaign.whole_qrels)
    return np.array([share_held(draws.intervals(common_error), truth) for common_error in GRID])


def held_by_family() -> dict[str, dict[Use, Floats]]:
    """For each family and use, `runs_held` as a mean over the family's sets."""
    families = {one.name: one.family for one in run_sets()}
    found: dict[str, dict[Use, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    for campaign in progress(campaigns(families), "estimating", len(families)):
        for use in USES:
            held = runs_held(campaign, use)
            if held is not None:
                found[families[campaign.name]][use].append(held)
    return {
        family: {use: np.mean(by_set, axis=0) for use, by_set in by_use.items()}
        for family, by_use in found.items()
    }


def least_that_holds(held: Floats) -> int:
    """From families × common errors, the place of the least with which every family holds."""
    holds = (held >= ENOUGH).all(axis=0)
    return int(holds.argmax()) if holds.any() else len(GRID) - 1


def misses(by_use: dict[Use, Floats], place: int) -> str:
    """The uses in which too few runs are held with the common error at this place."""
    return "; ".join(
        f"{measure.replace('(rel={rel})', '')}, {choice}, {share:.0%} judged: {held[place]:.0%}"
        for (choice, share, measure), held in by_use.items()
        if held[place] < ENOUGH
    )


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    warnings.simplefilter("ignore", orf_ir.Note)
    by_family = held_by_family()
    held = np.array([np.mean(list(by_use.values()), axis=0) for by_use in by_family.values()])
    print_rows(
        {
            "common error": f"{common_error:g}",
            "runs held": f"{shares.mean():.0%}",
            "in the worst family": f"{shares.min():.0%}",
        }
        for common_error, shares in zip(GRID, held.T, strict=True)
    )

    shipped = GRID.index(COMMON_ERROR)
    rows = []
    for place, family in enumerate(by_family):
        chosen = least_that_holds(np.delete(held, place, axis=0))
        row = {
            "family": family,
            "with none": f"{held[place, 0]:.0%}",
            "left out": f"{held[place, chosen]:.0%} at {GRID[chosen]:g}",
            "as shipped": f"{held[place, shipped]:.0%}",
            "uses below 90% as shipped": misses(by_family[family], shipped),
        }
        rows.append(row)
    print_rows(rows)


if __name__ == "__main__":
    main()
