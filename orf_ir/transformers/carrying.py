"""Which columns of the input and of the branches a joined result keeps, and their values."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from orf_ir.arrays import Ints, Texts, find_pairs, places_among
from orf_ir.io.parsing.rows import column_names, frame_ids
from orf_ir.io.query_order import number_queries
from orf_ir.io.runs.frames import frame_of
from orf_ir.transformers.result_frames import RANKING_COLUMNS, taken

FEATURE_NAMES = "feature_names"

# A docid belongs to one index, and features to one branch. The next stage trusts them, so they
# come only from the input, and only if it has them for every row.
_INPUT_ONLY = {"docid", "features", FEATURE_NAMES}
_NEVER_CARRIED = {"qid", "docno", *RANKING_COLUMNS}


def carried_columns(
    input_columns: Sequence[str], branch_columns: Sequence[Sequence[str]]
) -> list[str]:
    """List the input's columns, and the document columns that the branches add.

    A query that a branch rewrote stays in that branch.
    """
    names = list(input_columns)
    for columns in branch_columns:
        names += [name for name in columns if not _is_about_query(name) and name not in _INPUT_ONLY]
    return [name for name in dict.fromkeys(names) if name not in _NEVER_CARRIED]


def _is_about_query(name: object) -> bool:
    return name == "query" or str(name).startswith(("query_", "stashed_results_"))


def with_carried(
    fused: Mapping[str, object], inp: pd.DataFrame, results: Sequence[pd.DataFrame]
) -> pd.DataFrame:
    """Make a frame of the fused columns and the carried ones.

    A document's value comes from the input, or else from the first branch that has one.
    """
    input_columns = column_names(inp)
    names = carried_columns(input_columns, [column_names(result) for result in results])
    query_rows = _first_row_of_query(fused["qid"], inp)
    documents = _DocumentValues(fused["qid"], fused["docno"])

    columns = {"qid": fused["qid"], "docno": fused["docno"]}
    for name in names:
        belongs_to_query = "docno" not in input_columns or _is_about_query(name)
        if name in input_columns and belongs_to_query:
            columns[name] = taken(inp[name], query_rows)
        elif name in _INPUT_ONLY:
            values, rows = documents.find(name, [inp])
            if (rows >= 0).all():
                columns[name] = taken(values, rows)
        else:
            columns[name] = taken(*documents.find(name, [inp, *results]))
    return frame_of({**columns, **fused})


def _first_row_of_query(qids: Texts, inp: pd.DataFrame) -> Ints:
    """For each of the qids, find the input's first row that has it, or -1."""
    distinct, query = number_queries(qids)
    asked = frame_ids(inp, "qid")
    if distinct.equals(asked):
        return query
    return places_among(distinct, asked)[query]


class _DocumentValues:
    """Looks the fused documents up in other frames, searching each frame only once."""

    def __init__(self, qids: Texts, docnos: Texts) -> None:
        self._qids = qids
        self._docnos = docnos
        self._rows_by_frame: dict[int, Ints] = {}

    def find(self, name: str, frames: Sequence[pd.DataFrame]) -> tuple[pd.Series, Ints]:
        """Join the frames' columns, and find each document's first row that has a value, or -1."""
        rows = np.full(len(self._docnos), -1)
        columns = []
        start = 0
        for frame in frames:
            still_missing = rows < 0
            if name not in frame.columns or not len(frame) or not still_missing.any():
                continue
            own_rows = self._rows_in(frame)
            has_value = (own_rows >= 0) & frame[name].notna().to_numpy()[own_rows]
            found = still_missing & has_value
            rows[found] = start + own_rows[found]
            columns.append(frame[name])
            start += len(frame)
        return pd.concat(columns) if columns else pd.Series([], dtype=object), rows

    def _rows_in(self, frame: pd.DataFrame) -> Ints:
        if id(frame) not in self._rows_by_frame:
            self._rows_by_frame[id(frame)] = rows_among(
                self._qids, self._docnos, frame_ids(frame, "qid"), frame_ids(frame, "docno")
            )
        return self._rows_by_frame[id(frame)]


def rows_among(qids: Texts, docnos: Texts, known_qids: Texts, known_docnos: Texts) -> Ints:
    """Return the first position of each (qid, docno) among the known ones, or -1."""
    distinct = known_qids.unique()
    query = places_among(qids, distinct)
    query = np.where(query < 0, len(distinct), query)  # a number that no known query has
    return find_pairs(query, docnos, places_among(known_qids, distinct), known_docnos)
