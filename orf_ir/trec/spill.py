"""Rows that do not fit the memory budget, kept on disk."""

import mmap
import os
import tempfile
import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import IO

import pyarrow as pa

_DEFAULT_BUDGET_MB = 512


class Spill:
    """Holds batches in memory up to a budget, and later ones in a file that has no name, so nothing can outlive us."""

    def __init__(self) -> None:
        self._room = int(os.environ.get("ORF_IR_MEMORY_MB", _DEFAULT_BUDGET_MB)) << 20
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def keep(self, batch: pa.RecordBatch) -> Callable[[], pa.RecordBatch]:
        """Returns a function that gives the batch back."""
        with self._lock:
            self._room -= batch.nbytes
            if self._room >= 0:
                return lambda: batch
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - closed with this object
                weakref.finalize(self, self._file.close)
            end = self._file.seek(0, os.SEEK_END)
            start = self._file.seek(end + -end % mmap.ALLOCATIONGRANULARITY)
            unwritten = memoryview(batch.serialize())
            size = len(unwritten)
            try:
                while unwritten:
                    unwritten = unwritten[self._file.write(unwritten) :]
            except OSError as error:
                raise OSError(error.errno, f"{error.strerror} (set TMPDIR to move it)", tempfile.gettempdir()) from None
        return partial(self._load, start, size, batch.schema)

    def _load(self, start: int, size: int, schema: pa.Schema) -> pa.RecordBatch:
        # A mapping of its own, so that its pages leave the process when the batch is dropped.
        assert self._file is not None
        mapped = mmap.mmap(self._file.fileno(), size, offset=start, access=mmap.ACCESS_READ)
        return pa.ipc.read_record_batch(pa.py_buffer(mapped), schema)
