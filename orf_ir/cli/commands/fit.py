"""Learn or tune a method, and save it as a model."""

from argparse import ArgumentParser, Namespace

from orf_ir.api.fitting import fit
from orf_ir.cli import given, options, output
from orf_ir.messages import count, note

EXAMPLES = (
    "fit runs/ --qrels qrels.txt -o model.json",
    "fit --suite beir/* -m convex -M nDCG@10 -o model.json",
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_runs(parser)
    options.add_qrels(parser)
    options.add_suite(parser)
    options.add_content(parser)
    parser.add_argument("-m", "--method", default="oiq_learned", help="default: oiq_learned")
    parser.add_argument(
        "-M",
        "--measure",
        default="AP",
        help="to tune for; its rel says what is relevant (default: AP)",
    )
    options.add_output(parser, "the model, as JSON", required=True)


def run(arguments: Namespace) -> None:
    output.protect_inputs(arguments.output, arguments)
    model = fit(
        **given.judged_runs(arguments),
        method=arguments.method,
        measure=arguments.measure,
        index=arguments.index,
        vectors=given.vectors(arguments),
        **given.filter_options(arguments),
    )
    model.save(arguments.output)
    runs = count(len(model.runs), "run")
    note(f"saved {model.name} for {runs}; measure it on topics that it has not seen")
