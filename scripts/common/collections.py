"""The test collections in ORF_IR_DATA/collections."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from xopen import xopen

import orf_ir


@dataclass(frozen=True)
class Collection:
    """A folder with docs.jsonl (perhaps compressed), topics.tsv, qrels.txt, runs/ and vectors."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    def documents(self) -> Iterator[dict[str, str]]:
        return read_documents(self._file("docs.jsonl*"))

    @cached_property
    def topics(self) -> pd.DataFrame:
        return orf_ir.read_topics(self._file("topics.tsv"))

    @cached_property
    def qrels(self) -> pd.DataFrame:
        return orf_ir.read_qrels(self._file("qrels.txt"))

    @cached_property
    def index(self) -> orf_ir.TermIndex:
        return orf_ir.TermIndex.from_documents(self.documents())

    @cached_property
    def vectors(self) -> "orf_ir.Vectors":
        # The type is in quotes, since the benchmark loads this module under an earlier release.
        return orf_ir.Vectors(self._file("docs.jsonl*"), self._file("doc_vectors.npy"))

    @cached_property
    def topic_vectors(self) -> np.ndarray:
        return np.load(self._file("topic_vectors.npy")).astype(np.float32)

    def measure(self, run: pd.DataFrame) -> np.ndarray:
        """AP and nDCG@10."""
        return orf_ir.evaluate([run], self.qrels).to_numpy()[0]

    def run(self, name: str) -> pd.DataFrame:
        """The run `runs/NAME.*`, with a `query` column."""
        run = orf_ir.read_run(self._file(f"runs/{name}.*"))
        return run.merge(self.topics[["qid", "query"]], on="qid")

    def _file(self, pattern: str) -> Path:
        found = sorted(self.folder.glob(pattern))
        if not found:
            raise orf_ir.InputError(f"{self.folder} has no {pattern}")
        return found[0]


def read_documents(path: Path) -> Iterator[dict[str, str]]:
    with xopen(path, encoding="utf-8") as lines:
        yield from (json.loads(line) for line in lines if line.strip())


def data_folder() -> Path:
    if not os.environ.get("ORF_IR_DATA"):
        raise SystemExit("Set ORF_IR_DATA to the folder that holds the experiments' data.")
    return Path(os.environ["ORF_IR_DATA"])


def collections() -> list[Collection]:
    folders = sorted((data_folder() / "collections").iterdir())
    return [Collection(folder) for folder in folders if folder.is_dir()]
