"""Relevant documents found by `pool --goal relevant`, and by a depth-10 pool of the same size."""

import warnings

import numpy as np
import pandas as pd

import orf_ir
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


def yields(one: BenchSet) -> dict[str, float]:
    qrels = orf_ir.read_qrels(one.qrels)
    relevant = qrels.loc[qrels["label"] >= one.least_relevant, ["qid", "docno"]].drop_duplicates()
    reading = {"topics": qrels["qid"].unique(), "skip_bad_rows": True}
    by_depth = orf_ir.pool(one.source, DEPTH, **reading)
    by_budget = orf_ir.pool(one.source, budget=len(by_depth), goal="relevant", **reading)
    found = [len(relevant.merge(pool)) for pool in (by_depth, by_budget)]
    return {
        "judgements": len(by_depth),
        "depth 10": found[0],
        "budget": found[1],
        "gain": found[1] / found[0] - 1,
    }


def main() -> None:
    warnings.simplefilter("ignore", orf_ir.Note)
    table = pd.DataFrame(
        [{"set": one.name, "family": one.family, **yields(one)} for one in run_sets()]
    )
    official = table["set"].isin(OFFICIAL)
    print_rows(
        table[official]
        .drop(columns="family")
        .assign(gain=table["gain"].map(percent))
        .to_dict("records")
    )
    means = {
        "official campaigns": table[official]["gain"],
        "other families": table[~official].groupby("family")["gain"].mean(),
    }
    print_rows(
        {"sets": name, "mean gain": percent(np.mean(own)), "least": percent(own.min())}
        for name, own in means.items()
    )


if __name__ == "__main__":
    main()
