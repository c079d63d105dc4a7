"""The order in which queries are stored and written."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import Ints, Texts, take, to_numpy


def number_queries(qids: Texts) -> tuple[Texts, Ints]:
    """The distinct ids in output order (q2 before q10), and each row's place among them."""
    is_one_query = qids[1:].equals(qids[:-1])
    if is_one_query:
        return qids[:1], np.zeros(len(qids), np.int32)
    encoded = pc.dictionary_encode(qids)
    order = _natural_order(encoded.dictionary)
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return take(encoded.dictionary, order), places[to_numpy(encoded.indices)]


def _natural_order(ids: Texts) -> Ints:
    """Among ids that differ only in their final digits, the shorter has the smaller number."""
    keys = {"stem": pc.ascii_rtrim(ids, "0123456789"), "length": pc.binary_length(ids), "id": ids}
    ascending = [(key, "ascending") for key in keys]
    return to_numpy(pc.sort_indices(pa.RecordBatch.from_pydict(keys), ascending))
