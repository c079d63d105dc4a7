"""The command line's grammar, put together from the modules in `commands`."""

import os
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module

from orf_ir import __version__
from orf_ir.messages import InputError, note

# In the order of the help. Each module has a summary as its docstring, `EXAMPLES`,
# `add_arguments` and `run`.
COMMANDS = (
    "fuse",
    "evaluate",
    "compare",
    "leaderboard",
    "fit",
    "pool",
    "estimate",
    "agreement",
    "index",
    "inspect",
    "explain",
    "check",
    "methods",
)
EXAMPLES = (
    "fuse runs/ -o fused.trec",
    "evaluate fused.trec runs/ --qrels qrels.txt -M AP nDCG@10",
    "compare runs/ --qrels qrels.txt --format latex",
    "fuse --help",
)


def parse(argv: Sequence[str] | None) -> Namespace:
    """The arguments of one command. Their `run` is the function that carries it out."""
    words = sys.argv[1:] if argv is None else argv
    # Importing the other commands too would add about a tenth to a short command's time.
    chosen = [word for word in words[:1] if word in COMMANDS]
    parser = build_parser(chosen or COMMANDS)
    arguments, left_over = parser.parse_known_args(words)
    takes_runs = hasattr(arguments, "runs")
    if left_over and (not takes_runs or any(word.startswith("-") for word in left_over)):
        parser.error(f"unrecognized arguments: {' '.join(left_over)}")
    if takes_runs:
        _move_runs_out_of_measures(arguments)
        # Runs may come after options too.
        arguments.runs += left_over
    return arguments


def build_parser(commands: Sequence[str]) -> ArgumentParser:
    parser = ArgumentParser(
        prog="orf-ir",
        description="Fuse, evaluate and compare retrieval runs.",
        epilog=_epilog(EXAMPLES),
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"orf-ir {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in commands:
        command = import_module(f"orf_ir.cli.commands.{name}")
        subparser = subparsers.add_parser(
            name,
            help=command.__doc__,
            description=command.__doc__,
            epilog=_epilog(command.EXAMPLES),
            formatter_class=RawDescriptionHelpFormatter,
        )
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def _epilog(examples: Sequence[str]) -> str:
    lines = [f"  orf-ir {example}" for example in examples]
    return "\n".join(["examples:", *lines])


def _move_runs_out_of_measures(arguments: Namespace) -> None:
    """-M takes several words, so argparse also gives it the runs that follow the measures."""
    words = getattr(arguments, "measures", None)
    if not words:
        return
    first, *others = words
    runs = [word for word in others if _names_a_run(word)]
    arguments.runs += runs
    arguments.measures = [first, *(word for word in others if word not in runs)]


def _names_a_run(word: str) -> bool:
    if "/" in word:
        return True
    path = word.split("=")[-1]
    if not os.path.exists(path):  # noqa: PTH110 - Path raises on a very long word
        return False
    if not _is_measure(word):
        return True
    if path == word:
        note(f"{word} is taken to be a measure; write ./{word} for the file or folder")
    return False


def _is_measure(word: str) -> bool:
    from orf_ir.evaluation.measures import parse_measures

    try:
        parse_measures(word)
    except InputError:
        return False
    return True
