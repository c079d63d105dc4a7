"""Opening the documents' content, and adding feedback to a method."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from orf_ir.fusion.method import Method
from orf_ir.io.runs.store import RunSet
from orf_ir.messages import InputError, note

if TYPE_CHECKING:
    from orf_ir.icm.content import Content


def content_of(index: Any, vectors: Any, suite: Any = None) -> Content | None:
    if index is None and vectors is None:
        return None
    if suite is not None:
        raise InputError(
            "an index or vectors belong to one collection, so they cannot go with a suite"
        )
    from orf_ir.icm.content import Content

    return Content.of(index, vectors)


def add_feedback(method: Method, content: Content | None, runs: RunSet) -> Method:
    """The method, followed by feedback if there is content to read."""
    settings = getattr(method, "feedback", None)
    if content is None:
        if settings:
            note(
                "the model was fitted with feedback, which needs an index or vectors; this is its fusion alone"
            )
        return method
    from orf_ir.fusion.with_feedback import with_feedback

    content.check(batch.docnos for batch in runs.batches())
    return with_feedback(method, content, settings)
