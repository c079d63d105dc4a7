"""The public face of an index's statistics: a PyTerrier artifact and indexer."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyterrier as pt
from scipy import sparse

from orf_ir.messages import InputError
from orf_ir.similarity.quantities import Quantities, from_counts
from orf_ir.text import storage
from orf_ir.text.analysis import Snowball
from orf_ir.text.lucene import Lucene, read_lucene
from orf_ir.text.projections import Projection, cluster, project, represent
from orf_ir.text.statistics import Statistics
from orf_ir.transformers.engine_indexes import Pisa, Terrier, read_pisa, read_terrier
from orf_ir.transformers.results import HELP_URL

Documents: TypeAlias = Iterable[Mapping[str, Any]] | pd.DataFrame
Folder: TypeAlias = str | Path | None


class TermIndex(pt.Artifact, pt.Indexer):
    """The term counts that ICM needs: in the folder `path`, or in memory if there is none.

    The options apply to `index`. An index that exists keeps the analysis that it was built with.

    Args:
        fields: the key of each document's text, or several keys to join.
        language: a Snowball stemmer, or None for no stemming.
        stopwords: by default, English function words for English and none for other languages.
        overwrite: allow replacing a term index at `path`. Nothing else is ever replaced.
    """

    ARTIFACT_TYPE = storage.TYPE
    ARTIFACT_FORMAT = storage.FORMAT
    ARTIFACT_PACKAGE_HINT = "orf-ir"

    def __init__(
        self,
        path: Folder = None,
        *,
        fields: str | Sequence[str] = "text",
        language: str | None = "english",
        stopwords: Iterable[str] | None = None,
        overwrite: bool = False,
    ) -> None:
        super().__init__(pt.Artifact.NO_PATH if path in (None, pt.Artifact.NO_PATH) else Path(str(path)).absolute())
        self.fields = fields
        self.language = language
        self.stopwords = None if stopwords is None else Snowball.choose(language, stopwords).stopwords
        self.overwrite = overwrite
        self._statistics: Statistics | None = None

    @classmethod
    def from_documents(cls, documents: Documents, path: Folder = None, **options: Any) -> "TermIndex":
        """Index a stream of `{"docno": ..., "text": ...}`, or a DataFrame. The options are the constructor's."""
        return cls(path, **options).index(documents)

    @classmethod
    def from_pisa(cls, index: Any, path: Folder = None, *, overwrite: bool = False) -> "TermIndex":
        """Copy the counts of a `PisaIndex`, or of its folder, with its stemmer and stop words."""
        return cls(path, overwrite=overwrite)._build(lambda: read_pisa(index))

    @classmethod
    def from_pyserini(cls, index: Any, path: Folder = None, *, overwrite: bool = False, **analysis: Any) -> "TermIndex":
        """Copy the counts of a Lucene index, given its folder, a `LuceneSearcher` or a `LuceneIndexReader`.

        Lucene does not record its analyser. If that was not Anserini's default, pass `language`, `stemming`,
        `stemmer` or `stopwords` as for Pyserini's `get_lucene_analyzer`.
        """
        return cls(path, overwrite=overwrite)._build(lambda: read_lucene(index, Lucene(**analysis)))

    @classmethod
    def from_terrier(
        cls, index: Any, path: Folder = None, *, tokeniser: str = "english", overwrite: bool = False
    ) -> "TermIndex":
        """Copy the counts of a Terrier index that has a direct file, with its term pipeline. Untested."""
        return cls(path, overwrite=overwrite)._build(lambda: read_terrier(index, tokeniser))

    def index(self, iter: Documents, **_: Any) -> "TermIndex":
        documents = iter.to_dict("records") if isinstance(iter, pd.DataFrame) else iter
        analysis = Snowball.choose(self.language, self.stopwords)
        return self._build(lambda: Statistics.from_documents(documents, self._field_names(), analysis))

    def index_inputs(self) -> list[list[str]]:
        return [["docno", *self._field_names()]]

    def save(self, path: str | Path, *, overwrite: bool = False) -> "TermIndex":
        """Write a copy to a folder, and return that copy."""
        return type(self)(path, overwrite=overwrite)._build(lambda: self.statistics)

    def _field_names(self) -> list[str]:
        return [self.fields] if isinstance(self.fields, str) else list(self.fields)

    def _build(self, count: Callable[[], Statistics]) -> "TermIndex":
        if isinstance(self.path, Path):
            storage.check_target(self.path, self.overwrite)  # before the long part
            storage.save(count(), self.path, self.overwrite)
            self._statistics = None
        elif self._statistics is None or self.overwrite:
            self._statistics = count()
        else:
            raise InputError("this TermIndex is already built; pass overwrite=True to replace its documents")
        return self

    @property
    def statistics(self) -> Statistics:
        if self._statistics is None:
            if not isinstance(self.path, Path):
                raise InputError("this TermIndex is empty; call its index(documents) first")
            self._statistics = storage.load(self.path, (Snowball, Lucene, Pisa, Terrier))
        return self._statistics

    @property
    def terms(self) -> list[str]:
        """The vocabulary, in the order of the first columns of `represent`."""
        return self.statistics.terms.texts.to_pylist()

    def analyse(self, text: str) -> list[str]:
        """The terms of a text, as this index sees them."""
        return self.statistics.analysis.terms(text)

    def occurrences(self, phrases: Iterable[str]) -> Any:
        """For each phrase, the number of documents that hold all of its terms, anywhere."""
        return self.statistics.occurrences(phrases)

    def joint(self, x: Sequence[str], y: Sequence[str]) -> Quantities:
        """The information of pairs of short phrases, by counting the documents that hold each and both."""
        alone = self.occurrences(x), self.occurrences(y)
        if len(x) != len(y):
            raise InputError(f"there are {len(x):,} phrases in x and {len(y):,} in y")
        for phrases, documents in zip((x, y), alone, strict=True):
            if not documents.all():
                absent = list(phrases)[documents.argmin()]
                raise InputError(f"no document holds all of {absent!r:.80}; compare such texts through represent")
        return from_counts(*alone, self.occurrences(map(" ".join, zip(x, y, strict=True))), len(self))

    def represent(
        self,
        texts: Iterable[str],
        projections: Iterable[Projection] = (),
        *,
        words: str = "tf.idf",
        weight: float = 1,
        threshold: float = 0,
    ) -> sparse.csr_array:
        """A row of information for each text: a column for each term, then one for each label of each projection.

        `words` is "tf.idf", "tf" or "idf". `weight` and `threshold`, in bits of idf, apply to the terms' columns.
        """
        return represent(self.statistics, texts, projections, words, weight, threshold)

    def project(
        self, texts: Iterable[str], labels: Iterable[Hashable], *, weight: float = 1, threshold: float | None = None
    ) -> Projection:
        """Learn what each term says about topics or categories, from texts with one label each.

        Information below `threshold` bits is dropped. By default each label's threshold is its own information.
        """
        return project(self.statistics.terms.texts, self.statistics.count(texts), labels, weight, threshold)

    def cluster(
        self, clusters: int | None = None, *, weight: float = 1, threshold: float | None = None, seed: int = 0
    ) -> Projection:
        """As `project`, on clusters of the indexed documents; by default about √N of them."""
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
        return {**vars(self), "_statistics": None} if isinstance(self.path, Path) else dict(vars(self))

    def __repr__(self) -> str:
        return f"TermIndex({str(self.path)!r})" if isinstance(self.path, Path) else "TermIndex()"
