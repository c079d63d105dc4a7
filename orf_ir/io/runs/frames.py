"""Rankings and qrels as DataFrames."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from orf_ir.arrays import NO_TEXTS, Texts, positions_within, take
from orf_ir.io.qrels import Qrels
from orf_ir.ordering import Ranked


def ranked_columns(ranked: Ranked) -> dict[str, Any]:
    return {
        "qid": take(ranked.qids, ranked.query),
        "docno": ranked.docnos,
        "score": ranked.scores,
        "rank": positions_within(ranked.sizes),
        "raw_score": ranked.raw_scores,
    }


def joined(batches: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """The batches' columns end to end; with no batch, those of an empty ranking."""
    first, *rest = list(batches) or [
        ranked_columns(Ranked(NO_TEXTS, np.zeros(0, np.int64), NO_TEXTS, np.zeros(0)))
    ]
    join = {
        key: pa.concat_arrays if isinstance(column, pa.Array) else np.concatenate
        for key, column in first.items()
    }
    return (
        {key: join[key]([batch[key] for batch in (first, *rest)]) for key in first}
        if rest
        else first
    )


def frame_of(columns: dict[str, Any]) -> pd.DataFrame:
    plain = {
        key: text_column(column) if isinstance(column, pa.Array) else column
        for key, column in columns.items()
    }
    return pd.DataFrame(plain, pd.RangeIndex(len(plain["qid"])), copy=False)


@cache
def _text_type() -> Any:
    return pd.api.types.pandas_dtype("str")


def text_column(texts: Texts) -> Any:
    """Strings of the type that this version of pandas uses by default."""
    dtype = _text_type()
    return (
        dtype.__from_arrow__(texts)
        if isinstance(dtype, pd.StringDtype)
        else texts.to_numpy(zero_copy_only=False)
    )


def qrels_frame(qrels: Qrels) -> pd.DataFrame:
    columns = {"qid": take(qrels.qids, qrels.query), "docno": qrels.docnos, "label": qrels.labels}
    if (rows := qrels.by_subtopic) is not None:
        columns = {
            "qid": rows.qids,
            "docno": rows.docnos,
            **rows.numbers,
            "iteration": rows.subtopics,
        }
    labels = columns["label"]
    return frame_of(
        columns | {"label": labels.astype(np.int64) if (labels % 1 == 0).all() else labels}
    )
