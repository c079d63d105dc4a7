"""Relevance judgements, and reading them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from orf_ir.arrays import (
    Bools,
    Floats,
    Ints,
    Texts,
    find_pairs,
    is_among,
    offsets_of,
    places_among,
    spans,
    take,
)
from orf_ir.io.datasets import dataset_name, dataset_qrels
from orf_ir.io.files import is_path, naming
from orf_ir.io.merging import (
    MERGE_RULES,
    Groups,
    Merge,
    codes_of,
    group_pairs,
    highest_labels,
    join_judgements,
    join_sources,
    settle_labels,
)
from orf_ir.io.parsing.formats import pieces
from orf_ir.io.parsing.layout import LABEL_NAMES
from orf_ir.io.parsing.rows import Rows, collected, is_frame
from orf_ir.io.query_order import number_queries
from orf_ir.messages import BadRowError, InputError, count, note
from orf_ir.parameters import choice
from orf_ir.threads import cached


@dataclass(frozen=True, eq=False)
class Qrels:
    """One label for each judged document, query by query. Its length is its number of queries.

    Attributes:
        qids: each query's id, in output order.
        sizes: each query's number of judged documents.
        docnos: each judged document.
        labels: each one's label, which is the highest if it has one for each subtopic.
        by_subtopic: the label for each subtopic, if some query has several subtopics.
    """

    qids: Texts
    sizes: Ints
    docnos: Texts
    labels: Floats
    by_subtopic: Rows | None = None

    def __len__(self) -> int:
        return len(self.qids)

    @cached
    def query(self) -> Ints:
        """Each judged document's query, as a position in `qids`."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    @cached
    def _starts(self) -> Ints:
        return offsets_of(self.sizes)

    def places_of(self, qids: Texts) -> Ints:
        """Each of some distinct queries' place here, or -1."""
        if len(qids) * 4 > len(self):
            return places_among(qids, self.qids)
        # A batch has few queries, and hashing those is much quicker than hashing all of ours.
        places_in_batch = places_among(self.qids, qids)
        found = np.flatnonzero(places_in_batch >= 0)
        places = np.full(len(qids), -1)
        places[places_in_batch[found]] = found
        return places

    def at(self, places: Ints) -> "Qrels":
        """The judgements of the queries at these places."""
        qids = take(self.qids, places)
        sizes = self.sizes[places]
        rows = spans(self._starts[places], sizes)
        by_subtopic = self.by_subtopic
        if by_subtopic is not None:
            by_subtopic = by_subtopic.at(np.flatnonzero(is_among(by_subtopic.qids, qids)))
        return Qrels(qids, sizes, take(self.docnos, rows), self.labels[rows], by_subtopic)

    def where(self, kept: Bools) -> "Qrels":
        """The judgements that `kept` marks. A query that is left with none is dropped."""
        rows = np.flatnonzero(kept)
        sizes = np.bincount(self.query[rows], minlength=len(self))
        filled = np.flatnonzero(sizes)
        by_subtopic = self.by_subtopic
        if by_subtopic is not None:
            query = places_among(by_subtopic.qids, self.qids)
            own_row = find_pairs(query, by_subtopic.docnos, self.query, self.docnos)
            by_subtopic = by_subtopic.at(np.flatnonzero(kept[own_row]))
        qids = take(self.qids, filled)
        return Qrels(qids, sizes[filled], take(self.docnos, rows), self.labels[rows], by_subtopic)

    def labels_of(self, qids: Texts, query: Ints, docnos: Texts) -> Floats:
        """The label of each document for the query `qids[query]`, or NaN if it is unjudged."""
        places = self.places_of(qids)
        judged_queries = np.flatnonzero(places >= 0)
        judged = self.at(places[judged_queries])
        rows = find_pairs(query, docnos, judged_queries[judged.query], judged.docnos)
        # An unjudged document's row is -1, which picks the NaN at the end.
        return np.append(judged.labels, np.nan)[rows]

    def n_relevant(self, least: float) -> Ints:
        """Each query's number of documents with a label of `least` or more."""
        return np.bincount(self.query[self.labels >= least], minlength=len(self))


def load_qrels(source: object, merge: Merge | None = None) -> Qrels:
    """Qrels from a path, "irds:NAME", a DataFrame or a {qid: {docno: label}} dict, or a list.

    `merge` is the rule for a document with different labels, which is otherwise an error.
    """
    if merge is not None:
        choice(merge, "merge", MERGE_RULES)
    if isinstance(source, Qrels):
        return source
    judgements = {name: _labelled_rows(one, name) for name, one in _named_sources(source).items()}
    with naming(" and ".join(judgements)):
        return _as_qrels(join_sources(judgements, merge), merge)


