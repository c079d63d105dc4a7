"""Reading documents and vectors in each format, at a usual size and at ten times that."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from scripts.speed.timing import usage
from scripts.speed.workloads import SCRATCH, zipf_texts

_SIZES = (5_000, 50_000)
_WORDS = 56
_DIMENSIONS = 128

# Each program prints nothing, and takes the path as its argument.
_IMPORTS = "import sys, collections, orf_ir.index.vectors, orf_ir.io.documents, pyarrow.parquet"
_READ_DOCUMENTS = "collections.deque(orf_ir.io.documents.read_documents(sys.argv[1]), maxlen=0)"
_LOAD_VECTORS = "orf_ir.index.vectors.Vectors.load(sys.argv[1])"
_TIMED = """
import time
start = time.perf_counter()
{work}
with open(sys.argv[2], "w") as file:
    file.write(str(time.perf_counter() - start))
"""


def write_json_lines(table: pd.DataFrame, path: Path) -> None:
    table.to_json(path, orient="records", lines=True)


def write_json_objects(table: pd.DataFrame, path: Path) -> None:
    objects = [
        f'{{\n  "id": "{docno}",\n  "text": "{text}"\n}}\n' for docno, text in table.to_numpy()
    ]
    path.write_text("".join(objects))


def write_markup(table: pd.DataFrame, path: Path) -> None:
    documents = [
        f"<DOC>\n<DOCNO>{docno}</DOCNO>\n<TEXT>\n{text}\n</TEXT>\n</DOC>\n"
        for docno, text in table.to_numpy()
    ]
    path.write_text("".join(documents))


def write_text_files(table: pd.DataFrame, path: Path) -> None:
    path.mkdir()
    for docno, text in table.to_numpy():
        (path / f"{docno}.txt").write_text(text)


Writer = Callable[[pd.DataFrame, Path], object]
DOCUMENT_WRITERS: dict[str, Writer] = {
    "JSON Lines": write_json_lines,
    "JSON objects": write_json_objects,
    "TSV": partial(pd.DataFrame.to_csv, sep="\t", index=False),
    "CSV": partial(pd.DataFrame.to_csv, index=False),
    "Parquet": pd.DataFrame.to_parquet,
    "TREC markup": write_markup,
    "text files": write_text_files,
}
VECTOR_WRITERS: dict[str, Writer] = {
    "JSON Lines": write_json_lines,
    "Parquet": pd.DataFrame.to_parquet,
}


def documents(size: int) -> pd.DataFrame:
    docnos = [f"d{number}" for number in range(size)]
    return pd.DataFrame({"id": docnos, "text": zipf_texts(size, _WORDS, seed=0)})


def vectors(size: int) -> pd.DataFrame:
    matrix = np.random.default_rng(0).standard_normal((size, _DIMENSIONS), np.float32)
    return pd.DataFrame({"id": [f"d{number}" for number in range(size)], "vector": list(matrix)})


def measure(name: str, tables: list[pd.DataFrame], write: Writer, work: str) -> dict[str, str]:
    """The seconds leave out the imports. The memory is that of the whole process."""
    row = {"work": name}
    program = _IMPORTS + _TIMED.format(work=work)
    seconds_file = SCRATCH / "seconds"
    for table in tables:
        path = SCRATCH / f"{name} {len(table)}"
        write(table, path)
        used = usage(sys.executable, "-c", program, path, seconds_file, repeats=1)
        row[f"seconds for {len(table):,}"] = f"{float(seconds_file.read_text()):.2g}"
        row[f"peak MiB for {len(table):,}"] = f"{used.peak_gib * 1024:.0f}"
    return row


def rows() -> Iterator[dict[str, str]]:
    tables = [documents(size) for size in _SIZES]
    for name, write in DOCUMENT_WRITERS.items():
        yield measure(f"read passages from {name}", tables, write, _READ_DOCUMENTS)
    tables = [vectors(size) for size in _SIZES]
    for name, write in VECTOR_WRITERS.items():
        yield measure(f"load vectors from {name}", tables, write, _LOAD_VECTORS)
