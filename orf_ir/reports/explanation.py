"""Why a document ranks where it does in a fusion."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from orf_ir.arrays import Floats, Ints, to_texts
from orf_ir.evaluation.systems import System
from orf_ir.fusion.adding_feedback import check_content, followed_by_feedback
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import fuse_pools, order_pool
from orf_ir.fusion.method import Method
from orf_ir.io import mismatch
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.direction import note_distances
from orf_ir.io.runs.store import RunSet
from orf_ir.messages import InputError, count
from orf_ir.reports.document_frames import labels_of, records_of
from orf_ir.reports.report import Report, View
from orf_ir.reports.tables import Record, Table, is_missing

if TYPE_CHECKING:
    from orf_ir.icm.content import Content
    from orf_ir.reports.feedback_explanation import FeedbackExplanation

_DOMINATORS_LISTED = 100
# The printed name of each column of `Explanation.documents`.
_HEADINGS = {
    "rank": "fused rank",
    "label": "label",
    "raw_score": "score",
    "incoming": "= fusion",
    "terms": "+ terms",
    "vectors": "+ vectors",
    "neighbours": "+ neighbours",
    "rank_before_feedback": "rank before feedback",
    "score_before_feedback": "score before feedback",
}


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Report):
    """What `explain` returns.

    Attributes:
        documents: a row for each document shown, with its `rank` from 1 and its `raw_score`, and
            with qrels its `label`. With feedback there are also the parts that add up to that
            score (`incoming`, `terms`, `vectors` and `neighbours`), `rank_before_feedback` and
            `score_before_feedback`.
        ranks: documents × runs, from 1. It is NaN where a run does not list the document.
        shares: documents × runs, each run's share of the fused score before any feedback. It is
            NaN if that score is not a sum over the runs.
        dominators: the documents that dominate the one asked about, best first.
        notes: what a reader of the table needs to know.
        feedback: the feedback documents, the expansion terms and the parts of every document's
            score, as `ICMFeedback.explain` gives them; or None without feedback.
    """

    documents: pd.DataFrame
    ranks: pd.DataFrame
    shares: pd.DataFrame
    dominators: list[str] | None
    notes: list[str]
    feedback: FeedbackExplanation | None
    _systems: list[System]

    def _json(self) -> object:
        documents = records_of(self.documents)
        for record, docno in zip(documents, self.documents.index, strict=True):
            record["ranks"] = self.ranks.loc[docno].dropna().to_dict()
            record["shares"] = self.shares.loc[docno].dropna().to_dict()
        shown = {"documents": documents, "dominators": self.dominators, "notes": self.notes}
        if self.feedback is not None:
            shown["feedback_documents"] = records_of(self.feedback.documents)
            shown["expansion_terms"] = records_of(self.feedback.terms)
        return shown

    def _records(self) -> Sequence[Record]:
        """A row of numbers for each document."""
        ranks, shares = self.ranks.add_prefix("rank in "), self.shares.add_prefix("share of ")
        return records_of(pd.concat([self.documents, ranks, shares], axis=1))

    def _table(self, view: View) -> Table:
        """Runs go down the page, since there may be dozens of them."""
        lines = [
            [_HEADINGS[name], *(_number(value, view.digits) for value in column.tolist())]
            for name, column in self.documents.items()
        ]
        for label, run in zip(view.labels(self._systems), self.ranks, strict=True):
            lines.append([label, *map(_rank_and_share, self.ranks[run], self.shares[run])])
        header = ["", *self.documents.index]
        records = [dict(zip(header, line, strict=True)) for line in lines]
        return Table.of(records, caption=" ".join(self.notes[:2]), notes=self.notes[2:])


def _number(value: object, digits: int) -> str:
    if value is pd.NA or is_missing(value):
        return "-"
    return f"{value:.{max(digits, 1)}g}" if isinstance(value, float) else str(value)


def _rank_and_share(rank: float, share: float) -> str:
    if np.isnan(rank):
        return "-"
    if np.isnan(share):
        return f"{rank:g}"
    return f"{rank:g} ({share:.0%})"


class Question(NamedTuple):
    """What the user asked to have explained: a query's best documents, or one of them."""

    qid: str
    docno: str | None
    top: int


class _Ranking(NamedTuple):
    """One query's whole ranking: its documents' numbers in the pool, and a row for each."""

    order: Ints
    documents: pd.DataFrame
    feedback: FeedbackExplanation | None


