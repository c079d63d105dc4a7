"""Talking to a Dask cluster. Dask itself is imported only when it is used."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from orf_ir.messages import InputError, progress

if TYPE_CHECKING:
    from dask.delayed import Delayed
    from distributed import Client


def has_dask_frame(sources: Iterable[object]) -> bool:
    return any(hasattr(source, "__dask_graph__") for source in sources)


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Send Dask's work to the cluster whose scheduler has this address, if there is one."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a cluster needs Dask (orf-ir's extra `dask`)") from None
    try:
        client = Client(address)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield


def computed(tasks: Sequence[Delayed], label: str) -> Iterator[Any]:
    """The tasks' results in order. A cluster lets go of each one as soon as it is handed over."""
    client = _current_client()
    if client is None:
        yield from _computed_here(tasks, label)
        return
    futures = client.compute(list(tasks))
    for future in progress(futures, label, len(futures)):
        yield future.result()
        future.release()


def _current_client() -> Client | None:
    try:
        from distributed import Client

        return Client.current()
    except (ImportError, ValueError):
        return None


def _computed_here(tasks: Sequence[Delayed], label: str) -> Sequence[object]:
    import dask
    from tqdm.dask import TqdmCallback

    # With disable=None, tqdm draws only on a terminal.
    with TqdmCallback(desc=label, delay=1, leave=False, disable=None):
        return dask.compute(*tasks)
