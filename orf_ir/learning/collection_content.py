"""Opening the index and the vectors of a collection."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from orf_ir.io.suites import Collection, Suite
from orf_ir.messages import InputError

if TYPE_CHECKING:
    from orf_ir.icm.content import Content


def has_content(collection: Collection) -> bool:
    return collection.index is not None or collection.vectors is not None


def collection_content(collection: Collection) -> Content | None:
    """What feedback reads of the collection's documents, or None if the user gave nothing."""
    if not has_content(collection):
        return None
    from orf_ir.icm.content import Content
    from orf_ir.index.vectors import Vectors

    vectors = collection.vectors
    if collection.docnos is not None and vectors is not None:
        if not isinstance(vectors, str | PathLike):
            raise InputError("docnos name the rows of a file of vectors; give its path as vectors")
        vectors = Vectors(collection.docnos, vectors)
    return Content.of(collection.index, vectors)


def check_content_everywhere(suite: Suite) -> None:
    """Refuse a suite in which feedback could run on some collections and not on others."""
    having = [name for name, one in suite.collections.items() if has_content(one)]
    lacking = [name for name in suite.collections if name not in having]
    if having and lacking:
        raise InputError(
            f"the collection {having[0]} has an index or vectors, and {lacking[0]} has neither;"
            " feedback needs them in every collection"
        )
