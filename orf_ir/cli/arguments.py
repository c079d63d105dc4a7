"""The command line's grammar. It imports nothing heavy, so that --help is instant."""

import os
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from typing import Any, get_args

from orf_ir import __version__
from orf_ir.type_aliases import Aggregate, Correction, Naming, Picture, Style, Test

_EXAMPLES = {
    "": (
        "fuse runs/ -o fused.trec",
        "evaluate fused.trec runs/ --qrels qrels.txt -M AP nDCG@10",
        "compare runs/ --qrels qrels.txt --format latex",
        "fuse --help",
    ),
    "fuse": (
        "fuse runs/ --tag mine -o mine.trec",
        "fuse bm25.trec dense.trec -m 'rrf(k=20, weights=[2, 1])' --depth 100",
        "fuse bm25.trec dense.trec --index terms/ --vectors vectors.npy --docnos docs.jsonl",
        "fuse bm25=new-a.trec dense=new-b.trec --model model.json",
    ),
    "evaluate": (
        "evaluate runs/ --qrels qrels.txt -M 'AP(rel=2)' nDCG@10",
        "evaluate run.trec --qrels round1.txt --qrels round2.txt --per-query",
        "evaluate --suite beir/* -M nDCG@10 --drop-self",
    ),
    "compare": (
        "compare runs/ --qrels qrels.txt -m rrf -m oiq_copula --tune convex",
        "compare runs/ --qrels qrels.txt --baseline runs/bm25.trec --format latex --label tab:main",
    ),
    "leaderboard": (
        "leaderboard runs/ --qrels qrels.txt -M nDCG@10 --test randomisation",
        "leaderboard runs/ --qrels qrels.txt --plot pairs.pdf --plot-kind pairs",
    ),
    "fit": ("fit runs/ --qrels qrels.txt -o model.json", "fit --suite beir/* -m convex -M nDCG@10 -o model.json"),
    "pool": (
        "pool runs/ --budget 300 > to-judge.txt",
        "pool runs/ --depth 10 --exclude qrels.txt",
        "pool runs/ --depth 10 --qrels qrels.txt --teams teams.txt",
    ),
    "index": ("index docs.jsonl.gz -o terms/", "index corpus/ --fields title=3 text --language de -o terms/"),
    "inspect": ("inspect runs/ --plot likeness.png",),
    "explain": ("explain runs/ --qid 301", "explain runs/ --qid 301 --docno FT911-3 -m rrf"),
    "check": ("check mine.trec --topics topics.xml", "check submissions/ --exclude earlier-qrels.txt"),
    "methods": ("methods", "methods --format markdown"),
}


def _layout(command: str) -> dict[str, Any]:
    lines = "".join(f"\n  orf-ir {example}" for example in _EXAMPLES[command])
    return {"epilog": f"examples:{lines}", "formatter_class": RawDescriptionHelpFormatter}


def parse(argv: Sequence[str] | None) -> Namespace:
    argv = sys.argv[1:] if argv is None else argv
    parser = build_parser(next((word for word in argv if word in _EXAMPLES), ""))
    arguments, rest = parser.parse_known_args(argv)
    # Runs may come after options too, even after -M, which takes several words.
    if hasattr(arguments, "runs") and not any(word.startswith("-") for word in rest):
        listed = getattr(arguments, "measures", None) or []
        files = [word for word in listed[1:] if "/" in word or os.path.exists(word.split("=")[-1])]  # noqa: PTH110
        arguments.runs += [*files, *rest]
        listed[1:] = [word for word in listed[1:] if word not in files]
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments


