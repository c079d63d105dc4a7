"""Where feedback reads the documents: an index, stored vectors, or texts and vectors at hand."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from orf_ir.arrays import NO_TEXTS, Bools, Floats, Ints, Texts, take, to_numpy, to_texts
from orf_ir.icm.coverage import Coverage, Gap
from orf_ir.icm.embeddings import clear_unusable, stacked_vectors
from orf_ir.icm.feedback import Documents
from orf_ir.icm.lookup import look_up, some_ids
from orf_ir.icm.term_weights import BURSTINESS, TermWeights
from orf_ir.icm.texts import TEXT, GivenTexts, weights_from_candidates, weights_from_index
from orf_ir.index import storage
from orf_ir.index.analysis import standard_analysis
from orf_ir.index.engines import engine_statistics, is_engine_index
from orf_ir.index.statistics import Statistics
from orf_ir.index.vectors import Vectors, as_vectors
from orf_ir.io import mismatch
from orf_ir.io.files import is_path
from orf_ir.language import DEFAULT_LANGUAGE
from orf_ir.messages import InputError, count, note

ByDocno: TypeAlias = Mapping[Hashable, object]
# From the positions of some of a query's candidates to their texts.
TextReader: TypeAlias = Callable[[Ints], GivenTexts]

_VECTORS_AT_ONCE = 4096


def as_statistics(index: object) -> Statistics:
    """The statistics of a `TermIndex`, a Terrier or PISA index, or the folder of one."""
    if is_engine_index(index):
        return engine_statistics(index)
    if is_path(index):
        return storage.load(Path(str(index)))
    statistics = getattr(index, "statistics", index)
    if not isinstance(statistics, Statistics):
        raise InputError(
            "the index must be a TermIndex, a Terrier or PISA index, or the folder of one, not a"
            f" {type(index).__name__}; make one with TermIndex.from_documents or from_pyserini"
        )
    return statistics


class Terms(NamedTuple):
    """The terms of one query's candidates.

    Attributes:
        weights: their term weights.
        lacking: the candidates that are not indexed and have no text.
        new_terms: the terms that are numbered after the index's own; with no index, all of them.
        empty_texts: the candidates that are not indexed, and whose text is empty.
    """

    weights: TermWeights
    lacking: Bools
    new_terms: Sequence[str] = ()
    empty_texts: Gap = Gap()


class Found(NamedTuple):
    """What `Content.read` found for one query's candidates."""

    documents: Documents
    coverage: Coverage
    new_terms: Sequence[str]


