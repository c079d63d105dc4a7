"""What feedback did to one query's ranking, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from orf_ir.arrays import Texts
from orf_ir.icm.content import Content, Found
from orf_ir.icm.feedback import Rescored
from orf_ir.io.qrels import Qrels
from orf_ir.messages import count
from orf_ir.reports.document_frames import labels_of, records_of
from orf_ir.reports.report import Report, View
from orf_ir.reports.tables import Record, Table

_DOCUMENTS_SHOWN = 20
_TERMS_SHOWN = 20


@dataclass(frozen=True, repr=False, eq=False)
class FeedbackExplanation(Report):
    """What `ICMFeedback.explain` returns. It prints its best 20 documents; TSV and JSON have all.

    Ranks start at 1. With qrels, `documents` and `table` also have a `label`, which is missing
    for an unjudged document.

    Attributes:
        qid: the query.
        documents: the feedback documents, by docno: each one's `rank_before` feedback, and its
            `weight`. The weights add up to 1.
        terms: the expansion terms, heaviest first: each one's `weight`. These add up to 1.
        table: every candidate in its new order, by docno: its `rank`, `rank_before` and `score`,
            and the four parts that add up to that score: `incoming`, `terms`, `vectors` and
            `neighbours`.
    """

    qid: str
    documents: pd.DataFrame
    terms: pd.DataFrame
    table: pd.DataFrame

    def summary(self) -> list[str]:
        """A line on the feedback documents, and one on the expansion terms if there are any."""
        lines = [f"Feedback documents: {_weights(self.documents) or 'none'}."]
        if len(self.terms):
            heading = f"Expansion terms, of {len(self.terms):,}"
            lines.append(f"{heading}: {_weights(self.terms.head(_TERMS_SHOWN))}.")
        return lines

    def _records(self) -> Sequence[Record]:
        return records_of(self.table)

    def _json(self) -> object:
        return {
            "qid": self.qid,
            "documents": records_of(self.documents),
            "terms": records_of(self.terms),
            "table": records_of(self.table),
        }

    def _table(self, view: View) -> Table:
        shown = self.table.head(_DOCUMENTS_SHOWN)
        caption = (
            f"Query {self.qid}: the best {len(shown)} of {count(len(self.table), 'document')} after"
            " feedback. The score is the sum of incoming, terms, vectors and neighbours."
        )
        return Table.of(records_of(shown), view.digits, caption=caption, notes=self.summary())


def _weights(frame: pd.DataFrame) -> str:
    return ", ".join(f"{name} {weight:.1%}" for name, weight in frame["weight"].items())


def explain_feedback(
    qid: str, docnos: Texts, rescored: Rescored, content: Content, found: Found, qrels: Qrels | None
) -> FeedbackExplanation:
    """Lay out one query's feedback. `docnos` are in their order before it."""
    candidates = pd.DataFrame(index=pd.Index(docnos.to_pylist(), name="docno"))
    if qrels is not None:
        candidates["label"] = labels_of(qrels, qid, docnos)
    candidates["rank_before"] = np.arange(1, len(candidates) + 1)

    table = candidates.assign(score=rescored.scores, **rescored.parts._asdict())
    table = table.sort_values("score", ascending=False, kind="stable")
    table.insert(0, "rank", np.arange(1, len(table) + 1))

    chosen, expansion = rescored.documents, rescored.expansion
    documents = candidates.iloc[chosen.positions].assign(weight=chosen.weights)
    names = pd.Index(content.term_names(found, expansion.terms), name="term", dtype=str)
    terms = pd.DataFrame({"weight": expansion.weights}, names).sort_index()
    return FeedbackExplanation(qid, _as_shares(documents), _as_shares(terms), table)


def _as_shares(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with weights that add up to 1, heaviest first."""
    shares = frame.assign(weight=frame["weight"] / frame["weight"].sum())
    return shares.sort_values("weight", ascending=False, kind="stable")
