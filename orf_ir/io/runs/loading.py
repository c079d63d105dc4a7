"""Reading runs into the store, and the checks that need a whole run."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import NO_TEXTS, Texts, take
from orf_ir.io.files import is_path, naming
from orf_ir.io.parsing.formats import Piece, pieces
from orf_ir.io.parsing.rows import Rows, collected, is_frame, note_padding
from orf_ir.io.runs.direction import with_direction
from orf_ir.io.runs.names import FileName, is_transformer, named_sources
from orf_ir.io.runs.spill import Spill
from orf_ir.io.runs.store import BATCH_ROWS, Run, RunSet, Segment
from orf_ir.messages import InputError, count, note, progress
from orf_ir.threads import in_threads

# This key of a frame's `attrs` marks a transformer's results.
_RETRIEVED = "orf_ir.true_scores"
_EXAMPLE_DOCNOS = 1000


class Part(NamedTuple):
    """A stored piece of a run, with what `reviewed_run` needs to know about its rows.

    Attributes:
        segment: the rows.
        skipped: the number of bad rows that were dropped.
        padding: the number of rows of padding that were dropped.
        tag: the run's tag, or "".
        has_scores: whether the rows have scores, and not just ranks.
        top_guessed_rank: the lowest rank, if the column of ranks was guessed and has rows.
        examples: some of the docnos.
    """

    segment: Segment
    skipped: int
    padding: int
    tag: str
    has_scores: bool
    top_guessed_rank: float | None
    examples: Texts

    @classmethod
    def of(cls, rows: Rows, segment: Segment) -> "Part":
        top_rank = float(rows.ranks.min()) if rows.guessed_ranks and len(rows) else None
        # Unlike a slice, a copy does not keep all the other docnos in memory.
        examples = take(rows.docnos, np.arange(min(len(rows), _EXAMPLE_DOCNOS)))
        has_scores = "score" in rows.numbers
        return cls(segment, rows.skipped, rows.padding, rows.tag, has_scores, top_rank, examples)


def load_runs(runs: object, *, skip_bad_rows: bool = False, find_distances: bool = True) -> RunSet:
    """Read every run. Rows from files go to disk once they pass the memory budget."""
    sources = {name: collected(source) for name, source in named_sources(runs).items()}
    parts = _read_parts(sources, skip_bad_rows)
    loaded = []
    for name, source in sources.items():
        run = reviewed_run(name, source, parts[name])
        if find_distances and may_be_distances(source):
            run = with_direction(run)
        loaded.append(run)
    return RunSet(loaded)


def _read_parts(sources: Mapping[str, object], skip_bad_rows: bool) -> dict[str, list[Part]]:
    spill = Spill()

    def all_pieces() -> Iterator[tuple[str, Piece]]:
        for name, source in sources.items():
            for piece in pieces(source, "run", skip_bad_rows):
                yield name, piece

    def parse(job: tuple[str, Piece]) -> tuple[str, Part]:
        name, piece = job
        source = sources[name]
        with naming(source_label(name, source)):
            rows = piece()
        segment = Segment.of(rows, spill if is_path(source) else None)
        return name, Part.of(rows, segment)

    all_small = all(is_frame(run) and len(run) <= BATCH_ROWS // 8 for run in sources.values())
    parsed = in_threads(parse, all_pieces(), parallel=not all_small)
    parts: dict[str, list[Part]] = {name: [] for name in sources}
    for name, part in progress(parsed, "reading"):
        parts[name].append(part)
    return parts


def source_label(name: str, source: object) -> str:
    """What messages about reading call a run."""
    return str(source) if is_path(source) else run_label(name)


def run_label(name: str) -> str:
    """What messages about reading call a run that is not a file."""
    return f"run {name!r}"


def reviewed_run(name: str, source: object, parts: Sequence[Part]) -> Run:
    """Join a run's parts, with the notes and errors that no single part could give."""
    label = source_label(name, source)
    skipped = sum(part.skipped for part in parts)
    if skipped:
        note(f"{label}: skipped {count(skipped, 'bad row')}")
    note_padding(label, sum(part.padding for part in parts))

    filled = [part for part in parts if len(part.segment.qids)]
    if is_path(source) and not filled:
        raise InputError(f"{label}: it holds no rows that can be used")
    _check_guessed_ranks(label, filled)
    if not all(part.has_scores for part in filled):
        if any(part.has_scores for part in filled):
            raise InputError(
                f"{label}: some of its documents have scores, and others have only ranks"
            )
        note_no_scores(label)
    return Run(
        str(name),
        tuple(part.segment for part in parts),
        from_file_name=isinstance(name, FileName),
        tag=parts[0].tag if parts else "",
        skipped=skipped,
        examples=filled[0].examples if filled else NO_TEXTS,
    )


def note_no_scores(label: str) -> None:
    note(f"{label}: it has no score column, so its negated ranks stand in")


def _check_guessed_ranks(label: str, parts: Sequence[Part]) -> None:
    top_ranks = [part.top_guessed_rank for part in parts if part.top_guessed_rank is not None]
    if top_ranks and min(top_ranks) > 1:
        raise InputError(
            f"{label}: it has no header, and the column that looks like ranks starts at"
            f" {min(top_ranks):g} instead of 0 or 1."
            " Add a header row, such as 'qid docno score' or 'qid docno rank score'"
        )


def may_be_distances(source: object) -> bool:
    """A transformer's ranks may be stale, so they say nothing about which way its scores go."""
    return _RETRIEVED not in getattr(source, "attrs", ())


def retrieved(runs: object, topics: object) -> dict[str, object]:
    """The runs by name, with each PyTerrier transformer replaced by its results on the topics."""
    sources = named_sources(runs)
    for name, source in sources.items():
        if not is_transformer(source):
            continue
        if is_path(topics):
            from orf_ir.io.topics import topics_frame

            topics = topics_frame(topics)
        if not is_frame(topics):
            raise InputError(
                f"{name} is a transformer, so give topics= to run it on, as a frame or a file"
            )
        # The mark goes on a copy, since the transformer may keep its results.
        results = source.transform(topics.copy()).copy(deep=False)
        results.attrs[_RETRIEVED] = True
        sources[name] = results
    return sources
