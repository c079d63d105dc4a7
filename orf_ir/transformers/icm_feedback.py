"""Feedback from the documents' content, after any ranking."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import Floats, Ints, Texts
from orf_ir.icm.content import DEFAULT_LANGUAGE, Content, Found
from orf_ir.icm.coverage import Coverage
from orf_ir.icm.feedback import Documents, Feedback
from orf_ir.icm.texts import TEXT
from orf_ir.messages import InputError
from orf_ir.transformers.result_frames import (
    GroupedResults,
    cells_in,
    for_each_query,
    reranked,
    vectors_in,
)
from orf_ir.transformers.sources import DOC_VEC, ReadsDocuments
from orf_ir.type_aliases import IndexLike, VectorsLike


class ICMFeedback(ReadsDocuments):
    """Reranks by what candidates share with the best ones, and lets similar documents support each other.

    It needs no query, encoder or qrels. A document with no terms and no vector keeps its rank.

    Args:
        index: a `TermIndex` or its folder; or None.
        vectors: `Vectors`, a pyterrier-dr `FlexIndex`, or the folder of either. If None, the results' `doc_vec` column
            is used where there is one.
        feedback: how many of the best documents stand for what is wanted.
        feedback_terms: how many of their most informative terms are used.
        feedback_weight: the share of the new score that comes from them; the rest is the incoming score.
        vector_share: the vectors' part of that, where there are terms too.
        smoothing: how far the best 200 move towards the scores of their nearest neighbours.
        text_field: the column of texts.
        language: their language.
    """

    def __init__(
        self,
        index: IndexLike | None = None,
        vectors: VectorsLike | None = None,
        *,
        feedback: int = Feedback.feedback,
        feedback_terms: int = Feedback.feedback_terms,
        feedback_weight: float = Feedback.feedback_weight,
        vector_share: float = Feedback.vector_share,
        smoothing: float | None = None,
        text_field: str | None = TEXT,
        language: str | None = DEFAULT_LANGUAGE,
    ) -> None:
        super().__init__(index, vectors)
        self.feedback = feedback
        self.feedback_terms = feedback_terms
        self.feedback_weight = feedback_weight
        self.vector_share = vector_share
        self.smoothing = smoothing
        self.text_field = text_field
        self.language = language
        self._feedback()

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Rerank.

        Args:
            inp: results with qid, docno and score.

        Returns:
            The same rows and columns, with a new score, rank and raw_score.
        """
        self._validate(inp)
        if not len(inp):
            return reranked(inp, np.empty(0))
        candidates = _grouped(inp)
        content, feedback = self._content(), self._feedback()

        def rescore(query: int) -> tuple[Floats, Coverage]:
            found = self._read(content, inp, candidates, query)
            rescored = feedback.apply(candidates.scores(query), found.documents)
            return rescored.scores, found.coverage

        results = list(for_each_query(rescore, range(len(candidates.qids)), "feedback"))
        content.report(sum((coverage for _, coverage in results), Coverage()))
        return candidates.reranked(inp, np.concatenate([scores for scores, _ in results]))

    def documents_of(self, results: pd.DataFrame) -> Iterator[tuple[str, Texts, Documents]]:
        """Read the documents as `transform` does, for a pipeline that is being fitted.

        Args:
            results: as for `transform`.

        Returns:
            For each query: its id, its docnos in rank order, and their content.
        """
        self._validate(results)
        candidates, content = _grouped(results), self._content()
        for query, qid in enumerate(candidates.qids.to_pylist()):
            found = self._read(content, results, candidates, query)
            yield qid, candidates.docnos[candidates.rows(query)], found.documents

    def _content(self) -> Content:
        return replace(super()._content(), language=self.language)

    def _validate(self, inp: pd.DataFrame) -> None:
        needed = ["score"]
        if self._names_column:
            needed.append(DOC_VEC)
        if self.text_field not in (TEXT, None):
            needed.append(self.text_field)
        with pt.validate.any(inp, context=self) as modes:
            if self.index is not None or self.vectors is not None or len(needed) > 1:
                modes.result_frame(extra_columns=needed)
                return
            modes.result_frame(extra_columns=[*needed, DOC_VEC])
            if self.text_field is not None:
                modes.result_frame(extra_columns=[*needed, TEXT])

    def _read(
        self, content: Content, inp: pd.DataFrame, candidates: GroupedResults, query: int
    ) -> Found:
        """One query's documents, from the content and from the frame's own columns."""
        rows = candidates.order[candidates.rows(query)]
        fields = self._text_columns(content, inp)

        def read_texts(positions: Ints) -> dict[str, list[object]]:
            return {name: cells_in(inp, name, rows[positions]) for name in fields}

        vectors = None
        if content.vectors is None and DOC_VEC in inp.columns:
            vectors = vectors_in(inp, DOC_VEC, rows)
        docnos = candidates.docnos[candidates.rows(query)]
        return content.read(docnos, read_texts if fields else None, vectors)

    def _text_columns(self, content: Content, inp: pd.DataFrame) -> list[str]:
        """The columns that hold a document's text. By default they are the index's own fields."""
        if self.text_field is None:
            return []
        if self.text_field == TEXT and content.statistics is not None:
            own = [name for name in content.statistics.fields or () if name in inp.columns]
            if own:
                return own
        return [self.text_field] if self.text_field in inp.columns else []


def _grouped(results: pd.DataFrame) -> GroupedResults:
    missing = results["score"].isna().to_numpy()
    if missing.any():
        row = results.iloc[missing.argmax()]
        raise InputError(f"the score of qid {row['qid']!r}, docno {row['docno']!r} is not a number")
    return GroupedResults(results)
