"""Documents from JSON Lines, TSV, CSV or ir_datasets, as a stream of records with a docno."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from orf_ir.io.datasets import dataset_name, dataset_records
from orf_ir.io.files import files_in, is_json, is_path, naming, open_bytes, text_blocks
from orf_ir.io.parsing.layout import PREAMBLE, find_name
from orf_ir.io.parsing.records import as_record, json_values, records_in
from orf_ir.io.parsing.rows import is_frame
from orf_ir.messages import InputError, count
from orf_ir.type_aliases import FilePath

_ID_NAMES = ("docno", "docid", "id", "documentid", "corpusid", "passageid", "pid")
_TEXT_NAMES = ("text", "contents", "content", "body", "passage", "segment", "abstract")
_FRAME_ROWS = 10_000


def document_records(documents: Any) -> tuple[Iterator[Mapping[str, Any]], bool]:
    """The records, and whether they come from files."""
    if is_frame(documents):
        parts = (
            documents[start : start + _FRAME_ROWS]
            for start in range(0, len(documents), _FRAME_ROWS)
        )
        return chain.from_iterable(part.to_dict("records") for part in parts), False
    if is_path(documents):
        documents = [documents]
    if not isinstance(documents, Iterable) or isinstance(documents, Mapping):
        raise InputError(
            f'expected a file, a DataFrame or a list of {{"docno": ..., "text": ...}}: {documents!r:.60}'
        )
    stream = iter(documents)
    start = [first for first in [next(stream, None)] if first is not None]
    if (
        start
        and isinstance(start[0], str)
        and " " in start[0]
        and not Path(start[0][:200]).exists()
    ):
        raise InputError(
            f"document 1 must be a dict with a docno and a text, or a file's path: {start[0]!r:.60}"
        )
    if start and is_path(start[0]):
        return chain.from_iterable(map(_from_source, chain(start, stream))), True
    return chain(start, stream), False


def usual_fields(record: Mapping[str, Any]) -> list[str]:
    """The title, if there is one, and the text."""
    names = list(record)
    if (text := find_name(names, _TEXT_NAMES)) is None:
        raise InputError(
            f"no field of the documents is named text; choose among {', '.join(names)[:200]}"
        )
    return [names[at] for at in (find_name(names, ["title"]), text) if at is not None]


def _from_source(source: FilePath) -> Iterator[Mapping[str, Any]]:
    if name := dataset_name(source):
        for document in dataset_records(name, "docs"):
            yield _with_docno(
                document._asdict() if _has_text(document._fields) else _default_text(document)
            )
        return
    for path in files_in(source, "files of documents"):
        with naming(path), open_bytes(path) as stream:
            start = stream.read(1 << 16)
            blocks = text_blocks(stream, start)
            yield from map(
                _with_docno, _json_records(blocks) if is_json(start) else _table_records(blocks)
            )


@lru_cache(64)
def _has_text(names: tuple[str, ...]) -> bool:
    return find_name(names, _TEXT_NAMES) is not None


def _default_text(document: Any) -> dict[str, Any]:
    return document._asdict() | {"text": document.default_text()}


@lru_cache(64)
def _id_name(names: tuple[str, ...]) -> str:
    if (at := find_name(names, _ID_NAMES)) is None:
        raise InputError(f"a document has no docno or id among its fields {', '.join(names)[:200]}")
    return names[at]


def _with_docno(record: dict[str, Any]) -> dict[str, Any]:
    record["docno"] = record[_id_name(tuple(record))]
    return record


def _json_records(blocks: Iterator[tuple[int, bytes]]) -> Iterator[dict[str, Any]]:
    for _, value in chain.from_iterable(json_values(blocks)):
        yield from map(as_record, records_in(value) if type(value) is list else [value])  # type: ignore[arg-type]


def _table_records(blocks: Iterator[tuple[int, bytes]]) -> Iterator[dict[str, Any]]:
    lines = (f"{line}\n" for _, block in blocks for line in block.decode().split("\n")[:-1])
    before = []
    while PREAMBLE.fullmatch((first := next(lines, "")).encode()) and first:
        before.append(first)
    for delimiter in "\t,;":
        header = [
            name.strip() for name in next(csv.reader([first[:10_000]], delimiter=delimiter), [])
        ]
        if len(header) > 1 and find_name(header, _ID_NAMES) is not None:
            break
    else:
        yield from _id_and_text(chain(before, [first], lines))
        return
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t")
    try:
        for row in (row for row in reader if any(map(str.strip, row))):
            if len(row) != len(header):
                raise csv.Error(f"{count(len(row), 'field')} where the header names {len(header)}")
            yield dict(zip(header, map(str.strip, row), strict=True))
    except csv.Error as error:
        raise InputError(f"line {reader.line_num + 1 + len(before)}: {error}") from None


def _id_and_text(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    """MS MARCO's form: no header and no quoting. Any further columns are text too."""
    for number, line in enumerate(lines, 1):
        docno, tab, text = line.partition("\t")
        if tab and docno.strip():
            yield {"docno": docno.strip(), "text": text}
        elif line.strip():
            raise InputError(
                f"line {number}: expected JSON Lines, 'docno<TAB>text' or a header row: {line!r:.60}"
            )
