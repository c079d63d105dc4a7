"""Whatever a user passes as runs (paths, folders, frames, dicts) under a name for each."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from orf_ir.messages import InputError, note
from orf_ir.trec.files import naming

NAME_ATTRIBUTE = "orf_ir.name"


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def is_frame(source: object) -> bool:
    return hasattr(source, "columns")


def named_sources(runs: Any) -> dict[str, Any]:
    """Each run under a name of its own: its key, its file's name, or its place in the list."""
    if isinstance(runs, Mapping) and not _is_one_run(runs):
        named = {str(name): source for name, source in runs.items()}
    else:
        single = is_path(runs) or is_frame(runs) or isinstance(runs, Mapping) or not hasattr(runs, "__iter__")
        sources = [member for source in ([runs] if single else runs) for member in _members(source)]
        named = dict(zip(_distinct_names(sources), sources, strict=True))
    if not named:
        raise InputError("no runs were given")
    return named


def _is_one_run(mapping: Mapping[Any, Any]) -> bool:
    for value in mapping.values():
        if not isinstance(value, Mapping):
            return False
        if value:
            return not isinstance(next(iter(value.values())), Mapping)
    return False


def _members(source: Any) -> list[Any]:
    if not is_path(source) or not os.path.isdir(source):  # noqa: PTH112 - Path.is_dir raises on odd names
        return [source]
    with naming(source):
        visible = sorted(path for path in Path(source).iterdir() if not path.name.startswith("."))
    if folders := [path.name for path in visible if path.is_dir()]:
        note(f"{source}: folders inside it are not read: {', '.join(folders)}")
    if files := [path for path in visible if not path.is_dir()]:
        return files
    raise InputError(f"{source}: the folder holds no run files")


def _distinct_names(sources: Sequence[Any]) -> list[str]:
    names = [
        Path(source).name if is_path(source) else getattr(source, "attrs", {}).get(NAME_ATTRIBUTE, f"run{place}")
        for place, source in enumerate(sources, 1)
    ]
    repeats = Counter(names)
    distinct: list[str] = []
    for name, source in zip(names, sources, strict=True):
        stem = unique = str(Path(source)) if repeats[name] > 1 and is_path(source) else name
        copy = 1
        while unique in distinct:
            copy += 1
            unique = f"{stem}#{copy}"
        distinct.append(unique)
    return distinct
