"""The Observational Information Quantity (OIQ) of items with any features."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from orf_ir.arrays import Floats, Ints
from orf_ir.information.copula import Adaptive
from orf_ir.information.feature_groups import (
    ByFeature,
    copula_information,
    group_information,
    information_against,
    value_of_each_group,
)
from orf_ir.information.feature_table import FeatureTable, Items, feature_table
from orf_ir.information.rankings import Rankings, ordered_sum
from orf_ir.information.units import cut_below
from orf_ir.messages import InputError
from orf_ir.parameters import choice

Estimator: TypeAlias = Literal["joint", "independent", "copula", "adaptive"]
Outcomes: TypeAlias = pd.DataFrame | NDArray[np.generic]
ESTIMATORS = get_args(Estimator)


@dataclass(frozen=True, eq=False)
class OIQ:
    """Measures items by -log2 of the share of a sample that is at least as high on every feature.

    Args:
        estimator: "joint" counts all the features together, and "independent" sums over them.
            "copula" joins them under a Gumbel copula that discounts redundant ones. "adaptive" is
            the default fusion's estimate, from 0 to 1.
        groups: lists of features. Each list is counted jointly, and then treated as one feature.
            The other features stand alone.
        weights: one for each group, and then for each feature that stands alone; or a dict by
            feature.
        threshold: a group's information counts as 0 below this many bits. Give one number, or
            several in the form of `weights`.
        lower_is_better: the features on which a lower value is the better one.
    """

    estimator: Estimator = "joint"
    groups: Sequence[Sequence[Hashable]] | None = None
    weights: Sequence[float] | ByFeature | None = None
    threshold: float | Sequence[float] | ByFeature = 0
    lower_is_better: Sequence[Hashable] = ()
    _reference: FeatureTable | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        choice(self.estimator, "the estimator", ESTIMATORS)
        has_threshold = not np.isscalar(self.threshold) or self.threshold != 0
        needs_bits = has_threshold or self.groups is not None or self._reference is not None
        if self.estimator == "adaptive" and needs_bits:
            raise InputError(
                "groups, a threshold and a reference sample need bits; use estimator='copula'"
            )

    def fit(self, reference: Items) -> "OIQ":
        """Set the sample to measure against. Without one, items are measured against each other.

        Args:
            reference: items × features.

        Returns:
            A copy that measures against that sample.
        """
        table = feature_table(reference, self.lower_is_better)
        if not len(table.values):
            raise InputError("the reference sample is empty")
        return replace(self, _reference=FeatureTable(table.names, table.values.copy()))

    def information(self, items: Items, by: ArrayLike | None = None) -> Floats:
        """Measure each item.

        Args:
            items: items × features. A feature holds numbers, dates, durations or ordered
                categories. A missing value is the worst.
            by: a label for each row, such as its query. Each label is a sample of its own.

        Returns:
            The information of each row.
        """
        table = feature_table(items, self.lower_is_better)
        if not len(table.values):
            return np.zeros(0)
        one_sample = np.array([len(table.values)])
        if self._reference is not None:
            return self._estimate(_in_order_of(self._reference, table), one_sample)
        if by is None:
            return self._estimate(table, one_sample)
        sample, _ = _number_labels(by, len(table.values))
        order = np.argsort(sample, kind="stable")
        by_sample = FeatureTable(table.names, table.values[order])
        information = np.empty(len(order))
        information[order] = self._estimate(by_sample, np.bincount(sample))
        return information

    def additive(self, pieces: Items, owners: ArrayLike) -> pd.Series:
        """Sum information over each owner's pieces, such as a text's words (Definition 3.6).

        Args:
            pieces: pieces × features.
            owners: a label for each piece.

        Returns:
            The information of each owner.
        """
        information = self.information(pieces)
        numbers, labels = _number_labels(owners, len(information))
        return pd.Series(np.bincount(numbers, information), labels)

    def union(self, first: Items, second: Items) -> Outcomes:
        """Join outcomes row by row. A missing value is the worst.

        Args:
            first: outcomes × features.
            second: as many outcomes, with the same features.

        Returns:
            The better value of each feature: a DataFrame if `first` is one, or else an array.
        """
        return self._combine(first, second, better=True)

    def intersection(self, first: Items, second: Items) -> Outcomes:
        """Intersect outcomes row by row.

        Args:
            first: outcomes × features.
            second: as many outcomes, with the same features.

        Returns:
            The worse value of each feature, in the form that `union` gives.
        """
        return self._combine(first, second, better=False)

    def _combine(self, first: Items, second: Items, *, better: bool) -> Outcomes:
        left = feature_table(first, self.lower_is_better)
        right = feature_table(second, self.lower_is_better)
        if left.names != right.names or left.values.shape != right.values.shape:
            raise InputError(
                "outcomes must have the same features, in one order, and the same number of rows"
            )
        first_is_better = (left.values >= right.values) | np.isnan(right.values)
        from_first = first_is_better if better else ~first_is_better
        if isinstance(first, pd.DataFrame):
            return first.where(from_first, pd.DataFrame(second).set_axis(first.index))
        first_values = np.asarray(first)
        return np.where(from_first.reshape(first_values.shape), first_values, np.asarray(second))

    def _estimate(self, table: FeatureTable, sizes: Ints) -> Floats:
        """Each item's information. The items come sample by sample, with these sizes."""
        groups = self._groups(table)
        weights = self._weights(groups, table)
        if self.estimator == "adaptive":
            return Adaptive(Rankings.from_values(table.values, sizes), weights).information()

        thresholds = value_of_each_group(self.threshold, groups, table, "threshold", default=0)
        if self._reference is None:
            marginals = group_information(table.values, groups, sizes)
        else:
            marginals = information_against(self._reference.values, table.values, groups)
        marginals = cut_below(marginals, thresholds[:, None])

        if self.estimator == "copula":
            return copula_information(marginals, sizes, weights, self._reference_marginals(groups))
        if len(groups) == 1:
            return marginals[0] * weights[0]
        return ordered_sum(marginals * weights[:, None])

    def _groups(self, table: FeatureTable) -> list[list[int]]:
        """The columns of each group. A feature that stands alone is a group of one."""
        columns = range(len(table.names))
        if self.groups is None and self.estimator == "joint":
            return [list(columns)]
        groups = [table.positions(group, "groups") for group in self.groups or ()]
        grouped = [column for group in groups for column in group]
        if len(set(grouped)) < len(grouped) or not all(groups):
            raise InputError("each group needs a feature, and no feature may be in two groups")
        return groups + [[column] for column in columns if column not in grouped]

    def _weights(self, groups: list[list[int]], table: FeatureTable) -> Floats:
        if self.weights is None:
            return np.ones(len(groups))
        weights = value_of_each_group(self.weights, groups, table, "weights", default=1)
        if not weights.any():
            raise InputError("the weights are all 0")
        return weights

    def _reference_marginals(self, groups: list[list[int]]) -> Floats | None:
        if self._reference is None:
            return None
        values = self._reference.values
        return group_information(values, groups, np.array([len(values)]))


