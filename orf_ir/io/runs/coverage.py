"""Whether runs and qrels speak of the same queries, and what each run lacks."""

from collections.abc import Sequence

import numpy as np

from orf_ir.arrays import Bools, Texts, take
from orf_ir.io import mismatch
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.direction import note_distances
from orf_ir.io.runs.store import RunSet
from orf_ir.messages import InputError, count, note


def check_overlap(names: Sequence[str], qids: Texts, answered: Bools) -> None:
    """`answered` is runs × queries. A run that shares no query with any other probably spells its ids differently."""
    filled = np.flatnonzero(answered.any(axis=1))
    shared = answered.sum(axis=0) > 1
    for run in filled[::-1] if len(filled) > 1 else ():
        if not (answered[run] & shared).any():
            other = filled[filled != run][0]
            ours, theirs = (take(qids, np.flatnonzero(answered[side])) for side in (run, other))
            sides = mismatch.describe(ours, theirs, f"{names[other]} has")
            raise InputError(f"{names[run]} shares no query with any other run: {sides}")
    for name, own in zip(names, answered, strict=True):
        if lacking := len(qids) - np.count_nonzero(own):
            hint = mismatch.hint(
                take(qids, np.flatnonzero(own & ~shared)), take(qids, np.flatnonzero(~own))
            )
            note(f"{name} lacks {lacking:,} of {count(len(qids), 'query', 'queries')}{hint}")


def check_fusable(runs: RunSet) -> RunSet:
    check_overlap(runs.names, runs.qids, runs.depths > 0)
    note_distances(runs.runs)
    return runs


def judged_part(runs: RunSet, qrels: Qrels) -> RunSet:
    """The runs on the judged queries alone."""
    places = qrels.places_of(runs.qids)
    for name, depths in zip(runs.names, runs.depths, strict=True):
        answered = places[(depths > 0) & (places >= 0)]
        if len(answered) == len(qrels):
            continue
        unjudged = take(runs.qids, np.flatnonzero((depths > 0) & (places < 0)))
        if len(unjudged) and not len(answered):
            raise InputError(
                f"{name} shares no query with the qrels: {mismatch.describe(unjudged, qrels.qids, 'the qrels have')}"
            )
        lacking = take(qrels.qids, np.delete(np.arange(len(qrels)), answered))
        judged = count(len(qrels), "judged query", "judged queries")
        note(f"{name} lacks {len(lacking):,} of {judged}{mismatch.hint(unjudged, lacking)}")
    return runs if (places >= 0).all() else runs.only(qrels.qids)
