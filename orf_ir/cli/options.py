"""Groups of options that several commands share. `given.py` reads their values."""

from argparse import ArgumentParser
from typing import get_args

from orf_ir.io.merging import MERGE_RULES
from orf_ir.type_aliases import Aggregate, Correction, Naming, Style, Test


def add_runs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "runs",
        nargs="*",
        metavar="RUN_OR_FOLDER",
        help="run files or folders; NAME=PATH names a run",
    )
    group = parser.add_argument_group("reading and filtering")
    group.add_argument(
        "--topics", metavar="FILE", help="only these topics: a file of topics, qrels or ids"
    )
    group.add_argument(
        "--exclude",
        action="append",
        metavar="FILE",
        help="drop these documents: qrels, or a list of docnos; repeatable",
    )
    group.add_argument(
        "--drop-self",
        action="store_true",
        help="drop a document whose id is its query's, as BEIR does",
    )
    group.add_argument(
        "--passages", metavar="SEP", help="ids are DOCUMENT SEP PASSAGE; turn them into documents"
    )
    group.add_argument(
        "--aggregate", choices=get_args(Aggregate), default="max", help="of passages (default: max)"
    )
    group.add_argument(
        "--variants", metavar="SEP", help="qids are TOPIC SEP VARIANT; take each variant as a run"
    )
    group.add_argument(
        "--skip-bad-rows", action="store_true", help="drop unreadable rows of runs, and count them"
    )


def add_qrels(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--qrels",
        action="append",
        metavar="Q",
        help="a qrels file, or irds:NAME; several are merged",
    )
    add_merge(parser)


def add_merge(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--merge",
        choices=MERGE_RULES,
        help="the rule for a document that the qrels label in different ways (default: an error)",
    )


def add_suite(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--suite",
        nargs="+",
        action="extend",
        metavar="FOLDER",
        help="collections, each with runs/ and qrels.txt",
    )


def add_measures(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-M",
        "--measure",
        dest="measures",
        metavar="MEASURE",
        nargs="+",
        action="extend",
        help="as ir_measures, trec_eval or ranx spell them (default: AP nDCG@10)",
    )


def add_significance(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("significance")
    group.add_argument(
        "--test", type=_british_spelling, choices=get_args(Test), default="t", help="default: t"
    )
    group.add_argument(
        "--correction",
        choices=get_args(Correction),
        help="default: holm, or max for the randomisation test",
    )
    group.add_argument("--alpha", type=float, default=0.05, help="default: 0.05")
    group.add_argument(
        "--permutations",
        type=int,
        metavar="N",
        help="default: 10,000, or more where the correction needs them",
    )
    group.add_argument("--seed", type=int, default=0, help="default: 0")


def _british_spelling(name: str) -> str:
    return name.replace("ization", "isation")


def add_method(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "-m",
        "--method",
        help="from 'orf-ir methods', or a call such as 'rrf(k=10)' (default: oiq_copula)",
    )
    choice.add_argument("--model", metavar="FILE", help="a model from 'orf-ir fit'")


def add_content(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("feedback from the documents")
    group.add_argument("--index", metavar="F", help="a folder from 'orf-ir index'")
    group.add_argument(
        "--vectors",
        metavar="F",
        help="a .npy matrix; ids with vectors in .npz, Parquet or JSON Lines; a stored folder",
    )
    group.add_argument(
        "--docnos",
        metavar="F",
        help="the ids of a .npy matrix's rows: a list of them, the documents, or their index",
    )
    group.add_argument(
        "--id-field", metavar="NAME", help="the column of --docnos that holds the ids"
    )


def add_table(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the table")
    group.add_argument("--format", choices=get_args(Style), default="table", help="default: table")
    group.add_argument("--digits", type=int, default=4, help="default: 4")
    group.add_argument(
        "--columns", nargs="+", action="extend", metavar="NAME", help="the columns to show, or all"
    )
    group.add_argument("--caption", metavar="TEXT")
    group.add_argument("--label", help="for LaTeX's \\ref")
    group.add_argument(
        "--names", choices=get_args(Naming), default="short", help="of runs (default: short)"
    )


def add_plot(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("--plot", metavar="FILE", help=f"draw {what}, as .png, .pdf or .svg")


def add_output(parser: ArgumentParser, what: str, *, required: bool = False) -> None:
    parser.add_argument("-o", "--output", required=required, metavar="FILE", help=what)


def add_scheduler(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run on the Dask cluster whose scheduler has this address",
    )
