"""Why a document ranks where it does."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from orf_ir.arrays import Floats, Ints, to_texts
from orf_ir.fusion.driver import check_depth, order_pool, ready_method
from orf_ir.fusion.method import Method
from orf_ir.fusion.pool import Pool, build_pool
from orf_ir.fusion.registry import DEFAULT_METHOD, as_method
from orf_ir.messages import InputError, count
from orf_ir.reports import tables
from orf_ir.trec.direction import note_distances
from orf_ir.trec.runs import load_runs


@dataclass(frozen=True, repr=False)
class Explanation:
    """`documents` has a row for each document shown; `ranks` and `shares` add a column for each run.

    Ranks count from 1, and are NaN where a run does not list the document. Shares are NaN for methods whose score is
    not built from a sum over the runs.
    """

    documents: pd.DataFrame
    ranks: pd.DataFrame
    shares: pd.DataFrame
    dominators: list[str] | None  # of the document asked about, best first
    notes: list[str]

    def render(self, style: str = "table") -> str:
        records = self.documents.reset_index().to_dict("records")
        if style == "json":
            for record in records:
                record["ranks"] = self.ranks.loc[record["docno"]].dropna().to_dict()
                record["shares"] = self.shares.loc[record["docno"]].dropna().to_dict()
            return tables.to_json({"documents": records, "dominators": self.dominators, "notes": self.notes})
        # Runs go down the page, since there may be dozens.
        docnos = [record["docno"] for record in records]
        lines = [["fused rank", *(record["rank"] for record in records)]]
        lines += [["score", *(f"{record['raw_score']:.4g}" for record in records)]]
        lines += [[run, *map(_place, self.ranks[run], self.shares[run])] for run in self.ranks]
        return tables.render([dict(zip(["", *docnos], line, strict=True)) for line in lines], style, self.notes)

    def __repr__(self) -> str:
        return self.render()


def _place(rank: float, share: float) -> str:
    return "-" if np.isnan(rank) else f"{rank:g}" if np.isnan(share) else f"{rank:g} ({share:.0%})"


def explain(
    runs: Any,
    qid: str | int,
    docno: str | int | None = None,
    method: str | Method = DEFAULT_METHOD,
    *,
    top: int = 10,
    skip_bad_rows: bool = False,
) -> Explanation:
    """A query's `top` fused documents; or one document, after the best `top` of those that dominate it."""
    check_depth(top)
    method = as_method(method)
    loaded = load_runs(runs, skip_bad_rows=skip_bad_rows)
    note_distances(loaded.runs)
    query = loaded.only(to_texts([str(qid)]))
    if not len(query.qids):
        raise InputError(f"no run has the query {str(qid)!r}; they have ids such as {loaded.qids[:3].to_pylist()}")
    bound, pool = ready_method(method, loaded.names), build_pool(query, range(1))
    order, ranked = order_pool(pool, bound, None)
    docnos = ranked.docnos.to_pylist()
    shares = _shares(pool, bound)
    notes = [
        f"Query {qid}, fused by {method}: {count(len(docnos), 'document')}.",
        "Each run's rank; this method's score is not a sum over the runs, so there are no shares."
        if bound.terms(pool) is None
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
            + (f": {', '.join(dominators[:100])}{', …' if len(above) > 100 else ''}" if len(above) else ".")
        )
    index = pd.Index([docnos[place] for place in places], name="docno")
    return Explanation(
        pd.DataFrame({"rank": places + 1, "raw_score": ranked.raw_scores[places]}, index),
        pd.DataFrame(pool.dense(pool.ranks, np.nan)[:, order[places]].T, index, loaded.names),
        pd.DataFrame(shares[:, order[places]].T, index, loaded.names),
        dominators,
        notes,
    )


def _shares(pool: Pool, method: Method) -> Floats:
    terms = method.terms(pool)
    if terms is None:
        return np.full((pool.n_runs, pool.n_documents), np.nan)
    matrix = pool.dense(terms, 0.0)
    totals = np.abs(matrix).sum(axis=0)
    return np.divide(matrix, totals, out=np.zeros_like(matrix), where=totals > 0)


def _dominating(levels: Ints, document: int) -> Ints:
    own = levels[:, [document]]
    return np.flatnonzero((levels <= own).all(axis=0) & (levels < own).any(axis=0))
