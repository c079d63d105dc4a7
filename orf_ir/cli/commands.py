"""One function for each command. Each imports only what it needs."""

import errno
import io
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import orf_ir
from orf_ir import api
from orf_ir.fusion.driver import fuse_runs
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import DEFAULT_METHOD, as_method, describe_methods
from orf_ir.messages import InputError, count, note
from orf_ir.parameters import depth_limit
from orf_ir.trec import submission
from orf_ir.trec.coverage import check_fusable
from orf_ir.trec.files import read_text, refuse_overwriting, replacing
from orf_ir.trec.filters import Excluded, Filters, Reading
from orf_ir.trec.runs import Named
from orf_ir.trec.suites import collections_of
from orf_ir.trec.writing import Writer

_TESTING = ("test", "correction", "alpha", "permutations", "seed")
_INPUTS = ("qrels", "model", "topics", "exclude", "teams", "index", "vectors", "docnos")


def fuse(arguments: Namespace) -> None:
    method, depth, filters = _method(arguments), depth_limit(arguments.depth), Filters(**_reading(arguments))
    writer = Writer.for_path(arguments.output, method.name if arguments.tag is None else arguments.tag)
    with _output(arguments) as stream:
        content, runs = api.content_of(**_content(arguments)), check_fusable(filters.runs(_runs(arguments) or []))
        writer.write(stream, fuse_runs(runs, api.reading_content(method, content, runs), depth, writer.encode))


def evaluate(arguments: Namespace) -> None:
    from orf_ir.reports.evaluation import evaluate_collections

    collections, filters = collections_of(**_judged(arguments)), Filters(**_reading(arguments))
    _show(evaluate_collections(collections, arguments.measures, filters, arguments.per_query), arguments)


def compare(arguments: Namespace) -> None:
    _check_plot(arguments)
    options = _picked(arguments, "methods", "measures", "tune", "baseline", "folds", *_TESTING) | _judged(arguments)
    options["depth"] = "auto" if arguments.depth is None else arguments.depth
    _show(api.compare(**options, **_content(arguments), **_reading(arguments)), arguments)


def leaderboard(arguments: Namespace) -> None:
    _check_plot(arguments)
    board = api.leaderboard(**_picked(arguments, "measures", *_TESTING), **_judged(arguments), **_reading(arguments))
    _show(board, arguments, kind=arguments.plot_kind, names=arguments.names)


def fit(arguments: Namespace) -> None:
    _protect_inputs(arguments.output, arguments)
    options = _picked(arguments, "method", "measure") | _judged(arguments)
    model = api.fit(**options, **_content(arguments), **_reading(arguments))
    model.save(arguments.output)
    note(f"saved {model.name} for {count(len(model.runs), 'run')}; measure it on topics that it has not seen")


def pool(arguments: Namespace) -> None:
    from orf_ir.reports.pooling import choose

    runs, reading = _runs(arguments) or [], _reading(arguments)
    if arguments.qrels is not None:
        if arguments.depth is None or arguments.budget is not None or arguments.output is not None:
            raise InputError("--qrels audits a pool of some --depth; to leave out what is judged, use --exclude")
        options = _picked(arguments, "qrels", "depth", "teams", "measure")
        return _show(api.audit_pool(runs, **options, **reading), arguments)
    if arguments.teams is not None or arguments.format != "table":
        raise InputError("--teams and --format belong to the audit of a pool; give --qrels too")
    with _output(arguments) as stream:
        qids, docnos = (ids.to_pylist() for ids in choose(runs, arguments.depth, arguments.budget, Filters(**reading)))
        gap = "\t" if any(" " in text for text in (*qids, *docnos)) else " "
        stream.write("".join(f"{qid}{gap}{docno}\n" for qid, docno in zip(qids, docnos, strict=True)).encode())
    return None


def index(arguments: Namespace) -> None:
    from orf_ir.text import storage
    from orf_ir.text.analysis import Snowball
    from orf_ir.text.counting import count_documents

    language, listed = None if arguments.language.lower() == "none" else arguments.language, arguments.stopwords
    stopwords = None if listed is None else [] if listed.lower() == "none" else read_text(listed).split()
    fields = arguments.fields and dict(map(_weighted_field, arguments.fields))
    counted = count_documents(arguments.documents, fields, Snowball.choose(language, stopwords))
    n_documents, _ = storage.save(counted, Path(arguments.output), arguments.overwrite)
    note(f"indexed the {' and '.join(counted.fields or ())} of {count(n_documents, 'document')}")


def inspect(arguments: Namespace) -> None:
    _check_plot(arguments)
    _show(api.inspect(_runs(arguments) or [], **_reading(arguments)), arguments)


def explain(arguments: Namespace) -> None:
    options = _picked(arguments, "qid", "docno", "top") | _content(arguments) | _reading(arguments)
    _show(api.explain(_runs(arguments) or [], method=_method(arguments), **options), arguments)


