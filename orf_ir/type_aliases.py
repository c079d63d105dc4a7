"""What the public functions accept, for type checkers."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Protocol, TypeAlias


# Protocols, since the library's own class would be Any, and so accept anything, wherever its stubs are not installed.
class Frame(Protocol):
    """A pandas or Dask DataFrame."""

    @property
    def columns(self) -> Any: ...


class Measure(Protocol):
    """A measure of ir_measures."""

    def aggregator(self) -> Any: ...


class Transformer(Protocol):
    def transform_iter(self, inp: Any) -> Any: ...


class HasTerms(Protocol):
    """A `TermIndex`."""

    @property
    def terms(self) -> list[str]: ...


class HasMatrix(Protocol):
    """`Vectors`."""

    @property
    def matrix(self) -> Any: ...


class FlexIndex(Protocol):
    def payload(self) -> Any: ...


FilePath: TypeAlias = str | os.PathLike[str]
Id: TypeAlias = str | int
# Any stands for an id: a mapping's key type must match exactly, so `Id` would refuse a dict[str, float].
Scores: TypeAlias = Mapping[Any, float]

RunLike: TypeAlias = FilePath | Frame | Mapping[Any, Scores]
RunsLike: TypeAlias = (
    RunLike | Iterable[RunLike | Transformer] | Mapping[str, RunLike | Transformer]
)
Hits: TypeAlias = Scores | Iterable[tuple[Id, float]]
QrelsLike: TypeAlias = RunLike | Iterable[RunLike]
TopicsLike: TypeAlias = FilePath | Frame | Iterable[Id]
Exclusions: TypeAlias = QrelsLike | Iterable[Id]
SuiteLike: TypeAlias = (
    FilePath | Iterable[FilePath] | Mapping[str, FilePath | tuple[RunsLike, QrelsLike]]
)
MeasureLike: TypeAlias = str | Measure
MeasuresLike: TypeAlias = MeasureLike | Iterable[MeasureLike]
DocumentsLike: TypeAlias = FilePath | Frame | Iterable[FilePath] | Iterable[Mapping[str, Any]]
IndexLike: TypeAlias = FilePath | HasTerms
VectorsLike: TypeAlias = FilePath | HasMatrix | FlexIndex | Frame

Aggregate: TypeAlias = Literal["max", "first", "sum"]
Test: TypeAlias = Literal["t", "randomisation", "tukey", "tukey-paired"]
Correction: TypeAlias = Literal["holm", "bonferroni", "bh", "none"]
Style: TypeAlias = Literal["table", "tsv", "json", "markdown", "latex", "html"]
Naming: TypeAlias = Literal["short", "file", "tag"]
Picture: TypeAlias = Literal["intervals", "precision-recall", "boxes", "pairs"]
