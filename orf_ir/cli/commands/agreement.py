"""Compare the labels of two or more qrels, and the rankings that they give to runs."""

from argparse import ArgumentParser, Namespace

from orf_ir.api.judging import agreement
from orf_ir.cli import given, options, output
from orf_ir.messages import InputError

EXAMPLES = (
    "agreement --qrels human.txt --qrels llm.txt",
    "agreement --qrels human.txt --qrels llm.txt runs/ -M 'AP(rel=2)' --plot agreement.pdf",
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_runs(parser)
    parser.add_argument(
        "--qrels", action="append", metavar="Q", help="a qrels file, or irds:NAME; give two or more"
    )
    options.add_merge(parser)
    parser.add_argument(
        "-M",
        "--measure",
        default="nDCG@10",
        help="what ranks the runs; its rel says what is relevant (default: nDCG@10)",
    )
    parser.add_argument("--confusion", action="store_true", help="show only the confusion tables")
    options.add_table(parser)
    options.add_plot(parser, "the runs' scores under each pair of qrels")


def run(arguments: Namespace) -> None:
    if len(arguments.qrels or ()) < 2:
        raise InputError("give two or more qrels, each after its own --qrels")
    if arguments.plot is not None and not arguments.runs:
        raise InputError("--plot shows the runs' scores, so give runs too")
    output.check_plot(arguments)
    report = agreement(
        arguments.qrels,
        given.runs(arguments) or None,
        arguments.measure,
        **given.filter_options(arguments),
    )
    output.print_report(report.confusion_report() if arguments.confusion else report, arguments)
    if arguments.plot is not None:
        report.plot(arguments.plot)
