"""Topics in a table with a header, or on lines that each start with the id."""

import contextlib
import csv
import io
import re
from collections import Counter
from typing import NamedTuple

from orf_ir.io.parsing.layout import WRITTEN_QUOTES, find_name, is_comment, plain_name
from orf_ir.io.parsing.records import Record
from orf_ir.io.topic_formats.topic import ID_NAMES, Topic
from orf_ir.messages import InputError, count, note

_LONGEST_HEADER = 10_000
_MARK_AFTER_ID = re.compile(r"\s*[^\s:,;]+\s*([:,;])")
_COMMENT_LIKE_TOPIC = re.compile(r"#\S+[\t,]")
# This is what follows the id on a line of qrels or of a run.
_JUDGEMENT_OR_RESULT = re.compile(r"Q?\d+\s+\S+\s+-?\d+(\s+\S+\s+\S+)?")
_MILLION_QUERY_PRIORITY = re.compile(r"[1-4]:")
_ADVICE = "Write 'id<TAB>query', or add a header row that names qid and query"


class _Row(NamedTuple):
    line: int
    cells: list[str]


def table_topics(text: str, first_line: int) -> list[Topic] | None:
    """The rows under a header, or None if the first line is no header."""
    delimiter = _header_delimiter(text.partition("\n")[0])
    if delimiter is None:
        return None
    (_, header), *rows = _csv_rows(text, delimiter, first_line)
    if not rows:
        raise InputError("it holds a header and no topics")
    for name, uses in Counter(header).items():
        if name and uses > 1:
            raise InputError(f"more than one column is named {name!r}")

    topics = []
    for line, cells in rows:
        if len(cells) < len(header) or any(cells[len(header) :]):
            fields = count(len(cells), "field")
            raise InputError(f"line {line}: {fields} where the header names {len(header)}")
        if cells != header:
            named: Record = {name: cell for name, cell in zip(header, cells, strict=False) if name}
            topics.append(Topic(line, named))
    return topics


def _header_delimiter(line: str) -> str | None:
    for delimiter in "\t,;":
        names = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter), [])
        if find_name(names, ID_NAMES) is not None:
            return delimiter
    return None


def _csv_rows(text: str, delimiter: str, first_line: int) -> list[_Row]:
    if delimiter != "\t":
        return _parse_csv(text, delimiter, first_line, quoted=True)
    # In most TSV files, quotation marks belong to the query, as in "ocean tides".
    if WRITTEN_QUOTES.search(text.encode()):
        with contextlib.suppress(csv.Error):
            rows = _parse_csv(text, delimiter, first_line, quoted=True)
            if not _swallows_rows(rows, text):
                return rows
    return _parse_csv(text, delimiter, first_line, quoted=False)


def _swallows_rows(rows: list[_Row], text: str) -> bool:
    """Whether quotation marks in a TSV joined lines that are each a whole row by themselves."""
    lines = [line for line in text.split("\n") if line.strip()]
    tab_counts = {line.count("\t") for line in lines}
    return len(rows) < len(lines) and tab_counts == {len(rows[0].cells) - 1}


def _parse_csv(text: str, delimiter: str, first_line: int, *, quoted: bool) -> list[_Row]:
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        strict=True,
        skipinitialspace=delimiter != "\t",
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    rows = []
    for raw_cells in reader:
        cells = [cell.strip(" ") for cell in raw_cells]
        if any(cells):
            rows.append(_Row(first_line + reader.line_num - 1, cells))
    return rows


def line_topics(text: str, first_line: int, *, ids_only: bool) -> list[Topic]:
    """Lines that start with the id, which a tab, colon, comma, semicolon or space ends.

    With `ids_only`, anything may follow the id, so qrels will do too.
    """
    lines = _data_lines(text, first_line)
    if not any(lines):
        return []
    [(delimiter, _)] = Counter(_delimiter_of(line) for line in lines if line).most_common(1)
    rows = _split_lines(lines, delimiter)
    if ids_only:
        _refuse_ids_on_one_line(lines)
        # Qrels repeat each id on hundreds of lines.
        first_lines: dict[str, int] = {}
        for row in rows:
            first_lines.setdefault(_first_word(row.cells[0]), row.line)
        return [Topic(line, {"qid": qid}) for qid, line in first_lines.items()]

    for row in rows:
        _check_row(row, delimiter)
    queries = [row.cells[1] for row in rows]
    if all(map(_JUDGEMENT_OR_RESULT.fullmatch, queries)):
        raise InputError("it looks like qrels or a run, not topics")
    if delimiter == ":" and len(rows) > 1 and all(map(_MILLION_QUERY_PRIORITY.match, queries)):
        queries = [query.partition(":")[2] for query in queries]
    return [
        Topic(row.line, {"qid": row.cells[0], "query": query})
        for row, query in zip(rows, queries, strict=True)
    ]


def _data_lines(text: str, first_line: int) -> list[str]:
    """Every line, with "" in place of each that holds no topic, so that the numbering stays."""
    lines = text.split("\n")
    doubtful = [line for line in lines if is_comment(line) and _COMMENT_LIKE_TOPIC.match(line)]
    if doubtful:
        comments = count(len(doubtful), "comment")
        note(f"skipped {comments} that may be topics, such as {doubtful[0]!r:.60}")

    # A header with spaces between its names is no table, but it is no topic either.
    has_header = plain_name(_first_word(lines[first_line - 1])) in ID_NAMES
    first_topic = first_line + 1 if has_header else first_line
    return [
        line if number >= first_topic and line.strip() and not is_comment(line) else ""
        for number, line in enumerate(lines, 1)
    ]


def _first_word(text: str) -> str:
    words = text.split(maxsplit=1)
    return words[0] if words else ""


def _delimiter_of(line: str) -> str | None:
    """What ends the id on this line, or None for a space."""
    if "\t" in line.strip():
        return "\t"
    marked = _MARK_AFTER_ID.match(line)
    return marked[1] if marked else None


def _split_lines(lines: list[str], delimiter: str | None) -> list[_Row]:
    rows = []
    if delimiter is None or delimiter == ":":
        for number, line in enumerate(lines, 1):
            if line:
                rows.append(_Row(number, [cell.strip() for cell in line.split(delimiter, 1)]))
        return rows
    for number, (qid, *others) in _csv_rows("\n".join(lines), delimiter, first_line=1):
        rows.append(_Row(number, [qid, *(cell for cell in others if cell)]))
    return rows


def _refuse_ids_on_one_line(lines: list[str]) -> None:
    """All but the first id of "1, 2, 3" would be taken for its query."""
    filled = [line for line in lines if line]
    words = re.split(r"[\s,;]+", filled[0].strip())
    if len(filled) == 1 and len(words) > 1 and words[1] != "0" and all(map(str.isdecimal, words)):
        raise InputError("its only line holds several numbers; write one id on each line")


def _check_row(row: _Row, delimiter: str | None) -> None:
    if len(row.cells) != 2:
        fields = count(len(row.cells), "field")
        raise InputError(f"line {row.line}: {fields} where an id and a query belong. {_ADVICE}")
    qid = row.cells[0]
    if not _looks_like_id(qid, delimiter):
        raise InputError(f"line {row.line}: {qid!r:.60} does not look like a topic's id. {_ADVICE}")


def _looks_like_id(text: str, delimiter: str | None) -> bool:
    if len(text.split()) != 1:
        return False
    if delimiter is None and _MARK_AFTER_ID.match(text):
        # This line has another delimiter than most, so the text includes the query's first word.
        return False
    # Without a tab, only a digit tells an id from a query's first word.
    return delimiter == "\t" or re.search(r"\d", text) is not None
