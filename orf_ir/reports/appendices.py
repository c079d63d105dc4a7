"""Reports that have further tables below the main one."""

from collections.abc import Sequence

from orf_ir.reports.report import Report
from orf_ir.type_aliases import Naming, Style

_FOR_READING = ("table", "markdown", "html")


class ReportWithAppendices(Report):
    """A report whose further tables show in the formats for reading, unless columns are chosen.

    TSV and LaTeX hold one table, so there a user renders each appendix on its own.
    """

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
        main = super().render(
            style, digits=digits, columns=columns, caption=caption, label=label, names=names
        )
        if style not in _FOR_READING or columns:
            return main
        others = [one.render(style, digits=digits, names=names) for one in self._appendices()]
        return "\n".join([main, *others])

    def _appendices(self) -> Sequence[Report]:
        raise NotImplementedError
