"""Which columns of the input and of the branches a joined result keeps, and their values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from orf_ir.arrays import Ints, Texts, find_pairs, places_among
from orf_ir.io.parsing.rows import column_names, column_of, frame_ids
from orf_ir.io.query_order import number_queries
from orf_ir.io.runs.frames import frame_of
from orf_ir.transformers.result_frames import RANKING_COLUMNS, taken

# A docid belongs to one index and features to one branch: passed on, they would mislead the next stage.
_BRANCH_ONLY = {"docid", "features"}


def _is_query_column(name: Any) -> bool:
    return name == "query" or str(name).startswith(("query_", "stashed_results_"))


def carried_columns(
    input_columns: Sequence[str], branch_columns: Sequence[Sequence[str]]
) -> list[str]:
    """The input's columns, and the document columns that branches add. A branch's rewritten query stays behind."""
    added = [name for names in branch_columns for name in names if not _is_query_column(name)]
    kept = dict.fromkeys([*input_columns, *(name for name in added if name not in _BRANCH_ONLY)])
    return [name for name in kept if name not in ("qid", "docno", *RANKING_COLUMNS)]


def rows_among(qids: Texts, docnos: Texts, known_qids: Texts, known_docnos: Texts) -> Ints:
    """For each (qid, docno), its first position among the known ones, or -1."""
    distinct = known_qids.unique()
    query = places_among(qids, distinct)
    return find_pairs(
        np.where(query < 0, len(distinct), query),
        docnos,
        places_among(known_qids, distinct),
        known_docnos,
    )


def with_carried(
    fused: dict[str, Any], inp: pd.DataFrame, results: Sequence[pd.DataFrame]
) -> pd.DataFrame:
    """The fused columns as a frame. A carried one comes from the input, or else the first branch that has the row."""
    ids = {name: fused[name] for name in ("qid", "docno")}
    frames, found, columns = [inp, *results], dict[int, Ints](), {}
    own = inp.columns.tolist()
    qids, query = number_queries(ids["qid"])
    asked = frame_ids(inp, "qid")
    by_query = query if qids.equals(asked) else places_among(qids, asked)[query]
    for name in carried_columns(own, list(map(column_names, results))):
        if name in own and ("docno" not in own or _is_query_column(name)):
            columns[name] = taken(column_of(inp, name), by_query)
            continue
        rows, parts = np.full(len(by_query), -1), list[pd.Series]()
        for place, frame in enumerate(frames[:1] if name in _BRANCH_ONLY else frames):
            if name in frame.columns and len(frame) and (rows < 0).any():
                if place not in found:
                    found[place] = rows_among(
                        ids["qid"], ids["docno"], frame_ids(frame, "qid"), frame_ids(frame, "docno")
                    )
                usable = (
                    (rows < 0) & (found[place] >= 0) & frame[name].notna().to_numpy()[found[place]]
                )
                rows[usable] = found[place][usable] + sum(map(len, parts))
                parts.append(frame[name])
        columns[name] = taken(pd.concat(parts) if parts else pd.Series([], dtype=object), rows)
    return frame_of(ids | columns | fused)
