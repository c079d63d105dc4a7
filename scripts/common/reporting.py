"""The tables that the scripts print for docs/results.md, and the choice of settings with a family left out."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from orf_ir.reports.report import Records


def print_rows(rows: Iterable[Mapping[str, Any]], title: str = "") -> None:
    print(
        f"### {title}\n\n" * bool(title) + Records(list(map(dict, rows))).render("markdown"),
        flush=True,
    )


def print_frame(title: str, table: pd.DataFrame) -> None:
    print_rows(table.astype(str).rename_axis(title).reset_index().to_dict("records"))


def percent(change: float) -> str:
    return f"{change:+.1%}".replace("-", "−")


def summary(changes: np.ndarray, unit: str) -> dict[str, str]:
    """From relative changes, with a row for each family or collection and a column each for AP and nDCG@10."""
    return {
        "AP": percent(changes[:, 0].mean()),
        "nDCG@10": percent(changes[:, 1].mean()),
        "worst AP": percent(changes[:, 0].min()),
        f"{unit} lost": f"{np.count_nonzero(changes[:, 0] < 0)} of {len(changes)}",
    }


def grid(**options: Iterable[Any]) -> list[dict[str, Any]]:
    return [dict(zip(options, values, strict=True)) for values in product(*options.values())]


def left_out(changes: np.ndarray) -> np.ndarray:
    """From settings × families × measures: each family under the setting with the best sum of measures on the rest."""
    totals = changes.sum(axis=2)
    return changes[
        (totals.sum(axis=1, keepdims=True) - totals).argmax(axis=0), np.arange(changes.shape[1])
    ]
