"""Opening users' files: readable errors on the way in, all or nothing on the way out."""

import csv
import lzma
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO, TypeAlias

import pyarrow as pa
from isal import isal_zlib
from xopen import xopen

from orf_ir.messages import BadRowError, InputError

FilePath: TypeAlias = str | os.PathLike[str]

_UNREADABLE: tuple[Any, ...] = (
    OSError,
    EOFError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    csv.Error,
    pa.ArrowException,
)


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Turn whatever goes wrong while reading into an error that names the source."""
    try:
        yield
    except BadRowError as error:
        raise BadRowError(f"{source}, {error}") from None
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except _UNREADABLE as error:
        raise InputError(f"{source}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


def open_bytes(path: FilePath) -> BinaryIO:
    return xopen(path, "rb", threads=0)


def plain_lines(data: bytes, first_line: int = 1) -> bytes:
    """Valid UTF-8 with a line feed after each line, and no byte-order marks: files joined end to end hold several."""
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data.isascii():
        try:
            data = data.decode().replace("\ufeff", "").encode()
        except UnicodeDecodeError as error:
            line = first_line + data.count(b"\n", 0, error.start)
            raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    return data if not data or data.endswith(b"\n") else data + b"\n"


def read_text(path: FilePath) -> str:
    with naming(path), open_bytes(path) as stream:
        return plain_lines(stream.read()).decode()


def refuse_overwriting(output: FilePath, inputs: Iterable[FilePath]) -> None:
    """Refuse an output that is an input, or that lies in a folder of inputs."""
    target = Path(output).absolute()
    for source in map(Path, inputs):
        if source.is_dir() and target.parent.exists() and source.samefile(target.parent):
            raise InputError(f"the output {output} is in the input folder {source}; write it somewhere else")
        members = source.iterdir() if source.is_dir() else [source]
        if target.is_file() and any(member.exists() and member.samefile(target) for member in members):
            raise InputError(f"the output {output} is also an input; write it somewhere else")


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """Write beside `path` and rename on success. The name's ending chooses the compression."""
    if Path(path).exists() and not Path(path).is_file():
        with Path(path).open("wb") as device:  # a pipe or a device cannot be renamed over
            yield device
        return
    target = Path(path).resolve()
    draft = target.with_name(f".partial-{os.urandom(4).hex()}{target.suffix}")
    try:
        with xopen(draft, "wb", threads=0) as stream:
            yield stream
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
