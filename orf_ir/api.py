"""The public functions."""

from collections.abc import Iterable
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
from orf_ir.ordering import rank_order
from orf_ir.reports.evaluation import evaluate_runs
from orf_ir.trec.coverage import check_fusable
from orf_ir.trec.files import FilePath, refuse_overwriting, replacing
from orf_ir.trec.qrels import load_qrels
from orf_ir.trec.runs import NAME_ATTRIBUTE, is_frame, is_path, load_runs, named_sources
from orf_ir.trec.store import RunSet
from orf_ir.trec.submission import Breach, find_breaches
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
        from orf_ir.trec.partitions import read_partitions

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
    query = pool.query
    order = rank_order(query, [-pool.ranks], lambda entries: pool.docnos_at(pool.document[entries]))
    return {
        "qid": take(pool.qids, query),
        "docno": pool.docnos_at(pool.document[order]),
        "score": -pool.scores if pool.distances[0] else pool.scores.copy(),
        "rank": pool.better,
    }


def evaluate(
    runs: Any, qrels: Any, measures: Any = None, *, per_query: bool = False, skip_bad_rows: bool = False
) -> pd.DataFrame:
    """A column for each measure (AP and nDCG@10 by default), indexed by run, or by run and qid."""
    evaluation = evaluate_runs(runs, qrels, measures, skip_bad_rows=skip_bad_rows)
    if per_query:
        return pd.DataFrame(evaluation.query_rows()).set_index(["run", "qid"])
    return pd.DataFrame(evaluation.overall_rows()).set_index("run")


def check(path: FilePath, topics: Any = None, depth: int = 1000) -> list[Breach]:
    """Each breach of the TREC submission rules as (line, rule, message); none if the file is valid.

    `topics` is a topics or qrels file, a frame with a qid column, or the ids themselves.
    """
    if topics is None:
        return find_breaches(path, None, depth)
    qids: Iterable[Any] = load_topics(topics) if is_path(topics) else topics["qid"] if is_frame(topics) else topics
    return find_breaches(path, dict.fromkeys(map(str, qids)), depth)
