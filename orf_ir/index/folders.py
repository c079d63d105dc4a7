"""The folder of a term index or of vectors, which is always whole.

The arrays are in a subfolder with a random name, and `pt_meta.json` names that subfolder. A writer
fills a new subfolder, replaces `pt_meta.json` in one rename, and then deletes the old subfolder.
Writers take turns through a lock. Readers take none, so a folder may be read-only.
"""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict, TypeVar
from uuid import uuid4

import pyarrow as pa

from orf_ir.index.stored_arrays import ArrayReader, ArrayRecord, ArrayWriter
from orf_ir.messages import InputError, note

T = TypeVar("T")

META = "pt_meta.json"
FORMAT = "orf_ir"

_LOCK = ".lock"
_DATA_FOLDER = re.compile(r"data-[0-9a-f]{32}")
_DATA_OR_DRAFT = re.compile(r"(data|\.draft)-[0-9a-f]{32}")  # Version 1 wrote drafts.
_SIGNS_OF_DAMAGE = (OSError, pa.ArrowException, ValueError, KeyError, TypeError, IndexError)
_SECONDS_BEFORE_A_NOTE = 5


class Meta(TypedDict, total=False):
    """The contents of `pt_meta.json`."""

    type: str
    format: str
    version: int
    package_hint: str
    data: str
    arrays: dict[str, ArrayRecord]
    # A term index has these.
    kind: str
    analysis: dict[str, object]
    fields: dict[str, float] | None
    misordered: list[str] | None
    # Vectors have these.
    dimensions: int
    similarity: str


@dataclass(frozen=True)
class Format:
    """A kind of stored folder.

    Attributes:
        type: PyTerrier's name for this kind of artifact.
        noun: its name in messages.
        version: the version that is written, and the newest that can be read.
    """

    type: str
    noun: str
    version: int

    def meta(self, folder: Path) -> Meta | None:
        """The folder's `pt_meta.json`, or None if the folder holds nothing of this kind."""
        try:
            meta = json.loads((folder / META).read_bytes())
            if meta["type"] != self.type or meta["format"] != FORMAT:
                return None
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return None
        if meta.get("version") not in range(1, self.version + 1):
            raise InputError(
                f"{folder} holds a {self.noun} of version {meta.get('version')}, and this orf_ir"
                f" knows versions up to {self.version}: upgrade orf-ir, or build it again in"
                " another folder"
            )
        return meta

    def check_target(self, folder: Path, overwrite: bool) -> None:
        """Refuse a folder in which writing would replace something without the user's consent."""
        # This is asked first, since another writer's `pt_meta.json` may appear at any moment.
        if _is_unused(folder):
            return
        if self.meta(folder) is None:
            raise InputError(
                f"{folder} exists and is not a {self.noun}; choose a new or empty folder"
            )
        if not overwrite:
            raise InputError(
                f"{folder} already holds a {self.noun};"
                " pass overwrite=True (--overwrite) to replace it"
            )

    @contextmanager
    def writing(self, folder: Path, overwrite: bool) -> Iterator[tuple[ArrayWriter, Meta]]:
        """Give a writer and a `Meta` to fill. They become the folder's contents on success."""
        try:
            self.check_target(folder, overwrite)
            with _locked(folder):
                self.check_target(folder, overwrite)  # Another writer may have had its turn.
                writer = ArrayWriter(folder / f"data-{uuid4().hex}")
                meta = self._new_meta(writer)
                try:
                    writer.folder.mkdir()
                    yield writer, meta
                    (writer.folder / META).write_text(json.dumps(meta))
                except BaseException:
                    shutil.rmtree(writer.folder, ignore_errors=True)
                    raise
                (writer.folder / META).replace(folder / META)
                _remove_old_data(folder, keep=writer.folder)
        except OSError as error:
            raise InputError(f"cannot write a {self.noun} to {folder}: {error}") from None

    def _new_meta(self, writer: ArrayWriter) -> Meta:
        return Meta(
            type=self.type,
            format=FORMAT,
            version=self.version,
            package_hint="orf-ir",
            data=writer.folder.name,
            arrays=writer.records,
        )

    def read(
        self,
        folder: Path,
        open_arrays: Callable[[ArrayReader, Meta], T],
        advice: str,
    ) -> T:
        """Open a folder, and start again if a writer replaces its arrays meanwhile.

        Args:
            folder: the folder.
            open_arrays: makes the result from the folder's arrays.
            advice: what to tell the user if the folder holds nothing of this kind.

        Returns:
            What `open_arrays` returns.
        """
        while True:
            meta = self.meta(folder)
            if meta is None:
                raise InputError(f"{folder} {self._why_unusable(folder)}; {advice}")
            try:
                reader = ArrayReader(_data_folder(folder, meta), meta.get("arrays", {}))
                return open_arrays(reader, meta)
            except _SIGNS_OF_DAMAGE as error:
                if self.meta(folder) == meta:
                    raise InputError(
                        f"{folder} holds a {self.noun} that is damaged ({error}); build it again"
                    ) from None

    def _why_unusable(self, folder: Path) -> str:
        if (folder / META).exists() and any(folder.glob("data-*")):
            return f"has a damaged {META}, or holds no {self.noun}"
        return f"holds no {self.noun}"


def _data_folder(folder: Path, meta: Meta) -> Path:
    if "data" not in meta:
        return folder  # Version 1 of the term index has no subfolder.
    if not _DATA_FOLDER.fullmatch(meta["data"]):
        raise ValueError(f"{META} names no subfolder")
    return folder / meta["data"]


def _is_unused(folder: Path) -> bool:
    """Whether the folder is new or empty, apart from what an unfinished build has put there."""
    if not folder.exists():
        return True
    if not folder.is_dir():
        return False
    names = [path.name for path in folder.iterdir()]
    return all(name == _LOCK or _DATA_OR_DRAFT.fullmatch(name) for name in names)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Wait until no other process or thread is writing to the folder, and keep them out."""
    from filelock import FileLock, Timeout

    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=_SECONDS_BEFORE_A_NOTE)
    except Timeout:
        note(f"waiting for another process that is writing to {folder}")
        lock.acquire()
    try:
        yield
    finally:
        if is_new and not (folder / META).exists():  # A first build failed, so it leaves nothing.
            with suppress(OSError):
                (folder / _LOCK).unlink()
                folder.rmdir()
        lock.release()


def _remove_old_data(folder: Path, keep: Path) -> None:
    """Errors are ignored, since Windows cannot delete a file that a reader has mapped."""
    for path in folder.iterdir():
        if _DATA_OR_DRAFT.fullmatch(path.name) and path != keep:
            shutil.rmtree(path, ignore_errors=True)
