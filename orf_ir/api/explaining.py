"""Explaining one query's ranking."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from orf_ir.api.feedback import add_feedback, content_of
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import as_method
from orf_ir.io.filters import Filters, Reading
from orf_ir.parameters import whole_number
from orf_ir.type_aliases import (
    Id,
    IndexLike,
    RunsLike,
    VectorsLike,
)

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
    index: IndexLike | None = None,
    vectors: VectorsLike | None = None,
    **reading: Unpack[Reading],
) -> Explanation:
    """Show why a query's documents rank where they do.

    Args:
        runs, method, index, vectors: as for `fuse`.
        qid: the query.
        docno: show this document, after those that dominate it; by default, the best documents.
        top: how many of those to show.
        reading: the keywords of `Reading`.

    Returns:
        The explanation.
    """
    from orf_ir.reports.explanation import explain_query

    top, method = whole_number(top, "top", 1 if docno is None else 0), as_method(method)
    prepare = partial(add_feedback, method, content_of(index, vectors))
    return explain_query(Filters(**reading).runs(runs), qid, docno, method, top, prepare)
