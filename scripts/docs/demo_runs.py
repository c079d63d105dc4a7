"""Run four small retrieval systems on the demo, and write the files that runs/README.md lists."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import Stemmer

import orf_ir
from orf_ir.arrays import Floats

DEMO = Path(__file__).parents[2] / "runs" / "demo"
DEPTH = 20
STEMMER = Stemmer.Stemmer("english")


def stems(text: str) -> list[str]:
    return STEMMER.stemWords(re.findall(r"[a-z]{3,}", text.lower()))


def four_grams(text: str) -> list[str]:
    return [text.lower()[start : start + 4] for start in range(len(text) - 3)]


def count_terms(
    documents: list[str], queries: list[str], split: Callable[[str], list[str]]
) -> tuple[Floats, Floats]:
    vocabulary = sorted({term for text in documents for term in split(text)})
    bags = [Counter(split(text)) for text in documents + queries]
    counts = np.array([[bag[term] for term in vocabulary] for bag in bags], float)
    return counts[: len(documents)], counts[len(documents) :]


def idf(documents: Floats) -> Floats:
    return np.log((len(documents) + 1) / ((documents > 0).sum(axis=0) + 0.5))


def bm25(documents: Floats, queries: Floats, k1: float, b: float) -> Floats:
    lengths = documents.sum(axis=1, keepdims=True)
    saturation = k1 * (1 - b + b * lengths / lengths.mean())
    return queries @ (idf(documents) * documents / (documents + saturation)).T


def embed(documents: Floats, queries: Floats, dimensions: int | None = None) -> list[Floats]:
    """Unit tf·idf vectors of both; with `dimensions`, in a latent semantic space."""
    vectors = [counts * idf(documents) for counts in (documents, queries)]
    if dimensions:
        _, _, axes = np.linalg.svd(vectors[0], full_matrices=False)
        vectors = [side @ axes[:dimensions].T for side in vectors]
    return [side / np.linalg.norm(side, axis=1, keepdims=True) for side in vectors]


def cosine(documents: Floats, queries: Floats) -> Floats:
    return queries @ documents.T


def write(path: Path, qids: Sequence[str], docnos: Sequence[str], matrix: Floats) -> None:
    run = {
        qid: {
            docno: score for docno, score in zip(docnos, scores.round(6), strict=True) if score > 0
        }
        for qid, scores in zip(qids, matrix, strict=True)
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    orf_ir.write_run(run, path, tag=path.stem, depth=DEPTH)


def halves(texts: dict[str, str], separator: str) -> dict[str, str]:
    """Each text as two parts that overlap by a word."""
    parts = {}
    for name, text in texts.items():
        words = text.split()
        middle = len(words) // 2
        parts[f"{name}{separator}1"] = " ".join(words[: middle + 1])
        parts[f"{name}{separator}2"] = " ".join(words[middle:])
    return parts


def write_bm25(path: Path, documents: dict[str, str], queries: dict[str, str]) -> None:
    counts = count_terms(list(documents.values()), list(queries.values()), stems)
    write(path, list(queries), list(documents), bm25(*counts, k1=1.2, b=0.75))


def write_suite(qids: list[str], docnos: list[str], systems: dict[str, Floats]) -> None:
    """The first and the second six topics, as two collections."""
    judgements = (DEMO / "qrels.txt").read_text().splitlines(keepends=True)
    for name, some in (("first", slice(None, 6)), ("second", slice(6, None))):
        folder = DEMO.parent / "suite" / name
        for system in ("bm25", "lsa", "ngrams"):
            write(folder / "runs" / f"{system}.trec", qids[some], docnos, systems[system][some])
        own = [line for line in judgements if line.split()[0] in qids[some]]
        (folder / "qrels.txt").write_text("".join(own))


def main() -> None:
    records = map(json.loads, (DEMO / "docs.jsonl").read_text().splitlines())
    documents = {record["docno"]: record["text"] for record in records}
    topics = dict(orf_ir.read_topics(DEMO / "topics.tsv").to_numpy())
    texts = list(documents.values()), list(topics.values())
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
        write(DEMO / "runs" / f"{name}.trec", list(topics), list(documents), matrix)

    write_bm25(DEMO / "passages.trec", halves(documents, "#"), topics)
    write_bm25(DEMO / "variants.trec", documents, halves(topics, "_"))
    write_suite(list(topics), list(documents), systems)


if __name__ == "__main__":
    main()
