"""Indexing, retrieval and re-scoring against bm25s with its Numba backend."""

from collections.abc import Iterator

import bm25s
import pandas as pd
import Stemmer

import orf_ir
from scripts.common.collections import Collection, data_folder
from scripts.speed.commands import ORF_IR
from scripts.speed.timing import Row, seconds, side_by_side, usage
from scripts.speed.workloads import SCRATCH, zipf_texts

MS_MARCO_PASSAGES, _PART = 8_800_000, 100_000


def tokenise(texts: list[str]) -> object:
    return bm25s.tokenize(
        texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False
    )


def measure(name: str, texts: list[str], queries: list[str]) -> Iterator[Row]:
    documents = [{"docno": str(number), "text": text} for number, text in enumerate(texts)]
    index, peer = orf_ir.TermIndex(overwrite=True), bm25s.BM25(backend="numba")
    builds = (
        (lambda: index.index(documents)),
        (lambda: peer.index(tokenise(texts), show_progress=False)),
    )
    ours, theirs = side_by_side(*builds) if len(texts) < _PART else map(seconds, builds)
    yield f"index {name}", ours, "bm25s", theirs

    topics = pd.DataFrame({"qid": list(map(str, range(len(queries)))), "query": queries})
    results = index.retriever()(topics)
    works = {
        "retrieve": lambda: index.retriever()(topics),
        "retrieve with feedback": lambda: index.retriever(feedback=10)(topics),
        "ICMScorer": lambda: orf_ir.ICMScorer(index)(results),
    }
    *times, theirs = side_by_side(
        *works.values(),
        lambda: peer.retrieve(tokenise(queries), k=1000, n_threads=-1, show_progress=False),
        repeats=3,
    )
    for work, time in zip(works, times, strict=True):
        yield f"{work}, {name}, {len(queries)} queries", time, "bm25s retrieving", theirs


def rows() -> Iterator[Row]:
    vaswani = Collection(data_folder() / "collections" / "vaswani")
    yield from measure(
        "Vaswani",
        [document["text"] for document in vaswani.documents()],
        list(vaswani.topics["query"]),
    )
    texts = [text for seed in range(10) for text in zipf_texts(_PART, 56, seed)]
    yield from measure("1M synthetic passages", texts, zipf_texts(500, 6, 99))


def large_index_rows() -> Iterator[dict[str, str]]:
    with (path := SCRATCH / "passages.tsv").open("w") as file:
        for first in range(0, MS_MARCO_PASSAGES, _PART):
            file.writelines(
                f"{number}\t{text}\n"
                for number, text in enumerate(zipf_texts(_PART, 56, first), first)
            )
    used = usage(ORF_IR, "index", path, "-o", SCRATCH / "terms", repeats=1)
    size = sum(file.stat().st_size for file in (SCRATCH / "terms").rglob("*")) / 2**30
    figures = {
        "seconds": f"{used.seconds:.0f}",
        "peak GiB": f"{used.peak_gib:.2f}",
        "GiB on disk": f"{size:.1f}",
    }
    yield {"work": "orf-ir index, 8.8M synthetic passages of 56 words", **figures}
