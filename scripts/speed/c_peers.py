"""The command line against the fastest programs in C, from file to file.

The variables POLYFUSE and TREC_EVAL hold the paths of those programs.
"""

import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from scripts.common.collections import data_folder
from scripts.speed.commands import ORF_IR, OUTPUT
from scripts.speed.timing import Row, process, side_by_side
from scripts.speed.workloads import synthetic, unpacked


def program(variable: str) -> str:
    if not os.environ.get(variable):
        raise SystemExit(f"Set {variable} to the path of that program.")
    return os.environ[variable]


def polyfuse(folder: Path) -> None:
    command = [program("POLYFUSE"), "rrf", "-k", "60", "-d", "1000", *sorted(folder.iterdir())]
    with OUTPUT.open("wb") as output:
        subprocess.run(command, check=True, stdout=output, stderr=subprocess.DEVNULL)


def trec_eval(folder: Path, qrels: Path) -> None:
    """It takes one run at a time."""
    for run in sorted(folder.iterdir()):
        process(program("TREC_EVAL"), "-c", "-m", "map", "-m", "ndcg_cut.10", qrels, run)()


def fusing(name: str, folder: Path, repeats: int) -> Iterator[Row]:
    methods = ("rrf", "oiq_copula")
    ours = [process(ORF_IR, "fuse", folder, "-m", method, "-o", OUTPUT) for method in methods]
    *times, theirs = side_by_side(*ours, partial(polyfuse, folder), repeats=repeats)
    for method, time in zip(methods, times, strict=True):
        yield f"fuse -m {method}, {name}", time, "polyfuse rrf", theirs


def evaluating(name: str, run_set: str) -> Row:
    folder = unpacked(run_set)
    qrels = data_folder() / "runs" / run_set / "qrels.txt"
    ours, theirs = side_by_side(
        process(ORF_IR, "evaluate", folder, "--qrels", qrels),
        partial(trec_eval, folder, qrels),
        repeats=9,
    )
    return f"evaluate, {name}", ours, "a loop over trec_eval", theirs


def rows() -> Iterator[Row]:
    yield from fusing("Robust03", unpacked("trec-robust03"), repeats=9)
    yield evaluating("Robust03", "trec-robust03")
    yield evaluating("DL19's 37 runs", "trec-dl19-official")
    yield from fusing("5 × 2000 × 1000", synthetic(5, 2000, 1000), repeats=3)
