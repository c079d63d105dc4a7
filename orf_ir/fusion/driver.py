"""The one path from runs to rankings. Every interface calls it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from numbers import Integral
from typing import TypeVar

import numpy as np

from orf_ir.arrays import Ints
from orf_ir.fusion.method import Method
from orf_ir.fusion.pool import Pool, build_pool
from orf_ir.fusion.registry import as_method
from orf_ir.information.dominance import refuse_quadratic
from orf_ir.messages import InputError, count, note, progress
from orf_ir.ordering import rank_order, strictly_falling
from orf_ir.threads import in_threads
from orf_ir.trec.store import RunSet
from orf_ir.trec.writing import Ranked

R = TypeVar("R")


def check_depth(depth: int | None) -> None:
    if depth is not None and (isinstance(depth, bool) or not isinstance(depth, Integral) or depth < 1):
        raise InputError(f"the depth must be a whole number of 1 or more, not {depth!r}")


def ready_method(method: str | Method, names: Sequence[str]) -> Method:
    """The method bound to these runs, and able to score them."""
    bound = as_method(method).for_runs(names)
    if bound.needs_training:
        raise InputError(f"{bound.name} learns from qrels: fit it first (orf-ir fit, orf_ir.fit or Fusion.fit)")
    return bound


def order_pool(pool: Pool, method: Method, depth: int | None) -> tuple[Ints, Ranked]:
    """The pool's documents in output order, by number and as a ranking."""
    values = method.score(pool)
    order = rank_order(pool.query, [values, partial(method.tie_break, pool)], pool.docnos_at, depth)
    values = values[order]
    sizes = pool.sizes if depth is None else np.minimum(pool.sizes, min(depth, pool.n_documents))
    return order, Ranked(pool.qids, sizes, pool.docnos_at(order), strictly_falling(pool.query[order], values), values)


def rank_pool(pool: Pool, method: Method, depth: int | None) -> Ranked:
    return order_pool(pool, method, depth)[1]


def over_pools(runs: RunSet, work: Callable[[Pool], R], label: str) -> Iterator[R]:
    """`work` on each batch of queries, on threads, in output order."""

    def step(queries: range) -> tuple[Ints, R]:
        pool = build_pool(runs, queries)
        return pool.repeats, work(pool)

    repeats = np.zeros(len(runs.runs), np.int64)
    steps = in_threads(step, runs.ranges, parallel=len(runs.ranges) > 1)
    for batch_repeats, result in progress(steps, label, len(runs.ranges)):
        repeats += batch_repeats
        yield result
    for run in np.flatnonzero(repeats):
        note(f"{runs.names[run]}: {count(repeats[run], 'repeated document')} counted once, at the best place")


def fuse_runs(runs: RunSet, method: str | Method, depth: int | None, finish: Callable[[Ranked], R]) -> Iterator[R]:
    """Fuse batch by batch. `finish` turns each batch into the caller's form on the same threads."""
    check_depth(depth)
    bound = ready_method(method, runs.names)
    if bound.most_documents:
        for query in np.flatnonzero(runs.depths.sum(axis=0) > bound.most_documents):
            size = build_pool(runs, range(query, query + 1)).n_documents
            refuse_quadratic(size, len(runs.runs), bound.most_documents)
    return over_pools(runs, lambda pool: finish(rank_pool(pool, bound, depth)), "fusing")
