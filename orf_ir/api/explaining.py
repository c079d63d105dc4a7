"""Explaining one query's ranking."""

from __future__ import annotations

from typing import TYPE_CHECKING

from orf_ir.api.feedback import content_of
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import as_method
from orf_ir.io.filters import Filters, Reading
from orf_ir.parameters import whole_number
from orf_ir.type_aliases import Id, IndexLike, QrelsLike, RunsLike, VectorsLike

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from orf_ir.reports.explanation import Explanation


def explain(
    runs: RunsLike,
    qid: Id,
    docno: Id | None = None,
    method: str | Method = "oiq_copula",
    *,
    top: int = 10,
    qrels: QrelsLike | None = None,
    index: IndexLike | None = None,
    vectors: VectorsLike | None = None,
    **reading: Unpack[Reading],
) -> Explanation:
    """Show why a query's documents rank where they do.

    Args:
        runs, method: as for `fuse`.
        qid: the query.
        docno: a document to show, after those that dominate it. By default the best documents
            are shown.
        top: how many of the best, or of the dominating documents, to show.
        qrels: if given, each document's label is shown too.
        index, vectors: as for `fuse`. The explanation then also has the feedback documents, the
            expansion terms, and what each kind of evidence added to each score.
        reading: the keywords of `Reading`.

    Returns:
        The explanation.
    """
    from orf_ir.reports.explanation import Question, explain_query

    filters = Filters.from_keywords("explain", reading)
    if docno is None:
        question = Question(str(qid), None, whole_number(top, "top", 1))
    else:
        question = Question(str(qid), str(docno), whole_number(top, "top", 0))
    chosen, content = as_method(method), content_of(index, vectors)
    labels = None if qrels is None else filters.qrels(qrels)
    return explain_query(filters.runs(runs), question, chosen, content, labels)
