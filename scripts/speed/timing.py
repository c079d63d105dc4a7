"""Measuring two things side by side."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import NamedTuple

Row = tuple[str, float, str, float]  # the work, our seconds, the peer, its seconds

# A child's peak memory starts from its parent's, so a small process stands between.
_METER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([time.perf_counter() - start, usage.ru_maxrss / 2**20]))
"""


class Usage(NamedTuple):
    seconds: float
    peak_gib: float


def seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def side_by_side(*works: Callable[[], object], repeats: int = 5) -> list[float]:
    """Median seconds of each. They take turns, so that a busy spell slows all; the first turn only warms up."""
    turns = [[seconds(work) for work in works] for _ in range(repeats + 1)]
    return [median(times) for times in zip(*turns[1:], strict=True)]


def process(*command: object, **environment: str) -> Callable[[], object]:
    return lambda: subprocess.run(
        list(map(str, command)), check=True, capture_output=True, env=os.environ | environment
    )


def usage(*command: object, repeats: int = 3) -> Usage:
    """Of the median run."""
    outputs = [
        subprocess.check_output(
            [sys.executable, "-c", _METER, *map(str, command)], stderr=subprocess.DEVNULL
        )
        for _ in range(repeats)
    ]
    return sorted(Usage(*json.loads(output)) for output in outputs)[repeats // 2]
