"""Files that say which team each run belongs to."""

import csv
import re

from orf_ir.io.files import naming, read_text
from orf_ir.messages import InputError
from orf_ir.type_aliases import FilePath


def read_teams(path: FilePath) -> dict[str, str]:
    """{run: team}, from lines of a run and its team."""
    lines = read_text(path).split("\n")
    teams: dict[str, str] = {}
    with naming(path):
        for number, line in enumerate(lines, 1):
            cells = _cells(line)
            if not cells or line.startswith("#"):
                continue
            if len(cells) != 2:
                raise InputError(f"line {number}: expected a run and its team, not {line!r:.60}")
            run, team = cells
            if teams.setdefault(run, team) != team:
                raise InputError(f"line {number}: {run} is in two teams, {teams[run]} and {team}")
    return teams


def _cells(line: str) -> list[str]:
    """The line's filled cells. Spaces separate them only if no tab, comma or semicolon does."""
    separator = re.search(r"[\t,;]", line)
    reader = csv.reader([line.strip()], delimiter=separator[0] if separator else " ")
    return [cell.strip() for cell in next(reader) if cell.strip()]
