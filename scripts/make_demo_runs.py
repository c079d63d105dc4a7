"""Run four small retrieval systems over the demo collection."""

import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import Stemmer

import orf_ir
from orf_ir.arrays import Floats

DEMO = Path(__file__).parents[1] / "runs" / "demo"
DEPTH = 20
STEMMER = Stemmer.Stemmer("english")


def stems(text: str) -> list[str]:
    return STEMMER.stemWords(re.findall(r"[a-z]{3,}", text.lower()))


def four_grams(text: str) -> list[str]:
    return [text.lower()[start : start + 4] for start in range(len(text) - 3)]


def count_terms(documents: list[str], queries: list[str], split: Callable[[str], list[str]]) -> tuple[Floats, Floats]:
    vocabulary = sorted({term for text in documents for term in split(text)})
    bags = [Counter(split(text)) for text in documents + queries]
    counts = np.array([[bag[term] for term in vocabulary] for bag in bags], float)
    return counts[: len(documents)], counts[len(documents) :]


def idf(documents: Floats) -> Floats:
    return np.log((len(documents) + 1) / ((documents > 0).sum(axis=0) + 0.5))


def bm25(documents: Floats, queries: Floats, k1: float, b: float) -> Floats:
    lengths = documents.sum(axis=1, keepdims=True)
    return queries @ (idf(documents) * documents / (documents + k1 * (1 - b + b * lengths / lengths.mean()))).T


def embed(documents: Floats, queries: Floats, dimensions: int | None = None) -> list[Floats]:
    vectors = [counts * idf(documents) for counts in (documents, queries)]
    if dimensions:
        axes = np.linalg.svd(vectors[0], full_matrices=False)[2][:dimensions]
        vectors = [side @ axes.T for side in vectors]
    return [side / np.linalg.norm(side, axis=1, keepdims=True) for side in vectors]


def cosine(documents: Floats, queries: Floats) -> Floats:
    return queries @ documents.T


def main() -> None:
    records = [json.loads(line) for line in (DEMO / "docs.jsonl").read_text().splitlines()]
    topics = orf_ir.read_topics(DEMO / "topics.tsv")
    texts = [record["text"] for record in records], list(topics["query"])
    words = count_terms(*texts, stems)
    latent = embed(*words, dimensions=20)
    np.save(DEMO / "doc_vectors.npy", latent[0].astype(np.float16))
    systems = {
        "bm25": bm25(*words, k1=1.2, b=0.75),
        "bm25-tuned": bm25(*words, k1=0.9, b=0.4),
        "lsa": cosine(*latent),
        "ngrams": cosine(*embed(*count_terms(*texts, four_grams))),
    }
    for name, matrix in systems.items():
        run = {
            qid: {record["docno"]: score for record, score in zip(records, scores.round(6), strict=True) if score > 0}
            for qid, scores in zip(topics["qid"], matrix, strict=True)
        }
        orf_ir.write_run(run, DEMO / "runs" / f"{name}.trec", tag=name, depth=DEPTH)


if __name__ == "__main__":
    main()
