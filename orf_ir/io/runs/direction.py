"""Whether a run's scores fall with rank, as usual, or rise, as distances do."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from orf_ir.arrays import starts_group
from orf_ir.io.runs.store import Batch, Run, RunSet
from orf_ir.messages import note
from orf_ir.ordering import best_first

_GLANCE_ROWS = 2000


def score_steps(batch: Batch) -> tuple[int, int]:
    """How often the score rises, and how often it falls, from one rank to the next."""
    order = best_first(batch.ranking, -batch.ranks)
    ranking, scores = batch.ranking[order], batch.scores[order]
    starts = np.flatnonzero(starts_group(ranking, batch.ranks[order]))
    lowest, highest = np.minimum.reduceat(scores, starts), np.maximum.reduceat(scores, starts)
    same_query = ~starts_group(ranking[starts])[1:]
    return int((same_query & (highest[1:] > lowest[:-1])).sum()), int(
        (same_query & (lowest[1:] < highest[:-1])).sum()
    )


def score_trend(run: Run) -> set[str]:
    """Which of "rises" and "falls" occur. The search ends at the first fall, which settles the matter."""
    segments = [segment for segment in run.segments if len(segment.sizes)]
    if not segments:
        return set()
    _, scores, ranks = segments[0].read(
        int(segments[0].starts[0]), min(int(segments[0].sizes[0]), _GLANCE_ROWS)
    )
    if ((ranks[1:] > ranks[:-1]) & (scores[1:] < scores[:-1])).any():
        return {"falls"}
    if not any(segment.read(0, int(segment.sizes.sum())).ranks.any() for segment in segments):
        return set()
    trend = set()
    for rises, falls in map(score_steps, RunSet([run]).batches()):
        if falls:
            return {"falls"}
        if rises:
            trend.add("rises")
    return trend


def with_direction(run: Run) -> Run:
    return replace(run, distances=True) if score_trend(run) == {"rises"} else run


def note_distances(runs: Iterable[Run]) -> None:
    for name in (run.name for run in runs if run.distances):
        note(
            f"{name}: scores rise with rank all through, so they are read as distances (lower is better)"
        )
