"""Feedback from the documents' content, after any ranking."""

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import Floats
from orf_ir.icm.content import without_vector
from orf_ir.icm.feedback import Feedback
from orf_ir.messages import InputError, count, note
from orf_ir.transformers.result_frames import GroupedResults, for_each_query, reranked, vectors_in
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
        smoothing: float = Feedback.smoothing,
    ) -> None:
        super().__init__(index, vectors)
        self.feedback = feedback
        self.feedback_terms = feedback_terms
        self.feedback_weight = feedback_weight
        self.vector_share = vector_share
        self.smoothing = smoothing
        self._settings(Feedback)

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Rerank.

        Args:
            inp: results with qid, docno and score.

        Returns:
            The same rows and columns, with a new score, rank and raw_score.
        """
        needs_column = self._names_column or (self.index is None and self.vectors is None)
        pt.validate.result_frame(
            inp, extra_columns=["score", *[DOC_VEC] * needs_column], context=self
        )
        if not len(inp):
            return reranked(inp, np.empty(0))
        if (missing := inp["score"].isna().to_numpy()).any():
            raise InputError(
                "the score of qid {qid!r}, docno {docno!r} is not a number".format_map(
                    inp.iloc[missing.argmax()]
                )
            )
        feedback, content, candidates = (
            self._settings(Feedback),
            self._content(),
            GroupedResults(inp),
        )
        content.check([candidates.docnos])
        scores, lacking = candidates.keys[0][candidates.order], []

        def rescore(query: int) -> Floats:
            rows, vectors = candidates.rows(query), None
            if content.vectors is None and DOC_VEC in inp.columns:
                vectors = vectors_in(inp, DOC_VEC, candidates.order[rows])
                lacking.append(int(without_vector(vectors).sum()))
            return content.rescore(feedback, scores[rows], candidates.docnos[rows], vectors)

        values = np.concatenate(
            list(for_each_query(rescore, range(len(candidates.qids)), "feedback"))
        )
        if sum(lacking) == len(inp):
            raise InputError(f"no row has a vector in {DOC_VEC}")
        if sum(lacking):
            note(
                f"{DOC_VEC} has no vector in {count(sum(lacking), 'row')}; they keep their standing"
            )
        return candidates.reranked(inp, values)
