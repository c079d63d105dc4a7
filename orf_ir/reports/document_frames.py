"""What the two kinds of explanation share: labels for some documents, and frames as rows."""

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from orf_ir.arrays import Texts, to_texts
from orf_ir.io import mismatch
from orf_ir.io.qrels import Qrels
from orf_ir.messages import InputError


def labels_of(qrels: Qrels, qid: str, docnos: Texts) -> ExtensionArray:
    """The label of each of one query's documents. An unjudged document's is missing."""
    qids = to_texts([qid])
    if qrels.places_of(qids)[0] < 0:
        sides = mismatch.describe(qids, qrels.qids, "the qrels have")
        raise InputError(f"the qrels do not judge the query {qid!r}: {sides}")
    labels = qrels.labels_of(qids, np.zeros(len(docnos), np.int64), docnos)
    return pd.Series(labels).convert_dtypes().array


def records_of(frame: pd.DataFrame) -> list[dict[str, object]]:
    """The frame's rows, each starting with its index, with None for a missing value."""
    cells = frame.reset_index().astype(object)
    return cells.where(cells.notna(), None).to_dict("records")
