"""This checkout against the last release, whose code comes from git."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from statistics import median

from scripts.common.collections import data_folder
from scripts.speed.commands import OUTPUT
from scripts.speed.timing import Row, side_by_side
from scripts.speed.workloads import SCRATCH, synthetic, unpacked

RELEASE = "ceaa605"
CHECKOUT = Path(__file__).parents[2]
_TURNS = 3


@cache
def released_code() -> Path:
    """A folder with the release's package and today's scripts."""
    folder = SCRATCH / RELEASE
    shutil.copytree(CHECKOUT / "scripts", folder / "scripts")
    archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", RELEASE, "orf_ir"])
    subprocess.run(["tar", "-xC", folder], input=archive, check=True)
    return folder


def run_module(code: Path, module: str, *arguments: object) -> bytes:
    """Python looks in the working directory first, so that decides whose package runs."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, cwd=code, check=True, capture_output=True).stdout


def command_row(name: str, *arguments: object, repeats: int = 7) -> Row:
    sides = [
        partial(run_module, code, "orf_ir", *arguments) for code in (CHECKOUT, released_code())
    ]
    now, then = side_by_side(*sides, repeats=repeats)
    return name, now, RELEASE, then


def command_rows() -> Iterator[Row]:
    inputs = {
        "2 × 50 × 100": synthetic(2, 50, 100),
        "Robust03": unpacked("trec-robust03"),
        "5 × 2000 × 1000": synthetic(5, 2000, 1000),
    }
    for name, folder in inputs.items():
        for method in ("rrf", "oiq_copula"):
            yield command_row(
                f"fuse -m {method}, {name}", "fuse", folder, "-m", method, "-o", OUTPUT
            )

    runs = unpacked("trec-dl19-official")
    qrels = ["--qrels", data_folder() / "runs" / "trec-dl19-official" / "qrels.txt"]
    commands = {
        "evaluate": qrels,
        "leaderboard": qrels,
        "compare": qrels,
        "fit": [*qrels, "-o", OUTPUT],
        "pool": ["--budget", 300],
        "inspect": [],
    }
    for command, options in commands.items():
        yield command_row(f"{command}, DL19's 37 runs", command, runs, *options, repeats=3)


def warm_rows() -> Iterator[Row]:
    runs = unpacked("trec-robust03")
    now, then = [], []
    for _ in range(_TURNS):
        now.append(json.loads(run_module(CHECKOUT, "scripts.speed.warm_calls", runs)))
        then.append(json.loads(run_module(released_code(), "scripts.speed.warm_calls", runs)))
    for name in now[0]:
        yield name, median(turn[name] for turn in now), RELEASE, median(turn[name] for turn in then)


def rows() -> Iterator[Row]:
    yield from command_rows()
    yield from warm_rows()
