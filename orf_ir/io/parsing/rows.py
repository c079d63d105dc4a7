"""Checked rows of a run or of qrels, whatever they were read from."""

from __future__ import annotations

import struct
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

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
from orf_ir.messages import BadRowError, InputError, count, note

if TYPE_CHECKING:
    from pandas import DataFrame, Series

    Column: TypeAlias = Series | pa.Array | pa.ChunkedArray | np.ndarray | list[object]
    Table: TypeAlias = DataFrame | pa.RecordBatch | pa.Table | dict[str, list[object]]

# Given a bad row's number and the role of its bad value, this gives its place and that value.
Locate: TypeAlias = Callable[[int, str], tuple[str, object]]

NUMBER_ROLES = ("score", "rank", "label")
BLANK_LABELS = ("", "null")
# FAISS fills a list with this id when it finds fewer documents than it was asked for.
PADDING_ID = "-1"

_PADDING = to_texts([PADDING_ID])[0]
_EXPECTED = {"score": "a number", "rank": "a whole number", "label": "a number up to a million"}
_LARGEST_RANK = 2**52
_LARGEST_LABEL = 1e6

# A pipeline passes frames with the same columns on every query.
_required_columns = lru_cache(64)(require_columns)


@dataclass(frozen=True)
class Rows:
    """Rows of a run or of qrels, column by column.

    Attributes:
        qids: each row's query.
        docnos: each row's document.
        numbers: the columns that there are of "score", "rank" and "label".
        subtopics: the second column of qrels, if they have one.
        skipped: how many bad rows were dropped.
        padding: how many rows were dropped for having the docno `PADDING_ID`.
        unlabelled: how many rows were dropped for having a blank label.
        tag: the run's tag, or "" if it has none.
        guessed_ranks: whether only their values say that the ranks are ranks.
    """

    qids: Texts
    docnos: Texts
    numbers: dict[str, Floats]
    subtopics: Texts | None = None
    skipped: int = 0
    padding: int = 0
    unlabelled: int = 0
    tag: str = ""
    guessed_ranks: bool = False

    def __len__(self) -> int:
        return len(self.qids)

    @property
    def ranks(self) -> Floats:
        """The ranks, which are all equal if the run has none."""
        if "rank" in self.numbers:
            return self.numbers["rank"]
        return np.zeros(len(self))

    @property
    def scores(self) -> Floats:
        """The scores, or the negated ranks if the run has none."""
        if "score" in self.numbers:
            return self.numbers["score"]
        return -self.ranks

    def at(self, rows: Ints) -> Rows:
        return replace(
            self,
            qids=take(self.qids, rows),
            docnos=take(self.docnos, rows),
            numbers={role: values[rows] for role, values in self.numbers.items()},
            subtopics=None if self.subtopics is None else take(self.subtopics, rows),
        )

    def checked(
        self, skip_bad_rows: bool, *, locate: Locate | None = None, unlabelled: Bools | None = None
    ) -> Rows:
        """These rows without padding, and without those that `unlabelled` marks.

        A row with an empty id or a wrong number is an error, unless `skip_bad_rows` drops it.
        """
        valid = {"qid": text_lengths(self.qids) > 0, "docno": text_lengths(self.docnos) > 0}
        valid |= {role: _is_valid(role, values) for role, values in self.numbers.items()}
        is_run = "score" in self.numbers or "rank" in self.numbers
        padding = padding_rows(self.docnos) if is_run else None
        none_bad = all(np.count_nonzero(is_valid) == len(self) for is_valid in valid.values())
        if none_bad and padding is None:
            return self

        if padding is None:
            padding = np.zeros(len(self), np.bool_)
        if unlabelled is None:
            unlabelled = np.zeros(len(self), np.bool_)
        wanted = ~(padding | unlabelled)
        bad = wanted & ~np.logical_and.reduce(list(valid.values()))
        if bad.any() and not skip_bad_rows:
            row = int(bad.argmax())
            role = next(role for role, is_valid in valid.items() if not is_valid[row])
            place, value = (locate or self._locate_by_ids)(row, role)
            raise BadRowError(f"{place}: {_complaint(role, value)}")
        return replace(
            self.at(np.flatnonzero(wanted & ~bad)),
            skipped=int(np.count_nonzero(bad)),
            padding=int(np.count_nonzero(padding)),
            unlabelled=int(np.count_nonzero(unlabelled)),
        )

    def _locate_by_ids(self, row: int, role: str) -> tuple[str, object]:
        value = float(self.numbers[role][row]) if role in self.numbers else ""
        return f"query {self.qids[row]}, document {self.docnos[row]}", value


