"""Fused rankings as a file or as a frame."""

from collections.abc import Iterable
from functools import partial
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from orf_ir.arrays import TEXT, Texts, positions_within, take
from orf_ir.fusion.driver import fuse_runs
from orf_ir.fusion.method import Method
from orf_ir.trec.store import RunSet
from orf_ir.trec.writing import Ranked, check_tag, trec_lines

if TYPE_CHECKING:
    import pandas as pd


def write_fused(stream: IO[bytes], runs: RunSet, method: str | Method, depth: int | None, tag: str) -> None:
    for lines in fuse_runs(runs, method, depth, partial(trec_lines, tag=check_tag(tag))):
        stream.write(lines)


def fused_frame(runs: RunSet, method: str | Method, depth: int | None) -> "pd.DataFrame":
    return frame_of(fused_columns(runs, method, depth))


def fused_columns(runs: RunSet, method: str | Method, depth: int | None) -> dict[str, Any]:
    if batches := list(fuse_runs(runs, method, depth, ranked_columns)):
        return joined(batches)
    return ranked_columns(Ranked(pa.nulls(0, TEXT), np.zeros(0, np.int64), pa.nulls(0, TEXT), np.zeros(0), np.zeros(0)))


def ranked_columns(ranked: Ranked) -> dict[str, Any]:
    return {
        "qid": take(ranked.qids, ranked.query),
        "docno": ranked.docnos,
        "score": ranked.scores,
        "rank": positions_within(ranked.sizes),
        "raw_score": ranked.raw_scores,
    }


def joined(batches: Iterable[dict[str, Any]]) -> dict[str, Any]:
    first, *rest = batches
    join = {key: pa.concat_arrays if isinstance(column, pa.Array) else np.concatenate for key, column in first.items()}
    return {key: join[key]([batch[key] for batch in (first, *rest)]) for key in first} if rest else first


def frame_of(columns: dict[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    plain = {key: text_column(column) if isinstance(column, pa.Array) else column for key, column in columns.items()}
    return pd.DataFrame(plain, copy=False)


def text_column(texts: Texts) -> Any:
    """Strings of the type that this version of pandas uses by default."""
    import pandas as pd

    dtype = pd.api.types.pandas_dtype("str")
    return dtype.__from_arrow__(texts) if isinstance(dtype, pd.StringDtype) else texts.to_numpy(zero_copy_only=False)
