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
EVALUATE = """
import pathlib, sys, ir_measures
evaluator = ir_measures.evaluator([ir_measures.AP, ir_measures.nDCG @ 10], ir_measures.read_trec_qrels(sys.argv[2]))
for path in pathlib.Path(sys.argv[1]).iterdir():
    print(evaluator.calc_aggregate(ir_measures.read_trec_run(str(path))))
"""
# Each command, and the runs × topics × depth that it is given; then it gets a tenth of the topics.
GROWTH = [
    ("fuse", (5, 2000, 1000)),
    ("fuse", (5, 20_000, 1000)),
    ("evaluate", (1, 1_000_000, 1)),
    *(
        (command, (3, 100_000, 5))
        for command in ("fuse", "evaluate", "compare -m rrf -m oiq_copula", "leaderboard")
    ),
    *(
        (command, (3, 100_000, 5))
        for command in ("fit", "pool --budget 1000", "inspect", "explain --qid 1", "check")
    ),
]


def against_loading(name: str, folder: Path, commands: dict[str, list[object]]) -> Iterator[Row]:
    ours = (process(ORF_IR, *command, folder) for command in commands.values())
    *times, loading = side_by_side(*ours, process(sys.executable, "-c", LOAD, folder))
    for command, time in zip(commands, times, strict=True):
        yield f"{command}, {name}", time, "pandas only reading the files", loading


def rows() -> Iterator[Row]:
    def fusing(*methods: str) -> dict[str, list[object]]:
        return {f"fuse -m {method}": ["fuse", "-m", method, "-o", OUTPUT] for method in methods}

    yield from against_loading(
        "Robust03", unpacked("trec-robust03"), fusing("rrf", "oiq_copula", "uir", "copeland")
    )
    yield from against_loading(
        "5 × 2000 × 1000", synthetic(5, 2000, 1000), fusing("rrf", "oiq_copula")
    )
    yield from against_loading("2 × 50 × 100", synthetic(2, 50, 100), fusing("oiq_copula"))
    runs, qrels = (
        unpacked("trec-dl19-official"),
        data_folder() / "runs" / "trec-dl19-official" / "qrels.txt",
    )
    commands: dict[str, list[object]] = {
        "compare": ["compare", "--qrels", qrels],
        "leaderboard": ["leaderboard", "--qrels", qrels],
        "fit": ["fit", "--qrels", qrels, "-o", OUTPUT],
        "pool": ["pool", "--budget", 300],
        "inspect": ["inspect"],
    }
    yield from against_loading("DL19's 37 runs", runs, commands)
    ours, theirs = side_by_side(
        process(ORF_IR, "evaluate", runs, "--qrels", qrels),
        process(sys.executable, "-c", EVALUATE, runs, qrels),
    )
    yield "evaluate, DL19's 37 runs", ours, "a loop over ir_measures", theirs


def arguments(command: str, shape: tuple[int, int, int]) -> list[object]:
    name, *options = command.split()
    qrels = (
        ["--qrels", synthetic_qrels(*shape)]
        if name in ("evaluate", "compare", "leaderboard", "fit")
        else []
    )
    return [
        ORF_IR,
        name,
        synthetic(*shape),
        *options,
        *qrels,
        *(["-o", OUTPUT] if name in ("fuse", "fit") else []),
    ]


def growth_rows() -> Iterator[dict[str, str]]:
    for command, (n_runs, n_topics, depth) in GROWTH:
        whole, tenth = (
            usage(*arguments(command, (n_runs, size, depth))) for size in (n_topics, n_topics // 10)
        )
        yield {
            "command": command,
            "input": f"{n_runs} × {n_topics:,} × {depth}",
            "seconds": f"{whole.seconds:.3g}",
            "peak GiB": f"{whole.peak_gib:.2f}",
            "over a tenth of the topics": f"{whole.seconds / tenth.seconds:.1f}",
        }