def build_parser(chosen: str) -> ArgumentParser:
    """Only the chosen command gets the shared options, since argparse is slow to add them."""
    parser = ArgumentParser(prog="orf-ir", description="Fuse, evaluate and compare retrieval runs.", **_layout(""))
    parser.add_argument("--version", action="version", version=f"orf-ir {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *groups: Any) -> ArgumentParser:
        sub = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", **_layout(name)
        )
        for add in groups if name == chosen else ():
            add(sub)
        return sub

    fuse = command("fuse", "fuse runs into one", _runs, _method, _content)
    fuse.add_argument("--depth", type=int, default=1000, help="the most documents for a query (default: 1000)")
    fuse.add_argument("--tag", help="the run's tag (default: the method's name)")
    _output(fuse, "TREC lines, or .json, .jsonl, .csv or .parquet; .gz compresses (default: standard output)")

    evaluate = command("evaluate", "measure runs against qrels", _runs, _qrels, _measures, _table)
    evaluate.add_argument("--per-query", action="store_true", help="a row for each run and query, then the mean")

    compare = command(
        "compare", "compare runs and their fusions, cross-validated", _runs, _qrels, _measures, _tests, _content, _table
    )
    _repeatable(compare, "-m", "--method", dest="methods", metavar="METHOD", help="default: six methods, rrf first")
    _repeatable(compare, "--tune", default=[], metavar="METHOD", help="also this method, tuned in each fold")
    compare.add_argument("--baseline", help="a method, or a run's name or path (default: the first method)")
    compare.add_argument("--folds", type=int, default=5, help="default: 5")
    compare.add_argument("--depth", type=int, help="of every row (default: the longest input list, up to 1000)")
    _plot(compare, "each topic's difference from the baseline")

    board = command("leaderboard", "sort runs, and test every pair", _runs, _qrels, _measures, _tests, _table)
    _plot(board, "the first measure")
    board.add_argument("--plot-kind", choices=get_args(Picture), default="intervals", help="default: intervals")

    fit = command("fit", "learn or tune a method, and save it as a model", _runs, _qrels, _content)
    fit.add_argument("-m", "--method", default="oiq_learned", help="default: oiq_learned")
    fit.add_argument("-M", "--measure", default="AP", help="to tune for; its rel says what is relevant (default: AP)")
    _output(fit, "the model, as JSON", required=True)

    pool = command("pool", "choose what to judge next; or with --qrels, audit a pool", _runs, _table)
    pool.add_argument("--depth", type=int, metavar="K", help="each run's first K documents for each topic")
    pool.add_argument("--budget", type=int, metavar="N", help="N documents in all")
    _output(pool, "'qid docno' lines (default: standard output)")
    _repeatable(pool, "--qrels", metavar="Q", help="report unique relevant documents, and leave each team out")
    pool.add_argument("--teams", metavar="FILE", help="'run team' lines (default: each run is a team)")
    pool.add_argument("-M", "--measure", default="AP", help="what ranks the runs in the audit (default: AP)")

    index = command("index", "build a term index of documents")
    index.add_argument("documents", nargs="+", metavar="DOCUMENTS", help="JSON Lines, TSV, CSV, a folder, or irds:NAME")
    index.add_argument("-o", "--output", required=True, metavar="FOLDER")
    index.add_argument("--fields", nargs="+", metavar="NAME[=WEIGHT]", help="default: the title and the text")
    index.add_argument("--language", default="english", help="a name, a code such as de, or none (default: english)")
    index.add_argument("--stopwords", metavar="FILE", help="one word on each line, or none (default: the language's)")
    index.add_argument("--overwrite", action="store_true", help="replace a term index that is there")

    _plot(command("inspect", "describe runs: their oddities and near copies", _runs, _table), "a clustered heat map")

    explain = command("explain", "show why documents rank where they do", _runs, _method, _content, _table)
    explain.add_argument("--qid", required=True, metavar="Q")
    explain.add_argument("--docno", metavar="D", help="show this document and those that dominate it")
    explain.add_argument("--top", type=int, default=10, help="documents to show (default: 10)")

    check = command("check", "check files against TREC's submission rules")
    check.add_argument("files", nargs="+", metavar="RUN_OR_FOLDER")
    check.add_argument("--topics", metavar="FILE", help="topics or qrels: every id must be present, and no other")
    check.add_argument("--depth", type=int, default=1000, help="the most documents for a topic (default: 1000)")
    _repeatable(check, "--exclude", metavar="FILE", help="qrels, or a list of docnos: none may be listed")
    check.add_argument("--drop-self", action="store_true", help="no topic may list a document with its own id")
    check.add_argument("--tag-pattern", metavar="REGEX", help="default: [A-Za-z0-9_.-]{1,25}")
    check.add_argument("--docno-pattern", metavar="REGEX", help="default: any docno")

    command("methods", "list the fusion methods", _table)
    return parser


