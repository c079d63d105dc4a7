"""What a library's writer saves, with any ids and text, reads back the same or is refused."""

import csv
import json
import random

import pandas as pd
import pytest

import orf_ir
from orf_ir.io.documents import read_documents

PIECES = [*"ab01#,;\"'\\<>{[:=é中 \t\n", "007", "1e5", "NA", "null", "Q0", "1.10", "qid", '""']


def text(rng):
    """Space round a cell is not data in a text file, so there is none."""
    while not (made := "".join(rng.choices(PIECES, k=rng.randint(1, 4))).strip()):
        pass
    return made


def distinct(rng, size):
    return list(dict.fromkeys(text(rng) for _ in range(size)))


def with_csv(**options):
    def write(frame, path):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, **options).writerows([list(frame), *frame.to_numpy().tolist()])

    return write


WRITERS = {
    "csv": with_csv(),
    "csv, all quoted": with_csv(quoting=csv.QUOTE_ALL),
    "tsv": with_csv(delimiter="\t"),
    "pandas csv": lambda frame, path: frame.to_csv(path),
    "pandas semicolons": lambda frame, path: frame.to_csv(
        path, sep=";", index=False, encoding="utf-8-sig"
    ),
    "pandas tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "pandas json lines": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: path.write_text(json.dumps(frame.to_dict("records"), indent=1)),
}


def pairs(rng, number):
    rows = [(qid, docno) for qid in distinct(rng, 3) for docno in distinct(rng, 4)]
    return pd.DataFrame(rows, columns=["qid", "docno"]).assign(
        **{number: rng.sample(range(50), len(rows))}
    )


def texts(rng, key, name):
    return pd.DataFrame([(qid, text(rng)) for qid in distinct(rng, 5)], columns=[key, name])


READERS = {
    "run": (lambda rng: pairs(rng, "score"), orf_ir.read_run),
    "qrels": (lambda rng: pairs(rng, "label"), orf_ir.read_qrels),
    "topics": (lambda rng: texts(rng, "qid", "query"), orf_ir.read_topics),
    "documents": (
        lambda rng: texts(rng, "docno", "text"),
        lambda path: pd.DataFrame(read_documents(path)),
    ),
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("kind", READERS)
def test_what_is_saved_reads_back_or_is_refused(tmp_path, kind, writer):
    (make, read), rng, refused = READERS[kind], random.Random(kind + writer), 0
    for _ in range(60):
        WRITERS[writer](frame := make(rng), tmp_path / "saved")
        try:
            found = read(tmp_path / "saved")[list(frame)]
        except orf_ir.InputError:
            refused += 1
        else:
            assert sorted(found.to_numpy().tolist()) == sorted(frame.to_numpy().tolist())
    assert refused <= 3


@pytest.mark.parametrize(
    "name", ["a.json", "a.jsonl", "a.csv", "a.parquet", "a.csv.gz", "a.json.zst"]
)
def test_a_run_is_written_in_the_format_of_its_name(tmp_path, name):
    rng = random.Random(name)
    theirs = {
        "json": pd.read_json,
        "jsonl": lambda path: pd.read_json(path, lines=True),
        "parquet": pd.read_parquet,
    }
    for _ in range(20):
        orf_ir.write_run(frame := pairs(rng, "score"), tmp_path / name)
        pd.testing.assert_frame_equal(orf_ir.read_run(tmp_path / name), orf_ir.read_run(frame))
    if not name.endswith("zst"):
        assert theirs.get(name.split(".")[1], pd.read_csv)(tmp_path / name).size >= len(frame)
