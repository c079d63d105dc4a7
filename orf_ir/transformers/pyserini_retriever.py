"""Any Pyserini searcher as a PyTerrier retriever."""

from collections.abc import Mapping
from inspect import ismethod, signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import Floats
from orf_ir.index.lucene import java_class, lucene_folder
from orf_ir.messages import InputError, progress
from orf_ir.parameters import whole_number
from orf_ir.transformers.result_frames import Step, refuse_repeated_queries, reranked


class PyseriniRetriever(Step):
    """Retrieves with a Pyserini searcher: sparse, impact, dense or hybrid.

    Args:
        searcher: a searcher; a function that makes one; or the folder of a Lucene index, for Anserini's BM25.
            A live searcher cannot be pickled, but the other two can.
        num_results: the most documents for a query.
        search_options: further keyword arguments for the searcher's `search`.
    """

    def __init__(
        self,
        searcher: Any,
        *,
        num_results: int = 1000,
        search_options: Mapping[str, Any] | None = None,
    ) -> None:
        if not (
            isinstance(searcher, str | Path) or hasattr(searcher, "search") or callable(searcher)
        ):
            raise InputError(
                f"expected a Pyserini searcher, a function that makes one or a folder: {searcher!r:.60}"
            )
        self.searcher = searcher
        self.num_results = num_results
        self.search_options = search_options
        self._opened: tuple[Any, Any] | None = None

    def _open(self) -> Any:
        source = self.searcher
        if hasattr(source, "search"):
            return source
        if self._opened is None or self._opened[0] is not source:
            if callable(source):
                self._opened = source, source()
            else:
                # The Java class behind LuceneSearcher, whose Python module needs PyTorch.
                folder = lucene_folder(source)
                self._opened = source, java_class("io.anserini.search.SimpleSearcher")(folder)
        return self._opened[1]

    def _search(self, query: str) -> list[Any]:
        search, depth, options = (
            self._open().search,
            int(self.num_results),
            dict(self.search_options or {}),
        )
        if not ismethod(search):
            if options:
                raise InputError(
                    "search_options need one of Pyserini's Python searchers, not a folder or Java object"
                )
            return search(query, depth)
        if "k0" in signature(search).parameters:
            options.setdefault("k0", depth)  # HybridSearcher would draw on only ten hits a side
        return search(query, **{**options, "k": depth})

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Retrieve.

        Args:
            inp: queries with qid and query.

        Returns:
            The input's columns, and docno, score, rank and raw_score.
        """
        pt.validate.query_frame(inp, extra_columns=["query"], context=self)
        whole_number(self.num_results, "num_results")
        refuse_repeated_queries(inp)
        docnos: list[str] = []
        scores = []
        for qid, query in progress(
            zip(inp["qid"], inp["query"], strict=True), "Searching", len(inp)
        ):
            if not isinstance(query, str):
                raise InputError(f"the query of qid {qid!r} is {query!r:.60}, not a string")
            hits = self._search(query) if query.strip() else []
            docnos += [str(hit.docid) for hit in hits]
            scores.append(_higher_is_better(np.array([hit.score for hit in hits], np.float64)))
        rows = np.repeat(np.arange(len(inp)), np.array([len(found) for found in scores], np.int64))
        results = inp.take(rows).assign(docno=pd.Series(docnos, dtype=str).array)
        return reranked(
            results, np.concatenate([np.empty(0), *scores]), -np.arange(len(rows), dtype=np.float64)
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_opened": None}

    def __repr__(self) -> str:
        name = (
            repr(str(self.searcher))
            if isinstance(self.searcher, str | Path)
            else type(self.searcher).__name__
        )
        return f"PyseriniRetriever({name}, num_results={self.num_results})"


def _higher_is_better(scores: Floats) -> Floats:
    """A Faiss index with the L2 metric returns distances, nearest first."""
    steps = np.diff(scores)
    return -scores if (steps > 0).any() and (steps >= 0).all() else scores
