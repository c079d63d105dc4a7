"""Measuring two things side by side."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from statistics import median
from time import perf_counter
from typing import NamedTuple

Row = tuple[str, float, str, float]  # This is the work, our seconds, the peer and its seconds.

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
    """The median seconds of each, after a turn to warm up.

    They take turns, so that a busy spell of the machine slows them all.
    """
    turns = [[seconds(work) for work in works] for _ in range(repeats + 1)]
    return [median(times) for times in zip(*turns[1:], strict=True)]


def process(*command: object, **environment: str) -> Callable[[], object]:
    words = [str(word) for word in command]
    variables = os.environ | environment
    return partial(subprocess.run, words, check=True, capture_output=True, env=variables)


def usage(*command: object, repeats: int = 3) -> Usage:
    """The time and the peak memory of the median run."""
    metered = [sys.executable, "-c", _METER, *map(str, command)]
    runs = []
    for _ in range(repeats):
        output = subprocess.check_output(metered, stderr=subprocess.DEVNULL)
        runs.append(Usage(*json.loads(output)))
    return sorted(runs)[repeats // 2]
