"""Which column of a file or frame holds what."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from orf_ir.messages import InputError, count

Kind = Literal["run", "qrels"]

# In order of preference: PyTerrier frames hold both `qid` and `query`, and both `docno` and `docid`.
_IDS = {
    "qid": ("qid", "queryid", "topicid", "topic", "queryno", "qno", "query"),
    "docno": ("docno", "docid", "documentid", "corpusid", "passageid", "pid", "did", "doc", "document"),
}
_NAMES = {
    "run": {**_IDS, "score": ("score", "similarity", "sim"), "rank": ("rank", "position")},
    "qrels": {**_IDS, "label": ("label", "relevance", "rel", "grade", "judgment", "judgement", "score")},
}
_NEEDED = {"run": "qid, docno, and score or rank", "qrels": "qid, docno and label"}
_TREC_RUN = {"qid": 0, "docno": 2, "rank": 3, "score": 4}
_SAMPLE_LINES = 200


@dataclass(frozen=True)
class Layout:
    columns: dict[str, int]
    width: int
    delimiter: str | None = None  # None stands for any white space, where a row may be wider than `width`
    quoted: bool = False
    header: tuple[str, ...] = ()


def find_columns(names: Iterable[object], kind: Kind) -> dict[str, int] | None:
    """The position of each role among column names, or None if one that is needed is missing."""
    plain = [re.sub(r"[\s_-]", "", str(name).lower()) for name in names]
    columns = {}
    for role, aliases in _NAMES[kind].items():
        if found := next((alias for alias in aliases if alias in plain), None):
            if plain.count(found) > 1:
                raise InputError(f"more than one column is named {found!r}")
            columns[role] = plain.index(found)
    return columns if {"qid", "docno"} < columns.keys() else None


def require_columns(names: Sequence[object], kind: Kind) -> dict[str, int]:
    if columns := find_columns(names, kind):
        return columns
    raise InputError(f"it needs the columns {_NEEDED[kind]}, but has {', '.join(map(str, names)) or 'none'}")


def detect_layout(start: str, kind: Kind) -> Layout:
    """The layout of a text file, from its first lines."""
    lines = (match.group() for match in re.finditer(r"^[ \t]*[^#\s][^\n]*", start, re.MULTILINE))
    sample = list(islice((line for line in lines if line.strip(",; \t")), _SAMPLE_LINES))
    if not sample:
        raise InputError("it holds no rows")
    for delimiter in (",", ";", "\t", None):
        quoted = delimiter in (",", ";") or (delimiter is not None and sample[0].startswith('"'))
        header, *rows = (_fields(line, delimiter, quoted) for line in sample)
        if columns := find_columns(header, kind):
            if not rows:
                raise InputError("it holds a header and no rows")
            width = _usual_width(rows)
            if width == len(header) or delimiter in (",", ";"):
                return Layout(columns, len(header), delimiter, quoted, tuple(header))
            if delimiter is None:
                if columns != _TREC_RUN or width < 5 or rows[0][2:3] == ["Q0"]:
                    raise InputError(f"its header names {len(header)} columns, but its rows have {width}")
                return Layout(columns, min(width, 6), header=tuple(header))
    return _headerless(sample, kind)


def _fields(line: str, delimiter: str | None, quoted: bool) -> list[str]:
    fields = (
        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        if quoted and delimiter
        else line.split(delimiter)
    )
    return [field.strip() for field in fields]


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width))


def _headerless(sample: list[str], kind: Kind) -> Layout:
    for delimiter in (",", ";", None):
        rows = [_fields(line, delimiter, delimiter is not None) for line in sample]
        width = _usual_width(rows)
        if width >= 3 and len(rows[0][0].split()) < 3:
            break
    rows = [row for row in rows if len(row) == width]
    columns = _run_columns(rows, width) if kind == "run" else _qrels_columns(width)
    if columns is None or rows[0][columns["docno"]] == "Q0":
        usual = "qid Q0 docno rank score tag" if kind == "run" else "qid 0 docno label"
        raise InputError(
            f"it does not look like {'a run' if kind == 'run' else 'qrels'}: its lines have {count(width, 'field')},"
            f" as in {sample[0][:80]!r}. Expected '{usual}', or a header row that names {_NEEDED[kind]}"
        )
    return Layout(columns, width if delimiter else min(width, 6), delimiter, delimiter is not None)


def _qrels_columns(width: int) -> dict[str, int] | None:
    return {"qid": 0, "docno": 2, "label": 3} if width == 4 else None


def _run_columns(rows: list[list[str]], width: int) -> dict[str, int] | None:
    if width >= 5:
        return _TREC_RUN
    if width < 3:
        return None
    # MS MARCO has three columns and ColBERT four. So have qrels, which repeat values within a query.
    varied = all(len({(row[0], row[column]) for row in rows}) > len(rows) * 0.6 for column in (1, 2))
    if not varied or not all(row[2].isdigit() for row in rows[:1]) or (width == 4 and rows[0][1] in ("0", "Q0")):
        return None
    return {"qid": 0, "docno": 1, "rank": 2} | ({"score": 3} if width == 4 else {})
