"""The rules of a TREC submission. Unlike the readers, this forgives nothing."""

import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from orf_ir.messages import InputError, progress
from orf_ir.trec.files import FilePath, naming, open_bytes
from orf_ir.trec.writing import TAG

_INTEGER = re.compile(r"[0-9]{1,18}")
_SCORE = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_NOT_TEXT = re.compile("[\udc80-\udcff\x00]")


class Breach(NamedTuple):
    line: int | None  # None where the fault is an absence
    rule: str
    message: str


@dataclass
class _Topic:
    lines: dict[str, int] = field(default_factory=dict)
    places: list[tuple[int, int, float]] = field(default_factory=list)  # rank, line, score


def find_breaches(path: FilePath, topics: Collection[str] | None = None, depth: int = 1000) -> list[Breach]:
    if depth < 1:
        raise InputError(f"the depth must be 1 or more, not {depth}")
    seen: dict[str, _Topic] = {}
    tags: set[str] = set()
    breaches = []
    with naming(path), io.TextIOWrapper(open_bytes(path), "utf-8", "surrogateescape") as stream:
        for number, line in enumerate(progress(stream, "checking"), 1):
            breaches += [Breach(number, *fault) for fault in _line_faults(line, number, seen, tags)]
    for qid, topic in seen.items():
        breaches += _topic_breaches(qid, topic, topics, depth)
    breaches.sort(key=lambda breach: breach.line or 0)
    breaches += [Breach(None, "missing topic", f"topic {qid} has no rows") for qid in topics or () if qid not in seen]
    return breaches if seen or breaches else [Breach(None, "empty", "the file holds no rows")]


def _line_faults(line: str, number: int, seen: dict[str, _Topic], tags: set[str]) -> Iterator[tuple[str, str]]:
    if line.startswith("\ufeff"):
        yield "encoding", "a byte-order mark would become part of the topic id"
    fields = line.removeprefix("\ufeff").split()
    if _NOT_TEXT.search(line):
        yield "encoding", "the line is not UTF-8 text"
    elif fields and fields[0].startswith("#"):
        yield "comment", "comments are not allowed"
    elif len(fields) != 6:
        yield "columns", f"{len(fields)} columns instead of 6"
    elif fields[3].isalpha() and fields[4].isalpha() and not seen:
        yield "header", "a header row is not allowed"
    else:
        qid, q0, docno, rank, score, tag = fields
        topic = seen.get(qid) or seen.setdefault(qid, _Topic())
        if q0 != "Q0":
            yield "Q0", f"the second column is {q0!r} instead of Q0"
        if not (good_rank := _INTEGER.fullmatch(rank)):
            yield "rank", f"the rank {rank!r} is not a whole number"
        if not _SCORE.fullmatch(score):
            yield "score", f"the score {score!r} is not a finite number"
        elif good_rank:
            topic.places.append((int(rank), number, float(score)))
        if tag not in tags:
            if not TAG.fullmatch(tag):
                yield "tag", f"the tag {tag!r} is not 1 to 25 letters, digits, '_' or '-'"
            if tags:
                yield "tag", f"the tag {tag!r} differs from an earlier line's"
            tags.add(tag)
        if (first := topic.lines.setdefault(docno, number)) != number:
            yield "duplicate", f"topic {qid} already lists {docno} on line {first}"


def _topic_breaches(qid: str, topic: _Topic, topics: Collection[str] | None, depth: int) -> Iterator[Breach]:
    lines = list(topic.lines.values())
    if topics is not None and qid not in topics:
        yield Breach(lines[0], "unknown topic", f"topic {qid} is not among the topics")
    if len(lines) > depth:
        yield Breach(lines[depth], "depth", f"topic {qid} lists {len(lines)} documents, more than {depth}")
    for (_, earlier_line, earlier), (_, line, score) in pairwise(sorted(topic.places)):
        if score > earlier:
            yield Breach(line, "order", f"the score rises to {score} from {earlier} on line {earlier_line}")
