"""The holes in some qrels: the documents that systems rank highly, and that nobody judged."""

from collections.abc import Sequence
from dataclasses import dataclass

import ir_measures
import numpy as np
from ir_measures import Measure

from orf_ir.arrays import Floats
from orf_ir.evaluation.results import Results

JUDGED_SHARE = ir_measures.Judged @ 10


def with_judged_share(measures: Sequence[Measure]) -> list[Measure]:
    return list(dict.fromkeys([*measures, JUDGED_SHARE]))


@dataclass(frozen=True, eq=False)
class Holes:
    judged: Floats

    @classmethod
    def of(cls, results: Results) -> "Holes":
        return cls(results.totals[:, results.measures.index(JUDGED_SHARE)])

    @classmethod
    def across(cls, collections: Sequence["Holes"]) -> "Holes":
        return cls(np.mean([holes.judged for holes in collections], axis=0))

    def of_systems(self, rows: Sequence[int]) -> "Holes":
        return Holes(self.judged[list(rows)])
