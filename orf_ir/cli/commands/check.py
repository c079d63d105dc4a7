"""Check files against TREC's submission rules."""

from argparse import ArgumentParser, Namespace

from orf_ir.api.files import breaches_by_file
from orf_ir.cli import given, output
from orf_ir.io import submission
from orf_ir.reports.tables import printable

EXAMPLES = (
    "check mine.trec --topics topics.xml",
    "check submissions/ --exclude earlier-qrels.txt",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="RUN_OR_FOLDER")
    parser.add_argument(
        "--topics", metavar="FILE", help="topics or qrels: every id must be present, and no other"
    )
    parser.add_argument(
        "--depth", type=int, default=1000, help="the most documents for a topic (default: 1000)"
    )
    parser.add_argument(
        "--exclude",
        action="append",
        metavar="FILE",
        help="qrels, or a list of docnos: none may be listed; repeatable",
    )
    parser.add_argument(
        "--drop-self", action="store_true", help="no topic may list a document with its own id"
    )
    parser.add_argument("--tag-pattern", metavar="REGEX", help="default: [A-Za-z0-9_.-]{1,25}")
    parser.add_argument("--docno-pattern", metavar="REGEX", help="default: any docno")


def run(arguments: Namespace) -> int:
    """Returns 1 if any file breaks a rule."""
    found = breaches_by_file(
        arguments.files,
        arguments.topics,
        arguments.depth,
        given.excluded(arguments),
        arguments.drop_self,
        arguments.tag_pattern or submission.TAG_PATTERN,
        arguments.docno_pattern,
    )
    lines = []
    for file, breaches in found.items():
        for text in submission.summarise(breaches):
            separator = ", " if text.startswith("line ") else ": "
            lines.append(f"{file}{separator}{text}")
        if not breaches:
            advice = "" if arguments.topics else " (give --topics to check the topics too)"
            lines.append(f"{file}: valid{advice}")
    output.print_text("".join(f"{printable(line)}\n" for line in lines))
    return 1 if any(found.values()) else 0