def explain_query(
    runs: RunSet, question: Question, method: Method, content: Content | None, qrels: Qrels | None
) -> Explanation:
    """Fuse one query of the runs, with feedback if there is content, and lay the result out."""
    note_distances(runs.runs)
    query = _only_query(runs, question.qid)
    whole_method = followed_by_feedback(method, content)
    if content is not None:
        check_content(content, query.batches())
    [(pool, ready)] = fuse_pools(query, whole_method, lambda pool, ready: (pool, ready))
    if content is None:
        ranking = _fused(pool, ready)
    else:
        ranking = _fused_with_feedback(pool, ready, question.qid, qrels)
    documents = ranking.documents
    if qrels is not None:
        documents.insert(1, "label", labels_of(qrels, question.qid, pool.docnos_at(ranking.order)))

    terms = ready.terms(pool)
    notes = [
        f"Query {question.qid}, fused by {whole_method}: {count(len(documents), 'document')}.",
        _legend(has_shares=terms is not None, has_feedback=ranking.feedback is not None),
    ]
    places = np.arange(min(question.top, len(documents)))
    dominators = None
    if question.docno is not None:
        place = _place_of(question, documents)
        above = _dominating(pool.levels[:, ranking.order], place)
        places = np.append(above[: question.top], place)
        dominators = documents.index[above].tolist()
        notes.append(_dominance_note(question.docno, dominators))
    if ranking.feedback is not None:
        notes += ranking.feedback.summary()

    shown, numbers = documents.iloc[places], ranking.order[places]
    ranks = pd.DataFrame(pool.dense(pool.ranks, np.nan)[:, numbers].T, shown.index, runs.names)
    shares = pd.DataFrame(_shares(pool, terms)[:, numbers].T, shown.index, runs.names)
    systems = [System.of(run) for run in runs.runs]
    return Explanation(shown, ranks, shares, dominators, notes, ranking.feedback, systems)


def _only_query(runs: RunSet, qid: str) -> RunSet:
    wanted = to_texts([qid])
    query = runs.only(wanted)
    if not len(query.qids):
        cause = f": {mismatch.describe(wanted, runs.qids, 'they have')}" if len(runs.qids) else ""
        raise InputError(f"no run has the query {qid!r}{cause}")
    return query


def _fused(pool: Pool, method: Method) -> _Ranking:
    order, ranked = order_pool(pool, method, None)
    docnos = pd.Index(ranked.docnos.to_pylist(), name="docno")
    columns = {"rank": np.arange(1, len(order) + 1), "raw_score": ranked.raw_scores}
    return _Ranking(order, pd.DataFrame(columns, docnos), None)


def _fused_with_feedback(pool: Pool, method: Method, qid: str, qrels: Qrels | None) -> _Ranking:
    # These load Numba and SciPy, which a fusion without feedback does not need.
    from orf_ir.fusion.with_feedback import WithFeedback
    from orf_ir.reports.feedback_explanation import explain_feedback

    assert isinstance(method, WithFeedback)
    order, before = order_pool(pool, method.method, None)
    rescored, found = method.rescore(before.scores, before.docnos)
    feedback = explain_feedback(qid, before.docnos, rescored, method.content, found, qrels)

    table = feedback.table
    places_before = table["rank_before"].to_numpy() - 1
    documents = table[["rank", "score", *rescored.parts._fields]].assign(
        rank_before_feedback=table["rank_before"],
        score_before_feedback=before.raw_scores[places_before],
    )
    documents = documents.rename(columns={"score": "raw_score"})
    return _Ranking(order[places_before], documents, feedback)


def _legend(*, has_shares: bool, has_feedback: bool) -> str:
    if not has_shares:
        return (
            "Each run's rank; this method's score is not a sum over the runs,"
            " so there are no shares."
        )
    score = "score before feedback" if has_feedback else "score"
    return f"Each run's rank, and its share of the document's {score}."


def _place_of(question: Question, documents: pd.DataFrame) -> int:
    if question.docno not in documents.index:
        raise InputError(f"no run lists the document {question.docno!r} for query {question.qid}")
    return documents.index.get_loc(question.docno)


def _dominating(levels: Ints, document: int) -> Ints:
    """The documents that are at least as high as this one in every run, and higher in one."""
    own = levels[:, [document]]
    return np.flatnonzero((levels <= own).all(axis=0) & (levels < own).any(axis=0))


def _dominance_note(docno: str, dominators: list[str]) -> str:
    statement = (
        f"{docno} is dominated by {count(len(dominators), 'document')}"
        " (at least as high in every run, higher in one)"
    )
    if not dominators:
        return f"{statement}."
    listed = dominators[:_DOMINATORS_LISTED]
    if len(listed) < len(dominators):
        listed.append("…")
    return f"{statement}: {', '.join(listed)}"


def _shares(pool: Pool, terms: Floats | None) -> Floats:
    """Runs × documents: each run's term of a document's score, over the sum of their sizes."""
    if terms is None:
        return np.full((pool.n_runs, pool.n_documents), np.nan)
    matrix = pool.dense(terms, 0.0)
    totals = np.abs(matrix).sum(axis=0)
    return np.divide(matrix, totals, out=np.zeros_like(matrix), where=totals > 0)
