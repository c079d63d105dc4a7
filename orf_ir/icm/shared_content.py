"""A term index and vectors that each worker of a cluster opens for itself, from shared paths."""

import pickle
from dataclasses import dataclass, fields
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from orf_ir.icm.content import Content
from orf_ir.index.engines import is_engine_index
from orf_ir.index.folders import META
from orf_ir.index.vectors import Vectors
from orf_ir.io.files import is_path, naming
from orf_ir.messages import InputError


@dataclass(frozen=True)
class SharedContent:
    """The paths of a `Content`. However large the collection, this takes a few hundred bytes.

    Attributes:
        index_folder: the term index's folder, if there is an index.
        index_digest: tells that build of the index from any other.
        vectors_recipe: the pickle of `Vectors` that have files, which holds only their paths. It
            stays packed until a worker needs it, so that the scheduler opens nothing.
    """

    index_folder: Path | None
    index_digest: str | None
    vectors_recipe: bytes | None

    @classmethod
    def of(cls, index: object, content: Content) -> "SharedContent":
        """`content` is what the client opened, and `index` is as the user gave it."""
        folder = None if index is None else _folder_of(index)
        digest = None if folder is None else _digest(folder)
        recipe = None if content.vectors is None else _recipe_of(content.vectors)
        return cls(folder, digest, recipe)

    @cached_property
    def content(self) -> Content:
        """The sources, which a worker opens once for all of its tasks."""
        vectors = None if self.vectors_recipe is None else pickle.loads(self.vectors_recipe)
        content = Content.of(self.index_folder, vectors)
        if self.index_folder is not None and _digest(self.index_folder) != self.index_digest:
            raise InputError(
                f"the term index that a worker finds at {self.index_folder} is not the one that"
                " the job began with; was it built again in the meantime?"
            )
        return content

    def __getstate__(self) -> dict[str, object]:
        """Leave the opened sources behind when one worker hands this to another."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


def refuse_engine_index(index: object) -> None:
    if is_engine_index(index):
        raise InputError(
            "every worker would have to copy a Terrier or PISA index for itself. Copy it once to a"
            " folder that they share, with TermIndex.from_terrier(index, folder) or from_pisa"
        )


def _folder_of(index: object) -> Path:
    folder = index if is_path(index) else getattr(index, "path", None)
    if not is_path(folder):
        raise InputError(
            "on Dask, the workers open the term index from a folder that they share, but this one"
            " is in memory. Give index.save(folder)"
        )
    return Path(folder).absolute()


def _digest(folder: Path) -> str:
    with naming(folder):
        return sha256((folder / META).read_bytes()).hexdigest()


def _recipe_of(vectors: object) -> bytes:
    if not isinstance(vectors, Vectors) or vectors.files is None:
        raise InputError(
            "on Dask, the workers open the vectors from files that they share, but these or their"
            " docnos are in memory. Give Vectors(docnos, matrix).save(folder)"
        )
    return pickle.dumps(vectors)
