"""Arrays and DataFrames as a matrix of features in which higher is better and NaN is missing."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from orf_ir.arrays import Floats
from orf_ir.messages import InputError

Items: TypeAlias = pd.DataFrame | ArrayLike | Mapping[str, ArrayLike]

# What `pandas.api.types.infer_dtype` calls each kind of column.
_DATES = {"date", "datetime", "datetime64"}
_DURATIONS = {"timedelta", "timedelta64"}
_NUMBERS = {
    "floating",
    "integer",
    "mixed-integer-float",
    "integer-na",
    "boolean",
    "decimal",
    "empty",
}


class FeatureTable(NamedTuple):
    """Items × features. The features of an array are named 0, 1 and so on."""

    names: list[Hashable]
    values: Floats

    def positions(self, names: Sequence[Hashable] | str, what: str) -> list[int]:
        """The columns of some features. `what` says who named them, for the error message."""
        wanted = [names] if isinstance(names, str | int) else list(names)
        for name in wanted:
            if name not in self.names:
                raise InputError(f"{what} names {name!r}, but the features are {self.names}")
        return [self.names.index(name) for name in wanted]


def feature_table(items: Items, lower_is_better: Sequence[Hashable] = ()) -> FeatureTable:
    """A row for each item. A one-dimensional array is one feature."""
    if isinstance(items, np.ndarray) and items.dtype.kind == "f" and items.ndim == 2:
        table = FeatureTable(list(range(items.shape[1])), items.astype(np.float64, copy=False))
    else:
        table = _through_frame(items)
    if not table.names:
        raise InputError("there are no features")
    reversed_features = table.positions(lower_is_better, "lower_is_better")
    if not reversed_features:
        return table
    signs = np.ones(len(table.names))
    signs[reversed_features] = -1
    return FeatureTable(table.names, table.values * signs)


def _through_frame(items: Items) -> FeatureTable:
    try:
        frame = pd.DataFrame(items)
    except ValueError as error:
        raise InputError(f"expected a table of items × features: {error}") from None
    if not frame.columns.is_unique:
        raise InputError(f"two features have the same name: {list(frame.columns)}")
    columns = [_as_numbers(frame[name], name) for name in frame.columns]
    return FeatureTable(list(frame.columns), np.array(columns).T.reshape(frame.shape))


def _as_numbers(column: pd.Series, name: Hashable) -> Floats:
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        return np.where(column.isna(), np.nan, column.cat.codes)
    kind = pd.api.types.infer_dtype(column)
    if kind in _NUMBERS:
        return column.to_numpy(np.float64, na_value=np.nan)
    if kind in _DATES:
        # A float64 holds microseconds exactly for 285 years on either side of 1970.
        dates = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
        return np.where(np.isnat(dates), np.nan, dates.view(np.int64))
    if kind in _DURATIONS:
        return pd.to_timedelta(column).dt.total_seconds().to_numpy(np.float64)
    if column.isna().all():
        return np.full(len(column), np.nan)
    raise InputError(
        f"the feature {name!r} holds {kind} values such as {column.dropna().iloc[0]!r}."
        " Features must be numbers, dates or ordered categories; convert text with"
        " pandas.to_numeric or pandas.to_datetime"
    )
