"""Feedback from the documents' content, after any ranking."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import Floats, Ints, Texts, places_among, to_texts
from orf_ir.icm.content import Content, Found
from orf_ir.icm.coverage import Coverage
from orf_ir.icm.feedback import Documents, Feedback
from orf_ir.icm.texts import TEXT, GivenTexts
from orf_ir.index.analysis import standard_analysis
from orf_ir.io import mismatch
from orf_ir.io.parsing.rows import frame_ids
from orf_ir.io.qrels import load_qrels
from orf_ir.language import AUTO
from orf_ir.messages import InputError
from orf_ir.reports.feedback_explanation import FeedbackExplanation, explain_feedback
from orf_ir.transformers.result_frames import (
    cells_in,
    grouped_without_repeats,
    require_scores,
    reranked,
    vectors_in,
)
from orf_ir.transformers.sources import DOC_VEC, ReadsDocuments, text_columns
from orf_ir.transformers.stages import current_language
from orf_ir.transformers.steps import for_each_query
from orf_ir.type_aliases import Id, IndexLike, QrelsLike, VectorsLike


class ICMFeedback(ReadsDocuments):
    """Reranks by what candidates share with the best ones, and with their nearest neighbours.

    It needs no query, encoder or qrels. A document with no terms and no vector keeps its rank.

    Args:
        index: a `TermIndex` or its folder, or a Terrier or PISA index. A document that it lacks is
            read from the results' text. With None all are, and each query's own candidates give
            the term statistics.
        vectors: `Vectors`, a pyterrier-dr `FlexIndex`, the folder of either, or {docno: vector}.
            With None, the results' `doc_vec` column is used if there is one.
        feedback: how many of the best documents stand for what is wanted. 0 turns feedback off.
        feedback_terms: how many of their most informative terms are used.
        feedback_weight: the share of the new score that comes from those documents. The rest is
            the incoming score, so 0 leaves smoothing alone.
        vector_share: the vectors' part of that share, where there are terms too.
        smoothing: how far the best 200 move towards the scores of their nearest neighbours. By
            default it is 0.7, or 0 if `feedback` is 0.
        text_field: the column of texts, or None to read none. With an index, "text" stands for
            the index's own fields.
        language: the language of the texts, as for `TermIndex`. An index has its own. "auto" is
            the language of the model that the fusion before it has, or English if there is none.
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
        language: str | None = AUTO,
    ) -> None:
        super().__init__(index, vectors)
        self.feedback = feedback
        self.feedback_terms = feedback_terms
        self.feedback_weight = feedback_weight
        self.vector_share = vector_share
        self.smoothing = smoothing
        self.text_field = text_field
        self.language = language
        # A mistake in the settings shows here, and not at the first query.
        self._feedback()
        standard_analysis(current_language(self))

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Rerank.

        Args:
            inp: results with qid, docno and score; and text or doc_vec, unless the index or the
                vectors were given.

        Returns:
            The same rows and columns, with a new score, rank and raw_score. A document that a
            query lists twice keeps only its best row.
        """
        self._validate(inp)
        if not len(inp):
            return reranked(inp, np.empty(0))
        reader, feedback = self._reader(inp), self._feedback()
        candidates = reader.candidates

        def rescore(query: int) -> tuple[Floats, Coverage]:
            found = reader.read(query)
            rescored = feedback.apply(candidates.scores(query), found.documents)
            return rescored.scores, found.coverage

        results = list(for_each_query(rescore, range(len(candidates.qids)), "feedback"))
        reader.content.report(sum((coverage for _, coverage in results), Coverage()))
        return candidates.reranked(np.concatenate([scores for scores, _ in results]))

    def explain(
        self, results: pd.DataFrame, qid: Id, qrels: QrelsLike | None = None
    ) -> FeedbackExplanation:
        """Show what feedback does to one query's ranking, and why.

        Args:
            results: the ranking before feedback, as `transform` takes it.
            qid: the query.
            qrels: if given, each document's label is shown too.

        Returns:
            The feedback documents, the expansion terms, and the parts of each new score.
        """
        self._validate(results)
        reader = self._reader(_rows_of_query(results, str(qid)))
        found = reader.read(0)
        reader.content.report(found.coverage)
        rescored = self._feedback().apply(reader.candidates.scores(0), found.documents)
        labels = None if qrels is None else load_qrels(qrels)
        docnos = reader.candidates.docnos
        return explain_feedback(str(qid), docnos, rescored, reader.content, found, labels)

    def documents_of(self, results: pd.DataFrame) -> Iterator[tuple[str, Texts, Documents]]:
        """Read the documents as `transform` does, for a pipeline that is being fitted.

        Args:
            results: as for `transform`.

        Returns:
            For each query: its id, its docnos in rank order, and their content.
        """
        self._validate(results)
        reader = self._reader(results)
        for query, qid in enumerate(reader.candidates.qids.to_pylist()):
            yield qid, reader.docnos(query), reader.read(query).documents

    def _validate(self, inp: pd.DataFrame) -> None:
        needed = ["score", *self._named_text_column(inp)]
        if self._names_column:
            needed.append(DOC_VEC)
        with pt.validate.any(inp, context=self) as modes:
            if self.index is not None or self.vectors is not None:
                modes.result_frame(extra_columns=needed)
            else:
                if self.text_field is not None:
                    modes.result_frame(extra_columns=["score", self.text_field])
                modes.result_frame(extra_columns=[*needed, DOC_VEC])

    def _reader(self, results: pd.DataFrame) -> "_FrameReader":
        content = replace(self._content(), language=current_language(self))
        return _FrameReader(results, content, self.text_field)


class _FrameReader:
    """Reads each query's documents from the content, and from the frame's own columns."""

    def __init__(self, results: pd.DataFrame, content: Content, text_field: str | None) -> None:
        self.content = content
        self._results, self.candidates = grouped_without_repeats(results)
        # A missing score has become -inf there.
        if self.candidates.keys[0].min(initial=0) == -np.inf:
            require_scores(self._results, "the score")
        self._text_weights = text_columns(content.statistics, text_field, results)
        self._reads_vectors = content.vectors is None and DOC_VEC in results.columns

    def docnos(self, query: int) -> Texts:
        return self.candidates.docnos[self.candidates.rows(query)]

    def read(self, query: int) -> Found:
        rows = self.candidates.order[self.candidates.rows(query)]

        def read_texts(positions: Ints) -> GivenTexts:
            fields = [cells_in(self._results, name, rows[positions]) for name in self._text_weights]
            return GivenTexts.of(fields, list(self._text_weights.values()))

        texts = read_texts if self._text_weights else None
        vectors = vectors_in(self._results, DOC_VEC, rows) if self._reads_vectors else None
        return self.content.read(self.docnos(query), texts, vectors)


def _rows_of_query(results: pd.DataFrame, qid: str) -> pd.DataFrame:
    qids, wanted = frame_ids(results, "qid"), to_texts([qid])
    rows = np.flatnonzero(places_among(qids, wanted) >= 0)
    if not len(rows):
        cause = f": {mismatch.describe(wanted, qids.unique(), 'they have')}" if len(qids) else ""
        raise InputError(f"the results do not have the query {qid!r}{cause}")
    return results.iloc[rows]
