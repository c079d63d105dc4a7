"""Compare runs and their fusions, cross-validated."""

from argparse import ArgumentParser, Namespace

from orf_ir.api.evaluating import compare
from orf_ir.cli import given, options, output
from orf_ir.messages import note

EXAMPLES = (
    "compare runs/ --qrels qrels.txt -m rrf -m oiq_copula --tune convex",
    "compare runs/ --qrels qrels.txt --baseline runs/bm25.trec --format latex --label tab:main",
    "compare new.trec --baseline old.trec --qrels qrels.txt --max-drop 0.01",
)
_REGRESSION = 1


def add_arguments(parser: ArgumentParser) -> None:
    options.add_runs(parser)
    options.add_qrels(parser)
    options.add_suite(parser)
    options.add_measures(parser)
    options.add_significance(parser)
    options.add_content(parser)
    options.add_table(parser)
    parser.add_argument(
        "-m",
        "--method",
        action="append",
        dest="methods",
        metavar="METHOD",
        help="default: six methods, rrf first; repeatable",
    )
    parser.add_argument(
        "--tune",
        action="append",
        default=[],
        metavar="METHOD",
        help="also this method, tuned in each fold; repeatable",
    )
    parser.add_argument(
        "--baseline", help="a method, or a run's name or path (default: the first method)"
    )
    parser.add_argument("--no-fusion", action="store_true", help="compare the runs alone")
    parser.add_argument(
        "--max-drop",
        type=float,
        metavar="D",
        help="exit with 1 if a measure falls more than this below the baseline",
    )
    parser.add_argument("--folds", type=int, default=5, help="default: 5")
    parser.add_argument(
        "--depth", type=int, help="of every row (default: what most runs reach, up to 1000)"
    )
    options.add_plot(parser, "each topic's difference from the baseline")


def run(arguments: Namespace) -> int:
    output.check_plot(arguments)
    comparison = compare(
        **given.judged_runs(arguments),
        methods=arguments.methods,
        measures=arguments.measures,
        tune=arguments.tune,
        baseline=arguments.baseline,
        fuse=not arguments.no_fusion,
        max_drop=arguments.max_drop,
        folds=arguments.folds,
        depth="auto" if arguments.depth is None else arguments.depth,
        index=arguments.index,
        vectors=given.vectors(arguments),
        **given.significance(arguments),
        **given.filter_options(arguments),
    )
    output.print_report(comparison, arguments)
    if arguments.plot is not None:
        comparison.plot(arguments.plot)
    # The other formats show these under the table.
    if arguments.format in ("tsv", "json", "latex"):
        for text in (*comparison.unjudged_notes, *comparison.regression_notes):
            note(text)
    return _REGRESSION if comparison.regressed else 0
