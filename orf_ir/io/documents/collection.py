"""A collection's documents as one stream, whatever their source."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, cast

from orf_ir.io.datasets import dataset_name, dataset_records
from orf_ir.io.documents.fields import Document, FieldReader, Fields, field_weights
from orf_ir.io.documents.folders import (
    CollectionFile,
    are_single_documents,
    check_files_of_records,
    collection_files,
    misordered_pair,
)
from orf_ir.io.documents.formats import file_records
from orf_ir.io.documents.names import TEXT_NAMES, Record, named
from orf_ir.io.files import is_path, naming, read_text
from orf_ir.io.parsing.rows import is_frame
from orf_ir.messages import InputError, note
from orf_ir.type_aliases import DocumentsLike, FilePath

if TYPE_CHECKING:
    from pandas import DataFrame

_FRAME_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Part:
    """The records of one file or other source."""

    records: Iterable[Record]
    name: FilePath | None = None  # for errors; None if they need no prefix

    def naming_errors(self) -> AbstractContextManager[None]:
        return nullcontext() if self.name is None else naming(self.name)


class Documents:
    """A stream of documents, which can be read once.

    Args:
        source: files, folders, "irds:NAME", a DataFrame or dicts.
        fields: the fields to read. By default these are the title, the abstract and the text of
            a file's records, or the "text" of a frame or of dicts.
        id_field: the field that holds the id. By default it is the one with a usual name in a
            file, or the "docno" of a frame or of dicts.

    Attributes:
        weights: a weight for each of a document's texts.
        fields: the weight of each field that was read. It is filled when the stream ends.
        misordered: the names of two files that were given out of the order of their numbers.
    """

    def __init__(
        self, source: DocumentsLike, fields: Fields | None = None, id_field: str | None = None
    ) -> None:
        items = _items_of(source)
        start = list(islice(items, 1))
        items = chain(start, items)
        self._parts: Iterable[Part]
        self.misordered: list[str] | None = None
        if start and _names_a_file(start[0]):
            paths = _checked_paths(items)
            self._parts = stored_parts(paths, id_field)
            pair = misordered_pair(paths)
            if pair is not None:
                self.misordered = [Path(path).name for path in pair]
        else:
            self._parts = [Part(cast("Iterator[Record]", items))]  # The reader checks each.
            fields = "text" if fields is None else fields
            id_field = id_field or "docno"
        self._reader = FieldReader(None if fields is None else field_weights(fields), id_field)
        self.weights = self._reader.weights
        self.fields = self._reader.fields

    def __iter__(self) -> Iterator[Document]:
        for part in self._parts:
            with part.naming_errors():
                yield from self._reader.documents(part.records)
        self._reader.finish()


def read_documents(
    source: DocumentsLike, fields: Fields | None = None, id_field: str | None = None
) -> Iterator[dict[str, str]]:
    """Stream documents as {"docno": ..., "text": ...}, with a line feed between their fields.

    The arguments are those of `Documents`.
    """
    for docno, texts in Documents(source, fields, id_field):
        yield {"docno": docno, "text": "\n".join(text for text in texts if text)}


def stored_parts(sources: Sequence[FilePath], id_field: str | None) -> Iterator[Part]:
    """The records of some files, folders and data sets, in order."""
    if not any(map(dataset_name, sources)):
        yield from _file_parts(collection_files([Path(source) for source in sources]), id_field)
        return
    for source in sources:
        name = dataset_name(source)
        if name:
            yield Part(_dataset_records(name))
        else:
            yield from stored_parts([source], id_field)


def _file_parts(files: list[CollectionFile], id_field: str | None) -> Iterator[Part]:
    if are_single_documents(files, id_field):
        yield Part({"docno": file.docno, "text": read_text(file.path)} for file in files)
        return
    check_files_of_records(files)
    for file in files:
        yield Part(_noting_if_empty(file_records(file.path, id_field), file.path), file.path)


def _noting_if_empty(records: Iterator[Record], path: Path) -> Iterator[Record]:
    first = next(records, None)
    if first is None:
        note(f"{path} holds no documents")
        return
    yield first
    yield from records


def _dataset_records(name: str) -> Iterator[Record]:
    has_text = None
    for document in dataset_records(name, "docs"):
        record = document._asdict()
        if has_text is None:  # All the documents of a data set are of one class.
            has_text = named(document._fields, [*TEXT_NAMES, "abstract"]) is not None
        if not has_text:
            record["text"] = document.default_text()  # type: ignore[attr-defined]
        yield record


def _items_of(source: object) -> Iterator[object]:
    """The paths or the records that the user gave."""
    if is_path(source):
        return iter([source])
    if is_frame(source):
        return _frame_records(source)
    if isinstance(source, set | frozenset):
        raise InputError("a set has no order; give the files as a list")
    if isinstance(source, Iterable) and not isinstance(source, Mapping):
        return iter(source)
    raise InputError(
        f'expected a file, a DataFrame or a list of {{"docno": ..., "text": ...}}: {source!r:.60}'
    )


def _frame_records(frame: "DataFrame") -> Iterator[Record]:
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"more than one column is named {repeated!r}")
    for start in range(0, len(frame), _FRAME_ROWS_AT_ONCE):
        yield from frame.iloc[start : start + _FRAME_ROWS_AT_ONCE].to_dict("records")


def _names_a_file(item: object) -> bool:
    """A list of bare texts is a common mistake, and deserves a better error than "no such file"."""
    if isinstance(item, str) and " " in item and not Path(item[:200]).exists():
        raise InputError(
            f"document 1 must be a dict with a docno and a text, or a file's path: {item!r:.60}"
        )
    return is_path(item)


def _checked_paths(items: Iterable[object]) -> list[FilePath]:
    paths = []
    for item in items:
        if not is_path(item):
            raise InputError(f"expected only paths after the first path, not {item!r:.60}")
        paths.append(item)
    return paths
