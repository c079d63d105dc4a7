"""What to judge next."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from orf_ir.arrays import Floats, Texts, join_texts, take
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import over_pools
from orf_ir.fusion.methods.observational import OIQCopula
from orf_ir.io.filters import Filters
from orf_ir.io.runs.coverage import check_fusable
from orf_ir.messages import InputError, count, note
from orf_ir.ordering import rank_order
from orf_ir.parameters import depth_limit


def choose(
    runs: Any, depth: int | None, budget: int | None, filters: Filters
) -> tuple[Texts, Texts]:
    """Qids and docnos, most useful first. Excluded documents are passed over; they still fill the runs' ranks."""
    if depth is None and budget is None:
        raise InputError("give a depth or a budget")
    depth, budget = depth_limit(depth), depth_limit(budget, "the budget")
    excluded = filters.excluded
    loaded = check_fusable(filters.keeping_excluded().runs(runs))

    def candidates(pool: Pool) -> tuple[Texts, Texts, Floats]:
        documents = (
            np.arange(pool.n_documents)
            if depth is None
            else np.unique(pool.document[pool.trec_eval_order(depth)])
        )
        if excluded is not None:
            documents = documents[
                ~excluded.holds(pool.qids, pool.query[documents], pool.docnos_at(documents))
            ]
        # The default's score is comparable between topics: it is high where unlike runs agree.
        usefulness = OIQCopula().score(pool)[documents]
        return _best(
            (take(pool.qids, pool.query[documents]), pool.docnos_at(documents), usefulness), budget
        )

    qids, docnos, _ = _best(_joined(over_pools(loaded, candidates, "pooling")), budget)
    if budget is not None and len(qids) < budget:
        note(f"the runs hold only {count(len(qids), 'document')} to judge")
    return qids, docnos


def _joined(parts: Iterator[tuple[Texts, Texts, Floats]]) -> tuple[Texts, Texts, Floats]:
    qids, docnos, values = zip(
        *list(parts) or [(join_texts([]), join_texts([]), np.zeros(0))], strict=True
    )
    return join_texts(qids), join_texts(docnos), np.concatenate(values)


def _best(rows: tuple[Texts, Texts, Floats], budget: int | None) -> tuple[Texts, Texts, Floats]:
    qids, docnos, values = rows
    order = rank_order(np.zeros(len(values), np.int64), [values], docnos, budget)
    return take(qids, order), take(docnos, order), values[order]
