"""The pairs of BM25 and a dense run in ORF_IR_DATA/hybrids, and how a ranking of them is measured.

Every ranking is cut at 100 documents. A change is averaged over the pairs of a collection first,
and then over the collections, so that a collection with four pairs counts once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

import orf_ir
from orf_ir.arrays import Floats
from scripts.common.collections import data_folder, read_documents
from scripts.common.reporting import percent

DEPTH = 100


@dataclass(frozen=True)
class Hybrid:
    """Runs of one collection that are fused together, with the documents that feedback reads."""

    collection: str
    run_names: tuple[str, ...]
    least_relevant: int
    documents_file: Path
    vectors_file: Path

    @property
    def name(self) -> str:
        return f"{self.collection}: {' + '.join(self.run_names)}"

    @property
    def folder(self) -> Path:
        return data_folder() / "hybrids" / self.collection

    @property
    def measures(self) -> list[str]:
        return [f"AP(rel={self.least_relevant})", "nDCG@10"]

    @cached_property
    def topics(self) -> pd.DataFrame:
        return orf_ir.read_topics(self.folder / "topics.tsv")

    @cached_property
    def qrels(self) -> pd.DataFrame:
        return orf_ir.read_qrels(self.folder / "qrels.txt")

    @cached_property
    def runs(self) -> dict[str, pd.DataFrame]:
        folder = self.folder / "runs"
        return {name: orf_ir.read_run(folder / f"{name}.gz") for name in self.run_names}

    @property
    def texts(self) -> dict[str, str]:
        """Each document's text, by docno."""
        return _texts(self.documents_file)

    @property
    def index(self) -> orf_ir.TermIndex:
        return _index(self.documents_file)

    @cached_property
    def vectors(self) -> orf_ir.Vectors:
        return orf_ir.Vectors(self.documents_file, self.vectors_file)

    @cached_property
    def reranker_scores(self) -> pd.DataFrame | None:
        """A cross-encoder's score for every candidate. The pairs that use e5 have none."""
        if "e5" in self.run_names:
            return None
        return orf_ir.read_run(self.folder / "reranker.gz")

    def measure(self, ranking: pd.DataFrame) -> Floats:
        """AP and nDCG@10 of a frame whose `rank` column starts at 0."""
        top = ranking[ranking["rank"] < DEPTH]
        return orf_ir.evaluate([top], self.qrels, self.measures).to_numpy(np.float64)[0]

    @cached_property
    def rrf(self) -> Floats:
        """AP and nDCG@10 of the runs' reciprocal rank fusion."""
        return self.measure(orf_ir.fuse(self.runs, "rrf"))

    @cached_property
    def best_input(self) -> Floats:
        """The highest AP and the highest nDCG@10 that any one of the runs has."""
        return np.max([self.measure(run) for run in self.runs.values()], axis=0)


@cache
def _texts(path: Path) -> dict[str, str]:
    return {document["docno"]: document["text"] for document in read_documents(path)}


@cache
def _index(path: Path) -> orf_ir.TermIndex:
    return orf_ir.TermIndex.from_documents(read_documents(path))


def pairs() -> list[Hybrid]:
    """BM25 with each dense run of each collection."""
    data = data_folder()
    listed = pd.read_csv(data / "hybrids" / "pairs.tsv", sep="\t")
    return [
        Hybrid(
            collection=row["collection"],
            run_names=("bm25", row["dense"]),
            least_relevant=row["least_relevant_label"],
            documents_file=data / row["documents"],
            vectors_file=data / row["vectors"],
        )
        for row in listed.to_dict("records")
    ]


def with_every_run() -> list[Hybrid]:
    """All the runs of each collection that has three or more, with MiniLM's vectors."""
    by_collection: dict[str, list[Hybrid]] = {}
    for pair in pairs():
        by_collection.setdefault(pair.collection, []).append(pair)
    hybrids = []
    for own in by_collection.values():
        if len(own) > 1:
            names = ("bm25", *(pair.run_names[1] for pair in own))
            with_minilm = next(pair for pair in own if "e5" not in pair.run_names)
            hybrids.append(replace(with_minilm, run_names=names))
    return hybrids


def collection_means(hybrids: Sequence[Hybrid], values: Floats) -> Floats:
    """Turn a row for each hybrid into a row for each collection, in alphabetical order."""
    collections = np.array([hybrid.collection for hybrid in hybrids])
    return np.array([values[collections == name].mean(axis=0) for name in np.unique(collections)])


def change_against_rrf(hybrids: Sequence[Hybrid], measured: Floats) -> Floats:
    """The mean relative change in AP and nDCG@10, given each hybrid's result of `measure`."""
    baselines = np.array([hybrid.rrf for hybrid in hybrids])
    return collection_means(hybrids, measured / baselines - 1).mean(axis=0)


def summary(hybrids: Sequence[Hybrid], measured: Sequence[Floats] | Floats) -> dict[str, str]:
    """The cells of one system's row in a table, given each hybrid's result of `measure`."""
    values = np.array(measured)
    against_rrf = change_against_rrf(hybrids, values)
    each_against_best = values / np.array([hybrid.best_input for hybrid in hybrids]) - 1
    against_best = collection_means(hybrids, each_against_best).mean(axis=0)
    below_best = np.count_nonzero(each_against_best[:, 1] < 0)
    return {
        "AP against RRF": percent(against_rrf[0]),
        "nDCG@10 against RRF": percent(against_rrf[1]),
        "AP against the best input": percent(against_best[0]),
        "nDCG@10 against the best input": percent(against_best[1]),
        "below the best input in nDCG@10": f"{below_best} of {len(hybrids)}",
    }
