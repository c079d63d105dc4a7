"""Reads the counts and the analysis of a PISA index, through pyterrier-pisa."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import TYPE_CHECKING

from orf_ir.index.analysis import Analysis
from orf_ir.index.counting import Counted, count_bags
from orf_ir.messages import InputError

if TYPE_CHECKING:
    from pyterrier_pisa import PisaIndex

_FORWARD_INDEX = "fwd"
_VOCABULARY = "fwd.terms"


@dataclass(frozen=True)
class Pisa(Analysis, kind="pisa"):
    """PISA's analysis. PISA drops stop words after stemming, so `stop_terms` holds stems."""

    stemmer: str
    stop_terms: Sequence[str]

    def splitter(self) -> Callable[[str], list[str]]:
        return partial(_pyterrier_pisa().tokenize, stemmer=self.stemmer)

    def terms_of(self, words: list[str]) -> Sequence[str | None]:
        stop_terms = set(self.stop_terms)
        return [None if word in stop_terms else word for word in words]


def _pyterrier_pisa() -> ModuleType:
    try:
        import pyterrier_pisa
    except ImportError:
        raise InputError("PISA's analysis needs pyterrier-pisa (orf-ir's extra `pisa`)") from None
    return pyterrier_pisa


def is_pisa_index(index: object) -> bool:
    """Whether this is a `PisaIndex`, or the folder of one that was built from text."""
    if isinstance(index, str | Path):
        return (Path(index) / _VOCABULARY).is_file()
    module = sys.modules.get("pyterrier_pisa")
    return module is not None and isinstance(index, module.PisaIndex)


def pisa_version(index: PisaIndex) -> object:
    """A value that changes when the index is built again, or is given other stop words."""
    vocabulary = _opened(index).path / _VOCABULARY
    return vocabulary.stat().st_mtime_ns, repr(index.stops)


def read_pisa(index: object) -> Counted:
    """Copy the counts of a `PisaIndex` or its folder, without the stop words that PISA keeps."""
    pisa_index = _opened(index)
    stop_terms = _stop_terms(pisa_index)
    analysis = Pisa(pisa_index.stemmer.value, sorted(stop_terms))
    return count_bags(_bags_of_terms(pisa_index, stop_terms), analysis)


def _opened(index: object) -> PisaIndex:
    pisa_class = _pyterrier_pisa().PisaIndex
    opened = pisa_class(str(index)) if isinstance(index, str | Path) else index
    if isinstance(opened, pisa_class) and (opened.path / _FORWARD_INDEX).exists():
        return opened
    raise InputError(f"{index!r:.80} is not a PISA index built from text")


def _bags_of_terms(index: PisaIndex, stop_terms: set[str]) -> Iterator[tuple[str, dict[str, int]]]:
    for document in index.get_corpus_iter(verbose=False):
        counts = document["toks"].items()
        yield document["docno"], {term: n for term, n in counts if term not in stop_terms}


def _stop_terms(index: PisaIndex) -> set[str]:
    """The stems that PISA drops from queries."""
    if isinstance(index.stops, list):
        analysed = map(index.tokenize, index.stops)
        return {terms[0] for terms in analysed if len(terms) == 1}
    if index.stops.value == "none":
        return set()
    # PISA logs to standard output, where a command's results go, so it is asked in a subprocess.
    with TemporaryDirectory(prefix="orf-ir-") as scratch:
        answer = Path(scratch) / "stop_terms.json"
        command = [sys.executable, "-m", "orf_ir.index.pisa_stop_terms"]
        arguments = [index.path / _VOCABULARY, index.stemmer.value, index.stops.value, answer]
        subprocess.run([*command, *arguments], check=True, capture_output=True)
        return set(json.loads(answer.read_text("utf-8")))
