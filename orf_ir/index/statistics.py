"""What an index knows: how often each term occurs in each document, and in all."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from orf_ir.arrays import Floats, Ints, Texts, offsets_of, take, to_texts
from orf_ir.compiled import kernel
from orf_ir.index.analysis import ANALYSES, Analysis, Snowball, Tokeniser
from orf_ir.index.counting import TermCounter, count_matrix
from orf_ir.index.lexicon import Lexicon
from orf_ir.information.units import bits
from orf_ir.io import mismatch
from orf_ir.messages import InputError


class Postings(NamedTuple):
    """For each term, its documents in rising order."""

    starts: Ints
    documents: Ints
    counts: Floats


@dataclass(frozen=True, eq=False)
class Statistics:
    kind: str  # of analysis
    settings: dict[str, Any]
    fields: dict[str, float] | None  # None where the index does not record them
    docnos: Lexicon
    terms: Lexicon
    counts: sparse.csr_array  # documents × terms
    lengths: Floats
    document_frequency: Ints
    collection_frequency: Floats
    stored_postings: Postings | None = None
    tokeniser: Tokeniser | None = None
    _tables: dict[tuple[str, float], Floats] = field(default_factory=dict)

    @cached_property
    def analysis(self) -> Analysis:
        """Made on first use: feedback needs none, and another engine's needs that engine."""
        if self.kind not in ANALYSES:
            raise InputError(
                f"this index analyses text with {self.kind}; open it as an orf_ir.TermIndex"
            )
        analysis = ANALYSES[self.kind](**self.settings)
        return (
            analysis.with_tokeniser(self.tokeniser)
            if self.tokeniser and isinstance(analysis, Snowball)
            else analysis
        )

    @cached_property
    def idf(self) -> Floats:
        return bits(self.document_frequency, len(self.docnos))

    @cached_property
    def mean_length(self) -> float:
        return float(self.lengths.mean())

    def information(self, burstiness: float) -> Floats:
        """What each term brings to a document that holds it fully: more if such documents tend to repeat it."""
        if (key := ("information", burstiness)) not in self._tables:
            self._tables[key] = (
                self.idf * (self.collection_frequency / self.document_frequency) ** burstiness
            )
        return self._tables[key]

    def half_counts(self, length_scale: float, lengths: Floats | None = None) -> Floats:
        """For each document, the count at which it holds a term by half. By default, for the indexed ones."""
        if lengths is not None:
            return 1 / np.log2(1 + length_scale * self.mean_length / np.maximum(lengths, 1))
        if (key := ("half", length_scale)) not in self._tables:
            self._tables[key] = self.half_counts(length_scale, self.lengths)
        return self._tables[key]

    @cached_property
    def postings(self) -> Postings:
        if self.stored_postings is not None:
            return self.stored_postings
        counts, starts = self.counts, offsets_of(self.document_frequency)
        return Postings(
            starts,
            *inverted(
                [(counts.indptr, counts.indices, counts.data)], starts, range(len(self.terms))
            ),
        )

    def rows_of(self, docnos: Texts) -> Ints:
        rows = self.docnos.find(docnos)
        if (rows < 0).any():
            unknown = take(docnos, np.flatnonzero(rows < 0)).unique()
            raise InputError(
                f"the index lacks {len(unknown):,} of the docnos, such as {unknown[0].as_py()!r}: "
                f"{mismatch.describe(self.docnos.texts, unknown, 'the results have')}."
                " Index the same collection, or give the results a text column"
            )
        return rows

    def count(self, texts: Iterable[str], weights: Sequence[float] = (1,)) -> sparse.csr_array:
        """Texts × terms; `weights` is as for `TermCounter.count`."""
        if isinstance(texts, str):
            raise InputError(f"expected a list of texts, not the one string {texts!r:.60}")
        counter = TermCounter(self.analysis)
        counts = counter.count(list(texts), weights)
        columns, width = self.columns_of(list(counter.terms))
        counts = count_matrix(counts.data, columns[counts.indices], counts.indptr, width)
        counts.sort_indices()
        return counts

    def columns_of(self, terms: list[str]) -> tuple[Ints, int]:
        """Distinct terms' numbers, and how many numbers there are.

        Terms that the index lacks follow its own, sorted, so that batching changes no sum.
        """
        columns = self.terms.find(to_texts(terms))
        unknown = sorted(np.flatnonzero(columns < 0).tolist(), key=terms.__getitem__)
        width = len(self.terms) + len(unknown)
        columns[unknown] = np.arange(len(self.terms), width)
        return columns.astype(np.int32), width

    def occurrences(self, phrases: Iterable[str]) -> Ints:
        """For each phrase, the number of documents that hold all of its terms."""
        counts = self.count(phrases)
        return np.array(
            [self._holding(terms) for terms in np.split(counts.indices, counts.indptr[1:])[:-1]],
            np.int64,
        )

    def _holding(self, terms: Ints) -> int:
        if not len(terms):
            return len(self.docnos)
        if terms.max() >= len(self.terms):
            return 0
        starts, documents, _ = self.postings
        lists = sorted((documents[starts[term] : starts[term + 1]] for term in terms), key=len)
        return len(
            reduce(lambda held, other: np.intersect1d(held, other, assume_unique=True), lists)
        )


def inverted(
    blocks: Iterable[tuple[Ints, Ints, Floats]], starts: Ints, terms: range
) -> tuple[Ints, Floats]:
    """The postings of some terms, from consecutive blocks of documents as (offsets, term numbers, counts)."""
    next_free = starts[terms.start : terms.stop] - starts[terms.start]
    size = starts[terms.stop] - starts[terms.start]
    documents, counts, first = np.empty(size, np.int32), np.empty(size, np.float32), 0
    for offsets, numbers, values in blocks:
        _deal(
            offsets.astype(np.int64),
            numbers,
            values,
            first,
            terms.start,
            next_free,
            documents,
            counts,
        )
        first += len(offsets) - 1
    return documents, counts


@kernel
def _deal(
    offsets: Ints,
    terms: Ints,
    values: Floats,
    first: int,
    low: int,
    next_free: Ints,
    documents: Ints,
    counts: Floats,
) -> None:
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            term = terms[entry] - low
            if 0 <= term < len(next_free):
                documents[next_free[term]], counts[next_free[term]] = first + row, values[entry]
                next_free[term] += 1
