"""Runs of unequal depth. A longer list earns recall and AP by its length alone."""

import numpy as np

from orf_ir.arrays import Ints
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.io.runs.store import RunSet
from orf_ir.messages import note

USUAL_DEPTH = 1000
_ALIKE = 0.9  # filters and repeats cost a run a few rows, which does not make it shallower


def run_depths(runs: RunSet) -> Ints:
    """The length of each run's longest ranking."""
    return runs.depths.max(axis=1, initial=0)


def common_depth(runs: RunSet) -> int:
    """The greatest depth, up to the usual one, that more than half of the runs reach."""
    deepest_first = np.sort(run_depths(runs))[::-1]
    majority = deepest_first[len(deepest_first) // 2]
    return int(np.clip(majority, 1, USUAL_DEPTH))


def note_unequal_depths(runs: RunSet, evaluator: Evaluator, depth: int | None) -> None:
    """Say so if the measures, on rankings cut at `depth`, read further in some runs than others."""
    read = _depths_read(runs, evaluator.needed(depth))
    shortest, longest = read.argmin(), read.argmax()
    if read[shortest] < _ALIKE * read[longest]:
        note(
            f"the runs' depths differ: {runs.names[shortest]} ends at {read[shortest]:,} and"
            f" {runs.names[longest]} goes on to {read[longest]:,}. A longer list earns recall by"
            " its length alone; give a depth to cut them alike"
        )


def note_cut_runs(runs: RunSet, evaluator: Evaluator, depth: int) -> None:
    """Say so if a depth that the user did not choose hides part of a run from the measures."""
    read = _depths_read(runs, evaluator.needed(USUAL_DEPTH))
    longest = read.argmax()
    if depth < _ALIKE * read[longest]:
        note(
            f"the runs' depths differ: {runs.names[longest]} goes on to {read[longest]:,}, but"
            f" every row is measured at {depth:,}, which most runs reach; give a depth to change it"
        )


def _depths_read(runs: RunSet, limit: int | None) -> Ints:
    depths = run_depths(runs)
    return depths if limit is None else np.minimum(depths, min(limit, int(depths.max())))
