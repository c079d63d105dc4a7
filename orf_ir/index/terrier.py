"""Reads the counts and the analysis of a Terrier index, through PyTerrier's Java bindings.

PyTerrier is imported only when it is needed, so that a copied index opens without it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from orf_ir.index.analysis import Analysis
from orf_ir.index.counting import Counted
from orf_ir.index.inverted_lists import InvertedList, counts_by_document
from orf_ir.index.java import ONE_JVM, java_is_running, pyserini_is_loaded
from orf_ir.messages import InputError, progress

if TYPE_CHECKING:
    from jnius import JavaClass

_PROPERTIES_FILE = "data.properties"
_DEFAULT_PIPELINE = "Stopwords,PorterStemmer"
_CUSTOM_STOP_STAGE = "PyTerrierCustomStopwordList"
_USUAL_TOKENISERS = ("english", "utf", "twitter")
_DOCNOS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Terrier(Analysis, kind="terrier"):
    """Terrier's analysis.

    Attributes:
        tokeniser: PyTerrier's name for the tokeniser, or the name of its Java class.
        pipeline: the stages of the term pipeline, such as "Stopwords" and "PorterStemmer".
        stopwords: the user's own stop words, which are dropped before the pipeline.
    """

    tokeniser: str
    pipeline: Sequence[str]
    stopwords: Sequence[str]

    def splitter(self) -> Callable[[str], list[str]]:
        pt = _pyterrier()
        tokenisers = pt.terrier.TerrierTokeniser
        by_name = {tokeniser.value: tokeniser for tokeniser in tokenisers}
        tokeniser = tokenisers.java_tokeniser(by_name.get(self.tokeniser, self.tokeniser))
        # Terrier leaves null or "" in place of a word that it drops, such as a very long one.
        return lambda text: [word for word in tokeniser.getTokens(text) if word]

    def terms_of(self, words: list[str]) -> Sequence[str | None]:
        accessor = _pyterrier().java.autoclass("org.terrier.terms.BaseTermPipelineAccessor")
        stopwords = set(self.stopwords)
        terms = [None if word in stopwords else word for word in words]
        for stage in self.pipeline:
            # Through pyjnius, an accessor takes only one stage.
            apply_stage = accessor(stage).pipelineTerm
            terms = [apply_stage(term) if term else None for term in terms]
        return terms


def _pyterrier() -> ModuleType:
    import pyterrier as pt

    if java_is_running() and pyserini_is_loaded() and not pt.java.started():
        raise InputError(ONE_JVM)
    return pt


def is_terrier_index(index: object) -> bool:
    """Whether this is one of the things that `read_terrier` takes. It does not start Java."""
    if isinstance(index, str | Path):
        return _properties_file(Path(index)).is_file()
    is_java_object = type(index).__name__.startswith("org.terrier.")
    return is_java_object or hasattr(type(index), "index_obj")


def _properties_file(path: Path) -> Path:
    return path if path.suffix == ".properties" else path / _PROPERTIES_FILE


def read_terrier(index: object, tokeniser: str | None = None) -> Counted:
    """Copy the counts of a `TerrierIndex`, an `IndexRef`, an `Index`, or the path of an index."""
    java_index = _opened(index)
    properties = _properties(java_index)
    docnos = _docnos(java_index)
    counts, terms = counts_by_document(_inverted_lists(java_index), len(docnos))

    named = tokeniser or properties.getIndexProperty("tokeniser", "")
    tokenisers = [named] if named else _USUAL_TOKENISERS
    pipeline = _pipeline(properties)
    stopwords = _own_stop_words(properties)
    analyses = [Terrier(name, pipeline, stopwords) for name in tokenisers]
    return Counted([(docnos, counts)], terms, _first_that_fits(analyses, terms))


def _opened(index: object) -> JavaClass:
    """Terrier's own `Index` object."""
    if not is_terrier_index(index):
        raise InputError(
            f"{index!r:.80} is not a Terrier index; give a TerrierIndex, an IndexRef, an Index,"
            f" or a folder that holds {_PROPERTIES_FILE}"
        )
    pt = _pyterrier()
    if isinstance(index, pt.terrier.TerrierIndex) and not index.built():
        raise InputError(f"{index!r} has not been built; call its index(documents) first")
    return pt.terrier.TerrierIndex.coerce(index).index_obj()


def _properties(java_index: JavaClass) -> JavaClass:
    """The index as an object that can tell the settings that it was built with."""
    from jnius import cast, find_javaclass

    interface = "org.terrier.structures.PropertiesIndex"
    # pyjnius does not check a cast, and a wrong one crashes the process.
    if not find_javaclass(interface).isInstance(java_index):
        raise InputError(
            "a Terrier index that was built in memory or merged from several does not record its"
            " stemmer and stop words; give one index on disk"
        )
    return cast(interface, java_index)


def _pipeline(properties: JavaClass) -> list[str]:
    """The stage for the user's own stop words works only inside Terrier, so it is left out."""
    listed = properties.getIndexProperty("termpipelines", _DEFAULT_PIPELINE)
    stages = [stage.strip() for stage in listed.split(",")]
    return [stage for stage in stages if stage and _CUSTOM_STOP_STAGE not in stage]


def _own_stop_words(properties: JavaClass) -> list[str]:
    """PyTerrier joins them with commas, and writes a backslash before a comma inside a word."""
    listed = properties.getIndexProperty("pyterrier.stopwords", "")
    words = re.split(r"(?<!\\),", listed)
    return [word.replace("\\,", ",") for word in words if word]


def _docnos(java_index: JavaClass) -> list[str]:
    n_documents = java_index.getCollectionStatistics().getNumberOfDocuments()
    metadata = java_index.getMetaIndex()
    docnos = []
    for start in range(0, n_documents, _DOCNOS_AT_ONCE):
        docids = range(start, min(start + _DOCNOS_AT_ONCE, n_documents))
        docnos += metadata.getItems("docno", list(docids))
    return docnos


def _inverted_lists(java_index: JavaClass) -> Iterator[InvertedList]:
    """Every index has inverted lists, whereas a single-pass index has no direct file."""
    posting_util = _pyterrier().java.autoclass("org.terrier.structures.postings.PostingUtil")
    inverted_index = java_index.getInvertedIndex()
    lexicon = java_index.getLexicon()
    for entry in progress(lexicon, "reading terms", lexicon.numberOfEntries()):
        postings = inverted_index.getPostings(entry.getValue())
        docids, counts = posting_util.getAllPostings(postings)
        postings.close()
        yield InvertedList(entry.getKey(), docids, counts)


def _first_that_fits(analyses: Sequence[Terrier], terms: Sequence[str]) -> Terrier:
    """The first analysis whose tokeniser leaves all of the index's terms whole.

    PyTerrier does not record the tokeniser. But an index that holds "café", for example, cannot
    have been built with the English one, which would cut that word.
    """
    for analysis in analyses:
        changed = _first_changed_term(analysis, terms)
        if changed is None:
            return analysis
    raise InputError(
        f"the index holds the term {changed!r}, which the tokeniser {analysis.tokeniser!r} would"
        " change; name the one that it was built with, as in"
        " TermIndex.from_terrier(index, tokeniser='whitespace')"
    )


def _first_changed_term(analysis: Terrier, terms: Sequence[str]) -> str | None:
    split = analysis.splitter()
    for term in terms:
        words = split(term)
        if words and words != [term]:
            return term
    return None
