"""Rows that do not fit the memory budget, kept on disk."""

import io
import os
import tempfile
import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from orf_ir.arrays import TEXT, offsets_of, text_bytes, text_lengths, to_numpy
from orf_ir.parameters import from_environment

Reader: TypeAlias = Callable[[int, int], pa.RecordBatch]  # takes the first row and the number of rows

_DEFAULT_BUDGET_MB = 512


class Spill:
    """Holds batches in memory up to a budget, and later ones in a file that has no name, so nothing can outlive us.

    The file is read, not mapped: a batch of queries takes a few pages from each of hundreds of places.
    """

    def __init__(self) -> None:
        budget = from_environment("ORF_IR_MEMORY_MB", 0)
        self._room = (_DEFAULT_BUDGET_MB if budget is None else budget) << 20
        self._file: io.FileIO | None = None
        self._lock = threading.Lock()

    def keep(self, batch: pa.RecordBatch) -> Reader:
        """`batch` holds docno, score and rank."""
        with self._lock:
            self._room -= batch.nbytes
            if self._room >= 0:
                return batch.slice
        docnos, scores, ranks = batch.columns
        columns = offsets_of(text_lengths(docnos)), text_bytes(docnos), to_numpy(scores), to_numpy(ranks)
        try:
            return partial(self._read, batch.schema, [self._append(pa.py_buffer(data)) for data in columns])
        except OSError as error:
            raise OSError(error.errno, f"{error.strerror} (set TMPDIR to move it)", tempfile.gettempdir()) from None

    def _append(self, data: pa.Buffer) -> int:
        with self._lock:
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - closed with this object
                weakref.finalize(self, self._file.close)
            start = self._file.seek(0, os.SEEK_END)
            while len(data):
                data = data[self._file.write(data) :]
        return start

    def _bytes(self, start: int, size: int) -> bytes:
        assert self._file is not None
        if hasattr(os, "pread"):
            return os.pread(self._file.fileno(), size, start)
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)

    def _read(self, schema: pa.Schema, places: list[int], first: int, n_rows: int) -> pa.RecordBatch:
        offsets_at, text_at, *numbers_at = places
        offsets = np.frombuffer(self._bytes(offsets_at + 8 * first, 8 * (n_rows + 1)), np.int64)
        text = self._bytes(text_at + int(offsets[0]), int(offsets[-1] - offsets[0]))
        columns = [pa.Array.from_buffers(TEXT, n_rows, [None, pa.py_buffer(offsets - offsets[0]), pa.py_buffer(text)])]
        for place in numbers_at:
            numbers = pa.py_buffer(self._bytes(place + 8 * first, 8 * n_rows))
            columns.append(pa.Array.from_buffers(pa.float64(), n_rows, [None, numbers]))
        return pa.RecordBatch.from_arrays(columns, schema=schema)
