"""Re-scoring a retriever's candidates by the Information Contrast Model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
import pyterrier as pt
from scipy import sparse

from orf_ir.arrays import Floats, Ints, Texts, take
from orf_ir.icm.content import Content
from orf_ir.icm.embeddings import clear_unusable
from orf_ir.icm.feedback import Feedback
from orf_ir.icm.queries import GivenQuery, Query
from orf_ir.icm.scoring import ICM, CountedDocuments, Unindexed
from orf_ir.icm.standardising import z_scores
from orf_ir.icm.term_weights import TermWeights
from orf_ir.icm.texts import TEXT, GivenTexts
from orf_ir.index.projections import Projection, stacked
from orf_ir.index.statistics import Statistics
from orf_ir.index.vectors import Vectors
from orf_ir.messages import InputError, count, note
from orf_ir.transformers.result_frames import (
    GroupedResults,
    grouped_without_repeats,
    queries_of,
    reranked,
    vectors_in,
)
from orf_ir.transformers.sources import DOC_VEC, ReadsDocuments, text_columns
from orf_ir.transformers.steps import for_each_query
from orf_ir.type_aliases import IndexLike, VectorsLike

# This bounds the texts that are counted and held in memory together.
_QUERIES_AT_ONCE = 256


class ICMScorer(ReadsDocuments):
    """Reranks by α1·I(document) + α2·I(query) - β·I(document ∪ query), in terms, vectors or both.

    Args:
        index: a `TermIndex` or its folder, or a Terrier or PISA index, for scoring the terms of
            `query` or `query_toks`. None scores vectors alone.
        vectors: as for `ICMFeedback`, or "doc_vec" for that column. They are compared with
            `query_vec`. With an index too, the two scores are mixed as z-scores.
        feedback: if above 0, `ICMFeedback` follows the score, with this many feedback documents.
        alpha1, alpha2, beta: ICM's weights. Any `beta` above `alpha1` favours short documents.
        membership: "graded" by term frequency and document length, or "binary" as in the thesis.
        length_scale: higher values punish long documents less, and saturate term frequency sooner.
        burstiness: the power of a term's mean count in its information. 0 leaves its idf.
        feedback_terms, feedback_weight, vector_share, smoothing: as for `ICMFeedback`.
        projections: topic, category or cluster features, from `TermIndex.project` or
            `TermIndex.cluster`.
        projection_weight: multiplies their weights. At 1 they drown a short query's own words.
        text_field: the column to score in place of the indexed document. "text" stands for the
            index's own fields, where the results have them all. A row with no text is looked up
            by its docno, and with None every row is.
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
        text_field: str | None = TEXT,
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

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Rerank.

        Args:
            inp: results with qid, docno, and query or query_toks; with vectors, also query_vec.

        Returns:
            The same rows and columns, with a new score, rank and raw_score. With feedback, a
            document that a query lists twice keeps only its best row.
        """
        self._validate(inp)
        if not len(inp):
            return reranked(inp, np.empty(0))
        if self._feedback().is_on:
            inp, candidates = grouped_without_repeats(inp)
        else:
            candidates = GroupedResults(inp)
        scored = self._scores(inp, candidates)

        unmatched = [query for query, scores in enumerate(scored) if scores is None]
        if unmatched:
            note(
                "ICMScorer kept the retriever's order for"
                f" {count(len(unmatched), 'query', 'queries')} with no informative term in any"
                f" candidate, such as qid {candidates.qids[unmatched[0]].as_py()!r}"
            )
        for query in unmatched:
            candidates.break_ties_by_row(query)
        sizes = np.diff(candidates.starts)
        values = [
            np.zeros(size) if scores is None else scores
            for scores, size in zip(scored, sizes, strict=True)
        ]
        return candidates.reranked(np.concatenate(values))

    @property
    def _uses_vectors(self) -> bool:
        return self.index is None or self.vectors is not None

    def _validate(self, inp: pd.DataFrame) -> None:
        needed = self._named_text_column(inp)
        if self._uses_vectors:
            needed.append("query_vec")
        if self._names_column or (self.index is None and self.vectors is None):
            needed.append(DOC_VEC)
        with pt.validate.any(inp, context=self) as modes:
            if self.index is None:
                modes.result_frame(extra_columns=needed)
            else:
                modes.result_frame(extra_columns=["query", *needed])
                modes.result_frame(extra_columns=["query_toks", *needed])

    def _scores(self, inp: pd.DataFrame, candidates: GroupedResults) -> list[Floats | None]:
        """Each query's scores, or None for a query that matches none of its candidates."""
        content = self._content()
        scoring = _Scoring(
            self._settings(ICM), self._feedback(), content, inp, candidates, self._uses_vectors
        )
        every = range(len(candidates.qids))
        if content.statistics is None:
            return list(for_each_query(partial(scoring.score, None), every, "scoring"))

        first_rows = candidates.order[candidates.starts[:-1]]
        queries = queries_of(inp, candidates.query, first_rows)
        scored: list[Floats | None] = []
        for start in every[::_QUERIES_AT_ONCE]:
            some = every[start : start + _QUERIES_AT_ONCE]
            analysed = self._analysed(content.statistics, inp, candidates, some, queries)
            scored += for_each_query(partial(scoring.score, analysed), some, "scoring")
        return scored

    def _analysed(
        self,
        statistics: Statistics,
        inp: pd.DataFrame,
        candidates: GroupedResults,
        some: range,
        queries: Sequence[GivenQuery],
    ) -> "_Analysed":
        """Turn some of the queries, and their candidates, into terms."""
        starts = candidates.starts[some.start : some.stop + 1]
        span = slice(starts[0], starts[-1])
        rows, unindexed = _locate(
            statistics, self.text_field, inp, candidates.order[span], candidates.docnos[span]
        )
        given = queries[some.start : some.stop]
        weighted, documents = self._settings(ICM).prepare(statistics, given, unindexed)
        return _Analysed(
            queries=dict(zip(some, weighted, strict=True)),
            rows=dict(zip(some, np.split(rows, starts[1:-1] - starts[0]), strict=True)),
            documents=documents,
            projections=stacked(statistics, self.projections),
        )


