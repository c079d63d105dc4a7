"""ICM as a first stage."""

from typing import Any

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import take
from orf_ir.icm.content import as_statistics
from orf_ir.icm.feedback import Feedback
from orf_ir.icm.retrieval import Search
from orf_ir.icm.scoring import ICM
from orf_ir.io.runs.frames import joined, text_column
from orf_ir.messages import count, note
from orf_ir.ordering import rank_order
from orf_ir.parameters import whole_number
from orf_ir.transformers.result_frames import (
    RANKING_COLUMNS,
    for_some_queries,
    in_order,
    queries_of,
    refuse_repeated_queries,
    with_cutoff,
)
from orf_ir.transformers.sources import ReadsDocuments
from orf_ir.type_aliases import IndexLike


class ICMRetriever(ReadsDocuments):
    """Retrieves by ICM from a whole `TermIndex`: the best of what `ICMScorer` would give every document.

    Args:
        index: a `TermIndex` or its folder.
        num_results: the most documents for a query. One that shares nothing with it, or with its feedback, is left out.
        feedback, length_scale, burstiness, feedback_terms, feedback_weight, smoothing: as for `ICMScorer`. Here
            feedback finds documents that hold none of the query's terms.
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
            inp: queries with qid, and query or query_toks. In a text, `word^0.5` sets a word's weight.

        Returns:
            The input's columns, and docno, score, rank and raw_score.
        """
        with pt.validate.any(inp, context=self) as modes:
            for query_column in ("query", "query_toks"):
                modes.query_frame(extra_columns=[query_column])
        if not len(inp):
            return pd.DataFrame(columns=[*inp.columns, "docno", *RANKING_COLUMNS])
        refuse_repeated_queries(inp)
        statistics, model, every = (
            as_statistics(self._content().statistics),
            self._settings(ICM),
            np.arange(len(inp)),
        )
        queries, _ = model.prepare(statistics, queries_of(inp, every, every))
        search, depth = (
            Search(statistics, model, self._feedback()),
            whole_number(self.num_results, "num_results"),
        )
        lexicon = statistics.docnos

        def retrieve(some: range) -> dict[str, Any]:
            rows, scores = zip(*(search(queries[query], depth) for query in some), strict=True)
            query, documents = np.repeat(some, list(map(len, rows))), np.concatenate(rows)
            values = np.concatenate(scores)
            order = rank_order(
                query - some.start, [values, lambda: lexicon.ranks[documents]], None, depth
            )
            return {
                "query": query[order],
                "docno": take(lexicon.texts, documents[order]),
                "value": values[order],
            }

        query, docnos, values = joined(
            for_some_queries(retrieve, range(len(inp)), "retrieving")
        ).values()
        if len(empty := np.flatnonzero(np.bincount(query, minlength=len(inp)) == 0)):
            note(
                f"no document shares an informative term with {count(len(empty), 'query', 'queries')},"
                f" such as qid {inp['qid'].iloc[empty[0]]!r}"
            )
        return in_order(inp, query, query, values, docno=text_column(docnos))

    def fuse_rank_cutoff(self, k: int) -> "ICMRetriever | None":
        return with_cutoff(self, k)
