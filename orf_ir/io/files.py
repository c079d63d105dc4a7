"""Opening users' files: readable errors on the way in, all or nothing on the way out."""

import csv
import lzma
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, BinaryIO

import numpy as np
import pyarrow as pa
from isal import isal_zlib
from xopen import xopen

from orf_ir.messages import BadRowError, InputError, note
from orf_ir.type_aliases import FilePath

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError

BLOCK_BYTES = 2 << 20
LONGEST_LINE = 16 << 20
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")

_UNREADABLE: tuple[Any, ...] = (
    OSError,
    EOFError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    ZstdError,
    csv.Error,
    pa.ArrowException,
)
_JSON_START = re.compile(
    rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*(?:["}{]|$)|\[\s*(?:["{\[\]]|$)|\[[^\]\n]*(?:\n|\]\s*$))'
)
_DESCRIPTOR = re.compile(r"/dev/(?:(stdout)|(stderr)|fd/(\d+))|/proc/self/fd/(\d+)")

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def is_json(start: bytes) -> bool:
    return _JSON_START.match(start[:4096]) is not None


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
        raise InputError(
            f"{source}: cannot be read: {getattr(error, 'strerror', None) or error}"
        ) from None


def files_in(source: FilePath, what: str) -> list[Any]:
    """A folder's visible files by name, in the same order on every system; or else the path itself."""
    if not os.path.isdir(source):  # noqa: PTH112 - Path.is_dir raises on odd names
        return [source]
    with naming(source):
        visible = sorted(
            (path for path in Path(source).iterdir() if path.name[0] != "."),
            key=lambda path: path.name,
        )
    if folders := [path.name for path in visible if path.is_dir()]:
        note(f"{source}: folders inside it are not read: {', '.join(folders)}")
    if files := [path for path in visible if not path.is_dir()]:
        return files
    raise InputError(f"{source}: the folder holds no {what}")


def open_bytes(path: FilePath) -> BinaryIO:
    return xopen(path, "rb", threads=0)


def whole_lines(stream: BinaryIO, start: bytes = b"") -> Iterator[bytes]:
    """Blocks that each end with a line. `start` is what has been read of the stream already."""
    start += stream.read(max(BLOCK_BYTES, 64) - len(start)) if len(start) < BLOCK_BYTES else b""
    # JSON is often one long line, so there the limit is on a single value.
    breaks, unit = (b"\n\r,", "JSON value") if is_json(start) else (b"\n\r", "line")
    pending: list[Any] = []
    unbroken = 0
    for chunk in chain([start], iter(partial(stream.read, BLOCK_BYTES), b"")):
        first = next((at for byte in breaks if (at := chunk.find(byte)) >= 0), len(chunk))
        if unbroken + first > LONGEST_LINE:
            raise InputError(f"it holds a {unit} longer than the limit of {LONGEST_LINE >> 20} MiB")
        unbroken = (
            unbroken + first if first == len(chunk) else len(chunk) - chunk.rfind(chunk[first]) - 1
        )
        if cut := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1:
            yield b"".join([*pending, memoryview(chunk)[:cut]])
            pending = []
        pending.append(chunk[cut:])
    if rest := b"".join(pending):
        yield rest


def text_blocks(stream: BinaryIO, start: bytes = b"") -> Iterator[tuple[int, bytes]]:
    """Blocks of plain lines, each after the number of its first line."""
    line = 1
    for block in whole_lines(stream, start):
        if lines := plain_lines(block, line):
            yield line, lines
        line += int(np.count_nonzero(np.frombuffer(lines, np.uint8) == ord("\n")))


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
    if (at := data.find(b"\0")) >= 0:
        line = first_line + data.count(b"\n", 0, at)
        raise InputError(
            f"line {line} is not UTF-8 text: it holds a zero byte, as binary and damaged files do"
        )
    return data if not data or data.endswith(b"\n") else data + b"\n"


def read_text(path: FilePath) -> str:
    with naming(path), open_bytes(path) as stream:
        return "".join(block.decode() for _, block in text_blocks(stream))


def refuse_overwriting(output: FilePath, inputs: Iterable[FilePath]) -> None:
    """Refuse an output that is an input, or that lies in a folder of inputs."""
    target = Path(output).absolute()
    for source in map(Path, inputs):
        if source.is_dir() and target.parent.exists() and source.samefile(target.parent):
            raise InputError(
                f"the output {output} is in the input folder {source}; write it somewhere else"
            )
        members = source.iterdir() if source.is_dir() else [source]
        if target.is_file() and any(
            member.exists() and member.samefile(target) for member in members
        ):
            raise InputError(f"the output {output} is also an input; write it somewhere else")


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """Write beside `path` and rename on success. The name's ending chooses the compression."""
    if named := _DESCRIPTOR.fullmatch(os.fspath(path)):
        # Opened by name, the file behind it would lose the shell's >>.
        with open(
            1 if named[1] else 2 if named[2] else int(named[3] or named[4]), "wb", closefd=False
        ) as device:
            yield device
        return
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
