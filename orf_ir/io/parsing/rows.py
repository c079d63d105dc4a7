"""Checked rows of a run or of qrels, whatever they were read from."""

import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from orf_ir.arrays import (
    NO_TEXTS,
    TEXT,
    Bools,
    Floats,
    Ints,
    Texts,
    take,
    text_lengths,
    to_numpy,
    to_texts,
    whole,
)
from orf_ir.io.parsing.layout import Kind, require_columns
from orf_ir.messages import BadRowError, InputError

TEXT_ROLES = ("qid", "docno", "subtopic")
_RULES: dict[str, tuple[str, Callable[[Floats], Bools]]] = {
    "score": ("a number", lambda scores: scores == scores),
    # Halves are averaged ties. Any other fraction is a score in the wrong column.
    "rank": (
        "a whole number",
        lambda ranks: np.rint(np.minimum(np.abs(ranks), 2**52) * 2) * 0.5 == np.abs(ranks),
    ),
    "label": ("a number up to a million", lambda labels: np.abs(labels) <= 1e6),
}
_columns_of = lru_cache(64)(require_columns)


@dataclass(frozen=True)
class Rows:
    qids: Texts
    docnos: Texts
    numbers: dict[str, Floats]  # score and rank, or label
    subtopics: Texts | None = None
    skipped: int = 0
    tag: str = ""
    guessed: bool = False  # nothing but their values says that the ranks are ranks

    def __len__(self) -> int:
        return len(self.qids)

    @property
    def ranks(self) -> Floats:
        """All equal where the run has none."""
        return self.numbers["rank"] if "rank" in self.numbers else np.zeros(len(self))

    @property
    def scores(self) -> Floats:
        return -self.ranks if "score" not in self.numbers else self.numbers["score"]  # noqa: SIM401 - not eagerly

    def at(self, rows: Ints) -> "Rows":
        numbers = {role: values[rows] for role, values in self.numbers.items()}
        subtopics = None if self.subtopics is None else take(self.subtopics, rows)
        return replace(
            self,
            qids=take(self.qids, rows),
            docnos=take(self.docnos, rows),
            numbers=numbers,
            subtopics=subtopics,
        )

    def checked(
        self, skip_bad_rows: bool, describe: Callable[[int, str], tuple[str, object]] | None = None
    ) -> "Rows":
        """These rows without the bad ones. `describe(row, role)` gives a bad row's place and value."""
        sound = {"qid": text_lengths(self.qids) > 0, "docno": text_lengths(self.docnos) > 0}
        sound |= {role: _RULES[role][1](values) for role, values in self.numbers.items()}
        if sum(map(np.count_nonzero, sound.values())) == len(sound) * len(self):
            return self
        good = np.logical_and.reduce(list(sound.values()))
        if skip_bad_rows:
            return replace(self.at(np.flatnonzero(good)), skipped=self.skipped + int((~good).sum()))
        row = int(good.argmin())
        role = next(role for role, rows in sound.items() if not rows[row])
        place, value = (describe or self._by_ids)(row, role)
        cause = (
            f"the {role} {value!r} is not {_RULES[role][0]}"
            if role in _RULES
            else f"the {role} is empty"
        )
        raise BadRowError(f"{place}: {cause}")

    def _by_ids(self, row: int, role: str) -> tuple[str, object]:
        value = float(self.numbers[role][row]) if role in self.numbers else ""
        return f"query {self.qids[row]}, document {self.docnos[row]}", value


def is_frame(source: object) -> bool:
    return hasattr(source, "columns")


def column_names(table: Any) -> list[Any]:
    return table.columns.tolist() if is_frame(table) else list(table)


def column_of(table: Any, name: Any) -> Any:
    """Making a Series of each column would be a sixth of the time that `Fusion` takes on one query."""
    if hasattr(table, "_get_column_array") and type(place := table.columns.get_loc(name)) is int:
        return table._get_column_array(place)
    return table[name]


