"""Evaluating whole campaigns, and testing all the pairs of many runs.

The rows against trec_eval need the path of the built program in the variable TREC_EVAL.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from scripts.common.collections import data_folder
from scripts.speed.timing import Row, process, side_by_side
from scripts.speed.workloads import synthetic, synthetic_qrels, unpacked

ORF_IR = Path(sys.executable).with_name("orf-ir")
CAMPAIGNS = {"Robust03": "trec-robust03", "DL19": "trec-dl19-official"}
LOOP = 'for run in "$2"/*; do "$0" -c -m map -m ndcg_cut.10 "$1" "$run"; done'
MANY_RUNS = (300, 50, 100)  # runs × topics × depth


def rows() -> Iterator[Row]:
    if "TREC_EVAL" in os.environ:
        yield from against_trec_eval(os.environ["TREC_EVAL"])

    command = [ORF_IR, "leaderboard", synthetic(*MANY_RUNS), "--qrels", synthetic_qrels(*MANY_RUNS)]
    randomised, t_test = side_by_side(
        process(*command, "--test", "randomisation"), process(*command, "--test", "t"), repeats=3
    )
    yield "leaderboard --test randomisation, 300 runs × 50 topics", randomised, "--test t", t_test


def against_trec_eval(program: str) -> Iterator[Row]:
    for title, name in CAMPAIGNS.items():
        runs = unpacked(name)
        qrels = data_folder() / "runs" / name / "qrels.txt"
        ours, theirs = side_by_side(
            process(ORF_IR, "evaluate", runs, "--qrels", qrels),
            process("sh", "-c", LOOP, program, qrels, runs),
        )
        yield f"evaluate, the {title} folder", ours, "a loop over trec_eval", theirs
