"""One function for each command. Each imports only what it needs."""

import sys
from argparse import Namespace
from contextlib import nullcontext
from typing import Any

import orf_ir
from orf_ir.messages import count, note
from orf_ir.reports import tables
from orf_ir.trec.files import refuse_overwriting, replacing


def fuse(arguments: Namespace) -> None:
    from orf_ir.fusion.driver import check_depth
    from orf_ir.fusion.output import write_fused
    from orf_ir.trec.coverage import check_fusable
    from orf_ir.trec.runs import load_runs
    from orf_ir.trec.writing import check_tag

    method = _method(arguments)
    tag = check_tag(method.name if arguments.tag is None else arguments.tag)
    check_depth(arguments.depth)
    to_file = arguments.output not in (None, "-")
    if to_file:
        _protect_inputs(arguments.output, arguments)
    with replacing(arguments.output) if to_file else nullcontext(sys.stdout.buffer) as stream:
        runs = check_fusable(load_runs(arguments.runs, skip_bad_rows=arguments.skip_bad_rows))
        write_fused(stream, runs, method, arguments.depth, tag)


def evaluate(arguments: Namespace) -> None:
    from orf_ir.reports.evaluation import evaluate_runs

    evaluation = evaluate_runs(
        arguments.runs, arguments.qrels, arguments.measure, skip_bad_rows=arguments.skip_bad_rows
    )
    rows = evaluation.query_rows() if arguments.per_query else evaluation.overall_rows()
    if arguments.format != "json":
        print(tables.render(rows, arguments.format), end="")
        return
    nested: dict[str, Any] = {}
    for row in rows:
        run = nested.setdefault(row.pop("run"), {})
        run.update({row.pop("qid"): row} if arguments.per_query else row)
    print(tables.to_json(nested), end="")


def compare(arguments: Namespace) -> None:
    _check_plot(arguments)
    options = {
        name: getattr(arguments, name) for name in ("tune", "baseline", "folds", "seed", "depth", "skip_bad_rows")
    }
    _show(orf_ir.compare(arguments.runs, arguments.qrels, arguments.method, arguments.measure, **options), arguments)


def fit(arguments: Namespace) -> None:
    _protect_inputs(arguments.output, arguments)
    options = {"measure": arguments.measure, "skip_bad_rows": arguments.skip_bad_rows}
    model = orf_ir.fit(arguments.runs, arguments.qrels, arguments.method, **options)
    model.save(arguments.output)
    note(f"saved {model.name} for {count(len(model.runs), 'run')}; measure it on topics that it has not seen")


def inspect(arguments: Namespace) -> None:
    _check_plot(arguments)
    _show(orf_ir.inspect(arguments.runs, skip_bad_rows=arguments.skip_bad_rows), arguments)


def explain(arguments: Namespace) -> None:
    options = {"top": arguments.top, "skip_bad_rows": arguments.skip_bad_rows}
    _show(orf_ir.explain(arguments.runs, arguments.qid, arguments.docno, _method(arguments), **options), arguments)


def check(arguments: Namespace) -> int:
    breaches = orf_ir.check(arguments.run, arguments.topics, arguments.depth)
    for line, _, message in breaches:
        print(tables.printable(f"{arguments.run}{f', line {line}' if line else ''}: {message}"))
    if not breaches:
        print(f"{arguments.run}: valid" + ("" if arguments.topics else " (give --topics to check the topics too)"))
    return 1 if breaches else 0


def methods(arguments: Namespace) -> None:
    from orf_ir.fusion.registry import describe_methods

    if arguments.format != "table":
        print(tables.render(describe_methods(), arguments.format), end="")
        return
    for row in describe_methods():
        print(f"{row['method']:<11} {row['score']}")
        details = [row["parameters"] and f"parameters: {row['parameters']}", row["needs fit"] and "needs `orf-ir fit`"]
        if any(details):
            print(" " * 11, "; ".join(filter(None, details)))


def _method(arguments: Namespace) -> Any:
    from orf_ir.fusion.registry import DEFAULT_METHOD, as_method

    if arguments.model is not None:
        return orf_ir.load_model(arguments.model)
    return as_method(DEFAULT_METHOD if arguments.method is None else arguments.method)


def _protect_inputs(output: str, arguments: Namespace) -> None:
    others = (getattr(arguments, name, None) for name in ("qrels", "model"))
    refuse_overwriting(output, [*arguments.runs, *filter(None, others)])


def _check_plot(arguments: Namespace) -> None:
    if arguments.plot is not None:
        from orf_ir.reports.plots import plot_format

        plot_format(arguments.plot)
        _protect_inputs(arguments.plot, arguments)


def _show(result: Any, arguments: Namespace) -> None:
    print(result.render(arguments.format), end="")
    if getattr(arguments, "plot", None):
        result.plot(arguments.plot)
