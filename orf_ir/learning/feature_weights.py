"""Weights for any features, from the learner of `oiq_learned`."""

import numpy as np

from orf_ir.arrays import Floats, Ints, Texts, take
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import additive, least_relevant
from orf_ir.fusion.methods.learned import examples_of, learn, learned_terms
from orf_ir.information.copula import gumbel
from orf_ir.information.rankings import Rankings
from orf_ir.io import mismatch
from orf_ir.io.qrels import Qrels
from orf_ir.learning.fitting import TUNING_DEPTH, note_thin_evidence, single_measure
from orf_ir.learning.search import standard_error
from orf_ir.messages import InputError
from orf_ir.ordering import Ranked, rank_order
from orf_ir.type_aliases import MeasureLike

# Unlike a run, a feature may be worthless, so nothing of the equal-weight default is kept.
_KEPT_DEFAULT = 0.0


def learned_information(rankings: Rankings, table: Floats) -> Floats:
    """Each document's score under a table from `fit_features`."""
    return gumbel(rankings, learned_terms(rankings, table, _KEPT_DEFAULT))


def fit_features(
    values: Floats, qids: Texts, sizes: Ints, docnos: Texts, qrels: Qrels, measure: MeasureLike
) -> Floats:
    """Learn a fixed and an adaptive weight for each feature.

    The best single feature stands alone, unless the learned mixture beats it on these topics by
    more than the standard error of the gain.

    Args:
        values: documents × features, query by query.
        qids: the queries.
        sizes: the number of documents of each query.
        docnos: the documents.
        qrels: the judgements.
        measure: what to compare by. Labels count as relevant from its `rel`.
    """
    aim = single_measure(measure)
    min_label = least_relevant(aim)
    rankings = Rankings.from_values(values, sizes)
    labels = qrels.labels_of(qids, rankings.query, docnos)
    relevant = labels >= min_label
    if not relevant.any():
        message = f"no candidate has a label of {min_label} or more to learn from"
        if np.isnan(labels).all():
            message += f": {mismatch.describe(docnos, qrels.docnos, 'the qrels have')}"
        raise InputError(message)
    note_thin_evidence(np.bincount(rankings.query[relevant]), "The weights may fit only noise")
    evaluator = Evaluator([aim], qrels)

    def measured(table: Floats) -> Floats:
        scores = learned_information(rankings, table)
        order = rank_order(rankings.query, [scores], docnos)
        ranked = Ranked(qids, sizes, take(docnos, order), scores[order])
        return additive(aim, evaluator.per_query([ranked])[0])

    singles = [_only_feature(feature, rankings.n_runs) for feature in range(rankings.n_runs)]
    values_of_singles = [measured(table) for table in singles]
    best = int(np.argmax(np.mean(values_of_singles, axis=1)))

    examples = examples_of(rankings, labels, TUNING_DEPTH)
    mixture = learn([examples], qrels.labels, min_label, kept_default=_KEPT_DEFAULT)
    gains = measured(mixture) - values_of_singles[best]
    return mixture if gains.mean() > standard_error(gains) else singles[best]


def _only_feature(feature: int, n_features: int) -> Floats:
    table = np.zeros((n_features, 2))
    table[feature, 0] = 1
    return table
