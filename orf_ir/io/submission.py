"""The rules of a TREC submission. Unlike the readers, these forgive nothing."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import to_texts
from orf_ir.io import mismatch
from orf_ir.io.exclusions import Excluded
from orf_ir.io.files import files_in, naming, open_bytes, whole_lines
from orf_ir.io.topics import load_topic_ids
from orf_ir.messages import InputError, count, progress
from orf_ir.parameters import whole_number
from orf_ir.type_aliases import FilePath, TopicsLike

TAG_PATTERN = r"[A-Za-z0-9_.-]{1,25}"

_INTEGER = re.compile(r"[0-9]{1,18}")
_SCORE = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
# Bytes that are not UTF-8 are decoded as these surrogates.
_NOT_TEXT = re.compile("[\udc80-\udcff\x00]")
_BYTE_ORDER_MARK = "\ufeff"
_MOST_FIELDS = 100
_LINES_SHOWN = 5


class Breach(NamedTuple):
    """One breach of the submission rules.

    Attributes:
        line: its line, from 1, or None if the fault is that something is missing.
        rule: a short name for its kind, such as "duplicate".
        message: what is wrong.
    """

    line: int | None
    rule: str
    message: str


@dataclass(frozen=True)
class Rules:
    """What a track asks of a submission, beyond the format.

    Attributes:
        topics: the ids of exactly the topics to answer, or None if any will do.
        depth: the most documents for a topic.
        tag: what a whole tag must match.
        docno: what a whole docno must match, if anything.
        excluded: the documents that may not be listed.
        drop_self: whether a topic may not list the document with its own id.
    """

    topics: Collection[str] | None
    depth: int
    tag: re.Pattern[str]
    docno: re.Pattern[str] | None
    excluded: Excluded | None
    drop_self: bool

    @classmethod
    def of(
        cls,
        *,
        topics: TopicsLike | None,
        depth: int,
        exclude: object,
        drop_self: bool,
        tag_pattern: str,
        docno_pattern: str | None,
    ) -> "Rules":
        """The rules from the options of `orf_ir.check`."""
        return cls(
            # A dict keeps the topics' order, and finds one quickly.
            topics=None if topics is None else dict.fromkeys(load_topic_ids(topics)),
            depth=whole_number(depth, "the depth"),
            tag=_compiled(tag_pattern, "tags"),
            docno=None if docno_pattern is None else _compiled(docno_pattern, "docnos"),
            excluded=None if exclude is None else Excluded.of(exclude),
            drop_self=drop_self,
        )


def _compiled(pattern: str, what: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, TypeError) as error:
        raise InputError(f"the pattern of {what} is not a regular expression: {error}") from None


def check_files(paths: Iterable[FilePath], rules: Rules) -> dict[FilePath, list[Breach]]:
    """The breaches of each file, and of each file in a folder. No two files may share a tag."""
    found: dict[FilePath, list[Breach]] = {}
    first_file_of_tag: dict[str, FilePath] = {}
    files = [file for path in paths for file in files_in(path, "run files")]
    for file in dict.fromkeys(files):
        submission = _Submission(rules)
        submission.read(file)
        for tag, line in submission.tag_lines.items():
            first_file = first_file_of_tag.setdefault(tag, file)
            if first_file != file and not Path(first_file).samefile(file):
                submission.add(line, "shared tag", f"the tag {tag!r} is also that of {first_file}")
        found[file] = submission.all_breaches()
    return found


@dataclass
class _Topic:
    """What a submission lists for one topic.

    Attributes:
        lines: the line on which each docno first stands.
        ranked: the rank, line and score of each row.
    """

    lines: dict[str, int] = field(default_factory=dict)
    ranked: list[tuple[int, int, float]] = field(default_factory=list)


class _Submission:
    """One file, checked first line by line and then topic by topic."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.topics: dict[str, _Topic] = defaultdict(_Topic)
        self.tag_lines: dict[str, int] = {}
        self.breaches: list[Breach] = []

    def add(self, line: int, rule: str, message: str) -> None:
        self.breaches.append(Breach(line, rule, message))

    def read(self, path: FilePath) -> None:
        with naming(path), open_bytes(path) as stream:
            lines = (line for block in whole_lines(stream) for line in block.splitlines())
            for number, line in enumerate(progress(lines, "checking"), 1):
                self._check_line(number, line.decode(errors="surrogateescape"))
        for qid, topic in self.topics.items():
            self._check_topic(qid, topic)
        if self.rules.excluded is not None:
            self._check_exclusions(self.rules.excluded)

    def all_breaches(self) -> list[Breach]:
        """The breaches in the order of their lines, and then what is missing."""
        breaches = sorted(self.breaches, key=lambda breach: breach.line or 0)
        breaches += self._missing_topics()
        if not breaches and not self.topics:
            return [Breach(None, "empty", "the file holds no rows")]
        return breaches

    def _check_line(self, line: int, text: str) -> None:
        if text.startswith(_BYTE_ORDER_MARK):
            self.add(line, "encoding", "a byte-order mark would become part of the topic id")
            text = text.removeprefix(_BYTE_ORDER_MARK)
        fields = text.split(maxsplit=_MOST_FIELDS)
        if not fields:
            return
        if _NOT_TEXT.search(text):
            self.add(line, "encoding", "the line is not UTF-8 text")
        elif fields[0].startswith("#"):
            self.add(line, "comment", "comments are not allowed")
        elif len(fields) != 6:
            self.add(line, "columns", f"{len(fields)} columns instead of 6")
        elif not self.topics and fields[3].isalpha() and fields[4].isalpha():
            self.add(line, "header", "a header row is not allowed")
        else:
            self._check_row(line, fields)

    def _check_row(self, line: int, fields: list[str]) -> None:
        qid, q0, docno, rank, score, tag = fields
        topic = self.topics[qid]
        if q0 != "Q0":
            self.add(line, "Q0", f"the second column is {q0!r} instead of Q0")

        is_rank = _INTEGER.fullmatch(rank)
        is_score = _SCORE.fullmatch(score)
        if not is_rank:
            self.add(line, "rank", f"the rank {rank!r} is not a whole number")
        if not is_score:
            self.add(line, "score", f"the score {score!r} is not a finite number")
        if is_rank and is_score:
            topic.ranked.append((int(rank), line, float(score)))

        if tag not in self.tag_lines:
            self._check_new_tag(line, tag)
        pattern = self.rules.docno
        if pattern is not None and not pattern.fullmatch(docno):
            self.add(line, "docno", f"the docno {docno!r} does not match {pattern.pattern}")
        first_line = topic.lines.setdefault(docno, line)
        if first_line != line:
            self.add(line, "duplicate", f"topic {qid} already lists {docno} on line {first_line}")

    def _check_new_tag(self, line: int, tag: str) -> None:
        if not self.rules.tag.fullmatch(tag):
            self.add(line, "tag", f"the tag {tag!r} does not match {self.rules.tag.pattern}")
        if self.tag_lines:
            self.add(line, "tag", f"the tag {tag!r} differs from an earlier line's")
        self.tag_lines[tag] = line

    def _check_topic(self, qid: str, topic: _Topic) -> None:
        rules = self.rules
        lines = list(topic.lines.values())
        if rules.topics is not None and qid not in rules.topics:
            self.add(lines[0], "unknown topic", f"topic {qid} is not among the topics")
        if len(lines) > rules.depth:
            message = f"topic {qid} lists {len(lines)} documents, more than {rules.depth}"
            self.add(lines[rules.depth], "depth", message)
        if rules.drop_self and qid in topic.lines:
            self.add(topic.lines[qid], "self", f"topic {qid} lists itself")
        for (_, earlier_line, earlier_score), (_, line, score) in pairwise(sorted(topic.ranked)):
            if score > earlier_score:
                message = f"the score rises to {score} from {earlier_score} on line {earlier_line}"
                self.add(line, "order", message)

    def _check_exclusions(self, excluded: Excluded) -> None:
        qids = list(self.topics)
        qid_texts = to_texts(qids)
        excluded.require_same_spelling(qid_texts, "the submission has")
        docnos = [docno for topic in self.topics.values() for docno in topic.lines]
        sizes = [len(topic.lines) for topic in self.topics.values()]
        query = np.repeat(np.arange(len(qids)), sizes)
        for row in np.flatnonzero(excluded.holds(qid_texts, query, to_texts(docnos))):
            qid = qids[query[row]]
            line = self.topics[qid].lines[docnos[row]]
            self.add(line, "excluded", f"topic {qid} lists the excluded {docnos[row]}")

    def _missing_topics(self) -> list[Breach]:
        wanted = self.rules.topics
        if wanted is None:
            return []
        missing = [qid for qid in wanted if qid not in self.topics]
        unknown = [qid for qid in self.topics if qid not in wanted]
        hint = mismatch.hint(to_texts(unknown), to_texts(missing))
        return [Breach(None, "missing topic", f"topic {qid} has no rows{hint}") for qid in missing]


def summarise(file: FilePath, breaches: Iterable[Breach]) -> Iterator[str]:
    """A line for each kind of breach, with its first case, its count and its next lines."""
    by_rule: dict[str, list[Breach]] = defaultdict(list)
    for breach in breaches:
        by_rule[breach.rule].append(breach)
    for first, *others in by_rule.values():
        place = f"{file}" if first.line is None else f"{file}, line {first.line}"
        yield f"{place}: {first.message}{_further_cases(others)}"


def _further_cases(others: list[Breach]) -> str:
    if not others:
        return ""
    total = f"{count(len(others) + 1, 'case')} in all"
    lines = [str(breach.line) for breach in others[:_LINES_SHOWN] if breach.line is not None]
    if not lines:
        return f" ({total})"
    return f" ({total}; next on {'line' if len(lines) == 1 else 'lines'} {', '.join(lines)})"
