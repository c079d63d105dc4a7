"""Measure runs against qrels."""

from argparse import ArgumentParser, Namespace

from orf_ir.api.evaluating import evaluation
from orf_ir.cli import given, options, output
from orf_ir.io.cluster import connected
from orf_ir.io.filters import Filters
from orf_ir.io.suites import collection_or_suite

EXAMPLES = (
    "evaluate runs/ --qrels qrels.txt -M 'AP(rel=2)' nDCG@10",
    "evaluate run.trec --qrels round1.txt --qrels round2.txt --per-query",
    "evaluate --suite beir/* -M nDCG@10 --drop-self",
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_runs(parser)
    options.add_qrels(parser)
    options.add_suite(parser)
    options.add_measures(parser)
    options.add_table(parser)
    options.add_scheduler(parser)
    parser.add_argument(
        "--per-query", action="store_true", help="a row for each run and query, then the mean"
    )


def run(arguments: Namespace) -> None:
    collections = collection_or_suite(**given.judged_runs(arguments))
    filters = Filters(**given.filter_options(arguments))
    with connected(arguments.scheduler):
        report = evaluation(
            collections,
            arguments.measures,
            filters,
            per_query=arguments.per_query,
            on_cluster=arguments.scheduler is not None,
        )
    output.print_report(report, arguments)
