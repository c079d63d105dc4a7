"""The tables that the scripts print, and the choice of settings with one family left out."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import TypeVar

import numpy as np
import pandas as pd

from orf_ir.reports.report import Records

Value = TypeVar("Value")


def print_rows(rows: Iterable[Mapping[str, object]], title: str = "") -> None:
    """Print a Markdown table, whose columns are the rows' keys."""
    table = Records([dict(row) for row in rows]).render("markdown")
    if title:
        print(f"### {title}\n")
    print(table, flush=True)


def print_frame(title: str, table: pd.DataFrame) -> None:
    """Print a frame, with `title` above the column of its index."""
    print_rows(table.astype(str).rename_axis(title).reset_index().to_dict("records"))


def percent(change: float) -> str:
    return f"{change:+.1%}".replace("-", "−")


def summary(changes: np.ndarray, unit: str) -> dict[str, str]:
    """The cells of one system's row.

    Args:
        changes: relative changes, with a row for each family and columns for AP and nDCG@10.
        unit: what the rows are called, such as "families" or "collections".
    """
    ap, ndcg = changes[:, 0], changes[:, 1]
    return {
        "AP": percent(ap.mean()),
        "nDCG@10": percent(ndcg.mean()),
        "worst AP": percent(ap.min()),
        f"{unit} lost": f"{np.count_nonzero(ap < 0)} of {len(changes)}",
    }


def grid(**options: Iterable[Value]) -> list[dict[str, Value]]:
    """Every combination of the options' values."""
    return [dict(zip(options, values, strict=True)) for values in product(*options.values())]


def chosen_on_the_others(changes: np.ndarray) -> np.ndarray:
    """For each family, the setting whose measures have the highest sum on all the other families.

    Args:
        changes: settings × families × measures.
    """
    totals = changes.sum(axis=2)
    on_the_others = totals.sum(axis=1, keepdims=True) - totals
    return on_the_others.argmax(axis=0)


def left_out(changes: np.ndarray) -> np.ndarray:
    """Families × measures: each family's changes under the setting that was chosen without it."""
    families = np.arange(changes.shape[1])
    return changes[chosen_on_the_others(changes), families]
