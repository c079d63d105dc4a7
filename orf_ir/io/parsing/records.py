"""JSON and JSON Lines: their values, and the runs and qrels that those hold."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

from orf_ir.io.parsing.layout import DOCNO_NAMES, QID_NAMES, Kind, find_columns, find_name
from orf_ir.io.parsing.rows import Rows, rows_from_pairs, rows_from_table
from orf_ir.messages import InputError, note

# An object is a tuple of its pairs, so that a repeated key is not lost. An array is a list.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple)
_LISTS = ("candidates", "hits", "results")


def json_values(blocks: Iterator[tuple[int, bytes]]) -> Iterator[list[tuple[int, Any]]]:
    """Block by block, each value after its line's number. A file that is not JSON Lines is one value."""
    lines = ((first, block) for first, block in blocks if block.strip())
    for first, block in lines:
        head = block.lstrip().split(b"\n", 1)[0]
        if not head.rstrip().endswith((b"}", b"]")):
            yield [(first, _decode(b"".join([block, *(more for _, more in lines)]), first))]
            return
        for start, more in chain([(first, block)], lines):
            numbered = enumerate(more.split(b"\n"), start)
            yield [(number, _decode(line, number)) for number, line in numbered if line.strip()]


def _decode(text: bytes, first_line: int) -> Any:
    try:
        return _DECODER.decode(text.decode())
    except json.JSONDecodeError as error:
        raise InputError(
            f"line {first_line + error.lineno - 1} is not valid JSON: {error.msg}"
        ) from None
    except RecursionError:
        raise InputError(f"line {first_line}: its JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"line {first_line} is not valid JSON: {error}") from None


def as_record(value: Any) -> dict[str, Any]:
    if type(value) is not tuple:
        raise InputError(f"expected a JSON object, not {value!r:.60}")
    if len(record := dict(value)) < len(value):
        raise InputError(f"a JSON object has a key twice: {value!r:.80}")
    return record


def records_in(value: Any) -> list[Any] | None:
    """The objects of an array, or of the columns that pandas writes by default. None for any other value."""
    if type(value) is list:
        return value
    if type(value) is tuple and len(value) > 1 and find_name(dict(value), QID_NAMES) is not None:
        columns = {name: dict(cells) for name, cells in value if type(cells) is tuple}
        if len(columns) == len(value):
            return [
                tuple((name, cells.get(row)) for name, cells in columns.items())
                for row in dict(value[0][1])
            ]
    return None


def rows_from_json(values: list[tuple[int, Any]], kind: Kind, skip_bad_rows: bool) -> Rows:
    objects = []
    for _, value in values:
        objects += [value] if (records := records_in(value)) is None else records
    if all(
        type(value) is tuple and all(type(inner) is tuple for _, inner in value)
        for value in objects
    ):
        return rows_from_pairs(
            tuple(chain.from_iterable(map(_queries, objects))), kind, skip_bad_rows
        )
    flat = list(_flattened(map(as_record, objects)))
    if not flat:
        return rows_from_pairs((), kind)
    return rows_from_table(
        {name: [row.get(name) for row in flat] for name in flat[0]}, kind, skip_bad_rows
    )


def _queries(value: Any) -> Any:
    """MTEB nests its queries under a subset and a split."""
    if "mteb_model_meta" not in dict(value):
        return value
    value = tuple(pair for pair in value if pair[0] != "mteb_model_meta")
    for level in ("subset", "split"):
        if type(value) is not tuple or len(value) != 1:
            raise InputError(
                f"its predictions are nested under more than one {level}, or none; save each as a run"
            )
        value = value[0][1]
    return _queries(value) if type(value) is tuple else ()


def _flattened(records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A row for each document, where a record lists a query's documents as rank_llm's do."""
    disagreeing = None
    for record in records:
        listed = next((record[name] for name in _LISTS if type(record.get(name)) is list), None)
        if listed is None:
            yield record
            continue
        query = record | (as_record(record["query"]) if type(record.get("query")) is tuple else {})
        qid = _value_of(query, (*QID_NAMES, "id"), "query id")
        rows = []
        for place, document in enumerate(map(as_record, listed), 1):
            own = {
                role: list(document.values())[at]
                for role, at in find_columns(list(document), "run").items()
            }
            rows.append(
                {
                    "rank": place,
                    **own,
                    "qid": qid,
                    "docno": _value_of(document, (*DOCNO_NAMES, "id"), "docno"),
                }
            )
        scores = [row["score"] for row in rows if isinstance(row.get("score"), float | int)]
        if any(later > earlier for earlier, later in pairwise(scores)):
            disagreeing = qid
        yield from rows
    if disagreeing is not None:
        note(
            f"the documents of query {disagreeing} are not listed in order of falling score; the scores decide"
        )


def _value_of(record: dict[str, Any], names: tuple[str, ...], what: str) -> Any:
    if (at := find_name(record, names)) is None:
        raise InputError(f"a JSON object has no {what} among its keys {', '.join(record)[:80]}")
    return list(record.values())[at]
