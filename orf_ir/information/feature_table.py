"""Arrays and DataFrames as a matrix of features in which higher is better and NaN is missing."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from orf_ir.arrays import Floats
from orf_ir.messages import InputError

_DATE_KINDS = {"date", "datetime", "datetime64"}


class FeatureTable(NamedTuple):
    names: list[Hashable]  # column names, or positions for an array
    values: Floats

    def positions(self, names: Sequence[Hashable] | str, what: str) -> list[int]:
        wanted = [names] if isinstance(names, str | int) else list(names)
        if unknown := [name for name in wanted if name not in self.names]:
            raise InputError(f"{what} names {unknown[0]!r}, but the features are {self.names}")
        return [self.names.index(name) for name in wanted]


def feature_table(items: Any, lower_is_better: Sequence[Hashable] = ()) -> FeatureTable:
    """A row for each item. A one-dimensional array is one feature."""
    if isinstance(items, np.ndarray) and items.dtype.kind == "f" and items.ndim == 2:
        table = FeatureTable(list(range(items.shape[1])), items.astype(np.float64, copy=False))
    else:
        try:
            frame = pd.DataFrame(items)
        except ValueError as error:
            raise InputError(f"expected a table of items × features: {error}") from None
        if not frame.columns.is_unique:
            raise InputError(f"two features have the same name: {list(frame.columns)}")
        columns = [_as_numbers(frame[name], name) for name in frame.columns]
        table = FeatureTable(
            list(frame.columns), np.array(columns).T.reshape(len(frame), len(columns))
        )
    if not table.names:
        raise InputError("there are no features")
    if flipped := table.positions(lower_is_better, "lower_is_better"):
        return table._replace(
            values=table.values * np.where(np.isin(range(len(table.names)), flipped), -1, 1)
        )
    return table


def _as_numbers(column: pd.Series, name: Hashable) -> Floats:
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        return np.where(column.isna(), np.nan, column.cat.codes)
    kind = pd.api.types.infer_dtype(column)
    if kind in _DATE_KINDS:
        # Microseconds, which a float64 holds exactly for 285 years either side of 1970.
        dates = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
        return np.where(np.isnat(dates), np.nan, dates.view(np.int64))
    if kind in ("timedelta", "timedelta64"):
        return pd.to_timedelta(column).dt.total_seconds().to_numpy(np.float64)
    if kind not in (
        "floating",
        "integer",
        "mixed-integer-float",
        "integer-na",
        "boolean",
        "decimal",
        "empty",
    ):
        if column.isna().all():
            return np.full(len(column), np.nan)
        raise InputError(
            f"the feature {name!r} holds {kind} values such as {column.dropna().iloc[0]!r}. Features must be numbers,"
            " dates or ordered categories; convert text with pandas.to_numeric or pandas.to_datetime"
        )
    return column.to_numpy(np.float64, na_value=np.nan)