def oiq(
    items: Items,
    *,
    reference: Items | None = None,
    by: ArrayLike | None = None,
    estimator: Estimator = "joint",
    groups: Sequence[Sequence[Hashable]] | None = None,
    weights: Sequence[float] | ByFeature | None = None,
    threshold: float | Sequence[float] | ByFeature = 0,
    lower_is_better: Sequence[Hashable] = (),
) -> Floats:
    """The Observational Information Quantity of each item, in one call.

    Args:
        items: items × features, as an array or a DataFrame.
        reference: the sample to measure against; by default the items themselves.
        by: a label for each row, such as its query. Each label is a sample of its own.
        estimator, groups, weights, threshold, lower_is_better: as for `OIQ`.

    Returns:
        The information of each row.
    """
    chosen = OIQ(estimator, groups, weights, threshold, lower_is_better)
    if reference is not None:
        chosen = chosen.fit(reference)
    return chosen.information(items, by)


def _in_order_of(reference: FeatureTable, table: FeatureTable) -> FeatureTable:
    """The table with its features in the reference's order."""
    if len(table.names) != len(reference.names):
        raise InputError(
            f"the features are {table.names}, but the reference's are {reference.names}"
        )
    columns = table.positions(reference.names, "the reference")
    return FeatureTable(reference.names, table.values[:, columns])


def _number_labels(labels: ArrayLike, n_rows: int) -> tuple[Ints, pd.Index]:
    """Each row's number among the distinct labels, and those labels."""
    numbers, distinct = pd.factorize(pd.Series(labels))
    if len(numbers) != n_rows or (numbers < 0).any():
        raise InputError(f"there must be a label for each of the {n_rows:,} rows")
    return numbers, distinct
