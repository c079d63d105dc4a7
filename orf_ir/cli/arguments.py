"""The command line's grammar. It imports nothing heavy, so that --help is instant."""

from argparse import ArgumentParser

from orf_ir import __version__


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="orf-ir", description="Fuse, evaluate and compare retrieval runs.")
    parser.add_argument("--version", action="version", version=f"orf-ir {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str, summary: str, *, runs: bool = True, qrels: bool = False, table: bool = True
    ) -> ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        if runs:
            sub.add_argument("runs", nargs="+", metavar="RUN_OR_FOLDER", help="run files, or folders of them")
            sub.add_argument(
                "--skip-bad-rows", action="store_true", help="drop unreadable rows of runs, and count them"
            )
        if qrels:
            sub.add_argument("--qrels", required=True, metavar="Q", help="a qrels file, or irds:NAME")
        if table:
            formats = ("table", "tsv", "json", "markdown", "latex")
            sub.add_argument("--format", choices=formats, default="table", help="default: table")
        return sub

    fuse = command("fuse", "fuse runs into one TREC run", table=False)
    _add_method(fuse)
    _add_depth(fuse)
    fuse.add_argument("--tag", help="the run's tag (default: the method's name)")
    fuse.add_argument("-o", "--output", metavar="FILE", help="default: standard output; .gz, .bz2 and .xz compress")

    evaluate = command("evaluate", "measure runs against qrels", qrels=True)
    _add_measures(evaluate)
    evaluate.add_argument("--per-query", action="store_true", help="a row for each run and query")

    compare = command("compare", "compare runs and fusion methods, with cross-validation and tests", qrels=True)
    compare.add_argument("-m", "--method", action="append", help="repeatable (default: a range of methods, rrf first)")
    compare.add_argument(
        "--tune", action="append", default=[], metavar="METHOD", help="also this method, tuned in each fold; repeatable"
    )
    _add_measures(compare)
    compare.add_argument("--baseline", metavar="NAME", help="a method or a run (default: the first method)")
    compare.add_argument("--folds", type=int, default=5, help="default: 5")
    compare.add_argument("--seed", type=int, default=0, help="for the folds and the randomisation test (default: 0)")
    _add_depth(compare)
    compare.add_argument("--plot", metavar="FILE", help="per-topic differences, as .png, .pdf or .svg")

    fit = command("fit", "train or tune a method, and save it as a model", qrels=True, table=False)
    fit.add_argument("-m", "--method", default="oiq_learned", help="default: oiq_learned")
    fit.add_argument(
        "-M", "--measure", default="AP", help="what to tune for; its rel sets what is relevant (default: AP)"
    )
    fit.add_argument("-o", "--output", required=True, metavar="FILE", help="the model, as JSON")

    inspect = command("inspect", "describe runs: their oddities, weights and near copies")
    inspect.add_argument("--plot", metavar="FILE", help="a clustered heat map, as .png, .pdf or .svg")

    explain = command("explain", "show why documents rank where they do")
    explain.add_argument("--qid", required=True, metavar="Q")
    explain.add_argument("--docno", metavar="D", help="show this document and those that dominate it")
    explain.add_argument("--top", type=int, default=10, help="documents to show (default: 10)")
    _add_method(explain)

    check = command("check", "check a file against the TREC submission rules", runs=False, table=False)
    check.add_argument("run", metavar="RUN")
    check.add_argument("--topics", metavar="FILE", help="topics or qrels: every id must be present, and no other")
    _add_depth(check)

    command("methods", "list the fusion methods", runs=False)
    return parser


def _add_method(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "-m",
        "--method",
        help="a name from 'orf-ir methods', or a call such as 'rrf(k=10, weights=[2, 1])' (default: oiq_copula)",
    )
    choice.add_argument("--model", metavar="FILE", help="a model from 'orf-ir fit'")


def _add_depth(parser: ArgumentParser) -> None:
    parser.add_argument("--depth", type=int, default=1000, help="the most documents for a query (default: 1000)")


def _add_measures(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-M", "--measure", action="append", help="any ir_measures measure; repeatable (default: AP and nDCG@10)"
    )
