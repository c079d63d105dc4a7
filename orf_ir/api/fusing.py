"""Fusing stored runs and live hits."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from orf_ir.api.feedback import add_feedback, content_of
from orf_ir.api.in_process import fuse_in_process
from orf_ir.fusion.adding_feedback import followed_by_feedback
from orf_ir.fusion.driver import ready_method
from orf_ir.fusion.hits import read_hits
from orf_ir.fusion.live import Reranker, fuse_hits, rerank_hits
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import as_method
from orf_ir.fusion.reranking import Reranking
from orf_ir.io.cluster import has_dask_frame
from orf_ir.io.filters import Filters, Reading
from orf_ir.io.runs.names import default_names, named_sources
from orf_ir.language import AUTO, DEFAULT_LANGUAGE, chosen_language
from orf_ir.learning.model import Model
from orf_ir.messages import InputError
from orf_ir.parameters import depth_limit
from orf_ir.type_aliases import Hits, IndexLike, RunsLike, VectorsLike

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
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
        runs: a folder, a {name: run} dict, or a list of runs. A run is a path, a DataFrame with
            qid, docno and score, a {qid: {docno: score}} dict, or with `topics` a transformer.
            Dask DataFrames give a Dask DataFrame.
        method: a name, a call such as "rrf(k=60)", a `Method` or a fitted `Model`. A model that
            was fitted with feedback needs `index` or `vectors`.
        depth: the most documents for a query; None keeps all.
        index: a `TermIndex` or its folder. With it, or with `vectors`, `ICMFeedback` follows the
            fusion.
        vectors: `Vectors`, a pyterrier-dr `FlexIndex`, or the folder of either. On Dask, the
            index and the vectors must be on disk, where the workers can open them.
        reading: the keywords of `Reading`.

    Returns:
        A frame of qid, docno, score, rank (from 0) and raw_score, the method's own value.
    """
    from orf_ir.io.runs.frames import frame_of, joined, ranked_columns

    filters = Filters.from_keywords("fuse", reading)
    method = as_method(method)
    depth = depth_limit(depth)
    sources = named_sources(runs)
    if has_dask_frame(sources.values()):
        from orf_ir.fusion.distributed import DistributedFusion

        return DistributedFusion.checked(sources, method, depth, filters, index, vectors).frame()
    batches = fuse_in_process(sources, method, depth, filters, index, vectors, ranked_columns)
    return frame_of(joined(batches))


def fuse_query(
    runs: Iterable[Hits] | Mapping[str, Hits],
    method: str | Method = "oiq_copula",
    depth: int | None = None,
    *,
    texts: Mapping[Any, str] | None = None,
    vectors: Mapping[Any, ArrayLike] | VectorsLike | None = None,
    index: IndexLike | None = None,
    language: str | None = AUTO,
    reranker: Reranker | None = None,
    budget: int = Reranking.budget,
    reranker_weight: float = Reranking.weight,
) -> list[tuple[Any, float]]:
    """Fuse one live query. It is safe on many threads, and loads neither pandas nor PyTerrier.

    With `texts`, `vectors` or `index`, feedback follows the fusion, as in `ICMFeedback`. With
    `reranker`, the best documents are then reranked, as in `BudgetReranker`.

    Args:
        runs: each retriever's hits, in a list or in a dict by name. Hits are {docno: score},
            [(docno, score), ...] or [docno, ...], and a list is in rank order. A docno is text, an
            integer or a UUID.
        method: as for `fuse`. A list follows the order of a model's `runs`.
        depth: the most documents to return; None keeps all.
        texts: {docno: text}. With an index, it is read only for documents that the index lacks.
        vectors: {docno: vector}, or stored vectors as for `fuse`.
        index: a `TermIndex`. A folder works too, but is opened again on every call.
        language: the language of `texts`, if there is no index to say. "auto" is the model's
            language, or English if there is no model.
        reranker: a function from a list of docnos to their scores, in the same order or as
            {docno: score}. Higher is better. It is called once.
        budget: how many of the best documents the reranker gets.
        reranker_weight: its share of their new scores.

    Returns:
        (docno, score) pairs, best first, as `fuse` ranks and scores them. Each docno is the
        object that was given.
    """
    depth = depth_limit(depth)
    method = as_method(method)
    if isinstance(runs, Mapping):
        names = [str(name) for name in runs]
        given = list(runs.values())
    else:
        given = list(runs)
        names = default_names(len(given))
        method = _for_unnamed_runs(method, names)
    if not given:
        raise InputError("no runs were given")
    language = chosen_language(language, getattr(method, "language", DEFAULT_LANGUAGE))
    content = content_of(index, vectors, texts=texts, language=language)

    hits = read_hits(names, given)
    if hits is None:
        ready_method(followed_by_feedback(method, content), names)  # a mistake still shows
        return []
    method = add_feedback(method, content, hits.runs)
    if reranker is None:
        return fuse_hits(hits, method, depth).pairs()
    reranking = Reranking(budget, reranker_weight)
    fused = fuse_hits(hits, method, None if depth is None else max(depth, reranking.budget))
    return rerank_hits(fused, reranker, reranking).pairs()[:depth]


def _for_unnamed_runs(method: Method, names: list[str]) -> Method:
    """Take hits that come in a list to be in the order of a model's runs."""
    if isinstance(method, Model) and len(method.runs) == len(names) and list(method.runs) != names:
        return method.renamed(names)
    return method
