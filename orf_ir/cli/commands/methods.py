"""List the fusion methods."""

from argparse import ArgumentParser, Namespace

from orf_ir.cli import options, output
from orf_ir.fusion.registry import describe_methods
from orf_ir.reports.report import Records

EXAMPLES = ("methods", "methods --format markdown")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_table(parser)


def run(arguments: Namespace) -> None:
    rows = describe_methods()
    if arguments.format != "table" or arguments.columns:
        output.print_report(Records(rows), arguments)
    else:
        # As a table, the descriptions would be wider than a terminal.
        output.print_text("".join(map(_paragraph, rows)))


def _paragraph(row: dict[str, str]) -> str:
    details = []
    if row["parameters"]:
        details.append(f"parameters: {row['parameters']}")
    if row["needs fit"]:
        details.append("needs `orf-ir fit`")
    text = f"{row['method']:<14} {row['score']}\n"
    if details:
        text += f"{'':<14} {'; '.join(details)}\n"
    return text
