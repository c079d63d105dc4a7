"""Rewrite the tables of docs/methods.md from the registry."""

import re
from pathlib import Path

from orf_ir.fusion.registry import RANX_NAMES, describe_methods
from orf_ir.reports.report import Records

PAGE = Path(__file__).parents[2] / "docs" / "methods.md"
GENERATED = re.compile(r"<!-- generated: (\w+) -->\n.*?<!-- end -->", re.DOTALL)


def ranx_rows() -> list[dict[str, str]]:
    ranx_names: dict[str, list[str]] = {}
    for theirs, ours in RANX_NAMES.items():
        ranx_names.setdefault(ours, []).append(theirs)
    return [{"ranx": ", ".join(names), "orf_ir": ours} for ours, names in ranx_names.items()]


def updated(page: str) -> str:
    """Return the page with each generated table made afresh."""
    tables = {"methods": describe_methods(), "ranx": ranx_rows()}

    def regenerated(found: re.Match[str]) -> str:
        name = found[1]
        table = Records(tables[name]).render("markdown")
        return f"<!-- generated: {name} -->\n\n{table}\n<!-- end -->"

    return GENERATED.sub(regenerated, page)


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
