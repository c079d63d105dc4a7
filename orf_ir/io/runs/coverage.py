"""Whether runs and qrels speak of the same queries, and what each run lacks.

`answered` is a matrix of runs × queries, which is true where the run lists a document.
"""

from collections.abc import Sequence

import numpy as np

from orf_ir.arrays import Bools, Texts, texts_where
from orf_ir.io import mismatch
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.direction import note_distances
from orf_ir.io.runs.store import RunSet
from orf_ir.messages import InputError, count, note


def check_fusable(runs: RunSet) -> RunSet:
    """Give the errors and notes that are due before fusing, and return the runs."""
    check_overlap(runs.names, runs.qids, runs.depths > 0)
    mismatch.note_lost_zeros({run.name: run.examples for run in runs.runs})
    note_distances(runs.runs)
    return runs


def check_overlap(names: Sequence[str], qids: Texts, answered: Bools) -> None:
    refuse_unshared_runs(names, qids, answered)
    note_lacking_queries(names, qids, answered)


def refuse_unshared_runs(names: Sequence[str], qids: Texts, answered: Bools) -> None:
    """A run that shares no query with any other probably spells its ids differently."""
    filled = np.flatnonzero(answered.any(axis=1))
    if len(filled) < 2:
        return
    shared = answered.sum(axis=0) > 1
    for run in reversed(filled):
        if (answered[run] & shared).any():
            continue
        other = filled[filled != run][0]
        ours = texts_where(qids, answered[run])
        theirs = texts_where(qids, answered[other])
        sides = mismatch.describe(ours, theirs, f"{names[other]} has")
        raise InputError(f"{names[run]} shares no query with any other run: {sides}")


def note_lacking_queries(names: Sequence[str], qids: Texts, answered: Bools) -> None:
    if answered.all():
        return
    shared = answered.sum(axis=0) > 1
    for name, own in zip(names, answered, strict=True):
        lacking = texts_where(qids, ~own)
        if len(lacking):
            hint = mismatch.hint(texts_where(qids, own & ~shared), lacking)
            note(f"{name} lacks {len(lacking):,} of {count(len(qids), 'query', 'queries')}{hint}")


def judged_part(runs: RunSet, qrels: Qrels) -> RunSet:
    """The runs on the judged queries alone, with a note on each run that lacks some."""
    places = qrels.places_of(runs.qids)
    is_judged = places >= 0
    for name, depths in zip(runs.names, runs.depths, strict=True):
        answered = depths > 0
        is_lacking = np.ones(len(qrels), np.bool_)
        is_lacking[places[answered & is_judged]] = False
        if is_lacking.any():
            unjudged = texts_where(runs.qids, answered & ~is_judged)
            _report_lacking(name, unjudged, texts_where(qrels.qids, is_lacking), qrels)
    examples = {run.name: run.examples for run in runs.runs}
    mismatch.note_lost_zeros(examples | {"the qrels file": qrels.docnos})
    return runs if is_judged.all() else runs.only(qrels.qids)


def _report_lacking(name: str, unjudged: Texts, lacking: Texts, qrels: Qrels) -> None:
    if len(unjudged) and len(lacking) == len(qrels):
        sides = mismatch.describe(unjudged, qrels.qids, "the qrels have")
        raise InputError(f"{name} shares no query with the qrels: {sides}")
    judged = count(len(qrels), "judged query", "judged queries")
    note(f"{name} lacks {len(lacking):,} of {judged}{mismatch.hint(unjudged, lacking)}")
