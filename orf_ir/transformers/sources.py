"""Where a transformer reads its documents: an index, stored vectors, or the results' columns."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

import pandas as pd

from orf_ir.icm.content import Content, as_statistics
from orf_ir.icm.feedback import Feedback
from orf_ir.icm.texts import TEXT
from orf_ir.index.engines import is_engine_index
from orf_ir.index.statistics import Statistics
from orf_ir.index.vectors import as_vectors
from orf_ir.io.documents.names import TEXT_NAMES
from orf_ir.io.files import is_path
from orf_ir.io.parsing.layout import plain_name
from orf_ir.messages import InputError
from orf_ir.transformers.stages import current_smoothing, remember_passed
from orf_ir.transformers.steps import Step

DOC_VEC = "doc_vec"

Reader = TypeVar("Reader", bound="ReadsDocuments")


class _Opened(NamedTuple):
    source: object
    value: object


class ReadsDocuments(Step):
    """A transformer with the attributes `index` and `vectors`, which it opens on first use."""

    def __new__(cls: type[Reader], *_: object, **keywords: object) -> Reader:
        stage = super().__new__(cls)
        remember_passed(stage, keywords)
        return stage

    def __init__(self, index: object, vectors: object) -> None:
        if index is not None and not _may_be_built_later(index):
            as_statistics(index)  # This refuses what is not an index.
        self.index = index
        self.vectors = vectors
        self._opened: dict[str, _Opened] = {}

    def _content(self) -> Content:
        # A TermIndex may be built again, so only a folder is kept open here.
        index = self._open_once("index", as_statistics) if is_path(self.index) else self.index
        if self.vectors is None or self._names_column:
            return Content.of(index, None)
        if isinstance(self.vectors, Mapping):
            return Content.of(index, self.vectors)
        return Content.of(index, self._open_once("vectors", as_vectors))

    def _open_once(self, attribute: str, open_source: Callable[[object], object]) -> object:
        source = getattr(self, attribute)
        opened = self._opened.get(attribute)
        if opened is None or opened.source is not source:
            opened = _Opened(source, open_source(source))
            self._opened[attribute] = opened
        return opened.value

    def _feedback(self) -> Feedback:
        return self._settings(Feedback, smoothing=current_smoothing(self))

    @property
    def _names_column(self) -> bool:
        """Whether `vectors` asks for the results' own column."""
        return isinstance(self.vectors, str) and self.vectors == DOC_VEC

    def _named_text_column(self, results: pd.DataFrame) -> list[str]:
        """The column that the user named in `text_field`, if any. The results must have it."""
        if self.text_field in (TEXT, None):
            return []
        if len(results) and self.text_field not in results.columns:
            raise InputError(
                f"text_field is {self.text_field!r}, but the results have {list(results.columns)}"
            )
        return [self.text_field]

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_opened": {}}


def _may_be_built_later(index: object) -> bool:
    is_term_index = hasattr(type(index), "statistics")
    return is_term_index or is_path(index) or is_engine_index(index)


def text_columns(
    statistics: Statistics | None, text_field: str | None, results: pd.DataFrame
) -> dict[str, float]:
    """The columns that hold the documents' text, with their weights.

    "text" stands for the index's own fields, if the results have any of them.
    """
    if text_field is None:
        return {}
    named = {text_field: 1.0} if text_field in results else {}
    if text_field != TEXT or statistics is None or not statistics.fields:
        return named
    own = {name: weight for name, weight in statistics.fields.items() if name in results}
    has_main_text = any(plain_name(name) in TEXT_NAMES for name in own)
    if has_main_text or own == statistics.fields:
        return own
    # The index may call its main text `body`, and the title alone must not stand for a document.
    return own | named
