"""What the public functions accept, for type checkers."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, Union

if TYPE_CHECKING:
    from uuid import UUID


# These are protocols because a library's own class would accept anything wherever that library's
# type stubs are not installed.
class Frame(Protocol):
    """A pandas or Dask DataFrame."""

    @property
    def columns(self) -> Iterable[object]: ...


class Measure(Protocol):
    """A measure of ir_measures."""

    def aggregator(self) -> object: ...


class Transformer(Protocol):
    """A PyTerrier transformer."""

    def transform_iter(self, inp: Iterable[dict[str, object]]) -> object: ...


class NamedRun(Protocol):
    """A run under the name that the user gave it on the command line."""

    @property
    def source(self) -> object: ...


class HasTerms(Protocol):
    """A `TermIndex`."""

    @property
    def terms(self) -> list[str]: ...


class TerrierIndex(Protocol):
    def index_obj(self) -> object: ...


class PisaIndex(Protocol):
    def tokenize(self, text: str) -> list[str]: ...


class HasMatrix(Protocol):
    """`Vectors`."""

    @property
    def matrix(self) -> object: ...


class FlexIndex(Protocol):
    """A dense index of pyterrier-dr."""

    def payload(self) -> object: ...


FilePath: TypeAlias = str | os.PathLike[str]
Id: TypeAlias = Union[str, int, "UUID"]
# Any stands for an id. A mapping's key type must match exactly, so `Id` would refuse a
# dict[str, float].
Scores: TypeAlias = Mapping[Any, float]

RunLike: TypeAlias = FilePath | Frame | Mapping[Any, Scores]
RunsLike: TypeAlias = (
    RunLike | Iterable[RunLike | Transformer | NamedRun] | Mapping[str, RunLike | Transformer]
)
Hits: TypeAlias = Scores | Iterable[tuple[Id, float]] | Iterable[Id]
QrelsLike: TypeAlias = RunLike | Iterable[RunLike]
TopicsLike: TypeAlias = FilePath | Frame | Iterable[Id]
Exclusions: TypeAlias = QrelsLike | Iterable[Id]
SuiteLike: TypeAlias = (
    FilePath
    | Iterable[FilePath]
    | Mapping[str, FilePath | tuple[RunsLike, QrelsLike] | Mapping[str, object]]
)
MeasureLike: TypeAlias = str | Measure
MeasuresLike: TypeAlias = MeasureLike | Iterable[MeasureLike]
DocumentsLike: TypeAlias = FilePath | Frame | Iterable[FilePath] | Iterable[Mapping[str, object]]
IndexLike: TypeAlias = FilePath | HasTerms | TerrierIndex | PisaIndex
VectorsLike: TypeAlias = FilePath | HasMatrix | FlexIndex | Frame | Mapping[Any, object]

Aggregate: TypeAlias = Literal["max", "first", "sum"]
Test: TypeAlias = Literal["t", "randomisation", "tukey", "tukey-paired"]
Correction: TypeAlias = Literal["holm", "bonferroni", "bh", "max", "none"]
Style: TypeAlias = Literal["table", "tsv", "json", "markdown", "latex", "html"]
Naming: TypeAlias = Literal["short", "file", "tag"]
Picture: TypeAlias = Literal["intervals", "precision-recall", "boxes", "pairs"]
