"""These tests run real Terrier, which cannot share a process with Pyserini.

They run only if ORF_IR_TERRIER is set, as in `ORF_IR_TERRIER=1 pytest tests/terrier`.
"""

import json
import os

import pyterrier as pt
import pytest

import orf_ir


@pytest.fixture(scope="session", autouse=True)
def java():
    if not os.environ.get("ORF_IR_TERRIER"):
        pytest.skip("set ORF_IR_TERRIER, and run tests/terrier alone; it needs Java")
    if not pt.java.started():
        pt.java.init()


@pytest.fixture(scope="session")
def documents(demo):
    """The demo's documents, one with awkward words, and one that holds only a stop word."""
    lines = (demo / "docs.jsonl").read_text("utf-8").splitlines()
    texts = {record["docno"]: record["text"] for record in map(json.loads, lines)}
    texts["awkward"] = "The café's Häuser: U.S.A., e-mail, 3.5, 1234567, aaaah, running runners."
    texts["empty"] = "the"
    return [
        {"docno": docno, "title": text.split()[-1], "text": text} for docno, text in texts.items()
    ]


@pytest.fixture(scope="session")
def build(documents, tmp_path_factory):
    """A function that indexes the documents with Terrier, and returns the `TerrierIndex`."""

    def build_index(**options):
        folder = str(tmp_path_factory.mktemp("terrier"))
        pt.IterDictIndexer(folder, meta={"docno": 20, "text": 500}, **options).index(documents)
        return pt.terrier.TerrierIndex(folder)

    return build_index


@pytest.fixture(scope="session")
def terrier(build):
    return build(blocks=True)


@pytest.fixture(scope="session")
def topics(demo):
    return orf_ir.read_topics(demo / "topics.tsv")


@pytest.fixture(scope="session")
def qrels(demo):
    return orf_ir.read_qrels(demo / "qrels.txt")
