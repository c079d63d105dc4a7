"""Counting the terms of a stream of texts."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from orf_ir.arrays import Floats, Ints, offsets_of
from orf_ir.compiled import kernel
from orf_ir.index.analysis import Analysis, numbering
from orf_ir.io.documents import Document, Documents
from orf_ir.messages import InputError, progress

T = TypeVar("T")
# Some documents' docnos, and their counts as documents × terms.
Block: TypeAlias = tuple[list[str], sparse.csr_array]

# A batch ends at whichever of these limits it reaches first.
_DOCUMENTS_AT_ONCE = 4096
_CHARACTERS_AT_ONCE = 1 << 22
_COUNTS_AT_ONCE = 1 << 19

# Sums of multiples of this are exact, so they do not depend on the order of the documents.
_WEIGHT_STEP = 2.0**-24
_DROPPED = -1  # the term number of a stop word


@dataclass(frozen=True)
class Counted:
    """Documents on their way into an index.

    `terms` and `fields` are complete only when all the blocks have been read.
    """

    blocks: Iterable[Block]
    terms: Collection[str]  # in the order of the blocks' columns
    analysis: Analysis
    fields: dict[str, float] | None = None  # the weight of each field that was read
    misordered: list[str] | None = None  # as in `Statistics`


def count_matrix(counts: Floats | Ints, terms: Ints, offsets: Ints, width: int) -> sparse.csr_array:
    """A texts × terms matrix that shares its arrays with the caller."""
    if offsets[-1] < 2**31:
        # Otherwise SciPy would copy the term numbers into the offsets' wider type.
        offsets = offsets.astype(np.int32, copy=False)
    return sparse.csr_array((counts, terms, offsets), shape=(len(offsets) - 1, width))


def checked_matrix(counts: Floats, terms: Ints, offsets: Ints, width: int) -> sparse.csr_array:
    """A `count_matrix` of arrays that come from a file, and so may be damaged."""
    # SciPy's own check passes offsets that end in 0, and SciPy then crashes on them.
    if offsets[-1] != len(counts) or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("its offsets are out of order")
    return count_matrix(counts, terms, offsets, width)


def with_values(matrix: sparse.csr_array, values: Floats) -> sparse.csr_array:
    """A matrix with other values in the same cells."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def renumbered(counts: sparse.csr_array, new_numbers: Ints, width: int) -> sparse.csr_array:
    """The counts with each term in its new column, and each row's terms in rising order.

    The result takes over the values of `counts`, which must not be used afterwards.
    """
    result = count_matrix(counts.data, new_numbers[counts.indices], counts.indptr, width)
    result.sort_indices()
    return result


def lengths_of(offsets: Ints, counts: Floats) -> Floats:
    """The sum of each row of a sparse matrix, in float64."""
    sizes = np.diff(offsets)
    rows = np.arange(len(sizes)).repeat(sizes)
    return np.bincount(rows, counts, len(sizes)).astype(np.float64, copy=False)


class TermCounter:
    """Counts the terms of texts. `terms` numbers the terms in the order of their first use."""

    def __init__(self, analysis: Analysis) -> None:
        self.terms = numbering()
        self._analysis = analysis

    def count(self, texts: Sequence[str], weights: Sequence[float] = (1,)) -> sparse.csr_array:
        """Count some documents.

        Args:
            texts: the fields of the first document, then those of the second, and so on.
            weights: how much a word counts in each field.

        Returns:
            Documents × terms. The terms within a row are not sorted.
        """
        for place, text in enumerate(texts, 1):
            if not isinstance(text, str):
                raise InputError(f"text {place} is {text!r:.60}, not a string")
        words = self._analysis.words_of(texts)
        word_terms = self._analysis.cached_terms_of(words.distinct)
        term_of_word = [self.terms[term] if term else _DROPPED for term in word_terms]
        tokens = np.array(term_of_word, np.int32)[words.tokens]
        exact_weights = np.rint(np.asarray(weights) / _WEIGHT_STEP) * _WEIGHT_STEP
        counts, terms, offsets = _tally(tokens, words.offsets, exact_weights, len(self.terms))
        return count_matrix(counts, terms, offsets, len(self.terms))


@kernel
def _tally(
    tokens: Ints, text_offsets: Ints, weights: Floats, n_terms: int
) -> tuple[Floats, Ints, Ints]:
    """Sum the weights of each document's tokens by term, into the arrays of a sparse matrix."""
    n_fields = len(weights)
    n_documents = (len(text_offsets) - 1) // n_fields
    counts = np.zeros(len(tokens))
    terms = np.empty(len(tokens), np.int32)
    offsets = np.zeros(n_documents + 1, np.int64)
    latest_entry = np.full(n_terms, -1, np.int32)
    n_entries = 0
    for document in range(n_documents):
        for field in range(n_fields):
            text = document * n_fields + field
            for term in tokens[text_offsets[text] : text_offsets[text + 1]]:
                if term == _DROPPED:
                    continue
                if latest_entry[term] < offsets[document]:  # The term is new to this document.
                    latest_entry[term] = n_entries
                    terms[n_entries] = term
                    n_entries += 1
                counts[latest_entry[term]] += weights[field]
        offsets[document + 1] = n_entries
    return counts[:n_entries], terms[:n_entries], offsets


def count_documents(documents: Documents, analysis: Analysis) -> Counted:
    """Count documents as they stream by."""
    counter = TermCounter(analysis)

    def blocks() -> Iterator[Block]:
        stream = progress(documents, "indexing")
        for batch in _batches(stream, _characters, _CHARACTERS_AT_ONCE):
            docnos = [document.docno for document in batch]
            texts = [text for document in batch for text in document.texts]
            yield docnos, counter.count(texts, documents.weights)

    return Counted(blocks(), counter.terms, analysis, documents.fields, documents.misordered)


def count_bags(documents: Iterable[tuple[str, Mapping[str, int]]], analysis: Analysis) -> Counted:
    """Take documents that another engine has counted, each as its docno and {term: count}."""
    terms = numbering()

    def blocks() -> Iterator[Block]:
        stream = progress(documents, "copying")
        for batch in _batches(stream, lambda document: len(document[1]), _COUNTS_AT_ONCE):
            docnos = [docno for docno, _ in batch]
            bags = [bag for _, bag in batch]
            numbers = np.array([terms[term] for bag in bags for term in bag], np.int32)
            counts = np.array([times for bag in bags for times in bag.values()], np.float32)
            offsets = offsets_of(np.array([len(bag) for bag in bags]))
            yield docnos, count_matrix(counts, numbers, offsets, len(terms))

    return Counted(blocks(), terms, analysis)


def _characters(document: Document) -> int:
    return sum(map(len, document.texts))


def _batches(documents: Iterable[T], size_of: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    batch: list[T] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += size_of(document)
        if size >= limit or len(batch) == _DOCUMENTS_AT_ONCE:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch
