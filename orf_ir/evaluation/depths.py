"""Runs of unequal depth. A longer list earns recall and AP by its length alone."""

from collections.abc import Sequence

import numpy as np
from ir_measures import Measure

from orf_ir.arrays import Ints
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.io.runs.store import RunSet
from orf_ir.messages import note

USUAL_DEPTH = 1000
_ALIKE = 0.9  # filters and repeats cost a run a few rows, which does not make it shallower


def run_depths(runs: RunSet) -> Ints:
    """The length of each run's longest ranking."""
    return runs.depths.max(axis=1, initial=0)


def greatest_depth(measures: Sequence[Measure]) -> int:
    """How deep a comparison goes unless it is told: the usual depth, or a deeper cutoff."""
    return max([USUAL_DEPTH, *(_cutoff(measure) for measure in measures)])


def common_depth(runs: RunSet, limit: int = USUAL_DEPTH) -> int:
    """The greatest depth, up to the limit, that more than half of the runs reach.

    An empty run has no say, since it would cut the others to nothing.
    """
    depths = run_depths(runs)
    deepest_first = np.sort(depths[depths > 0])[::-1]
    if not len(deepest_first):
        return 1
    return min(int(deepest_first[len(deepest_first) // 2]), limit)


def note_unequal_depths(runs: RunSet, evaluator: Evaluator, depth: int | None) -> None:
    """Say so if the measures, on rankings cut at `depth`, read further in some runs than others."""
    depths = run_depths(runs)
    if not depths.any():
        return
    longest = depths.argmax()
    shortest = np.where(depths > 0, depths, depths.max()).argmin()
    if depths[shortest] >= _ALIKE * _within(depths[longest], evaluator.needed(depth)):
        return
    note(
        f"the runs' depths differ: {runs.names[shortest]} ends at {depths[shortest]:,} and"
        f" {runs.names[longest]} goes on to {_within(depths[longest], depth):,}. A longer list"
        " earns recall by its length alone;"
        f" give {'a' if depth is None else 'a smaller'} depth to cut them alike"
    )


def note_cut_runs(runs: RunSet, evaluator: Evaluator, depth: int) -> None:
    """Say so if a depth that the user did not choose hides part of a run from the measures."""
    depths = run_depths(runs)
    longest = depths.argmax()
    read = _within(depths[longest], evaluator.needed(greatest_depth(evaluator.measures)))
    if depth >= _ALIKE * read:
        return
    deeper = [str(measure) for measure in evaluator.measures if _cutoff(measure) > depth]
    even = f", even in {deeper[0]}" if deeper else ""
    note(
        f"the runs' depths differ: {runs.names[longest]} goes on to {depths[longest]:,}, but every"
        f" row is measured at {depth:,}, which most runs reach{even}; give a depth to change it"
    )


def _cutoff(measure: Measure) -> int:
    """The measure's cutoff, or 0 if it has none."""
    return int(measure.params.get("cutoff", 0))


def _within(depth: int, limit: int | None) -> int:
    return depth if limit is None else min(depth, limit)
