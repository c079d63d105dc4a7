"""Rankings as a file: TREC lines, JSON, JSON Lines, CSV or Parquet."""

import csv
import io
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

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

_WHITE_SPACE = r"[\x00-\x20\pZ\x85\x{feff}]"
_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(60)])
_COLUMNS = ("qid", "docno", "rank", "score")


@dataclass(frozen=True)
class RunWriter:
    """`encode` may run on many threads; `write` takes its results in order."""

    ending: str
    tag: str

    @classmethod
    def for_path(cls, path: FilePath | None, tag: str) -> "RunWriter":
        if not isinstance(tag, str) or tag.split() != [tag] or not tag.isprintable():
            raise InputError(f"the tag {tag!r} must be one word, with no white space")
        endings = [ending.lower() for ending in Path(path or "").suffixes]
        if endings[-2:-1] == [".parquet"] and endings[-1] in COMPRESSIONS:
            raise InputError(f"Parquet is compressed already; end the name of {path} in .parquet")
        return cls(
            next((ending for ending in reversed(endings) if ending not in COMPRESSIONS), ""), tag
        )

    def encode(self, ranked: Ranked) -> Any:
        if self.ending in _ENCODERS:
            return _ENCODERS[self.ending](ranked)
        return _trec_lines(ranked, self.tag, "\t" if self.ending == ".tsv" else " ")

    def write(self, stream: IO[bytes], batches: Iterable[Any]) -> None:
        if self.ending == ".parquet":
            from pyarrow import parquet

            with parquet.ParquetWriter(stream, _SCHEMA) as file:
                for batch in batches:
                    file.write_batch(batch)
            return
        start, between, end = _FRAMES.get(self.ending, (b"", b"", b""))
        stream.write(start)
        for number, data in enumerate(batches):
            stream.write(between if number else b"")
            stream.write(data)
        stream.write(end)


def _trec_lines(ranked: Ranked, tag: str, separator: str) -> pa.Buffer:
    _check_ids(ranked.qids, "query")
    _check_ids(ranked.docnos, "document")
    if (comments := to_numpy(pc.starts_with(ranked.qids, "#"))).any():
        raise InputError(
            f"the query id {ranked.qids[comments.argmax()].as_py()!r} would read as a comment in TREC"
        )
    space, q0, ending = to_texts([separator, "Q0", tag + "\n"])
    heads = take(pc.binary_join_element_wise(ranked.qids, q0, space), ranked.query)
    ranks = take(
        pc.cast(to_arrow(np.arange(1, ranked.sizes.max() + 1)), TEXT),
        positions_within(ranked.sizes),
    )
    scores = pc.cast(to_arrow(_nine_digits(ranked.scores)), TEXT)
    return text_bytes(
        pc.binary_join_element_wise(heads, ranked.docnos, ranks, scores, ending, space)
    )


def _check_ids(ids: Texts, kind: str) -> None:
    # Read as signed, the bytes of white space and of anything outside ASCII all come to 32 or less.
    if np.frombuffer(text_bytes(ids), np.int8).min(initial=127) > 32:
        return
    if (spaced := to_numpy(pc.match_substring_regex(ids, _WHITE_SPACE))).any():
        raise InputError(
            f"the {kind} id {ids[spaced.argmax()].as_py()!r} holds white space, which TREC files cannot;"
            " write .json, .csv or .parquet"
        )


def _nine_digits(scores: Floats) -> Floats:
    """Nine significant digits identify a float32. Arrow then prints the shortest form of each."""
    exponents = np.floor(
        np.log10(np.abs(scores), out=np.zeros(len(scores)), where=scores != 0)
    ).astype(np.int64)
    scale = _POWERS_OF_TEN[np.maximum(8 - exponents, 0)]
    return np.rint(scores * scale) / scale


def _batch(ranked: Ranked) -> pa.RecordBatch:
    numbers = map(to_arrow, (positions_within(ranked.sizes) + 1, _nine_digits(ranked.scores)))
    return pa.RecordBatch.from_arrays(
        [take(ranked.qids, ranked.query), ranked.docnos, *numbers], schema=_SCHEMA
    )


def _rows(ranked: Ranked) -> Iterable[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in _batch(ranked).columns), strict=True)


def _csv(ranked: Ranked) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(_rows(ranked))
    return text.getvalue().encode()


def _json_lines(ranked: Ranked) -> bytes:
    return "".join(
        json.dumps(dict(zip(_COLUMNS, row, strict=True))) + "\n" for row in _rows(ranked)
    ).encode()


def _json(ranked: Ranked) -> bytes:
    docnos, scores, starts = (
        ranked.docnos.to_pylist(),
        _nine_digits(ranked.scores).tolist(),
        offsets_of(ranked.sizes),
    )
    return ",\n".join(
        f"{json.dumps(qid)}: {json.dumps(dict(zip(docnos[start:stop], scores[start:stop], strict=True)))}"
        for qid, start, stop in zip(ranked.qids.to_pylist(), starts, starts[1:], strict=False)
    ).encode()


_SCHEMA = pa.schema(zip(_COLUMNS, (TEXT, TEXT, pa.int64(), pa.float64()), strict=True))
_ENCODERS: dict[str, Callable[[Ranked], Any]] = {
    ".json": _json,
    ".jsonl": _json_lines,
    ".csv": _csv,
    ".parquet": _batch,
}
_FRAMES = {
    ".json": (b"{\n", b",\n", b"\n}\n"),
    ".csv": (",".join(_COLUMNS).encode() + b"\n", b"", b""),
}
