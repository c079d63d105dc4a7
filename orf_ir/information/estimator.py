"""OIQ over any features."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from orf_ir.arrays import Floats, Ints
from orf_ir.information import copula, dominance
from orf_ir.information.copula import Adaptive
from orf_ir.information.feature_table import FeatureTable, feature_table
from orf_ir.information.rankings import Rankings, ordered_sum
from orf_ir.information.units import bits, cut_below
from orf_ir.messages import InputError
from orf_ir.parameters import choice

Estimator: TypeAlias = Literal["joint", "independent", "copula", "adaptive"]
Items: TypeAlias = pd.DataFrame | ArrayLike | Mapping[Any, ArrayLike]
ESTIMATORS = get_args(Estimator)


@dataclass(frozen=True, eq=False)
class OIQ:
    """The information of items or outcomes: -log2 of the share of a sample that is at least as high on every feature.

    Args:
        estimator: "joint" counts all features together; "independent" sums over them; "copula" joins them under a
            Gumbel copula that discounts redundant ones; "adaptive" is the default fusion's estimate, from 0 to 1.
        groups: lists of features to count jointly, as if each were one feature. The others stand alone.
        weights: for each group, and then each feature that stands alone; or a dict by feature.
        threshold: a group's information counts as 0 below this many bits; one number, or as `weights`.
        lower_is_better: features to turn round.
    """

    estimator: Estimator = "joint"
    groups: Sequence[Sequence[Hashable]] | None = None
    weights: Sequence[float] | Mapping[Any, float] | None = None
    threshold: float | Sequence[float] | Mapping[Any, float] = 0
    lower_is_better: Sequence[Hashable] = ()
    _reference: FeatureTable | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        choice(self.estimator, "the estimator", ESTIMATORS)
        plain = (
            self.groups is None
            and self._reference is None
            and np.isscalar(self.threshold)
            and not self.threshold
        )
        if self.estimator == "adaptive" and not plain:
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
        return replace(self, _reference=table._replace(values=table.values.copy()))

    def information(self, items: Items, by: ArrayLike | None = None) -> Floats:
        """Measure each item.

        Args:
            items: items × features: numbers, dates, durations or ordered categories. A missing value is the worst.
            by: a label for each row, such as its query. Each label is a sample of its own.

        Returns:
            The information of each row.
        """
        table = feature_table(items, self.lower_is_better)
        if not len(table.values):
            return np.zeros(0)
        if self._reference is not None:
            if len(table.names) != len(self._reference.names):
                raise InputError(
                    f"the features are {table.names}, but the reference's are {self._reference.names}"
                )
            values = table.values[:, table.positions(self._reference.names, "the reference")]
            return self._estimate(
                FeatureTable(self._reference.names, values), np.array([len(values)])
            )
        if by is None:
            return self._estimate(table, np.array([len(table.values)]))
        sample = _label_numbers(by, len(table.values))[0]
        order = np.argsort(sample, kind="stable")
        information = np.empty(len(order))
        information[order] = self._estimate(
            table._replace(values=table.values[order]), np.bincount(sample)
        )
        return information

    def additive(self, pieces: Items, owners: ArrayLike) -> pd.Series:
        """Sum information over each owner's pieces, such as a text's words (the thesis's Definition 3.6).

        Args:
            pieces: pieces × features.
            owners: a label for each piece.

        Returns:
            The information of each owner.
        """
        information = self.information(pieces)
        numbers, labels = _label_numbers(owners, len(information))
        return pd.Series(np.bincount(numbers, information), labels)

    def union(self, first: Items, second: Items) -> Any:
        """Join outcomes row by row. A missing value is the worst.

        Args:
            first: outcomes × features.
            second: as many outcomes, with the same features.

        Returns:
            The better value of each feature, as a DataFrame if `first` is one and else as an array.
        """
        return self._combine(first, second, better=True)

    def intersection(self, first: Items, second: Items) -> Any:
        """Intersect outcomes row by row.

        Args:
            first: outcomes × features.
            second: as many outcomes, with the same features.

        Returns:
            The worse value of each feature, in the form that `union` gives.
        """
        return self._combine(first, second, better=False)

    def _combine(self, first: Any, second: Any, *, better: bool) -> Any:
        left, right = (feature_table(side, self.lower_is_better) for side in (first, second))
        if left.names != right.names or left.values.shape != right.values.shape:
            raise InputError(
                "outcomes must have the same features, in one order, and the same number of rows"
            )
        from_first = ((left.values >= right.values) | np.isnan(right.values)) == better
        if isinstance(first, pd.DataFrame):
            return first.where(from_first, pd.DataFrame(second).set_axis(first.index))
        return np.where(from_first.reshape(np.shape(first)), first, second)

    def _estimate(self, table: FeatureTable, sizes: Ints) -> Floats:
        groups = self._groups(table)
        weights = _for_groups(
            1 if self.weights is None else self.weights, groups, table, "weights", 1
        )
        if self.estimator == "adaptive":
            return Adaptive(Rankings.from_values(table.values, sizes), weights).information()
        thresholds = _for_groups(self.threshold, groups, table, "threshold", 0)[:, None]
        reference = None if self._reference is None else self._reference.values
        marginals = cut_below(
            _group_information(table.values, groups, sizes, reference), thresholds
        )
        if self.estimator != "copula":
            return (
                ordered_sum(marginals * weights[:, None])
                if len(groups) > 1
                else marginals[0] * weights[0]
            )
        signals = Rankings.from_values(marginals.T, sizes)
        sample = signals
        if reference is not None:
            sample = Rankings.from_values(
                _group_information(reference, groups, np.array([len(reference)]), None).T
            )
        likeness = copula.Pairs(sample).likeness(sample.scores)
        unique = copula.uniqueness(
            likeness, copula.first_of_kind(likeness, (sample.depths > 0) & (weights > 0)[:, None])
        )
        priors = np.maximum(((likeness == 1) * weights[:, None]).max(axis=1), weights[:, None])
        return copula.gumbel(signals, signals.spread(unique * priors) * signals.scores**2)

    def _groups(self, table: FeatureTable) -> list[list[int]]:
        everything = range(len(table.names))
        if self.groups is None and self.estimator == "joint":
            return [list(everything)]
        groups = [table.positions(group, "groups") for group in self.groups or ()]
        grouped = [position for group in groups for position in group]
        if len(set(grouped)) < len(grouped) or not all(groups):
            raise InputError("each group needs a feature, and no feature may be in two groups")
        return groups + [[position] for position in everything if position not in grouped]


def oiq(
    items: Items,
    *,
    reference: Items | None = None,
    by: ArrayLike | None = None,
    estimator: Estimator = "joint",
    groups: Sequence[Sequence[Hashable]] | None = None,
    weights: Sequence[float] | Mapping[Any, float] | None = None,
    threshold: float | Sequence[float] | Mapping[Any, float] = 0,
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
    return (chosen if reference is None else chosen.fit(reference)).information(items, by)


def _group_information(
    values: Floats, groups: list[list[int]], sizes: Ints, reference: Floats | None
) -> Floats:
    """Groups × items, in bits."""
    rows = []
    for group in groups:
        if reference is None:
            signals = Rankings.from_values(values[:, group], sizes)
            rows.append(bits(dominance.count_above(signals), np.repeat(sizes, sizes)))
            continue
        both = Rankings.from_values(np.concatenate([reference[:, group], values[:, group]]))
        above = dominance.count_above(both, np.arange(both.n_documents) < len(reference))[
            len(reference) :
        ]
        # An outcome that nothing in the reference reaches is one of N + 1: itself.
        rows.append(bits(np.maximum(above, 1), len(reference) + (above == 0)))
    return np.array(rows)


def _for_groups(
    given: Any, groups: list[list[int]], table: FeatureTable, what: str, default: float
) -> Floats:
    if isinstance(given, Mapping):
        by_position = dict(zip(table.positions(list(given), what), given.values(), strict=True))
        given = [{by_position.get(place, default) for place in group} for group in groups]
        if any(len(values) > 1 for values in given):
            raise InputError(f"features that are counted jointly cannot differ in their {what}")
        given = [values.pop() for values in given]
    values = (
        np.full(len(groups), given, np.float64)
        if np.isscalar(given)
        else np.asarray(given, np.float64)
    )
    if values.shape != (len(groups),) or not np.isfinite(values).all() or (values < 0).any():
        raise InputError(
            f"{what} needs a number of 0 or more for each of the {len(groups)} groups of features"
        )
    if default and not values.any():
        raise InputError("the weights are all 0")
    return values


def _label_numbers(labels: Any, n_rows: int) -> tuple[Ints, Any]:
    numbers, distinct = pd.factorize(pd.Series(labels))
    if len(numbers) != n_rows or (numbers < 0).any():
        raise InputError(f"there must be a label for each of the {n_rows:,} rows")
    return numbers, distinct
