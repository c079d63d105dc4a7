"""Which column of a file or a frame holds what."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, TypeAlias

from orf_ir.io.parsing.guessing import (
    TREC_RUN,
    AmbiguousError,
    Columns,
    Sample,
    guess_qrels_columns,
    guess_run_columns,
)
from orf_ir.messages import InputError, count

Kind: TypeAlias = Literal["run", "qrels"]

# Each list of names is in order of preference. PyTerrier's frames hold both `qid` and `query`, and
# both `docno` and `docid`. MS MARCO v2 gives a passage's `pid` beside its parent's `docid`.
QID_NAMES = ("qid", "queryid", "topicid", "questionid", "queryno", "qno", "topic")
DOCNO_NAMES = (
    "docno",
    "passageid",
    "pid",
    "docid",
    "documentid",
    "corpusid",
    "did",
    "doc",
    "document",
)
LABEL_NAMES = ("label", "relevance", "rel", "grade", "judgment", "judgement", "score")
_QUERY_COLUMN_NAMES = (*QID_NAMES, "query")
_NAMES = {
    "run": {
        "qid": _QUERY_COLUMN_NAMES,
        "docno": DOCNO_NAMES,
        "score": ("score", "similarity", "sim"),
        "rank": ("rank", "position"),
    },
    "qrels": {
        "qid": _QUERY_COLUMN_NAMES,
        "docno": DOCNO_NAMES,
        "label": LABEL_NAMES,
        "subtopic": ("subtopic", "subtopicid", "intent", "iteration", "iter"),
    },
}
_NEEDED = {"run": "qid, docno, and score or rank", "qrels": "qid, docno and label"}

TAG_COLUMN = 5
# Two TREC rows with no line ending between them have this many fields.
JOINED_ROWS_WIDTH = 11

# A spreadsheet writes these in a cell whose formula failed. They do not start a comment.
SPREADSHEET_ERRORS = ("#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!")
_SPREADSHEET_ERROR = "|".join(map(re.escape, SPREADSHEET_ERRORS)).encode()

# The lines that may come before a file's header or its first row.
PREAMBLE = re.compile(
    rb"""
    (?: (?: [ \t]* (?!%b) \# (?![,;]) [^\n]*   # a comment, but not a column named "#"
          | [ \t,;]*                           # a row of empty cells
          | <SYSDESC> .*? </SYSDESC> [^\n]*    # NTCIR's description of the system
          | sep=.                              # Excel's hint of the delimiter
        ) \n
    )*
    """
    % _SPREADSHEET_ERROR,
    re.DOTALL | re.VERBOSE,
)
# Most TSV files do not quote, and a quotation mark in them is an ordinary character.
WRITTEN_QUOTES = re.compile(
    rb"""
      ^ "[^"\t\n]*" \t                   # the first cell of a line is quoted
    | (?:^|\t) "[^"]* (?: "" | \t | \n)  # or a cell holds something that a writer has to quote
    """,
    re.MULTILINE | re.VERBOSE,
)
_DATA_LINE = re.compile(rb"^[ \t,;]*[^#\s,;][^\n]*", re.MULTILINE)
_NUMBER_AND_SPACE = re.compile(r"[-+.\deE]+ ")

_SAMPLED_JUDGEMENT = re.compile(r"\s*\S+\s+\S+(\s+[-+.\deE]+){3}\s*")

_DELIMITERS = (",", ";", "\t", None)
_SAMPLE_LINES = 200
_MOST_TITLE_LINES = 3
# A row of ids and numbers is short, so a huge line need not be split in Python to see its layout.
_SAMPLE_LINE_BYTES = 20_000


@dataclass(frozen=True)
class Layout:
    """How the lines of a text file are arranged.

    Attributes:
        columns: the position of each role, such as "docno".
        width: the number of fields in a row.
        delimiter: what separates the fields, or None for any white space.
        header: the names in the header row, if there is one.
        preamble: the number of lines before the first row, the header included.
        tag: the first row's tag, or "" if the file has no tags.
        remarks: whether some rows go on after the tag, and others do not.
        guessed_ranks: whether only its values say that a column holds ranks.
    """

    columns: Columns
    width: int
    delimiter: str | None = None
    header: tuple[str, ...] = ()
    preamble: int = 0
    tag: str = ""
    remarks: bool = False
    guessed_ranks: bool = False

    @property
    def label_may_be_cut(self) -> bool:
        """Whether this is a file of judging tasks that ends each row with the label.

        Some editors and spreadsheets drop the delimiter before an empty last cell.
        """
        has_texts = len(self.header) > len(self.columns)
        return has_texts and self.columns.get("label") == self.width - 1


def is_comment(line: str) -> bool:
    text = line.lstrip()
    return text.startswith("#") and not text.startswith(SPREADSHEET_ERRORS)


def preamble_end(data: bytes) -> int:
    """The position of a file's header or first row."""
    match = PREAMBLE.match(data)
    return match.end() if match else 0


