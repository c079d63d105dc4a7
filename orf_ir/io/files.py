"""Opening users' files: readable errors on the way in, and all or nothing on the way out."""

import csv
import lzma
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO, TypeGuard

import numpy as np
import pyarrow as pa
from isal.igzip_lib import IsalError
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

_UNREADABLE: tuple[type[Exception], ...] = (  # type: ignore[assignment]  # isal mistypes its error
    OSError,
    EOFError,
    zlib.error,
    IsalError,
    lzma.LZMAError,
    ZstdError,
    csv.Error,
    pa.ArrowException,
)
_JSON_START = re.compile(
    rb"""
    (?:\xef\xbb\xbf)? \s*
    (?: \{ \s* (?: ["}{] | $ )            # an object
      | \[ \s* (?: ["{\[\]] | $ )         # an array of texts, objects or arrays
      | \[ [^\]\n]* (?: \n | \]\s*$ )     # an array of numbers, but not an id such as [1]
    )
    """,
    re.VERBOSE,
)
_JSON_START_BYTES = 4096
_STANDARD_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}
_NUMBERED_STREAM = re.compile(r"(?:/dev|/proc/self)/fd/(\d+)")

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


def is_path(source: object) -> TypeGuard[FilePath]:
    return isinstance(source, str | os.PathLike)


def is_json(start: bytes) -> bool:
    """Whether a file that starts with these bytes is JSON."""
    return _JSON_START.match(start[:_JSON_START_BYTES]) is not None


def is_parquet(start: bytes) -> bool:
    """Whether a file that starts with these bytes is Parquet."""
    return start.startswith(b"PAR1\x15")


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
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{source}: cannot be read: {cause}") from None


def files_in(source: FilePath, what: str) -> list[FilePath]:
    """A folder's visible files in order of name, or else the path itself."""
    if not os.path.isdir(source):  # noqa: PTH112 - Path.is_dir raises on odd names
        return [source]
    with naming(source):
        visible = [path for path in Path(source).iterdir() if not path.name.startswith(".")]
    # Paths themselves compare differently on Windows.
    visible.sort(key=lambda path: path.name)
    folders = [path.name for path in visible if path.is_dir()]
    if folders:
        note(f"{source}: folders inside it are not read: {', '.join(folders)}")
    files: list[FilePath] = [path for path in visible if not path.is_dir()]
    if not files:
        raise InputError(f"{source}: the folder holds no {what}")
    return files


def open_bytes(path: FilePath) -> BinaryIO:
    """Open a file for reading, and decompress it if its name or its first bytes say so."""
    return xopen(path, "rb", threads=0)


def whole_lines(stream: BinaryIO, start: bytes = b"") -> Iterator[bytes]:
    """Blocks that each end with a whole line. `start` is what has been read of the stream."""
    unfinished: list[bytes] = []
    for chunk in _chunks(stream, start):
        end = _end_of_last_line(chunk)
        if end:
            yield b"".join([*unfinished, memoryview(chunk)[:end]])
            unfinished = []
        unfinished.append(chunk[end:])
    rest = b"".join(unfinished)
    if rest:
        yield rest


def _end_of_last_line(chunk: bytes) -> int:
    """The position after the chunk's last line ending, or 0 if it has none."""
    line_feed = chunk.rfind(b"\n")
    if line_feed >= 0:
        return line_feed + 1
    # A carriage return in the last byte may be the first half of a CRLF.
    return chunk.rfind(b"\r", 0, -1) + 1


def _chunks(stream: BinaryIO, start: bytes) -> Iterator[bytes]:
    """The stream's bytes, a block at a time. A line that could fill the memory is refused."""
    chunk = start + stream.read(max(BLOCK_BYTES - len(start), 0))
    # JSON is often one long line, so there the limit is on a single value.
    breaks, unit = (b"\n\r,", "JSON value") if is_json(chunk) else (b"\n\r", "line")
    unbroken = 0
    while chunk:
        found = next((byte for byte in breaks if byte in chunk), None)
        unbroken += len(chunk) if found is None else chunk.find(found)
        if unbroken > LONGEST_LINE:
            raise InputError(f"it holds a {unit} longer than the limit of {LONGEST_LINE >> 20} MiB")
        if found is not None:
            unbroken = len(chunk) - chunk.rfind(found) - 1
        yield chunk
        chunk = stream.read(BLOCK_BYTES)


def text_blocks(stream: BinaryIO, start: bytes = b"") -> Iterator[tuple[int, bytes]]:
    """Blocks of `plain_lines`, each after the number of its first line."""
    line = 1
    for block in whole_lines(stream, start):
        lines = plain_lines(block, line)
        if lines:
            yield line, lines
        # NumPy counts faster than `bytes.count`, and lets other threads run meanwhile.
        line += int(np.count_nonzero(np.frombuffer(lines, np.uint8) == ord("\n")))


def plain_lines(data: bytes, first_line: int = 1) -> bytes:
    """The data as valid UTF-8, with a line feed after each line and no byte-order mark."""
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data.isascii():
        try:
            # Files that were joined end to end have a byte-order mark each.
            data = data.decode().replace("\ufeff", "").encode()
        except UnicodeDecodeError as error:
            line = first_line + data.count(b"\n", 0, error.start)
            raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    if b"\0" in data:
        line = first_line + data.count(b"\n", 0, data.index(b"\0"))
        raise InputError(
            f"line {line} is not UTF-8 text: it holds a zero byte, as binary and damaged files do"
        )
    if data and not data.endswith(b"\n"):
        data += b"\n"
    return data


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
        if not target.is_file():
            continue
        members = source.iterdir() if source.is_dir() else [source]
        if any(member.exists() and member.samefile(target) for member in members):
            raise InputError(f"the output {output} is also an input; write it somewhere else")


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """Write beside `path`, and rename on success. The name's ending chooses the compression."""
    descriptor = _descriptor_of(os.fspath(path))
    if descriptor is not None:
        # If it were opened by name, the file behind it would lose the shell's >>.
        with open(descriptor, "wb", closefd=False) as device:
            yield device
        return
    if Path(path).exists() and not Path(path).is_file():
        # A pipe or a device cannot be renamed over.
        with Path(path).open("wb") as device:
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


def _descriptor_of(path: str) -> int | None:
    """The open file that a name such as /dev/stdout or /dev/fd/3 stands for."""
    numbered = _NUMBERED_STREAM.fullmatch(path)
    return int(numbered[1]) if numbered else _STANDARD_STREAMS.get(path)
