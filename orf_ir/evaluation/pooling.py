"""Choosing the documents to judge."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Literal, NamedTuple, get_args

import numpy as np

from orf_ir.arrays import NO_TEXTS, Floats, Ints, Texts, join_texts, positions_within, take
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import over_pools
from orf_ir.fusion.methods.observational import OIQCopula
from orf_ir.io.exclusions import Excluded
from orf_ir.io.filters import Filters
from orf_ir.io.runs.coverage import check_fusable
from orf_ir.io.runs.store import RunSet
from orf_ir.messages import InputError, count, note
from orf_ir.ordering import rank_order
from orf_ir.parameters import choice, depth_limit, whole_number
from orf_ir.type_aliases import RunsLike

Goal = Literal["compare", "relevant"]

USUAL_DEPTH = 10
_JITTER = 0.35  # Chance raises a document's priority by up to this share.
_LEAST_VARIANCE = 1e-4  # With this, documents on which the runs agree still go shallowest first.


class Chosen(NamedTuple):
    """Documents to judge, each with its topic."""

    qids: Texts
    docnos: Texts


class _Shortlist(NamedTuple):
    """Documents with their priorities. Each row of `priorities` is a sort key."""

    qids: Texts
    docnos: Texts
    priorities: Floats

    @classmethod
    def joined(cls, parts: Sequence["_Shortlist"]) -> "_Shortlist":
        return cls(
            join_texts(part.qids for part in parts),
            join_texts(part.docnos for part in parts),
            np.hstack([part.priorities for part in parts]),
        )

    def best(self, budget: int | None) -> "_Shortlist":
        one_group = np.zeros(len(self.qids), np.int64)
        order = rank_order(one_group, list(self.priorities), self.docnos, budget)
        return _Shortlist(
            take(self.qids, order), take(self.docnos, order), self.priorities[:, order]
        )


def choose(
    runs: RunsLike,
    filters: Filters,
    depth: int | None,
    budget: int | None,
    goal: Goal | None = None,
    seed: int = 0,
) -> Chosen:
    """The documents to judge, the most useful first.

    Excluded documents are passed over, but they keep their places in the runs. A document's
    priority therefore does not depend on what was judged before, and a budget that is spent in
    several rounds buys the same documents as in one.
    """
    if depth is None and budget is None:
        raise InputError("give a depth or a budget")
    depth = depth_limit(depth)
    budget = depth_limit(budget, "the budget")
    seed = whole_number(seed, "the seed", 0)
    if goal is None:
        goal = "relevant" if budget is None else "compare"
    choice(goal, "the goal", get_args(Goal))
    loaded = check_fusable(filters.keeping_excluded().runs(runs))
    return choose_among(loaded, depth, budget, goal, seed, filters.excluded)


def choose_among(
    runs: RunSet,
    depth: int | None,
    budget: int | None,
    goal: Goal,
    seed: int = 0,
    excluded: Excluded | None = None,
) -> Chosen:
    """The same, for runs that are loaded and options that are checked."""

    def shortlist(pool: Pool) -> _Shortlist:
        documents = _eligible(pool, depth, excluded)
        if goal == "compare":
            priorities = _priorities_to_compare(pool, documents, depth or USUAL_DEPTH, seed)
        else:
            # The default fusion's score is comparable between topics.
            priorities = OIQCopula().score(pool)[np.newaxis, documents]
        qids = take(pool.qids, pool.query[documents])
        return _Shortlist(qids, pool.docnos_at(documents), priorities).best(budget)

    shortlists = list(over_pools(runs, shortlist, "pooling"))
    chosen = Chosen(NO_TEXTS, NO_TEXTS)
    if shortlists:
        best = _Shortlist.joined(shortlists).best(budget)
        chosen = Chosen(best.qids, best.docnos)
    if budget is not None and len(chosen.qids) < budget:
        note(f"the runs hold only {count(len(chosen.qids), 'document')} to judge")
    return chosen


def lots(qids: Texts, docnos: Texts, seed: str) -> Floats:
    """For each pair, a random number from 0 to 1 that depends only on its ids and the seed."""
    pairs = zip(qids.to_pylist(), docnos.to_pylist(), strict=True)
    texts = (f"{seed}\t{qid}\t{docno}".encode() for qid, docno in pairs)
    digests = b"".join(blake2b(text, digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<u8") / 2.0**64


def _eligible(pool: Pool, depth: int | None, excluded: Excluded | None) -> Ints:
    """The documents that some run has within the depth, and that are not excluded."""
    documents: Ints = np.arange(pool.n_documents)
    if depth is not None:
        documents = np.unique(pool.document[pool.trec_eval_order(depth)])
    if excluded is None:
        return documents
    return documents[~excluded.holds(pool.qids, pool.query[documents], pool.docnos_at(documents))]


def _priorities_to_compare(pool: Pool, documents: Ints, depth: int, seed: int) -> Floats:
    """Two sort keys. The second orders the documents that no run has within the depth."""
    ranks = np.empty(len(pool.document), np.int64)
    ranks[pool.trec_eval_order(None)] = positions_within(pool.depths.ravel()) + 1
    discounts = 1 / np.log2(ranks + 1)
    within_depth = _stake(pool, np.where(ranks <= depth, discounts, 0))[documents]
    at_any_depth = _stake(pool, discounts)[documents]

    # With few runs, many documents tie. Chance spreads the budget over topics and ranks.
    pooled = np.flatnonzero(within_depth)
    qids = take(pool.qids, pool.query[documents[pooled]])
    within_depth[pooled] *= 1 + _JITTER * lots(qids, pool.docnos_at(documents[pooled]), str(seed))
    return np.stack([within_depth, at_any_depth])


def _stake(pool: Pool, discounts: Floats) -> Floats:
    """For each document, its largest discount times the standard deviation of its discounts.

    The deviation says how far its label can move the runs apart. The largest discount favours the
    top of every run, so that a run unlike all the others gets its share of the judgements.
    """
    mean = pool.sum(discounts) / pool.n_runs
    mean_square = pool.sum(discounts**2) / pool.n_runs
    variance = mean_square - mean**2
    return pool.largest(discounts) * np.sqrt(variance + _LEAST_VARIANCE)
