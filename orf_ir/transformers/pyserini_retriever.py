"""Wraps any Pyserini searcher as a PyTerrier retriever."""

from collections.abc import Callable, Mapping, Sequence
from inspect import ismethod, signature
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import Floats
from orf_ir.index.lucene import java_class, lucene_folder
from orf_ir.messages import InputError, progress
from orf_ir.parameters import whole_number
from orf_ir.transformers.result_frames import refuse_repeated_queries, reranked
from orf_ir.transformers.steps import Step


class Hit(Protocol):
    """One result of a search. What Pyserini calls a docid is PyTerrier's docno."""

    docid: str
    score: float


@runtime_checkable
class Searcher(Protocol):
    """Each of Pyserini's searchers takes a query and `k`, and has further options of its own."""

    @property
    def search(self) -> Callable[..., Sequence[Hit]]: ...


SearcherLike: TypeAlias = Searcher | Callable[[], Searcher] | str | Path


class _Opened(NamedTuple):
    source: SearcherLike
    searcher: Searcher


class PyseriniRetriever(Step):
    """Retrieves with a Pyserini searcher, which may be sparse, impact, dense or hybrid.

    Args:
        searcher: a searcher, a function that makes one, or the folder of a Lucene index, which is
            searched with Anserini's BM25. A live searcher cannot be pickled, but the others can.
        num_results: the most documents for a query.
        search_options: further keyword arguments for the searcher's `search`.
    """

    def __init__(
        self,
        searcher: SearcherLike,
        *,
        num_results: int = 1000,
        search_options: Mapping[str, object] | None = None,
    ) -> None:
        if not isinstance(searcher, str | Path | Searcher) and not callable(searcher):
            raise InputError(
                "expected a Pyserini searcher, a function that makes one or a folder:"
                f" {searcher!r:.60}"
            )
        self.searcher = searcher
        self.num_results = num_results
        self.search_options = search_options
        self._opened: _Opened | None = None

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Retrieve documents for each query.

        Args:
            inp: queries with qid and query.

        Returns:
            The input's columns, and docno, score, rank and raw_score.
        """
        pt.validate.query_frame(inp, extra_columns=["query"], context=self)
        whole_number(self.num_results, "num_results")
        refuse_repeated_queries(inp)

        input_rows: list[int] = []
        docnos: list[str] = []
        scores: list[float] = []
        queries = zip(inp["qid"], inp["query"], strict=True)
        for row, (qid, query) in enumerate(progress(queries, "searching", len(inp))):
            if not isinstance(query, str):
                raise InputError(f"the query of qid {qid!r} is {query!r:.60}, not a string")
            hits = self._search(query) if query.strip() else []
            input_rows += [row] * len(hits)
            docnos += [str(hit.docid) for hit in hits]
            scores += _scores_of(hits).tolist()

        results = inp.take(input_rows).assign(docno=pd.Series(docnos, dtype=str).array)
        searchers_order = -np.arange(len(results), dtype=np.float64)
        return reranked(results, np.array(scores, np.float64), searchers_order)

    def _search(self, query: str) -> Sequence[Hit]:
        search = self._live_searcher().search
        depth = int(self.num_results)
        options = dict(self.search_options or {})
        is_java_method = not ismethod(search)
        if is_java_method:
            if options:
                raise InputError(
                    "search_options need one of Pyserini's Python searchers, not a folder or a"
                    " Java object"
                )
            return search(query, depth)
        if "k0" in signature(search).parameters:
            # Left alone, a HybridSearcher would take only ten hits from each of its sides.
            options.setdefault("k0", depth)
        options["k"] = depth
        return search(query, **options)

    def _live_searcher(self) -> Searcher:
        """Open the searcher once, and again if grid search has set another."""
        if self._opened is None or self._opened.source is not self.searcher:
            self._opened = _Opened(self.searcher, _open(self.searcher))
        return self._opened.searcher

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_opened": None}

    def __repr__(self) -> str:
        if isinstance(self.searcher, str | Path):
            name = repr(str(self.searcher))
        else:
            name = type(self.searcher).__name__
        return f"PyseriniRetriever({name}, num_results={self.num_results})"


def _open(source: SearcherLike) -> Searcher:
    if isinstance(source, Searcher):
        return source
    if isinstance(source, str | Path):
        folder = lucene_folder(source)
        # This is the Java class behind LuceneSearcher, whose Python module needs PyTorch.
        return java_class("io.anserini.search.SimpleSearcher")(folder)
    return source()


def _scores_of(hits: Sequence[Hit]) -> Floats:
    """Higher is better. A Faiss index with the L2 metric gives distances, which are negated."""
    scores = np.array([hit.score for hit in hits], np.float64)
    steps = np.diff(scores)
    are_distances = (steps > 0).any() and (steps >= 0).all()
    return -scores if are_distances else scores
