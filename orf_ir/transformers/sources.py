"""The term index and the vectors of a transformer, opened once."""

from collections.abc import Callable, Mapping
from typing import Any

from orf_ir.icm.content import Content, as_statistics
from orf_ir.icm.feedback import Feedback
from orf_ir.index.vectors import as_vectors
from orf_ir.io.files import is_path
from orf_ir.transformers import engine_indexes  # noqa: F401 - it registers the analyses of PISA and Terrier
from orf_ir.transformers.result_frames import Step

DOC_VEC = "doc_vec"


class ReadsDocuments(Step):
    def __init__(self, index: Any, vectors: Any) -> None:
        if index is not None and not is_path(index) and not hasattr(type(index), "statistics"):
            as_statistics(index)  # raises
        self.index, self.vectors = index, vectors
        self._opened: dict[str, tuple[Any, Any]] = {}

    def _content(self) -> Content:
        # Only a folder is kept open here: a TermIndex may be built again.
        index = self._once("index", as_statistics) if is_path(self.index) else self.index
        if self.vectors is None or self._names_column:
            return Content.of(index, None)
        if isinstance(self.vectors, Mapping):
            return Content.of(index, self.vectors)
        return Content.of(index, self._once("vectors", as_vectors))

    def _once(self, name: str, opener: Callable[[Any], Any]) -> Any:
        source = getattr(self, name)
        if name not in self._opened or self._opened[name][0] is not source:
            self._opened[name] = source, opener(source)
        return self._opened[name][1]

    def _feedback(self) -> Feedback:
        """Where `smoothing` is None, it goes with `feedback`."""
        smoothing = (
            self.smoothing
            if self.smoothing is not None
            else Feedback.smoothing
            if self.feedback
            else 0
        )
        return self._settings(Feedback, smoothing=smoothing)

    @property
    def _names_column(self) -> bool:
        return isinstance(self.vectors, str) and self.vectors == DOC_VEC

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_opened": {}}
