"""Indexing and retrieval against bm25s with its Numba backend, and against PISA."""

import os
from collections.abc import Callable, Iterator
from functools import partial

import bm25s
import pandas as pd
import Stemmer

import orf_ir
from scripts.speed import corpora
from scripts.speed.commands import ORF_IR
from scripts.speed.corpora import Corpus
from scripts.speed.timing import seconds, side_by_side, usage
from scripts.speed.workloads import SCRATCH, zipf_texts

MS_MARCO_PASSAGES = 8_800_000
_PASSAGES_AT_ONCE = 100_000


def tokenise(texts: list[str]) -> object:
    stemmer = Stemmer.Stemmer("english")
    return bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, show_progress=False)


class Engines:
    """One corpus in each engine's index."""

    def __init__(self, corpus: Corpus) -> None:
        from pyterrier_pisa import PisaIndex

        documents = [{"docno": str(row), "text": text} for row, text in enumerate(corpus.texts)]
        self.ours = orf_ir.TermIndex()
        self.bm25s = bm25s.BM25(backend="numba")
        self.pisa = PisaIndex(str(SCRATCH / corpus.name), text_field="text", threads=os.cpu_count())
        self.our_seconds = seconds(partial(self.ours.index, documents))
        self.bm25s_seconds = seconds(partial(self._index_with_bm25s, corpus.texts))
        self.pisa.index(documents)

    def _index_with_bm25s(self, texts: list[str]) -> None:
        self.bm25s.index(tokenise(texts), show_progress=False)

    def search_with_bm25s(self, queries: list[str], depth: int) -> object:
        return self.bm25s.retrieve(tokenise(queries), k=depth, n_threads=-1, show_progress=False)


def retrieval_row(engines: Engines, queries: list[str]) -> dict[str, str]:
    """Our time over the peer's, for each depth, and with feedback."""
    topics = pd.DataFrame({"qid": map(str, range(len(queries))), "query": queries})
    cells = {}
    for depth in (10, 1000):
        works: list[Callable[[], object]] = [
            partial(engines.ours.retriever(num_results=depth), topics),
            partial(engines.search_with_bm25s, queries, depth),
            partial(engines.pisa.bm25(num_results=depth), topics),
        ]
        ours, with_bm25s, with_pisa = side_by_side(*works)
        cells[f"top {depth}: ms"] = f"{1000 * ours / len(queries):.3f}"
        cells[f"top {depth}: over bm25s"] = f"{ours / with_bm25s:.2f}"
        cells[f"top {depth}: over PISA"] = f"{ours / with_pisa:.2f}"
    ours, with_bm25s = side_by_side(
        partial(engines.ours.retriever(feedback=10), topics),
        partial(engines.search_with_bm25s, queries, 1000),
        repeats=3,
    )
    cells["feedback: over bm25s"] = f"{ours / with_bm25s:.1f}"
    return cells


def rows() -> Iterator[dict[str, str]]:
    makers = corpora.real_text, corpora.long_documents, corpora.real_passages, corpora.zipf_passages
    for make in makers:
        corpus = make()
        engines = Engines(corpus)
        indexing = f"{engines.our_seconds / engines.bm25s_seconds:.2f}"
        for length, queries in corpus.queries.items():
            names = {"collection": corpus.name, "queries": length}
            yield names | retrieval_row(engines, queries) | {"indexing: over bm25s": indexing}


def large_index_rows() -> Iterator[dict[str, str]]:
    passages = SCRATCH / "passages.tsv"
    with passages.open("w") as file:
        for first in range(0, MS_MARCO_PASSAGES, _PASSAGES_AT_ONCE):
            texts = zipf_texts(_PASSAGES_AT_ONCE, 56, seed=first)
            file.writelines(f"{docno}\t{text}\n" for docno, text in enumerate(texts, first))
    folder = SCRATCH / "terms"
    used = usage(ORF_IR, "index", passages, "-o", folder, repeats=1)
    bytes_on_disk = sum(file.stat().st_size for file in folder.rglob("*"))
    yield {
        "work": "orf-ir index, 8.8M Zipf passages of 56 words",
        "seconds": f"{used.seconds:.0f}",
        "peak GiB": f"{used.peak_gib:.2f}",
        "GiB on disk": f"{bytes_on_disk / 2**30:.1f}",
    }
