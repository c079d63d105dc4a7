"""Turning another engine's inverted lists into a matrix of documents × terms."""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from orf_ir.index.counting import count_matrix


class InvertedList(NamedTuple):
    """A term, the numbers of the documents that hold it, and its count in each."""

    term: str
    documents: list[int]
    counts: list[int]


def counts_by_document(
    inverted_lists: Iterable[InvertedList], n_documents: int
) -> tuple[sparse.csr_array, list[str]]:
    """The counts as documents × terms, and the term of each column."""
    terms = []
    starts = array("q", [0])
    documents = array("i")
    counts = array("i")
    for inverted_list in inverted_lists:
        terms.append(inverted_list.term)
        documents.extend(inverted_list.documents)
        counts.extend(inverted_list.counts)
        starts.append(len(documents))
    by_term = count_matrix(
        np.asarray(counts), np.asarray(documents), np.asarray(starts), n_documents
    )
    return by_term.T.tocsr(), terms
