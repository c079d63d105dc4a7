"""BM25, a dense retriever, ICM and their fusion in one pt.Experiment. Needs the `pisa` extra."""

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
from orf_ir.information.estimator import ESTIMATORS
from scripts.common.collections import Collection
from scripts.common.reporting import print_rows

DEPTH = 1000


class Dataset:
    """An ir_datasets collection, with the face of a local one."""

    def __init__(self, name: str) -> None:
        import ir_datasets

        self.name, self._dataset = name, ir_datasets.load(name)
        self.qrels = orf_ir.read_qrels(f"irds:{name}")
        queries = [(query.query_id, query.default_text()) for query in self._dataset.queries_iter()]
        self.topics = pd.DataFrame(queries, columns=["qid", "query"])

    def documents(self) -> Iterator[dict[str, str]]:
        return (
            {"docno": doc.doc_id, "text": doc.default_text()} for doc in self._dataset.docs_iter()
        )


def encode_and_search(collection: Collection | Dataset, encoder: str) -> pd.DataFrame:
    """Exact cosine search, with every document's vector in memory."""
    from sentence_transformers import SentenceTransformer

    model, documents = SentenceTransformer(encoder), pd.DataFrame(collection.documents())
    vectors = model.encode(documents["text"].tolist(), normalize_embeddings=True)
    results = []
    for qid, query in collection.topics[["qid", "query"]].itertuples(index=False):
        scores = vectors @ model.encode(query, normalize_embeddings=True)
        top = np.argsort(-scores)[:DEPTH]
        results.append(
            pd.DataFrame({"qid": qid, "docno": documents["docno"].iloc[top], "score": scores[top]})
        )
    return pd.concat(results)


def experiment(collection: Collection | Dataset, dense_run: pd.DataFrame) -> pd.DataFrame:
    with TemporaryDirectory() as folder:
        engine = PisaIndex(f"{folder}/pisa", text_field="text")
        engine.index(collection.documents())
        bm25 = engine.bm25(k1=1.2, b=0.75, num_results=DEPTH)
        dense = pt.Transformer.from_df(dense_run)
        icm = bm25 >> orf_ir.ICMScorer(
            orf_ir.TermIndex.from_documents(collection.documents()), feedback=10
        )
        features = orf_ir.Features(bm25, dense, icm)
        systems = {
            "BM25": bm25,
            "dense": dense,
            "BM25 >> ICM, feedback": icm,
            "Fusion(BM25, dense)": orf_ir.Fusion(bm25, dense),
            "Fusion of all three, rrf": orf_ir.Fusion(bm25, dense, icm, method="rrf"),
            "Fusion of all three": orf_ir.Fusion(bm25, dense, icm),
        } | {
            f"Features >> OIQReranker, {name}": features >> orf_ir.OIQReranker(estimator=name)
            for name in ESTIMATORS
        }
        topics = collection.topics[collection.topics["qid"].isin(collection.qrels["qid"])]
        table = pt.Experiment(
            list(systems.values()), topics, collection.qrels, [AP @ DEPTH, nDCG @ 10], list(systems)
        )
    return table.set_index("name")


def main() -> None:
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
        "--encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="without --dense-run"
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", orf_ir.Note)
    tables = {}
    for name in arguments.collections:
        collection = (
            Dataset(name.removeprefix("irds:"))
            if name.startswith("irds:")
            else Collection(Path(name))
        )
        if arguments.dense_run is None:
            dense = encode_and_search(collection, arguments.encoder)
        elif isinstance(collection, Collection) and not Path(arguments.dense_run).is_file():
            dense = collection.run(arguments.dense_run)
        else:
            dense = orf_ir.read_run(arguments.dense_run)
        tables[collection.name] = experiment(collection, dense)
    for measure, table in pd.concat(tables, axis=1).T.groupby(level=1):
        rows = table.droplevel(1).T.assign(mean=table.mean()).rename_axis(measure).reset_index()
        print_rows(rows.to_dict("records"))


if __name__ == "__main__":
    main()
