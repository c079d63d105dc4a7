"""The DataFrame API, warm, against ranx, PyFLAGR and NumPy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import orf_ir
from orf_ir.fusion.registry import RANX_NAMES, all_methods
from scripts.common.collections import data_folder
from scripts.speed.live import one_query
from scripts.speed.timing import Row, process, seconds, side_by_side
from scripts.speed.workloads import SCRATCH, synthetic, unpacked

# What ranx is asked for, where it has the method. Its voting methods take minutes, and are timed on a few topics.
RANX_CALLS: dict[str, tuple[str, dict[str, Any]]] = {
    **{ours: (theirs, {}) for theirs, ours in reversed(RANX_NAMES.items())},
    **{name: (name, {}) for name in ("rrf", "isr", "log_isr", "logn_isr")},
    "condorcet": ("condorcet", {}),
    "combgmnz": ("gmnz", {"gamma": 0.5}),
    "rbc": ("rbc", {"phi": 0.95}),
}
RANK_BASED = {"rrf", "rbc", "isr", "log_isr", "logn_isr", "bordafuse", "condorcet"}
VOTING = ["borda", "condorcet"]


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
        theirs, params = RANX_CALLS.get(method, (method, {}))
        norm = None if theirs in RANK_BASED else "min-max"
        ours, peer = side_by_side(
            partial(orf_ir.fuse, runs, method),
            partial(ranx.fuse, loaded, norm, theirs, params),
            repeats=repeats,
        )
        yield f"orf_ir.fuse, {method}, {name}", ours, "ranx", peer


def against_pyflagr(runs: dict[str, pd.DataFrame]) -> Row:
    from pyflagr.Majoritarian import CopelandWinners

    rows = (
        pd.concat(runs, names=["run"])
        .reset_index()
        .assign(rank=lambda rows: rows["rank"] + 1, set="robust")
    )
    rows[["qid", "run", "docno", "rank", "score", "set"]].to_csv(
        SCRATCH / "flagr.csv", index=False, header=False
    )
    peer = partial(
        CopelandWinners().aggregate, input_file=str(SCRATCH / "flagr.csv"), out_dir=str(SCRATCH)
    )
    ours, theirs = side_by_side(partial(orf_ir.fuse, runs, "copeland"), peer, repeats=1)
    return (
        f"orf_ir.fuse, copeland, {rows['qid'].nunique()} topics of Robust03",
        ours,
        "PyFLAGR",
        theirs,
    )


def leaderboards() -> Iterator[Row]:
    import ranx

    runs, folder = (
        frames(unpacked("trec-dl19-official")),
        data_folder() / "runs" / "trec-dl19-official",
    )
    qrels = orf_ir.read_qrels(folder / "qrels.txt")
    loaded = [ranx.Run(as_dicts(frame), name) for name, frame in runs.items()]
    judged = ranx.Qrels(as_dicts(qrels.rename(columns={"label": "score"})))
    for test, theirs in (("t", "student"), ("randomisation", "fisher"), ("tukey", "tukey")):
        peer = partial(
            ranx.compare, judged, loaded, ["map", "ndcg@10"], theirs, n_permutations=1000
        )
        board = partial(orf_ir.leaderboard, runs, qrels, test=test, permutations=1000)
        ours, theirs = side_by_side(lambda board=board: board().pairs, peer, repeats=3)
        yield f"orf_ir.leaderboard, {test}, all pairs of DL19's 37 runs", ours, "ranx", theirs


def rows() -> Iterator[Row]:
    robust = frames(unpacked("trec-robust03"))
    yield from against_ranx("Robust03", robust, ["rrf", "rbc", "combsum", "combmnz"])
    yield from against_ranx("one topic of Robust03", first_topics(robust, 1), VOTING, repeats=1)
    yield from against_ranx("2 × 50 × 100", frames(synthetic(2, 50, 100)), ["rrf", "combsum"])
    yield against_pyflagr(first_topics(robust, 8))

    yield from leaderboards()
    items = np.random.default_rng(0).normal(size=(1_000_000, 2))
    ours, theirs = side_by_side(partial(orf_ir.oiq, items), partial(np.argsort, items[:, 0].copy()))
    yield "orf_ir.oiq, 1,000,000 × 2", ours, "numpy.argsort", theirs


def method_rows() -> Iterator[dict[str, str]]:
    """Every registered method through each interface, small and large, in milliseconds."""
    from scripts.speed.commands import ORF_IR, OUTPUT

    folder, (retrievers, topic) = unpacked("trec-robust03"), one_query()
    robust, qrels = (
        frames(folder),
        orf_ir.read_qrels(data_folder() / "runs" / "trec-robust03" / "qrels.txt"),
    )
    for name, kind in all_methods().items():
        large, small, option = name, orf_ir.Fusion(*retrievers, method=name), ["-m", name]
        if kind().needs_training:
            large, option = orf_ir.fit(robust, qrels, name), ["--model", SCRATCH / "model.json"]
            large.save(option[1])
            small.fit(topic, retrievers[0](topic)[:10].assign(label=1))
        times = {
            "Fusion, one query": side_by_side(partial(small, topic), repeats=50)[0],
            "orf_ir.fuse, Robust03": side_by_side(partial(orf_ir.fuse, robust, large), repeats=3)[
                0
            ],
            "orf-ir fuse, Robust03": seconds(
                process(ORF_IR, "fuse", folder, *option, "-o", OUTPUT)
            ),
        }
        yield {"method": name} | {
            key: f"{time * 1000:.{int(time < 0.1)}f}" for key, time in times.items()
        }
