"""Reading one live query's hits as runs, by the rules for stored runs."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from itertools import compress
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Floats, Texts, take, to_texts
from orf_ir.fusion.in_memory import RunsInMemory, may_have_odd_ids
from orf_ir.io.parsing.rows import (
    listed_ids,
    listed_numbers,
    note_padding,
    padding_rows,
)
from orf_ir.io.runs.coverage import note_lacking_queries
from orf_ir.io.runs.direction import note_read_as_distances
from orf_ir.io.runs.loading import note_no_scores, run_label
from orf_ir.io.runs.store import Batch
from orf_ir.messages import InputError, note

_QID = to_texts(["query"])
# Fewer scores than this often rise by chance.
_FEWEST_RISING_SCORES = 5


class LiveHits(NamedTuple):
    runs: RunsInMemory
    ids: list[object]  # for each row, the id as the user gave it, such as an int or a UUID


class _Run(NamedTuple):
    """One retriever's hits, as they were given."""

    ids: Collection[object]
    scores: Collection[object]
    in_rank_order: bool  # a list is, and a dict is not


class _Rows(NamedTuple):
    """All the retrievers' hits, end to end."""

    ids: list[object]
    docnos: Texts
    scores: Floats
    depths: list[int]


def read_hits(names: Sequence[str], hits: Sequence[object]) -> LiveHits | None:
    """Check each retriever's hits, and join them as one batch. Return None if there are none."""
    runs = [_read_run(name, own) for name, own in zip(names, hits, strict=True)]
    rows = _join(runs)
    has_odd_ids = may_have_odd_ids(rows.docnos)
    if has_odd_ids:
        _refuse_empty_ids(names, runs)
        rows = _without_padding(names, rows)
    if not rows.ids:
        return None

    batch = _as_batch(names, rows, runs)
    row = batch.scores.argmax()  # NaN counts as the highest
    if math.isnan(batch.scores.item(row)):
        raise InputError(
            f"{names[batch.ranking[row]]}: the score of document {rows.ids[row]!r} is not a number"
        )
    if 0 in rows.depths:
        note_lacking_queries(names, batch.qids, batch.depths > 0)
    in_memory = RunsInMemory(names, batch)
    if has_odd_ids:
        in_memory.note_lost_zeros()
    for name in compress(names, batch.distances.tolist()):
        note_read_as_distances(name)
    return LiveHits(in_memory, rows.ids)


def _read_run(name: str, hits: object) -> _Run:
    if isinstance(hits, Mapping):
        return _Run(hits.keys(), hits.values(), in_rank_order=False)
    # A pandas Series has `items`. It is refused, since it could hold ids or scores by id.
    if isinstance(hits, str | bytes) or hasattr(hits, "items") or not isinstance(hits, Iterable):
        raise _not_hits(name, hits)

    listed = list(hits)
    in_rank_order = not isinstance(hits, Set)
    if listed and isinstance(listed[0], Mapping):
        raise _not_hits(name, hits)
    if listed and _is_bare_id(listed[0]):
        # Text beside numbers is more likely a single (docno, score) pair than a list of ids.
        n_texts = sum(isinstance(one, str) for one in listed)
        if not in_rank_order or 0 < n_texts < len(listed):
            raise _not_hits(name, hits)
        note_no_scores(run_label(name))
        negated_ranks = range(-1, -1 - len(listed), -1)
        return _Run(listed, negated_ranks, in_rank_order)
    if len(listed) == 1 and _is_list_of_ids(listed[0]):
        raise InputError(
            f"{name} seems to hold a list of ids for each query, as FAISS and Chroma return them:"
            f" {hits!r:.60}. Take its row [0], or give a single hit as a tuple"
        )
    try:
        return _Run([docno for docno, _ in listed], [score for _, score in listed], in_rank_order)
    except (TypeError, ValueError):
        raise _not_hits(name, hits) from None


def _is_bare_id(hit: object) -> bool:
    return isinstance(hit, str | bytes) or not hasattr(hit, "__len__")


def _is_list_of_ids(row: object) -> bool:
    """Whether a row is no (docno, score) pair. Two integer ids could be mistaken for one."""
    if not isinstance(row, list | np.ndarray):
        return False
    if len(row) != 2:
        return True
    first, second = row
    return type(first) is type(second) and str(second).removeprefix("-").isdigit()


def _not_hits(name: str, hits: object) -> InputError:
    return InputError(
        f"{name} must be {{docno: score}}, [(docno, score), ...] or [docno, ...], not {hits!r:.60}"
    )


def _join(runs: Sequence[_Run]) -> _Rows:
    ids: list[object] = []
    scores: list[object] = []
    for run in runs:
        ids += run.ids
        scores += run.scores
    return _Rows(ids, listed_ids(ids), listed_numbers(scores), [len(run.ids) for run in runs])


def _refuse_empty_ids(names: Sequence[str], runs: Sequence[_Run]) -> None:
    for name, run in zip(names, runs, strict=True):
        if "" in run.ids:
            place = list(run.ids).index("") + 1
            raise InputError(f"{name}: the docno of hit {place} is empty")


def _without_padding(names: Sequence[str], rows: _Rows) -> _Rows:
    """Drop the rows with which FAISS fills a list when it finds too few documents."""
    is_padding = padding_rows(rows.docnos)
    if is_padding is None:
        return rows
    is_hit = ~is_padding
    run_of_row = np.arange(len(names)).repeat(rows.depths)
    depths = np.bincount(run_of_row[is_hit], minlength=len(names)).tolist()
    for name, before, after in zip(names, rows.depths, depths, strict=True):
        note_padding(run_label(name), before - after)
    ids = list(compress(rows.ids, is_hit))
    return _Rows(ids, take(rows.docnos, np.flatnonzero(is_hit)), rows.scores[is_hit], depths)


def _as_batch(names: Sequence[str], rows: _Rows, runs: Sequence[_Run]) -> Batch:
    """A list's order is its rank column: it orders equal scores, and it reveals distances."""
    ranks = np.zeros(len(rows.ids))
    distances = np.zeros(len(runs), np.bool_)
    start = 0
    for number, depth in enumerate(rows.depths):
        own = slice(start, start + depth)
        if runs[number].in_rank_order and depth > 1:
            ranks[own] = np.arange(depth)
            distances[number] = _only_rises(rows.scores[own])
        elif depth >= _FEWEST_RISING_SCORES and _only_rises(rows.scores[own]):
            note(
                f"{names[number]}: the dict's scores rise all through, and higher is taken as"
                " better. If they are distances, give a list of (docno, distance) pairs"
            )
        start += depth
    depths = np.array(rows.depths)
    ranking = np.arange(len(runs)).repeat(depths)
    return Batch(_QID, depths[:, None], ranking, rows.docnos, rows.scores, ranks, distances)


def _only_rises(scores: Floats) -> bool:
    return scores.item(0) < scores.item(-1) and bool((scores[:-1] <= scores[1:]).all())
