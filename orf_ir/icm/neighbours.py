"""Neighbour smoothing: a document's score moves towards those of the documents most like it.

The idea follows Diaz (2005), and Kozorovitsky and Kurland (2011).
"""

import numpy as np

from orf_ir.arrays import Floats

# Only this many of the best candidates are smoothed, since the work grows with their square.
SMOOTHING_DEPTH = 200

_NEIGHBOURS = 10
# A document's own score has this weight, so barely similar neighbours hardly move it.
_OWN_WEIGHT = 20
# A move down counts this much. Poor neighbours say little, as a topic may have only one answer.
_DOWNWARD_SHARE = 0.3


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
    is_neighbour = similarity > 0
    if len(scores) > _NEIGHBOURS:
        least_similar = np.partition(similarity, -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS]
        is_neighbour &= similarity >= least_similar[:, None]
    pairs = np.flatnonzero(is_neighbour)
    document, neighbour = np.divmod(pairs, len(scores))
    weights = similarity.ravel()[pairs].astype(np.float64) ** 2
    pulls = np.bincount(document, weights * (scores[neighbour] - scores[document]), len(scores))
    total_weights = np.bincount(document, weights, len(scores)) + _OWN_WEIGHT
    moves = pulls / total_weights
    return np.where(moves < 0, _DOWNWARD_SHARE * moves, moves)
