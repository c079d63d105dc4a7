"""Opening the documents' content, and adding feedback to a method."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol

from orf_ir.fusion.adding_feedback import check_content, followed_by_feedback
from orf_ir.fusion.method import Method
from orf_ir.io.runs.store import Batch
from orf_ir.language import DEFAULT_LANGUAGE
from orf_ir.messages import InputError

if TYPE_CHECKING:
    from orf_ir.icm.content import Content


class HasBatches(Protocol):
    """Runs, in files or in memory."""

    def batches(self) -> Iterable[Batch]: ...


def content_of(
    index: object,
    vectors: object,
    suite: object = None,
    *,
    texts: object = None,
    language: str | None = DEFAULT_LANGUAGE,
) -> Content | None:
    """Open the sources that a user gave, or return None if there are none."""
    if index is None and vectors is None and texts is None:
        return None
    if suite is not None:
        raise InputError(
            "an index or vectors belong to one collection, so they cannot go with a suite"
        )
    from orf_ir.icm.content import Content

    return Content.of(index, vectors, texts, language)


def add_feedback(method: Method, content: Content | None, runs: HasBatches) -> Method:
    """The method, followed by feedback if there is content, which is checked against the runs."""
    if content is not None:
        check_content(content, runs.batches())
    return followed_by_feedback(method, content)
