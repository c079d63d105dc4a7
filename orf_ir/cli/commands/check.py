"""Check files against TREC's submission rules."""

from argparse import ArgumentParser, Namespace

from orf_ir.cli import given, output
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
    """Print what is wrong with each file, and return 1 if anything is."""
    from orf_ir.io.submission import TAG_PATTERN, Rules, check_files, summarise

    rules = Rules.of(
        topics=arguments.topics,
        depth=arguments.depth,
        exclude=given.excluded(arguments),
        drop_self=arguments.drop_self,
        tag_pattern=arguments.tag_pattern or TAG_PATTERN,
        docno_pattern=arguments.docno_pattern,
    )
    found = check_files(arguments.files, rules)
    advice = "" if arguments.topics else " (give --topics to check the topics too)"
    lines: list[str] = []
    for file, breaches in found.items():
        lines += summarise(file, breaches) if breaches else [f"{file}: valid{advice}"]
    output.print_text("".join(f"{printable(line)}\n" for line in lines))
    return 1 if any(found.values()) else 0
