"""Whether the documents that nobody judged could reverse a difference between two systems.

A measure counts an unjudged document as not relevant, which favours the systems that the judged
documents came from. Where the qrels are thin, the unjudged labels are drawn from the model behind
`estimate`, and the systems are measured again under each draw.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import ir_measures
import numpy as np
from ir_measures import Measure

from orf_ir.arrays import Bools, Floats, Ints
from orf_ir.evaluation.estimation.drawn_measures import is_estimable
from orf_ir.evaluation.estimation.estimates import mean_draws
from orf_ir.evaluation.estimation.features import DEEPEST_RANK
from orf_ir.evaluation.estimation.partial_pool import PartialPool, RankingsTo
from orf_ir.evaluation.measures import is_count
from orf_ir.evaluation.results import Results
from orf_ir.io.qrels import Qrels

_POOL_DEPTH = 10
JUDGED_SHARE = ir_measures.Judged @ _POOL_DEPTH
_WELL_JUDGED = 0.9
_NEARLY_ALL = 0.9
_MOST_REVERSALS = 0.025  # as beyond one end of a 95% interval
_STAND_IN = ir_measures.nDCG @ _POOL_DEPTH  # for a measure that the model cannot draw


def with_judged_share(measures: Sequence[Measure]) -> list[Measure]:
    return list(dict.fromkeys([*measures, JUDGED_SHARE]))


@dataclass(frozen=True, eq=False)
class Holes:
    """What is unjudged in some systems' rankings, and what difference it could make.

    Attributes:
        judged: for each system, the judged share of its first ten documents.
        is_thin: for each system, whether that share is low enough to put its marks in doubt.
        draws: for each measure, systems × draws: the totals with the unjudged labels drawn. Where
            nothing is in doubt, the one draw is the totals as they were measured.
    """

    judged: Floats
    is_thin: Bools
    draws: list[Floats]

    @classmethod
    def of(cls, results: Results, qrels: Qrels, rankings_to: RankingsTo, seed: int) -> "Holes":
        """The holes behind results that include `JUDGED_SHARE`."""
        judged = _judged_shares(results)
        is_thin = _is_thin(judged, qrels)
        draws = [totals[:, np.newaxis] for totals in results.totals.T]
        if not is_thin.any():
            return cls(judged, is_thin, draws)

        pool = PartialPool.of(rankings_to, qrels.qids, qrels, _POOL_DEPTH, DEEPEST_RANK)
        if pool.holes.any() and _judges_the_pool(pool):
            for place, measure in enumerate(results.measures):
                is_fact = is_count(measure) or measure.NAME == "Judged"
                if not is_fact:
                    drawn = measure if is_estimable(measure) else _STAND_IN
                    draws[place] = mean_draws(pool, drawn, seed=seed).values
        return cls(judged, is_thin, draws)

    @classmethod
    def across(cls, collections: Sequence["Holes"]) -> "Holes":
        """The holes behind the means of a suite."""
        judged = np.mean([holes.judged for holes in collections], axis=0)
        is_thin = np.any([holes.is_thin for holes in collections], axis=0)
        by_measure = zip(*(holes.draws for holes in collections), strict=True)
        return cls(judged, is_thin, [_mean_of_draws(draws) for draws in by_measure])

    def of_systems(self, rows: Sequence[int]) -> "Holes":
        kept = np.array(rows)
        return Holes(self.judged[kept], self.is_thin[kept], [draws[kept] for draws in self.draws])

    def could_reverse(self, measure: int, better: Ints, worse: Ints) -> Bools:
        """For each pair, whether the better system fails to lead in too many of the draws."""
        draws = self.draws[measure]
        in_doubt = np.zeros(len(better), np.bool_)
        if draws.shape[1] > 1:
            for pair in np.flatnonzero(self.is_thin[better] | self.is_thin[worse]):
                reversals = draws[better[pair]] <= draws[worse[pair]]
                in_doubt[pair] = reversals.mean() > _MOST_REVERSALS
        return in_doubt


def _judged_shares(results: Results) -> Floats:
    return results.totals[:, results.measures.index(JUDGED_SHARE)]


def _is_thin(judged: Floats, qrels: Qrels) -> Bools:
    """Qrels that list only relevant documents mean the others to count as not relevant."""
    is_relevant = qrels.labels > 0
    if is_relevant.all() or not is_relevant.any():
        return np.zeros(len(judged), np.bool_)
    return judged < _WELL_JUDGED


def _judges_the_pool(pool: PartialPool) -> bool:
    """Whether the qrels tell how often a document that the systems rank highly is relevant.

    Some qrels list the relevant documents, and beside them a few others that were picked at random.
    Nearly all of their documents in the pool are relevant, and most of the others are outside it.
    """
    in_pool = pool.labels[pool.judged & pool.pooled]
    if not len(in_pool):
        return False
    nearly_all_relevant = (in_pool > 0).mean() > _NEARLY_ALL
    others_are_outside = pool.pooled[pool.labels <= 0].mean() < 0.5
    return not (nearly_all_relevant and others_are_outside)


def _mean_of_draws(collections: Sequence[Floats]) -> Floats:
    """Collections have different numbers of draws, so the shorter ones are repeated."""
    most = max(draws.shape[1] for draws in collections)
    repeated = [draws[:, np.arange(most) % draws.shape[1]] for draws in collections]
    return np.mean(repeated, axis=0)
