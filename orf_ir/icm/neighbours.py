"""Neighbour smoothing: a document's score moves towards those of the documents most like it.

The idea follows Diaz (2005), and Kozorovitsky and Kurland (2011).
"""

from collections.abc import Callable

import numpy as np

from orf_ir.arrays import Floats, Ints
from orf_ir.compiled import kernel
from orf_ir.icm.standardising import best

# Only this many of the best candidates are smoothed, since the work grows with their square.
SMOOTHING_DEPTH = 200

# With fewer documents there is at most one pair, whose similarity has no z-score.
_FEWEST_DOCUMENTS = 3
_NEIGHBOURS = 10
# A document's own score has this weight, so barely similar neighbours hardly move it.
_OWN_WEIGHT = 20
# A move down counts this much. Poor neighbours say little, as a topic may have only one answer.
_DOWNWARD_SHARE = 0.3


def smoothing_moves(scores: Floats, similarity_of: Callable[[Ints], Floats]) -> Floats:
    """How far full smoothing moves each score. Only the best documents move.

    `similarity_of` gives the similarity of each pair of the documents at some positions.
    """
    moves = np.zeros(len(scores))
    top = best(scores, SMOOTHING_DEPTH, with_ties=False)
    if len(top) >= _FEWEST_DOCUMENTS:
        moves[top] = neighbour_moves(scores[top], similarity_of(top))
    return moves


def pair_z_scores(cosines: Floats) -> Floats:
    """Cosines as z-scores over all pairs of documents. The diagonal is 0, before and after."""
    n_pairs = cosines.size - len(cosines)
    mean = cosines.sum() / np.float32(n_pairs)
    centred = cosines - mean
    np.fill_diagonal(centred, 0)
    deviation = np.sqrt(np.einsum("ij,ij->", centred, centred) / centred.size)
    if deviation <= 1e-6 * abs(mean):
        return np.zeros_like(centred)
    centred /= deviation
    return centred


def neighbour_moves(scores: Floats, similarity: Floats) -> Floats:
    """How far each score is from a weighted mean of itself and its nearest neighbours' scores."""
    least_similar = np.zeros(len(scores), similarity.dtype)
    if len(scores) > _NEIGHBOURS:
        least_similar = np.sort(similarity, axis=1)[:, -_NEIGHBOURS].clip(min=0)
    return _moves(scores, similarity, least_similar)


@kernel
def _moves(scores: Floats, similarity: Floats, least_similar: Floats) -> Floats:
    moves = np.empty(len(scores))
    for document in range(len(scores)):
        pull = total_weight = 0.0
        for other in range(len(scores)):
            if similarity[document, other] >= least_similar[document]:
                weight = np.float64(similarity[document, other]) ** 2
                pull += weight * (scores[other] - scores[document])
                total_weight += weight
        move = pull / (total_weight + _OWN_WEIGHT)
        moves[document] = move if move >= 0 else _DOWNWARD_SHARE * move
    return moves