def _repeatable(parser: Any, *flags: str, help: str, **options: Any) -> None:
    parser.add_argument(*flags, action="append", help=f"{help}; repeatable", **options)


def _runs(parser: ArgumentParser) -> None:
    parser.add_argument("runs", nargs="*", metavar="RUN_OR_FOLDER", help="run files or folders; NAME=PATH names a run")
    group = parser.add_argument_group("reading and filtering")
    group.add_argument("--topics", metavar="FILE", help="only these topics: a file of topics, qrels or ids")
    _repeatable(group, "--exclude", metavar="FILE", help="drop these documents: qrels, or a list of docnos")
    group.add_argument("--drop-self", action="store_true", help="drop a document whose id is its query's, as BEIR does")
    group.add_argument("--passages", metavar="SEP", help="ids are DOCUMENT SEP PASSAGE; turn them into documents")
    group.add_argument("--aggregate", choices=get_args(Aggregate), default="max", help="of passages (default: max)")
    group.add_argument("--variants", metavar="SEP", help="qids are TOPIC SEP VARIANT; take each variant as a run")
    group.add_argument("--skip-bad-rows", action="store_true", help="drop unreadable rows of runs, and count them")


def _qrels(parser: ArgumentParser) -> None:
    _repeatable(parser, "--qrels", metavar="Q", help="a qrels file, or irds:NAME; several are merged")
    parser.add_argument("--suite", nargs="+", action="extend", metavar="FOLDER", help="each with runs/ and qrels.txt")


def _measures(parser: ArgumentParser) -> None:
    options: dict[str, Any] = {"dest": "measures", "metavar": "MEASURE", "nargs": "+", "action": "extend"}
    parser.add_argument("-M", "--measure", **options, help="as ir_measures, trec_eval or ranx (default: AP nDCG@10)")


def _tests(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("significance")
    group.add_argument(
        "--test",
        type=lambda name: name.replace("ization", "isation"),
        choices=get_args(Test),
        default="t",
        help="default: t",
    )
    group.add_argument("--correction", choices=get_args(Correction), default="holm", help="default: holm")
    group.add_argument("--alpha", type=float, default=0.05, help="default: 0.05")
    group.add_argument("--permutations", type=int, metavar="N", help="default: 10,000, or more for many pairs")
    group.add_argument("--seed", type=int, default=0, help="default: 0")


def _method(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "-m", "--method", help="from 'orf-ir methods', or a call such as 'rrf(k=10)' (default: oiq_copula)"
    )
    choice.add_argument("--model", metavar="FILE", help="a model from 'orf-ir fit'")


def _content(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("feedback from the documents")
    group.add_argument("--index", metavar="F", help="a folder from 'orf-ir index'")
    group.add_argument(
        "--vectors", metavar="F", help="a .npy matrix, a .npz file, or a folder of vectors or a FlexIndex"
    )
    group.add_argument("--docnos", metavar="F", help="a .npy's rows: a list of docnos, the documents, or their index")


def _table(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the table")
    group.add_argument("--format", choices=get_args(Style), default="table", help="default: table")
    group.add_argument("--digits", type=int, default=4, help="default: 4")
    group.add_argument("--columns", nargs="+", action="extend", metavar="NAME", help="the columns to show, or all")
    group.add_argument("--caption", metavar="TEXT")
    group.add_argument("--label", help="for LaTeX's \\ref")
    group.add_argument("--names", choices=get_args(Naming), default="short", help="of runs (default: short)")


def _plot(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("--plot", metavar="FILE", help=f"draw {what}, as .png, .pdf or .svg")


def _output(parser: ArgumentParser, what: str, *, required: bool = False) -> None:
    parser.add_argument("-o", "--output", required=required, metavar="FILE", help=what)
