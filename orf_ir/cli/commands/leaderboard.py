"""Sort runs, and test every pair."""

from argparse import ArgumentParser, Namespace
from typing import get_args

from orf_ir.api.evaluating import leaderboard
from orf_ir.cli import given, options, output
from orf_ir.messages import note
from orf_ir.type_aliases import Picture

EXAMPLES = (
    "leaderboard runs/ --qrels qrels.txt -M nDCG@10 --test randomisation",
    "leaderboard runs/ --qrels qrels.txt --plot pairs.pdf --plot-kind pairs",
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_runs(parser)
    options.add_qrels(parser)
    options.add_suite(parser)
    options.add_measures(parser)
    options.add_significance(parser)
    options.add_table(parser)
    parser.add_argument("--depth", type=int, help="cut every run here (default: cut none)")
    options.add_plot(parser, "the first measure")
    parser.add_argument(
        "--plot-kind", choices=get_args(Picture), default="intervals", help="default: intervals"
    )


def run(arguments: Namespace) -> None:
    output.check_plot(arguments)
    board = leaderboard(
        **given.judged_runs(arguments),
        measures=arguments.measures,
        depth=arguments.depth,
        **given.significance(arguments),
        **given.filter_options(arguments),
    )
    output.print_report(board, arguments)
    if arguments.plot is not None:
        board.plot(arguments.plot, arguments.plot_kind, names=arguments.names)
    # The other formats show these under the table.
    if arguments.format in ("tsv", "json", "latex"):
        for text in board.unjudged_notes:
            note(text)
