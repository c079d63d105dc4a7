"""A costly reranker on the best few documents, as a PyTerrier transformer."""

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import Floats, offsets_of, positions_within
from orf_ir.fusion.reranking import Reranking, note_unscored
from orf_ir.io.parsing.rows import as_numbers, frame_ids
from orf_ir.messages import InputError
from orf_ir.transformers.carrying import rows_among
from orf_ir.transformers.result_frames import (
    RANKING_COLUMNS,
    GroupedResults,
    in_order,
    require_scores,
    reranked,
)
from orf_ir.transformers.steps import HELP_URL


class BudgetReranker(pt.Transformer):
    """Calls a reranker on each query's best few documents, and mixes its order with theirs.

    The documents below the budget stay in the results, in their order.

    Args:
        reranker: a transformer that scores results, such as a cross-encoder. Only the order of
            its scores counts, and any other column that it adds is left out.
        budget: how many documents of each query it gets.
        weight: its share of their new scores. With 1, it alone orders them.
    """

    def __init__(
        self,
        reranker: pt.Transformer,
        budget: int = Reranking.budget,
        *,
        weight: float = Reranking.weight,
    ) -> None:
        if not isinstance(reranker, pt.Transformer):
            raise InputError(
                f"BudgetReranker takes a transformer, not {type(reranker).__name__};"
                " wrap a function in pt.apply.doc_score"
            )
        self.reranker = reranker
        self.budget = budget
        self.weight = weight
        Reranking(budget, weight)  # a mistake shows here, and not at the first query

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Rerank.

        Args:
            inp: results with qid, docno and score, and whatever the reranker needs.

        Returns:
            The same rows and columns, with a new score, rank and raw_score.
        """
        pt.validate.result_frame(inp, extra_columns=["score"], context=self)
        if not len(inp):
            return reranked(inp, np.empty(0))
        require_scores(inp, "the score")
        reranking = Reranking(self.budget, self.weight)
        incoming = GroupedResults(inp)
        sizes = np.diff(incoming.starts)
        ranks = positions_within(sizes)
        within_budget = ranks < reranking.budget
        top = inp.iloc[incoming.order[within_budget]].assign(rank=ranks[within_budget])
        scores = self._scores_for(top.reset_index(drop=True))

        top_starts = offsets_of(np.minimum(sizes, reranking.budget))
        rows = np.empty(len(inp), np.int64)
        values = np.empty(len(inp))
        for query in range(len(sizes)):
            own = incoming.rows(query)
            own_scores = scores[top_starts[query] : top_starts[query + 1]]
            order, values[own] = reranking.merge(incoming.scores(query), own_scores)
            rows[own] = incoming.order[own][order]
        return in_order(inp, rows, incoming.query[rows], values)

    def _scores_for(self, top: pd.DataFrame) -> Floats:
        """Call the reranker once, and return its score for each row, or -inf if it has none."""
        qids, docnos = frame_ids(top, "qid"), frame_ids(top, "docno")
        answer = self.reranker.transform(top.copy())
        scores = np.full(len(top), -np.inf)
        if not len(answer):
            note_unscored(len(top), len(top))
            return scores
        if not {"qid", "docno", "score"} <= set(answer.columns):
            raise InputError("the reranker must return the columns qid, docno and score")
        require_scores(answer, "the reranker's score")
        rows = rows_among(frame_ids(answer, "qid"), frame_ids(answer, "docno"), qids, docnos)
        if (rows < 0).any():
            docno = answer["docno"].iloc[rows.argmin()]
            raise InputError(f"the reranker scored document {docno!r}, which it was not given")
        # A reranker that splits documents into passages may score one several times.
        np.maximum.at(scores, rows, as_numbers(answer["score"], "the reranker's score"))
        note_unscored(len(top) - len(np.unique(rows)), len(top))
        return scores

    def transform_inputs(self) -> list[list[str]]:
        accepted = pt.inspect.transformer_inputs(self.reranker, strict=False) or [[]]
        return [list(dict.fromkeys(["qid", "docno", "score", *own])) for own in accepted]

    def transform_outputs(self, input_columns: list[str]) -> list[str]:
        pt.validate.result_frame(input_columns, extra_columns=["score"], context=self)
        return list(dict.fromkeys([*input_columns, *RANKING_COLUMNS]))

    def schematic(self, *, input_columns: list[str] | None = None) -> dict[str, str]:
        return {"label": "BudgetReranker", "inner_pipelines_mode": "unlinked", "help_url": HELP_URL}

    def __repr__(self) -> str:
        return f"BudgetReranker({self.reranker!r}, budget={self.budget}, weight={self.weight})"
