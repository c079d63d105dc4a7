"""A test collection in a folder: docs.jsonl (or docs.jsonl.gz), topics.tsv, qrels.txt, runs/, and perhaps vectors."""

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
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    def documents(self) -> Iterator[dict[str, str]]:
        with xopen(self._file("docs.jsonl*"), encoding="utf-8") as lines:
            yield from (json.loads(line) for line in lines if line.strip())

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
    def vectors(
        self,
    ) -> "orf_ir.Vectors":  # in quotes, since the benchmark loads this under a release without it
        return orf_ir.Vectors(self._file("docs.jsonl*"), self._file("doc_vectors.npy"))

    @cached_property
    def topic_vectors(self) -> np.ndarray:
        return np.load(self._file("topic_vectors.npy")).astype(np.float32)

    def measure(self, run: pd.DataFrame) -> np.ndarray:
        """AP and nDCG@10."""
        return orf_ir.evaluate([run], self.qrels).to_numpy()[0]

    def run(self, name: str) -> pd.DataFrame:
        """The run `runs/NAME.*`, with a `query` column."""
        return orf_ir.read_run(self._file(f"runs/{name}.*")).merge(
            self.topics[["qid", "query"]], on="qid"
        )

    def _file(self, pattern: str) -> Path:
        if not (found := sorted(self.folder.glob(pattern))):
            raise orf_ir.InputError(f"{self.folder} has no {pattern}")
        return found[0]


def data_folder() -> Path:
    if not os.environ.get("ORF_IR_DATA"):
        raise SystemExit(
            "Set ORF_IR_DATA to the folder that holds runs/, collections/ and similarity/."
        )
    return Path(os.environ["ORF_IR_DATA"])


def collections() -> list[Collection]:
    return [
        Collection(folder)
        for folder in sorted((data_folder() / "collections").iterdir())
        if folder.is_dir()
    ]
