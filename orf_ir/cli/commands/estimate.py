"""Estimate a measure from few judgements, with intervals."""

from argparse import ArgumentParser, Namespace

from orf_ir.api.judging import estimate
from orf_ir.cli import given, options, output
from orf_ir.messages import InputError

EXAMPLES = (
    "estimate runs/ --qrels tasks.csv --plot estimates.pdf",
    "estimate runs/ --qrels human.txt --model-qrels llm.txt -M 'P(rel=2)@10' --pairs",
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_runs(parser)
    options.add_qrels(parser)
    parser.add_argument(
        "--model-qrels",
        action="append",
        metavar="L",
        help="a model's labels, which count as far as they match the qrels",
    )
    parser.add_argument(
        "-M",
        "--measure",
        action="append",
        help="nDCG, DCG, P, R, RBP, AP, RR or Success (default: nDCG@10)",
    )
    parser.add_argument(
        "--depth", type=int, metavar="K", help="of the pool (default: the measure's cutoff, or 10)"
    )
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument(
        "--pairs", action="store_true", help="show only the difference within each pair of runs"
    )
    options.add_table(parser)
    options.add_plot(parser, "the estimates and their intervals")


def run(arguments: Namespace) -> None:
    if not arguments.runs or arguments.qrels is None:
        raise InputError("give runs and --qrels")
    measure, *other_measures = arguments.measure or ["nDCG@10"]
    if other_measures:
        raise InputError("estimate takes one measure at a time")
    output.check_plot(arguments)
    estimates = estimate(
        given.runs(arguments),
        arguments.qrels,
        measure,
        model_qrels=arguments.model_qrels,
        depth=arguments.depth,
        seed=arguments.seed,
        **given.filter_options(arguments),
    )
    output.print_report(estimates.pairs_report() if arguments.pairs else estimates, arguments)
    if arguments.plot is not None:
        estimates.plot(arguments.plot, names=arguments.names)
