"""Rows that do not fit the memory budget, kept on disk."""

import io
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from orf_ir.arrays import (
    Floats,
    Ints,
    Texts,
    join_texts,
    offsets_of,
    take,
    text_bytes,
    text_lengths,
    texts_from_bytes,
)
from orf_ir.parameters import from_environment

_DEFAULT_BUDGET_MB = 512
# Ranks are whole numbers or halves, and float32 holds those exactly up to here.
_FLOAT32_RANKS = 2**23


class Columns(NamedTuple):
    """What is stored of a run's rows."""

    docnos: Texts
    scores: Floats
    ranks: Floats

    @classmethod
    def join(cls, parts: Sequence["Columns"]) -> "Columns":
        return cls(
            join_texts(part.docnos for part in parts),
            np.concatenate([part.scores for part in parts], dtype=np.float64),
            np.concatenate([part.ranks for part in parts], dtype=np.float64),
        )

    def stretch(self, first: int, n_rows: int) -> "Columns":
        rows = slice(first, first + n_rows)
        return Columns(self.docnos.slice(first, n_rows), self.scores[rows], self.ranks[rows])

    def at(self, rows: Ints) -> "Columns":
        return Columns(take(self.docnos, rows), self.scores[rows], self.ranks[rows])


# A reader takes the first row and the number of rows.
Reader: TypeAlias = Callable[[int, int], Columns]


class Spill:
    """Holds rows in memory up to a budget, and later ones in a temporary file.

    The file has no name, so it cannot outlive the process. It is read and not mapped, since a batch
    of queries takes only a few pages from each of hundreds of places.
    """

    def __init__(self) -> None:
        budget_mb = from_environment("ORF_IR_MEMORY_MB", 0)
        self._room = (_DEFAULT_BUDGET_MB if budget_mb is None else budget_mb) << 20
        self._file: io.FileIO | None = None
        self._lock = threading.Lock()

    def keep(self, columns: Columns) -> Reader:
        """Store the rows, and return the function that fetches them."""
        with self._lock:
            self._room -= sum(column.nbytes for column in columns)
            if self._room >= 0:
                return columns.stretch
        records = _as_records(columns)
        try:
            docnos_at = self._append(text_bytes(columns.docnos))
            records_at = self._append(pa.py_buffer(records.view(np.uint8)))
        except OSError as error:
            cause = f"{error.strerror} (set TMPDIR to move it)"
            raise OSError(error.errno, cause, tempfile.gettempdir()) from None
        return partial(self._read, records.dtype, docnos_at, records_at)

    def _append(self, data: pa.Buffer) -> int:
        """Write at the end of the file, and return where that was."""
        with self._lock:
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - see the next line
                weakref.finalize(self, self._file.close)
            start = self._file.seek(0, os.SEEK_END)
            while len(data):
                written = self._file.write(data)
                data = data[written:]
        return start

    def _bytes(self, start: int, size: int) -> bytes:
        assert self._file is not None
        if hasattr(os, "pread"):
            return os.pread(self._file.fileno(), size, start)
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)

    def _read(
        self, record: np.dtype[np.void], docnos_at: int, records_at: int, first: int, n_rows: int
    ) -> Columns:
        # The record after the last row says where the last docno ends.
        data = self._bytes(records_at + first * record.itemsize, (n_rows + 1) * record.itemsize)
        records = np.frombuffer(data, record)
        offsets = records["offset"].astype(np.int64)
        start = offsets.item(0)
        docno_bytes = self._bytes(docnos_at + start, offsets.item(-1) - start)
        docnos = texts_from_bytes(offsets - start, docno_bytes)
        return Columns(docnos, records["score"][:-1], records["rank"][:-1])


def _as_records(columns: Columns) -> NDArray[np.void]:
    """A narrow record for each row and one for the end, so that a stretch takes one small read."""
    offsets = offsets_of(text_lengths(columns.docnos))
    rank_type = np.float32 if np.abs(columns.ranks).max(initial=0) < _FLOAT32_RANKS else np.float64
    offset_type = np.min_scalar_type(offsets[-1])
    record = np.dtype([("score", np.float64), ("rank", rank_type), ("offset", offset_type)])
    records = np.zeros(len(offsets), record)
    records["offset"] = offsets
    records["score"][:-1] = columns.scores
    records["rank"][:-1] = columns.ranks
    return records
