"""Topics: one parser for each format gives records, and one check turns those into ids and queries."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from orf_ir.io.datasets import dataset_name, dataset_records
from orf_ir.io.files import is_json, is_path, naming, read_text
from orf_ir.io.parsing.layout import DOCNO_NAMES, QID_NAMES, WRITTEN_QUOTES, find_name, plain_name
from orf_ir.io.parsing.records import as_record, json_values, records_in
from orf_ir.io.parsing.rows import frame_ids, id_text, is_frame
from orf_ir.messages import InputError, count, note
from orf_ir.type_aliases import FilePath

Records: TypeAlias = list[tuple[int, dict[str, Any]]]  # each after its line's number

_ID_NAMES = (*QID_NAMES[:-1], "id", "number", "num", "topicnumber", "requestid", "topic")
_QUERY_NAMES = (
    "query",
    "querytext",
    "text",
    "title",
    "topictitle",
    "question",
    "content",
    "contents",
    "topic",
)
_SYNONYMS = (("description", "desc"), ("narrative", "narr"), ("title", "query"))
_COMMENTS = re.compile(r"(?:(?:[ \t]*#(?![,;])[^\n]*|[ \t,;]*|sep=.)\n)*")
_SEPARATED = re.compile(r"\s*([^\s:,;]+)\s*([:,;]|\s|$)\s*(.*)")


def load_topics(path: FilePath, field: str | Sequence[str] | None = None) -> dict[str, str]:
    """{qid: query}. `field` names the part of a topic that is its query, or several parts to join."""
    records = _records(path)
    topics: dict[str, str] = {}
    with naming(path):
        for line, record in records:
            qid, query = _id_of(line, record), _query_of(line, record, field)
            if topics.setdefault(qid, query) != query:
                raise InputError(f"line {line}: the id {qid!r} belongs to two different topics")
    return topics


def topics_frame(path: FilePath, field: str | Sequence[str] | None = None) -> Any:
    import pandas as pd

    return pd.DataFrame(load_topics(path, field).items(), columns=["qid", "query"])


def load_topic_ids(topics: Any) -> list[str]:
    """The ids in a file of topics, of qrels or of ids alone; in a frame's qid column; or in a list."""
    if is_frame(topics):
        if "qid" not in topics.columns:
            raise InputError(f"the topics need a qid column, but have {list(topics.columns)}")
        return frame_ids(topics, "qid").unique().to_pylist()
    if not is_path(topics):
        return list(dict.fromkeys(map(id_text, topics)))
    records = _records(topics, ids_only=True)
    with naming(topics):
        return list(dict.fromkeys(_id_of(line, record) for line, record in records))


def _records(path: FilePath, *, ids_only: bool = False) -> Records:
    if name := dataset_name(path):
        return [
            (place, query._asdict())
            for place, query in enumerate(dataset_records(name, "queries"), 1)
        ]
    text = read_text(path)
    skipped = _COMMENTS.match(text).end()  # type: ignore[union-attr]
    body, first_line = text[skipped:], text.count("\n", 0, skipped) + 1
    with naming(path):
        if is_json(text[:4096].encode()):
            records = _json_records(text)
        elif re.match(r"\s*<[!?A-Za-z]", body) and not re.match(r"<[^\s>]*>\t", body):
            from orf_ir.io.markup import markup_records

            records = markup_records(text)
        elif not (records := _table_records(body, first_line)):
            records = _line_records(text, ids_only)
        if not records:
            raise InputError("it holds no topics")
    return records


def _id_of(line: int, record: dict[str, Any]) -> str:
    at = find_name(record, _ID_NAMES)
    value = None if at is None else list(record.values())[at]
    if value is None or not id_text(value).strip():
        raise InputError(
            f"line {line}: a topic has no id; its fields are {', '.join(record)[:100]}"
        )
    return id_text(value)


def _query_of(line: int, record: dict[str, Any], field: str | Sequence[str] | None) -> str:
    qid = _id_of(line, record)
    id_at = find_name(record, _ID_NAMES)
    fields = {name: value for at, (name, value) in enumerate(record.items()) if at != id_at}
    wanted: list[Iterable[str]] = [_QUERY_NAMES if len(fields) != 1 else map(plain_name, fields)]
    if field is not None:
        names = map(plain_name, [field] if isinstance(field, str) else field)
        wanted = [
            [name, *(other for group in _SYNONYMS if name in group for other in group)]
            for name in names
        ]
    elif find_name(fields, DOCNO_NAMES) is not None and find_name(fields, _QUERY_NAMES) is None:
        raise InputError(
            "it names documents and has no query text, so it looks like qrels or a run"
        )
    parts = []
    for aliases in wanted:
        if (at := find_name(fields, aliases)) is None:
            raise InputError(
                f"line {line}: topic {qid} has no {field or 'query or title'}; choose with field= among its fields:"
                f" {', '.join(fields)[:200] or 'none'}"
            )
        name, value = list(fields.items())[at]
        if type(value) not in (str, int) or not str(value).strip():
            raise InputError(f"line {line}: topic {qid} has no text in {name!r}, but {value!r:.40}")
        parts.append(str(value))
    return " ".join(parts)


