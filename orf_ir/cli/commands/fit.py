"""Weigh runs by qrels, by their documents or by both, and save the result as a model."""

from argparse import ArgumentParser, Namespace

from orf_ir.api.fitting import fit
from orf_ir.cli import given, options, output
from orf_ir.messages import InputError, count, note

EXAMPLES = (
    "fit runs/ --index terms/ -o model.json",
    "fit runs/ --qrels qrels.txt -o model.json",
    "fit --suite beir/* -m convex -M nDCG@10 -o model.json",
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_runs(parser)
    options.add_qrels(parser)
    options.add_suite(parser)
    options.add_content(parser)
    parser.add_argument(
        "-m",
        "--method",
        default="oiq_learned",
        help="default: oiq_learned, or with no qrels oiq_copula with weights",
    )
    parser.add_argument(
        "-M",
        "--measure",
        default="AP",
        help="what to tune for; its rel says what is relevant (default: AP)",
    )
    options.add_output(parser, "the model, as JSON", required=True)


def run(arguments: Namespace) -> None:
    sources = (arguments.qrels, arguments.index, arguments.vectors)
    has_evidence = any(source is not None for source in sources)
    if arguments.suite is None and not (arguments.runs and has_evidence):
        raise InputError("give runs with --qrels, --index or --vectors; or else give --suite")
    output.protect_inputs(arguments.output, arguments)
    model = fit(
        given.runs(arguments) or None,
        arguments.qrels,
        arguments.method,
        measure=arguments.measure,
        suite=arguments.suite,
        index=arguments.index,
        vectors=given.vectors(arguments),
        **given.filter_options(arguments),
    )
    model.save(arguments.output)

    saved = f"saved {model.name} for {count(len(model.runs), 'run')}"
    if arguments.qrels is not None or arguments.suite is not None:
        note(f"{saved}; measure it on topics that it has not seen")
    elif getattr(model.method, "weights", None):
        weights = zip(model.runs, model.method.weights, strict=True)  # type: ignore[attr-defined]
        note(f"{saved}, weighted " + ", ".join(f"{name} {weight:.2f}" for name, weight in weights))
    else:
        note(saved)
