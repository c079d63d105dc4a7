"""Many collections at once, each a folder with runs/ and qrels.txt."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from orf_ir.io.files import is_path, naming
from orf_ir.io.runs.loading import FileName, named_sources
from orf_ir.messages import InputError

MEAN = "mean"


class Collection(NamedTuple):
    runs: Any
    qrels: Any


def collections_of(runs: Any, qrels: Any, suite: Any) -> dict[str, Collection]:
    """The suite's collections by name; or else the runs and qrels, under the name ""."""
    if (suite is None) == (runs is None) or (runs is None) != (qrels is None):
        raise InputError("give runs and qrels, or else a suite")
    if suite is None:
        return {"": Collection(runs, qrels)}
    if not isinstance(suite, Mapping):
        folders = [
            one
            for folder in ([suite] if is_path(suite) else suite)
            for one in _folders(Path(folder))
        ]
        suite = {folder.absolute().name: folder for folder in folders}
        if len(suite) < len(folders):
            suite = {folder.as_posix(): folder for folder in folders}
    if not suite or {"", MEAN} & suite.keys():
        raise InputError(f"a suite needs at least one collection, and none may be named {MEAN!r}")
    found = {
        str(name): _in_folder(Path(one)) if is_path(one) else Collection(*one)
        for name, one in suite.items()
    }
    named = {name: named_sources(collection.runs) for name, collection in found.items()}
    if len({frozenset(sources) for sources in named.values()}) > 1:
        named = {name: _without(name, sources) for name, sources in named.items()}
    return {name: Collection(named[name], collection.qrels) for name, collection in found.items()}


def _folders(folder: Path) -> list[Path]:
    """The folder, or the collections inside it."""
    with naming(folder):
        inside = sorted(
            (path for path in folder.iterdir() if (path / "runs").is_dir()),
            key=lambda path: path.name,
        )
    return inside if inside and not (folder / "runs").is_dir() else [folder]


def _in_folder(folder: Path) -> Collection:
    qrels = (
        [folder / "qrels.txt"]
        if (folder / "qrels.txt").exists()
        else sorted(folder.glob("qrels.*"))
    )
    if len(qrels) != 1 or not (folder / "runs").is_dir():
        raise InputError(
            f"{folder} is not a collection: it needs a folder runs/ and one file qrels.txt"
        )
    return Collection(folder / "runs", qrels[0])


def _without(collection: str, sources: dict[str, Any]) -> dict[str, Any]:
    """bm25.scifact.trec and bm25.fiqa.trec are one system."""
    mention = re.compile(rf"^{re.escape(collection)}[-_.]|[-_.]{re.escape(collection)}(?=[-_.]|$)")
    names = [
        FileName(mention.sub("", name)) if isinstance(name, FileName) else name for name in sources
    ]
    return (
        dict(zip(names, sources.values(), strict=True))
        if len(set(names)) == len(names)
        else sources
    )


def aligned(collections: dict[str, Collection]) -> dict[str, Collection]:
    """The same collections with their runs in one order. Each must have every run."""
    if "" in collections:
        return collections
    names = list(
        dict.fromkeys(name for collection in collections.values() for name in collection.runs)
    )
    for label, collection in collections.items():
        if lacking := [name for name in names if name not in collection.runs]:
            raise InputError(
                f"the collection {label} has no run named {lacking[0]}, which another has"
            )
    return {
        label: Collection({name: runs[name] for name in names}, qrels)
        for label, (runs, qrels) in collections.items()
    }
