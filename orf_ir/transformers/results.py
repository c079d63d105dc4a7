"""What the transformers share in handling result frames."""

import numpy as np
import pandas as pd

from orf_ir.arrays import Floats, positions_within, to_numpy
from orf_ir.ordering import Key, rank_order, strictly_falling
from orf_ir.trec.rows import frame_ids

# Without a help_url, drawing a schematic downloads PyTerrier's documentation index.
HELP_URL = "https://pyterrier.readthedocs.io/en/latest/transformer.html"
RANKING_COLUMNS = ["score", "rank", "raw_score"]


def reranked(results: pd.DataFrame, values: Floats, *tie_breaks: Key) -> pd.DataFrame:
    """A copy in descending order of `values`, with new `score`, `rank` and `raw_score` columns."""
    query = to_numpy(frame_ids(results, "qid").dictionary_encode().indices)
    order = rank_order(query, [values, *tie_breaks], frame_ids(results, "docno"))
    return (
        results.take(order)
        .reset_index(drop=True)
        .assign(
            score=strictly_falling(query[order], values[order]),
            rank=positions_within(np.bincount(query)),
            raw_score=values[order],
        )
    )
