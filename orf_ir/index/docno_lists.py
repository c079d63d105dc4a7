"""The docnos of a matrix's rows, from any of the forms in which users keep them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from orf_ir.arrays import Texts, take
from orf_ir.index import storage
from orf_ir.index.matrices import text_labels
from orf_ir.index.numpy_files import is_npy, load_npy
from orf_ir.io.datasets import dataset_name
from orf_ir.io.documents.collection import stored_parts
from orf_ir.io.documents.fields import docno_of
from orf_ir.io.documents.folders import misordered_pair
from orf_ir.io.documents.formats import first_bytes
from orf_ir.io.documents.names import CONTENT_NAMES, ID_NAMES, id_name, named
from orf_ir.io.documents.tables import find_header, unquoted
from orf_ir.io.documents.trec import is_trec_markup
from orf_ir.io.files import is_json, is_parquet, is_path, naming, open_bytes, read_text, text_blocks
from orf_ir.io.parsing.layout import PREAMBLE, plain_name
from orf_ir.io.parsing.records import as_record, json_values
from orf_ir.io.parsing.rows import as_ids, is_frame, listed_ids
from orf_ir.messages import InputError, progress
from orf_ir.type_aliases import FilePath

if TYPE_CHECKING:
    from pandas import DataFrame

_ROW_NAMES = ("row", "rowid", "rownumber", "rowindex")
_LIKE_A_ROW_NAME = re.compile("(?:faiss|vector|vec|embedding|emb|matrix)(?:id|idx|index|row)")
_PAIR_SEPARATORS = ("\t", ",", ";", None)  # None stands for white space.


def read_docnos(source: object, id_field: str | None = None) -> Texts:
    """The docnos, in the order of the rows."""
    if is_path(source):
        return _from_path(source, id_field)
    if isinstance(source, set | frozenset):
        raise InputError("a set of docnos has no order; give a list, in the order of the rows")
    if isinstance(source, Mapping):
        return _from_mapping(source)
    if is_frame(source):
        return _from_frame(source, id_field)
    if isinstance(source, np.ndarray):
        return from_array(source)
    if hasattr(source, "dtype"):
        _refuse_labelled_row_numbers(source)
        return as_ids(source, "docnos")
    if not isinstance(source, Iterable):
        raise InputError(f"docnos must be a list or a file, not {source!r:.60}")
    items = list(source)
    if items and all(isinstance(item, os.PathLike) for item in items):
        if isinstance(source, Iterator) and misordered_pair(items):
            raise InputError(
                "the files come in no order of their numbers, as from Path.glob; give their folder,"
                " or a list in the order of the rows"
            )
        return _from_documents(items, id_field)
    return listed_ids(items)


def _from_frame(frame: "DataFrame", id_field: str | None) -> Texts:
    """A frame is read as the same table in a file would be."""
    names = list(frame.columns)
    columns = _columns(names, id_field)
    docnos = as_ids(frame[columns.docno], f"column {columns.docno!r}")
    if columns.number is None:
        return docnos
    numbers = frame[columns.number].tolist()
    return _ordered_by_column(docnos, columns.number, numbers, _has_content(names))


def _refuse_labelled_row_numbers(column: object) -> None:
    """A Series of numbers under docnos may stand for {docno: row}."""
    labels = text_labels(column)
    if labels is not None and _row_order(np.asarray(column).tolist()) is not None:
        raise InputError(
            f"the docnos could be the Series' values or its labels, such as {labels[0]!r};"
            " give a list, or a {docno: row} dict"
        )


def from_array(ids: np.ndarray) -> Texts:
    """Docnos from a NumPy array of strings, bytes or integers."""
    if ids.ndim != 1:
        raise InputError(f"docnos need an array of one dimension, not of shape {ids.shape}")
    if ids.dtype.kind == "S":
        try:
            ids = np.char.decode(ids, "utf-8")
        except UnicodeDecodeError as error:
            raise InputError(f"a docno is not UTF-8 text: {error}") from None
    return listed_ids(ids.tolist())


def _from_path(path: FilePath, id_field: str | None) -> Texts:
    if dataset_name(path):
        return _from_documents([path], id_field)
    if storage.TERM_INDEX.meta(Path(path)) is not None:
        return _from_term_index(Path(path))
    if Path(path).is_file():  # A pipe could not be read twice.
        with naming(path):
            docnos = _from_list_file(path, id_field)
        if docnos is not None:
            return docnos
    return _from_documents([path], id_field)


def _from_term_index(folder: Path) -> Texts:
    statistics = storage.load(folder)
    if statistics.misordered is not None:
        earlier, later = statistics.misordered
        raise InputError(
            f"{folder} was built from {earlier} before {later}, and the matrix may follow either"
            " that order or the files' numbers; for their numbers give the documents' folder as"
            " the docnos, or else give a list of the docnos"
        )
    return statistics.docnos.texts


def _from_list_file(path: FilePath, id_field: str | None) -> Texts | None:
    """The docnos of a file that holds nothing else, or None for a file of records."""
    start = first_bytes(path)
    if is_npy(start):
        return from_array(load_npy(path))
    if is_parquet(start) or is_trec_markup(start):
        return None
    if is_json(start):
        return _from_json(path)
    first_lines = start.decode("utf-8-sig", errors="replace").splitlines()
    first_lines = [line for line in first_lines if not PREAMBLE.fullmatch(f"{line}\n".encode())]
    if first_lines and find_header(first_lines[0], id_field) is not None:
        return None
    if any("\t" in line.strip() and len(line.split()) > 2 for line in first_lines):
        return None  # It has docnos and texts.
    return _from_lines(path, id_field)


def _from_json(path: FilePath) -> Texts | None:
    """A list of docnos, or one object that pairs docnos with rows."""
    with open_bytes(path) as stream:
        values = (value for block in json_values(text_blocks(stream)) for _, value in block)
        first = next(values, None)
        if next(values, None) is not None:
            return None
    if isinstance(first, list):
        holds_objects = any(isinstance(item, tuple) for item in first)
        return None if holds_objects else listed_ids(first)
    mapping = as_record(first)
    return _from_pairs(list(mapping), list(mapping.values()))


def _from_lines(path: FilePath, id_field: str | None) -> Texts | None:
    """A docno on each line, perhaps beside the number of its row."""
    lines = [line.strip() for line in read_text(path).split("\n")]
    lines = [line for line in lines if line]
    if lines and _is_heading(unquoted(lines[0]), id_field):
        del lines[0]
    for separator in _PAIR_SEPARATORS:
        if all(len(line.split(separator)) == 2 for line in lines):
            cells = [unquoted(cell.strip()) for line in lines for cell in line.split(separator)]
            docnos = _from_pairs(cells[::2], cells[1::2])
            if docnos is not None:
                return docnos
    if any("\t" in line for line in lines):
        _refuse_broken_pairs(lines)
        return None
    return listed_ids(_bare_docnos(lines))


def _refuse_broken_pairs(lines: list[str]) -> None:
    """Lines of a number and one word are far likelier to be rows and docnos than documents."""
    with_number = [line for line in lines if any(cell.isdecimal() for cell in line.split("\t"))]
    if 2 * len(with_number) > len(lines):
        raise InputError(
            "its lines seem to pair rows with docnos, but do not number each row once;"
            " if they are documents, add the header docno<TAB>text"
        )


def _is_heading(line: str, id_field: str | None) -> bool:
    name = plain_name(line)
    return line == id_field or name in ID_NAMES or name.removesuffix("s") in ID_NAMES


def _bare_docnos(lines: list[str]) -> list[str]:
    """Remove the quotation marks of a CSV writer, and refuse lines that seem to be rows of CSV."""
    all_quoted = all(line.startswith('"') for line in lines)
    docnos = [unquoted(line) if all_quoted or "," in line else line for line in lines]
    for delimiter in ",;":
        in_every_line = all(delimiter in docno for docno in docnos)
        if in_every_line and any(" " in docno or docno[-1] == delimiter for docno in docnos):
            raise InputError(
                f"every line has a {delimiter!r}, as in {docnos[0]!r:.60}; give a table a header"
                " that names its docno column, or save the docnos as a JSON list"
            )
    return docnos


def _from_mapping(mapping: Mapping[object, object]) -> Texts:
    docnos = _from_pairs(list(mapping), list(mapping.values()))
    if docnos is None:
        raise InputError(
            "a dict of docnos must be {docno: row} or {row: docno}, with each row once;"
            " otherwise give a list, in the order of the rows"
        )
    return docnos


def _from_pairs(left: Sequence[object], right: Sequence[object]) -> Texts | None:
    """Docnos in the order of their rows, if either side numbers the rows. Otherwise None."""
    readings = []
    for numbers, docnos in [(left, right), (right, left)]:
        order = _row_order(numbers)
        if order is not None:
            readings.append(take(listed_ids(list(docnos)), order))
    if len(readings) == 2 and not readings[0].equals(readings[1]):
        raise InputError(
            "both sides of the pairs could be the rows' numbers;"
            " give a list of the docnos, in the order of the rows"
        )
    return readings[0] if readings else None


def _row_order(values: Sequence[object]) -> np.ndarray | None:
    """The order that sorts the values, if they count from 0 or 1 with no gap. Otherwise None."""
    if not values:
        return None
    try:
        numbers = np.array([float(str(value)) for value in values])
    except ValueError:
        return None
    order = numbers.argsort()
    for first in (0, 1):
        if np.array_equal(numbers[order], np.arange(len(numbers)) + first):
            return order
    return None


class _Columns(NamedTuple):
    """Where the records with one set of keys hold their id, and perhaps the number of their row."""

    docno: str
    number: str | None = None


def _from_documents(sources: Sequence[FilePath], id_field: str | None) -> Texts:
    """The ids of records, in the order in which they are read unless a field gives their rows."""
    columns_of: dict[tuple[str, ...], _Columns] = {}
    docnos = []
    numbers: defaultdict[str, list[object]] = defaultdict(list)
    for part in stored_parts(sources, id_field):
        with part.naming_errors():
            for record in progress(part.records, "reading docnos"):
                keys = tuple(record)
                if keys not in columns_of:
                    columns_of[keys] = _columns(keys, id_field)
                columns = columns_of[keys]
                docnos.append(docno_of(record[columns.docno]))
                if columns.number is not None:
                    numbers[columns.number].append(record[columns.number])
    are_documents = any(map(_has_content, columns_of))
    texts = listed_ids(docnos)
    for name, values in numbers.items():
        texts = _ordered_by_column(texts, name, values, are_documents)
    return texts


def _has_content(keys: Sequence[str]) -> bool:
    return any(plain_name(key) in CONTENT_NAMES for key in keys)


def _columns(keys: Sequence[str], id_field: str | None) -> _Columns:
    if len(keys) == 1:
        return _Columns(keys[0])
    docno = id_name(keys, id_field)
    others = [key for key in keys if key != docno]
    row = named(others, _ROW_NAMES)
    if row is not None:
        return _Columns(docno, number=row)
    if len(others) == 1 and not _has_content(others):
        return _Columns(docno, number=others[0])
    like_rows = [key for key in others if _LIKE_A_ROW_NAME.fullmatch(plain_name(key))]
    return _Columns(docno, number=like_rows[0] if like_rows else None)


def _ordered_by_column(
    docnos: Texts, name: str, values: list[object], are_documents: bool
) -> Texts:
    """Follow a column named `row`, and refuse any other that numbers the rows differently."""
    order = _row_order(values) if len(values) == len(docnos) else None
    is_named_row = plain_name(name) in _ROW_NAMES
    if order is None:
        # A document's "row" may well mean something else, such as its row in a spreadsheet.
        if is_named_row and not are_documents:
            raise InputError(f"the docnos' column {name!r} must hold the number of each row once")
        return docnos
    if not is_named_row and (np.diff(order) < 0).any():
        raise InputError(
            f"the docnos' column {name!r} seems to number the rows in another order than the"
            " file's; rename it to 'row' if the matrix follows it, or else remove it"
        )
    return take(docnos, order)
