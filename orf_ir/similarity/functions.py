"""The similarity measures.

Each takes `Quantities` and returns one value for each pair. A ratio of 0 to 0 counts as 0.
"""

import numpy as np
from numpy.typing import ArrayLike

from orf_ir.arrays import Floats
from orf_ir.messages import InputError
from orf_ir.parameters import whole_number
from orf_ir.similarity.quantities import Quantities


def check_icm_weights(alpha1: float, alpha2: float, beta: float) -> None:
    """Refuse weights under which ICM is no measure of similarity."""
    lowest = max(alpha1, alpha2)
    highest = alpha1 + alpha2 + 1e-12  # The margin allows for rounding in the sum.
    if not (lowest <= beta <= highest and np.isfinite(highest)):
        raise InputError(
            "ICM needs max(alpha1, alpha2) <= beta <= alpha1 + alpha2,"
            f" not {alpha1=}, {alpha2=}, {beta=}: outside that range it rewards what the two do"
            " not share, or punishes what they do"
        )


def icm(pairs: Quantities, alpha1: float = 1, alpha2: float = 1, beta: float = 1.5) -> Floats:
    """The Information Contrast Model, α1·I(X) + α2·I(Y) - β·I(X∪Y).

    With α1 > α2, the measure is higher when X is the more specific of the two.

    Args:
        pairs: the information of X, of Y and of their union.
        alpha1, alpha2, beta: weights with max(alpha1, alpha2) ≤ beta ≤ alpha1 + alpha2.

    Returns:
        One value for each pair.
    """
    check_icm_weights(alpha1, alpha2, beta)
    return beta * pairs.shared - (beta - alpha1) * pairs.x - (beta - alpha2) * pairs.y


def pmi(pairs: Quantities) -> Floats:
    """Pointwise mutual information, in bits.

    Args:
        pairs: the information of X, of Y and of their union.

    Returns:
        One value for each pair.
    """
    return pairs.shared


def conditional(pairs: Quantities) -> Floats:
    """P(X | Y). For P(Y | X), pass `pairs.swapped()`.

    Args:
        pairs: the information of X, of Y and of their union.

    Returns:
        One value for each pair.
    """
    return np.exp2(pairs.shared - pairs.x)


def lin(pairs: Quantities) -> Floats:
    """Lin's measure, 2·I(X∩Y) / (I(X) + I(Y)).

    Args:
        pairs: the information of X, of Y and of their union.

    Returns:
        One value for each pair.
    """
    return _ratio(2 * pairs.shared, pairs.x + pairs.y)


def jaccard(pairs: Quantities) -> Floats:
    """I(X∩Y) / I(X∪Y).

    Args:
        pairs: the information of X, of Y and of their union.

    Returns:
        One value for each pair.
    """
    return _ratio(pairs.shared, pairs.union)


def cosine(pairs: Quantities) -> Floats:
    """I(X∩Y) / √(I(X)·I(Y)): the usual cosine for vectors, Ochiai's coefficient for features.

    Args:
        pairs: the information of X, of Y and of their union.

    Returns:
        One value for each pair.
    """
    return _ratio(pairs.shared, np.sqrt(pairs.x * pairs.y))


def tversky_linear(
    pairs: Quantities, common: float = 1, only_x: float = 0.5, only_y: float = 0.5
) -> Floats:
    """Tversky's linear contrast: the information in X∩Y, less that in X alone and in Y alone.

    Args:
        pairs: the information of X, of Y and of their union.
        common, only_x, only_y: the weights of those three parts.

    Returns:
        One value for each pair.
    """
    return common * pairs.shared - _differences(pairs, only_x, only_y)


def tversky_ratio(pairs: Quantities, only_x: float = 0.5, only_y: float = 0.5) -> Floats:
    """Tversky's ratio contrast. Weights of 1 give Jaccard's measure, and of 0.5 give Lin's.

    Args:
        pairs: the information of X, of Y and of their union.
        only_x, only_y: the weights of what X alone holds, and Y alone.

    Returns:
        One value for each pair.
    """
    return _ratio(pairs.shared, pairs.shared + _differences(pairs, only_x, only_y))


def _differences(pairs: Quantities, only_x: float, only_y: float) -> Floats:
    if not (0 <= only_x < np.inf and 0 <= only_y < np.inf):
        raise InputError(f"Tversky's weights must be 0 or more, not {only_x=}, {only_y=}")
    return only_x * (pairs.x - pairs.shared) + only_y * (pairs.y - pairs.shared)


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    zeros = np.zeros(np.broadcast(numerator, denominator).shape)
    return np.divide(numerator, denominator, out=zeros, where=denominator != 0)


def precision_at(similarities: ArrayLike, related: ArrayLike, k: int) -> float:
    """The share of related pairs among the `k` most similar.

    If pairs tie at the cut, the result is the mean over all the orders of the tie.

    Args:
        similarities: one for each pair.
        related: true or false for each pair.
        k: how many of the most similar pairs to look at.

    Returns:
        A share from 0 to 1.
    """
    values = np.asarray(similarities, np.float64)
    is_related = np.asarray(related, np.bool_)
    if values.ndim != 1 or values.shape != is_related.shape or np.isnan(values).any():
        raise InputError(
            "precision needs one similarity, not NaN, and one true or false label for each pair"
        )
    k = whole_number(k, "k", 1, len(values))
    cut = np.partition(values, -k)[-k]
    above_cut = is_related[values > cut]
    at_cut = is_related[values == cut]
    places_left = k - len(above_cut)
    return float(above_cut.sum() + places_left * at_cut.mean()) / k
