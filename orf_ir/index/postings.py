"""Inverted lists: for each term, the documents that hold it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from orf_ir.arrays import Floats, Ints
from orf_ir.compiled import kernel


class Postings(NamedTuple):
    """For each term, its documents in rising order and its count in each."""

    starts: Ints  # where each term's postings start, and where the last one's end
    documents: Ints
    counts: Floats

    def documents_of(self, term: int) -> Ints:
        return self.documents[self.starts[term] : self.starts[term + 1]]


def invert(blocks: Iterable[sparse.csr_array], starts: Ints, terms: range) -> tuple[Ints, Floats]:
    """Make the postings of some terms.

    Args:
        blocks: the counts of all the documents, in consecutive blocks of rows.
        starts: where the postings of each term of the index start.
        terms: the terms to invert.

    Returns:
        The documents and the counts of those terms' postings.
    """
    next_free = starts[terms.start : terms.stop] - starts[terms.start]
    size = starts[terms.stop] - starts[terms.start]
    documents = np.empty(size, np.int32)
    counts = np.empty(size, np.float32)
    first_document = 0
    for block in blocks:
        offsets = block.indptr.astype(np.int64)
        rows = (offsets, block.indices, block.data)
        _append_postings(*rows, first_document, terms.start, next_free, documents, counts)
        first_document += block.shape[0]
    return documents, counts


@kernel
def _append_postings(
    offsets: Ints,
    terms: Ints,
    values: Floats,
    first_document: int,
    first_term: int,
    next_free: Ints,
    documents: Ints,
    counts: Floats,
) -> None:
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            term = terms[entry] - first_term
            if 0 <= term < len(next_free):
                documents[next_free[term]] = first_document + row
                counts[next_free[term]] = values[entry]
                next_free[term] += 1
