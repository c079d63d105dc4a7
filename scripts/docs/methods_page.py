"""Rewrite the tables of docs/methods.md from the registry."""

import re
from pathlib import Path

from orf_ir.fusion.registry import RANX_NAMES, describe_methods
from orf_ir.reports.report import Records

PAGE = Path(__file__).parents[2] / "docs" / "methods.md"


def updated(page: str) -> str:
    theirs = {
        ours: [name for name in RANX_NAMES if RANX_NAMES[name] == ours]
        for ours in RANX_NAMES.values()
    }
    tables = {
        "methods": describe_methods(),
        "ranx": [{"ranx": ", ".join(names), "orf_ir": ours} for ours, names in theirs.items()],
    }
    return re.sub(
        r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n{Records(tables[found[2]]).render('markdown')}\n{found[3]}",
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