def _json_records(text: str) -> Records:
    records: Records = []
    for line, value in (
        pair for block in json_values(iter([(1, text.encode())])) for pair in block
    ):
        if (listed := records_in(value)) is not None:
            records += [
                (line, as_record(one) if type(one) is tuple else {"qid": one}) for one in listed
            ]
        elif len(value) == 1 and type(value[0][1]) is list:  # {"topics": [...]}
            records += [(line, as_record(one)) for one in value[0][1]]
        elif any(plain_name(key) in _ID_NAMES + _QUERY_NAMES for key, _ in value):
            records.append((line, as_record(value)))
        else:  # {qid: query} or {qid: {field: text}}
            fields = (
                (qid, as_record(one) if type(one) is tuple else {"query": one})
                for qid, one in value
            )
            records += [(line, one | {"qid": qid}) for qid, one in fields]
    return [(line, turn) for line, record in records for turn in _turns(line, record)]


def _turns(line: int, record: dict[str, Any]) -> list[dict[str, Any]]:
    """In TREC's conversational tracks each turn is a topic, with an id such as 31_2."""
    if type(turns := record.get("turn", record.get("turns"))) is not list:
        return [record]
    topics = []
    for turn in map(as_record, turns):
        if (number := turn.pop("number", turn.pop("turn_id", None))) is None:
            raise InputError(
                f"line {line}: a turn of conversation {_id_of(line, record)} has no number"
            )
        topics.append({"qid": f"{_id_of(line, record)}_{id_text(number)}"} | turn)
    return topics


def _csv_rows(text: str, delimiter: str, first_line: int = 1) -> list[tuple[int, list[str]]]:
    def parse(**options: Any) -> list[tuple[int, list[str]]]:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, **options)
        rows = (
            (first_line + reader.line_num - 1, [cell.strip(" ") for cell in row]) for row in reader
        )
        return [(line, row) for line, row in rows if any(row)]

    if delimiter != "\t":
        return parse(skipinitialspace=True)
    if WRITTEN_QUOTES.search(text.encode()):  # otherwise a query may be a "phrase"
        try:
            return parse()
        except csv.Error:
            pass
    return parse(quoting=csv.QUOTE_NONE)


def _table_records(text: str, first_line: int) -> Records:
    """The rows under a header; none if the first line is not one."""
    first = text.partition("\n")[0]
    for delimiter in "\t,;":
        names = next(csv.reader([first[:10_000]], delimiter=delimiter), [])
        if find_name(names, _ID_NAMES) is None:
            continue
        (_, header), *rows = _csv_rows(text, delimiter, first_line)
        if not rows:
            raise InputError("it holds a header and no topics")
        find_name(header, (plain_name(name) for name in header if name and header.count(name) > 1))
        for line, row in rows:
            if len(row) < len(header) or any(row[len(header) :]):
                raise InputError(
                    f"line {line}: {count(len(row), 'field')} where the header names {len(header)}"
                )
        named = [
            (line, dict(zip(header, row, strict=False))) for line, row in rows if row != header
        ]
        return [
            (line, {name: cell for name, cell in record.items() if name}) for line, record in named
        ]
    return []


def _line_records(text: str, ids_only: bool) -> Records:
    """Lines that start with the id, which a tab, colon, comma, semicolon or space ends."""
    lines = text.split("\n")
    comments = [line for line in lines if line.lstrip().startswith("#")]
    if hidden := [line for line in comments if re.match(r"#\S+[\t,]", line)]:
        note(
            f"skipped {count(len(hidden), 'comment')} that may be topics, such as {hidden[0]!r:.60}"
        )
    kept = [
        (number, line)
        for number, line in enumerate(lines, 1)
        if line.strip() and line.lstrip()[0] != "#"
    ]
    if kept and [plain_name(word) in _ID_NAMES for word in kept[0][1].split()[:1]] == [True]:
        kept = kept[1:]  # a header with spaces between its names
    if not kept:
        return []
    start = _SEPARATED.match(kept[0][1])
    delimiter = "\t" if "\t" in kept[0][1].strip() else start[2] if start else ""
    if delimiter in ("\t", ",", ";"):
        shown = dict(kept)
        rows = _csv_rows(
            "\n".join(shown.get(number, "") for number in range(1, len(lines) + 1)), delimiter
        )
        rows = [
            (line, [cell for at, cell in enumerate(row) if cell or at == 0]) for line, row in rows
        ]
    else:
        parts = (
            (number, line.split(":", 1) if delimiter == ":" else line.split(None, 1))
            for number, line in kept
        )
        rows = [(number, [part.strip() for part in row]) for number, row in parts]
    if ids_only:
        return [(line, {"qid": row[0].split()[0] if row[0] else ""}) for line, row in rows]
    for line, row in rows:
        _check_line(line, row, delimiter)
    if all(re.fullmatch(r"Q?\d+\s+\S+\s+-?\d+(\s+\S+\s+\S+)?", row[1]) for _, row in rows):
        raise InputError("it looks like qrels or a run, not topics")
    if delimiter == ":" and len(rows) > 1 and all(re.match(r"[1-4]:", row[1]) for _, row in rows):
        rows = [
            (line, [qid, query[2:]]) for line, (qid, query) in rows
        ]  # the Million Query track's priorities
    return [(line, {"qid": row[0], "query": row[1]}) for line, row in rows]


def _check_line(line: int, row: list[str], delimiter: str) -> None:
    advice = "Write 'id<TAB>query', or add a header row that names qid and query"
    if len(row) != 2:
        raise InputError(
            f"line {line}: {count(len(row), 'field')} where an id and a query belong. {advice}"
        )
    # Without a tab, only a digit tells an id from a query's first word.
    if len(row[0].split()) != 1 or (delimiter != "\t" and not re.search(r"\d", row[0])):
        raise InputError(f"line {line}: {row[0]!r:.60} does not look like a topic's id. {advice}")
