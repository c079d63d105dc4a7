"""Whatever a user passes as runs (paths, folders, frames, dicts), named and read into the store."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from orf_ir.messages import InputError, count, note, progress
from orf_ir.threads import in_threads
from orf_ir.trec.direction import with_direction
from orf_ir.trec.files import naming
from orf_ir.trec.formats import Piece, file_pieces
from orf_ir.trec.layout import Kind
from orf_ir.trec.rows import rows_from_pairs, rows_from_table
from orf_ir.trec.spill import Spill
from orf_ir.trec.store import BATCH_ROWS, Run, RunSet, Segment


def source_pieces(source: Any, kind: Kind, skip_bad_rows: bool = False) -> Iterator[Piece]:
    if is_path(source):
        yield from file_pieces(source, kind, skip_bad_rows)
    elif isinstance(source, Mapping):
        yield partial(rows_from_pairs, source, kind, skip_bad_rows)
    elif not is_frame(source):
        raise InputError(f"expected a DataFrame, a {{qid: {{docno: number}}}} dict or a path, not {type(source)}")
    elif len(source):
        yield partial(rows_from_table, source, kind, skip_bad_rows)


class _Parsed(NamedTuple):
    segment: Segment
    skipped: int
    top_rank: float | None  # where there are ranks and no scores


def load_runs(runs: Any, *, skip_bad_rows: bool = False, find_distances: bool = True) -> RunSet:
    """Read every run. Rows from files go to disk once they pass the memory budget."""
    sources = named_sources(runs)
    labels = {name: source if is_path(source) else f"run {name!r}" for name, source in sources.items()}
    spill = Spill()

    def parse(job: tuple[str, Piece]) -> tuple[str, _Parsed]:
        name, piece = job
        with naming(labels[name]):
            rows = piece()
        top_rank = None if "score" in rows.numbers else rows.ranks.min(initial=np.inf)
        return name, _Parsed(Segment.of(rows, spill if is_path(sources[name]) else None), rows.skipped, top_rank)

    jobs = ((name, piece) for name, source in sources.items() for piece in source_pieces(source, "run", skip_bad_rows))
    large = any(not is_frame(source) or len(source) > BATCH_ROWS // 8 for source in sources.values())
    parts: dict[str, list[_Parsed]] = {name: [] for name in sources}
    for name, part in progress(in_threads(parse, jobs, parallel=large), "reading"):
        parts[name].append(part)
    for name, source in sources.items():
        _review(labels[name], parts[name], is_path(source))
    loaded = [Run(name, tuple(part.segment for part in parts[name])) for name in sources]
    return RunSet([with_direction(run) for run in loaded] if find_distances else loaded)


def _review(label: object, parts: Sequence[_Parsed], from_file: bool) -> None:
    if skipped := sum(part.skipped for part in parts):
        note(f"{label}: skipped {count(skipped, 'bad row')}")
    if from_file and not any(len(part.segment.qids) for part in parts):
        raise InputError(f"{label}: it holds no usable rows")
    if top_ranks := [part.top_rank for part in parts if part.top_rank is not None]:
        if from_file and min(top_ranks) > 1:
            raise InputError(
                f"{label}: it has no scores, and its ranks start at {min(top_ranks):g} instead of 0 or 1."
                " If they are scores, add the header row 'qid docno score'"
            )
        note(f"{label}: it has no score column, so its negated ranks stand in")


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
