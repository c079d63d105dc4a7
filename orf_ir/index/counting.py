"""Counting the terms of a stream of texts."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from orf_ir.arrays import Floats, Ints, offsets_of
from orf_ir.index.analysis import Analysis
from orf_ir.io.documents import document_records, usual_fields
from orf_ir.messages import InputError, progress
from orf_ir.parameters import number

T = TypeVar("T")
Fields: TypeAlias = str | Sequence[str] | Mapping[str, float]

_TEXTS_AT_ONCE = 4096


@dataclass(frozen=True)
class Counted:
    """Documents on their way into an index. `terms` is complete once the blocks have been read."""

    blocks: Iterable[tuple[list[Any], sparse.csr_array]]  # docnos, and their documents × terms
    terms: Collection[str]
    analysis: Analysis
    fields: dict[str, float] | None = None


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch


def count_matrix(counts: Any, terms: Ints, offsets: Ints, width: int) -> sparse.csr_array:
    """Texts × terms. Left alone, SciPy would copy the term numbers into the offsets' wider type."""
    if offsets[-1] < 2**31:
        offsets = offsets.astype(np.int32, copy=False)
    return sparse.csr_array((counts, terms, offsets), shape=(len(offsets) - 1, width))


def with_values(matrix: sparse.csr_array, values: Floats) -> sparse.csr_array:
    """Other values in the same cells."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


class TermCounter:
    """Numbers terms in order of first use."""

    def __init__(self, analysis: Analysis) -> None:
        self.terms: dict[str, int] = defaultdict(count().__next__)
        self._analysis, self._split = analysis, analysis.splitter()
        self._words: dict[str, int] = defaultdict(count().__next__)
        self._term_of_word = array("i")

    def count(self, texts: Sequence[str], weights: Sequence[float] = (1,)) -> sparse.csr_array:
        """Documents × terms. Each document is as many consecutive texts as there are weights."""
        words: list[int] = []
        ends = [0]
        for text in texts:
            if not isinstance(text, str):
                raise InputError(f"text {len(ends)} is {text!r:.60}, not a string")
            words += map(self._words.__getitem__, self._split(text))
            ends.append(len(words))
        new_words = list(islice(reversed(self._words), len(self._words) - len(self._term_of_word)))[
            ::-1
        ]
        self._term_of_word.extend(
            [self.terms[term] if term else -1 for term in self._analysis.terms_of(new_words)]
        )
        tokens = np.asarray(self._term_of_word)[np.fromiter(words, np.int32, len(words))]
        kept = tokens >= 0
        offsets = offsets_of(kept.view(np.uint8))[ends]
        values = np.tile(np.array(weights, np.float64), len(texts) // len(weights)).repeat(
            np.diff(offsets)
        )
        block = count_matrix(values, tokens[kept], offsets[:: len(weights)].copy(), len(self.terms))
        block.sum_duplicates()
        return block


def field_weights(fields: Fields) -> dict[str, float]:
    named = (
        fields
        if isinstance(fields, Mapping)
        else dict.fromkeys([fields] if isinstance(fields, str) else fields, 1)
    )
    if not named:
        raise InputError("fields must name at least one field")
    return {
        name: number(weight, f"the weight of {name!r}", 0.001, 1000)
        for name, weight in named.items()
    }


def count_documents(documents: Any, fields: Fields | None, analysis: Analysis) -> Counted:
    """By default the field is "text"; in a file it is the title and the text, under their usual names."""
    records, from_files = document_records(documents)
    start = list(islice(records, 1))
    if fields is None:
        fields = usual_fields(start[0]) if from_files and start else "text"
    weights, counter = field_weights(fields), TermCounter(analysis)

    def blocks() -> Iterator[tuple[list[Any], sparse.csr_array]]:
        for part, batch in enumerate(
            batches(progress(chain(start, records), "indexing"), _TEXTS_AT_ONCE)
        ):
            try:
                docnos, texts = (
                    [one["docno"] for one in batch],
                    [one[name] for one in batch for name in weights],
                )
                if set(map(type, texts)) != {str}:
                    raise TypeError
            except (
                KeyError,
                IndexError,
                TypeError,
            ):  # some text is missing, or a record is at fault
                numbered = enumerate(batch, part * _TEXTS_AT_ONCE + 1)
                texts = [
                    text for place, record in numbered for text in _texts(place, record, weights)
                ]
                docnos = [record["docno"] for record in batch]
            yield docnos, counter.count(texts, list(weights.values()))

    return Counted(blocks(), counter.terms, analysis, weights)


def _texts(place: int, record: Any, fields: Collection[str]) -> list[str]:
    """One field of several, such as a title, may be missing."""
    if (
        not isinstance(record, Mapping)
        or "docno" not in record
        or (place == 1 and not record.keys() >= set(fields))
    ):
        raise InputError(
            f"document {place} must be a dict with keys {['docno', *fields]}: {record!r:.80}"
        )
    texts = [record.get(name) for name in fields]
    missing = [text is None or (isinstance(text, float) and text != text) for text in texts]
    if all(missing) or not all(
        absent or isinstance(text, str) for text, absent in zip(texts, missing, strict=True)
    ):
        raise InputError(
            f"document {record['docno']!r} has {texts!r:.60} in {list(fields)}; write '' for no text"
        )
    return ["" if absent else str(text) for text, absent in zip(texts, missing, strict=True)]


def count_bags(documents: Iterable[tuple[str, Mapping[str, int]]], analysis: Analysis) -> Counted:
    """For documents that another engine has already counted."""
    terms: dict[str, int] = defaultdict(count().__next__)

    def blocks() -> Iterator[tuple[list[Any], sparse.csr_array]]:
        for batch in batches(progress(documents, "copying"), _TEXTS_AT_ONCE):
            numbers = np.array([terms[term] for _, bag in batch for term in bag], np.int32)
            counts = np.array([times for _, bag in batch for times in bag.values()], np.float32)
            block = count_matrix(
                counts, numbers, offsets_of(np.array([len(bag) for _, bag in batch])), len(terms)
            )
            yield [docno for docno, _ in batch], block

    return Counted(blocks(), terms, analysis)