def all_valid(role: str, values: Floats) -> bool:
    """Whether all the values can be scores, ranks or labels, as `role` says."""
    return bool(np.count_nonzero(_is_valid(role, values)) == len(values))


def _is_valid(role: str, values: Floats) -> Bools:
    if role == "score":
        return ~np.isnan(values)
    sizes = np.abs(values)
    if role == "label":
        return sizes <= _LARGEST_LABEL
    # A half is the mean rank of a tie. Any other fraction is a score in the wrong column.
    nearest_half = np.rint(np.minimum(sizes, _LARGEST_RANK) * 2) * 0.5
    return nearest_half == sizes


def _complaint(role: str, value: object) -> str:
    if role in _EXPECTED:
        return f"the {role} {value!r} is not {_EXPECTED[role]}"
    return f"the {role} is empty"


def padding_rows(docnos: Texts) -> Bools | None:
    """Which of a run's rows are padding, or None if none is."""
    is_padding = pc.equal(docnos, _PADDING)
    return to_numpy(is_padding) if is_padding.true_count else None


def note_padding(name: object, n_rows: int) -> None:
    if n_rows:
        rows = count(n_rows, "row")
        note(f"{name}: dropped {rows} with the docno {PADDING_ID}, which is FAISS's padding")


# Rows from tables and from nested mappings


def is_frame(source: object) -> TypeGuard[DataFrame]:
    """Whether this is a pandas or Dask DataFrame. Neither library is imported to find out."""
    return hasattr(source, "columns")


def collected(source: object) -> object:
    """A Dask DataFrame's rows in this process's memory, or any other source as it is."""
    if is_frame(source) and hasattr(source, "__dask_graph__"):
        return source.compute()
    return source


def rows_from_table(table: Table, kind: Kind, skip_bad_rows: bool = False) -> Rows:
    """The rows of a DataFrame, an Arrow batch or a dict of lists."""
    rows, unlabelled = unchecked_rows(table, kind)
    return rows.checked(skip_bad_rows, unlabelled=unlabelled)


def unchecked_rows(table: Table, kind: Kind) -> tuple[Rows, Bools | None]:
    """A table's rows with any bad values still in them, and for qrels which rows have no label."""
    names = _names_of(table)
    name_of = {role: names[at] for role, at in _required_columns(names, kind).items()}
    numbers: dict[str, Floats] = {
        role: as_numbers(table[name_of[role]], f"column {name_of[role]!r}")
        for role in ("score", "rank")
        if role in name_of
    }
    unlabelled = None
    if "label" in name_of:
        numbers["label"], unlabelled = _as_labels(table[name_of["label"]])
    subtopics = None
    if "subtopic" in name_of:
        subtopics = to_texts([str(value) for value in table[name_of["subtopic"]]])
    qids = frame_ids(table, name_of["qid"])
    docnos = frame_ids(table, name_of["docno"])
    return Rows(qids, docnos, numbers, subtopics), unlabelled


def _names_of(table: Table) -> tuple[str, ...]:
    if isinstance(table, dict):
        return tuple(table)
    if isinstance(table, pa.RecordBatch | pa.Table):
        return tuple(table.schema.names)
    return tuple(column_names(table))


def column_names(frame: DataFrame) -> list[str]:
    names = frame.columns.values
    if hasattr(names, "__arrow_array__"):
        # pandas would convert the names one by one, which takes three times as long.
        return names.__arrow_array__().to_pylist()
    return frame.columns.tolist()


def rows_from_pairs(queries: object, kind: Kind, skip_bad_rows: bool = False) -> Rows:
    """The rows of {qid: {docno: number}}.

    Either level may be a tuple of pairs, which unlike a dict can hold a key twice.
    """
    role = "score" if kind == "run" else "label"
    qids: list[object] = []
    sizes: list[int] = []
    docnos: list[object] = []
    values: list[object] = []
    for qid, documents in _pairs(queries, role):
        pairs = _pairs(documents, role)
        qids.append(qid)
        sizes.append(len(pairs))
        docnos += [docno for docno, _ in pairs]
        values += [value for _, value in pairs]

    query = np.repeat(np.arange(len(qids)), sizes)
    numbers = listed_numbers(values)
    rows = Rows(take(listed_ids(qids), query), listed_ids(docnos), {role: numbers})
    unlabelled = _blank_labels(values, numbers) if kind == "qrels" else None
    return rows.checked(skip_bad_rows, unlabelled=unlabelled)