@dataclass(frozen=True, eq=False)
class Content:
    """The sources of the documents' terms and vectors. Threads may share one.

    Attributes:
        statistics: a term index.
        vectors: stored vectors, or {docno: vector}.
        texts: {docno: text}. With an index, only the documents that it lacks are read from here.
        language: the language of the texts, where there is no index to say.
    """

    statistics: Statistics | None
    vectors: Vectors | ByDocno | None
    texts: ByDocno | None = None
    language: str | None = DEFAULT_LANGUAGE

    @classmethod
    def of(
        cls,
        index: object,
        vectors: object,
        texts: object = None,
        language: str | None = DEFAULT_LANGUAGE,
    ) -> "Content":
        """Open what a user gave, any of which may be None."""
        if texts is not None and not isinstance(texts, Mapping):
            raise InputError(f"texts must be {{docno: text}}, not a {type(texts).__name__}")
        statistics = None if index is None else as_statistics(index)
        if vectors is None or isinstance(vectors, Mapping):
            return cls(statistics, vectors, texts, language)
        return cls(statistics, as_vectors(vectors), texts, language)

    @property
    def has_terms(self) -> bool:
        return self.statistics is not None or self.texts is not None

    def documents(self, docnos: Texts) -> Documents:
        """The content of one query's candidates, which are in rank order."""
        return self.read(docnos).documents

    def read(
        self, docnos: Texts, texts: TextReader | None = None, vectors: Floats | None = None
    ) -> Found:
        """Read one query's candidates, which are in rank order.

        Args:
            docnos: the candidates.
            texts: their texts, if these come with them and not from `self.texts`.
            vectors: likewise their vectors, as a float32 matrix that may be changed.
        """
        no_terms = no_vector = np.ones(len(docnos), np.bool_)
        term_gap = vector_gap = empty_texts = Gap()

        terms = self._terms(docnos, texts or self._text_reader(docnos))
        if terms is not None:
            no_terms = terms.lacking | ~terms.weights.has_terms
            term_gap = Gap.of(docnos, terms.lacking)
            empty_texts = terms.empty_texts
        if vectors is None:
            vectors = self.vectors_of(docnos)
        if vectors is not None:
            no_vector = clear_unusable(vectors)
            vector_gap = Gap.of(docnos, no_vector)

        documents = Documents(
            None if terms is None or no_terms.all() else terms.weights,
            None if no_vector.all() else vectors,
            no_terms,
            no_vector,
        )
        coverage = Coverage(len(docnos), term_gap, vector_gap, empty_texts)
        return Found(documents, coverage, () if terms is None else terms.new_terms)

    def term_names(self, found: Found, terms: Ints) -> list[str]:
        """The terms that have these numbers in what `read` found."""
        indexed = NO_TEXTS if self.statistics is None else self.statistics.terms.texts
        return [
            indexed[term].as_py() if term < len(indexed) else found.new_terms[term - len(indexed)]
            for term in terms.tolist()
        ]

    def vectors_of(self, docnos: Texts) -> Floats | None:
        """A new float32 matrix, with zeros for documents that have no vector."""
        if self.vectors is None:
            return None
        if isinstance(self.vectors, Vectors):
            return self.vectors.take(docnos)
        return stacked_vectors(look_up(self.vectors, docnos))

    def _text_reader(self, docnos: Texts) -> TextReader | None:
        texts = self.texts
        if texts is None:
            return None
        fields = None if self.statistics is None else self.statistics.fields
        weight = (fields or {}).get(TEXT, 1.0)
        return lambda positions: GivenTexts.of([look_up(texts, take(docnos, positions))], [weight])

    def _terms(self, docnos: Texts, read_texts: TextReader | None) -> Terms | None:
        if self.statistics is not None:
            return _indexed_terms(self.statistics, docnos, read_texts)
        if read_texts is None:
            return None
        texts = read_texts(np.arange(len(docnos)))
        weights, terms = weights_from_candidates(texts, standard_analysis(self.language))
        return Terms(weights, ~texts.present, terms, Gap.of(docnos, texts.empty))

    def check(self, batches: Iterable[Texts]) -> None:
        """`report` on batches of candidates, each of which lists a document once for each query."""
        self.report(sum(map(self.coverage, batches), Coverage()))

    def coverage(self, docnos: Texts) -> Coverage:
        """What the sources lack of these candidates, which may be those of many queries."""
        if not len(docnos):
            return Coverage()
        encoded = docnos.dictionary_encode()
        distinct, places = encoded.dictionary, to_numpy(encoded.indices)
        term_gap = vector_gap = empty_texts = Gap()
        if self.has_terms:
            lacking, empty = self._lacking_and_empty(distinct)
            term_gap = Gap.of(docnos, lacking[places])
            empty_texts = Gap.of(docnos, empty[places])
        if self.vectors is not None:
            vector_gap = Gap.of(docnos, self._lacks_vector(distinct)[places])
        return Coverage(len(docnos), term_gap, vector_gap, empty_texts)

    def _lacking_and_empty(self, docnos: Texts) -> tuple[Bools, Bools]:
        """Which documents are not indexed and have no text, and which have only an empty one."""
        lacking = np.ones(len(docnos), np.bool_)
        empty = np.zeros(len(docnos), np.bool_)
        if self.statistics is not None:
            lacking = self.statistics.docnos.find(docnos) < 0
        read_texts = self._text_reader(docnos)
        if read_texts is not None:
            positions = np.flatnonzero(lacking)
            texts = read_texts(positions)
            lacking[positions] = ~texts.present
            empty[positions] = texts.empty
        return lacking, empty

    def _lacks_vector(self, docnos: Texts) -> Bools:
        lacking = np.ones(len(docnos), np.bool_)
        for start in range(0, len(docnos), _VECTORS_AT_ONCE):
            some = slice(start, start + _VECTORS_AT_ONCE)
            vectors = self.vectors_of(docnos[some])
            if vectors is not None:
                lacking[some] = clear_unusable(vectors)
        return lacking

    def report(self, coverage: Coverage) -> None:
        """Note the candidates that a source lacks, and refuse a source that has none of them."""
        if not coverage.candidates:
            return
        term_source = "the set of texts" if self.statistics is None else "the term index"
        if coverage.terms.size == coverage.candidates and self._needs_terms:
            cause = self._why_no_terms(str(coverage.terms.example))
            raise InputError(f"{term_source} holds none of the documents: {cause}")
        if coverage.vectors.size == coverage.candidates:
            cause = self._why_no_vectors(str(coverage.vectors.example))
            raise InputError(f"the set of vectors holds none of the documents: {cause}")
        gaps = {
            f"{term_source} lacks": coverage.terms,
            "the text is empty in": coverage.empty_texts,
            "the set of vectors lacks": coverage.vectors,
        }
        for problem, gap in gaps.items():
            if gap.size:
                note(
                    f"{problem} {gap.size:,} of {count(coverage.candidates, 'document')},"
                    f" such as {gap.example!r}; their incoming scores stand in for what is missing"
                )

    @property
    def _needs_terms(self) -> bool:
        """A text column that nobody asked for may be empty, if vectors were given."""
        return self.has_terms or self.vectors is None

    def _why_no_terms(self, docno: str) -> str:
        if self.statistics is not None:
            return _mismatch(self.statistics.docnos.texts, docno)
        if self.texts is None:
            return "no row of the results has a text"
        return _mismatch(some_ids(self.texts), docno)

    def _why_no_vectors(self, docno: str) -> str:
        wanted = to_texts([docno])
        if isinstance(self.vectors, Vectors):
            if self.vectors.lexicon.find(wanted)[0] < 0:
                return _mismatch(self.vectors.lexicon.texts, docno)
        elif self.vectors is not None and look_up(self.vectors, wanted)[0] is None:
            return _mismatch(some_ids(self.vectors), docno)
        return f"each one's vector is missing, all zeros or NaN, as that of {docno!r} is"


def _mismatch(ids: Texts, docno: str) -> str:
    if not len(ids):
        return "it is empty"
    return mismatch.describe(ids, to_texts([docno]), "the results have")


def _indexed_terms(statistics: Statistics, docnos: Texts, read_texts: TextReader | None) -> Terms:
    """The candidates' terms from the index, or from their texts if the index lacks them."""
    rows = statistics.docnos.find(docnos)
    lacking = rows < 0
    if not lacking.any():
        return Terms(TermWeights.indexed(statistics, rows, 1, BURSTINESS), lacking)
    new = np.flatnonzero(lacking)
    if read_texts is not None:
        texts = read_texts(new)
        if texts.present.any():
            lacking[new] = ~texts.present
            weights, new_terms = weights_from_index(statistics, rows, texts)
            return Terms(weights, lacking, new_terms, Gap.of(take(docnos, new), texts.empty))
    # Row 0 stands in for a document that is lacking, and an infinite `half` makes it hold nothing.
    weights = TermWeights.indexed(statistics, np.maximum(rows, 0), 1, BURSTINESS)
    weights.half[lacking] = np.inf
    return Terms(weights, lacking)
