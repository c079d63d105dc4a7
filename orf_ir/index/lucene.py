"""The counts and the analysis of a Lucene index, through Pyserini."""

import json
import sys
from array import array
from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from orf_ir.index.analysis import Analysis
from orf_ir.index.counting import Counted, count_matrix
from orf_ir.index.statistics import Statistics
from orf_ir.index.storage import build
from orf_ir.messages import InputError, note, progress

_FIELD = "contents"
_END_OF_POSTINGS = 2**31 - 1
_DOCUMENTS_CHECKED = 50
ONE_JVM = (
    "Pyserini and Terrier share one Java machine, and the first to start fixes its classpath, so the other's classes"
    " cannot be found. Run each in a process of its own, and pass the results on with write_run"
)


def java_is_running() -> bool:
    return bool(getattr(sys.modules.get("jnius_config"), "vm_running", False))


def pyserini(module: str) -> Any:
    taken = "pyserini.pyclass" not in sys.modules and java_is_running()
    try:
        return import_module(f"pyserini.{module}")
    except Exception as error:  # pyjnius raises plain Exception when it finds no Java
        if (taken or "NoClassDefFound" in str(error)) and not isinstance(error, ImportError):
            raise InputError(ONE_JVM) from error
        raise InputError(
            f"this needs Pyserini (pip install 'orf-ir[pyserini]') and Java 21: {error}"
        ) from error


def java_class(name: str) -> Any:
    try:
        return pyserini("pyclass").autoclass(name)
    except Exception as error:
        raise InputError(ONE_JVM) if "NoClassDefFound" in str(error) else error from None


def lucene_folder(path: str | Path) -> str:
    # Lucene would create a folder that is missing.
    if not any(Path(path).glob("segments_*")):
        raise InputError(f"{path} is not the folder of a Lucene index")
    return str(path)


@dataclass(frozen=True)
class Lucene(Analysis, kind="lucene"):
    """The arguments of Pyserini's `get_lucene_analyzer`."""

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
            return analysis.Analyzer(analysis.get_lucene_analyzer(**asdict(self))).analyze
        except ValueError:
            raise InputError(
                f"Pyserini has no analyser for language {self.language!r}; try 'en' or 'de'"
            ) from None


def read_lucene(index: Any, analysis: Lucene) -> Statistics:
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


def _read(reader: Any, analysis: Lucene) -> Statistics:
    analysis.splitter()  # bad options fail before the long part
    live = java_class("org.apache.lucene.index.MultiBits").getLiveDocs(reader)
    rows = [row for row in range(reader.maxDoc()) if live is None or live.get(row)]
    stored = reader.storedFields()
    docnos = [stored.document(row).get("id") for row in progress(rows, "Reading docnos")]
    counts, terms = _postings(reader)
    if live is not None:
        counts = counts[rows]
        used = np.unique(counts.indices)
        counts, terms = counts[:, used], [terms[term] for term in used]
    statistics = build(Counted([(docnos, counts)], terms, analysis))
    sample = range(0, len(rows), max(1, len(rows) // _DOCUMENTS_CHECKED))
    _check_analysis(statistics, {row: _stored_text(stored.document(rows[row])) for row in sample})
    return statistics


def _postings(reader: Any) -> tuple[sparse.csr_array, list[str]]:
    """Documents × terms from the inverted lists, which every index has; document vectors are optional."""
    field = java_class("org.apache.lucene.index.MultiTerms").getTerms(reader, _FIELD)
    if field is None:
        raise InputError(
            f"the Lucene index has no text in a {_FIELD!r} field; is it a dense index?"
        )
    cursor, terms = field.iterator(), []
    starts, documents, counts = array("q", [0]), array("i"), array("i")
    for term in progress(iter(cursor.next, None), "Reading terms"):
        terms.append(term.utf8ToString())
        postings = cursor.postings(None)
        frequency = postings.freq
        for document in iter(postings.nextDoc, _END_OF_POSTINGS):
            documents.append(document)
            counts.append(frequency())
        starts.append(len(documents))
    by_term = count_matrix(
        np.asarray(counts), np.asarray(documents), np.asarray(starts), reader.maxDoc()
    )
    return by_term.T.tocsr(), terms


def _stored_text(document: Any) -> str | None:
    if (text := document.get(_FIELD)) is not None:
        return text
    try:
        return json.loads(document.get("raw"))[_FIELD]
    except (TypeError, ValueError, KeyError):
        return None


def _check_analysis(statistics: Statistics, texts: dict[int, str | None]) -> None:
    """The wrong analyser would quietly miss query terms, so it must reproduce the counts of stored texts."""
    known = {row: text for row, text in texts.items() if isinstance(text, str)}
    if not known:
        note(
            f"the Lucene index stores no text, so nothing confirms that it was built with {statistics.analysis}"
        )
        return
    ours, theirs = statistics.count(known.values()), statistics.counts[list(known)]
    theirs.resize(ours.shape)
    if (differing := (ours != theirs).sum(axis=1)).any():
        docno = statistics.docnos.texts[list(known)[differing.argmax()]].as_py()
        raise InputError(
            f"the Lucene index was not built with {statistics.analysis}: document {docno!r} gets other terms. "
            "Pass the language, stemming, stemmer and stopwords that it was built with"
        )
