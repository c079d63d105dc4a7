"""Time every feature through each interface, beside its peers. Needs the `peers` extra and ORF_IR_DATA."""

import argparse
import sys
import warnings
from collections.abc import Iterator
from importlib import import_module

from scripts.common.reporting import print_rows
from scripts.speed.timing import Row

SECTIONS = {
    "live": ("scripts.speed.live", "rows"),
    "latency": ("scripts.speed.live", "latency_rows"),
    "commands": ("scripts.speed.commands", "rows"),
    "python": ("scripts.speed.frames", "rows"),
    "text": ("scripts.speed.retrieval", "rows"),
    "growth": ("scripts.speed.commands", "growth_rows"),
    "large-index": ("scripts.speed.retrieval", "large_index_rows"),
    "release": ("scripts.speed.release", "rows"),
    "methods": ("scripts.speed.frames", "method_rows"),
}


def shown(rows: Iterator[Row | dict[str, str]]) -> Iterator[dict[str, str]]:
    for row in rows:
        if isinstance(row, tuple):
            work, ours, peer, theirs = row
            times = {"seconds": f"{ours:.3g}", "against": peer, "its seconds": f"{theirs:.3g}"}
            row = {"work": work, **times, "ratio": f"{ours / theirs:.2g}"}
        print(*row.values(), sep=" | ", file=sys.stderr)
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"any of {', '.join(SECTIONS)} (default: all)",
    )
    warnings.simplefilter("ignore")
    for section in parser.parse_args().sections or SECTIONS:
        module, function = SECTIONS[section]
        print_rows(shown(getattr(import_module(module), function)()), section)


if __name__ == "__main__":
    main()
