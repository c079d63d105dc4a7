"""Rankings as a file: TREC lines, JSON, JSON Lines, CSV or Parquet."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import (
    TEXT,
    Floats,
    Texts,
    offsets_of,
    positions_within,
    take,
    text_bytes,
    to_arrow,
    to_numpy,
    to_texts,
)
from orf_ir.io.files import COMPRESSIONS
from orf_ir.messages import InputError
from orf_ir.ordering import Ranked
from orf_ir.type_aliases import FilePath

# Some queries' rankings as a part of a file: a batch for Parquet, and bytes for the other formats.
Encoded: TypeAlias = bytes | pa.Buffer | pa.RecordBatch

_SCHEMA = pa.schema({"qid": TEXT, "docno": TEXT, "rank": pa.int64(), "score": pa.float64()})
_WHITE_SPACE = r"[\x00-\x20\pZ\x85\x{feff}]"
_DIGITS = 9
_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(60)])


@dataclass(frozen=True)
class RunWriter:
    """Writes rankings in two steps. `encode` may run on many threads, and `write` on one.

    Attributes:
        ending: the ending of the file's name that chooses the format, such as ".csv".
        tag: the sixth column of TREC lines.
    """

    ending: str
    tag: str

    @classmethod
    def for_path(cls, path: FilePath | None, tag: str) -> "RunWriter":
        """The writer for a file, or for standard output if there is no path."""
        if not isinstance(tag, str) or tag.split() != [tag] or not tag.isprintable():
            raise InputError(f"the tag {tag!r} must be one word, with no white space")
        endings = [ending.lower() for ending in Path(path or "").suffixes]
        formats = [ending for ending in endings if ending not in COMPRESSIONS]
        ending = formats[-1] if formats else ""
        if ending == ".parquet" and endings[-1] in COMPRESSIONS:
            raise InputError(f"Parquet is compressed already; end the name of {path} in .parquet")
        return cls(ending, tag)

    def encode(self, ranked: Ranked) -> Encoded:
        match self.ending:
            case ".json":
                return _json(ranked)
            case ".jsonl":
                return _json_lines(ranked)
            case ".csv":
                return _csv(ranked)
            case ".parquet":
                return _record_batch(ranked)
            case ".tsv":
                return _trec_lines(ranked, self.tag, "\t")
            case _:
                return _trec_lines(ranked, self.tag, " ")

    def write(self, stream: IO[bytes], batches: Iterable[Encoded]) -> None:
        """Write a whole file from the results of `encode`, in their order."""
        if self.ending == ".parquet":
            _write_parquet(stream, batches)
        elif self.ending == ".json":
            _write_json(stream, batches)
        else:
            if self.ending == ".csv":
                stream.write(",".join(_SCHEMA.names).encode() + b"\n")
            for data in batches:
                stream.write(data)


def _write_parquet(stream: IO[bytes], batches: Iterable[pa.RecordBatch]) -> None:
    from pyarrow import parquet

    with parquet.ParquetWriter(stream, _SCHEMA) as file:
        for batch in batches:
            file.write_batch(batch)


def _write_json(stream: IO[bytes], batches: Iterable[bytes]) -> None:
    stream.write(b"{\n")
    separator = b""
    for data in batches:
        stream.write(separator + data)
        separator = b",\n"
    stream.write(b"\n}\n")


def _trec_lines(ranked: Ranked, tag: str, separator: str) -> pa.Buffer:
    _refuse_white_space(ranked.qids, "query")
    _refuse_white_space(ranked.docnos, "document")
    is_comment = to_numpy(pc.starts_with(ranked.qids, "#"))
    if is_comment.any():
        qid = ranked.qids[is_comment.argmax()].as_py()
        raise InputError(f"the query id {qid!r} would read as a comment in TREC")

    gap, q0, ending = to_texts([separator, "Q0", tag + "\n"])
    # Each query's start and each rank are made into text once, and then copied to their rows.
    query_starts = pc.binary_join_element_wise(ranked.qids, q0, gap)
    rank_texts = pc.cast(to_arrow(np.arange(1, ranked.sizes.max() + 1)), TEXT)
    starts = take(query_starts, ranked.query)
    ranks = take(rank_texts, positions_within(ranked.sizes))
    scores = pc.cast(to_arrow(_rounded(ranked.scores)), TEXT)
    lines = pc.binary_join_element_wise(starts, ranked.docnos, ranks, scores, ending, gap)
    return text_bytes(lines)


def _refuse_white_space(ids: Texts, kind: str) -> None:
    # As signed bytes, white space and everything outside ASCII are at most a space.
    lowest_byte = np.frombuffer(text_bytes(ids), np.int8).min(initial=127)
    if lowest_byte > ord(" "):
        return
    has_space = to_numpy(pc.match_substring_regex(ids, _WHITE_SPACE))
    if has_space.any():
        raise InputError(
            f"the {kind} id {ids[has_space.argmax()].as_py()!r} holds white space,"
            " which TREC files cannot; write .json, .csv or .parquet"
        )


def _rounded(scores: Floats) -> Floats:
    """Nine significant digits identify a float32. Arrow then prints each in its shortest form."""
    logarithms = np.log10(np.abs(scores), out=np.zeros(len(scores)), where=scores != 0)
    exponents = np.floor(logarithms).astype(np.int64)
    decimals = np.maximum(_DIGITS - 1 - exponents, 0)
    scale = _POWERS_OF_TEN[decimals]
    return np.rint(scores * scale) / scale


def _record_batch(ranked: Ranked) -> pa.RecordBatch:
    qids = take(ranked.qids, ranked.query)
    ranks = to_arrow(positions_within(ranked.sizes) + 1)
    scores = to_arrow(_rounded(ranked.scores))
    return pa.RecordBatch.from_arrays([qids, ranked.docnos, ranks, scores], schema=_SCHEMA)


def _rows(ranked: Ranked) -> Iterator[tuple[str, str, int, float]]:
    columns = [column.to_pylist() for column in _record_batch(ranked).columns]
    return zip(*columns, strict=True)


def _csv(ranked: Ranked) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(_rows(ranked))
    return text.getvalue().encode()


def _json_lines(ranked: Ranked) -> bytes:
    names = _SCHEMA.names
    records = (dict(zip(names, row, strict=True)) for row in _rows(ranked))
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def _json(ranked: Ranked) -> bytes:
    """The members of {qid: {docno: score}}, one on each line."""
    docnos = ranked.docnos.to_pylist()
    scores = _rounded(ranked.scores).tolist()
    bounds = pairwise(offsets_of(ranked.sizes))
    members = []
    for qid, (start, stop) in zip(ranked.qids.to_pylist(), bounds, strict=True):
        ranking = dict(zip(docnos[start:stop], scores[start:stop], strict=True))
        members.append(f"{json.dumps(qid)}: {json.dumps(ranking)}")
    return ",\n".join(members).encode()
