"""Opening a term index of version 1, which is one Arrow file.

That version has no checksums, so the file's parts are checked against each other. Damage raises a
`ValueError`.
"""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import Ints, Texts, take, to_numpy
from orf_ir.index.counting import checked_matrix
from orf_ir.index.lexicon import Lexicon
from orf_ir.index.statistics import Statistics

VERSION_1_FILE = "statistics.arrow"


def open_version_1(folder: Path) -> Statistics:
    batch = pa.ipc.open_file(pa.memory_map(str(folder / VERSION_1_FILE))).get_batch(0)
    batch.validate()

    def numbers(name: str) -> np.ndarray:
        return to_numpy(batch[name].values)

    docnos = _checked_lexicon(batch["docnos"].values, numbers("docno_order"))
    terms = _checked_lexicon(batch["terms"].values, numbers("term_order"))
    counts = checked_matrix(
        numbers("counts"), numbers("term_numbers"), numbers("offsets"), len(terms)
    )
    counts.check_format(full_check=True)
    document_frequency = np.bincount(counts.indices, minlength=len(terms))
    collection_frequency = counts.sum(axis=0, dtype=np.float64)
    if (
        counts.shape[0] != len(docnos)
        or document_frequency.min() < 1
        or not np.array_equal(document_frequency, numbers("document_frequency"))
        or not np.array_equal(collection_frequency, numbers("collection_frequency"))
    ):
        raise ValueError("its counts do not match its totals")
    return Statistics(
        kind=batch.schema.metadata[b"kind"].decode(),
        settings=json.loads(batch.schema.metadata[b"analysis"].decode()),
        fields=None,
        docnos=docnos,
        terms=terms,
        counts=counts,
        lengths=counts.sum(axis=1, dtype=np.float64),
        document_frequency=document_frequency,
        collection_frequency=collection_frequency,
    )


def _checked_lexicon(texts: Texts, order: Ints) -> Lexicon:
    texts.validate(full=True)
    in_order = take(texts, order)
    is_rising = to_numpy(pc.less(in_order[:-1], in_order[1:])).all()
    has_zeroed_bytes = to_numpy(pc.match_substring(texts, "\0\0")).any()
    if len(order) != len(texts) or not is_rising or has_zeroed_bytes:
        raise ValueError("its docnos or terms are out of order")
    return Lexicon(texts, order)
