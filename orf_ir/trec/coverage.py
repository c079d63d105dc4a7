"""Whether runs and qrels speak of the same queries, and what each run lacks."""

from collections.abc import Sequence

import numpy as np

from orf_ir.arrays import Bools, Texts, to_texts
from orf_ir.messages import InputError, count, note
from orf_ir.trec.direction import note_distances
from orf_ir.trec.qrels import Qrels
from orf_ir.trec.store import RunSet


def check_overlap(names: Sequence[str], qids: Texts, answered: Bools) -> None:
    """`answered` is runs × queries. A run that shares no query with any other probably spells its ids differently."""
    filled = np.flatnonzero(answered.any(axis=1))
    shared = answered.sum(axis=0) > 1
    for run in filled[::-1] if len(filled) > 1 else ():
        if not (answered[run] & shared).any():
            other = filled[filled != run][0]
            own, theirs = (qids[answered[side].argmax()].as_py() for side in (run, other))
            raise InputError(
                f"{names[run]} shares no query with any other run: it has ids such as {own!r},"
                f" and {names[other]} has ids such as {theirs!r}"
            )
    for name, lacking in zip(names, (~answered).sum(axis=1), strict=True):
        if lacking:
            note(f"{name} lacks {lacking:,} of {count(len(qids), 'query', 'queries')}")


def check_fusable(runs: RunSet) -> RunSet:
    check_overlap(runs.names, runs.qids, runs.depths > 0)
    note_distances(runs.runs)
    return runs


def judged_part(runs: RunSet, qrels: Qrels) -> RunSet:
    """The runs on the judged queries alone."""
    judged = runs.only(to_texts(list(qrels)))
    for name, before, after in zip(runs.names, runs.depths, judged.depths, strict=True):
        if before.any() and not after.any():
            own = runs.qids[(before > 0).argmax()].as_py()
            raise InputError(
                f"{name} shares no query with the qrels: it has ids such as {own!r},"
                f" and the qrels have ids such as {next(iter(qrels))!r}"
            )
        if lacking := len(qrels) - np.count_nonzero(after):
            note(f"{name} lacks {lacking:,} of {count(len(qrels), 'judged query', 'judged queries')}")
    return judged
