"""The one path from runs to rankings. Files, frames, transformers and live hits all take it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from orf_ir.arrays import Floats, Ints
from orf_ir.fusion.candidates import Pool, build_pool
from orf_ir.fusion.in_memory import BatchedRuns
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import as_method
from orf_ir.fusion.tally import PoolTally
from orf_ir.information.dominance import refuse_quadratic
from orf_ir.messages import InputError, progress
from orf_ir.ordering import Key, Ranked, best_first, rank_order
from orf_ir.parameters import depth_limit
from orf_ir.threads import in_threads

R = TypeVar("R")


def fuse_runs(
    runs: BatchedRuns, method: str | Method, depth: int | None, finish: Callable[[Ranked], R]
) -> Iterator[R]:
    """Fuse batch by batch. `finish` gives each batch the caller's form, on the same thread."""
    depth = depth_limit(depth)
    return fuse_pools(runs, method, lambda pool, ready: finish(rank_pool(pool, ready, depth)))


def fuse_pools(
    runs: BatchedRuns, method: str | Method, work: Callable[[Pool, Method], R]
) -> Iterator[R]:
    """Check that the method suits the runs, and call `work` with each pool and the ready method."""
    chosen = as_method(method)
    ready = ready_method(chosen, runs.names)
    if ready.most_documents:
        _refuse_large_queries(runs, ready.most_documents)

    def check(first: Pool) -> None:
        chosen.check(runs.names, lambda: first)

    return over_pools(runs, lambda pool: work(pool, ready), "fusing", check_first=check)


def over_pools(
    runs: BatchedRuns,
    work: Callable[[Pool], R],
    label: str,
    *,
    as_given: bool = False,
    check_first: Callable[[Pool], None] | None = None,
) -> Iterator[R]:
    """Call `work` with the pool of each batch of queries, and give the notes about the runs.

    Args:
        runs: the runs to join.
        work: it runs on several threads, and its results come in the order of the queries.
        label: what the progress bar says.
        as_given: leave distances as they are.
        check_first: it sees the first pool before `work` does.
    """
    total: PoolTally | None = None

    def step(queries: range) -> tuple[PoolTally, R]:
        pool = build_pool(runs.batch(queries), as_given=as_given)
        if check_first is not None and queries.start == 0:
            check_first(pool)
        # Once every run is known to share a document, later pools need not be searched for one.
        all_share = total is not None and len(total.sharing) == len(runs.names)
        return PoolTally.of(pool, all_share=all_share), work(pool)

    steps: Iterable[tuple[PoolTally, R]] = map(step, runs.ranges)
    if len(runs.ranges) > 1:
        steps = progress(in_threads(step, runs.ranges), label, len(runs.ranges))
    for tally, result in steps:
        total = tally if total is None else total.merged(tally)
        yield result
    if total is not None:
        total.report(runs.names)


def ready_method(method: str | Method, names: Sequence[str]) -> Method:
    """Return the method with its per-run values in the order of `names`, if it can score."""
    ready = as_method(method).for_runs(names)
    if ready.needs_training:
        raise InputError(
            f"{ready.name} learns from qrels: fit it first (orf-ir fit, orf_ir.fit or Fusion.fit)"
        )
    return ready


def _refuse_large_queries(runs: BatchedRuns, most_documents: int) -> None:
    """Stop a quadratic method before it has spent any time, or written any result."""
    may_be_large = runs.depths.sum(axis=0) > most_documents
    if not np.count_nonzero(may_be_large):
        return
    for queries in runs.ranges:
        if may_be_large[queries.start : queries.stop].any():
            largest = int(build_pool(runs.batch(queries)).sizes.max())
            refuse_quadratic(largest, len(runs.names), most_documents)


def best_documents(pool: Pool, method: Method, depth: int | None) -> tuple[Ints, Floats]:
    """Return the numbers of the documents in output order, and the method's values for them."""
    values = method.score(pool)
    if len(pool.sizes) == 1 and pool.in_docno_order and not method.breaks_ties:
        # The sort leaves tied documents in the order of their numbers, which is the right one.
        order = best_first(None, values)[:depth]
        return order, values[order]

    keys: list[Key] = [values]
    if method.breaks_ties:
        keys.append(partial(method.tie_break, pool))
    docnos = None if pool.in_docno_order else pool.docnos_at
    order = rank_order(pool.query, keys, docnos, depth)
    return order, values[order]


def order_pool(pool: Pool, method: Method, depth: int | None) -> tuple[Ints, Ranked]:
    """Return the numbers of the documents in output order, and the same as rankings."""
    order, values = best_documents(pool, method, depth)
    return order, Ranked(pool.qids, pool.sizes_within(depth), pool.docnos_at(order), values)


def rank_pool(pool: Pool, method: Method, depth: int | None) -> Ranked:
    _, ranked = order_pool(pool, method, depth)
    return ranked
