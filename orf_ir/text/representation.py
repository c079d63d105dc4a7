"""Texts as rows of information per feature, additive over their words (equation 6.1 of the thesis)."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from orf_ir.information.units import cut_below
from orf_ir.messages import InputError, count, note
from orf_ir.text.counting import with_values
from orf_ir.text.projections import Projection, check_amount, stacked
from orf_ir.text.statistics import Statistics

WORD_MODELS = ("tf.idf", "tf", "idf")


def represent(
    statistics: Statistics,
    texts: Iterable[str],
    projections: Iterable[Projection],
    words: str,
    weight: float,
    threshold: float,
) -> sparse.csr_array:
    if words not in WORD_MODELS:
        raise InputError(f"words must be one of {WORD_MODELS}, not {words!r}")
    check_amount("weight", weight)
    check_amount("threshold", threshold)
    on_labels = stacked(statistics, projections)
    counts = statistics.count(texts)
    if unknown := counts.shape[1] - len(statistics.terms):
        note(f"left out {count(unknown, 'term')} that the index lacks; index these texts too for them to count")
        counts = counts[:, : len(statistics.terms)]
    idf = statistics.idf[counts.indices]
    information = cut_below(idf, threshold) if words != "tf" else np.where(idf >= threshold, 1.0, 0.0)
    on_words = with_values(counts, weight * information * (1 if words == "idf" else counts.data))
    return on_words if on_labels is None else sparse.hstack([on_words, counts @ on_labels], format="csr")
