"""Relevant documents found by `pool --goal relevant`, and by a depth-10 pool of the same size."""

import warnings

import pandas as pd

import orf_ir
from orf_ir.evaluation.pooling import Chosen, choose_among
from orf_ir.io.query_order import number_queries
from scripts.common.reporting import percent, print_rows
from scripts.common.run_sets import BenchSet, run_sets

DEPTH = 10
OFFICIAL = (
    "clef-ehealth2016-t2",
    "clef-ehealth2018",
    "clef-tar2018-task1",
    "trec-covid-r1",
    "trec-dl19-official",
    "trec-robust03",
    "trec2-adhoc",
)


def n_relevant(one: BenchSet, chosen: Chosen) -> int:
    """A document that the campaign did not judge counts as not relevant."""
    qids, query = number_queries(chosen.qids)
    labels = one.qrels.labels_of(qids, query, chosen.docnos)
    return int((labels >= one.least_relevant).sum())


def yields(one: BenchSet) -> dict[str, float]:
    by_depth = choose_among(one.runs, DEPTH, None, "relevant")
    by_budget = choose_among(one.runs, None, len(by_depth.qids), "relevant")
    found_by_depth = n_relevant(one, by_depth)
    found_by_budget = n_relevant(one, by_budget)
    return {
        "judgements": len(by_depth.qids),
        "depth 10": found_by_depth,
        "budget": found_by_budget,
        "gain": found_by_budget / found_by_depth - 1,
    }


def main() -> None:
    warnings.simplefilter("ignore", orf_ir.Note)
    rows = [{"set": one.name, "family": one.family, **yields(one)} for one in run_sets()]
    table = pd.DataFrame(rows)
    is_official = table["set"].isin(OFFICIAL)
    official = table[is_official].drop(columns="family")
    print_rows(official.assign(gain=official["gain"].map(percent)).to_dict("records"))

    groups = {
        "official campaigns": official["gain"],
        "other families": table[~is_official].groupby("family")["gain"].mean(),
    }
    print_rows(
        {"sets": name, "mean gain": percent(gains.mean()), "least": percent(gains.min())}
        for name, gains in groups.items()
    )


if __name__ == "__main__":
    main()
