"""Whatever a user passes as runs (paths, folders, frames, dicts), named and read into the store."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from orf_ir.io.files import files_in, is_path, naming
from orf_ir.io.parsing.formats import Piece, pieces
from orf_ir.io.parsing.rows import Rows, is_frame
from orf_ir.io.runs.direction import with_direction
from orf_ir.io.runs.spill import Spill
from orf_ir.io.runs.store import BATCH_ROWS, Run, RunSet, Segment
from orf_ir.io.topics import topics_frame
from orf_ir.messages import InputError, count, note, progress
from orf_ir.threads import in_threads

NAME_ATTRIBUTE = "orf_ir.name"
_TRUE_SCORES = (
    "orf_ir.true_scores"  # a transformer's ranks may be stale, so they say nothing of its scores
)


class Named(NamedTuple):
    """A run in a list, under a name that the user chose."""

    name: str
    source: Any


class FileName(str):
    """A run's name that the user did not choose."""

    __slots__ = ()


def default_names(number: int) -> list[str]:
    return [f"run{place}" for place in range(1, number + 1)]


def named_sources(runs: Any) -> dict[str, Any]:
    """Each run under a name of its own: its key, its file's name, or its place in the list."""
    if isinstance(runs, Mapping) and not _is_one_run(runs):
        named = {
            name if isinstance(name, str) else str(name): source for name, source in runs.items()
        }
    else:
        single = is_path(runs) or is_frame(runs) or isinstance(runs, Mapping) or not _is_list(runs)
        given = [runs] if single else runs
        sources = [
            one
            for source in given
            for one in (files_in(source, "run files") if is_path(source) else [source])
        ]
        plain = (source.source if isinstance(source, Named) else source for source in sources)
        named = dict(zip(_distinct_names(sources), plain, strict=True))
    if not named:
        raise InputError("no runs were given")
    return named


def _is_list(runs: Any) -> bool:
    return hasattr(runs, "__iter__") and not hasattr(
        runs, "transform"
    )  # a pipeline iterates over its stages


def _is_one_run(mapping: Mapping[Any, Any]) -> bool:
    for value in mapping.values():
        if not isinstance(value, Mapping):
            return False
        if value:
            return not isinstance(next(iter(value.values())), Mapping)
    return False


def _own_name(source: Any, default: str) -> str:
    if isinstance(source, Named):
        return source.name
    name = (
        Path(source).name if is_path(source) else getattr(source, "attrs", {}).get(NAME_ATTRIBUTE)
    )
    return default if name is None else FileName(name)


def _distinct_names(sources: Sequence[Any]) -> list[str]:
    names = list(map(_own_name, sources, default_names(len(sources))))
    repeats = Counter(names)
    distinct: dict[str, None] = {}
    for name, source in zip(names, sources, strict=True):
        if repeats[name] > 1 and isinstance(source, Named):
            raise InputError(f"two runs are named {name!r}")
        stem = unique = (
            FileName(Path(source).as_posix()) if repeats[name] > 1 and is_path(source) else name
        )
        copy = 1
        while unique in distinct:
            copy += 1
            unique = type(stem)(f"{stem}#{copy}")
        distinct[unique] = None
    return list(distinct)


class _Part(NamedTuple):
    """A stored piece of a run, with what its review needs."""

    segment: Segment
    skipped: int
    tag: str
    has_scores: bool
    top_guessed_rank: float


def load_runs(runs: Any, *, skip_bad_rows: bool = False, find_distances: bool = True) -> RunSet:
    """Read every run. Rows from files go to disk once they pass the memory budget."""
    sources = named_sources(runs)
    labels = {
        name: source if is_path(source) else f"run {name!r}" for name, source in sources.items()
    }
    spill = Spill()

    def parse(job: tuple[str, Piece]) -> tuple[str, _Part]:
        name, piece = job
        with naming(labels[name]):
            rows: Rows = piece()
        segment = Segment.of(rows, spill if is_path(sources[name]) else None)
        top_rank = rows.ranks.min(initial=np.inf) if rows.guessed else 0
        return name, _Part(segment, rows.skipped, rows.tag, "score" in rows.numbers, top_rank)

    jobs = (
        (name, piece)
        for name, source in sources.items()
        for piece in pieces(source, "run", skip_bad_rows)
    )
    large = any(
        not is_frame(source) or len(source) > BATCH_ROWS // 8 for source in sources.values()
    )
    parts: dict[str, list[_Part]] = {name: [] for name in sources}
    for name, part in progress(in_threads(parse, jobs, parallel=large), "reading"):
        parts[name].append(part)
    loaded = [
        _reviewed(name, labels[name], parts[name], is_path(source))
        for name, source in sources.items()
    ]
    guessed = (
        find_distances and _TRUE_SCORES not in getattr(source, "attrs", ())
        for source in sources.values()
    )
    return RunSet(
        [with_direction(run) if guess else run for run, guess in zip(loaded, guessed, strict=True)]
    )


def retrieved(runs: Any, topics: Any) -> dict[str, Any]:
    """The runs by name, with each PyTerrier transformer replaced by its results on the topics."""
    sources = named_sources(runs)
    for name, source in sources.items():
        if hasattr(source, "transform") and not is_frame(source):
            if not (is_frame(topics) or is_path(topics)):
                raise InputError(
                    f"{name} is a transformer, so give topics= to run it on, as a frame or a file"
                )
            if not is_frame(topics):
                topics = topics_frame(topics)
            sources[name] = source.transform(topics.copy()).copy(deep=False)
            sources[name].attrs[_TRUE_SCORES] = True
    return sources


def _reviewed(name: str, label: object, parts: Sequence[_Part], from_file: bool) -> Run:
    if skipped := sum(part.skipped for part in parts):
        note(f"{label}: skipped {count(skipped, 'bad row')}")
    if from_file and not any(len(part.segment.qids) for part in parts):
        raise InputError(f"{label}: it holds no rows that can be used")
    if (top_rank := min((part.top_guessed_rank for part in parts), default=0)) > 1:
        raise InputError(
            f"{label}: it has no header, and the column that looks like ranks starts at {top_rank:g} instead of 0 or 1."
            " Add a header row, such as 'qid docno score' or 'qid docno rank score'"
        )
    if not all(part.has_scores for part in parts):
        if any(part.has_scores and len(part.segment.qids) for part in parts):
            raise InputError(
                f"{label}: some of its documents have scores, and others have only ranks"
            )
        note(f"{label}: it has no score column, so its negated ranks stand in")
    segments, tag = tuple(part.segment for part in parts), parts[0].tag if parts else ""
    return Run(
        str(name), segments, from_file_name=isinstance(name, FileName), tag=tag, skipped=skipped
    )
