"""Describe runs: their oddities and near copies."""

from argparse import ArgumentParser, Namespace

from orf_ir.api.inspecting import inspect
from orf_ir.cli import given, options, output

EXAMPLES = ("inspect runs/ --plot similarity.png",)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_runs(parser)
    options.add_table(parser)
    options.add_plot(parser, "a clustered heat map")


def run(arguments: Namespace) -> None:
    output.check_plot(arguments)
    inspection = inspect(given.runs(arguments), **given.filter_options(arguments))
    output.print_report(inspection, arguments)
    if arguments.plot is not None:
        inspection.plot(arguments.plot)
