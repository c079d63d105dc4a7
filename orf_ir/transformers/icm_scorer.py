"""Re-scoring a retriever's candidates by the Information Contrast Model."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import Floats, Ints, take
from orf_ir.icm.content import Content
from orf_ir.icm.embeddings import clear_unusable
from orf_ir.icm.feedback import Feedback
from orf_ir.icm.scoring import ICM, GivenTexts
from orf_ir.icm.standardising import z_scores
from orf_ir.index.projections import Projection, stacked
from orf_ir.index.statistics import Statistics
from orf_ir.messages import InputError, count, note
from orf_ir.transformers.result_frames import (
    GroupedResults,
    for_each_query,
    queries_of,
    reranked,
    vectors_in,
)
from orf_ir.transformers.sources import DOC_VEC, ReadsDocuments
from orf_ir.type_aliases import IndexLike, VectorsLike

_QUERIES_AT_ONCE = 256  # bounds the texts that are in memory together


class ICMScorer(ReadsDocuments):
    """Reranks by α1·I(document) + α2·I(query) - β·I(document ∪ query), in terms, in vectors or in both.

    Args:
        index: a `TermIndex` or its folder, for the terms of `query` or `query_toks`; or None.
        vectors: as for `ICMFeedback`, or "doc_vec" for that column, to compare with `query_vec`. With an index too,
            the two scores are standardised over the query's candidates and mixed.
        feedback: follow the score by `ICMFeedback` from this many of its best documents.
        alpha1, alpha2, beta: ICM's weights. Any `beta` above `alpha1` favours short documents.
        membership: "graded" by term frequency and document length, or "binary" as the thesis prints it.
        length_scale: higher values punish long documents less, and saturate term frequency sooner.
        burstiness: the power of a term's mean count in its information; 0 leaves its idf.
        feedback_terms, feedback_weight, vector_share: as for `ICMFeedback`.
        smoothing: as for `ICMFeedback`; by default its value with feedback, and 0 without.
        projections: topic, category or cluster features, from `TermIndex.project` or `TermIndex.cluster`.
        projection_weight: multiplies their weights. At 1, as in similarity, they drown a short query's own words.
        text_field: the column to score in place of the indexed document. "text" stands for the index's own fields,
            where the results have them all. None always looks the docno up, and so does a row with no text.
    """

    def __init__(
        self,
        index: IndexLike | None = None,
        vectors: VectorsLike | None = None,
        *,
        feedback: int = 0,
        alpha1: float = 1,
        alpha2: float = 1,
        beta: float = 1,
        membership: Literal["graded", "binary"] = "graded",
        length_scale: float = 1,
        burstiness: float = ICM.burstiness,
        feedback_terms: int = Feedback.feedback_terms,
        feedback_weight: float = Feedback.feedback_weight,
        vector_share: float = Feedback.vector_share,
        smoothing: float | None = None,
        projections: Sequence[Projection] = (),
        projection_weight: float = ICM.projection_weight,
        text_field: str | None = "text",
    ) -> None:
        super().__init__(index, vectors)
        self.feedback = feedback
        self.alpha1 = alpha1
        self.alpha2 = alpha2
        self.beta = beta
        self.membership = membership
        self.length_scale = length_scale
        self.burstiness = burstiness
        self.feedback_terms = feedback_terms
        self.feedback_weight = feedback_weight
        self.vector_share = vector_share
        self.smoothing = smoothing
        self.projections = projections
        self.projection_weight = projection_weight
        self.text_field = text_field
        self._settings(ICM)
        self._feedback()

    @property
    def _uses_vectors(self) -> bool:
        return self.index is None or self.vectors is not None

    def _validate(self, inp: pd.DataFrame) -> None:
        needed = ["query_vec"] if self._uses_vectors else []
        needed += (
            [DOC_VEC] if self._names_column or (self.index is None and self.vectors is None) else []
        )
        needed += [] if self.text_field in ("text", None) else [str(self.text_field)]
        if len(inp) and self.text_field in needed and self.text_field not in inp.columns:
            raise InputError(
                f"text_field is {self.text_field!r}, but the results have {list(inp.columns)}"
            )
        with pt.validate.any(inp, context=self) as modes:
            for query in (["query"], ["query_toks"]) if self.index is not None else ([],):
                modes.result_frame(extra_columns=query + needed)

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Rerank.

        Args:
            inp: results with qid, docno, and query or query_toks; with vectors, query_vec.

        Returns:
            The same rows and columns, with a new score, rank and raw_score.
        """
        self._validate(inp)
        if not len(inp):
            return reranked(inp, np.empty(0))
        candidates, content, feedback = GroupedResults(inp), self._content(), self._feedback()
        firsts = candidates.order[candidates.starts[:-1]]
        queries = [] if self.index is None else queries_of(inp, candidates.query, firsts)
        scored: list[Floats | None] = []
        for start in range(0, len(firsts), _QUERIES_AT_ONCE):
            some = range(start, min(start + _QUERIES_AT_ONCE, len(firsts)))
            on_terms = content.statistics and self._prepared(
                content.statistics, inp, candidates, some, queries
            )
            scored += for_each_query(
                partial(self._score, inp, candidates, content, feedback, on_terms), some, "scoring"
            )
        if unmatched := [query for query, values in enumerate(scored) if values is None]:
            note(
                f"ICMScorer kept the retriever's order for {count(len(unmatched), 'query', 'queries')} with no "
                f"informative term in any candidate, such as qid {candidates.qids[unmatched[0]].as_py()!r}"
            )
            for query in unmatched:
                rows = candidates.order[candidates.rows(query)]
                rows[:] = rows[
                    np.lexsort([rows, *(-key[rows] for key in reversed(candidates.keys))])
                ]
        pairs = zip(scored, np.diff(candidates.starts), strict=True)
        return candidates.reranked(
            inp, np.concatenate([np.zeros(size) if own is None else own for own, size in pairs])
        )

    def _prepared(
        self,
        statistics: Statistics,
        inp: pd.DataFrame,
        candidates: GroupedResults,
        some: range,
        queries: Any,
    ) -> Any:
        """A function from a query to its ICM on terms, whether that matched, and its documents' outcomes."""
        model, on_labels = self._settings(ICM), stacked(statistics, self.projections)
        first, last = candidates.starts[some.start], candidates.starts[some.stop]
        documents, texts = self._documents(
            statistics, inp, candidates.order[first:last], candidates.docnos[first:last]
        )
        weighted, outcomes_of = model.prepare(statistics, queries[some.start : some.stop], texts)

        def on_terms(query: int) -> tuple[Floats, bool, Any]:
            rows = candidates.rows(query)
            outcomes = outcomes_of(documents[rows.start - first : rows.stop - first])
            return (*model.on_terms(weighted[query - some.start], outcomes, on_labels), outcomes)

        return on_terms

    def _documents(
        self, statistics: Statistics, inp: pd.DataFrame, rows: Ints, docnos: Any
    ) -> tuple[Ints, GivenTexts | None]:
        """Each row's document, and the texts that are scored in place of indexed documents."""
        own = statistics.fields or {"text": 1.0}
        fields = (
            {}
            if self.text_field is None
            else own
            if self.text_field == "text"
            else {self.text_field: 1.0}
        )
        complete = all(name in inp.columns for name in fields) and (
            statistics.fields is not None or fields is not own
        )
        if fields:
            fields = {name: weight for name, weight in fields.items() if name in inp.columns} or {
                "text": 1.0
            }
        if not fields or not all(name in inp.columns for name in fields):
            return statistics.rows_of(docnos), None
        cells = inp[list(fields)].take(rows)
        present = cells.notna().to_numpy()
        by_text = present.any(axis=1) & (
            (complete & present.all(axis=1)) | (statistics.docnos.find(docnos) < 0)
        )
        if not by_text.any():
            return statistics.rows_of(docnos), None
        given = cells[by_text].astype(object).fillna("")
        numbers: dict[tuple[Any, ...], int] = {}
        documents = np.empty(len(rows), np.int64)
        documents[by_text] = [
            numbers.setdefault(texts, len(numbers))
            for texts in zip(*(given[name] for name in fields), strict=True)
        ]
        stored, places = np.unique(
            statistics.rows_of(take(docnos, np.flatnonzero(~by_text))), return_inverse=True
        )
        documents[~by_text] = len(numbers) + places
        return documents, GivenTexts(
            [text for texts in numbers for text in texts], list(fields.values()), stored
        )

    def _score(
        self,
        inp: pd.DataFrame,
        candidates: GroupedResults,
        content: Content,
        feedback: Feedback,
        on_terms: Any,
        query: int,
    ) -> Floats | None:
        """None if nothing matched."""
        scores, matched, outcomes = on_terms(query) if on_terms else (np.zeros(0), False, None)
        vectors = None
        if self._uses_vectors:
            asked, vectors = _vectors(inp, candidates, content, query)
            near = self._settings(ICM).on_vectors(asked, vectors)
            scores = (
                near
                if not matched
                else (
                    z_scores(scores) * (1 - feedback.vector_share)
                    + z_scores(near) * feedback.vector_share
                )
            )
        elif not matched:
            return None
        return (
            feedback.rescore(scores, outcomes, vectors)
            if feedback.feedback or feedback.smoothing
            else scores
        )


def _vectors(
    inp: pd.DataFrame, candidates: GroupedResults, content: Content, query: int
) -> tuple[Floats, Floats]:
    rows, qid = candidates.rows(query), candidates.qids[query].as_py()
    asked, docnos = (
        vectors_in(inp, "query_vec", candidates.order[rows][:1]),
        candidates.docnos[rows],
    )
    vectors = (
        vectors_in(inp, DOC_VEC, candidates.order[rows])
        if content.vectors is None
        else content.vectors._of(docnos)
    )
    if clear_unusable(asked)[0]:
        raise InputError(f"qid {qid!r} has no query_vec")
    if (lacking := clear_unusable(vectors)).any():
        raise InputError(
            f"docno {docnos[int(lacking.argmax())].as_py()!r} of qid {qid!r} has no vector to score"
        )
    if asked.shape[1] != vectors.shape[1]:
        raise InputError(
            f"query_vec has {asked.shape[1]} dimensions, and the documents' vectors {vectors.shape[1]}"
        )
    return asked[0], vectors
