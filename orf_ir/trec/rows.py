"""Checked rows of a run or of qrels, whatever they were read from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orf_ir.arrays import TEXT, Bools, Floats, Texts, take, text_lengths, to_numpy, to_texts, whole
from orf_ir.messages import BadRowError, InputError
from orf_ir.trec.layout import Kind, require_columns

_RULES: dict[str, tuple[str, Callable[[Floats], Bools]]] = {
    "score": ("a number", lambda scores: ~np.isnan(scores)),
    # Halves are averaged ties. Any other fraction is a score in the wrong column.
    "rank": ("a whole number", lambda ranks: (np.abs(ranks) < 2**52) & (np.rint(ranks * 2) == ranks * 2)),
    "label": ("a whole number up to a million", lambda labels: (np.abs(labels) <= 1e6) & (np.rint(labels) == labels)),
}


@dataclass(frozen=True)
class Rows:
    qids: Texts
    docnos: Texts
    numbers: dict[str, Floats]  # score and rank, or label
    skipped: int = 0

    def __len__(self) -> int:
        return len(self.qids)

    @property
    def ranks(self) -> Floats:
        """All equal where the run has none."""
        return self.numbers["rank"] if "rank" in self.numbers else np.zeros(len(self))

    @property
    def scores(self) -> Floats:
        return -self.ranks if "score" not in self.numbers else self.numbers["score"]  # noqa: SIM401 - not eagerly

    def faults(self) -> dict[str, Bools]:
        """For each column that has bad values, the rows that hold them."""
        ids = {"qid": self.qids, "docno": self.docnos}
        bad = {role: text_lengths(column) == 0 for role, column in ids.items()}
        with np.errstate(over="ignore"):
            bad |= {role: ~_RULES[role][1](values) for role, values in self.numbers.items()}
        return {role: rows for role, rows in bad.items() if rows.any()}

    def checked(self, skip_bad_rows: bool, describe: Callable[[int, str], tuple[str, object]]) -> "Rows":
        """These rows without the bad ones. `describe(row, role)` gives a bad row's place and value."""
        faults = self.faults()
        if not faults:
            return self
        bad = np.logical_or.reduce(list(faults.values()))
        if not skip_bad_rows:
            row = int(bad.argmax())
            role = next(role for role, rows in faults.items() if rows[row])
            place, value = describe(row, role)
            cause = f"the {role} {value!r} is not {_RULES[role][0]}" if role in _RULES else f"the {role} is empty"
            raise BadRowError(f"{place}: {cause}")
        good = np.flatnonzero(~bad)
        numbers = {role: values[good] for role, values in self.numbers.items()}
        return Rows(take(self.qids, good), take(self.docnos, good), numbers, self.skipped + int(bad.sum()))


def rows_from_table(table: Any, kind: Kind, skip_bad_rows: bool = False) -> Rows:
    """Rows of a DataFrame or an Arrow batch."""
    names = table.schema.names if isinstance(table, pa.RecordBatch | pa.Table) else list(table.columns)
    columns = {role: names[position] for role, position in require_columns(names, kind).items()}
    qids, docnos = (as_ids(table[columns[role]], f"column {columns[role]!r}") for role in ("qid", "docno"))
    numbers = {role: as_numbers(table[name], f"column {name!r}") for role, name in columns.items() if role in _RULES}
    return _checked_by_ids(Rows(qids, docnos, numbers), skip_bad_rows)


def rows_from_pairs(queries: Any, kind: Kind, skip_bad_rows: bool = False) -> Rows:
    """Rows of {qid: {docno: number}}. Either level may be a tuple of pairs, which can hold a key twice."""
    role = "score" if kind == "run" else "label"
    qids, sizes, docnos, values = [], [], [], []
    for qid, documents in _pairs(queries, role):
        pairs = _pairs(documents, role)
        qids.append(_id_text(qid))
        sizes.append(len(pairs))
        docnos.extend([docno if type(docno) is str else _id_text(docno) for docno, _ in pairs])
        values.extend([value if type(value) is float else _number(value) for _, value in pairs])
    try:
        qid_column = take(to_texts(qids), np.repeat(np.arange(len(qids)), sizes))
        rows = Rows(qid_column, to_texts(docnos), {role: np.array(values, np.float64)})
    except UnicodeError as error:
        raise InputError(f"an id is not valid Unicode: {error}") from None
    return _checked_by_ids(rows, skip_bad_rows)


def _checked_by_ids(rows: Rows, skip_bad_rows: bool) -> Rows:
    def describe(row: int, role: str) -> tuple[str, object]:
        value = float(rows.numbers[role][row]) if role in rows.numbers else ""
        return f"query {rows.qids[row]}, document {rows.docnos[row]}", value

    return rows.checked(skip_bad_rows, describe)


def _pairs(mapping: Any, role: str) -> Any:
    if isinstance(mapping, Mapping):
        return mapping.items()
    if isinstance(mapping, tuple) and all(type(pair) is tuple and len(pair) == 2 for pair in mapping):
        return mapping
    raise InputError(f"expected {{qid: {{docno: {role}}}}}, but found {str(mapping)[:60]} where a mapping belongs")


def _id_text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | np.integer):
        raise InputError(f"ids must be text or integers, not {value!r}")
    return str(value)


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _plain(column: Any, what: str) -> pa.Array:
    if not isinstance(column, pa.Array | pa.ChunkedArray):
        try:
            column = pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError, UnicodeError) as error:
            raise InputError(f"{what} holds mixed or unusable values: {error}") from None
    column = whole(column)
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def as_ids(column: Any, what: str) -> Texts:
    """Ids as text. Integers become their digits; floats are refused, since 1.10 and 1.1 have already merged."""
    ids = _plain(column, what)
    if not len(ids):
        return pa.nulls(0, TEXT)
    if ids.null_count:
        raise InputError(f"{what} has no value in row {np.argmax(to_numpy(ids.is_null())) + 1}")
    if ids.type not in (TEXT, pa.string(), pa.string_view()) and not pa.types.is_integer(ids.type):
        raise InputError(f"{what} holds {ids.type} values such as {ids[0]}; ids must be text or integers")
    return ids if ids.type == TEXT else ids.cast(TEXT)


def as_numbers(column: Any, what: str) -> Floats:
    """Numbers as float64, with NaN where one is missing."""
    numbers = _plain(column, what)
    try:
        numbers = numbers if numbers.type == pa.float64() else numbers.cast(pa.float64(), safe=False)
    except pa.ArrowException as error:
        raise InputError(f"{what} must hold numbers: {error}") from None
    return to_numpy(pc.fill_null(numbers, np.nan) if numbers.null_count else numbers)


def frame_ids(frame: Any, name: str) -> Texts:
    return as_ids(frame[name], f"column {name!r}")