# Columns by name


def plain_name(name: object) -> str:
    """A name without case, spaces, hyphens and underscores, so that "Query ID" is "query_id"."""
    return re.sub(r"[\s_-]", "", str(name).lower())


def find_name(names: Iterable[object], aliases: Iterable[str]) -> int | None:
    """The position among the names of the first alias that is there."""
    plain_names = [plain_name(name) for name in names]
    for alias in aliases:
        if plain_names.count(alias) > 1:
            raise InputError(f"more than one column is named {alias!r}")
        if alias in plain_names:
            return plain_names.index(alias)
    return None


def find_columns(names: Sequence[object], kind: Kind) -> Columns:
    positions = {role: find_name(names, aliases) for role, aliases in _NAMES[kind].items()}
    return {role: at for role, at in positions.items() if at is not None}


def require_columns(names: Sequence[object], kind: Kind) -> Columns:
    """Like `find_columns`, but the ids must be there, and in a run a score or a rank too.

    The reader of qrels asks for labels itself, since a list of documents to exclude needs none.
    """
    columns = find_columns(names, kind)
    lacking = [role for role in ("qid", "docno") if role not in columns]
    if kind == "run" and "score" not in columns and "rank" not in columns:
        lacking.append("score or rank")
    if lacking:
        given = ", ".join(map(str, names))[:200] or "none"
        raise InputError(
            f"it needs the columns {_NEEDED[kind]}, but has no {lacking[0]} among {given}"
        )
    return columns


# The layout of a text file


def detect_layout(start: bytes, kind: Kind) -> Layout:
    """The layout that a text file's first lines show. Parsing holds every later line to it."""
    skipped = preamble_end(start)
    if skipped == len(start):
        raise InputError("it holds no rows")
    lines = _first_lines(start, skipped)
    preamble = start.count(b"\n", 0, skipped)
    layout = _layout_from_header(lines, kind)
    if layout is not None:
        return replace(layout, preamble=preamble + 1)
    _refuse_titles(lines)
    return replace(_guess_layout(lines, kind), preamble=preamble)


def _refuse_titles(lines: list[str]) -> None:
    """A title above the header would be taken for a bad row of a file that has no header."""
    for line in lines[1 : _MOST_TITLE_LINES + 1]:
        if is_header(line):
            raise InputError(
                f"{lines[0][:80]!r} comes before its header row."
                " Delete such lines, or start them with #"
            )


def _first_lines(data: bytes, start: int) -> list[str]:
    first_end = data.index(b"\n", start)
    later = islice(_DATA_LINE.finditer(data, first_end + 1), _SAMPLE_LINES)
    lines = [data[start:first_end], *(match[0] for match in later)]
    return [line[:_SAMPLE_LINE_BYTES].decode(errors="ignore") for line in lines]


