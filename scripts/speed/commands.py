"""The command line, whole process and file to file."""

import sys
from collections.abc import Iterator
from pathlib import Path

from scripts.common.collections import data_folder
from scripts.speed.timing import Row, process, side_by_side, usage
from scripts.speed.workloads import SCRATCH, synthetic, synthetic_qrels, unpacked

ORF_IR = Path(sys.executable).with_name("orf-ir")
OUTPUT = SCRATCH / "fused.trec"
LOAD = """
import pathlib, sys, pandas
for path in pathlib.Path(sys.argv[1]).iterdir():
    pandas.read_csv(path, sep=r"\\s+", header=None)
"""
SHORT_LISTS = (3, 100_000, 5)
# Each command, with the runs × topics × depth that it is given.
GROWTH = [
    ("fuse", (5, 2000, 1000)),
    ("evaluate", (1, 1_000_000, 1)),
    ("fuse", SHORT_LISTS),
    ("evaluate", SHORT_LISTS),
    ("compare -m rrf -m oiq_copula", SHORT_LISTS),
    ("leaderboard", SHORT_LISTS),
    ("fit", SHORT_LISTS),
    ("pool --budget 1000", SHORT_LISTS),
    ("inspect", SHORT_LISTS),
    ("explain --qid 1", SHORT_LISTS),
    ("check", SHORT_LISTS),
]


def against_loading(name: str, folder: Path, commands: dict[str, list[object]]) -> Iterator[Row]:
    ours = [process(ORF_IR, *command, folder) for command in commands.values()]
    *times, loading = side_by_side(*ours, process(sys.executable, "-c", LOAD, folder), repeats=3)
    for command, time in zip(commands, times, strict=True):
        yield f"{command}, {name}", time, "pandas only reading the files", loading


def fusing(*methods: str) -> dict[str, list[object]]:
    return {f"fuse -m {method}": ["fuse", "-m", method, "-o", OUTPUT] for method in methods}


def many_runs_row() -> Row:
    """A randomisation test of 44,850 pairs, against the t-test of the same."""
    shape = (300, 50, 100)
    command = [ORF_IR, "leaderboard", synthetic(*shape), "--qrels", synthetic_qrels(*shape)]
    ours, plain = side_by_side(
        process(*command, "--test", "randomisation"), process(*command, "--test", "t"), repeats=3
    )
    return "leaderboard --test randomisation, 300 × 50 × 100", ours, "--test t", plain


def rows() -> Iterator[Row]:
    yield from against_loading("Robust03", unpacked("trec-robust03"), fusing("uir", "copeland"))
    yield from against_loading("2 × 50 × 100", synthetic(2, 50, 100), fusing("oiq_copula"))
    qrels = data_folder() / "runs" / "trec-dl19-official" / "qrels.txt"
    commands: dict[str, list[object]] = {
        "compare": ["compare", "--qrels", qrels],
        "leaderboard": ["leaderboard", "--qrels", qrels],
        "fit": ["fit", "--qrels", qrels, "-o", OUTPUT],
        "inspect": ["inspect"],
    }
    yield from against_loading("DL19's 37 runs", unpacked("trec-dl19-official"), commands)
    yield many_runs_row()


def on_synthetic_runs(command: str, shape: tuple[int, int, int]) -> list[object]:
    name, *options = command.split()
    words: list[object] = [ORF_IR, name, synthetic(*shape), *options]
    if name in ("evaluate", "compare", "leaderboard", "fit"):
        words += ["--qrels", synthetic_qrels(*shape)]
    if name in ("fuse", "fit"):
        words += ["-o", OUTPUT]
    return words


def growth_rows() -> Iterator[dict[str, str]]:
    for command, (n_runs, n_topics, depth) in GROWTH:
        whole = usage(*on_synthetic_runs(command, (n_runs, n_topics, depth)), repeats=1)
        tenth = usage(*on_synthetic_runs(command, (n_runs, n_topics // 10, depth)))
        yield {
            "command": command,
            "input": f"{n_runs} × {n_topics:,} × {depth}",
            "seconds": f"{whole.seconds:.3g}",
            "peak GiB": f"{whole.peak_gib:.2f}",
            "over a tenth of the topics": f"{whole.seconds / tenth.seconds:.1f}",
        }