def _pairs(mapping: object, role: str) -> Collection[tuple[object, object]]:
    if isinstance(mapping, Mapping):
        return mapping.items()
    if isinstance(mapping, tuple) and all(type(one) is tuple and len(one) == 2 for one in mapping):
        return mapping
    raise InputError(
        f"expected {{qid: {{docno: {role}}}}}, but found {mapping!r:.60} where a mapping belongs"
    )


# Columns of ids


def frame_ids(frame: Table, name: str) -> Texts:
    return as_ids(frame[name], f"column {name!r}")


def as_ids(column: Column, what: str) -> Texts:
    """Ids as text. Floats are refused, since the ids 1.10 and 1.1 have already become one."""
    if isinstance(column, list):
        return listed_ids(column)
    ids = _as_arrow(column, what)
    if not len(ids):
        return NO_TEXTS
    if ids.null_count:
        row = np.argmax(to_numpy(ids.is_null())) + 1
        raise InputError(f"{what} has no value in row {row}")
    if ids.type == TEXT:
        return ids
    if ids.type in (pa.string(), pa.string_view()) or pa.types.is_integer(ids.type):
        return ids.cast(TEXT)
    if ids.type == pa.uuid():
        return listed_ids(ids.to_pylist())
    raise InputError(
        f"{what} holds {ids.type} values such as {ids[0]}; ids must be text or integers"
    )


def listed_ids(ids: Collection[object]) -> Texts:
    try:
        try:
            # Ids are nearly always text, and checking each would take longer than converting all.
            return to_texts(ids)  # type: ignore[arg-type]
        except TypeError:
            return to_texts([id_text(value) for value in ids])
    except UnicodeError as error:
        raise InputError(f"an id is not valid Unicode: {error}") from None


def id_text(value: object) -> str:
    """The text of an id, which may also be an integer or a UUID."""
    if isinstance(value, str | int | np.integer) and not isinstance(value, bool):
        return str(value)
    from uuid import UUID  # It is seldom needed, and would slow every command's start.

    if isinstance(value, UUID):
        return str(value)
    raise InputError(f"ids must be text or integers, not {value!r:.60}")


# Columns of numbers


def as_numbers(column: Column, what: str) -> Floats:
    """Numbers as float64, with NaN where one is missing."""
    if isinstance(column, list):
        return listed_numbers(column)
    values = getattr(column, "values", column)
    if isinstance(values, np.ndarray) and values.dtype.kind in "fiub":
        return np.asarray(values, np.float64)
    try:
        numbers = _as_arrow(column, what).cast(pa.float64(), safe=False)
    except pa.ArrowException as error:
        raise InputError(f"{what} must hold numbers: {error}") from None
    return to_numpy(numbers.fill_null(np.nan) if numbers.null_count else numbers)


def listed_numbers(values: Sequence[object]) -> Floats:
    """Numbers as float64, with NaN for whatever is not one."""
    try:
        # This is twice as fast as NumPy's own conversion.
        return np.frombuffer(struct.pack(f"{len(values)}d", *values))
    except (struct.error, OverflowError):
        return np.array([_number_or_nan(value) for value in values])


def _number_or_nan(value: object) -> float:
    try:
        return float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _as_labels(column: Column) -> tuple[Floats, Bools]:
    """The labels, and which of them are blank."""
    if isinstance(column, list):
        labels = listed_numbers(column)
        return labels, _blank_labels(column, labels)
    try:
        labels = as_numbers(column, "the labels")
    except InputError:
        # Some cells are text, so each has to be looked at.
        if isinstance(column, pa.Array | pa.ChunkedArray):
            return _as_labels(column.to_pylist())
        series: Series = column
        return _as_labels(series.to_numpy(object, na_value=None).tolist())
    return labels, np.isnan(labels)


def _blank_labels(values: Sequence[object], labels: Floats) -> Bools:
    is_blank = np.isnan(labels)
    for row in np.flatnonzero(is_blank).tolist():
        value = values[row]
        if isinstance(value, str):
            is_blank[row] = value.strip().lower() in BLANK_LABELS
        else:
            is_blank[row] = value is None or isinstance(value, float)
    return is_blank


def _as_arrow(column: Column, what: str) -> pa.Array:
    """A column as one Arrow array of plain values."""
    values = getattr(column, "array", column)
    try:
        if hasattr(values, "__arrow_array__"):
            array = whole(values.__arrow_array__())
        elif isinstance(column, pa.Array | pa.ChunkedArray):
            array = whole(column)
        else:
            array = whole(pa.array(column, from_pandas=True))
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise InputError(f"{what} holds mixed or unusable values: {error}") from None
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
