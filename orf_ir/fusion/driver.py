"""The one path from runs to rankings. Every interface calls it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from orf_ir.arrays import Bools, Floats, Ints
from orf_ir.fusion.candidates import Pool, build_pool
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import as_method
from orf_ir.information.dominance import refuse_quadratic
from orf_ir.io import mismatch
from orf_ir.io.runs.store import RunSet
from orf_ir.messages import InputError, count, note, progress
from orf_ir.ordering import Ranked, rank_order
from orf_ir.parameters import depth_limit
from orf_ir.threads import in_threads

R = TypeVar("R")


def ready_method(method: str | Method, names: Sequence[str]) -> Method:
    """The method bound to these runs, and able to score them."""
    bound = as_method(method).for_runs(names)
    if bound.needs_training:
        raise InputError(
            f"{bound.name} learns from qrels: fit it first (orf-ir fit, orf_ir.fit or Fusion.fit)"
        )
    return bound


def best_documents(pool: Pool, method: Method, depth: int | None) -> tuple[Ints, Floats]:
    """The pool's documents in output order, and the method's values for them."""
    values, tie_break = (
        method.score(pool),
        [partial(method.tie_break, pool)] if method.breaks_ties else [],
    )
    order = rank_order(
        pool.query, [values, *tie_break], None if pool.in_docno_order else pool.docnos_at, depth
    )
    return order, values[order]


def order_pool(pool: Pool, method: Method, depth: int | None) -> tuple[Ints, Ranked]:
    """The same by number, and as a ranking."""
    order, values = best_documents(pool, method, depth)
    return order, Ranked(pool.qids, pool.sizes_within(depth), pool.docnos_at(order), values)


def rank_pool(pool: Pool, method: Method, depth: int | None) -> Ranked:
    return order_pool(pool, method, depth)[1]


def over_pools(
    runs: RunSet, work: Callable[[Pool], R], label: str, *, as_given: bool = False
) -> Iterator[R]:
    """`work` on each batch of queries, on threads, in output order."""
    repeats = np.zeros(len(runs.runs), np.int64)
    joined = np.zeros(len(runs.runs), np.bool_) | (np.count_nonzero(runs.depths.any(axis=1)) < 2)

    def step(queries: range) -> tuple[Ints, Bools | bool, R]:
        pool = build_pool(runs.batch(queries), as_given=as_given)
        sharing = (
            True
            if joined.all()
            else pool.per_ranking(np.maximum, pool.listings[pool.document]).max(axis=1) > 1
        )
        return pool.repeats, sharing, work(pool)

    steps = in_threads(step, runs.ranges, parallel=len(runs.ranges) > 1)
    for batch_repeats, sharing, result in progress(steps, label, len(runs.ranges)):
        repeats += batch_repeats
        joined |= sharing
        yield result
    note_repeats(runs.names, repeats)
    _note_strangers(runs, np.flatnonzero(~joined & runs.depths.any(axis=1)))


def note_repeats(names: Sequence[str], repeats: Ints) -> None:
    for run in repeats.nonzero()[0].tolist():
        note(
            f"{names[run]}: {count(repeats[run], 'repeated document')} counted once, at the best place"
        )


def _note_strangers(runs: RunSet, strangers: Ints) -> None:
    """A run whose documents no other run lists probably spells their ids differently."""
    filled = np.flatnonzero(runs.depths.any(axis=1))
    for run in strangers[1:] if len(strangers) == len(filled) else strangers:
        other = filled[filled != run][0]
        ours, theirs = (next(RunSet([runs.runs[side]]).batches()).docnos for side in (run, other))
        ids = mismatch.describe(ours, theirs, f"{runs.names[other]} has")
        note(f"{runs.names[run]} shares no document with any other run: {ids}")


def fuse_runs(
    runs: RunSet, method: str | Method, depth: int | None, finish: Callable[[Ranked], R]
) -> Iterator[R]:
    """Fuse batch by batch. `finish` turns each batch into the caller's form on the same threads."""
    depth, method = depth_limit(depth), as_method(method)
    bound = ready_method(method, runs.names)
    if len(runs.qids):
        method.check(runs.names, lambda: build_pool(runs.batch(runs.ranges[0])))
    if bound.most_documents:
        for query in np.flatnonzero(runs.depths.sum(axis=0) > bound.most_documents):
            size = build_pool(runs.batch(range(query, query + 1))).n_documents
            refuse_quadratic(size, len(runs.runs), bound.most_documents)
    return over_pools(runs, lambda pool: finish(rank_pool(pool, bound, depth)), "fusing")
