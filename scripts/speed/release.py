"""This checkout against the last release, whose code comes from git."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from scripts.speed.commands import ORF_IR, OUTPUT
from scripts.speed.timing import Row, process, side_by_side
from scripts.speed.workloads import SCRATCH, synthetic, unpacked

RELEASE, ROOT = "48b0231", Path(__file__).parents[2]


def rows() -> Iterator[Row]:
    archive = subprocess.check_output(
        ["git", "-C", ROOT, "archive", "--prefix=release/", RELEASE, "orf_ir"]
    )
    subprocess.run(["tar", "-xC", SCRATCH], input=archive, check=True)
    sides = [{"PYTHONPATH": str(code)} for code in (ROOT, SCRATCH / "release")]
    robust = unpacked("trec-robust03")
    for name, folder in (("Robust03", robust), ("5 × 2000 × 1000", synthetic(5, 2000, 1000))):
        for method in ("rrf", "oiq_copula"):
            command = ORF_IR, "fuse", folder, "-m", method, "-o", OUTPUT
            ours, theirs = side_by_side(*(process(*command, **side) for side in sides), repeats=11)
            yield f"fuse -m {method}, {name}", ours, RELEASE, theirs

    command = sys.executable, ROOT / "scripts" / "speed" / "warm_calls.py", robust
    turns = [[json.loads(process(*command, **side)().stdout) for side in sides] for _ in range(3)]
    now, then = (
        {name: median(turn[name] for turn in own) for name in own[0]}
        for own in zip(*turns, strict=True)
    )
    for name, seconds in now.items():
        if name in then:
            yield name, seconds, RELEASE, then[name]
        else:
            yield name, seconds, f"Fusion at {RELEASE}", then["Fusion, oiq_copula, one query"]
