"""Relevance judgements."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import (
    Floats,
    Ints,
    Texts,
    find_pairs,
    join_texts,
    number_groups,
    offsets_of,
    places_among,
    sorted_rows,
    spans,
    starts_group,
    take,
    to_numpy,
    to_texts,
)
from orf_ir.io.datasets import dataset_name, dataset_qrels
from orf_ir.io.files import is_path, naming
from orf_ir.io.parsing.formats import pieces
from orf_ir.io.parsing.rows import Rows, is_frame
from orf_ir.io.query_order import number_queries
from orf_ir.messages import BadRowError, InputError, count, note
from orf_ir.threads import cached

Merge: TypeAlias = Literal["first", "majority", "max"]
MERGE_RULES = get_args(Merge)


@dataclass(frozen=True, eq=False)
class Qrels:
    """One label for each judged document, query by query."""

    qids: Texts  # in output order
    sizes: Ints
    docnos: Texts
    labels: Floats
    by_subtopic: Rows | None = None  # every judgement, where some query has several subtopics

    def __len__(self) -> int:
        return len(self.qids)

    @cached
    def query(self) -> Ints:
        return np.arange(len(self.sizes)).repeat(self.sizes)

    @cached
    def _starts(self) -> Ints:
        return offsets_of(self.sizes)

    def places_of(self, qids: Texts) -> Ints:
        """Each query's place here, or -1."""
        if len(qids) * 4 > len(self):
            return places_among(qids, self.qids)
        # Hashing the few, not the many, keeps a pass over all batches linear in practice.
        theirs = places_among(self.qids, qids)
        places, found = np.full(len(qids), -1), np.flatnonzero(theirs >= 0)
        places[theirs[found]] = found
        return places

    def at(self, places: Ints) -> "Qrels":
        rows, qids = spans(self._starts[places], self.sizes[places]), take(self.qids, places)
        subtopics = self.by_subtopic
        if subtopics is not None:
            subtopics = subtopics.at(np.flatnonzero(places_among(subtopics.qids, qids) >= 0))
        return Qrels(
            qids, self.sizes[places], take(self.docnos, rows), self.labels[rows], subtopics
        )

    def where(self, kept: Any) -> "Qrels":
        """Without some judgements, and without the queries that then have none."""
        rows, subtopics = np.flatnonzero(kept), self.by_subtopic
        if subtopics is not None:
            pairs = places_among(subtopics.qids, self.qids), subtopics.docnos
            subtopics = subtopics.at(
                np.flatnonzero(kept[find_pairs(*pairs, self.query, self.docnos)])
            )
        sizes = np.bincount(self.query[rows], minlength=len(self))
        filled = np.flatnonzero(sizes)
        return Qrels(
            take(self.qids, filled),
            sizes[filled],
            take(self.docnos, rows),
            self.labels[rows],
            subtopics,
        )

    def labels_of(self, qids: Texts, query: Ints, docnos: Texts) -> Floats:
        """The label of each document of the query `qids[query]`, or NaN if it is unjudged."""
        places = self.places_of(qids)
        known = self.at(places[places >= 0])
        rows = find_pairs(query, docnos, np.flatnonzero(places >= 0)[known.query], known.docnos)
        return np.append(known.labels, np.nan)[rows]

    def n_relevant(self, least: float) -> Ints:
        return np.bincount(self.query[self.labels >= least], minlength=len(self))


def load_qrels(source: Any, merge: Merge | None = None) -> Qrels:
    """Qrels from a path, "irds:NAME", a DataFrame or a {qid: {docno: label}} dict; or from several, merged."""
    if isinstance(source, Qrels):
        return source
    single = (
        is_path(source)
        or is_frame(source)
        or isinstance(source, Mapping)
        or not hasattr(source, "__iter__")
    )
    sources = [source] if single else list(source)
    labels = [str(one) if is_path(one) else "qrels" for one in sources]
    parts = [rows for one, label in zip(sources, labels, strict=True) for rows in _read(one, label)]
    if not parts:
        raise InputError("no qrels were given")
    unsplit = to_texts(["0"])
    subtopics = (
        take(unsplit, np.zeros(len(rows), np.int32)) if rows.subtopics is None else rows.subtopics
        for rows in parts
    )
    rows = Rows(
        join_texts(rows.qids for rows in parts),
        join_texts(rows.docnos for rows in parts),
        {"label": np.concatenate([rows.numbers["label"] for rows in parts])},
        join_texts(subtopics),
    )
    with naming(" and ".join(dict.fromkeys(labels))):
        return _merged(rows, merge)


def _read(source: Any, label: str) -> list[Rows]:
    parts = []
    for piece in pieces(dataset_qrels(name) if (name := dataset_name(source)) else source, "qrels"):
        try:
            with naming(label):
                parts.append(piece())
        except BadRowError as error:
            raise InputError(str(error)) from None  # dropping a judgement would change every figure
    if not any(map(len, parts)):
        raise InputError(f"{label}: it holds no judgements")
    return parts


def _merged(rows: Rows, merge: Merge | None) -> Qrels:
    assert rows.subtopics is not None
    qids, query = number_queries(rows.qids)
    labels, encoded = rows.numbers["label"], pc.dictionary_encode(rows.subtopics)
    subtopic = np.where(
        places_among(encoded.dictionary, to_texts(["0", "Q0"])) < 0,
        np.arange(len(encoded.dictionary)),
        -1,
    )
    subtopic = subtopic[to_numpy(encoded.indices)] + 1
    document, firsts = _number_pairs(query, to_numpy(pc.dictionary_encode(rows.docnos).indices))
    judgement, distinct = _number_pairs(document, subtopic)
    if merge is not None:
        votes = np.zeros(len(labels))
        if merge == "max":
            votes = labels
        elif merge == "majority":
            vote, _ = _number_pairs(judgement, np.unique(labels, return_inverse=True)[1])
            votes = np.bincount(vote)[vote]
        order = np.lexsort((-votes, judgement))
        labels = labels[order[starts_group(judgement[order])]][judgement]
        rows = Rows(rows.qids, rows.docnos, {"label": labels}, rows.subtopics)
    if (differs := labels != labels[distinct][judgement]).any():
        row = int(differs.argmax())
        raise InputError(
            f"query {rows.qids[row]} gives document {rows.docnos[row]} two labels,"
            f" {labels[distinct[judgement[row]]]:g} and {labels[row]:g}"
        )
    highest = np.full(len(firsts), -np.inf)
    np.maximum.at(highest, document, labels)
    if several := len(np.unique(document[labels < highest[document]])):
        note(
            f"the qrels' second column gives {count(several, 'document')} different labels, as subtopics do;"
            " measures other than the diversity measures use the highest"
        )
    kept = np.sort(firsts)
    kept = kept[np.argsort(query[kept], kind="stable")]
    # TREC-COVID's second column is the round of judging: 0.5, 1, 1.5 and so on.
    rounds = "0.5" in encoded.dictionary.to_pylist()
    has_subtopics = len(_number_pairs(query, subtopic)[1]) > len(qids) and not rounds
    by_subtopic = rows.at(np.sort(distinct)) if has_subtopics else None
    return Qrels(
        qids,
        np.bincount(query[kept]),
        take(rows.docnos, kept),
        highest[document[kept]],
        by_subtopic,
    )


def _number_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Each row's number among the distinct pairs, and each pair's first row."""
    order, keys = sorted_rows(first.astype(np.int64) * (int(second.max()) + 1) + second)
    starts, numbers = starts_group(keys), np.empty(len(order), np.int64)
    numbers[order] = number_groups(starts)
    return numbers, order[starts]
