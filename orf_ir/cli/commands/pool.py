"""Choose what to judge next; or with --qrels, audit a pool."""

from argparse import ArgumentParser, Namespace

from orf_ir.api.judging import audit_pool
from orf_ir.cli import given, options, output
from orf_ir.io.filters import Filters
from orf_ir.messages import InputError

EXAMPLES = (
    "pool runs/ --budget 300 > to-judge.txt",
    "pool runs/ --depth 10 --exclude qrels.txt",
    "pool runs/ --depth 10 --qrels qrels.txt --teams teams.txt",
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_runs(parser)
    options.add_table(parser)
    parser.add_argument(
        "--depth", type=int, metavar="K", help="each run's first K documents for each topic"
    )
    parser.add_argument("--budget", type=int, metavar="N", help="N documents in all")
    options.add_output(parser, "'qid docno' lines (default: standard output)")
    parser.add_argument(
        "--qrels",
        action="append",
        metavar="Q",
        help="report unique relevant documents, and leave each team out; repeatable",
    )
    parser.add_argument(
        "--teams", metavar="FILE", help="'run team' lines (default: each run is a team)"
    )
    parser.add_argument(
        "-M", "--measure", default="AP", help="what ranks the runs in the audit (default: AP)"
    )


def run(arguments: Namespace) -> None:
    if arguments.qrels is None:
        _write_pool(arguments)
    else:
        _print_audit(arguments)


def _print_audit(arguments: Namespace) -> None:
    if arguments.depth is None or arguments.budget is not None or arguments.output is not None:
        raise InputError(
            "--qrels audits a pool of some --depth; to leave out what is judged, use --exclude"
        )
    audit = audit_pool(
        given.runs(arguments),
        arguments.qrels,
        arguments.depth,
        teams=arguments.teams,
        measure=arguments.measure,
        **given.filter_options(arguments),
    )
    output.print_report(audit, arguments)


def _write_pool(arguments: Namespace) -> None:
    from orf_ir.evaluation.pooling import choose

    if arguments.teams is not None or arguments.format != "table":
        raise InputError("--teams and --format belong to the audit of a pool; give --qrels too")
    filters = Filters(**given.filter_options(arguments))
    with output.open_output(arguments) as stream:
        chosen = choose(given.runs(arguments), arguments.depth, arguments.budget, filters)
        qids, docnos = (ids.to_pylist() for ids in chosen)
        gap = "\t" if any(" " in text for text in (*qids, *docnos)) else " "
        lines = [f"{qid}{gap}{docno}\n" for qid, docno in zip(qids, docnos, strict=True)]
        stream.write("".join(lines).encode())
