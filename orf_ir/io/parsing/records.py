"""JSON and JSON Lines: their values, and the runs and qrels that those hold.

An object is decoded as a tuple of its pairs, so that a repeated key is not lost. An array is a
list.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import TypeAlias, TypeGuard

from orf_ir.io.parsing.layout import (
    DOCNO_NAMES,
    QID_NAMES,
    Kind,
    find_columns,
    find_name,
    require_columns,
)
from orf_ir.io.parsing.rows import Rows, rows_from_pairs, rows_from_table
from orf_ir.messages import InputError, note

JsonObject: TypeAlias = tuple[tuple[str, object], ...]
Record: TypeAlias = dict[str, object]
# A value after the number of the line on which it starts.
Numbered: TypeAlias = tuple[int, object]

_DECODER = json.JSONDecoder(object_pairs_hook=tuple)
_NOT_SPACE = re.compile(r"[^ \t\n]")
_DOCUMENT_LISTS = ("candidates", "hits", "results")
_MTEB_KEY = "mteb_model_meta"


# Values


def json_values(blocks: Iterator[tuple[int, bytes]]) -> Iterator[list[Numbered]]:
    """The values that follow one another in a file, a block at a time.

    There may be one value, one on each line, or several that each take many lines.
    """
    line = 1
    unfinished = ""
    for first_line, block in blocks:
        line = first_line - unfinished.count("\n")
        text = unfinished + block.decode()
        values, unfinished = _whole_values(text, line)
        # This is now the line on which the unfinished value starts.
        line += text.count("\n", 0, len(text) - len(unfinished))
        if values:
            yield values
        elif unfinished:
            # This value is longer than a block, so it is decoded once with all that follows.
            unfinished += "".join(later.decode() for _, later in blocks)
    if unfinished:
        values, _ = _whole_values(unfinished, line, is_last=True)
        yield values


def _whole_values(text: str, line: int, *, is_last: bool = False) -> tuple[list[Numbered], str]:
    """The values in some whole lines, and the start of a value that goes on after them."""
    values: list[Numbered] = []
    start = end = 0
    while found := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            if not is_last and not _NOT_SPACE.search(text, error.pos):
                return values, text[start:]
            line += text.count("\n", start, min(error.pos, len(text) - 1))
            raise InputError(f"line {line} is not valid JSON: {error.msg}") from None
        except RecursionError:
            raise InputError(f"line {line}: its JSON is nested too deeply") from None
        except ValueError as error:
            raise InputError(f"line {line} is not valid JSON: {error}") from None
        values.append((line, value))
    return values, ""


def is_object(value: object) -> TypeGuard[JsonObject]:
    return isinstance(value, tuple)


def as_record(value: object) -> Record:
    if not is_object(value):
        raise InputError(f"expected a JSON object, not {value!r:.60}")
    record = dict(value)
    if len(record) < len(value):
        raise InputError(f"a JSON object has a key twice: {value!r:.80}")
    return record


def records_in(value: object) -> list[object] | None:
    """The rows of an array, or of {column: {row: cell}} as pandas writes it; else None."""
    if isinstance(value, list):
        return value
    if not is_object(value) or len(value) < 2:
        return None
    if not all(is_object(cells) for _, cells in value) or find_name(dict(value), QID_NAMES) is None:
        return None
    columns = {name: as_record(cells) for name, cells in value}
    rows = dict.fromkeys(chain.from_iterable(columns.values()))
    return [tuple((name, cells.get(row)) for name, cells in columns.items()) for row in rows]


def name_in(record: Record, aliases: Iterable[str]) -> str | None:
    """The record's key for the first alias that it has."""
    at = find_name(record, aliases)
    return None if at is None else list(record)[at]


# Runs and qrels


def rows_from_json(values: list[Numbered], kind: Kind, skip_bad_rows: bool) -> Rows:
    objects: list[object] = []
    for _, value in values:
        records = records_in(value)
        objects += [value] if records is None else records
    if all(map(_is_nested, objects)):
        queries = chain.from_iterable(map(_queries_in, objects))
        return rows_from_pairs(tuple(queries), kind, skip_bad_rows)
    rows = list(_one_row_a_document(map(as_record, objects)))
    if not rows:
        return rows_from_pairs((), kind)
    return rows_from_table(_as_columns(rows, kind), kind, skip_bad_rows)


def _is_nested(value: object) -> bool:
    """Whether this is {qid: {docno: number}}, and not a single row."""
    return is_object(value) and all(is_object(inner) for _, inner in value)


def _queries_in(value: object) -> JsonObject:
    """The pairs of a query and its documents. MTEB nests them under a subset and a split."""
    if not is_object(value):
        return ()
    if _MTEB_KEY not in dict(value):
        return value
    inner: object = tuple(pair for pair in value if pair[0] != _MTEB_KEY)
    for level in ("subset", "split"):
        if not is_object(inner) or len(inner) != 1:
            raise InputError(
                f"its predictions are nested under more than one {level}, or none;"
                " save each as a run"
            )
        [(_, inner)] = inner
    return _queries_in(inner)


def _as_columns(records: Sequence[Record], kind: Kind) -> dict[str, list[object]]:
    """A column for each role. The keys of all the records count, whichever comes first."""
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    columns: dict[str, list[object]] = {}
    for role, at in require_columns(keys, kind).items():
        key = keys[at]
        # The check of the rows then finds an empty id, a missing score or a blank label.
        absent = "" if role in ("qid", "docno", "subtopic") else None
        columns[role] = [record.get(key, absent) for record in records]
    if "score" in columns and None in columns.get("rank", ()):
        # Ranks only order equal scores, so a run can do without them.
        del columns["rank"]
    return columns


def _one_row_a_document(records: Iterable[Record]) -> Iterator[Record]:
    """The records, with one that lists a query's documents, as rank_llm's do, taken apart."""
    out_of_order = None
    for record in records:
        documents = _listed_documents(record)
        if documents is None:
            yield record
            continue
        qid = _qid_of_list(record)
        rows = [_listed_row(qid, rank, document) for rank, document in enumerate(documents, 1)]
        if _scores_rise(rows):
            out_of_order = qid
        yield from rows
    if out_of_order is not None:
        note(
            f"the documents of query {out_of_order} are not listed in order of falling score;"
            " the scores decide"
        )


def _listed_documents(record: Record) -> list[object] | None:
    for key in _DOCUMENT_LISTS:
        documents = record.get(key)
        if isinstance(documents, list):
            return documents
    return None


def _qid_of_list(record: Record) -> object:
    if is_object(record.get("query")):
        record = record | as_record(record["query"])
    return _required(record, (*QID_NAMES, "id"), "query id")


def _listed_row(qid: object, place: int, value: object) -> Record:
    document = as_record(value)
    cells = list(document.values())
    row: Record = {"rank": place}
    row |= {role: cells[at] for role, at in find_columns(list(document), "run").items()}
    row["qid"] = qid
    row["docno"] = _required(document, (*DOCNO_NAMES, "id"), "docno")
    return row


def _scores_rise(rows: Sequence[Record]) -> bool:
    scores = [row.get("score") for row in rows]
    numbers = [score for score in scores if isinstance(score, float | int)]
    return any(later > earlier for earlier, later in pairwise(numbers))


def _required(record: Record, aliases: Iterable[str], what: str) -> object:
    key = name_in(record, aliases)
    if key is None:
        raise InputError(f"a JSON object has no {what} among its keys {', '.join(record)[:80]}")
    return record[key]
