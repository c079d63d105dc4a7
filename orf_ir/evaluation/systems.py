"""The systems that are measured, their short names, and finding one by a name that a user typed."""

import re
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import PurePath
from typing import Literal, NamedTuple

from orf_ir.io.files import COMPRESSIONS
from orf_ir.io.runs.store import Run

Kind = Literal["run", "fusion", "cross-validated"]

_FIRST_SEPARATOR_ON = re.compile(r"[-_./ ].*", re.DOTALL)
_UP_TO_LAST_SEPARATOR = re.compile(r".*[-_./ ]", re.DOTALL)
_RUN_EXTENSION = re.compile(r"\.(trec|run|txt|res|tsv|json)$")


class System(NamedTuple):
    """A row of a table: a run, or a fusion of runs.

    Attributes:
        name: its full name, which no other system has.
        kind: whether it is an input run, a fusion, or a fusion that was cross-validated.
        from_file_name: the user did not choose the name, so a table may shorten it.
        tag: the last column of its TREC file, if it has one.
    """

    name: str
    kind: Kind = "run"
    from_file_name: bool = False
    tag: str = ""

    @classmethod
    def of(cls, run: Run) -> "System":
        return cls(run.name, "run", run.from_file_name, run.tag)


def display_names(
    systems: Sequence[System], naming: str = "short", *, keep_extension: bool = False
) -> list[str]:
    """The names to show. Names that the user chose stay, and no two systems get the same one.

    Args:
        systems: all the systems of a table.
        naming: "short" drops what the file names share, "file" keeps it, and "tag" shows the tags.
        keep_extension: leave an ending such as .trec on a short name.
    """
    full_names = [system.name for system in systems]
    if naming == "file":
        return full_names

    files = [system for system in systems if system.from_file_name]
    uncompressed = [_without_compression(system.name) for system in files]
    shortest = _shortened(uncompressed, keep_extension)
    choices = [shortest, _shortened(uncompressed, keep_extension=True), uncompressed]
    if naming == "tag":
        tags = [system.tag or short for system, short in zip(files, shortest, strict=True)]
        choices.insert(0, tags)

    for choice in choices:
        replacements = {system.name: name for system, name in zip(files, choice, strict=True)}
        names = [replacements.get(name, name) for name in full_names]
        if all(names) and len(set(names)) == len(names):
            return names
    return full_names


def match_names(
    typed: Iterable[str], systems: Sequence[System], *, by_path: bool = True
) -> dict[str, System]:
    """The system that each typed name stands for. A name that stands for none is left out.

    A system answers to its full name, to its short name with or without the extension, to its
    tag and, if `by_path`, to a path that ends in one of these. The closest kind of match wins,
    and the result lists the closest matches first.
    """
    spellings = [
        display_names(systems, "file"),
        display_names(systems, keep_extension=True),
        display_names(systems),
        display_names(systems, "tag"),
    ]
    # Each reading maps the names as typed to the text that is looked up.
    readings = [{name: name for name in typed}]
    if by_path:
        readings.append({name: PurePath(name).name for name in readings[0]})

    matches: dict[str, System] = {}
    for reading, spelling in product(readings, spellings):
        known = dict(zip(spelling, systems, strict=True))
        for name, text in reading.items():
            if text in known:
                matches.setdefault(name, known[text])
    return matches


def _without_compression(name: str) -> str:
    for ending in COMPRESSIONS:
        if name.endswith(ending):
            return name.removesuffix(ending)
    return name


def _shortened(names: list[str], keep_extension: bool) -> list[str]:
    """The names without the whole words that all of them start or end with."""
    if not keep_extension:
        names = [_RUN_EXTENSION.sub("", name) for name in names]
    if len(names) < 2:
        return names
    return _without_shared_end(_without_shared_start(names), keep_extension)


def _without_shared_start(names: list[str]) -> list[str]:
    shared = _UP_TO_LAST_SEPARATOR.match(_shared_start(names))
    if shared is None:
        return names
    rests = [name.removeprefix(shared[0]) for name in names]
    # A rest that starts with a digit, as in bm25-0.9, means nothing on its own.
    if all(rest and not rest[0].isdigit() for rest in rests):
        return rests
    return names


def _without_shared_end(names: list[str], keep_extension: bool) -> list[str]:
    shared_letters = _shared_start([name[::-1] for name in names])[::-1]
    shared = _FIRST_SEPARATOR_ON.search(shared_letters)
    if shared is None:
        return names
    ending = shared[0]
    is_extension = re.fullmatch(r"\.\w+", ending) is not None
    is_part_of_number = ending[1:2].isdigit()
    if (keep_extension and is_extension) or is_part_of_number:
        return names
    return [name.removesuffix(ending) for name in names]


def _shared_start(names: list[str]) -> str:
    """The letters that all the names start with."""
    start = names[0]
    while not all(name.startswith(start) for name in names):
        start = start[:-1]
    return start
