"""Reads the counts and the analysis of a Lucene index, through Pyserini."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from orf_ir.index.analysis import Analysis
from orf_ir.index.counting import Counted
from orf_ir.index.inverted_lists import InvertedList, counts_by_document
from orf_ir.index.java import ONE_JVM, java_is_running, pyserini_is_loaded
from orf_ir.index.statistics import Statistics
from orf_ir.index.storage import build
from orf_ir.messages import InputError, note, progress

if TYPE_CHECKING:
    from jnius import JavaClass, MetaJavaClass

_TEXT_FIELD = "contents"
_END_OF_POSTINGS = 2**31 - 1
_DOCUMENTS_CHECKED = 50


def pyserini(module: str) -> ModuleType:
    """Import one of Pyserini's modules, which starts Java."""
    started_by_another = java_is_running() and not pyserini_is_loaded()
    try:
        return import_module(f"pyserini.{module}")
    except Exception as error:  # pyjnius raises a plain Exception when it finds no Java.
        is_installed = not isinstance(error, ImportError)
        if is_installed and (started_by_another or _lacks_class(error)):
            raise InputError(ONE_JVM) from error
        raise InputError(
            f"this needs Pyserini (orf-ir's extra `pyserini`) and Java 21: {error}"
        ) from error


def java_class(name: str) -> MetaJavaClass:
    """A class of Lucene or Anserini."""
    pyclass = pyserini("pyclass")
    try:
        return pyclass.autoclass(name)
    except Exception as error:
        if _lacks_class(error):
            raise InputError(ONE_JVM) from None
        raise


def _lacks_class(error: Exception) -> bool:
    return "NoClassDefFound" in str(error)


def lucene_folder(path: str | Path) -> str:
    """Check the folder before Lucene sees it, since Lucene would create one that is missing."""
    if not any(Path(path).glob("segments_*")):
        raise InputError(f"{path} is not the folder of a Lucene index")
    return str(path)


@dataclass(frozen=True)
class Lucene(Analysis, kind="lucene"):
    """Lucene's analysis. The fields are the arguments of Pyserini's `get_lucene_analyzer`."""

    language: str = "en"
    stemming: bool = True
    stemmer: str = "porter"
    stopwords: bool = True

    def splitter(self) -> Callable[[str], list[str]]:
        analysis = pyserini("analysis")
        if self.stemmer not in ("porter", "krovetz"):
            raise InputError(
                f"Anserini's stemmers are 'porter' and 'krovetz', not {self.stemmer!r}"
            )
        try:
            analyser = analysis.get_lucene_analyzer(**asdict(self))
        except ValueError:
            raise InputError(
                f"Pyserini has no analyser for language {self.language!r}; try 'en' or 'de'"
            ) from None
        return analysis.Analyzer(analyser).analyze


def read_lucene(index: object, analysis: Lucene) -> Statistics:
    """Copy the counts of a folder, a `LuceneSearcher` or a `LuceneIndexReader`."""
    if hasattr(index, "reader"):
        return _read(index.reader, analysis)
    folder = getattr(index, "index_dir", index)
    if not isinstance(folder, str | Path):
        raise InputError(
            f"expected a Lucene folder, a LuceneSearcher or a LuceneIndexReader, not {index!r:.60}"
        )
    folder = lucene_folder(folder)
    reader = java_class("io.anserini.index.IndexReaderUtils").getReader(folder)
    try:
        return _read(reader, analysis)
    finally:
        reader.close()


def _read(reader: JavaClass, analysis: Lucene) -> Statistics:
    analysis.splitter()  # Wrong options should fail before the long part.
    docids = _live_docids(reader)
    stored = reader.storedFields()
    docnos = [stored.document(docid).get("id") for docid in progress(docids, "reading docnos")]

    counts, terms = counts_by_document(_inverted_lists(reader), reader.maxDoc())
    if len(docids) < reader.maxDoc():
        # The inverted lists still hold deleted documents, and terms that only those had.
        counts = counts[docids]
        used = np.unique(counts.indices)
        counts = counts[:, used]
        terms = [terms[column] for column in used]
    statistics = build(Counted([(docnos, counts)], terms, analysis))

    step = max(1, len(docids) // _DOCUMENTS_CHECKED)
    sample = range(0, len(docids), step)
    texts = {row: _stored_text(stored.document(docids[row])) for row in sample}
    _check_analysis(statistics, texts)
    return statistics


def _live_docids(reader: JavaClass) -> list[int]:
    """Lucene's numbers for the documents that have not been deleted."""
    docids = range(reader.maxDoc())
    live = java_class("org.apache.lucene.index.MultiBits").getLiveDocs(reader)
    if live is None:
        return list(docids)
    return [docid for docid in docids if live.get(docid)]


def _inverted_lists(reader: JavaClass) -> Iterator[InvertedList]:
    """Every index has inverted lists, whereas its document vectors are optional."""
    field = java_class("org.apache.lucene.index.MultiTerms").getTerms(reader, _TEXT_FIELD)
    if field is None:
        raise InputError(
            f"the Lucene index has no text in a {_TEXT_FIELD!r} field; is it a dense index?"
        )
    cursor = field.iterator()
    for term in progress(iter(cursor.next, None), "reading terms"):
        inverted_list = InvertedList(term.utf8ToString(), [], [])
        postings = cursor.postings(None)
        current_count = postings.freq  # Looking a Java method up is slow, so it is done once.
        for docid in iter(postings.nextDoc, _END_OF_POSTINGS):
            inverted_list.documents.append(docid)
            inverted_list.counts.append(current_count())
        yield inverted_list


def _stored_text(document: JavaClass) -> object:
    """The text that `-storeContents` or `-storeRaw` kept, or None."""
    text = document.get(_TEXT_FIELD)
    if text is not None:
        return text
    try:
        return json.loads(document.get("raw"))[_TEXT_FIELD]
    except (TypeError, ValueError, KeyError):
        return None


def _check_analysis(statistics: Statistics, texts: dict[int, object]) -> None:
    """Require that the analysis reproduces the counts of the stored texts, which are given by row.

    Lucene does not record its analyser, and the wrong one would miss query terms in silence.
    """
    known = {row: text for row, text in texts.items() if isinstance(text, str)}
    if not known:
        note(
            "the Lucene index stores no text, so nothing confirms that it was built with"
            f" {statistics.analysis}"
        )
        return
    rows = list(known)
    analysed = statistics.count(known.values())
    indexed = statistics.counts[rows]
    indexed.resize(analysed.shape)
    differences = (analysed != indexed).sum(axis=1)
    if differences.any():
        docno = statistics.docnos.texts[rows[differences.argmax()]].as_py()
        raise InputError(
            f"the Lucene index was not built with {statistics.analysis}: document {docno!r} gets"
            " other terms. Pass the language, stemming, stemmer and stopwords that it was built"
            " with"
        )
