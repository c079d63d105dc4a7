"""Weights for any features, from the learner of `oiq_learned`."""

from typing import Any

import numpy as np

from orf_ir.arrays import Floats, Ints, Texts, take
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import least_relevant, parse_measures
from orf_ir.fusion.methods.learned import examples_of, learn, learned_terms
from orf_ir.information.copula import gumbel
from orf_ir.information.rankings import Rankings
from orf_ir.io import mismatch
from orf_ir.io.qrels import Qrels
from orf_ir.learning.fitting import note_thin_evidence, standard_error
from orf_ir.messages import InputError
from orf_ir.ordering import Ranked, rank_order

# Unlike a run, a feature may be worthless, so nothing of the equal-weight default is kept.
_PRIOR = 0.0
_DEPTH = 1000


def learned_information(rankings: Rankings, table: Floats) -> Floats:
    return gumbel(rankings, learned_terms(rankings, table, _PRIOR))


def fit_features(
    values: Floats, qids: Texts, sizes: Ints, docnos: Texts, qrels: Qrels, measure: Any
) -> Floats:
    """Features × 2 weights, from documents × features, query by query.

    The learned mixture must beat the best single feature on these topics by its standard error, or that feature stands
    alone.
    """
    rankings, (parsed, *_) = Rankings.from_values(values, sizes), parse_measures(measure)
    labels, least = qrels.labels_of(qids, rankings.query, docnos), least_relevant(parsed)
    if not (labels >= least).any():
        ids = (
            f": {mismatch.describe(docnos, qrels.docnos, 'the qrels have')}"
            if np.isnan(labels).all()
            else ""
        )
        raise InputError(f"no candidate has a label of {least} or more to learn from{ids}")
    note_thin_evidence(
        np.bincount(rankings.query[labels >= least]), "The weights may fit only noise"
    )
    evaluator = Evaluator([parsed], qrels)

    def measured(table: Floats) -> Floats:
        scores = learned_information(rankings, table)
        order = rank_order(rankings.query, [scores], docnos)
        return evaluator.per_query([Ranked(qids, sizes, take(docnos, order), scores[order])])[0]

    mixture = learn([examples_of(rankings, labels, _DEPTH)], qrels.labels, least, prior=_PRIOR)
    singles = [np.stack([alone, np.zeros(len(alone))], axis=1) for alone in np.eye(rankings.n_runs)]
    outcomes = [measured(table) for table in singles]
    best = int(np.argmax([outcome.mean() for outcome in outcomes]))
    gains = measured(mixture) - outcomes[best]
    return mixture if gains.mean() > standard_error(gains) else singles[best]
