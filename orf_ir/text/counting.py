"""Counting the terms of a stream of texts."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count, islice
from typing import TypeVar

import numpy as np
from scipy import sparse

from orf_ir.arrays import Floats, Ints, offsets_of
from orf_ir.messages import InputError
from orf_ir.text.analysis import Analysis

T = TypeVar("T")

_TEXTS_AT_ONCE = 4096


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch


def count_matrix(counts: Ints, terms: Ints, offsets: Ints, width: int) -> sparse.csr_array:
    """Texts × terms. Left alone, SciPy would copy the term numbers into the offsets' wider type."""
    if offsets[-1] < 2**31:
        offsets = offsets.astype(np.int32, copy=False)
    return sparse.csr_array((counts, terms, offsets), shape=(len(offsets) - 1, width))


def count_texts(texts: Iterable[str], analysis: Analysis) -> tuple[sparse.csr_array, list[str]]:
    """A matrix of texts × terms, and the terms in order of first use. No more than a batch of texts is held."""
    split = analysis.splitter()
    word_numbers: dict[str, int] = defaultdict(count().__next__)
    term_numbers: dict[str, int] = defaultdict(count().__next__)
    term_of_word, sizes, terms, counts = array("i"), array("q"), array("i"), array("i")
    for batch in batches(texts, _TEXTS_AT_ONCE):
        words: list[int] = []
        ends = [0]
        for text in batch:
            if not isinstance(text, str):
                raise InputError(f"text {len(sizes) + len(ends)} is {text!r:.60}, not a string")
            words += map(word_numbers.__getitem__, split(text))
            ends.append(len(words))
        new_words = list(islice(reversed(word_numbers), len(word_numbers) - len(term_of_word)))[::-1]
        term_of_word.extend([term_numbers[term] if term else -1 for term in analysis.terms_of(new_words)])
        tokens = np.asarray(term_of_word)[np.fromiter(words, np.int32, len(words))]
        kept = tokens >= 0
        block = count_matrix(
            np.ones(kept.sum(), np.int32), tokens[kept], offsets_of(kept.view(np.uint8))[ends], len(term_numbers)
        )
        block.sum_duplicates()
        sizes.frombytes(np.diff(block.indptr).astype(np.int64).tobytes())
        terms.frombytes(block.indices.astype(np.int32).tobytes())
        counts.frombytes(block.data.tobytes())
    offsets = offsets_of(np.asarray(sizes))
    return count_matrix(np.asarray(counts), np.asarray(terms), offsets, len(term_numbers)), list(term_numbers)


def stack_bags(bags: Iterable[Mapping[str, int]]) -> tuple[sparse.csr_array, list[str]]:
    """As `count_texts`, for texts that another engine has already counted."""
    term_numbers: dict[str, int] = defaultdict(count().__next__)
    offsets, terms, counts = array("q", [0]), array("i"), array("i")
    for bag in bags:
        terms.extend(map(term_numbers.__getitem__, bag))
        counts.extend(bag.values())
        offsets.append(len(terms))
    matrix = count_matrix(np.asarray(counts), np.asarray(terms), np.asarray(offsets), len(term_numbers))
    matrix.sort_indices()
    return matrix, list(term_numbers)


def with_values(matrix: sparse.csr_array, values: Floats) -> sparse.csr_array:
    """Other values in the same cells."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)
