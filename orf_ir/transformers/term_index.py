"""The public face of an index's statistics: a PyTerrier artifact and indexer."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import pyterrier as pt
from scipy import sparse

from orf_ir.arrays import Ints
from orf_ir.icm.feedback import Feedback
from orf_ir.icm.term_weights import BURSTINESS
from orf_ir.index import storage
from orf_ir.index.analysis import Snowball, Tokeniser
from orf_ir.index.counting import Counted, Fields, count_documents, field_weights
from orf_ir.index.folders import FORMAT
from orf_ir.index.lucene import Lucene, read_lucene
from orf_ir.index.projections import Projection, cluster, project, represent
from orf_ir.index.statistics import Statistics
from orf_ir.messages import InputError
from orf_ir.similarity.quantities import Quantities, from_counts
from orf_ir.transformers.engine_indexes import read_pisa, read_terrier
from orf_ir.transformers.icm_retriever import ICMRetriever
from orf_ir.transformers.result_frames import HELP_URL
from orf_ir.type_aliases import DocumentsLike, FilePath


class TermIndex(pt.Artifact, pt.Indexer):
    """The term counts that ICM needs. It is a PyTerrier indexer and artifact.

    The options apply to `index`. An index that exists keeps the analysis that it was built with.

    Args:
        path: its folder; with None it is kept in memory, or in nameless temporary files if it is large.
        fields: the key of each document's text, several keys, or {key: weight}. By default "text"; for files, the title
            and the text.
        language: a name or a code such as "de", for the stemmer and the stop words; None for neither.
        stopwords: a list in place of the language's own.
        tokeniser: your own function from a text to its words, which are then folded and stemmed unless `language` is
            None. It is not stored, so give it again when you open the index.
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
        language: str | None = "english",
        stopwords: Iterable[str] | None = None,
        tokeniser: Tokeniser | None = None,
        overwrite: bool = False,
    ) -> None:
        super().__init__(
            pt.Artifact.NO_PATH
            if path in (None, pt.Artifact.NO_PATH)
            else Path(str(path)).absolute()
        )
        self.fields = fields
        self.language = language
        self.stopwords = (
            stopwords if stopwords is None or isinstance(stopwords, str) else list(stopwords)
        )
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
        language: str | None = "english",
        stopwords: Iterable[str] | None = None,
        tokeniser: Tokeniser | None = None,
        overwrite: bool = False,
    ) -> "TermIndex":
        """Build an index, in bounded memory.

        Args:
            documents: a stream of `{"docno": ..., "text": ...}`, a DataFrame, "irds:NAME", or files of JSON Lines, TSV
                or CSV.
            path, fields, language, stopwords, tokeniser, overwrite: as for the constructor.

        Returns:
            The index.
        """
        index = cls(
            path,
            fields=fields,
            language=language,
            stopwords=stopwords,
            tokeniser=tokeniser,
            overwrite=overwrite,
        )
        return index.index(documents)

    @classmethod
    def from_pisa(
        cls, index: Any, path: FilePath | None = None, *, overwrite: bool = False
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
        index: Any,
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
            language, stemming, stemmer, stopwords: as for Pyserini's `get_lucene_analyzer`; Lucene does not record
                them.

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
        index: Any,
        path: FilePath | None = None,
        *,
        tokeniser: str | None = None,
        overwrite: bool = False,
    ) -> "TermIndex":
        """Copy the counts of a Terrier index, with its term pipeline. This has not been run against Terrier itself.

        Args:
            index: one index on disk, with a direct file.
            path, overwrite: as for the constructor.
            tokeniser: Terrier's name for it. By default the index's own, or else the first that keeps its terms whole.

        Returns:
            The index.
        """
        return cls(path, overwrite=overwrite)._build(lambda: read_terrier(index, tokeniser))

    def index(self, iter: DocumentsLike, **_: Any) -> "TermIndex":
        """Build this index.

        Args:
            iter: the documents, as for `from_documents`.

        Returns:
            This index.
        """
        analysis = Snowball.choose(self.language, self.stopwords, self.tokeniser)
        return self._build(lambda: count_documents(iter, self.fields, analysis))

    def index_inputs(self) -> list[list[str]]:
        return [["docno", *field_weights(self.fields or "text")]]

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
        """ICM as a first stage.

        Args:
            num_results, feedback, length_scale, burstiness, feedback_terms, feedback_weight, smoothing: as for
                `ICMRetriever`. Fields count with the weights that they were indexed with.

        Returns:
            The retriever.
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
            storage.TERM_INDEX.check_target(self.path, self.overwrite)  # before the long part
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
        """Count documents.

        Args:
            phrases: short texts.

        Returns:
            For each phrase, the number of documents that hold all of its terms, anywhere.
        """
        return self.statistics.occurrences(phrases)

    def joint(self, x: Sequence[str], y: Sequence[str]) -> Quantities:
        """The information of pairs of short phrases, by counting the documents that hold each and both.

        Args:
            x, y: as many phrases in each.

        Returns:
            The quantities that the functions of `orf_ir.similarity` take.
        """
        alone = self.occurrences(x), self.occurrences(y)
        if len(x) != len(y):
            raise InputError(f"there are {len(x):,} phrases in x and {len(y):,} in y")
        for phrases, documents in zip((x, y), alone, strict=True):
            if not documents.all():
                absent = list(phrases)[documents.argmin()]
                raise InputError(
                    f"no document holds all of {absent!r:.80}; compare such texts through represent"
                )
        return from_counts(
            *alone, self.occurrences(map(" ".join, zip(x, y, strict=True))), len(self)
        )

    def represent(
        self,
        texts: Iterable[str],
        projections: Iterable[Projection] = (),
        *,
        words: Literal["tf.idf", "tf", "idf"] = "tf.idf",
        weight: float = 1,
        threshold: float = 0,
    ) -> sparse.csr_array:
        """Texts as rows of information.

        Args:
            texts: any texts.
            projections: further features, from `project` or `cluster`.
            words: what a term's column holds.
            weight: multiplies the terms' columns.
            threshold: terms with fewer bits of idf count as 0.

        Returns:
            A row for each text: a column for each term, then one for each label of each projection.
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
            threshold: information below this many bits is dropped. By default, each label's own information.

        Returns:
            A projection, for `represent` and `ICMScorer`.
        """
        return project(
            self.statistics.terms.texts, self.statistics.count(texts), labels, weight, threshold
        )

    def cluster(
        self,
        clusters: int | None = None,
        *,
        weight: float = 1,
        threshold: float | None = None,
        seed: int = 0,
    ) -> Projection:
        """As `project`, with clusters of the indexed documents for labels.

        Args:
            clusters: how many; by default about the root of the number of documents.
            weight, threshold: as for `project`.
            seed: for the first centres.

        Returns:
            A projection.
        """
        counts, labels = cluster(self.statistics, clusters, seed)
        return project(self.statistics.terms.texts, counts, labels.tolist(), weight, threshold)

    def schematic(self, *, input_columns: list[str] | None = None) -> dict[str, Any]:
        return {"label": "TermIndex", "help_url": HELP_URL}

    def __len__(self) -> int:
        return len(self.statistics.docnos)

    def __bool__(self) -> bool:
        return True  # `len` fails before indexing

    def __getstate__(self) -> dict[str, Any]:
        """An index on disk travels as its path."""
        return (
            {**vars(self), "_statistics": None} if isinstance(self.path, Path) else dict(vars(self))
        )

    def __repr__(self) -> str:
        return f"TermIndex({str(self.path)!r})" if isinstance(self.path, Path) else "TermIndex()"
