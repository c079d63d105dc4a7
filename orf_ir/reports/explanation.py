"""Why a document ranks where it does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from orf_ir.arrays import Floats, Ints, to_texts
from orf_ir.fusion.candidates import Pool, build_pool
from orf_ir.fusion.driver import order_pool, ready_method
from orf_ir.fusion.method import Method
from orf_ir.io import mismatch
from orf_ir.io.runs.direction import note_distances
from orf_ir.io.runs.store import RunSet
from orf_ir.messages import InputError, count
from orf_ir.reports.report import Report, System, View
from orf_ir.reports.tables import Table
from orf_ir.type_aliases import Id


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Report):
    """What `explain` returns.

    Attributes:
        documents: a row for each document shown: its rank from 1 and its raw_score; and with an index or vectors, its
            rank before feedback.
        ranks: documents × runs, from 1; NaN where a run does not list the document.
        shares: documents × runs, each run's share of the fused score; NaN if that is not a sum over the runs.
        dominators: the documents that dominate the one asked about, best first.
        notes: what a reader of the table needs to know.
    """

    documents: pd.DataFrame
    ranks: pd.DataFrame
    shares: pd.DataFrame
    dominators: list[str] | None
    notes: list[str]
    _systems: list[System]

    def _json(self) -> Any:
        records = self.documents.reset_index().to_dict("records")
        for record in records:
            record["ranks"] = self.ranks.loc[record["docno"]].dropna().to_dict()
            record["shares"] = self.shares.loc[record["docno"]].dropna().to_dict()
        return {"documents": records, "dominators": self.dominators, "notes": self.notes}

    def _records(self, view: View = View(names="file")) -> list[dict[str, Any]]:
        """Runs go down the page, since there may be dozens."""
        documents = self.documents
        lines = [["fused rank", *documents["rank"].tolist()]]
        lines += [
            ["score", *(f"{score:.{max(view.digits, 1)}g}" for score in documents["raw_score"])]
        ]
        if "rank_before_feedback" in documents:
            lines += [["before feedback", *documents["rank_before_feedback"].tolist()]]
        for label, run in zip(view.labels(self._systems), self.ranks, strict=True):
            lines += [[label, *map(_place, self.ranks[run], self.shares[run])]]
        return [dict(zip(["", *documents.index], line, strict=True)) for line in lines]

    def _table(self, view: View) -> Table:
        return Table.of(self._records(view), caption=" ".join(self.notes[:2]), notes=self.notes[2:])


def _place(rank: float, share: float) -> str:
    return "-" if np.isnan(rank) else f"{rank:g}" if np.isnan(share) else f"{rank:g} ({share:.0%})"


def explain_query(
    loaded: RunSet,
    qid: Id,
    docno: Id | None,
    method: Method,
    top: int,
    prepare: Callable[[RunSet], Method],
) -> Explanation:
    note_distances(loaded.runs)
    query = loaded.only(to_texts([str(qid)]))
    if not len(query.qids):
        sides = (
            f": {mismatch.describe(to_texts([str(qid)]), loaded.qids, 'they have')}"
            if len(loaded.qids)
            else ""
        )
        raise InputError(f"no run has the query {str(qid)!r}{sides}")
    plain, method = method, prepare(query)
    bound, pool = ready_method(method, loaded.names), build_pool(query.batch(range(1)))
    order, ranked = order_pool(pool, bound, None)
    docnos = ranked.docnos.to_pylist()
    terms = bound.terms(pool)
    shares = _shares(pool, terms)
    notes = [
        f"Query {qid}, fused by {method}: {count(len(docnos), 'document')}.",
        "Each run's rank; this method's score is not a sum over the runs, so there are no shares."
        if terms is None
        else "Each run's rank, and its share of the document's score.",
    ]
    places, dominators = np.arange(min(top, len(docnos))), None
    if docno is not None:
        if str(docno) not in docnos:
            raise InputError(f"no run lists the document {str(docno)!r} for query {qid}")
        place = docnos.index(str(docno))
        above = _dominating(pool.levels[:, order], place)
        places, dominators = np.append(above[:top], place), [docnos[other] for other in above]
        notes.append(
            f"{docno} is dominated by {count(len(above), 'document')} (at least as high in every run, higher in one)"
            + (
                f": {', '.join(dominators[:100])}{', …' if len(above) > 100 else ''}"
                if len(above)
                else "."
            )
        )
    index = pd.Index([docnos[place] for place in places], name="docno")
    documents = pd.DataFrame({"rank": places + 1, "raw_score": ranked.raw_scores[places]}, index)
    if method is not plain:
        before = np.argsort(order_pool(pool, ready_method(plain, loaded.names), None)[0])
        documents["rank_before_feedback"] = before[order[places]] + 1
    return Explanation(
        documents,
        pd.DataFrame(pool.dense(pool.ranks, np.nan)[:, order[places]].T, index, loaded.names),
        pd.DataFrame(shares[:, order[places]].T, index, loaded.names),
        dominators,
        notes,
        list(map(System.of, loaded.runs)),
    )


def _shares(pool: Pool, terms: Floats | None) -> Floats:
    if terms is None:
        return np.full((pool.n_runs, pool.n_documents), np.nan)
    matrix = pool.dense(terms, 0.0)
    totals = np.abs(matrix).sum(axis=0)
    return np.divide(matrix, totals, out=np.zeros_like(matrix), where=totals > 0)


def _dominating(levels: Ints, document: int) -> Ints:
    own = levels[:, [document]]
    return np.flatnonzero((levels <= own).all(axis=0) & (levels < own).any(axis=0))
