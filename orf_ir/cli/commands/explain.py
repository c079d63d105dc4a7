"""Show why documents rank where they do."""

from argparse import ArgumentParser, Namespace

from orf_ir.api.explaining import explain
from orf_ir.cli import given, options, output

EXAMPLES = (
    "explain runs/ --qid 301",
    "explain runs/ --qid 301 --docno FT911-3 -m rrf",
    "explain runs/ --qid 301 --index terms --qrels qrels.txt",
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_runs(parser)
    options.add_method(parser)
    options.add_qrels(parser)
    options.add_content(parser)
    options.add_table(parser)
    parser.add_argument("--qid", required=True, metavar="ID", help="the query to explain")
    parser.add_argument(
        "--docno", metavar="D", help="show this document and those that dominate it"
    )
    parser.add_argument("--top", type=int, default=10, help="documents to show (default: 10)")


def run(arguments: Namespace) -> None:
    explanation = explain(
        given.runs(arguments),
        arguments.qid,
        arguments.docno,
        given.method(arguments),
        top=arguments.top,
        qrels=arguments.qrels,
        index=arguments.index,
        vectors=given.vectors(arguments),
        **given.filter_options(arguments),
    )
    output.print_report(explanation, arguments)
