"""The information of groups of features, which are counted jointly inside a group."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from orf_ir.arrays import Floats, Ints
from orf_ir.information import dominance
from orf_ir.information.copula import gumbel
from orf_ir.information.feature_table import FeatureTable
from orf_ir.information.rankings import Rankings
from orf_ir.information.run_similarity import RunSimilarity, uniqueness, without_copies
from orf_ir.information.units import bits
from orf_ir.messages import InputError

ByFeature: TypeAlias = Mapping[str, float] | Mapping[int, float] | Mapping[str | int, float]


def group_information(values: Floats, groups: list[list[int]], sizes: Ints) -> Floats:
    """Groups × items, in bits. Each item is measured against its own sample."""
    sample_sizes = np.repeat(sizes, sizes)
    rows = []
    for group in groups:
        above = dominance.count_above(Rankings.from_values(values[:, group], sizes))
        rows.append(bits(above, sample_sizes))
    return np.array(rows)


def information_against(reference: Floats, values: Floats, groups: list[list[int]]) -> Floats:
    """Groups × items, in bits. Each item is measured against the reference sample."""
    together = np.concatenate([reference, values])
    in_reference = np.arange(len(together)) < len(reference)
    rows = []
    for group in groups:
        rankings = Rankings.from_values(together[:, group])
        above = dominance.count_above(rankings, in_reference)[~in_reference]
        # An item that nothing in the reference reaches is counted as one more member of it.
        sample_sizes = np.where(above == 0, len(reference) + 1, len(reference))
        rows.append(bits(np.maximum(above, 1), sample_sizes))
    return np.array(rows)


def copula_information(
    marginals: Floats, sizes: Ints, weights: Floats, reference_marginals: Floats | None
) -> Floats:
    """Join each item's information on the groups, discounting groups that are correlated.

    The correlations are those of the reference sample, or else of each item's own sample.
    """
    rankings = Rankings.from_values(marginals.T, sizes)
    sample = rankings
    if reference_marginals is not None:
        sample = Rankings.from_values(reference_marginals.T)
    correlations = RunSimilarity(sample).correlations(sample.scores)
    present = (sample.depths > 0) & (weights > 0)[:, None]
    unique = uniqueness(correlations, without_copies(correlations, present))
    # Of several equal groups only the first is counted, and it gets the largest of their weights.
    weights_of_copies = ((correlations == 1) * weights[:, None]).max(axis=1)
    priors = np.maximum(weights_of_copies, weights[:, None])
    return gumbel(rankings, rankings.spread(unique * priors) * rankings.scores**2)


def value_of_each_group(
    given: float | Sequence[float] | ByFeature,
    groups: list[list[int]],
    table: FeatureTable,
    what: str,
    default: float,
) -> Floats:
    """An option's values, from one number, a list by group, or a dict by feature."""
    if isinstance(given, Mapping):
        given = _by_group(given, groups, table, what, default)
    values = np.asarray(given, np.float64)
    if values.ndim == 0:
        values = np.full(len(groups), values)
    if values.shape != (len(groups),) or not np.isfinite(values).all() or (values < 0).any():
        raise InputError(
            f"{what} needs a number of 0 or more for each of the {len(groups)} groups of features"
        )
    return values


def _by_group(
    given: ByFeature, groups: list[list[int]], table: FeatureTable, what: str, default: float
) -> list[float]:
    by_column = dict(zip(table.positions(list(given), what), given.values(), strict=True))
    values = []
    for group in groups:
        distinct = {by_column.get(column, default) for column in group}
        if len(distinct) > 1:
            raise InputError(f"features that are counted jointly cannot differ in their {what}")
        values.append(distinct.pop())
    return values
