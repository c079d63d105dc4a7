"""Fuse runs into one."""

from argparse import ArgumentParser, Namespace

from orf_ir.api.in_process import fuse_in_process
from orf_ir.cli import given, options, output
from orf_ir.io.cluster import connected
from orf_ir.io.filters import Filters
from orf_ir.io.runs.names import named_sources
from orf_ir.io.runs.writing import RunWriter
from orf_ir.parameters import depth_limit

EXAMPLES = (
    "fuse runs/ --tag mine -o mine.trec",
    "fuse bm25.trec dense.trec -m 'rrf(k=20, weights=[2, 1])' --depth 100",
    "fuse bm25.trec dense.trec --index terms/ --vectors vectors.npy --docnos docs.jsonl",
    "fuse bm25=new-a.trec dense=new-b.trec --model model.json",
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_runs(parser)
    options.add_method(parser)
    options.add_content(parser)
    parser.add_argument(
        "--depth", type=int, default=1000, help="the most documents for a query (default: 1000)"
    )
    parser.add_argument("--tag", help="the run's tag (default: the method's name)")
    options.add_scheduler(parser)
    options.add_output(
        parser,
        "TREC lines, or .json, .jsonl, .csv or .parquet; .gz compresses (default: standard output)",
    )


def run(arguments: Namespace) -> None:
    method = given.method(arguments)
    depth = depth_limit(arguments.depth)
    filters = Filters(**given.filter_options(arguments))
    tag = method.name if arguments.tag is None else arguments.tag
    writer = RunWriter.for_path(arguments.output, tag)
    with output.open_output(arguments) as stream, connected(arguments.scheduler):
        sources = named_sources(given.runs(arguments))
        index, vectors = arguments.index, given.vectors(arguments)
        if arguments.scheduler is None:
            batches = fuse_in_process(
                sources, method, depth, filters, index, vectors, writer.encode
            )
        else:
            from orf_ir.fusion.distributed import DistributedFusion

            fusion = DistributedFusion.checked(sources, method, depth, filters, index, vectors)
            batches = fusion.batches(writer.encode)
        writer.write(stream, batches)
