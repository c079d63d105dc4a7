"""The order in which queries are stored and written."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import Ints, Texts, take, to_numpy


def number_queries(qids: Texts) -> tuple[Texts, Ints]:
    """The distinct ids in output order (q2 before q10), and each row's place among them."""
    if qids[1:].equals(qids[:-1]):
        return qids[:1], np.zeros(len(qids), np.int32)
    encoded = pc.dictionary_encode(qids)
    distinct = encoded.dictionary
    keys = {
        "stem": pc.ascii_rtrim(distinct, "0123456789"),
        "length": pc.binary_length(distinct),
        "id": distinct,
    }
    order = to_numpy(
        pc.sort_indices(pa.RecordBatch.from_pydict(keys), [(key, "ascending") for key in keys])
    )
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return take(distinct, order), places[to_numpy(encoded.indices)]