def _split(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return line.split()
    is_quoted = line.startswith('"') if delimiter == "\t" else '"' in line
    if is_quoted:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.split(delimiter)
    return list(map(str.strip, cells))


def _usual_width(rows: Sample) -> int:
    [(width, _)] = Counter(map(len, rows)).most_common(1)
    return width


def is_header(line: str) -> bool:
    """Whether a line names the columns of queries and of documents."""
    splits = (_split(line, delimiter) for delimiter in _DELIMITERS)
    return any(_names_ids(header) for header in splits)


def _names_ids(header: list[str]) -> bool:
    names = {plain_name(name.strip('"')) for name in header}
    return not names.isdisjoint(_QUERY_COLUMN_NAMES) and not names.isdisjoint(DOCNO_NAMES)


def _layout_from_header(lines: list[str], kind: Kind) -> Layout | None:
    """The layout that the first line names, or None if that line is no header."""
    for delimiter in _DELIMITERS:
        header = _split(lines[0], delimiter)
        if not _names_ids(header):
            continue
        layout = Layout(require_columns(header, kind), len(header), delimiter, tuple(header))
        rows = [_split(line, delimiter) for line in lines[1:]] or [header]
        width = _usual_width(rows)
        if width == layout.width or delimiter in (",", ";"):
            return layout
        if delimiter is None:
            # A TREC run's header may leave out the last columns, or name some that are not there.
            if layout.columns != TREC_RUN or width < len(TREC_RUN) + 1 or rows[0][2:3] == ["Q0"]:
                raise InputError(
                    f"its header names {len(header)} columns, but its rows have {width}"
                )
            return replace(layout, width=width)
        # Quoted cells can hold tabs and line endings, and then the widths of lines say nothing.
        has_quotes = any('"' in line for line in lines)
        if has_quotes or (layout.label_may_be_cut and width == layout.width - 1):
            return layout
    return None


def _guess_layout(lines: list[str], kind: Kind) -> Layout:
    delimiter, rows = _guess_delimiter(lines, kind)
    width = _usual_width(rows)
    usual_rows = [row for row in rows if len(row) == width]
    guess_columns = guess_run_columns if kind == "run" else guess_qrels_columns
    try:
        columns = guess_columns(usual_rows)
    except AmbiguousError as headers:
        raise InputError(
            f"its columns can be read in two ways that rank differently, as in {lines[0][:80]!r}."
            f" Add a header row: {headers}"
        ) from None
    if columns is None or usual_rows[0][columns["docno"]] == "Q0":
        raise InputError(_unrecognised(kind, width, lines[0]))

    guessed_ranks = "rank" in columns and columns != TREC_RUN
    layout = Layout(columns, width, delimiter, guessed_ranks=guessed_ranks)
    if kind == "run" and width > TAG_COLUMN:
        return _with_tag(layout, usual_rows[0][TAG_COLUMN], rows)
    return layout


def _with_tag(layout: Layout, tag: str, rows: Sample) -> Layout:
    """Some official runs remark on a few documents after the tag, so their rows vary in width."""
    tagged = [row for row in rows if TAG_COLUMN < len(row) < JOINED_ROWS_WIDTH]
    widths = Counter(len(row) for row in tagged if row[TAG_COLUMN] == tag)
    # One or two odd rows are a fault, and not a habit.
    usual_widths = [width for width, times in widths.items() if times > 2]
    if len(usual_widths) > 1:
        return replace(layout, tag=tag, width=min(widths), remarks=True)
    return replace(layout, tag=tag)


def _guess_delimiter(lines: list[str], kind: Kind) -> tuple[str | None, Sample]:
    """What separates the fields of a file with no header, and the rows that it gives."""
    spaced = [line.split() for line in lines]
    is_trec = _looks_like_trec(spaced, kind)
    for delimiter in ("\t", ",", ";"):
        rows = [_split(line, delimiter) for line in lines if delimiter in line]
        if len(rows) <= len(lines) / 2:
            continue
        if delimiter == "\t":
            # Several tabs in a row only line up the columns.
            rows = [[cell for cell in row if cell] for row in rows]
        width = _usual_width(rows)
        usual_row = next(row for row in rows if len(row) == width)
        if _separates_all_fields(delimiter, usual_row, is_trec):
            return delimiter, rows
    return None, spaced


def _looks_like_trec(rows: Sample, kind: Kind) -> bool:
    width = _usual_width(rows)
    has_trec_width = width >= 5 if kind == "run" else width == 4
    second_column = {row[1] for row in rows if len(row) > 1}
    return has_trec_width and second_column in ({"Q0"}, {"0"})


def _separates_all_fields(delimiter: str, row: list[str], is_trec: bool) -> bool:
    """Whether the spaces left in the row's cells are parts of ids, and separate nothing."""
    if len(row) < 3:
        return False
    if is_trec and row[1] not in ("Q0", "0"):
        return False
    if delimiter == "\t" and any(_NUMBER_AND_SPACE.match(cell) for cell in row[3:5]):
        return False
    if len(row[0].split()) >= 3:
        return False
    # A short row ends with a number, but a long one ends with a tag, which may hold spaces.
    return len(row) >= 5 or " " not in row[-1]


def _unrecognised(kind: Kind, width: int, line: str) -> str:
    what = "a run" if kind == "run" else "qrels"
    usual = "qid Q0 docno rank score tag" if kind == "run" else "qid 0 docno label"
    sentences = [
        f"it does not look like {what}: its lines have {count(width, 'field')},"
        f" as in {line[:80]!r}."
    ]
    if kind == "qrels" and _SAMPLED_JUDGEMENT.fullmatch(line):
        sentences.append(
            "Five fields are sampled judgements (prels),"
            " which need a sampling estimator such as statAP."
        )
    sentences.append(f"Expected '{usual}', or a header row that names the columns {_NEEDED[kind]}")
    return " ".join(sentences)