def rows_from_table(table: Any, kind: Kind, skip_bad_rows: bool = False) -> Rows:
    """Rows of a DataFrame, an Arrow batch, or a dict of lists."""
    names = tuple(
        table.schema.names if isinstance(table, pa.RecordBatch | pa.Table) else column_names(table)
    )
    columns = {role: names[position] for role, position in _columns_of(names, kind).items()}
    numbers = {
        role: as_numbers(column_of(table, name), f"column {name!r}")
        for role, name in columns.items()
        if role in _RULES
    }
    subtopics = (
        to_texts(list(map(str, table[columns["subtopic"]]))) if "subtopic" in columns else None
    )
    rows = Rows(
        frame_ids(table, columns["qid"]), frame_ids(table, columns["docno"]), numbers, subtopics
    )
    return rows.checked(skip_bad_rows)


def rows_from_pairs(queries: Any, kind: Kind, skip_bad_rows: bool = False) -> Rows:
    """Rows of {qid: {docno: number}}. Either level may be a tuple of pairs, which can hold a key twice."""
    role = "score" if kind == "run" else "label"
    qids, sizes, docnos, values = [], [], list[Any](), list[Any]()
    for qid, documents in _pairs(queries, role):
        pairs = _pairs(documents, role)
        qids.append(qid)
        sizes.append(len(pairs))
        docnos += [docno for docno, _ in pairs]
        values += [value for _, value in pairs]
    qid_column = take(listed_ids(qids), np.repeat(np.arange(len(qids)), sizes))
    return Rows(qid_column, listed_ids(docnos), {role: listed_numbers(values)}).checked(
        skip_bad_rows
    )


def _pairs(mapping: Any, role: str) -> Any:
    if isinstance(mapping, Mapping):
        return mapping.items()
    if isinstance(mapping, tuple) and all(
        type(pair) is tuple and len(pair) == 2 for pair in mapping
    ):
        return mapping
    raise InputError(
        f"expected {{qid: {{docno: {role}}}}}, but found {mapping!r:.60} where a mapping belongs"
    )


def listed_ids(ids: list[Any]) -> Texts:
    try:
        try:
            return to_texts(ids)
        except TypeError:
            return to_texts(list(map(id_text, ids)))
    except UnicodeError as error:
        raise InputError(f"an id is not valid Unicode: {error}") from None


def id_text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | np.integer):
        raise InputError(f"ids must be text or integers, not {value!r:.60}")
    return str(value)


def listed_numbers(values: Sequence[Any]) -> Floats:
    """NaN stands for whatever is not a number."""
    try:
        return np.frombuffer(
            struct.pack(f"{len(values)}d", *values)
        )  # twice as fast as NumPy's own conversion
    except (struct.error, OverflowError):
        return np.array([_number(value) for value in values])


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _plain(column: Any, what: str) -> pa.Array:
    values = getattr(column, "array", column)
    try:
        if hasattr(values, "__arrow_array__"):
            column = values.__arrow_array__()
        elif not isinstance(column, pa.Array | pa.ChunkedArray):
            column = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise InputError(f"{what} holds mixed or unusable values: {error}") from None
    column = whole(column)
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def as_ids(column: Any, what: str) -> Texts:
    """Ids as text. Integers become their digits; floats are refused, since 1.10 and 1.1 have already merged."""
    if isinstance(column, list):
        return listed_ids(column)
    ids = _plain(column, what)
    if not len(ids):
        return NO_TEXTS
    if ids.null_count:
        raise InputError(f"{what} has no value in row {np.argmax(to_numpy(ids.is_null())) + 1}")
    if ids.type == TEXT:
        return ids
    if ids.type not in (pa.string(), pa.string_view()) and not pa.types.is_integer(ids.type):
        raise InputError(
            f"{what} holds {ids.type} values such as {ids[0]}; ids must be text or integers"
        )
    return ids.cast(TEXT)


def as_numbers(column: Any, what: str) -> Floats:
    """Numbers as float64, with NaN where one is missing."""
    if isinstance(column, list):
        return listed_numbers(column)
    if isinstance(dtype := getattr(column, "dtype", None), np.dtype) and dtype.kind in "fiub":
        return np.asarray(getattr(column, "values", column), np.float64)
    numbers = _plain(column, what)
    try:
        numbers = (
            numbers if numbers.type == pa.float64() else numbers.cast(pa.float64(), safe=False)
        )
    except pa.ArrowException as error:
        raise InputError(f"{what} must hold numbers: {error}") from None
    return to_numpy(numbers.fill_null(np.nan) if numbers.null_count else numbers)


def frame_ids(frame: Any, name: str) -> Texts:
    return as_ids(column_of(frame, name), f"column {name!r}")
