"""Time every feature through each interface, beside its peers. Needs the `peers` extra and ORF_IR_DATA."""

import argparse
import sys
import warnings
from collections.abc import Iterator
from importlib import import_module

from timing import Row

from orf_ir.reports.report import Records

SECTIONS = {
    "commands": ("speed_commands", "rows"),
    "python": ("speed_python", "rows"),
    "text": ("speed_text", "rows"),
    "memory": ("speed_commands", "memory_rows"),
    "methods": ("speed_python", "method_rows"),
}


def shown(rows: Iterator[Row | dict[str, str]]) -> Iterator[dict[str, str]]:
    for row in rows:
        if isinstance(row, tuple):
            work, ours, peer, theirs, target = row
            times = {"seconds": f"{ours:.3g}", "against": peer, "its seconds": f"{theirs:.3g}"}
            row = {"work": work, **times, "ratio": f"{ours / theirs:.3g}", "target": target}
        print(*row.values(), sep=" | ", file=sys.stderr)
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} (default: all)")
    warnings.simplefilter("ignore")
    for section in parser.parse_args().sections or SECTIONS:
        module, function = SECTIONS[section]
        print(f"### {section}\n\n{Records(list(shown(getattr(import_module(module), function)()))).render('markdown')}")


if __name__ == "__main__":
    main()
