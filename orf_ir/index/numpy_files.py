"""NumPy's files, opened without unpickling and watched while they are memory-mapped."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from orf_ir.messages import InputError
from orf_ir.type_aliases import FilePath

_BROKEN = (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error)


def is_npy(start: bytes) -> bool:
    return start.startswith(b"\x93NUMPY")


def is_npz(start: bytes) -> bool:
    return start.startswith(b"PK\x03\x04")


def load_npy(path: FilePath) -> np.memmap:
    """Memory-map a .npy file."""
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except _BROKEN as error:
        raise InputError(
            f"cannot use it as a .npy file of numbers or strings ({error});"
            " a pickle, such as an array of objects, is never loaded"
        ) from None


def load_npz(path: FilePath, names: list[str]) -> list[np.ndarray]:
    """Read the named arrays of a .npz file."""
    try:
        with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return [arrays[name] for name in names]
    except (*_BROKEN, KeyError) as error:
        raise InputError(
            f"expected a whole .npz file with plain arrays named {' and '.join(names)} ({error})"
        ) from None


@dataclass(frozen=True)
class MappedFile:
    """What a memory-mapped matrix's file was like when it was opened.

    `np.save` rewrites a file in place. Reading the map afterwards would give other numbers, or
    would kill the process if the file has become shorter.
    """

    path: Path
    inode: int
    size: int
    modified: int
    outer_rows: bytes  # These catch a change within one tick of the file system's clock.

    @classmethod
    def of(cls, path: FilePath, matrix: np.ndarray) -> "MappedFile":
        status = Path(path).stat()
        rows = _outer_rows(matrix)
        return cls(Path(path).absolute(), status.st_ino, status.st_size, status.st_mtime_ns, rows)

    def check(self, matrix: np.ndarray) -> None:
        """Raise an error if the file behind the matrix has been rewritten."""
        try:
            status = self.path.stat()
        except OSError:
            return  # The map outlives its file's name.
        if status.st_ino != self.inode:
            return  # Another file has taken the name, and the map still shows the old one.
        if (
            status.st_size != self.size
            or status.st_mtime_ns != self.modified
            or _outer_rows(matrix) != self.outer_rows
        ):
            raise self.changed()

    def has_contents_of(self, other: "MappedFile") -> bool:
        """Times are compared only for one and the same file, since a copy has its own."""
        if self.inode == other.inode and self.modified != other.modified:
            return False
        return self.size == other.size and self.outer_rows == other.outer_rows

    def changed(self) -> InputError:
        return InputError(f"{self.path} has changed since these vectors were opened; open it again")


def _outer_rows(matrix: np.ndarray) -> bytes:
    return matrix[0].tobytes() + matrix[-1].tobytes()
