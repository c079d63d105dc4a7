"""Whether a run's scores fall with rank, as usual, or rise, as distances do."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from orf_ir.arrays import starts_group
from orf_ir.io.runs.store import Batch, Run, RunSet, Segment
from orf_ir.messages import note
from orf_ir.ordering import best_first

_GLANCE_ROWS = 2000


class ScoreSteps(NamedTuple):
    """How often the score rises, and how often it falls, from one rank to the next."""

    rises: int
    falls: int


def score_steps(batch: Batch) -> ScoreSteps:
    order = best_first(batch.ranking, -batch.ranks)
    ranking = batch.ranking[order]
    scores = batch.scores[order]
    # Several rows may share a rank.
    starts = np.flatnonzero(starts_group(ranking, batch.ranks[order]))
    lowest = np.minimum.reduceat(scores, starts)
    highest = np.maximum.reduceat(scores, starts)
    same_query = ~starts_group(ranking[starts])[1:]
    rises = same_query & (highest[1:] > lowest[:-1])
    falls = same_query & (lowest[1:] < highest[:-1])
    return ScoreSteps(int(rises.sum()), int(falls.sum()))


def score_trend(run: Run) -> set[Literal["rises", "falls"]]:
    """{"falls"} if the score ever falls with rank, or else {"rises"} if it ever rises.

    The sets of a run's parts can be united. The run holds distances if that gives {"rises"}.
    """
    segments = [segment for segment in run.segments if len(segment.sizes)]
    if segments and _falls_at_a_glance(segments[0]):
        return {"falls"}
    if not any(map(_has_ranks, segments)):
        return set()
    trend: set[Literal["rises", "falls"]] = set()
    for batch in RunSet([run]).batches():
        steps = score_steps(batch)
        if steps.falls:
            return {"falls"}
        if steps.rises:
            trend.add("rises")
    return trend


def _falls_at_a_glance(segment: Segment) -> bool:
    """One fall settles the matter, and nearly every run has one in its first rows."""
    rows = segment.read(int(segment.starts[0]), min(int(segment.sizes[0]), _GLANCE_ROWS))
    falls = (rows.ranks[1:] > rows.ranks[:-1]) & (rows.scores[1:] < rows.scores[:-1])
    return bool(falls.any())


def _has_ranks(segment: Segment) -> bool:
    return bool(segment.read(0, int(segment.sizes.sum())).ranks.any())


def with_direction(run: Run) -> Run:
    """The run, marked as distances if its scores rise with rank all through."""
    return replace(run, distances=True) if score_trend(run) == {"rises"} else run


def note_distances(runs: Iterable[Run]) -> None:
    for run in runs:
        if run.distances:
            note_read_as_distances(run.name)


def note_read_as_distances(name: str) -> None:
    note(
        f"{name}: scores rise with rank all through,"
        " so they are read as distances (lower is better)"
    )
