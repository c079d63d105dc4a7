"""The counts and the analysis of PISA and Terrier indexes, whose bindings import PyTerrier."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyterrier as pt

from orf_ir.index.analysis import Analysis
from orf_ir.index.counting import Counted, count_bags
from orf_ir.index.lucene import ONE_JVM, java_is_running
from orf_ir.messages import InputError

_DOCUMENTS_CHECKED = 20_000


def _pisa() -> Any:
    try:
        import pyterrier_pisa
    except ImportError:
        raise InputError(
            "PISA's analysis needs pyterrier-pisa: pip install 'orf-ir[pisa]'"
        ) from None
    return pyterrier_pisa


@dataclass(frozen=True)
class Pisa(Analysis, kind="pisa"):
    stemmer: str
    stop_terms: Sequence[str]  # PISA compares stop words after stemming

    def splitter(self) -> Callable[[str], list[str]]:
        return partial(_pisa().tokenize, stemmer=self.stemmer)

    def terms_of(self, words: list[str]) -> Sequence[str | None]:
        stop_terms = set(self.stop_terms)
        return [None if word in stop_terms else word for word in words]


def read_pisa(index: Any) -> Counted:
    pisa = _pisa()
    index = pisa.PisaIndex(str(index)) if isinstance(index, str | Path) else index
    if (
        not isinstance(index, pisa.PisaIndex)
        or not index.built()
        or not (index.path / "fwd").exists()
    ):
        raise InputError(f"{index!r} is not a PISA index built from text")
    stops = (
        index.stops
        if isinstance(index.stops, list)
        else pisa.stopwords._STOPWORDS.get(index.stops.value, ())
    )
    stop_terms = {terms[0] for terms in map(index.tokenize, stops) if len(terms) == 1}
    return _copy(
        index.get_corpus_iter(verbose=False),
        stop_terms,
        Pisa(index.stemmer.value, sorted(stop_terms)),
    )


@dataclass(frozen=True)
class Terrier(Analysis, kind="terrier"):
    tokeniser: str
    pipeline: Sequence[str]
    stopwords: Sequence[str]

    def splitter(self) -> Callable[[str], list[str]]:
        tokenisers = pt.terrier.TerrierTokeniser
        return tokenisers.java_tokeniser(tokenisers._to_obj(self.tokeniser)).getTokens

    def terms_of(self, words: list[str]) -> Sequence[str | None]:
        stopwords = set(self.stopwords)
        terms = [None if not word or word in stopwords else word for word in words]
        for stage in self.pipeline:  # through pyjnius, an accessor takes only one stage
            accessor = pt.java.autoclass("org.terrier.terms.BaseTermPipelineAccessor")(stage)
            terms = [term and accessor.pipelineTerm(term) for term in terms]
        return terms


def read_terrier(index: Any, tokeniser: str | None) -> Counted:
    if "pyserini.pyclass" in sys.modules and java_is_running() and not pt.java.started():
        raise InputError(ONE_JVM)
    source = pt.terrier.TerrierIndex.coerce(index)
    setting = java_cast(
        source.index_obj(), "org.terrier.structures.PropertiesIndex"
    ).getIndexProperty
    stages = [
        stage.strip() for stage in setting("termpipelines", "Stopwords,PorterStemmer").split(",")
    ]
    # PyTerrier's stage for a custom stop list works only inside Terrier's retrieval, so the list is applied here.
    stages = [stage for stage in stages if stage and "PyTerrierCustomStopwordList" not in stage]
    stopwords = [
        word.replace("\\,", ",")
        for word in re.split(r"(?<!\\),", setting("pyterrier.stopwords", ""))
    ]
    sample = {
        term
        for document in islice(source.get_corpus_iter(return_toks=True), _DOCUMENTS_CHECKED)
        for term in document["toks"]
    }
    names = (
        [recorded]
        if (recorded := tokeniser or setting("tokeniser", ""))
        else ["english", "utf", "twitter"]
    )
    analysis = keeping_whole([Terrier(name, stages, stopwords) for name in names], sample)
    return _copy(source.get_corpus_iter(return_toks=True), set(), analysis)


def java_cast(index: Any, interface: str) -> Any:
    """pyjnius does not check a cast, and a wrong one crashes the process."""
    from jnius import cast, find_javaclass

    if not find_javaclass(interface).isInstance(index):
        raise InputError(
            "from_terrier needs one index on disk, not one in memory or merged from several"
        )
    return cast(interface, index)


def keeping_whole(analyses: Sequence[Analysis], terms: set[str]) -> Analysis:
    """The first analysis that cuts none of the index's own terms, as the English tokeniser would cut café."""
    for analysis in analyses:
        split = analysis.splitter()
        if (
            cut := next(
                (term for term in sorted(terms) if list(split(term)) not in ([term], [])), None
            )
        ) is None:
            return analysis
    raise InputError(
        f"the index holds the term {cut!r}, which this tokeniser would cut; pass tokeniser= as it was built"
    )


def _copy(corpus: Iterable[Mapping[str, Any]], stop_terms: set[str], analysis: Analysis) -> Counted:
    bags = (
        (one["docno"], {term: n for term, n in one["toks"].items() if term not in stop_terms})
        for one in corpus
    )
    return count_bags(bags, analysis)
