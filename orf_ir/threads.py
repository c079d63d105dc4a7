"""Ordered work on threads. NumPy, Arrow and the Numba kernels all release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from typing import Any, Generic, TypeVar

import numpy as np

from orf_ir.parameters import from_environment

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 8  # each holds a batch in memory
_worker = threading.local()


def thread_count() -> int:
    if chosen := from_environment("ORF_IR_THREADS", 0):
        return chosen
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def in_threads(work: Callable[[T], R], items: Iterable[T], *, parallel: bool = True) -> Iterator[R]:
    """Like `map`. Unlike `Executor.map`, it reads only a few items ahead, which bounds memory."""
    threads = thread_count() if parallel else 1
    if outer := getattr(_worker, "abandoned", None):
        items = _until(outer, items)
    if threads == 1:
        yield from map(work, items)
        return
    abandoned = threading.Event()
    _warm_heap()
    executor = ThreadPoolExecutor(threads, initializer=_start_worker, initargs=(abandoned,))
    blas_limit = _one_blas_thread()
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()
        executor.shutdown(cancel_futures=True)
        blas_limit.close()


def _start_worker(abandoned: threading.Event) -> None:
    _worker.abandoned = abandoned
    _warm_heap()


def _warm_heap() -> None:
    """Once glibc has freed a large block it keeps smaller ones for reuse, instead of faulting new pages for each array.

    A second block comes from the thread's own heap, for which NumPy then asks for huge pages.
    """
    np.empty(30 << 20, np.uint8)


def _one_blas_thread() -> ExitStack:
    """BLAS's own threads would spin beside ours."""
    limit = ExitStack()
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        limit.enter_context(_blas().limit(limits=1, user_api="blas"))
    return limit


def _until(abandoned: threading.Event, items: Iterable[T]) -> Iterator[T]:
    """Ctrl-C reaches only the main thread, so work inside a worker has to ask."""
    for item in items:
        if abandoned.is_set():
            raise CancelledError
        yield item


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class cached(Generic[R]):
    """`functools.cached_property` without its lock, which before Python 3.12 all instances share."""

    def __init__(self, compute: Callable[[Any], R]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> R:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
