"""Whatever a user passes as runs (paths, folders, frames or dicts), each under its own name."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeGuard

from orf_ir.io.files import files_in, is_path
from orf_ir.io.parsing.rows import is_frame
from orf_ir.messages import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

# `read_run` keeps a file's name under this key of the frame's `attrs`.
NAME_ATTRIBUTE = "orf_ir.name"


class Retriever(Protocol):
    """A PyTerrier transformer that is given in place of a run."""

    def transform(self, topics: "DataFrame") -> "DataFrame": ...


class Named(NamedTuple):
    """A run in a list, under a name that the user chose."""

    name: str
    source: object


class FileName(str):
    """A run's name that came from its file. The user did not choose it, so it may be shortened."""

    __slots__ = ()


def default_names(number: int) -> list[str]:
    return [f"run{place}" for place in range(1, number + 1)]


def named_sources(runs: object) -> dict[str, object]:
    """Each run under its key, its file's name, or else its place in the list."""
    named: dict[str, object]
    if isinstance(runs, Mapping) and not _is_one_run(runs):
        # A key that is text already is kept as it is, since it may be a FileName.
        named = {key if isinstance(key, str) else str(key): run for key, run in runs.items()}
    else:
        sources = _listed_sources(runs)
        plain = [source.source if isinstance(source, Named) else source for source in sources]
        named = dict(zip(_distinct_names(sources), plain, strict=True))
    if not named:
        raise InputError("no runs were given")
    return named


def is_transformer(source: object) -> TypeGuard[Retriever]:
    return hasattr(source, "transform") and not is_frame(source)


def _is_one_run(mapping: Mapping[object, object]) -> bool:
    """Whether this is {qid: {docno: score}}, and not {name: run}."""
    for value in mapping.values():
        if not isinstance(value, Mapping):
            return False
        for inner in value.values():
            return not isinstance(inner, Mapping)
    return False


def _listed_sources(runs: object) -> list[object]:
    """One run or several as a list, with each folder replaced by its files."""
    # All of these can be iterated over, but each is one thing.
    is_single = is_path(runs) or is_frame(runs) or is_transformer(runs) or isinstance(runs, Mapping)
    given = runs if isinstance(runs, Iterable) and not is_single else [runs]
    sources: list[object] = []
    for source in given:
        sources += files_in(source, "run files") if is_path(source) else [source]
    return sources


def _own_name(source: object, default: str) -> str:
    if isinstance(source, Named):
        return source.name
    if is_path(source):
        return FileName(Path(source).name)
    attributes = getattr(source, "attrs", {})
    return FileName(attributes[NAME_ATTRIBUTE]) if NAME_ATTRIBUTE in attributes else default


def _distinct_names(sources: Sequence[object]) -> list[str]:
    """Files with one name are told apart by their paths, and anything else by #2, #3 and so on."""
    own_names = list(map(_own_name, sources, default_names(len(sources))))
    uses = Counter(own_names)
    names: list[str] = []
    taken: set[str] = set()
    for name, source in zip(own_names, sources, strict=True):
        if uses[name] > 1 and isinstance(source, Named):
            raise InputError(f"two runs are named {name!r}")
        if uses[name] > 1 and is_path(source):
            name = FileName(Path(source).as_posix())
        names.append(_numbered(name, taken))
        taken.add(names[-1])
    return names


def _numbered(name: str, taken: set[str]) -> str:
    if name not in taken:
        return name
    copy = 2
    while f"{name}#{copy}" in taken:
        copy += 1
    numbered = f"{name}#{copy}"
    return FileName(numbered) if isinstance(name, FileName) else numbered
