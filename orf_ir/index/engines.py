"""Lets a Terrier or PISA index stand in for a term index, by copying its counts once.

Importing this module also registers the engines' analyses, which a stored copy may name.
"""

import weakref
from pathlib import Path
from typing import NamedTuple

from orf_ir.index import lucene, storage  # noqa: F401 - lucene registers its analysis
from orf_ir.index.pisa import is_pisa_index, pisa_version, read_pisa
from orf_ir.index.statistics import Statistics
from orf_ir.index.terrier import is_terrier_index, read_terrier


class _Copy(NamedTuple):
    version: object
    statistics: Statistics


# Copies are kept by the id of the user's object, since not every engine's index is hashable.
_copies: dict[int, _Copy] = {}


def is_engine_index(index: object) -> bool:
    """Whether this is a Terrier or PISA index, or the folder of one."""
    return is_terrier_index(index) or is_pisa_index(index)


def engine_statistics(index: object) -> Statistics:
    """The counts of an engine's index. The copy is kept for as long as the index object lives.

    A folder is copied at each call, so a caller that will need it again should keep the result.
    """
    if isinstance(index, str | Path):
        return _copied(index)
    # A Terrier object stands for one build, whereas a PisaIndex can be built again.
    version = pisa_version(index) if is_pisa_index(index) else None
    copy = _copies.get(id(index))
    if copy is None or copy.version != version:
        copy = _Copy(version, _copied(index))
        _copies[id(index)] = copy
        weakref.finalize(index, _copies.pop, id(index), None)
    return copy.statistics


def _copied(index: object) -> Statistics:
    counted = read_pisa(index) if is_pisa_index(index) else read_terrier(index)
    return storage.build(counted)
