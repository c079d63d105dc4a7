"""Runs as Dask DataFrames of qid, docno, score and rank."""

from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from orf_ir.arrays import NO_TEXTS
from orf_ir.io.files import is_path, naming, open_bytes, plain_lines
from orf_ir.io.parsing.formats import START_BYTES, is_lines, pieces
from orf_ir.io.parsing.layout import Layout, detect_layout, require_columns
from orf_ir.io.parsing.lines import parse_block, unquoted
from orf_ir.io.parsing.rows import Rows, rows_from_table
from orf_ir.io.runs.loading import load_runs
from orf_ir.messages import InputError, count, note
from orf_ir.type_aliases import FilePath

PARTITION_BYTES = 64 << 20
_NO_ROWS = Rows(NO_TEXTS, NO_TEXTS, {"score": np.zeros(0)})


def _as_frame(rows: Rows) -> pd.DataFrame:
    if rows.skipped:
        note(f"skipped {count(rows.skipped, 'bad row')}")
    ids = {
        "qid": pd.arrays.ArrowStringArray(rows.qids),
        "docno": pd.arrays.ArrowStringArray(rows.docnos),
    }
    return pd.DataFrame({**ids, "score": rows.scores, "rank": rows.ranks})


def as_partitions(name: str, source: Any, skip_bad_rows: bool = False) -> dd.DataFrame:
    """Any kind of run with checked columns under their usual names."""
    if is_path(source):
        return read_partitions(source, skip_bad_rows)
    if not isinstance(source, dd.DataFrame):
        with naming(f"run {name!r}"):
            parts = [_as_frame(piece()) for piece in pieces(source, "run", skip_bad_rows)]
        return dd.from_pandas(pd.concat(parts or [_as_frame(_NO_ROWS)]), npartitions=1)
    with naming(f"run {name!r}"):
        require_columns(list(source.columns), "run")
    return source.map_partitions(_checked_partition, name, skip_bad_rows, meta=_as_frame(_NO_ROWS))


def _checked_partition(partition: pd.DataFrame, name: str, skip_bad_rows: bool) -> pd.DataFrame:
    with naming(f"run {name!r}"):
        return _as_frame(rows_from_table(partition, "run", skip_bad_rows))


def read_partitions(path: FilePath, skip_bad_rows: bool = False) -> dd.DataFrame:
    """A partition for each range of bytes of a plain run file. Other formats cannot be split, and make one."""
    path = Path(path).absolute()
    with naming(path), open_bytes(path) as stream, path.open("rb") as raw:
        start = stream.read(START_BYTES)
        splits = raw.read(len(start)) == start and is_lines(start) and b"\n" in start
        layout = (
            detect_layout(plain_lines(start + stream.readline(START_BYTES)), "run")
            if splits
            else None
        )
    meta = _as_frame(_NO_ROWS)
    if (
        layout is None
        or layout.guessed_ranks
        or layout.delimiter in (",", ";")
        or (layout.delimiter and b'"' in start)
    ):
        return dd.from_map(_read_whole, [path], args=[skip_bad_rows], meta=meta)
    spans = [(at, at + PARTITION_BYTES) for at in range(0, path.stat().st_size, PARTITION_BYTES)]
    return dd.from_map(_read_span, spans, args=[path, layout, skip_bad_rows], meta=meta)


def _read_whole(path: Path, skip_bad_rows: bool) -> pd.DataFrame:
    batches = load_runs([path], skip_bad_rows=skip_bad_rows, find_distances=False).batches()
    return pd.concat([_as_frame(batch.rows()) for batch in batches], ignore_index=True)


def _read_span(
    span: tuple[int, int], path: Path, layout: Layout, skip_bad_rows: bool
) -> pd.DataFrame:
    """The lines that start within the span."""
    start, stop = span
    with path.open("rb") as stream:
        if start:
            stream.seek(start - 1)
            stream.readline()
        data = (
            stream.read(stop - stream.tell() - 1) + stream.readline()
            if stream.tell() < stop
            else b""
        )
    line = layout.preamble + 1 if start else 1
    try:
        blocks = unquoted(iter([(line, plain_lines(data) or b"\n")]), layout)
        return _as_frame(parse_block(next(blocks)[1], layout, line, skip_bad_rows))
    except InputError:
        load_runs(
            [path], skip_bad_rows=skip_bad_rows
        )  # only a read from the start knows the line's number
        raise
