"""Compare BM25, a dense retriever, ICM and their fusions in one pt.Experiment.

This needs the `pisa` extra. It uses only orf_ir's public API, so it can be copied and changed.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyterrier as pt
from ir_measures import AP, nDCG
from pyterrier_pisa import PisaIndex

import orf_ir

DEPTH = 1000
MEASURES = [AP @ DEPTH, nDCG @ 10]
ESTIMATORS = ["joint", "independent", "copula", "adaptive"]


class Collection:
    """A folder with docs.jsonl (which may be compressed), topics.tsv, qrels.txt and runs/."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = folder.name
        self.topics = orf_ir.read_topics(folder / "topics.tsv")
        self.qrels = orf_ir.read_qrels(folder / "qrels.txt")

    def documents(self) -> Iterator[dict[str, str]]:
        path = self._file("docs.jsonl*")
        with pd.read_json(path, lines=True, dtype=False, chunksize=10_000) as chunks:
            for chunk in chunks:
                yield from chunk[["docno", "text"]].astype(str).to_dict("records")

    def run(self, name: str) -> pd.DataFrame:
        return orf_ir.read_run(self._file(f"runs/{name}.*"))

    def _file(self, pattern: str) -> Path:
        matches = sorted(self.folder.glob(pattern))
        if not matches:
            raise orf_ir.InputError(f"{self.folder} has no {pattern}")
        return matches[0]


class Dataset:
    """A collection of ir_datasets."""

    def __init__(self, name: str) -> None:
        import ir_datasets

        self.name = name
        self._dataset = ir_datasets.load(name)
        self.qrels = orf_ir.read_qrels(f"irds:{name}")
        queries = [(query.query_id, query.default_text()) for query in self._dataset.queries_iter()]
        self.topics = pd.DataFrame(queries, columns=["qid", "query"])

    def documents(self) -> Iterator[dict[str, str]]:
        for document in self._dataset.docs_iter():
            yield {"docno": document.doc_id, "text": document.default_text()}


def open_collection(name: str) -> Collection | Dataset:
    if name.startswith("irds:"):
        return Dataset(name.removeprefix("irds:"))
    return Collection(Path(name))


def dense_run(collection: Collection | Dataset, stored: str | None, encoder: str) -> pd.DataFrame:
    """The stored run, which is a file or a name in the collection's runs/, or else a new one."""
    if stored is None:
        return encode_and_search(collection, encoder)
    if isinstance(collection, Collection) and not Path(stored).is_file():
        return collection.run(stored)
    return orf_ir.read_run(stored)


def encode_and_search(collection: Collection | Dataset, encoder: str) -> pd.DataFrame:
    """Exact cosine search, with every document's vector in memory."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(encoder)
    documents = pd.DataFrame(collection.documents())
    vectors = model.encode(documents["text"].tolist(), normalize_embeddings=True)
    results = []
    for qid, query in collection.topics[["qid", "query"]].itertuples(index=False):
        scores = vectors @ model.encode(query, normalize_embeddings=True)
        best = np.argsort(-scores)[:DEPTH]
        docnos = documents["docno"].iloc[best]
        results.append(pd.DataFrame({"qid": qid, "docno": docnos, "score": scores[best]}))
    return pd.concat(results)


def systems(
    bm25: pt.Transformer, dense: pt.Transformer, index: orf_ir.TermIndex
) -> dict[str, pt.Transformer]:
    icm = bm25 >> orf_ir.ICMScorer(index, feedback=10)
    named = {
        "BM25": bm25,
        "dense": dense,
        "BM25 >> ICM, feedback": icm,
        "Fusion(BM25, dense)": orf_ir.Fusion(bm25, dense),
        "Fusion of all three, rrf": orf_ir.Fusion(bm25, dense, icm, method="rrf"),
        "Fusion of all three": orf_ir.Fusion(bm25, dense, icm),
    }
    features = orf_ir.Features(bm25, dense, icm)
    for estimator in ESTIMATORS:
        reranker = orf_ir.OIQReranker(estimator=estimator)
        named[f"Features >> OIQReranker, {estimator}"] = features >> reranker
    return named


def experiment(collection: Collection | Dataset, dense_results: pd.DataFrame) -> pd.DataFrame:
    """A row for each system, and a column for each measure."""
    qrels = collection.qrels
    judged_topics = collection.topics[collection.topics["qid"].isin(qrels["qid"])]
    index = orf_ir.TermIndex.from_documents(collection.documents())
    dense = pt.Transformer.from_df(dense_results)
    with TemporaryDirectory() as folder:
        pisa = PisaIndex(f"{folder}/pisa", text_field="text")
        pisa.index(collection.documents())
        bm25 = pisa.bm25(k1=1.2, b=0.75, num_results=DEPTH)
        named = systems(bm25, dense, index)
        table = pt.Experiment(list(named.values()), judged_topics, qrels, MEASURES, list(named))
    return table.set_index("name")


def print_table(measure: str, values: pd.DataFrame) -> None:
    """Print systems × collections as Markdown, with each system's mean."""
    values = values.assign(mean=values.mean(axis=1))
    print(f"\n| {measure} | {' | '.join(values.columns)} |")
    print("| --- |" + " ---: |" * len(values.columns))
    for system, row in values.iterrows():
        cells = " | ".join(f"{value:.4f}" for value in row)
        print(f"| {system} | {cells} |")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "collections",
        nargs="+",
        help="irds:NAME, or a folder of docs.jsonl, topics.tsv and qrels.txt",
    )
    parser.add_argument(
        "--dense-run", help="a stored dense run: a file, or its name in each folder's runs/"
    )
    parser.add_argument(
        "--encoder",
        default="sentence-transformers/all-MiniLM-L6-v2",
        help="the model that encodes the collection if there is no --dense-run",
    )
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    warnings.simplefilter("ignore", orf_ir.Note)
    tables = {}
    for name in arguments.collections:
        collection = open_collection(name)
        dense_results = dense_run(collection, arguments.dense_run, arguments.encoder)
        tables[collection.name] = experiment(collection, dense_results)
    for measure in map(str, MEASURES):
        print_table(measure, pd.DataFrame({name: table[measure] for name, table in tables.items()}))


if __name__ == "__main__":
    main()
