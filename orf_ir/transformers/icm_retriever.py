"""ICM as a first stage."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import Floats, Ints, Texts, join_texts, take
from orf_ir.icm.content import as_statistics
from orf_ir.icm.feedback import Feedback
from orf_ir.icm.max_score import Hits
from orf_ir.icm.retrieval import Search, SearchWithFeedback
from orf_ir.icm.scoring import ICM
from orf_ir.index.lexicon import Lexicon
from orf_ir.io.runs.frames import text_column
from orf_ir.messages import count, note
from orf_ir.ordering import rank_order
from orf_ir.parameters import whole_number
from orf_ir.transformers.result_frames import (
    RANKING_COLUMNS,
    in_order,
    queries_of,
    refuse_repeated_queries,
)
from orf_ir.transformers.sources import ReadsDocuments
from orf_ir.transformers.steps import QUERIES_A_TASK, for_some_queries, with_cutoff
from orf_ir.type_aliases import IndexLike

# A plain search is so quick that threads with small tasks would mostly wait for the GIL.
_PLAIN_SEARCHES_A_TASK = 256


class _Rankings(NamedTuple):
    """Some queries' results, one query after another and best first."""

    sizes: Ints
    docnos: Texts
    scores: Floats


class ICMRetriever(ReadsDocuments):
    """Retrieves from a whole `TermIndex` by the score of `ICMScorer`.

    Without feedback, the results are exactly the best of all the documents. With it, the documents
    that are scored are those that the query or its most useful expansion terms find.

    Args:
        index: a `TermIndex` or its folder.
        num_results: the most documents for a query. A document that shares nothing with the
            query, or with its feedback, is left out.
        feedback, length_scale, burstiness, feedback_terms, feedback_weight, smoothing: as for
            `ICMScorer`. Here feedback also finds documents that hold none of the query's terms.
    """

    def __init__(
        self,
        index: IndexLike,
        *,
        num_results: int = 1000,
        feedback: int = 0,
        length_scale: float = 1,
        burstiness: float = ICM.burstiness,
        feedback_terms: int = Feedback.feedback_terms,
        feedback_weight: float = Feedback.feedback_weight,
        smoothing: float | None = None,
    ) -> None:
        super().__init__(index, None)
        self.num_results = num_results
        self.feedback = feedback
        self.length_scale = length_scale
        self.burstiness = burstiness
        self.feedback_terms = feedback_terms
        self.feedback_weight = feedback_weight
        self.smoothing = smoothing
        whole_number(num_results, "num_results")
        self._settings(ICM)
        self._feedback()

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Retrieve.

        Args:
            inp: queries with qid, and query or query_toks. In a text, `word^0.5` sets a weight.

        Returns:
            The input's columns, and docno, score, rank and raw_score.
        """
        with pt.validate.any(inp, context=self) as modes:
            for query_column in ("query", "query_toks"):
                modes.query_frame(extra_columns=[query_column])
        if not len(inp):
            return pd.DataFrame(columns=[*inp.columns, "docno", *RANKING_COLUMNS])
        refuse_repeated_queries(inp)
        statistics = as_statistics(self._content().statistics)
        model = self._settings(ICM)
        depth = whole_number(self.num_results, "num_results")
        every_row = np.arange(len(inp))
        queries, _ = model.prepare(statistics, queries_of(inp, every_row, every_row))
        search = self._with_any_feedback(Search(statistics, model))

        def retrieve(some: range) -> _Rankings:
            sizes, hits = search.top_of_each(queries[some.start : some.stop], depth)
            return _ranked(sizes, hits, statistics.docnos, depth)

        most = _PLAIN_SEARCHES_A_TASK if isinstance(search, Search) else QUERIES_A_TASK
        parts = list(for_some_queries(retrieve, range(len(inp)), "retrieving", most))
        sizes = np.concatenate([part.sizes for part in parts])
        docnos = join_texts(part.docnos for part in parts)
        scores = np.concatenate([part.scores for part in parts])
        _note_empty_results(inp, sizes)
        query = every_row.repeat(sizes)
        return in_order(inp, query, query, scores, docno=text_column(docnos))

    def _with_any_feedback(self, search: Search) -> Search | SearchWithFeedback:
        settings = self._feedback()
        if settings.is_on:
            return SearchWithFeedback(search, settings)
        return search

    def fuse_rank_cutoff(self, k: int) -> "ICMRetriever | None":
        return with_cutoff(self, k)


def _ranked(sizes: Ints, hits: Hits, docnos: Lexicon, depth: int) -> _Rankings:
    query = np.arange(len(sizes)).repeat(sizes)
    rows, scores = hits
    # Ties go by docno, and the index knows each docno's place in their order.
    order = rank_order(query, [scores, lambda: docnos.ranks[rows]], None, depth)
    return _Rankings(np.minimum(sizes, depth), take(docnos.texts, rows[order]), scores[order])


def _note_empty_results(topics: pd.DataFrame, sizes: Ints) -> None:
    empty = np.flatnonzero(sizes == 0)
    if len(empty):
        queries = count(len(empty), "query", "queries")
        example = topics["qid"].iloc[empty[0]]
        note(f"no document shares an informative term with {queries}, such as qid {example!r}")
