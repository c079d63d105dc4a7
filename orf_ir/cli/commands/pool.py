"""Choose what to judge next; or with --qrels, audit a pool."""

from argparse import ArgumentParser, Namespace

from orf_ir.api.judging import audit_pool
from orf_ir.cli import given, options, output
from orf_ir.io.filters import Filters
from orf_ir.messages import InputError

EXAMPLES = (
    "pool runs/ --budget 300 --documents docs.jsonl --topics topics.tsv -o tasks.csv",
    "pool runs/ --budget 300 --exclude tasks.csv > to-judge.txt",
    "pool runs/ --depth 10 --qrels qrels.txt --teams teams.txt",
)
_CHOOSING_OPTIONS = ("budget", "goal", "documents", "fields", "id_field", "output")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_runs(parser)
    parser.add_argument(
        "--depth", type=int, metavar="K", help="each run's first K documents for each topic"
    )
    parser.add_argument("--budget", type=int, metavar="N", help="N documents in all")
    parser.add_argument(
        "--goal",
        choices=("compare", "relevant"),
        help="tell the runs apart (the default with --budget), or find relevant documents",
    )
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    options.add_output(
        parser, "a .jsonl, .csv or .tsv file, or 'qid docno' lines (default: standard output)"
    )

    tasks = parser.add_argument_group("tasks with the query and the text; these need --topics")
    tasks.add_argument(
        "--documents",
        action="append",
        metavar="D",
        help="a file, a folder or irds:NAME; repeatable",
    )
    tasks.add_argument(
        "--fields", nargs="+", metavar="NAME", help="the fields to show (default: title and text)"
    )
    tasks.add_argument("--id-field", metavar="NAME", help="the field of ids, if it is unusual")

    audit = parser.add_argument_group("the audit")
    audit.add_argument(
        "--qrels",
        action="append",
        metavar="Q",
        help="report unique relevant documents, and leave each team out; repeatable",
    )
    audit.add_argument(
        "--teams", metavar="FILE", help="'run team' lines (default: each run is a team)"
    )
    audit.add_argument("-M", "--measure", default="AP", help="what ranks the runs (default: AP)")
    options.add_merge(parser)
    options.add_table(parser)


def run(arguments: Namespace) -> None:
    if arguments.qrels is None:
        _write_pool(arguments)
    else:
        _print_audit(arguments)


def _write_pool(arguments: Namespace) -> None:
    from orf_ir.evaluation.tasks import pool_columns
    from orf_ir.io.task_files import protect_labels, task_bytes, task_format

    if arguments.teams is not None or arguments.format != "table":
        raise InputError(
            "--teams and --format belong to the audit of a pool, which needs --qrels;"
            " a pool's format follows the ending of -o"
        )
    file_format = task_format(arguments.output, with_texts=arguments.documents is not None)
    with output.open_output(arguments) as stream:
        protect_labels(arguments.output)
        columns = pool_columns(
            given.runs(arguments),
            Filters(**given.filter_options(arguments)),
            depth=arguments.depth,
            budget=arguments.budget,
            goal=arguments.goal,
            seed=arguments.seed,
            documents=arguments.documents,
            fields=arguments.fields,
            id_field=arguments.id_field,
        )
        stream.write(task_bytes(columns, file_format))


def _print_audit(arguments: Namespace) -> None:
    for option in _CHOOSING_OPTIONS:
        if getattr(arguments, option) is not None:
            flag = "-o" if option == "output" else f"--{option.replace('_', '-')}"
            raise InputError(
                f"{flag} is for choosing documents, but --qrels prints an audit to standard output;"
                " to choose what is not judged yet, give the qrels as --exclude"
            )
    if arguments.depth is None:
        raise InputError("--qrels audits a pool, so give the --depth to which the runs were pooled")
    audit = audit_pool(
        given.runs(arguments),
        arguments.qrels,
        arguments.depth,
        teams=arguments.teams,
        measure=arguments.measure,
        **given.filter_options(arguments),
    )
    output.print_report(audit, arguments)
