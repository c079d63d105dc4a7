"""From draws of the topics' values to 95% intervals for their means."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Floats

_HALF_WIDTH = 1.96  # A 95% interval reaches this many standard deviations to each side.
COMMON_ERROR = 0.4  # docs/results/estimates.md shows how this was calibrated.


class Intervals(NamedTuple):
    """The means of several quantities, with their 95% intervals."""

    mean: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, draws: Floats) -> "Intervals":
        """From quantities × draws. No interval reaches beyond the values that were drawn."""
        least = draws.min(axis=1)
        most = draws.max(axis=1)
        return cls.within(least, most, draws.mean(axis=1), draws.std(axis=1))

    @classmethod
    def within(cls, least: Floats, most: Floats, mean: Floats, deviation: Floats) -> "Intervals":
        """Normal intervals, cut to a range."""
        mean = np.clip(mean, least, most)
        half_width = _HALF_WIDTH * deviation
        return cls(mean, np.maximum(mean - half_width, least), np.minimum(mean + half_width, most))


@dataclass(frozen=True, eq=False)
class Draws:
    """The runs' measures with the unjudged labels drawn. Each attribute is a mean over the topics.

    Attributes:
        values: runs × draws, the measure.
        topic_deviation: for each run, the standard deviation of one topic's draws.
        least: for each run, the least of one topic's draws.
        most: for each run, the greatest of one topic's draws.
    """

    values: Floats
    topic_deviation: Floats
    least: Floats
    most: Floats

    @classmethod
    def of(cls, by_topic: Iterable[Floats]) -> "Draws":
        """From runs × draws for each topic."""
        total = np.zeros((1, 1))
        summaries = []
        for values in by_topic:
            total = total + values
            summaries.append([values.std(axis=1), values.min(axis=1), values.max(axis=1)])
        topic_deviation, least, most = np.mean(summaries, axis=0)
        return cls(total / len(summaries), topic_deviation, least, most)

    def intervals(self, common_error: float = COMMON_ERROR) -> Intervals:
        """Each run's own interval.

        The topics' errors in the draws mostly cancel in a mean. A model of the wrong form errs the
        same way in every topic, as when it expects more answers in a collection that has one for
        each topic. So `common_error`, a share of one topic's deviation, is taken never to cancel.
        It moves the runs much alike, and their differences do not need it.
        """
        deviation = np.hypot(self.values.std(axis=1), common_error * self.topic_deviation)
        return Intervals.within(self.least, self.most, self.values.mean(axis=1), deviation)
