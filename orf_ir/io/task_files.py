"""Writing what is to be judged, in the format that the file's name asks for."""

import csv
import io
import json
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import Literal, TypeAlias

from orf_ir.io.files import COMPRESSIONS
from orf_ir.io.qrels import load_qrels
from orf_ir.messages import InputError, Note

Columns: TypeAlias = Mapping[str, Sequence[str | None]]
TaskFormat: TypeAlias = Literal["lines", "jsonl", "csv", "tsv"]

_FORMAT_OF_ENDING: dict[str, TaskFormat] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
}
_ENDINGS_OF_OTHER_FORMATS = (".json", ".parquet", ".xlsx", ".xls", ".ods")
_ID_COLUMNS = ("qid", "docno")
_FORMULA = re.compile(r"\s*[=+@-]")
_NEGATIVE_INTEGER = re.compile(r"-\d+")


def task_format(path: str | None, *, with_texts: bool) -> TaskFormat:
    """The format for this file name, or for standard output if there is none."""
    name = PurePath((path or "").lower())
    ending = name.with_suffix("").suffix if name.suffix in COMPRESSIONS else name.suffix
    if ending in _ENDINGS_OF_OTHER_FORMATS:
        raise InputError(f"a pool cannot be written as {ending}; use .jsonl, .csv or .tsv")
    return _FORMAT_OF_ENDING.get(ending, "jsonl" if with_texts else "lines")


def protect_labels(path: str | None) -> None:
    """Refuse to replace a file that holds labels. People fill in their tasks where they lie."""
    if path is None or path == "-" or not Path(path).is_file():
        return
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Note)
            load_qrels(path, "first")
    except InputError:
        return
    raise InputError(
        f"{path} holds labels, which a new pool would replace. Write the pool to another file,"
        " and give this one as --exclude to pass over what it judges"
    )


def task_bytes(columns: Columns, file_format: TaskFormat) -> bytes:
    """The whole file, in UTF-8."""
    if file_format == "lines":
        text = _plain_lines(columns)
    elif file_format == "jsonl":
        text = _json_lines(columns)
    else:
        text = _table(columns, "," if file_format == "csv" else "\t")
    return text.encode(errors="replace")


def _plain_lines(columns: Columns) -> str:
    pairs = list(zip(columns["qid"], columns["docno"], strict=True))
    has_spaces = any(" " in f"{qid}{docno}" for qid, docno in pairs)
    gap = "\t" if has_spaces else " "
    return "".join(f"{qid}{gap}{docno}\n" for qid, docno in pairs)


def _json_lines(columns: Columns) -> str:
    records = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _table(columns: Columns, delimiter: str) -> str:
    cells = []
    for name, values in columns.items():
        as_cell = _id_cell if name in _ID_COLUMNS else _text_cell
        cells.append([as_cell(value or "") for value in values])
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*cells, strict=True))
    return text.getvalue()


def _id_cell(text: str) -> str:
    """An id must come back as it was written, so it cannot be guarded as a text is."""
    if _FORMULA.match(text) and not _NEGATIVE_INTEGER.fullmatch(text):
        raise InputError(f"a spreadsheet would take the id {text!r} for a formula; write .jsonl")
    return text


def _text_cell(text: str) -> str:
    """The text on one line. An apostrophe keeps a spreadsheet from running it as a formula."""
    line = " ".join(text.replace("\0", " ").split())
    return f"'{line}" if _FORMULA.match(line) else line
