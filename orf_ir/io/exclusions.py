"""Documents to leave out: some from one topic, and some from every topic."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from orf_ir.arrays import NO_TEXTS, Bools, Ints, Texts, is_among, join_texts, to_texts
from orf_ir.io import mismatch
from orf_ir.io.datasets import dataset_name
from orf_ir.io.files import is_path, naming, open_bytes, read_text
from orf_ir.io.parsing.formats import START_BYTES, is_lines
from orf_ir.io.parsing.layout import DOCNO_NAMES, find_name, is_comment, is_header, preamble_end
from orf_ir.io.parsing.rows import frame_ids, id_text, is_frame
from orf_ir.io.qrels import Qrels, load_pairs
from orf_ir.messages import InputError
from orf_ir.type_aliases import FilePath


@dataclass(frozen=True)
class Excluded:
    """The documents to leave out.

    Attributes:
        pairs: the documents that these judge are left out of their own topics.
        docnos: these documents are left out of every topic.
    """

    pairs: tuple[Qrels, ...] = ()
    docnos: Texts = field(default_factory=lambda: NO_TEXTS)

    @classmethod
    def of(cls, exclude: object) -> "Excluded":
        """Read what a user gave as `exclude`: one source, or a list of sources and docnos."""
        if isinstance(exclude, Excluded):
            return exclude
        is_single = is_path(exclude) or is_frame(exclude) or isinstance(exclude, Mapping)
        if is_single or not isinstance(exclude, Iterable):
            return _from_source(exclude)
        docnos = []
        parts = []
        for item in exclude:
            if _is_source(item):
                parts.append(_from_source(item))
            else:
                docnos.append(id_text(item))
        pairs = tuple(qrels for part in parts for qrels in part.pairs)
        return cls(pairs, join_texts([to_texts(docnos), *(part.docnos for part in parts)]))

    @property
    def all_docnos(self) -> Texts:
        return join_texts([self.docnos, *(qrels.docnos for qrels in self.pairs)])

    def holds(self, qids: Texts, query: Ints, docnos: Texts) -> Bools:
        """Whether each document is left out of its query, `qids[query]`."""
        found = is_among(docnos, self.docnos)
        for qrels in self.pairs:
            found = found | ~np.isnan(qrels.labels_of(qids, query, docnos))
        return found

    def require_same_spelling(self, qids: Texts, owner: str) -> None:
        """Refuse topics that are spelled otherwise here, since their documents would stay in.

        `owner` is what has these qids, with its verb, such as "the runs have".
        """
        for qrels in self.pairs:
            match = mismatch.respelled(qrels.qids, qids)
            if match is not None:
                raise InputError(
                    "the list of documents to exclude spells some topics differently:"
                    f" {match.describe(owner)}"
                )


def _is_source(item: object) -> bool:
    """In a list, a text is a docno unless there is such a file."""
    if isinstance(item, str):
        return dataset_name(item) is not None or os.path.isfile(item)  # noqa: PTH113 - any text
    return is_path(item) or is_frame(item) or isinstance(item, Mapping | Qrels)


def _from_source(source: object) -> Excluded:
    if is_frame(source) and list(source.columns) == ["docno"]:
        return Excluded(docnos=frame_ids(source, "docno"))
    if is_path(source) and dataset_name(source) is None:
        rows = _plain_rows(source)
        if rows is not None:
            return _from_plain_rows(rows)
    return _from_pairs(source)


def _from_pairs(source: object) -> Excluded:
    pairs = load_pairs(source)
    return Excluded() if pairs is None else Excluded(pairs=(pairs,))


def _plain_rows(path: FilePath) -> list[list[str]] | None:
    """The cells of a file of "docno" or "qid docno" lines, or None if it is read as qrels are."""
    with naming(path), open_bytes(path) as stream:
        if not is_lines(stream.read(START_BYTES)):
            return None
    data = read_text(path).encode()
    all_lines = data[preamble_end(data) :].decode().split("\n")
    lines = [line.strip() for line in all_lines if line.strip(" \t,;") and not is_comment(line)]
    if not lines:
        return []
    with naming(path):
        if is_header(lines[0]):
            return None

    delimiter = next((mark for mark in "\t,;" if all(mark in line for line in lines)), None)
    rows = [[cell.strip(' "') for cell in line.split(delimiter)] for line in lines]
    widths = Counter(map(len, rows))
    [(usual_width, _)] = widths.most_common(1)
    if usual_width > 2 or all(map(_is_trec_judgement, lines)):
        return None
    if len(widths) > 1:
        raise InputError(f"{path}: its lines must be all 'docno', all 'qid docno', or qrels")
    return rows


def _is_trec_judgement(line: str) -> bool:
    words = line.split()
    return len(words) > 2 and words[1] in ("0", "Q0")


def _from_plain_rows(rows: list[list[str]]) -> Excluded:
    if not rows:
        return Excluded()
    docno_column = find_name(rows[0], DOCNO_NAMES)
    if docno_column is not None:
        # This header names no column of queries.
        return Excluded(docnos=to_texts([row[docno_column] for row in rows[1:]]))
    if len(rows[0]) == 1:
        return Excluded(docnos=to_texts([docno for [docno] in rows]))
    judged: dict[str, dict[str, int]] = {}
    for qid, docno in rows:
        judged.setdefault(qid, {})[docno] = 0
    return _from_pairs(judged)
