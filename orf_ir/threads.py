"""Ordered work on threads. NumPy, Arrow and the Numba kernels all release the GIL."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Generic, TypeVar, overload

import numpy as np

from orf_ir.parameters import from_environment

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds a batch in memory.
_MOST_THREADS = 8
_WARMING_BYTES = 30 << 20


class _Worker(threading.local):
    """What a thread knows about the call of `in_threads` that started it."""

    abandoned: threading.Event | None = None


_worker = _Worker()


def thread_count() -> int:
    """The value of ORF_IR_THREADS, or else the number of cores that this process may use."""
    chosen = from_environment("ORF_IR_THREADS", 0)
    if chosen:
        return chosen
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def in_threads(work: Callable[[T], R], items: Iterable[T], *, parallel: bool = True) -> Iterator[R]:
    """Like `map`. Unlike `Executor.map`, it reads only a few items ahead, which bounds memory."""
    if _worker.abandoned is not None:
        items = _until(_worker.abandoned, items)
    threads = thread_count() if parallel else 1
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[R]] = deque()
    with _one_blas_thread, _executor(threads) as executor:
        for item in items:
            pending.append(executor.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def _executor(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Threads that give up their remaining work when the caller leaves."""
    abandoned = threading.Event()
    _warm_heap()
    executor = ThreadPoolExecutor(threads, initializer=_start_worker, initargs=(abandoned,))
    try:
        yield executor
    finally:
        abandoned.set()
        executor.shutdown(cancel_futures=True)


def _start_worker(abandoned: threading.Event) -> None:
    _worker.abandoned = abandoned
    _warm_heap()


def _warm_heap() -> None:
    """Allocate and free one large block, after which glibc reuses freed memory.

    Until then it maps new pages for each array, and the system has to clear every one of them.
    Without this, fusing 1.5 million rows takes five times as many page faults.
    """
    np.empty(_WARMING_BYTES, np.uint8)


def _until(abandoned: threading.Event, items: Iterable[T]) -> Iterator[T]:
    """Ctrl-C reaches only the main thread, so work inside a worker has to ask whether to go on."""
    for item in items:
        if abandoned.is_set():
            raise CancelledError
        yield item


class _OneBlasThread:
    """Keeps BLAS to one thread while ours are at work, since its own would spin beside them.

    The limit holds for the whole process. Calls may overlap, so the first to enter sets it, and
    the last to leave gives back what there was before.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._users = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1 and os.environ.get("OPENBLAS_NUM_THREADS") != "1":
                self._limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limit.close()


_one_blas_thread = _OneBlasThread()


@cache
def _thread_pools() -> ThreadpoolController:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class cached(Generic[T, R]):
    """`functools.cached_property` without its lock, which all instances share before 3.12."""

    def __init__(self, compute: Callable[[T], R]) -> None:
        self._compute = compute
        self._name = compute.__name__
        self.__doc__ = compute.__doc__

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> cached[T, R]: ...

    @overload
    def __get__(self, instance: T, owner: type | None = None) -> R: ...

    def __get__(self, instance: T | None, owner: type | None = None) -> cached[T, R] | R:
        if instance is None:
            return self
        value = self._compute(instance)
        instance.__dict__[self._name] = value
        return value
