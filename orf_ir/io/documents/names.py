"""The usual names of a document's id and text. Case, spaces, `_` and `-` in a name are ignored."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from orf_ir.io.parsing.layout import find_name, plain_name
from orf_ir.messages import InputError

# One document as its source has it, such as a JSON object or a row of a table.
Record: TypeAlias = Mapping[str, object]

# Each list is in order of preference.
ID_NAMES = ("docno", "docid", "id", "documentid", "corpusid", "passageid", "pid")
TEXT_NAMES = ("text", "contents", "content", "body", "passage", "segment", "fulltext", "bodytext")
CONTENT_NAMES = ("title", "abstract", *TEXT_NAMES)

_PARENT_ID_NAMES = ("docid", "documentid")
_PASSAGE_ID_NAMES = ("passageid", "pid")


def named(names: Sequence[str], usual_names: Iterable[str]) -> str | None:
    """The name that matches the earliest of the usual names, if any does."""
    place = find_name(names, usual_names)
    return None if place is None else names[place]


def id_name(names: Sequence[str], id_field: str | None = None) -> str:
    """Which of a record's fields holds its id: the one that the user named, or the usual one."""
    if id_field is not None:
        if id_field not in names:
            raise InputError(f"there is no field {id_field!r} for the ids, only {listing(names)}")
        return id_field
    name = named(names, ID_NAMES)
    if name is None:
        raise InputError(
            f"no field is named docno or id; with id_field= (--id-field), choose among"
            f" {listing(names)}"
        )
    if plain_name(name) in _PARENT_ID_NAMES:
        # A passage of MS MARCO v2 has its own pid, and the docid of the document that it is from.
        return named(names, _PASSAGE_ID_NAMES) or name
    return name


def listing(names: Iterable[object]) -> str:
    """Fields' names for a message."""
    return ", ".join(map(str, names))[:200]
