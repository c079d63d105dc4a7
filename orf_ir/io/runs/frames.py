"""Rankings and qrels as DataFrames."""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from orf_ir.arrays import NO_TEXTS, Texts, positions_within, take
from orf_ir.io.qrels import Qrels
from orf_ir.ordering import Ranked

# Texts are Arrow arrays, and numbers are NumPy arrays.
FrameColumns: TypeAlias = dict[str, pa.Array | np.ndarray]


def ranked_columns(ranked: Ranked) -> FrameColumns:
    return {
        "qid": take(ranked.qids, ranked.query),
        "docno": ranked.docnos,
        "score": ranked.scores,
        "rank": positions_within(ranked.sizes),
        "raw_score": ranked.raw_scores,
    }


def joined(batches: Iterable[FrameColumns]) -> FrameColumns:
    """The batches' columns end to end. With no batch, they are those of an empty ranking."""
    parts = list(batches)
    if not parts:
        return ranked_columns(Ranked(NO_TEXTS, np.zeros(0, np.int64), NO_TEXTS, np.zeros(0)))
    if len(parts) == 1:
        return parts[0]
    columns = {}
    for name, first in parts[0].items():
        concatenate = pa.concat_arrays if isinstance(first, pa.Array) else np.concatenate
        columns[name] = concatenate([part[name] for part in parts])
    return columns


def frame_of(columns: Mapping[str, pa.Array | np.ndarray]) -> pd.DataFrame:
    """A DataFrame of columns that include "qid", without copying them."""
    # pandas takes as long to make an index of the names as to make the rest of a small frame.
    # So the columns go in by number, and get their names from an index that was made before.
    by_number = {
        number: text_column(column) if isinstance(column, pa.Array) else column
        for number, column in enumerate(columns.values())
    }
    frame = pd.DataFrame(by_number, pd.RangeIndex(len(columns["qid"])), copy=False)
    frame.columns = _index_of(*columns).copy(deep=True)
    return frame


@lru_cache(64, typed=True)
def _index_of(*names: str) -> pd.Index:
    return pd.Index(names)


def text_column(texts: Texts) -> pd.api.extensions.ExtensionArray | np.ndarray:
    """Strings of the type that this version of pandas uses by default."""
    dtype = _default_text_type()
    if isinstance(dtype, pd.StringDtype):
        return dtype.__from_arrow__(texts)
    return texts.to_numpy(zero_copy_only=False)


@cache
def _default_text_type() -> object:
    return pd.api.types.pandas_dtype("str")


def qrels_frame(qrels: Qrels) -> pd.DataFrame:
    """A row for each judged document, or for each of its subtopics if the qrels have those."""
    rows = qrels.by_subtopic
    labels = qrels.labels if rows is None else rows.numbers["label"]
    column = labels.astype(np.int64) if (labels % 1 == 0).all() else labels
    if rows is None:
        qids = take(qrels.qids, qrels.query)
        return frame_of({"qid": qids, "docno": qrels.docnos, "label": column})
    return frame_of(
        {"qid": rows.qids, "docno": rows.docnos, "label": column, "iteration": rows.subtopics}
    )
