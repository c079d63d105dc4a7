"""Reading, fusing and writing runs as DataFrames."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from orf_ir.arrays import Floats, take
from orf_ir.fusion.driver import check_depth, over_pools
from orf_ir.fusion.method import Method
from orf_ir.fusion.output import frame_of, fused_frame, joined, write_fused
from orf_ir.fusion.pool import Pool
from orf_ir.fusion.registry import DEFAULT_METHOD, as_method
from orf_ir.messages import InputError
from orf_ir.ranking import rank_order
from orf_ir.trec.coverage import check_fusable
from orf_ir.trec.files import FilePath, refuse_overwriting, replacing
from orf_ir.trec.loading import load_runs
from orf_ir.trec.qrels import load_qrels
from orf_ir.trec.run import RunSet
from orf_ir.trec.sources import NAME_ATTRIBUTE, is_path, named_sources
from orf_ir.trec.topics import load_topics


def fuse(
    runs: Any, method: str | Method = DEFAULT_METHOD, depth: int | None = 1000, *, skip_bad_rows: bool = False
) -> Any:
    """Fuse runs into a frame of qid, docno, score, rank (from 0) and raw_score, the method's own value.

    `runs` is a list of DataFrames, {qid: {docno: score}} dicts or paths, a {name: run} dict, or a folder.
    Dask DataFrames give a Dask DataFrame. `depth=None` keeps every document.
    """
    method = as_method(method)
    check_depth(depth)
    sources = named_sources(runs)
    if any(hasattr(source, "__dask_graph__") for source in sources.values()):
        from orf_ir.fusion.distributed import fuse_partitions

        return fuse_partitions(sources, method, depth, skip_bad_rows)
    return fused_frame(check_fusable(load_runs(sources, skip_bad_rows=skip_bad_rows)), method, depth)


def read_run(path: Any, *, skip_bad_rows: bool = False, dask: bool = False) -> Any:
    """A run as a frame of qid, docno, score and rank (from 0), best first. Tied rows share a rank.

    With `dask=True`, a Dask DataFrame of the file's rows as they stand.
    """
    if dask:
        from orf_ir.trec.distributed import read_partitions

        return read_partitions(path, skip_bad_rows)
    runs = _one_run(path, skip_bad_rows)
    if not len(runs.qids):
        raise InputError("the run holds no rows")
    frame = frame_of(joined(over_pools(runs, _listed_columns, "ordering")))
    if is_path(path):
        frame.attrs[NAME_ATTRIBUTE] = runs.names[0]
    return frame


def read_qrels(source: Any) -> pd.DataFrame:
    """Qrels from a file or from "irds:NAME", as a frame of qid, docno and label."""
    rows = [(qid, docno, label) for qid, labels in load_qrels(source).items() for docno, label in labels.items()]
    return pd.DataFrame(rows, columns=["qid", "docno", "label"])


def read_topics(path: FilePath) -> pd.DataFrame:
    """Topics as a frame of qid and query."""
    return pd.DataFrame(load_topics(path).items(), columns=["qid", "query"])


def write_run(run: Any, path: FilePath, tag: str = "orf_ir", *, depth: int | None = None) -> None:
    """Write a run in TREC format, with scores that make every evaluator see its order."""
    if is_path(run):
        refuse_overwriting(path, [run])
    runs = check_fusable(_one_run(run))
    if not len(runs.qids):
        raise InputError("the run holds no rows")
    with replacing(path) as stream:
        write_fused(stream, runs, _Unchanged(), depth, tag)


@dataclass(frozen=True)
class _Unchanged(Method):
    def score(self, pool: Pool) -> Floats:
        return pool.dense(pool.scores, 0.0)[0]

    def tie_break(self, pool: Pool) -> Floats:
        return pool.dense(-pool.ranks, 0.0)[0]


def _one_run(source: Any, skip_bad_rows: bool = False) -> RunSet:
    runs = load_runs([source], skip_bad_rows=skip_bad_rows)
    if len(runs.runs) > 1:
        raise InputError(f"{source} is a folder of runs; give one of its files")
    return runs


def _listed_columns(pool: Pool) -> dict[str, Any]:
    query = pool.sample
    order = rank_order(query, [-pool.ranks], lambda entries: pool.docnos_at(pool.item[entries]))
    return {
        "qid": take(pool.qids, query),
        "docno": pool.docnos_at(pool.item[order]),
        "score": -pool.scores if pool.distances[0] else pool.scores.copy(),
        "rank": pool.better,
    }
