"""What every report can do: show itself in each format."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

from orf_ir.evaluation.systems import System, display_names
from orf_ir.parameters import choice, whole_number
from orf_ir.reports.data_formats import to_json, to_tsv
from orf_ir.reports.latex.writing import to_latex
from orf_ir.reports.tables import Record, Table
from orf_ir.reports.text_formats import to_html, to_markdown, to_plain
from orf_ir.type_aliases import Naming, Style

STYLES = get_args(Style)
NAMINGS = get_args(Naming)
_TEXT_FORMATS = {"table": to_plain, "markdown": to_markdown, "html": to_html}


class View(NamedTuple):
    """How the user wants a table shown.

    Attributes:
        digits: the number of decimal places.
        names: one of `NAMINGS`.
        on_screen: the table is for a terminal, where a name keeps its extension, as it was typed.
    """

    digits: int = 4
    names: str = "short"
    on_screen: bool = False

    def labels(self, systems: Sequence[System]) -> list[str]:
        return display_names(systems, self.names, keep_extension=self.on_screen)


class Report:
    """A result that prints as a table, shows as HTML in a notebook, and has other formats."""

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
            style: "table", "markdown", "html" or "latex" are for reading. "tsv" and "json" have
                every digit and the full names.
            digits: the number of decimal places.
            columns: the columns to show after the names, or ["all"]. LaTeX shows fewer by default,
                and JSON always has all.
            caption: plain text to show in place of the usual caption.
            label: the table's name for LaTeX's \\ref.
            names: "short" drops the extension and whatever all the file names share, "file" keeps
                them, and "tag" shows each run's tag.

        Returns:
            The text, ending in a line break.
        """
        choice(style, "the format", STYLES)
        view = View(
            digits=whole_number(digits, "digits", 0, 15),
            names=choice(names, "names", NAMINGS),
            on_screen=style == "table",
        )
        if isinstance(columns, str):
            columns = [columns]
        if style == "json":
            return to_json(self._json())
        if style == "tsv":
            return to_tsv(self._records(), columns)

        table = self._table(view)
        if columns:
            table = table.only(columns)
        elif style == "latex" and table.for_paper:
            table = table.only(table.for_paper)
        if caption is not None:
            table = replace(table, caption=caption)
        if style == "latex":
            return to_latex(table, label)
        return _TEXT_FORMATS[style](table)

    def _records(self) -> Sequence[Record]:
        """The rows for TSV. Every report defines this."""
        raise NotImplementedError

    def _table(self, view: View) -> Table:
        """The table for readers."""
        return Table.of(self._records(), view.digits)

    def _json(self) -> object:
        return self._records()

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self.render("html")


class Records(Report):
    """A report that is only a list of rows."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._rows = records

    def _records(self) -> Sequence[Record]:
        return self._rows
