"""Which column of a file or frame holds what. Without a header that is a guess, which the values must bear out."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Literal

from orf_ir.messages import InputError, count

Kind = Literal["run", "qrels"]
Cells = list[list[str]]

# In order of preference: PyTerrier frames hold both `qid` and `query`, and both `docno` and `docid`.
QID_NAMES = ("qid", "queryid", "topicid", "questionid", "queryno", "qno", "topic")
DOCNO_NAMES = (
    "docno",
    "docid",
    "documentid",
    "corpusid",
    "passageid",
    "pid",
    "did",
    "doc",
    "document",
)
NUMBER_NAMES = {"score": ("score", "similarity", "sim"), "rank": ("rank", "position")}
_IDS = {"qid": (*QID_NAMES, "query"), "docno": DOCNO_NAMES}
_NAMES = {
    "run": {**_IDS, **NUMBER_NAMES},
    "qrels": {
        **_IDS,
        "label": ("label", "relevance", "rel", "grade", "judgment", "judgement", "score"),
        "subtopic": ("subtopic", "subtopicid", "intent", "iteration", "iter"),
    },
}
_NEEDED = {"run": "qid, docno, and score or rank", "qrels": "qid, docno and label"}
_TREC = {
    "run": {"qid": 0, "docno": 2, "rank": 3, "score": 4},
    "qrels": {"qid": 0, "subtopic": 1, "docno": 2, "label": 3},
}
_TAG = 5
_SAMPLE_LINES = 200
_SHOWN = 80
# Comments, rows of empty cells, NTCIR's description of the system, and Excel's hint of the delimiter.
PREAMBLE = re.compile(
    rb"(?:(?:[ \t]*#(?![,;])[^\n]*|[ \t,;]*|<SYSDESC>.*?</SYSDESC>[^\n]*|sep=.)\n)*", re.DOTALL
)
# Most TSV files do not quote. Quotes are a writer's if they start a line, or guard what a writer has to guard.
WRITTEN_QUOTES = re.compile(rb'^"[^"\t\n]*"\t|(?:^|\t)"[^"]*(?:""|\t|\n)', re.MULTILINE)
_DATA_LINE = re.compile(rb"^[ \t,;]*[^#\s,;][^\n]*", re.MULTILINE)


@dataclass(frozen=True)
class Layout:
    columns: dict[str, int]
    width: int
    delimiter: str | None = None  # None stands for any white space
    header: tuple[str, ...] = ()
    preamble: int = 0  # lines before the first row, the header included
    tag: str = ""  # of the first row
    remarks: bool = False  # only some rows go on after the tag
    guessed_ranks: bool = False


def plain_name(name: object) -> str:
    return re.sub(r"[\s_-]", "", str(name).lower())


def find_name(names: Iterable[object], aliases: Iterable[str]) -> int | None:
    """The position of the first alias that is among the names."""
    plain = list(map(plain_name, names))
    found = next((alias for alias in aliases if alias in plain), None)
    if found is not None and plain.count(found) > 1:
        raise InputError(f"more than one column is named {found!r}")
    return None if found is None else plain.index(found)


def find_columns(names: Sequence[object], kind: Kind) -> dict[str, int]:
    return {
        role: at
        for role, aliases in _NAMES[kind].items()
        if (at := find_name(names, aliases)) is not None
    }


def require_columns(names: Sequence[object], kind: Kind) -> dict[str, int]:
    columns = find_columns(names, kind)
    if {"qid", "docno"} < columns.keys() - {"subtopic"}:
        return columns
    lacking = next(
        (role for role in _IDS if role not in columns),
        "score or rank" if kind == "run" else "label",
    )
    given = ", ".join(map(str, names))[:200] or "none"
    raise InputError(f"it needs the columns {_NEEDED[kind]}, but has no {lacking} among {given}")


def detect_layout(start: bytes, kind: Kind) -> Layout:
    """The layout of a text file, from its first lines."""
    skipped = PREAMBLE.match(start).end()  # type: ignore[union-attr]
    if skipped == len(start):
        raise InputError("it holds no rows")
    first = start[skipped : start.index(b"\n", skipped) + 1]
    rest = _DATA_LINE.finditer(start, skipped + len(first))
    # A row of ids and numbers is short. Cutting the sample's lines keeps a huge one from being split in Python.
    sample = [
        line[:20_000].decode(errors="ignore")
        for line in (first[:-1], *(m[0] for m in islice(rest, _SAMPLE_LINES)))
    ]
    preamble = start.count(b"\n", 0, skipped)
    if layout := _from_header(sample, kind):
        return replace(layout, preamble=preamble + 1)
    return replace(_guess(sample, kind), preamble=preamble)


def _split(line: str, delimiter: str | None) -> list[str]:
    quoted = delimiter is not None and '"' in line and (delimiter != "\t" or line.startswith('"'))
    cells = (
        next(csv.reader([line], delimiter=delimiter or ",", skipinitialspace=True))
        if quoted
        else None
    )
    return (
        line.split()
        if delimiter is None
        else [cell.strip() for cell in cells or line.split(delimiter)]
    )


def _usual_width(rows: Cells) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=widths.__getitem__)


def _from_header(sample: list[str], kind: Kind) -> Layout | None:
    for delimiter in (",", ";", "\t", None):
        header = _split(sample[0], delimiter)
        if not {"qid", "docno"} <= find_columns([name.strip('"') for name in header], kind).keys():
            continue
        columns = require_columns(header, kind)
        rows = [_split(line, delimiter) for line in sample[1:]] or [header]
        width = _usual_width(rows)
        if (
            width == len(header)
            or delimiter in (",", ";")
            or (delimiter and any('"' in line for line in sample))
        ):
            return Layout(columns, len(header), delimiter, tuple(header))
        if delimiter is None:
            if columns != _TREC["run"] or width < 5 or rows[0][2:3] == ["Q0"]:
                raise InputError(
                    f"its header names {len(header)} columns, but its rows have {width}"
                )
            return Layout(columns, width, header=tuple(header))
    return None


def _guess(sample: list[str], kind: Kind) -> Layout:
    delimiter, rows = _delimited(sample, kind)
    width = _usual_width(rows)
    usual = [row for row in rows if len(row) == width]
    try:
        columns = _run_columns(usual, width) if kind == "run" else _qrels_columns(usual, width)
    except _AmbiguousError as readings:
        raise InputError(
            f"its columns can be read in two ways that rank differently, as in {sample[0][:_SHOWN]!r}."
            f" Add a header row: {readings}"
        ) from None
    if columns is None or usual[0][columns["docno"]] == "Q0":
        raise InputError(_unlike(kind, width, sample[0]))
    if kind == "qrels" or width <= _TAG:
        return Layout(columns, width, delimiter, guessed_ranks=width < 5 and "rank" in columns)
    tag = usual[0][_TAG]
    # Some official runs remark on a few documents after the tag. One odd row is a fault, not a habit.
    tagged = Counter(
        len(row) for row in rows if row[_TAG : _TAG + 1] == [tag] and len(row) < 2 * _TAG + 1
    )
    remarks = sum(times > 2 for times in tagged.values()) > 1
    return Layout(columns, min(tagged) if remarks else width, delimiter, tag=tag, remarks=remarks)


def _delimited(sample: list[str], kind: Kind) -> tuple[str | None, Cells]:
    spaced = [line.split() for line in sample]
    trec_width = _usual_width(spaced) >= 5 if kind == "run" else _usual_width(spaced) == 4
    is_trec = (
        trec_width
        and len({row[1] for row in spaced if len(row) > 1}) == 1
        and spaced[0][1:2] in (["Q0"], ["0"])
    )
    for delimiter in ("\t", ",", ";"):
        if sum(delimiter in line for line in sample) * 2 <= len(sample):
            continue
        rows = [_split(line, delimiter) for line in sample if delimiter in line]
        rows = [[cell for cell in row if cell] for row in rows] if delimiter == "\t" else rows
        width = _usual_width(rows)
        row = next(row for row in rows if len(row) == width)
        if width < 3 or (is_trec and row[1] not in ("Q0", "0")):
            continue
        # Spaces between the leading fields, or between numbers, show that this is not the only delimiter.
        if delimiter == "\t" and any(re.match(r"[-+.\deE]+ ", cell) for cell in row[3:5]):
            continue
        if len(row[0].split()) < 3 and (width >= 5 or " " not in row[-1]):
            return delimiter, rows
    return None, spaced


def _unlike(kind: Kind, width: int, line: str) -> str:
    usual = "qid Q0 docno rank score tag" if kind == "run" else "qid 0 docno label"
    sampled = " Five fields are sampled judgements (prels), which need a sampling estimator such as statAP."
    return (
        f"it does not look like {'a run' if kind == 'run' else 'qrels'}: its lines have {count(width, 'field')},"
        f" as in {line[:_SHOWN]!r}.{sampled if (kind, width) == ('qrels', 5) else ''}"
        f" Expected '{usual}', or a header row that names the columns {_NEEDED[kind]}"
    )


class _AmbiguousError(Exception):
    """Its text is the headers that would settle the matter."""


class _Column:
    """What one column of the sample does within each query."""

    def __init__(self, rows: Cells, at: int) -> None:
        texts: dict[str, list[str]] = defaultdict(list)
        for row in rows:
            texts[row[0]].append(row[at])
        self.filler = all(row[at] in ("0", "Q0") for row in rows)
        self.varied = sum(len(set(cells)) for cells in texts.values()) > 0.6 * len(rows)
        self.digits = sum(row[at].isdecimal() for row in rows) > 0.9 * len(rows)
        numbers = [
            [float(cell) for cell in cells if _NUMBER.fullmatch(cell)] for cells in texts.values()
        ]
        values = [value for query in numbers for value in query]
        self.numeric = len(values) * 2 >= len(rows)
        self.whole = self.numeric and all(value >= 0 and value.is_integer() for value in values)
        self.steps = {later - earlier for query in numbers for earlier, later in pairwise(query)}
        self.starts_low = self.whole and min(values) <= 1
        self.counts_up = self.starts_low and self.steps == {1}

    @property
    def rank_evidence(self) -> tuple[bool, ...]:
        fits = self.whole and self.varied
        return fits, fits and self.counts_up, fits and self.digits, fits and self.starts_low


_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def _run_columns(rows: Cells, width: int) -> dict[str, int] | None:
    if width < 3:
        return None
    if width >= 5:
        if rows[0][1] != "Q0" and _Column(rows, 1).varied and _Column(rows, 2).counts_up:
            raise _AmbiguousError("'qid docno rank score ...' or 'qid Q0 docno rank score ...'")
        if (
            rows[0][4] in ("0", "1")
            and _Column(rows, 4).counts_up
            and not _Column(rows, 3).starts_low
        ):
            raise _AmbiguousError("'qid Q0 docno score rank ...' or 'qid Q0 docno rank score ...'")
        return _TREC["run"]
    docnos, third = _Column(rows, 1), _Column(rows, 2)
    if docnos.filler or not docnos.varied or not third.numeric:
        return None
    if width == 3:
        return {"qid": 0, "docno": 1, role: 2} if (role := _lone_number(third)) else None
    fourth = _Column(rows, 3)
    if not fourth.numeric or not any(third.rank_evidence + fourth.rank_evidence):
        return None
    if third.rank_evidence == fourth.rank_evidence and third.steps and not third.counts_up:
        raise _AmbiguousError("'qid docno rank score' or 'qid docno score rank'")
    rank, score = (2, 3) if third.rank_evidence >= fourth.rank_evidence else (3, 2)
    return {"qid": 0, "docno": 1, "rank": rank, "score": score}


def _lone_number(column: _Column) -> str | None:
    """MS MARCO's third column is a rank, Tevatron's a score, and that of qrels a label that repeats."""
    if not column.whole:
        return "score"
    if not column.varied:
        return None
    falls = bool(column.steps) and max(column.steps) <= 0
    if (column.steps == {-1} and column.digits) or (column.counts_up and not column.digits):
        raise _AmbiguousError("'qid docno score' or 'qid docno rank'")
    return "rank" if column.digits and not falls else "score"


def _qrels_columns(rows: Cells, width: int) -> dict[str, int] | None:
    if width not in (3, 4):
        return None
    second, third = _Column(rows, 1), _Column(rows, 2)
    if width == 3:
        is_run = third.counts_up and len(rows) > 10 * len({row[0] for row in rows})
        return None if second.filler or is_run else {"qid": 0, "docno": 1, "label": 2}
    if not second.filler and (
        third.filler or (second.varied and third.counts_up)
    ):  # SMART's columns, or ColBERT's
        return None
    return _TREC["qrels"]
