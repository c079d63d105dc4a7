"""Reading runs from any source, side by side."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from orf_ir.messages import InputError, count, note, progress
from orf_ir.threads import in_threads
from orf_ir.trec.direction import with_direction
from orf_ir.trec.files import naming
from orf_ir.trec.layout import Kind
from orf_ir.trec.reading import Piece, file_pieces
from orf_ir.trec.rows import rows_from_pairs, rows_from_table
from orf_ir.trec.run import BATCH_ROWS, Run, RunSet, Segment
from orf_ir.trec.sources import is_frame, is_path, named_sources
from orf_ir.trec.spill import Spill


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
