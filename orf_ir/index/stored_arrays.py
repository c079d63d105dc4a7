"""Plain arrays in files, each with a record of its type, size and checksum."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

import numpy as np
import pyarrow as pa
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from orf_ir.arrays import TEXT, offsets_of, text_bytes, text_lengths
from orf_ir.index.lexicon import Lexicon

_CHECKED_AT_ONCE = 1 << 24


class ArrayRecord(TypedDict):
    dtype: str
    size: int
    crc32: int


class ArrayWriter:
    """Writes arrays piece by piece, each to a file that has its name."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.records: dict[str, ArrayRecord] = {}

    def append(self, name: str, values: NDArray[np.generic]) -> None:
        if name not in self.records:
            self.records[name] = ArrayRecord(dtype=values.dtype.str, size=0, crc32=0)
        record = self.records[name]
        data = _bytes_of(np.ascontiguousarray(values, record["dtype"]))
        with (self.folder / name).open("ab") as file:
            file.write(data)
        record["size"] += values.size
        record["crc32"] = crc32(data, record["crc32"])

    def add_lexicon(self, name: str, lexicon: Lexicon) -> None:
        self.append(f"{name}_offsets", offsets_of(text_lengths(lexicon.texts)))
        self.append(f"{name}_text", np.frombuffer(text_bytes(lexicon.texts), np.uint8))
        self.append(f"{name}_order", lexicon.order)

    def read_part(self, name: str, start: int, end: int) -> np.ndarray:
        """Read back a stretch of an array that has been written."""
        return _read_part(self.folder / name, self.records[name], start, end)

    def remove(self, name: str) -> None:
        (self.folder / name).unlink()
        del self.records[name]


@dataclass(frozen=True)
class ArrayReader:
    """Checks and opens what an `ArrayWriter` wrote. Damage raises a `ValueError`."""

    folder: Path
    records: dict[str, ArrayRecord]
    mapped: bool = True

    def array(self, name: str, *, below: int | None = None) -> np.ndarray:
        """Open an array, read-only.

        Kernels do not check their bounds, so give `below` for numbers that they use as positions.
        """
        self._check(name, below)
        path = self.folder / name
        record = self.records[name]
        if self.mapped and record["size"] > 0:
            values = np.asarray(np.memmap(path, record["dtype"], "r"))
        else:
            values = np.fromfile(path, record["dtype"])
        values.flags.writeable = False
        return values

    def lexicon(self, name: str) -> Lexicon:
        offsets = self.array(f"{name}_offsets")
        data = self.array(f"{name}_text")
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
        texts = pa.Array.from_buffers(TEXT, len(offsets) - 1, buffers)
        texts.validate(full=True)
        return Lexicon(texts, self.array(f"{name}_order", below=len(texts)))

    def _check(self, name: str, below: int | None) -> None:
        path = self.folder / name
        record = self.records[name]
        dtype = np.dtype(record["dtype"])
        if dtype.kind not in "iuf" or path.stat().st_size != record["size"] * dtype.itemsize:
            raise ValueError(f"{name} has the wrong size")
        checksum = 0
        # The file is read in parts, since mapped pages would count as the process's memory.
        for start in range(0, record["size"], _CHECKED_AT_ONCE):
            part = _read_part(path, record, start, min(start + _CHECKED_AT_ONCE, record["size"]))
            checksum = crc32(_bytes_of(part), checksum)
            if below is not None and (part.min() < 0 or part.max() >= below):
                raise ValueError(f"{name} is out of range")
        if checksum != record["crc32"]:
            raise ValueError(f"{name} fails its checksum")


def _bytes_of(values: NDArray[np.generic]) -> memoryview:
    return values.reshape(-1).view(np.uint8).data


def _read_part(path: Path, record: ArrayRecord, start: int, end: int) -> np.ndarray:
    dtype = np.dtype(record["dtype"])
    return np.fromfile(path, dtype, count=end - start, offset=start * dtype.itemsize)
