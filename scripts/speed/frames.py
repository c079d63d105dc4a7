"""The DataFrame API, warm, against ranx, PyFLAGR and NumPy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import orf_ir
from orf_ir.fusion.registry import all_methods
from scripts.common.collections import data_folder
from scripts.speed.commands import ORF_IR, OUTPUT
from scripts.speed.live import one_query
from scripts.speed.timing import Row, process, seconds, side_by_side
from scripts.speed.workloads import SCRATCH, synthetic, unpacked

# For each of our methods, ranx's name, normalisation and parameters.
RANX_CALLS: dict[str, tuple[str, str | None, dict[str, float]]] = {
    "rrf": ("rrf", None, {}),
    "rbc": ("rbc", None, {"phi": 0.95}),
    "combsum": ("sum", "min-max", {}),
    "combmnz": ("mnz", "min-max", {}),
    "borda": ("bordafuse", None, {}),
    "condorcet": ("condorcet", None, {}),
}
RANX_TESTS = {"t": "student", "randomisation": "fisher", "tukey": "tukey"}


def frames(folder: Path) -> dict[str, pd.DataFrame]:
    return {path.name: orf_ir.read_run(path) for path in sorted(folder.iterdir())}


def first_topics(runs: dict[str, pd.DataFrame], number: int) -> dict[str, pd.DataFrame]:
    qids = next(iter(runs.values()))["qid"].unique()[:number]
    return {name: frame[frame["qid"].isin(qids)] for name, frame in runs.items()}


def as_dicts(frame: pd.DataFrame) -> dict[str, dict[str, float]]:
    return {
        qid: dict(zip(rows["docno"], rows["score"], strict=True))
        for qid, rows in frame.groupby("qid")
    }


def against_ranx(
    name: str, runs: dict[str, pd.DataFrame], methods: list[str], repeats: int = 3
) -> Iterator[Row]:
    import ranx

    loaded = [ranx.Run(as_dicts(frame)) for frame in runs.values()]
    for method in methods:
        their_name, norm, params = RANX_CALLS[method]
        ours, peer = side_by_side(
            partial(orf_ir.fuse, runs, method),
            partial(ranx.fuse, loaded, norm, their_name, params),
            repeats=repeats,
        )
        yield f"orf_ir.fuse, {method}, {name}", ours, "ranx", peer


def against_pyflagr(name: str, runs: dict[str, pd.DataFrame]) -> Row:
    from pyflagr.Majoritarian import CopelandWinners

    table = pd.concat(runs, names=["run"]).reset_index().assign(set="robust")
    table["rank"] += 1
    path = SCRATCH / "flagr.csv"
    table[["qid", "run", "docno", "rank", "score", "set"]].to_csv(path, index=False, header=False)
    peer = partial(CopelandWinners().aggregate, input_file=str(path), out_dir=str(SCRATCH))
    ours, theirs = side_by_side(partial(orf_ir.fuse, runs, "copeland"), peer, repeats=1)
    return f"orf_ir.fuse, copeland, {name}", ours, "PyFLAGR", theirs


def all_pairs(runs: dict[str, pd.DataFrame], qrels: pd.DataFrame, test: str) -> pd.DataFrame:
    return orf_ir.leaderboard(runs, qrels, test=test, permutations=1000).pairs


def leaderboards() -> Iterator[Row]:
    import ranx

    runs = frames(unpacked("trec-dl19-official"))
    qrels = orf_ir.read_qrels(data_folder() / "runs" / "trec-dl19-official" / "qrels.txt")
    loaded = [ranx.Run(as_dicts(frame), name) for name, frame in runs.items()]
    judged = ranx.Qrels(as_dicts(qrels.rename(columns={"label": "score"})))
    compare = partial(ranx.compare, judged, loaded, ["map", "ndcg@10"], n_permutations=1000)
    for test, their_name in RANX_TESTS.items():
        ours, theirs = side_by_side(
            partial(all_pairs, runs, qrels, test), partial(compare, their_name), repeats=1
        )
        yield f"orf_ir.leaderboard, {test}, all pairs of DL19's 37 runs", ours, "ranx", theirs


def rows() -> Iterator[Row]:
    robust = frames(unpacked("trec-robust03"))
    yield from against_ranx("Robust03", robust, ["rrf", "rbc", "combsum", "combmnz"])
    # ranx would take minutes for a vote on all the topics.
    one_topic = first_topics(robust, 1)
    yield from against_ranx("one topic of Robust03", one_topic, ["borda", "condorcet"], repeats=1)
    yield from against_ranx("2 × 50 × 100", frames(synthetic(2, 50, 100)), ["rrf", "combsum"])
    yield against_pyflagr("8 topics of Robust03", first_topics(robust, 8))

    yield from leaderboards()
    items = np.random.default_rng(0).normal(size=(1_000_000, 2))
    ours, theirs = side_by_side(partial(orf_ir.oiq, items), partial(np.argsort, items[:, 0].copy()))
    yield "orf_ir.oiq, 1,000,000 × 2", ours, "numpy.argsort", theirs


def method_rows() -> Iterator[dict[str, str]]:
    """Every registered method through each interface, small and large, in milliseconds."""
    folder = unpacked("trec-robust03")
    robust = frames(folder)
    qrels = orf_ir.read_qrels(data_folder() / "runs" / "trec-robust03" / "qrels.txt")
    retrievers, topic = one_query()
    for name, kind in all_methods().items():
        fusion = orf_ir.Fusion(*retrievers, method=name)
        method: str | orf_ir.Model = name
        options = ["-m", name]
        if kind().needs_training:
            fusion.fit(topic, retrievers[0](topic)[:10].assign(label=1))
            method = orf_ir.fit(robust, qrels, name)
            method.save(SCRATCH / "model.json")
            options = ["--model", str(SCRATCH / "model.json")]
        (as_transformer,) = side_by_side(partial(fusion, topic), repeats=50)
        (on_frames,) = side_by_side(partial(orf_ir.fuse, robust, method), repeats=3)
        as_command = seconds(process(ORF_IR, "fuse", folder, *options, "-o", OUTPUT))
        yield {
            "method": name,
            "Fusion, one query": f"{1000 * as_transformer:.1f}",
            "orf_ir.fuse, Robust03": f"{1000 * on_frames:.0f}",
            "orf-ir fuse, Robust03": f"{1000 * as_command:.0f}",
        }
