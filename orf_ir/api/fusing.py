"""Fusing stored runs and live hits."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from orf_ir.api.feedback import add_feedback, content_of
from orf_ir.fusion.driver import fuse_runs
from orf_ir.fusion.live import fuse_hits
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import as_method
from orf_ir.io.filters import Filters, Reading
from orf_ir.io.runs.coverage import check_fusable
from orf_ir.io.runs.loading import named_sources
from orf_ir.messages import InputError
from orf_ir.parameters import depth_limit
from orf_ir.type_aliases import (
    Hits,
    IndexLike,
    RunsLike,
    VectorsLike,
)

if TYPE_CHECKING:
    from pandas import DataFrame
    from typing_extensions import Unpack


def fuse(
    runs: RunsLike,
    method: str | Method = "oiq_copula",
    depth: int | None = 1000,
    *,
    index: IndexLike | None = None,
    vectors: VectorsLike | None = None,
    **reading: Unpack[Reading],
) -> DataFrame:
    """Fuse runs into one.

    Args:
        runs: a folder, a {name: run} dict, or a list of runs. A run is a path, a DataFrame with qid, docno and score,
            a {qid: {docno: score}} dict, or with `topics` a transformer. Dask DataFrames give a Dask DataFrame.
        method: a name, a call such as "rrf(k=60)", a `Method` or a fitted `Model`.
        depth: the most documents for a query; None keeps all.
        index: a `TermIndex` or its folder. With it, or with `vectors`, `ICMFeedback` follows the fusion.
        vectors: `Vectors`, a pyterrier-dr `FlexIndex`, or the folder of either.
        reading: the keywords of `Reading`.

    Returns:
        A frame of qid, docno, score, rank (from 0) and raw_score, the method's own value.
    """
    from orf_ir.io.runs.frames import frame_of, joined, ranked_columns

    method, depth, filters, sources = (
        as_method(method),
        depth_limit(depth),
        Filters(**reading),
        named_sources(runs),
    )
    if any(hasattr(source, "__dask_graph__") for source in sources.values()):
        from orf_ir.fusion.distributed import fuse_partitions

        if index is not None or vectors is not None or filters.any:
            raise InputError(
                "Dask DataFrames take no filters, index or vectors; apply those to the frames themselves"
            )
        return fuse_partitions(sources, method, depth, filters.skip_bad_rows)
    content, loaded = content_of(index, vectors), check_fusable(filters.runs(sources))
    return frame_of(
        joined(fuse_runs(loaded, add_feedback(method, content, loaded), depth, ranked_columns))
    )


def fuse_query(
    runs: Iterable[Hits] | Mapping[str, Hits],
    method: str | Method = "oiq_copula",
    depth: int | None = None,
) -> list[tuple[Any, float]]:
    """Fuse one live query. It is safe on many threads, and loads neither pandas nor PyTerrier.

    Args:
        runs: each retriever's hits, as {docno: score} or [(docno, score), ...]; in a list, or in a dict by name.
        method: as for `fuse`. A list follows the order of a model's `runs`.
        depth: the most documents to return; None keeps all.

    Returns:
        (docno, score) pairs, best first, as `fuse` ranks and scores them.
    """
    return fuse_hits(runs, method, depth)
