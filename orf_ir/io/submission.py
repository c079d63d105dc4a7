"""The rules of a TREC submission. Unlike the readers, this forgives nothing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import to_texts
from orf_ir.io import mismatch
from orf_ir.io.files import naming, open_bytes, whole_lines
from orf_ir.io.filters import Excluded
from orf_ir.messages import InputError, count, progress
from orf_ir.type_aliases import FilePath

TAG_PATTERN = r"[A-Za-z0-9_.-]{1,25}"
_INTEGER = re.compile(r"[0-9]{1,18}")
_SCORE = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_NOT_TEXT = re.compile("[\udc80-\udcff\x00]")
_LINES_SHOWN = 5


class Breach(NamedTuple):
    """One breach of the submission rules.

    Attributes:
        line: its line, from 1; None where the fault is an absence.
        rule: a short name for its kind, such as "duplicate".
        message: what is wrong.
    """

    line: int | None
    rule: str
    message: str


@dataclass
class _Topic:
    lines: dict[str, int] = field(default_factory=dict)
    places: list[tuple[int, int, float]] = field(default_factory=list)  # rank, line, score


def pattern(text: str, what: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except (re.error, TypeError) as error:
        raise InputError(f"{what} is not a regular expression: {error}") from None


@dataclass(frozen=True)
class Rules:
    topics: dict[str, None] | None
    depth: int
    tag: re.Pattern[str]
    docno: re.Pattern[str] | None
    excluded: Excluded | None
    drop_self: bool

    def breaches(self, path: FilePath) -> list[Breach]:
        seen: dict[str, _Topic] = {}
        tags: set[str] = set()
        found = []
        with naming(path), open_bytes(path) as stream:
            lines = (line for block in whole_lines(stream) for line in block.splitlines())
            for number, line in enumerate(progress(lines, "checking"), 1):
                for fault in self._line_faults(
                    line.decode(errors="surrogateescape"), number, seen, tags
                ):
                    found.append(Breach(number, *fault))
        for qid, topic in seen.items():
            found += self._topic_breaches(qid, topic)
        found += self._exclusions(seen)
        found.sort(key=lambda breach: breach.line or 0)
        if missing := [qid for qid in self.topics or () if qid not in seen]:
            unknown = [qid for qid in seen if qid not in (self.topics or ())]
            hint = mismatch.hint(to_texts(unknown), to_texts(missing))
            found += [
                Breach(None, "missing topic", f"topic {qid} has no rows{hint}") for qid in missing
            ]
        return found if seen or found else [Breach(None, "empty", "the file holds no rows")]

    def _line_faults(
        self, line: str, number: int, seen: dict[str, _Topic], tags: set[str]
    ) -> Iterator[tuple[str, str]]:
        if line.startswith("\ufeff"):
            yield "encoding", "a byte-order mark would become part of the topic id"
        fields = line.removeprefix("\ufeff").split(None, 100)
        if not fields:
            return
        if _NOT_TEXT.search(line):
            yield "encoding", "the line is not UTF-8 text"
        elif fields[0].startswith("#"):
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
                if not self.tag.fullmatch(tag):
                    yield "tag", f"the tag {tag!r} does not match {self.tag.pattern}"
                if tags:
                    yield "tag", f"the tag {tag!r} differs from an earlier line's"
                tags.add(tag)
            if self.docno and not self.docno.fullmatch(docno):
                yield "docno", f"the docno {docno!r} does not match {self.docno.pattern}"
            if (first := topic.lines.setdefault(docno, number)) != number:
                yield "duplicate", f"topic {qid} already lists {docno} on line {first}"

    def _topic_breaches(self, qid: str, topic: _Topic) -> Iterator[Breach]:
        lines = list(topic.lines.values())
        if self.topics is not None and qid not in self.topics:
            yield Breach(lines[0], "unknown topic", f"topic {qid} is not among the topics")
        if len(lines) > self.depth:
            yield Breach(
                lines[self.depth],
                "depth",
                f"topic {qid} lists {len(lines)} documents, more than {self.depth}",
            )
        if self.drop_self and qid in topic.lines:
            yield Breach(topic.lines[qid], "self", f"topic {qid} lists itself")
        for (_, earlier_line, earlier), (_, line, score) in pairwise(sorted(topic.places)):
            if score > earlier:
                yield Breach(
                    line,
                    "order",
                    f"the score rises to {score} from {earlier} on line {earlier_line}",
                )

    def _exclusions(self, seen: dict[str, _Topic]) -> list[Breach]:
        if self.excluded is None:
            return []
        rows = [
            (qid, docno, line) for qid, topic in seen.items() for docno, line in topic.lines.items()
        ]
        query = np.repeat(np.arange(len(seen)), [len(topic.lines) for topic in seen.values()])
        held = self.excluded.holds(
            to_texts(seen.keys()), query, to_texts([docno for _, docno, _ in rows])
        )
        listed = (rows[row] for row in np.flatnonzero(held))
        return [
            Breach(line, "excluded", f"topic {qid} lists the excluded {docno}")
            for qid, docno, line in listed
        ]


def summarise(breaches: Iterable[Breach]) -> Iterator[str]:
    """Each kind of breach once: its first case, then how many there are and their first lines."""
    kinds: dict[str, list[Breach]] = defaultdict(list)
    for breach in breaches:
        kinds[breach.rule].append(breach)
    for first, *rest in kinds.values():
        text = f"line {first.line}: {first.message}" if first.line else first.message
        lines = ", ".join(str(breach.line) for breach in rest[:_LINES_SHOWN] if breach.line)
        where = f"; next on line{'s' * (len(rest) > 1)} {lines}" if lines else ""
        yield f"{text} ({count(len(rest) + 1, 'case')} in all{where})" if rest else text
