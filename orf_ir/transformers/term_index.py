"""`TermIndex`, through which users build, open and query a collection's term counts."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pyterrier as pt
from scipy import sparse

from orf_ir.arrays import Ints
from orf_ir.icm.feedback import Feedback
from orf_ir.icm.term_weights import BURSTINESS
from orf_ir.index import engines, storage  # noqa: F401 - engines registers their analyses
from orf_ir.index.analysis import Snowball, Tokeniser
from orf_ir.index.clustering import cluster
from orf_ir.index.counting import Counted, count_documents
from orf_ir.index.folders import FORMAT
from orf_ir.index.lucene import Lucene, read_lucene
from orf_ir.index.pisa import read_pisa
from orf_ir.index.projections import Projection, project, represent
from orf_ir.index.statistics import Statistics
from orf_ir.index.terrier import read_terrier
from orf_ir.io.documents import Documents, Fields, field_weights
from orf_ir.messages import InputError
from orf_ir.similarity.quantities import Quantities, from_counts
from orf_ir.transformers.icm_retriever import ICMRetriever
from orf_ir.transformers.steps import HELP_URL
from orf_ir.type_aliases import DocumentsLike, FilePath


class TermIndex(pt.Artifact, pt.Indexer):
    """The term counts that ICM needs. It is a PyTerrier indexer and artifact.

    The options apply to `index`. An index that exists keeps the analysis that it was built with.

    Args:
        path: the index's folder. With None, the index is kept in memory, or in temporary files
            if it is large.
        fields: the key of each document's text, several keys, or {key: weight}. The default is
            "text" for dicts and frames. For files, it is the title, the abstract and the text.
        id_field: the key of each document's id. The default is "docno" for dicts and frames. For
            files, it is the field with a usual name, such as `id`, `_id` or `docid`.
        language: a name or a code such as "de", which chooses the stemmer and the stop words.
            With None there is neither.
        stopwords: a list to use in place of the language's own.
        tokeniser: your own function from a text to its words. The words are then folded and
            stemmed, unless `language` is None. The function is not stored, so give it again when
            you open the index.
        overwrite: allow replacing a term index at `path`. Nothing else is ever replaced.
    """

    ARTIFACT_TYPE = storage.TERM_INDEX.type
    ARTIFACT_FORMAT = FORMAT
    ARTIFACT_PACKAGE_HINT = "orf-ir"

    def __init__(
        self,
        path: FilePath | None = None,
        *,
        fields: Fields | None = None,
        id_field: str | None = None,
        language: str | None = "english",
        stopwords: Iterable[str] | None = None,
        tokeniser: Tokeniser | None = None,
        overwrite: bool = False,
    ) -> None:
        if path is None or path is pt.Artifact.NO_PATH:
            super().__init__(pt.Artifact.NO_PATH)
        else:
            super().__init__(Path(path).absolute())
        if stopwords is not None and not isinstance(stopwords, str):
            stopwords = list(stopwords)  # An iterator could not be read twice, or pickled.
        self.fields = fields
        self.id_field = id_field
        self.language = language
        self.stopwords = stopwords
        self.tokeniser = tokeniser
        self.overwrite = overwrite
        self._statistics: Statistics | None = None

    @classmethod
    def from_documents(
        cls,
        documents: DocumentsLike,
        path: FilePath | None = None,
        *,
        fields: Fields | None = None,
        id_field: str | None = None,
        language: str | None = "english",
        stopwords: Iterable[str] | None = None,
        tokeniser: Tokeniser | None = None,
        overwrite: bool = False,
    ) -> "TermIndex":
        """Build an index, in bounded memory.

        Args:
            documents: a stream of `{"docno": ..., "text": ...}`, a DataFrame, "irds:NAME", or
                files and folders. A file may hold JSON, Parquet, CSV, TSV or TREC's <DOC> markup,
                and a folder may hold a .txt file for each document.
            path, fields, id_field, language, stopwords, tokeniser, overwrite: as for the
                constructor.

        Returns:
            The index. Its `len` is the number of documents.
        """
        index = cls(
            path,
            fields=fields,
            id_field=id_field,
            language=language,
            stopwords=stopwords,
            tokeniser=tokeniser,
            overwrite=overwrite,
        )
        return index.index(documents)

    @classmethod
    def from_pisa(
        cls, index: object, path: FilePath | None = None, *, overwrite: bool = False
    ) -> "TermIndex":
        """Copy the counts of a PISA index, with its stemmer and stop words.

        Args:
            index: a `PisaIndex` that was built from text, or its folder.
            path, overwrite: as for the constructor.

        Returns:
            The index.
        """
        return cls(path, overwrite=overwrite)._build(lambda: read_pisa(index))

    @classmethod
    def from_pyserini(
        cls,
        index: object,
        path: FilePath | None = None,
        *,
        language: str = "en",
        stemming: bool = True,
        stemmer: str = "porter",
        stopwords: bool = True,
        overwrite: bool = False,
    ) -> "TermIndex":
        """Copy the counts of a Lucene index.

        Args:
            index: its folder, a `LuceneSearcher` or a `LuceneIndexReader`.
            path, overwrite: as for the constructor.
            language, stemming, stemmer, stopwords: as for Pyserini's `get_lucene_analyzer`.
                Lucene does not record them.

        Returns:
            The index.
        """
        analysis = Lucene(language, stemming, stemmer, stopwords)
        return cls(path, overwrite=overwrite)._build(
            lambda: storage.recounted(read_lucene(index, analysis))
        )

    @classmethod
    def from_terrier(
        cls,
        index: object,
        path: FilePath | None = None,
        *,
        tokeniser: str | None = None,
        overwrite: bool = False,
    ) -> "TermIndex":
        """Copy the counts of a Terrier index, with its term pipeline.

        Args:
            index: one Terrier index on disk.
            path, overwrite: as for the constructor.
            tokeniser: Terrier's name for the index's tokeniser. By default it is the one that the
                index records, or else the first that keeps the index's terms whole.

        Returns:
            The index.
        """
        return cls(path, overwrite=overwrite)._build(lambda: read_terrier(index, tokeniser))

    def index(self, iter: DocumentsLike) -> "TermIndex":
        """Build this index, with the options that the constructor was given.

        Args:
            iter: the documents, as for `from_documents`.

        Returns:
            This index.
        """
        analysis = Snowball.choose(self.language, self.stopwords, self.tokeniser)
        return self._build(
            lambda: count_documents(Documents(iter, self.fields, self.id_field), analysis)
        )

    def index_inputs(self) -> list[list[str]]:
        """The columns that `index` needs, for PyTerrier's inspection of pipelines."""
        return [[self.id_field or "docno", *field_weights(self.fields or "text")]]

    def save(self, path: FilePath, *, overwrite: bool = False) -> "TermIndex":
        """Write a copy, in the newest format.

        Args:
            path, overwrite: as for the constructor.

        Returns:
            The copy.
        """
        copy = type(self)(path, tokeniser=self.tokeniser, overwrite=overwrite)
        return copy._build(lambda: storage.recounted(self.statistics))

    def retriever(
        self,
        *,
        num_results: int = 1000,
        feedback: int = 0,
        length_scale: float = 1,
        burstiness: float = BURSTINESS,
        feedback_terms: int = Feedback.feedback_terms,
        feedback_weight: float = Feedback.feedback_weight,
        smoothing: float | None = None,
    ) -> ICMRetriever:
        """Make a retriever that searches the whole collection by ICM.

        Args:
            num_results, feedback, length_scale, burstiness, feedback_terms, feedback_weight,
                smoothing: as for `ICMRetriever`.

        Returns:
            The retriever. Fields count with the weights that they were indexed with.
        """
        return ICMRetriever(
            self,
            num_results=num_results,
            feedback=feedback,
            length_scale=length_scale,
            burstiness=burstiness,
            feedback_terms=feedback_terms,
            feedback_weight=feedback_weight,
            smoothing=smoothing,
        )

    def _build(self, count: Callable[[], Counted]) -> "TermIndex":
        if isinstance(self.path, Path):
            storage.TERM_INDEX.check_target(self.path, self.overwrite)  # This fails early.
            storage.save(count(), self.path, self.overwrite)
            self._statistics = None
        elif self._statistics is None or self.overwrite:
            self._statistics = storage.build(count())
        else:
            raise InputError(
                "this TermIndex is already built; pass overwrite=True to replace its documents"
            )
        return self

    @property
    def statistics(self) -> Statistics:
        """The index's arrays. Those on disk are checked and opened on first use."""
        if self._statistics is None:
            if not isinstance(self.path, Path):
                raise InputError("this TermIndex is empty; call its index(documents) first")
            self._statistics = replace(storage.load(self.path), tokeniser=self.tokeniser)
        return self._statistics

    @property
    def terms(self) -> list[str]:
        """The vocabulary, in the order of the first columns of `represent`."""
        return self.statistics.terms.texts.to_pylist()

    def analyse(self, text: str) -> list[str]:
        """Analyse a text as this index does.

        Args:
            text: any text.

        Returns:
            Its terms.
        """
        return self.statistics.analysis.terms(text)

    def occurrences(self, phrases: Iterable[str]) -> Ints:
        """Count the documents that hold some phrases.

        Args:
            phrases: short texts.

        Returns:
            For each phrase, the number of documents that hold all of its terms, anywhere.
        """
        return self.statistics.occurrences(phrases)

    def joint(self, x: Sequence[str], y: Sequence[str]) -> Quantities:
        """Measure pairs of short phrases by counting the documents that hold each and both.

        Args:
            x, y: as many phrases in each.

        Returns:
            The quantities that the functions of `orf_ir.similarity` take.
        """
        with_x = self._nonzero_occurrences(x)
        with_y = self._nonzero_occurrences(y)
        if len(x) != len(y):
            raise InputError(f"there are {len(x):,} phrases in x and {len(y):,} in y")
        unions = [f"{one} {other}" for one, other in zip(x, y, strict=True)]
        return from_counts(with_x, with_y, self.occurrences(unions), len(self))

    def _nonzero_occurrences(self, phrases: Sequence[str]) -> Ints:
        occurrences = self.occurrences(phrases)
        if not occurrences.all():
            absent = list(phrases)[occurrences.argmin()]
            raise InputError(
                f"no document holds all of {absent!r:.80}; compare such texts through represent"
            )
        return occurrences

    def represent(
        self,
        texts: Iterable[str],
        projections: Iterable[Projection] = (),
        *,
        words: Literal["tf.idf", "tf", "idf"] = "tf.idf",
        weight: float = 1,
        threshold: float = 0,
    ) -> sparse.csr_array:
        """Turn texts into rows of information, for the measures of `orf_ir.similarity`.

        Args:
            texts: any texts.
            projections: further features, from `project` or `cluster`.
            words: what a term's column holds.
            weight: multiplies the terms' columns.
            threshold: terms with fewer bits of idf count as 0.

        Returns:
            A row for each text. It has a column for each term, and then one for each label of
            each projection.
        """
        return represent(self.statistics, texts, projections, words, weight, threshold)

    def project(
        self,
        texts: Iterable[str],
        labels: Iterable[Hashable],
        *,
        weight: float = 1,
        threshold: float | None = None,
    ) -> Projection:
        """Learn what each term says about topics or categories.

        Args:
            texts: labelled texts.
            labels: one for each text.
            weight: multiplies the new features.
            threshold: information below this many bits is dropped. The default is each label's
                own information.

        Returns:
            A projection, for `represent` and `ICMScorer`.
        """
        counts = self.statistics.count(texts)
        return project(self.statistics.terms.texts, counts, labels, weight, threshold)

    def cluster(
        self,
        clusters: int | None = None,
        *,
        weight: float = 1,
        threshold: float | None = None,
        seed: int = 0,
    ) -> Projection:
        """Cluster the indexed documents, and learn what each term says about the clusters.

        Args:
            clusters: how many. The default is about the square root of the number of documents.
            weight, threshold: as for `project`.
            seed: chooses the first centres.

        Returns:
            A projection, for `represent` and `ICMScorer`.
        """
        counts, labels = cluster(self.statistics, clusters, seed)
        return project(self.statistics.terms.texts, counts, labels.tolist(), weight, threshold)

    def schematic(self, *, input_columns: list[str] | None = None) -> dict[str, object]:
        """How PyTerrier draws this step."""
        return {"label": "TermIndex", "help_url": HELP_URL}

    def __len__(self) -> int:
        return len(self.statistics.docnos)

    def __bool__(self) -> bool:
        return True  # Python would otherwise ask `len`, which fails before indexing.

    def __getstate__(self) -> dict[str, object]:
        """An index on disk is pickled as its path, without its arrays."""
        state = dict(vars(self))
        if isinstance(self.path, Path):
            state["_statistics"] = None
        return state

    def __repr__(self) -> str:
        return f"TermIndex({str(self.path)!r})" if isinstance(self.path, Path) else "TermIndex()"
