"""Rows that do not fit the memory budget, kept on disk."""

import io
import os
import tempfile
import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from orf_ir.arrays import TEXT, Floats, Ints, Texts, offsets_of, take, text_bytes, text_lengths
from orf_ir.parameters import from_environment

_DEFAULT_BUDGET_MB = 512


class Columns(NamedTuple):
    """What is stored of a run's rows."""

    docnos: Texts
    scores: Floats
    ranks: Floats

    def stretch(self, first: int, n_rows: int) -> "Columns":
        rows = slice(first, first + n_rows)
        return Columns(self.docnos.slice(first, n_rows), self.scores[rows], self.ranks[rows])

    def at(self, rows: Ints) -> "Columns":
        return Columns(take(self.docnos, rows), self.scores[rows], self.ranks[rows])


Reader: TypeAlias = Callable[[int, int], Columns]  # takes the first row and the number of rows


class Spill:
    """Holds rows in memory up to a budget, and later ones in a file that has no name, so nothing can outlive us.

    The file is read, not mapped: a batch of queries takes a few pages from each of hundreds of places.
    """

    def __init__(self) -> None:
        budget = from_environment("ORF_IR_MEMORY_MB", 0)
        self._room = (_DEFAULT_BUDGET_MB if budget is None else budget) << 20
        self._file: io.FileIO | None = None
        self._lock = threading.Lock()

    def keep(self, columns: Columns) -> Reader:
        with self._lock:
            self._room -= sum(column.nbytes for column in columns)
            if self._room >= 0:
                return columns.stretch
        rows = _packed(columns)
        try:
            places = (
                self._append(text_bytes(columns.docnos)),
                self._append(pa.py_buffer(rows.view(np.uint8))),
            )
            return partial(self._read, rows.dtype, *places)
        except OSError as error:
            raise OSError(
                error.errno, f"{error.strerror} (set TMPDIR to move it)", tempfile.gettempdir()
            ) from None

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

    def _read(
        self, record: np.dtype[Any], text_at: int, rows_at: int, first: int, n_rows: int
    ) -> Columns:
        rows = np.frombuffer(
            self._bytes(rows_at + record.itemsize * first, record.itemsize * (n_rows + 1)), record
        )
        offsets = rows["offset"].astype(np.int64)
        start, stop = offsets.item(0), offsets.item(-1)
        buffers = [
            None,
            pa.py_buffer(offsets - start),
            pa.py_buffer(self._bytes(text_at + start, stop - start)),
        ]
        return Columns(
            pa.Array.from_buffers(TEXT, n_rows, buffers), rows["score"][:-1], rows["rank"][:-1]
        )


def _packed(columns: Columns) -> NDArray[Any]:
    """A narrow record for each row, and one for the end, so that a stretch takes one small read beside its docnos."""
    offsets = offsets_of(text_lengths(columns.docnos))
    rank = (
        np.float32 if np.abs(columns.ranks).max(initial=0) < 2**23 else np.float64
    )  # ranks are whole, or halves
    rows = np.zeros(
        len(offsets),
        [("score", np.float64), ("rank", rank), ("offset", np.min_scalar_type(offsets[-1]))],
    )
    rows["offset"], rows["score"][:-1], rows["rank"][:-1] = offsets, columns.scores, columns.ranks
    return rows