def check(arguments: Namespace) -> int:
    from orf_ir.reports.tables import printable

    rules = arguments.topics, arguments.depth, _excluded(arguments), arguments.drop_self
    patterns = arguments.tag_pattern or submission.TAG_PATTERN, arguments.docno_pattern
    found, lines = api.breaches_by_file(arguments.files, *rules, *patterns), []
    for file, breaches in found.items():
        lines += [
            f"{file}{', ' if text.startswith('line ') else ': '}{text}" for text in submission.summarise(breaches)
        ]
        if not breaches:
            lines.append(f"{file}: valid" + ("" if arguments.topics else " (give --topics to check the topics too)"))
    _print("".join(f"{printable(line)}\n" for line in lines))
    return int(any(found.values()))


def methods(arguments: Namespace) -> None:
    from orf_ir.reports.report import Records

    if arguments.format != "table" or arguments.columns:
        return _show(Records(describe_methods()), arguments)
    lines = []
    for row in describe_methods():
        lines.append(f"{row['method']:<14} {row['score']}\n")
        details = [row["parameters"] and f"parameters: {row['parameters']}", row["needs fit"] and "needs `orf-ir fit`"]
        if any(details):
            lines.append(f"{'':<14} {'; '.join(filter(None, details))}\n")
    return _print("".join(lines))


def _picked(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names}


def _run(word: str) -> Any:
    name, _, path = word.partition("=")
    return Named(name, path) if name and path and "/" not in name and not os.path.exists(word) else word  # noqa: PTH110


def _runs(arguments: Namespace) -> list[Any] | None:
    return list(map(_run, arguments.runs)) or None


def _judged(arguments: Namespace) -> dict[str, Any]:
    if arguments.suite is None and (not arguments.runs or arguments.qrels is None):
        raise InputError("give runs and --qrels, or else --suite")
    return {"runs": _runs(arguments), "qrels": arguments.qrels, "suite": arguments.suite}


def _excluded(arguments: Namespace) -> Excluded | None:
    return arguments.exclude and Excluded.of(
        [word if word.startswith("irds:") else Path(word) for word in arguments.exclude]
    )


def _reading(arguments: Namespace) -> dict[str, Any]:
    return _picked(arguments, *Reading.__annotations__) | {"exclude": _excluded(arguments)}


def _content(arguments: Namespace) -> dict[str, Any]:
    if arguments.docnos is None:
        return _picked(arguments, "index", "vectors")
    if arguments.vectors is None:
        raise InputError("--docnos names the rows of --vectors; give that too")
    return {"index": arguments.index, "vectors": orf_ir.Vectors(arguments.docnos, arguments.vectors)}


def _method(arguments: Namespace) -> Method:
    if arguments.model is not None:
        return orf_ir.load_model(arguments.model)
    return as_method(DEFAULT_METHOD if arguments.method is None else arguments.method)


def _weighted_field(word: str) -> tuple[str, float]:
    name, _, weight = word.partition("=")
    try:
        return name, float(weight or 1)
    except ValueError:
        raise InputError(f"a field is NAME or NAME=WEIGHT, not {word!r}") from None


def _protect_inputs(output: str, arguments: Namespace) -> None:
    inputs = [run.source if isinstance(run, Named) else run for run in _runs(arguments) or ()]
    for given in (getattr(arguments, name, None) or [] for name in _INPUTS):
        inputs += [given] if isinstance(given, str) else given
    for runs, qrels in (
        collections_of(None, None, arguments.suite).values() if getattr(arguments, "suite", None) else ()
    ):
        inputs += [qrels, *{path.parent for path in runs.values()}]
    refuse_overwriting(output, inputs)


def _check_plot(arguments: Namespace) -> None:
    if arguments.plot is not None:
        from orf_ir.reports.plots import plot_format

        plot_format(arguments.plot)
        _protect_inputs(arguments.plot, arguments)


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    """Always through a buffer of our own: under PYTHONUNBUFFERED a write may take only some of its bytes."""
    if sys.stdout is None:
        raise OSError(errno.EBADF, "standard output is closed")
    try:
        descriptor = sys.stdout.fileno()
    except io.UnsupportedOperation:
        yield sys.stdout.buffer
        return
    with open(descriptor, "wb", closefd=False) as stream:
        yield stream


def _output(arguments: Namespace) -> Any:
    if arguments.output in (None, "-"):
        return _standard_output()
    _protect_inputs(arguments.output, arguments)
    return replacing(arguments.output)


def _print(text: str) -> None:
    with _standard_output() as stream:
        stream.write(text.encode(errors="backslashreplace"))


def _show(report: Any, arguments: Namespace, **plotting: Any) -> None:
    _print(report.render(arguments.format, **_picked(arguments, "digits", "columns", "caption", "label", "names")))
    if getattr(arguments, "plot", None):
        report.plot(arguments.plot, **plotting)
