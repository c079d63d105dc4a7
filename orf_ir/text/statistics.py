"""What an index knows: how often each term occurs in each document, and in all."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy import sparse

from orf_ir.arrays import Floats, Ints, Texts, take, to_numpy, to_texts
from orf_ir.information.units import bits
from orf_ir.messages import InputError, progress
from orf_ir.text.analysis import Analysis
from orf_ir.text.counting import count_matrix, count_texts
from orf_ir.text.lexicon import Lexicon
from orf_ir.trec.rows import as_ids


@dataclass(frozen=True, eq=False)
class Statistics:
    analysis: Analysis
    docnos: Lexicon
    terms: Lexicon
    counts: sparse.csr_array  # documents × terms
    document_frequency: Ints
    collection_frequency: Ints

    @classmethod
    def from_counts(cls, docnos: list[str], counts: Any, terms: list[str], analysis: Analysis) -> "Statistics":
        if not docnos:
            raise InputError("there are no documents to index; a generator can be read only once")
        if not terms:
            raise InputError("no document holds any term: all are empty, or made of stop words")
        ids = Lexicon.of(as_ids(docnos, "docno"))
        in_order = take(ids.texts, ids.order)
        if len(in_order.unique()) < len(ids):
            tally = in_order.value_counts()
            repeated = tally.field("values")[np.argmax(to_numpy(tally.field("counts")))]
            raise InputError(f"docno {repeated.as_py()!r} belongs to more than one document")
        in_documents = np.bincount(counts.indices, minlength=len(terms))
        in_all = np.asarray(counts.sum(axis=0, dtype=np.int64))
        return cls(analysis, ids, Lexicon.of(to_texts(terms)), counts, in_documents, in_all)

    @classmethod
    def from_documents(
        cls, documents: Iterable[Mapping[str, Any]], fields: list[str], analysis: Analysis
    ) -> "Statistics":
        docnos: list[str] = []

        def texts() -> Iterator[str]:
            for document in progress(documents, "Indexing"):
                try:
                    docno, parts = document["docno"], [document[name] for name in fields]
                except (KeyError, TypeError, IndexError):
                    raise InputError(
                        f"document {len(docnos) + 1} must be a dict with keys {['docno', *fields]}: {document!r:.80}"
                    ) from None
                docnos.append(docno)
                try:
                    yield " ".join(parts)
                except TypeError:
                    raise InputError(
                        f"document {docno!r} has {parts!r:.60} in {fields}; write '' for no text"
                    ) from None

        counts, terms = count_texts(texts(), analysis)
        return cls.from_counts(docnos, counts, terms, analysis)

    @cached_property
    def idf(self) -> Floats:
        return bits(self.document_frequency, len(self.docnos))

    @cached_property
    def mean_tf_idf(self) -> Floats:
        """The information that a term brings, on average, to a document that holds it."""
        return self.idf * self.collection_frequency / self.document_frequency

    @cached_property
    def mean_length(self) -> float:
        return int(self.collection_frequency.sum()) / len(self.docnos)

    @cached_property
    def _postings(self) -> sparse.csc_array:
        return self.counts.tocsc()

    def rows_of(self, docnos: Texts) -> Ints:
        rows = self.docnos.find(docnos)
        if (rows < 0).any():
            unknown = take(docnos, np.flatnonzero(rows < 0)).unique()
            raise InputError(
                f"the index lacks {len(unknown):,} of the docnos, such as {unknown[0].as_py()!r}; its own look like "
                f"{self.docnos.texts[0].as_py()!r}. Index the same collection, or give the results a text column"
            )
        return rows

    def count(self, texts: Iterable[str]) -> sparse.csr_array:
        """Texts × terms. Terms that the index lacks follow its own, sorted, so that batching changes no sum."""
        if isinstance(texts, str):
            raise InputError(f"expected a list of texts, not the one string {texts!r:.60}")
        counts, terms = count_texts(texts, self.analysis)
        columns = self.terms.find(to_texts(terms))
        unknown = sorted(np.flatnonzero(columns < 0).tolist(), key=terms.__getitem__)
        width = len(self.terms) + len(unknown)
        columns[unknown] = np.arange(len(self.terms), width)
        counts = count_matrix(counts.data, columns.astype(np.int32)[counts.indices], counts.indptr, width)
        counts.sort_indices()
        return counts

    def occurrences(self, phrases: Iterable[str]) -> Ints:
        """For each phrase, the number of documents that hold all of its terms."""
        counts = self.count(phrases)
        return np.array([self._holding(terms) for terms in np.split(counts.indices, counts.indptr[1:])[:-1]], np.int64)

    def _holding(self, terms: Ints) -> int:
        if not len(terms):
            return len(self.docnos)
        if terms.max() >= len(self.terms):
            return 0
        starts, documents = self._postings.indptr, self._postings.indices
        lists = sorted((documents[starts[term] : starts[term + 1]] for term in terms), key=len)
        return len(reduce(lambda held, other: np.intersect1d(held, other, assume_unique=True), lists))
