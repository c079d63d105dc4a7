"""Making one set of judgements out of several, or out of one that labels a document twice."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import (
    Floats,
    Ints,
    Texts,
    join_texts,
    number_groups,
    sorted_rows,
    starts_group,
    take,
    to_numpy,
    to_texts,
)
from orf_ir.io import mismatch
from orf_ir.io.parsing.rows import Rows
from orf_ir.messages import InputError, note

Merge: TypeAlias = Literal["first", "majority", "max"]
MERGE_RULES = get_args(Merge)

_NO_SUBTOPIC = "0"


class Groups(NamedTuple):
    """Rows that agree in some columns: each row's group, and each group's first row."""

    of_row: Ints
    first_rows: Ints


def group_pairs(first: Ints, second: Ints) -> Groups:
    """Group the rows by two columns of integers of 0 or more."""
    keys = first.astype(np.int64) * (int(second.max()) + 1) + second
    order, sorted_keys = sorted_rows(keys)
    starts = starts_group(sorted_keys)
    of_row = np.empty(len(order), np.int64)
    of_row[order] = number_groups(starts)
    return Groups(of_row, order[starts])


def codes_of(texts: Texts) -> Ints:
    """An integer for each text, which is the same for equal texts."""
    return to_numpy(pc.dictionary_encode(texts).indices)


def join_judgements(parts: list[Rows]) -> Rows:
    """Rows of qrels end to end. They have subtopics if any part has a column for them."""
    qids = join_texts(part.qids for part in parts)
    docnos = join_texts(part.docnos for part in parts)
    labels = np.concatenate([part.numbers["label"] for part in parts])
    subtopics = None
    if any(part.subtopics is not None for part in parts):
        subtopics = join_texts(_subtopics_of(part) for part in parts)
    return Rows(qids, docnos, {"label": labels}, subtopics)


def _subtopics_of(rows: Rows) -> Texts:
    if rows.subtopics is not None:
        return rows.subtopics
    return take(to_texts([_NO_SUBTOPIC]), np.zeros(len(rows), np.int32))


def join_sources(sources: Mapping[str, Rows], rule: Merge | None) -> Rows:
    """Several named qrels end to end, with subtopics only if some query really has several.

    Each source is asked by itself. Otherwise a 0 in one file's second column and a 1 in another's
    would make two subtopics, and hide that the files disagree.
    """
    _note_other_spellings(sources)
    parts = [_with_plain_subtopics(rows) for rows in sources.values()]
    has_subtopics = [_has_subtopics(rows) for rows in parts]
    if not any(has_subtopics):
        parts = [replace(rows, subtopics=None) for rows in parts]
    elif rule is not None and not all(has_subtopics):
        name = list(sources)[has_subtopics.index(True)]
        raise InputError(
            f"the second column of {name} names subtopics, and other qrels have none,"
            f" so the rule {rule!r} cannot match their labels"
        )
    return join_judgements(parts)


def _note_other_spellings(sources: Mapping[str, Rows]) -> None:
    if len(sources) < 2:
        return
    (first_name, first), *others = sources.items()
    for name, rows in others:
        match = mismatch.respelled(rows.qids.unique(), first.qids.unique())
        if match is not None:
            note(f"{name}: some queries match nothing: {match.describe(f'{first_name} has')}")
    mismatch.note_lost_zeros({name: rows.docnos for name, rows in sources.items()})


def _with_plain_subtopics(rows: Rows) -> Rows:
    """A second column of "Q0" means the same as one of "0"."""
    if rows.subtopics is None:
        return rows
    encoded = pc.dictionary_encode(rows.subtopics)
    names = [_NO_SUBTOPIC if name == "Q0" else name for name in encoded.dictionary.to_pylist()]
    return replace(rows, subtopics=pc.take(to_texts(names), encoded.indices))


def _has_subtopics(rows: Rows) -> bool:
    if rows.subtopics is None:
        return False
    names = rows.subtopics.unique().to_pylist()
    if len(names) == 1 or _are_rounds(names):
        return False
    query = codes_of(rows.qids)
    n_pairs = len(group_pairs(query, codes_of(rows.subtopics)).first_rows)
    return n_pairs > int(query.max()) + 1


def _are_rounds(names: list[str]) -> bool:
    """TREC-COVID's second column is the round of judging, which goes up in halves from 0.5 to 5."""
    fractions = {name.partition(".")[2] for name in names}
    return "5" in fractions and fractions <= {"", "0", "5"}


def settle_labels(rows: Rows, judgements: Groups, rule: Merge | None) -> Floats:
    """One label for each group of rows. With no rule, the rows of a group must agree."""
    labels = rows.numbers["label"]
    first_labels = labels[judgements.first_rows]
    disagrees = labels != first_labels[judgements.of_row]
    if rule == "first" or not disagrees.any():
        return first_labels
    if rule == "max":
        return highest_labels(labels, judgements)
    if rule == "majority":
        return _commonest_labels(labels, judgements)
    row = int(disagrees.argmax())
    raise InputError(
        f"query {rows.qids[row]} gives document {rows.docnos[row]} two labels,"
        f" {first_labels[judgements.of_row[row]]:g} and {labels[row]:g}."
        f" Choose a rule with --merge, or merge= in Python: {', '.join(MERGE_RULES)}"
    )


def highest_labels(labels: Floats, groups: Groups) -> Floats:
    highest = np.full(len(groups.first_rows), -np.inf)
    np.maximum.at(highest, groups.of_row, labels)
    return highest


def _commonest_labels(labels: Floats, groups: Groups) -> Floats:
    """Each row is a vote. Of labels with as many votes, the one that was given first wins."""
    _, label_codes = np.unique(labels, return_inverse=True)
    same_vote = group_pairs(groups.of_row, label_codes).of_row
    votes = np.bincount(same_vote)[same_vote]
    order = np.lexsort((-votes, groups.of_row))
    winners = order[starts_group(groups.of_row[order])]
    return labels[winners]
