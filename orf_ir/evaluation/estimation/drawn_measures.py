"""One topic's measure for all the runs, under many draws of the labels at once.

Each formula takes `ranks`, which is documents × runs, and `worth`, which is documents × draws, and
gives runs × draws. The documents are all those that are, or may be, worth something. A rank beyond
the measure's cutoff is infinite.
"""

from collections.abc import Callable

import numpy as np
from ir_measures import Measure

from orf_ir.arrays import Floats
from orf_ir.evaluation.formulas import gains
from orf_ir.evaluation.measures import EVERY_RANK, least_relevant
from orf_ir.messages import InputError

_GRADED = ("nDCG", "DCG", "GradedRBP")


def is_estimable(measure: Measure) -> bool:
    return measure.NAME in _FORMULAS and not measure.params.get("judged_only")


def require_estimable(measure: Measure) -> None:
    if not is_estimable(measure):
        raise InputError(
            f"{measure} cannot be estimated; choose nDCG, DCG, P, R, RBP, AP, RR or Success,"
            " without judged_only"
        )


def cutoff_of(measure: Measure) -> int:
    return int(measure.params.get("cutoff", EVERY_RANK))


def worth_of(measure: Measure, labels: Floats) -> Floats:
    """What a document with each label is worth: its gain, or 1 if it is relevant."""
    if measure.NAME in _GRADED:
        return gains(measure, labels)
    return (labels >= least_relevant(measure)).astype(np.float64)


def topic_values(measure: Measure, ranks: Floats, worth: Floats) -> Floats:
    """Runs × draws."""
    if not len(ranks):
        return np.zeros((ranks.shape[1], worth.shape[1]))
    seen = np.where(ranks <= cutoff_of(measure), ranks.astype(np.float64), np.inf)
    return _FORMULAS[measure.NAME](measure, seen, worth)


def _dcg(measure: Measure, ranks: Floats, worth: Floats) -> Floats:
    return (1 / np.log2(ranks + 1)).T @ worth


def _ndcg(measure: Measure, ranks: Floats, worth: Floats) -> Floats:
    best_first = np.sort(worth, axis=0)[::-1][: cutoff_of(measure)]
    ideal_ranks = np.arange(1.0, len(best_first) + 1)[:, np.newaxis]
    return _ratio(_dcg(measure, ranks, worth), _dcg(measure, ideal_ranks, best_first))


def _hits(ranks: Floats, worth: Floats) -> Floats:
    return np.isfinite(ranks).T @ worth


def _precision(measure: Measure, ranks: Floats, worth: Floats) -> Floats:
    return _hits(ranks, worth) / cutoff_of(measure)


def _recall(measure: Measure, ranks: Floats, worth: Floats) -> Floats:
    return _ratio(_hits(ranks, worth), worth.sum(axis=0))


def _success(measure: Measure, ranks: Floats, worth: Floats) -> Floats:
    return np.minimum(_hits(ranks, worth), 1)


def _rbp(measure: Measure, ranks: Floats, worth: Floats) -> Floats:
    persistence = measure["p"]
    return ((1 - persistence) * persistence ** (ranks - 1)).T @ worth


def _average_precision(measure: Measure, ranks: Floats, worth: Floats) -> Floats:
    sums = []
    for own_ranks in ranks.T:
        order = np.argsort(own_ranks)[: np.isfinite(own_ranks).sum()]
        relevant = worth[order]
        found_so_far = np.cumsum(relevant, axis=0)
        sums.append((1 / own_ranks[order]) @ (relevant * found_so_far))
    return _ratio(np.array(sums), worth.sum(axis=0))


def _reciprocal_rank(measure: Measure, ranks: Floats, worth: Floats) -> Floats:
    return np.array([(worth / own_ranks[:, np.newaxis]).max(axis=0) for own_ranks in ranks.T])


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    """As in trec_eval, a topic with nothing relevant scores 0."""
    return numerator / np.where(denominator > 0, denominator, 1)


_FORMULAS: dict[str, Callable[[Measure, Floats, Floats], Floats]] = {
    "nDCG": _ndcg,
    "DCG": _dcg,
    "P": _precision,
    "R": _recall,
    "Success": _success,
    "RBP": _rbp,
    "GradedRBP": _rbp,
    "AP": _average_precision,
    "RR": _reciprocal_rank,
}
