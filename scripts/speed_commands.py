"""The command line, whole process and file to file. B is a process that only loads the same files with pandas."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from local_collection import data_folder
from timing import Row, process, seconds, side_by_side, usage
from workloads import SCRATCH, synthetic, unpacked

ORF_IR = Path(sys.executable).with_name("orf-ir")
OUTPUT = SCRATCH / "fused.trec"
LOAD = """
import pathlib, sys, pandas
for path in pathlib.Path(sys.argv[1]).iterdir():
    pandas.read_csv(path, sep=r"\\s+", header=None)
"""
EVALUATE = """
import pathlib, sys, ir_measures
evaluator = ir_measures.evaluator([ir_measures.AP, ir_measures.nDCG @ 10], ir_measures.read_trec_qrels(sys.argv[2]))
for path in pathlib.Path(sys.argv[1]).iterdir():
    print(evaluator.calc_aggregate(ir_measures.read_trec_run(str(path))))
"""
RERANK = """
import numpy, pandas, orf_ir, sys
frame = pandas.DataFrame(numpy.random.default_rng(0).normal(size=(100_000, 5)), columns=list("abcde"))
frame = frame.assign(qid="1", docno=frame.index)
reranker = orf_ir.OIQReranker(list("abcde"), estimator=sys.argv[1])
for _ in range(10):
    reranker(frame)
"""


def fuse(folder: Path, method: str) -> list[object]:
    return [ORF_IR, "fuse", folder, "-m", method, "-o", OUTPUT]


def load(folder: Path) -> Callable[[], object]:
    return process(sys.executable, "-c", LOAD, folder)


def against_loading(name: str, folder: Path, targets: dict[str, str]) -> Iterator[Row]:
    *ours, baseline = side_by_side(*(process(*fuse(folder, method)) for method in targets), load(folder))
    for (method, target), time in zip(targets.items(), ours, strict=True):
        yield f"fuse -m {method}, {name}", time, "B", baseline, target


def rows() -> Iterator[Row]:
    linear = {"rrf": "≤ 0.9; aim 0.45", "oiq_copula": "≤ 1.25"}
    robust, large = unpacked("trec-robust03"), synthetic(5, 2000, 1000)
    yield from against_loading("Robust03", robust, linear | dict.fromkeys(("oiq", "uir", "copeland"), "≤ 2"))
    yield from against_loading("5 × 2000 × 1000", large, linear)
    yield from against_loading("2 × 50 × 100", synthetic(2, 50, 100), dict.fromkeys(linear, ""))
    for method in ("uir", "copeland"):
        cold = process(*fuse(robust, method), NUMBA_CACHE_DIR=str(SCRATCH / f"cache-{method}"))
        yield f"fuse -m {method}, Robust03, first call ever", seconds(cold), "B", seconds(load(robust)), "under 10 s"

    for method in linear:
        folders = synthetic(3, 100_000, 10), synthetic(5, 200, 1000), large
        short, tenth, whole = side_by_side(*(process(*fuse(folder, method)) for folder in folders), repeats=3)
        yield f"fuse -m {method}, 3 × 100,000 × 10", short, "as many rows of 5 × 2000 × 1000", whole * 0.3, "≤ 3"
        yield f"fuse -m {method}, 5 × 2000 × 1000", whole, "a tenth of the queries", tenth, "≤ 11"

    runs, qrels = unpacked("trec-dl19-official"), data_folder() / "runs" / "trec-dl19-official" / "qrels.txt"
    ours, theirs = side_by_side(
        process(ORF_IR, "evaluate", runs, "--qrels", qrels), process(sys.executable, "-c", EVALUATE, runs, qrels)
    )
    yield "evaluate, 37 runs of DL19", ours, "a loop over ir_measures", theirs, "≤ 0.5"
    baseline = seconds(load(runs))
    for arguments, target in [
        (["compare", runs, "--qrels", qrels], "under 60 s"),
        (["fit", runs, "--qrels", qrels, "-o", SCRATCH / "model.json"], "seconds"),
        (["inspect", runs], ""),
        (["explain", runs, "--qid", "19335"], ""),
    ]:
        yield f"{arguments[0]}, 37 runs of DL19", seconds(process(ORF_IR, *arguments)), "B", baseline, target


def memory_rows() -> Iterator[Row]:
    covid = unpacked("trec-covid-r1")
    baseline = seconds(load(covid))
    for method in ("oiq", "uir", "copeland"):
        used = usage(*fuse(covid, method))
        yield f"fuse -m {method}, 48 TREC-COVID runs: {used}", used.seconds, "B", baseline, "≤ 1 GiB, both cores"
    joint, default = (usage(sys.executable, "-c", RERANK, estimator) for estimator in ("joint", "adaptive"))
    work = f"OIQReranker, 100,000 × 5, a process with 10 calls: joint {joint}; default {default}"
    yield work, joint.seconds, "the default", default.seconds, "≤ 1 GiB, both cores"
    for method in ("rrf", "oiq_copula"):
        tenth, whole = (usage(*fuse(synthetic(5, n_queries, 1000), method)) for n_queries in (2000, 20_000))
        work = f"fuse -m {method}, 5 × 20,000 × 1000: {whole}"
        yield work, whole.seconds, "a tenth of the queries", tenth.seconds, "≤ 11; ≤ 2 GiB"
