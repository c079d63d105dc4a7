"""Looking docnos up in a user's mapping, whose keys may be strings, integers or UUIDs."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from itertools import islice
from typing import TypeVar
from uuid import UUID

from orf_ir.arrays import Texts, to_texts

V = TypeVar("V")

_SAMPLE = 5000


def look_up(mapping: Mapping[Hashable, V], docnos: Texts) -> list[V | None]:
    """Each docno's value, or None. The mapping may hold a collection, so it is not scanned."""
    keys = docnos.to_pylist()
    values = list(map(mapping.get, keys))
    for place, value in enumerate(values):
        if value is None:
            values[place] = _under_other_type(mapping, keys[place])
    return values


def _under_other_type(mapping: Mapping[Hashable, V], docno: str) -> V | None:
    for kind in (int, UUID):
        with suppress(ValueError):
            key = kind(docno)
            # "007" is not the id 7.
            if str(key) == docno:
                return mapping.get(key)
    return None


def some_ids(mapping: Mapping[Hashable, object]) -> Texts:
    """Enough of the mapping's keys to tell why none of them matched."""
    return to_texts([str(key) for key in islice(mapping, _SAMPLE)])
