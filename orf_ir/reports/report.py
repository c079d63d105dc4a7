"""What every report can do: show itself in each format, under short names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple, get_args

from orf_ir.io.files import COMPRESSIONS
from orf_ir.io.runs.store import Run
from orf_ir.parameters import choice, whole_number
from orf_ir.reports import tables
from orf_ir.reports.latex import to_latex
from orf_ir.reports.tables import Table
from orf_ir.type_aliases import Naming, Style

STYLES = get_args(Style)
NAMINGS = get_args(Naming)
_SEPARATORS = "-_./ "


class System(NamedTuple):
    name: str
    kind: str = "run"  # or "fusion", or "cross-validated"
    from_file_name: bool = False
    tag: str = ""

    @classmethod
    def of(cls, run: Run) -> "System":
        return cls(run.name, "run", run.from_file_name, run.tag)


class View(NamedTuple):
    digits: int = 4
    names: str = "short"
    on_screen: bool = False  # there a name keeps its ending, as it is typed

    def labels(self, systems: Sequence[System]) -> list[str]:
        """Names that the user chose stay, and no two systems get the same label."""
        labels = [system.name for system in systems]
        files = [place for place, system in enumerate(systems) if system.from_file_name]
        plain = [_uncompressed(labels[place]) for place in files]
        options = [_shortened(plain, self.on_screen), _shortened(plain, True), plain]
        if self.names == "tag":
            options.insert(
                0,
                [
                    systems[place].tag or short
                    for place, short in zip(files, options[0], strict=True)
                ],
            )
        for option in options if self.names != "file" else ():
            chosen = dict(zip(files, option, strict=True))
            shown = [chosen.get(place, label) for place, label in enumerate(labels)]
            if len(set(shown)) == len(shown) and all(shown):
                return shown
        return labels


def _uncompressed(name: str) -> str:
    return next(
        (name.removesuffix(ending) for ending in COMPRESSIONS if name.endswith(ending)), name
    )


def _shared_start(names: list[str]) -> str:
    return "".join(
        same[0]
        for same in takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    )


def _shortened(names: list[str], keep_extension: bool) -> list[str]:
    """Without the whole words that all of them start or end with."""
    if len(names) < 2:
        return (
            names
            if keep_extension
            else [re.sub(r"\.(trec|run|txt|res|tsv|json)$", "", name) for name in names]
        )
    start = max(map(_shared_start(names).rfind, _SEPARATORS)) + 1
    if all(len(name) > start and not name[start].isdigit() for name in names):
        names = [name[start:] for name in names]
    ending = _shared_start([name[::-1] for name in names])[::-1]
    ending = ending[
        next((at for at, character in enumerate(ending) if character in _SEPARATORS), len(ending)) :
    ]
    if (keep_extension and re.fullmatch(r"\.\w+", ending)) or ending[1:2].isdigit():
        return names
    return [name.removesuffix(ending) for name in names]


class Report:
    """A result that prints as a table, shows as HTML in a notebook, and renders in other formats."""

    def render(
        self,
        style: Style = "table",
        *,
        digits: int = 4,
        columns: Sequence[str] | None = None,
        caption: str | None = None,
        label: str | None = None,
        names: Naming = "short",
    ) -> str:
        """The report as text.

        Args:
            style: "table", "markdown", "html" or "latex" for reading; "tsv" or "json" for every digit and full names.
            digits: decimal places.
            columns: the columns to show after the names, or ["all"]. LaTeX has fewer by default, and JSON has all.
            caption: plain text in place of the usual caption.
            label: for LaTeX's \\ref.
            names: "short" drops .gz and what all file names share, "file" keeps them, and "tag" shows each run's tag.

        Returns:
            The text, ending in a line break.
        """
        view = View(
            whole_number(digits, "digits", 0, 15), choice(names, "names", NAMINGS), style == "table"
        )
        columns = [columns] if isinstance(columns, str) else columns
        if choice(style, "the format", STYLES) == "json":
            return tables.to_json(self._json())
        if style == "tsv":
            return tables.to_tsv(
                records := self._records(), columns, 1 + ("qid" in records[0]) if records else 1
            )
        table = self._table(view)
        if shown := columns or (table.for_paper if style == "latex" else None):
            table = table.only(shown)
        table = table if caption is None else replace(table, caption=caption)
        if style == "latex":
            return to_latex(table, label)
        return {"table": tables.to_plain, "markdown": tables.to_markdown, "html": tables.to_html}[
            style
        ](table)

    def _records(self) -> list[dict[str, Any]]:
        raise NotImplementedError

    def _table(self, view: View) -> Table:
        return Table.of(self._records(), view.digits)

    def _json(self) -> Any:
        return self._records()

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self.render("html")


class Records(Report):
    """Plain rows."""

    def __init__(self, records: list[dict[str, Any]]) -> None:
        self._rows = records

    def _records(self) -> list[dict[str, Any]]:
        return self._rows
