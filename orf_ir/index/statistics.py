"""What a term index knows: how often each term occurs in each document, and in the collection."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from orf_ir.arrays import Floats, Ints, Texts, offsets_of, take, to_texts
from orf_ir.index.analysis import ANALYSES, Analysis, Snowball, Tokeniser
from orf_ir.index.counting import TermCounter, renumbered
from orf_ir.index.lexicon import Lexicon
from orf_ir.index.postings import Postings, invert
from orf_ir.information.units import bits
from orf_ir.io import mismatch
from orf_ir.messages import InputError
from orf_ir.threads import cached

_TABLES_KEPT = 3


def term_information(
    document_frequency: Ints, collection_frequency: Floats, n_documents: int, burstiness: float
) -> Floats:
    """Each term's full information: its idf, raised if its documents tend to repeat it."""
    mean_count = collection_frequency / document_frequency
    return bits(document_frequency, n_documents) * mean_count**burstiness


def half_counts(lengths: Floats, mean_length: float, length_scale: float) -> Floats:
    """For each document, the count at which it has half of a term's full information."""
    return 1 / np.log2(1 + length_scale * mean_length / np.maximum(lengths, 1))


class _RecentTables:
    """The tables of a parameter's last few values. A grid search would otherwise fill memory."""

    def __init__(self) -> None:
        self._tables: dict[float, Floats] = {}

    def get(self, value: float, compute: Callable[[], Floats]) -> Floats:
        table = self._tables.get(value)
        if table is None:
            table = compute()
            # The dict is replaced and never changed, so threads can share it without a lock.
            tables = [*self._tables.items(), (value, table)]
            self._tables = dict(tables[-_TABLES_KEPT:])
        return table


@dataclass(frozen=True, eq=False)
class Statistics:
    """The contents of a term index.

    Attributes:
        kind, settings: the class of the index's analysis, and its keywords.
        fields: the weight of each indexed field, or None if the index does not record them.
        docnos, terms: the names of the rows and of the columns of `counts`.
        counts: documents × terms, with each row's terms in rising order.
        lengths: the sum of each document's counts.
        document_frequency: for each term, the number of documents that hold it.
        collection_frequency: for each term, the sum of its counts.
        stored_postings: the inverted lists, if they are on disk.
        tokeniser: the user's own tokeniser, if the index was built with one.
        misordered: two files that were indexed out of the order of their numbers, as docs11 and
            docs2 are after a glob. Nobody can then say which order a matrix of vectors follows.
    """

    kind: str
    settings: dict[str, object]
    fields: dict[str, float] | None
    docnos: Lexicon
    terms: Lexicon
    counts: sparse.csr_array
    lengths: Floats
    document_frequency: Ints
    collection_frequency: Floats
    stored_postings: Postings | None = None
    tokeniser: Tokeniser | None = None
    misordered: list[str] | None = None
    _information_tables: _RecentTables = field(default_factory=_RecentTables, init=False)
    _half_count_tables: _RecentTables = field(default_factory=_RecentTables, init=False)

    @cached_property
    def analysis(self) -> Analysis:
        """It is made on first use, since another engine's analysis needs that engine."""
        if self.kind not in ANALYSES:
            raise InputError(
                f"this index analyses text with {self.kind}; open it as an orf_ir.TermIndex"
            )
        analysis = ANALYSES[self.kind](**self.settings)
        if self.tokeniser is not None and isinstance(analysis, Snowball):
            return analysis.with_tokeniser(self.tokeniser)
        return analysis

    @cached
    def idf(self) -> Floats:
        """Each term's inverse document frequency, in bits."""
        return bits(self.document_frequency, len(self.docnos))

    @cached
    def mean_length(self) -> float:
        return float(self.lengths.mean())

    @cached_property
    def postings(self) -> Postings:
        """The inverted lists. An index in memory makes them on first use."""
        if self.stored_postings is not None:
            return self.stored_postings
        starts = offsets_of(self.document_frequency)
        documents, counts = invert([self.counts], starts, range(len(self.terms)))
        return Postings(starts, documents, counts)

    def information(self, burstiness: float) -> Floats:
        """The `term_information` of the index's terms."""

        def compute() -> Floats:
            return term_information(
                self.document_frequency, self.collection_frequency, len(self.docnos), burstiness
            )

        return self._information_tables.get(burstiness, compute)

    def half_counts(self, length_scale: float, lengths: Floats | None = None) -> Floats:
        """The `half_counts` of documents of the given lengths, or of all the indexed ones."""
        if lengths is not None:
            return half_counts(lengths, self.mean_length, length_scale)
        return self._half_count_tables.get(
            length_scale, lambda: half_counts(self.lengths, self.mean_length, length_scale)
        )

    def rows_of(self, docnos: Texts) -> Ints:
        """The row of each docno. A docno that the index lacks is an error."""
        rows = self.docnos.find(docnos)
        if (rows < 0).any():
            unknown = take(docnos, np.flatnonzero(rows < 0)).unique()
            sides = mismatch.describe(self.docnos.texts, unknown, "the results have")
            raise InputError(
                f"the index lacks {len(unknown):,} of the docnos, such as {unknown[0].as_py()!r}:"
                f" {sides}. Index the same collection, or give the results a text column"
            )
        return rows

    def count(self, texts: Iterable[str], weights: Sequence[float] = (1,)) -> sparse.csr_array:
        """Count texts as `TermCounter.count` does, into the columns that `columns_of` gives."""
        if isinstance(texts, str):
            raise InputError(f"expected a list of texts, not the one string {texts!r:.60}")
        counter = TermCounter(self.analysis)
        counts = counter.count(list(texts), weights)
        columns, width = self.columns_of(list(counter.terms))
        return renumbered(counts, columns, width)

    def columns_of(self, terms: list[str]) -> tuple[Ints, int]:
        """The columns of some distinct terms, and the number of columns in all.

        Terms that the index lacks follow its own in sorted order, so that batching changes no sum.
        """
        columns = self.terms.find(to_texts(terms))
        unknown = np.flatnonzero(columns < 0).tolist()
        unknown.sort(key=terms.__getitem__)
        width = len(self.terms) + len(unknown)
        columns[unknown] = np.arange(len(self.terms), width)
        return columns.astype(np.int32), width

    def occurrences(self, phrases: Iterable[str]) -> Ints:
        """For each phrase, the number of documents that hold all of its terms."""
        counts = self.count(phrases)
        phrase_terms = [counts.indices[start:end] for start, end in pairwise(counts.indptr)]
        return np.array([self._documents_with_all(terms) for terms in phrase_terms], np.int64)

    def _documents_with_all(self, terms: Ints) -> int:
        if not len(terms):
            return len(self.docnos)
        if terms.max() >= len(self.terms):
            return 0
        shortest_first = sorted(map(self.postings.documents_of, terms), key=len)
        common = shortest_first[0]
        for documents in shortest_first[1:]:
            common = np.intersect1d(common, documents, assume_unique=True)
        return len(common)
