"""What is measured or fitted: one collection of runs and qrels, or a suite of named collections."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TypeVar

from orf_ir.io.files import is_path, naming
from orf_ir.io.filters import Filters
from orf_ir.io.runs.names import FileName, named_sources
from orf_ir.messages import InputError, progress
from orf_ir.type_aliases import (
    FilePath,
    IndexLike,
    QrelsLike,
    RunsLike,
    SuiteLike,
    TopicsLike,
    VectorsLike,
)

Source = TypeVar("Source")

MEAN = "mean"  # the column that follows the collections in a table


@dataclass(frozen=True)
class Collection:
    """Runs on one set of documents, and what else the user gave for it. Nothing is read yet.

    Attributes:
        runs: the runs. In a suite, they are a dict by name.
        qrels: the judgements.
        topics: the topics to keep, on which any transformers among the runs are run.
        index: the documents' terms, for feedback.
        vectors: the documents' vectors, for feedback.
        docnos: the ids of the rows, where the vectors are a bare matrix.
    """

    runs: RunsLike
    qrels: QrelsLike
    topics: TopicsLike | None = None
    index: IndexLike | None = None
    vectors: VectorsLike | None = None
    docnos: FilePath | None = None

    def filters(self, shared: Filters) -> Filters:
        """The call's filters, with this collection's own topics unless the call names some."""
        if self.topics is None or shared.topics is not None:
            return shared
        return replace(shared, topics=self.topics)


@dataclass(frozen=True)
class Suite:
    """Collections by name, whose runs are matched by their names."""

    collections: dict[str, Collection]

    def with_progress(self) -> Iterable[tuple[str, Collection]]:
        """Each name and collection, with a progress bar."""
        return progress(self.collections.items(), "collections", len(self.collections))

    def aligned(self) -> "Suite":
        """The same suite with the runs in one order. Every collection must have every run."""
        runs = {label: named_sources(one.runs) for label, one in self.collections.items()}
        names = list(dict.fromkeys(name for sources in runs.values() for name in sources))
        collections = {}
        for label, sources in runs.items():
            for name in names:
                if name not in sources:
                    raise InputError(
                        f"the collection {label} has no run named {name}, which another has"
                    )
            in_order = {name: sources[name] for name in names}
            collections[label] = replace(self.collections[label], runs=in_order)
        return Suite(collections)


def collection_or_suite(
    runs: RunsLike | None,
    qrels: QrelsLike | None,
    suite: SuiteLike | None,
    index: IndexLike | None = None,
    vectors: VectorsLike | None = None,
) -> Collection | Suite:
    """What the arguments of `evaluate`, `compare`, `leaderboard` or `fit` stand for."""
    if suite is None and runs is not None and qrels is not None:
        return Collection(runs, qrels, index=index, vectors=vectors)
    if suite is None or runs is not None or qrels is not None:
        raise InputError("give runs and qrels, or else a suite")
    if index is not None or vectors is not None:
        raise InputError(
            "an index or vectors belong to one collection; in a suite, each has its own index"
            " and vectors"
        )
    return read_suite(suite)


def read_suite(suite: SuiteLike) -> Suite:
    """A suite from folders, from a folder of folders, or from a dict of collections by name."""
    given = suite if isinstance(suite, Mapping) else _named_folders(suite)
    if not given or "" in given or MEAN in given:
        raise InputError(f"a suite needs at least one collection, and none may be named {MEAN!r}")
    collections = {str(name): _as_collection(str(name), one) for name, one in given.items()}

    runs = {name: named_sources(one.runs) for name, one in collections.items()}
    names_differ = len({frozenset(sources) for sources in runs.values()}) > 1
    if names_differ:
        runs = {name: _without_mention(name, sources) for name, sources in runs.items()}
    return Suite({name: replace(one, runs=runs[name]) for name, one in collections.items()})


def _named_folders(given: FilePath | Iterable[FilePath]) -> dict[str, Path]:
    """Each collection's folder, under its own name or, where two share one, under its path."""
    paths = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    folders = [folder for path in paths for folder in _collection_folders(Path(path))]
    named = {folder.absolute().name: folder for folder in folders}
    if len(named) == len(folders):
        return named
    return {folder.as_posix(): folder for folder in folders}


def _collection_folders(folder: Path) -> list[Path]:
    """The folder if it is a collection, or else the collections inside it."""
    if (folder / "runs").is_dir():
        return [folder]
    with naming(folder):
        inside = [path for path in folder.iterdir() if (path / "runs").is_dir()]
    return sorted(inside, key=lambda path: path.name) or [folder]


def _as_collection(name: str, given: object) -> Collection:
    if is_path(given):
        return _in_folder(Path(given))
    parts = [field.name for field in fields(Collection)]
    if isinstance(given, Mapping) and {"runs", "qrels"} <= given.keys() <= set(parts):
        return Collection(**given)
    if isinstance(given, tuple | list) and len(given) == 2:
        return Collection(*given)
    raise InputError(
        f"the collection {name} must be a folder, a pair of runs and qrels, or a dict that has"
        f" runs and qrels and may have {', '.join(parts[2:])}"
    )


def _in_folder(folder: Path) -> Collection:
    usual_qrels = folder / "qrels.txt"
    qrels = usual_qrels if usual_qrels.exists() else _entry_named(folder, "qrels")
    if qrels is None or not (folder / "runs").is_dir():
        raise InputError(
            f"{folder} is not a collection: it needs a folder runs/ and one file qrels.txt"
        )
    index = folder / "index"
    return Collection(
        runs=folder / "runs",
        qrels=qrels,
        topics=_entry_named(folder, "topics"),
        index=index if index.is_dir() else None,
        vectors=_entry_named(folder, "vectors"),
        docnos=_entry_named(folder, "docnos"),
    )


def _entry_named(folder: Path, stem: str) -> Path | None:
    """The folder's one file or folder of this name, with any extension."""
    found = sorted([*folder.glob(stem), *folder.glob(f"{stem}.*")])
    if len(found) > 1:
        raise InputError(f"{folder} has both {found[0].name} and {found[1].name}; keep one")
    return found[0] if found else None


def _without_mention(collection: str, sources: dict[str, Source]) -> dict[str, Source]:
    """The runs without the collection's name in theirs, so that bm25.fiqa.trec is bm25.trec."""
    word = re.escape(collection)
    mention = re.compile(rf"^{word}[-_.]|[-_.]{word}(?=[-_.]|$)")
    renamed = {}
    for name, source in sources.items():
        plain = FileName(mention.sub("", name)) if isinstance(name, FileName) else name
        renamed[plain] = source
    return renamed if len(renamed) == len(sources) else sources
