"""Time each feature beside its peers. Needs ORF_IR_DATA and the extras peers, pisa and dask."""

import argparse
import sys
import warnings
from collections.abc import Iterator
from importlib import import_module

from scripts.common.reporting import print_rows
from scripts.speed.timing import Row

# Each section's module, and the function there that yields its rows.
SECTIONS = {
    "c-peers": ("c_peers", "rows"),
    "commands": ("commands", "rows"),
    "frames": ("frames", "rows"),
    "live": ("live", "rows"),
    "latency": ("live", "latency_rows"),
    "retrieval": ("retrieval", "rows"),
    "large-index": ("retrieval", "large_index_rows"),
    "feedback": ("feedback", "rows"),
    "reranking": ("reranking", "rows"),
    "fitting": ("fitting", "rows"),
    "judging": ("judging", "rows"),
    "readers": ("readers", "rows"),
    "cluster": ("cluster", "rows"),
    "growth": ("commands", "growth_rows"),
    "methods": ("frames", "method_rows"),
    "release": ("release", "rows"),
}


def as_cells(row: Row | dict[str, str]) -> dict[str, str]:
    if isinstance(row, dict):
        return row
    work, ours, peer, theirs = row
    return {
        "work": work,
        "seconds": f"{ours:.3g}",
        "against": peer,
        "its seconds": f"{theirs:.3g}",
        "ratio": f"{ours / theirs:.2f}" if ours > 0.1 * theirs else f"{ours / theirs:.2g}",
    }


def measured(section: str) -> Iterator[dict[str, str]]:
    """The section's rows. Each is also shown as soon as it is known."""
    module, function = SECTIONS[section]
    for row in getattr(import_module(f"scripts.speed.{module}"), function)():
        cells = as_cells(row)
        print(*cells.values(), sep=" | ", file=sys.stderr)
        yield cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    known = ", ".join(SECTIONS)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{known} (default: all)")
    warnings.simplefilter("ignore")
    for section in parser.parse_args().sections or SECTIONS:
        print_rows(measured(section), section)


if __name__ == "__main__":
    main()
