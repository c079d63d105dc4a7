"""Choosing the fields of each record that hold its id and its text.

The choice is made for each set of keys, so no record decides anything for the others.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isnan
from typing import NamedTuple, TypeAlias

import numpy as np

from orf_ir.io.documents.names import TEXT_NAMES, Record, id_name, listing, named
from orf_ir.io.parsing.layout import plain_name
from orf_ir.io.parsing.rows import id_text
from orf_ir.messages import InputError, count, note
from orf_ir.parameters import number

Fields: TypeAlias = str | Sequence[str] | Mapping[str, float]

_MOST_LAYOUTS_KEPT = 1024


class Document(NamedTuple):
    docno: str
    texts: list[str]  # one for each field; a field that the document lacks is ""


def field_weights(fields: Fields) -> dict[str, float]:
    """The user's `fields` as {name: weight}."""
    names = [fields] if isinstance(fields, str) else fields
    weights = fields if isinstance(fields, Mapping) else dict.fromkeys(names, 1.0)
    if not weights:
        raise InputError("fields must name at least one field")
    return {
        name: number(weight, f"the weight of {name!r}", 0.001, 1000)
        for name, weight in weights.items()
    }


def docno_of(value: object) -> str:
    docno = value if type(value) is str else id_text(value)
    if not docno:
        raise InputError("its id is empty")
    return docno


@dataclass(frozen=True)
class _Layout:
    """Where the records that have one set of keys hold their parts."""

    docno: str
    texts: list[str | None]  # None stands for a field that these records lack
    other_texts: Sequence[str] = ()  # further fields that could be the main text


class FieldReader:
    """Turns records into documents.

    Args:
        weights: the fields that the user named, or None for the title, the abstract and the text
            under their usual names.
        id_field: the field that holds the id, or None for the one with a usual name.

    Attributes:
        weights: a weight for each of a document's texts.
        fields: the weight of each field that was read. `finish` fills it.
    """

    def __init__(self, weights: dict[str, float] | None, id_field: str | None) -> None:
        self.weights = [1.0, 1.0, 1.0] if weights is None else list(weights.values())
        self.fields: dict[str, float] = {}
        self._named = weights
        self._id_field = id_field
        self._layouts: dict[tuple[str, ...], _Layout] = {}
        self._found: set[tuple[int, str]] = set()  # each field's place among the texts, and name
        self._left_out: set[str] = set()
        self._null_docnos: list[str] = []

    def documents(self, records: Iterable[Record]) -> Iterator[Document]:
        for place, record in enumerate(records, 1):
            if type(record) is not dict and not isinstance(record, Mapping):
                raise InputError(f"document {place} must be a dict: {record!r:.80}")
            try:
                document = self._document(record)
            except InputError as error:
                raise InputError(f"document {place}: {error}") from None
            yield document

    def finish(self) -> None:
        """Check and report what only the whole collection can show."""
        if not self._found:
            return  # There were no documents.
        found = [name for _, name in sorted(self._found)]
        self.fields.update(self._named or dict.fromkeys(found, 1.0))
        for name in self.fields:
            if name not in found:
                raise InputError(f"no document has the field {name!r}")
        if self._left_out:
            note(
                f"the documents' {listing(sorted(self._left_out))} was left out, since they have"
                " another text; choose with fields= (--fields)"
            )
        if self._null_docnos:
            note(
                f"the text is null or NaN in {count(len(self._null_docnos), 'document')},"
                f" such as {min(self._null_docnos)!r}; it counts as empty"
            )

    def _document(self, record: Record) -> Document:
        keys = tuple(record)
        layout = self._layouts.get(keys) or self._new_layout(keys)
        docno = docno_of(record[layout.docno])
        texts = []
        has_null = False
        for name in layout.texts:
            text = "" if name is None else record[name]
            if type(text) is not str:
                has_null = has_null or _is_null(text)
                text = _as_text(text, name)
            texts.append(text)
        for name in layout.other_texts:
            texts[-1] = self._main_text(texts[-1], record[name], name)
        if has_null and not any(texts):
            self._null_docnos.append(docno)
        return Document(docno, texts)

    def _main_text(self, text: str, other: object, other_name: str) -> str:
        """In a table that was joined from two, each row fills one of two columns of text."""
        if not isinstance(other, str) or not other or other == text:
            return text
        if text:
            self._left_out.add(other_name)
            return text
        self._found.add((len(self.weights) - 1, other_name))
        return other

    def _new_layout(self, keys: tuple[str, ...]) -> _Layout:
        docno = id_name(keys, self._id_field)
        if self._named is None:
            layout = _usual_layout(docno, keys)
        else:
            layout = _named_layout(docno, keys, list(self._named))
        for place, name in enumerate(layout.texts):
            if name is not None:
                self._found.add((place, name))
        if len(self._layouts) < _MOST_LAYOUTS_KEPT:
            self._layouts[keys] = layout
        return layout


def _usual_layout(docno: str, keys: Sequence[str]) -> _Layout:
    keys = [key for key in keys if key != docno]
    title = named(keys, ["title"])
    abstract = named(keys, ["abstract"])
    text = named(keys, TEXT_NAMES)
    has_only_a_title = keys == [title]
    if text is None and abstract is None and not has_only_a_title:
        raise InputError(
            "no field is named text; with fields= (--fields), choose among"
            f" {listing([docno, *keys])}"
        )
    other_texts = [key for key in keys if key != text and plain_name(key) in TEXT_NAMES]
    return _Layout(docno, [title, abstract, text], other_texts)


def _named_layout(docno: str, keys: Sequence[str], names: list[str]) -> _Layout:
    """A record may lack some of the named fields, unless it has them under other names."""
    lacking = [name for name in names if name not in keys]
    if lacking == names:
        raise InputError(
            f"it has none of the fields {names}; with fields= (--fields), choose among"
            f" {listing(keys)}"
        )
    unread = [key for key in keys if key not in names]
    for name in lacking:
        synonyms = TEXT_NAMES if plain_name(name) in TEXT_NAMES else [plain_name(name)]
        synonym = named(unread, synonyms)
        if synonym is not None:
            raise InputError(f"it has {synonym!r} in place of {name!r}; add that to the fields")
    return _Layout(docno, [name if name in keys else None for name in names])


def _is_null(value: object) -> bool:
    return value is None or (isinstance(value, float) and isnan(value))


def _as_text(value: object, name: str | None) -> str:
    """A title may be a whole number, and a text may be a list of sentences."""
    if _is_null(value):
        return ""
    if isinstance(value, str) or type(value) is int:
        return str(value)
    if isinstance(value, list | tuple | np.ndarray):
        parts = list(value)
        if all(isinstance(part, str) for part in parts):
            return "\n".join(parts)
    raise InputError(f"its field {name!r} holds {value!r:.60}, which is no text")
