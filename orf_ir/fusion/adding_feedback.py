"""Deciding whether feedback follows a method. This module loads quickly, unlike feedback itself."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from orf_ir.arrays import Texts
from orf_ir.fusion.candidates import Pool, build_pool
from orf_ir.fusion.method import Method
from orf_ir.io.runs.store import Batch
from orf_ir.messages import InputError, progress

if TYPE_CHECKING:
    from orf_ir.icm.content import Content


def followed_by_feedback(method: Method, content: Content | None) -> Method:
    """The method, followed by feedback if there is content. A model brings its own settings."""
    settings = getattr(method, "feedback", None)
    if content is None:
        if settings:
            raise InputError(
                "the model was fitted with feedback, which reads the documents: give an index,"
                " vectors or texts, or in a pipeline write (Fusion(...) >> ICMFeedback(...)),"
                " brackets included. For its fusion alone, use model.without_feedback()"
            )
        return method

    from orf_ir.fusion.with_feedback import WithFeedback
    from orf_ir.icm.feedback import Feedback

    return WithFeedback(method, content, Feedback(**(settings or {})))


def candidate_docnos(pool: Pool) -> Texts:
    """The pool's documents, each once for each of its queries."""
    return pool.docnos_at(np.arange(pool.n_documents))


def check_content(content: Content, batches: Iterable[Batch]) -> None:
    """Note the runs' documents that a source lacks, and refuse a source that has none of them."""
    content.check(map(_candidates_of, progress(batches, "finding the documents")))


def _candidates_of(batch: Batch) -> Texts:
    if len(batch.qids) == 1:
        return batch.docnos.unique()
    return candidate_docnos(build_pool(batch))