def load_pairs(source: object) -> Qrels | None:
    """The judged documents of one source, or all that it lists if it has no column of labels.

    The labels of the result mean nothing. It is None if the source lists no document.
    """
    if isinstance(source, Qrels):
        return source
    name = str(source) if is_path(source) else "the documents to exclude"
    parts = _read(source, name)
    if any("label" in part.numbers for part in parts):
        rows = _join_labelled(parts, name)
    elif any(len(part) for part in parts):
        labelled = [replace(part, numbers={"label": np.zeros(len(part))}) for part in parts]
        rows = join_judgements(labelled)
    else:
        return None
    return _as_qrels(replace(rows, subtopics=None), "first")


def _named_sources(source: object) -> dict[str, object]:
    is_single = is_path(source) or is_frame(source) or isinstance(source, Mapping)
    if is_single or not isinstance(source, Iterable):
        return {str(source) if is_path(source) else "qrels": source}
    # A file that is given twice has one name, and so counts once.
    named = {
        str(one) if is_path(one) else f"qrels {place}": one for place, one in enumerate(source, 1)
    }
    if not named:
        raise InputError("no qrels were given")
    return named


def _read(source: object, name: str) -> list[Rows]:
    dataset = dataset_name(source)
    if dataset is not None:
        source = dataset_qrels(dataset)
    parts = []
    for piece in pieces(collected(source), "qrels"):
        try:
            with naming(name):
                parts.append(piece())
        except BadRowError as error:
            # Dropping a judgement would change every figure, so this row cannot be skipped.
            raise InputError(str(error)) from None
    return parts


def _labelled_rows(source: object, name: str) -> Rows:
    parts = _read(source, name)
    if any(len(part) for part in parts) and not any("label" in part.numbers for part in parts):
        raise InputError(
            f"{name}: it needs the columns qid, docno and label, but has no label under any of"
            f" the names {', '.join(LABEL_NAMES)}"
        )
    return _join_labelled(parts, name)


def _join_labelled(parts: list[Rows], name: str) -> Rows:
    """The rows that have a label. A stretch of JSON Lines may lack even the key for one."""
    labelled = [part for part in parts if "label" in part.numbers]
    n_labelled = sum(len(part) for part in labelled)
    n_rows = sum(len(part) + part.unlabelled for part in parts)
    if not n_labelled:
        cause = ", since every label is blank" if n_rows else ""
        raise InputError(f"{name}: it holds no judgements{cause}")
    if n_labelled < n_rows:
        note(
            f"{name}: the label is blank in {n_rows - n_labelled:,} of {count(n_rows, 'row')},"
            " which count as unjudged"
        )
    return join_judgements(labelled)


def _as_qrels(rows: Rows, rule: Merge | None) -> Qrels:
    qids, query = number_queries(rows.qids)
    documents = group_pairs(query, codes_of(rows.docnos))
    if rows.subtopics is None:
        by_subtopic = None
        labels = settle_labels(rows, documents, rule)
    else:
        by_subtopic, labels = _settle_subtopics(rows, documents, rule)

    # Within a query, the documents stay in the order in which they were given.
    kept = np.sort(documents.first_rows)
    kept = kept[np.argsort(query[kept], kind="stable")]
    sizes = np.bincount(query[kept])
    return Qrels(qids, sizes, take(rows.docnos, kept), labels[documents.of_row[kept]], by_subtopic)


def _settle_subtopics(rows: Rows, documents: Groups, rule: Merge | None) -> tuple[Rows, Floats]:
    """A row for each document and subtopic, and each document's highest label."""
    judgements = group_pairs(documents.of_row, codes_of(rows.subtopics))
    labels = settle_labels(rows, judgements, rule)[judgements.of_row]
    highest = highest_labels(labels, documents)
    varied = np.unique(documents.of_row[labels < highest[documents.of_row]])
    if len(varied):
        note(
            f"the qrels' second column gives {count(len(varied), 'document')} different labels,"
            " as subtopics do; measures other than the diversity measures use the highest"
        )
    settled = replace(rows, numbers={"label": labels})
    return settled.at(np.sort(judgements.first_rows)), highest
