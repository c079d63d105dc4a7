"""Runs as partitions that Dask's workers can read, and what a first reading finds in them."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import Delayed

from orf_ir.arrays import Ints, Texts, join_texts
from orf_ir.io.cluster import computed
from orf_ir.io.files import is_path, naming
from orf_ir.io.parsing.formats import Piece, file_spans, pieces
from orf_ir.io.parsing.layout import require_columns
from orf_ir.io.parsing.rows import Rows
from orf_ir.io.runs.direction import score_trend
from orf_ir.io.runs.loading import Part, reviewed_run, source_label
from orf_ir.io.runs.spill import Columns
from orf_ir.io.runs.store import Run, RunSet, Segment
from orf_ir.messages import InputError

PARTITION_BYTES = 16 << 20
# A partition is parsed in several blocks, since small blocks need less memory and less time.
_BLOCKS_IN_PARTITION = 8


class Survey(NamedTuple):
    """What a first reading of one partition found.

    Attributes:
        parts: one for each block of rows. Their segments are outlines.
        trend: `score_trend` of the partition by itself.
        has_ranks: whether any row has a rank other than 0.
    """

    parts: list[Part]
    trend: set[str]
    has_ranks: bool


class SurveyedRun(NamedTuple):
    """A run whose rows stay with the workers.

    Attributes:
        outline: the run with its queries and their sizes, but with no rows to read.
        partitions: tasks that each give a list of `Rows`, one for each of the outline's segments.
        surveys: one for each partition.
    """

    outline: Run
    partitions: list[Delayed]
    surveys: list[Survey]


def survey_runs(sources: Mapping[str, object], skip_bad_rows: bool) -> list[SurveyedRun]:
    """Read every run once on the workers, with the notes and errors that reading gives."""
    partitions = {name: _partitions(name, run, skip_bad_rows) for name, run in sources.items()}
    tasks = [dask.delayed(_survey)(rows) for own in partitions.values() for rows in own]
    all_surveys = computed(tasks, "reading")
    runs = []
    for name, source in sources.items():
        surveys = list(islice(all_surveys, len(partitions[name])))
        parts = [part for survey in surveys for part in survey.parts]
        runs.append(SurveyedRun(reviewed_run(name, source, parts), partitions[name], surveys))
    return runs


def _survey(blocks: list[Rows]) -> Survey:
    segments = [Segment.of(rows) for rows in blocks]
    parts = []
    for rows, segment in zip(blocks, segments, strict=True):
        block = RunSet([Run("", (segment,))])
        parts.append(Part.of(rows, outline_segment(block.qids, block.depths[0])))
    trend = set[str](score_trend(Run("", tuple(segments))))
    return Survey(parts, trend, any(rows.ranks.any() for rows in blocks))


def outline_segment(qids: Texts, sizes: Ints) -> Segment:
    """A segment that knows its queries and their numbers of rows, but cannot read the rows."""
    return Segment(qids, np.arange(len(qids)), sizes, _refuse_to_read)


def _refuse_to_read(start: int, length: int) -> Columns:
    raise RuntimeError("an outline has no rows; they are on the workers")


def _partitions(name: str, source: object, skip_bad_rows: bool) -> list[Delayed]:
    """Tasks that each read some of a run as a list of `Rows`."""
    label = source_label(name, source)
    if isinstance(source, dd.DataFrame):
        with naming(label):
            columns = list(source.columns)
            needed = [columns[place] for place in require_columns(columns, "run").values()]
        read = dask.delayed(_read_whole)
        return [read(frame, label, skip_bad_rows) for frame in source[needed].to_delayed()]
    if not is_path(source):
        # The run is in the client's memory already, so it travels in the task graph.
        return [as_task(_read_whole(source, label, skip_bad_rows))]

    path = Path(source).absolute()
    spans = file_spans(source, skip_bad_rows, PARTITION_BYTES // _BLOCKS_IN_PARTITION)
    if spans is None:
        return [dask.delayed(_read_whole)(path, label, skip_bad_rows)]
    # Dask starts the tasks of one group only a few at a time, so partitions do not pile up.
    group = f"read-run-{uuid4().hex}"
    tasks = []
    for first in range(0, len(spans), _BLOCKS_IN_PARTITION):
        own_spans = spans[first : first + _BLOCKS_IN_PARTITION]
        read_spans = partial(_read_spans, own_spans, path, label, skip_bad_rows)
        tasks.append(dask.delayed(read_spans)(dask_key_name=(group, first)))
    return tasks


def as_task(value: object) -> Delayed:
    """A value that is sent to each worker once, however many tasks use it."""
    return dask.delayed(value, traverse=False)


def _read_whole(source: object, label: str, skip_bad_rows: bool) -> list[Rows]:
    blocks = []
    for piece in pieces(source, "run", skip_bad_rows):
        with naming(label):
            blocks.append(piece())
    return blocks


def _read_spans(spans: list[Piece], path: Path, label: str, skip_bad_rows: bool) -> list[Rows]:
    try:
        with naming(label):
            return [span() for span in spans]
    except InputError:
        # Only a reading from the start of the file can name the right line.
        for piece in pieces(path, "run", skip_bad_rows):
            with naming(label):
                piece()
        raise


def frame_of_rows(blocks: Sequence[Rows]) -> pd.DataFrame:
    """The rows as they stand, with the columns qid, docno, score and rank."""
    return pd.DataFrame(
        {
            "qid": pd.arrays.ArrowStringArray(join_texts(rows.qids for rows in blocks)),
            "docno": pd.arrays.ArrowStringArray(join_texts(rows.docnos for rows in blocks)),
            "score": np.concatenate([np.zeros(0), *(rows.scores for rows in blocks)]),
            "rank": np.concatenate([np.zeros(0), *(rows.ranks for rows in blocks)]),
        },
        copy=False,
    )
