"""A folder of plain arrays, with their types and checksums in `pt_meta.json`. It appears whole or not at all."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow as pa
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from orf_ir.arrays import TEXT, Texts, offsets_of, text_bytes, text_lengths
from orf_ir.index.lexicon import Lexicon
from orf_ir.messages import InputError

META, FORMAT = "pt_meta.json", "orf_ir"
_DATA_FOLDER = re.compile(r"data-[0-9a-f]{32}")
_LEFTOVER = re.compile(r"(data|\.draft)-[0-9a-f]{32}")  # of a build that was killed
_CHECKED_AT_ONCE = 1 << 24


class ArrayWriter:
    """Arrays that grow at their ends."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.meta: dict[str, Any] = {"arrays": {}}

    def append(self, name: str, values: NDArray[Any]) -> None:
        entry = self.meta["arrays"].setdefault(
            name, {"dtype": values.dtype.str, "size": 0, "crc32": 0}
        )
        data = np.ascontiguousarray(values, entry["dtype"]).reshape(-1).view(np.uint8).data
        with (self.folder / name).open("ab") as file:
            file.write(data)
        entry.update(size=entry["size"] + values.size, crc32=crc32(data, entry["crc32"]))

    def add_lexicon(self, name: str, lexicon: Lexicon) -> None:
        self.append(f"{name}_offsets", offsets_of(text_lengths(lexicon.texts)))
        self.append(f"{name}_text", np.frombuffer(text_bytes(lexicon.texts), np.uint8))
        self.append(f"{name}_order", lexicon.order)


@dataclass(frozen=True)
class ArrayReader:
    folder: Path
    meta: dict[str, Any]
    mapped: bool = True

    def array(self, name: str, *, below: int | None = None) -> NDArray[Any]:
        """Kernels do not check bounds, so `below` is the limit of numbers that they use as positions."""
        entry, path = self.meta["arrays"][name], self.folder / name
        dtype = np.dtype(entry["dtype"])
        if dtype.kind not in "iuf" or path.stat().st_size != entry["size"] * dtype.itemsize:
            raise ValueError(f"{name} has the wrong size")
        checksum = 0
        for start in range(0, entry["size"], _CHECKED_AT_ONCE):
            size = min(_CHECKED_AT_ONCE, entry["size"] - start)
            part = np.fromfile(
                path, dtype, size, offset=start * dtype.itemsize
            )  # mapping would count as memory
            checksum = crc32(part.view(np.uint8).data, checksum)
            if below is not None and not 0 <= part.min() <= part.max() < below:
                raise ValueError(f"{name} is out of range")
        if checksum != entry["crc32"]:
            raise ValueError(f"{name} fails its checksum")
        values = (
            np.asarray(np.memmap(path, dtype, "r"))
            if self.mapped and entry["size"]
            else np.fromfile(path, dtype)
        )
        values.flags.writeable = False
        return values

    def lexicon(self, name: str) -> Lexicon:
        offsets, data = self.array(f"{name}_offsets"), self.array(f"{name}_text")
        texts: Texts = pa.Array.from_buffers(
            TEXT, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)]
        )
        texts.validate(full=True)
        return Lexicon(texts, self.array(f"{name}_order", below=len(texts)))


@dataclass(frozen=True)
class Format:
    type: str  # PyTerrier's name for the kind of artifact
    noun: str
    version: int

    def meta(self, folder: Path) -> dict[str, Any] | None:
        """None unless the folder holds this kind of thing."""
        try:
            meta = json.loads((folder / META).read_bytes())
            ours = (meta["type"], meta["format"]) == (self.type, FORMAT)
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return None
        if ours and meta.get("version") not in range(1, self.version + 1):
            raise InputError(
                f"{folder} holds {self.noun} of version {meta.get('version')}, and this orf_ir knows versions up to"
                f" {self.version}: upgrade orf-ir, or build it again in another folder"
            )
        return meta if ours else None

    def check_target(self, folder: Path, overwrite: bool) -> None:
        if self.meta(folder) is not None:
            if not overwrite:
                raise InputError(
                    f"{folder} already holds {self.noun}; pass overwrite=True (--overwrite) to replace it"
                )
        elif folder.exists() and not (
            folder.is_dir() and all(_LEFTOVER.fullmatch(p.name) for p in folder.iterdir())
        ):
            raise InputError(
                f"{folder} exists and is not {self.noun}; choose a new or empty folder"
            )

    @contextmanager
    def writing(self, folder: Path, overwrite: bool) -> Iterator[ArrayWriter]:
        """The arrays go into a new subfolder, so readers of the old ones are safe, and one rename replaces them."""
        self.check_target(folder, overwrite)
        was_there, writer = folder.exists(), ArrayWriter(folder / f"data-{uuid4().hex}")
        finished = False
        try:
            writer.folder.mkdir(parents=True)
            yield writer
            meta = {
                "type": self.type,
                "format": FORMAT,
                "version": self.version,
                "package_hint": "orf-ir",
            }
            (writer.folder / META).write_text(
                json.dumps(meta | {"data": writer.folder.name} | writer.meta)
            )
            self.check_target(folder, overwrite)
            (writer.folder / META).replace(folder / META)
            finished = True
        except OSError as error:
            raise InputError(f"cannot write {self.noun} to {folder}: {error}") from None
        finally:
            if not finished:
                shutil.rmtree(writer.folder, ignore_errors=True)
                if not was_there and folder.is_dir() and not any(folder.iterdir()):
                    folder.rmdir()
        for old in folder.iterdir():
            if _LEFTOVER.fullmatch(old.name) and old != writer.folder:
                shutil.rmtree(old, ignore_errors=True)  # Windows keeps files that are mapped

    @contextmanager
    def reading(self, folder: Path, advice: str, *, mapped: bool = True) -> Iterator[ArrayReader]:
        if (meta := self.meta(folder)) is None:
            damaged = (folder / META).exists() and any(
                _DATA_FOLDER.fullmatch(path.name) for path in folder.iterdir()
            )
            cause = f"has a damaged {META}, or holds" if damaged else "holds"
            raise InputError(f"{folder} {cause} no {self.noun.removeprefix('a ')}; {advice}")
        try:
            data = meta.get("data", "")
            yield ArrayReader(
                folder / data if _DATA_FOLDER.fullmatch(data) else folder, meta, mapped
            )
        except (OSError, pa.ArrowException, ValueError, KeyError, TypeError, IndexError) as error:
            raise InputError(
                f"{folder} holds {self.noun} that is damaged ({error}); build it again"
            ) from None
