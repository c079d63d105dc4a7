"""The counts and the analysis of PISA and Terrier indexes, whose bindings import PyTerrier."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyterrier as pt

from orf_ir.messages import InputError, progress
from orf_ir.text.analysis import Analysis
from orf_ir.text.counting import stack_bags
from orf_ir.text.statistics import Statistics


def _pisa() -> Any:
    try:
        import pyterrier_pisa
    except ImportError:
        raise InputError("PISA's analysis needs pyterrier-pisa: pip install 'orf-ir[pisa]'") from None
    return pyterrier_pisa


@dataclass(frozen=True)
class Pisa(Analysis):
    kind = "pisa"
    stemmer: str
    stop_terms: Sequence[str]  # PISA compares stop words after stemming

    def splitter(self) -> Callable[[str], list[str]]:
        return partial(_pisa().tokenize, stemmer=self.stemmer)

    def terms_of(self, words: list[str]) -> Sequence[str | None]:
        stop_terms = set(self.stop_terms)
        return [None if word in stop_terms else word for word in words]


def read_pisa(index: Any) -> Statistics:
    pisa = _pisa()
    index = pisa.PisaIndex(str(index)) if isinstance(index, str | Path) else index
    if not isinstance(index, pisa.PisaIndex) or not index.built() or not (index.path / "fwd").exists():
        raise InputError(f"{index!r} is not a PISA index built from text")
    stops = index.stops if isinstance(index.stops, list) else pisa.stopwords._STOPWORDS.get(index.stops.value, ())
    stop_terms = {terms[0] for terms in map(index.tokenize, stops) if len(terms) == 1}
    return _copy(index.get_corpus_iter(verbose=False), stop_terms, Pisa(index.stemmer.value, sorted(stop_terms)))


@dataclass(frozen=True)
class Terrier(Analysis):
    kind = "terrier"
    tokeniser: str
    pipeline: Sequence[str]
    stopwords: Sequence[str]

    def splitter(self) -> Callable[[str], list[str]]:
        tokenisers = pt.terrier.TerrierTokeniser
        return tokenisers.java_tokeniser(tokenisers._to_obj(self.tokeniser)).getTokens

    def terms_of(self, words: list[str]) -> Sequence[str | None]:
        pipeline = pt.java.autoclass("org.terrier.terms.BaseTermPipelineAccessor")(*self.pipeline or ["NoOp"])
        stopwords = set(self.stopwords)
        return [None if not word or word in stopwords else pipeline.pipelineTerm(word) for word in words]


def read_terrier(index: Any, tokeniser: str) -> Statistics:
    source = pt.terrier.TerrierIndex.coerce(index)
    setting = pt.java.cast("org.terrier.structures.PropertiesIndex", source.index_obj()).getIndexProperty
    stages = [stage.strip() for stage in setting("termpipelines", "Stopwords,PorterStemmer").split(",")]
    # PyTerrier's stage for a custom stop list works only inside Terrier's retrieval, so the list is applied here.
    stages = [stage for stage in stages if stage and "PyTerrierCustomStopwordList" not in stage]
    stopwords = [word.replace("\\,", ",") for word in re.split(r"(?<!\\),", setting("pyterrier.stopwords", ""))]
    return _copy(source.get_corpus_iter(return_toks=True), set(), Terrier(tokeniser, stages, stopwords))


def _copy(corpus: Iterable[Mapping[str, Any]], stop_terms: set[str], analysis: Analysis) -> Statistics:
    docnos: list[str] = []

    def bags() -> Iterator[dict[str, int]]:
        for document in progress(corpus, "Copying"):
            docnos.append(document["docno"])
            yield {term: times for term, times in document["toks"].items() if term not in stop_terms}

    counts, terms = stack_bags(bags())
    return Statistics.from_counts(docnos, counts, terms, analysis)