@dataclass(frozen=True)
class _Analysed:
    """For some queries, by number: their terms, and their candidates' rows in `documents`."""

    queries: dict[int, Query]
    rows: dict[int, Ints]
    documents: CountedDocuments
    projections: sparse.csr_array | None


@dataclass(frozen=True)
class _Scoring:
    """What is needed to score any query of one frame."""

    model: ICM
    feedback: Feedback
    content: Content
    results: pd.DataFrame
    candidates: GroupedResults
    uses_vectors: bool

    def score(self, analysed: _Analysed | None, query: int) -> Floats | None:
        """One query's scores, or None if nothing matched."""
        scores: Floats | None = None
        terms: TermWeights | None = None
        vectors: Floats | None = None
        if analysed is not None:
            terms = self.model.term_weights(analysed.documents, analysed.rows[query])
            on_terms = self.model.on_terms(analysed.queries[query], terms, analysed.projections)
            scores = on_terms.scores if on_terms.matched else None
        if self.uses_vectors:
            vectors = self._document_vectors(query)
            on_vectors = self._on_vectors(query, vectors)
            scores = on_vectors if scores is None else self._mixed(scores, on_vectors)
        if scores is not None and self.feedback.is_on:
            return self.feedback.rescore(scores, terms, vectors)
        return scores

    def _mixed(self, on_terms: Floats, on_vectors: Floats) -> Floats:
        share = self.feedback.vector_share
        return z_scores(on_terms) * (1 - share) + z_scores(on_vectors) * share

    def _document_vectors(self, query: int) -> Floats:
        rows = self.candidates.rows(query)
        docnos = self.candidates.docnos[rows]
        vectors = self.content.vectors_of(docnos)
        if vectors is None:
            vectors = vectors_in(self.results, DOC_VEC, self.candidates.order[rows])
        lacking = clear_unusable(vectors)
        if lacking.any():
            docno, qid = docnos[int(lacking.argmax())].as_py(), self.candidates.qids[query].as_py()
            raise InputError(f"docno {docno!r} of qid {qid!r} has no vector to score")
        return vectors

    def _on_vectors(self, query: int, documents: Floats) -> Floats:
        first_row = self.candidates.order[self.candidates.rows(query)][:1]
        asked = vectors_in(self.results, "query_vec", first_row)
        if clear_unusable(asked)[0]:
            raise InputError(f"qid {self.candidates.qids[query].as_py()!r} has no query_vec")
        if asked.shape[1] != documents.shape[1]:
            raise InputError(
                f"query_vec has {asked.shape[1]} dimensions,"
                f" and the documents' vectors {documents.shape[1]}"
            )
        stored = self.content.vectors
        if isinstance(stored, Vectors) and stored.similarity == "cosine":
            asked = asked / np.linalg.norm(asked)
            documents = documents / np.linalg.norm(documents, axis=1, keepdims=True)
        return self.model.on_vectors(asked[0], documents)


def _locate(
    statistics: Statistics, text_field: str | None, results: pd.DataFrame, rows: Ints, docnos: Texts
) -> tuple[Ints, Unindexed | None]:
    """Where each row's document will be among those that `ICM.prepare` counts, and any texts."""
    weights = text_columns(statistics, text_field, results)
    if not weights:
        return statistics.rows_of(docnos), None
    cells = results[list(weights)].take(rows)
    present = cells.notna().to_numpy()

    # Part of a document's text is scored only if the index cannot give the whole document.
    by_text = present.any(axis=1) & (statistics.docnos.find(docnos) < 0)
    if text_field != TEXT or weights == statistics.fields:
        by_text |= present.all(axis=1)
    if not by_text.any():
        return statistics.rows_of(docnos), None

    text_of_row, texts = _distinct_texts(cells[by_text], weights)
    indexed = statistics.rows_of(take(docnos, np.flatnonzero(~by_text)))
    indexed_rows, place_of_row = np.unique(indexed, return_inverse=True)
    documents = np.empty(len(rows), np.int64)
    documents[by_text] = text_of_row
    documents[~by_text] = len(texts.present) + place_of_row
    return documents, Unindexed(texts, indexed_rows)


def _distinct_texts(cells: pd.DataFrame, weights: dict[str, float]) -> tuple[list[int], GivenTexts]:
    """Number the rows' texts, so that a document which many queries retrieve is counted once."""
    filled = cells.astype(object).fillna("")
    numbers: dict[tuple[object, ...], int] = {}
    try:
        text_of_row = [
            numbers.setdefault(fields, len(numbers))
            for fields in filled.itertuples(index=False, name=None)
        ]
    except TypeError as error:  # A list cannot be a key.
        raise InputError(f"a document's text must be a string: {error}") from None
    columns = list(zip(*numbers, strict=True))
    return text_of_row, GivenTexts.of(columns, list(weights.values()))
