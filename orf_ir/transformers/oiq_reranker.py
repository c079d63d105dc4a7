"""Reranking by the information of any features."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.information.estimator import OIQ
from orf_ir.messages import InputError
from orf_ir.transformers.results import HELP_URL, reranked


class OIQReranker(pt.Transformer):
    """Reranks each query's candidates by their OIQ on `columns`, or on the `features` column.

    The other options are those of `orf_ir.OIQ`. The parts of a `features` column are named 0, 1, ...
    `reference` is a frame with the same columns to measure against, instead of the query's candidates.
    """

    def __init__(
        self,
        columns: Sequence[str] | str = ("features",),
        *,
        estimator: str | None = None,
        lower_is_better: Sequence[Hashable] = (),
        weights: Sequence[float] | Mapping[Hashable, float] | None = None,
        groups: Sequence[Sequence[Hashable]] | None = None,
        threshold: float | Sequence[float] | Mapping[Hashable, float] = 0,
        reference: pd.DataFrame | None = None,
    ) -> None:
        self.columns = columns
        self.estimator = estimator
        self.lower_is_better = lower_is_better
        self.weights = weights
        self.groups = groups
        self.threshold = threshold
        self.reference = reference
        self._oiq()

    def _column_names(self) -> list[str]:
        return [self.columns] if isinstance(self.columns, str) else list(self.columns)

    def _oiq(self) -> OIQ:
        needs_bits = self.groups is not None or self.reference is not None or self.threshold != 0
        estimator = self.estimator or ("copula" if needs_bits else "adaptive")
        oiq = OIQ(estimator, self.groups, self.weights, self.threshold, self._flipped())
        return oiq if self.reference is None else oiq.fit(self._features(self.reference))

    def _flipped(self) -> list[Hashable]:
        given = [self.lower_is_better] if isinstance(self.lower_is_better, str) else self.lower_is_better
        return list(dict.fromkeys([*given, *(["rank"] if "rank" in self._column_names() else [])]))

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        pt.validate.result_frame(inp, extra_columns=self._column_names(), context=self)
        if not len(inp):
            return reranked(inp, np.zeros(0))
        oiq, features = self._oiq(), self._features(inp)
        second = OIQ("adaptive", lower_is_better=oiq.lower_is_better)
        tie_breaks = [] if oiq.estimator == "adaptive" else [lambda: second.information(features, inp["qid"])]
        return reranked(inp, oiq.information(features, inp["qid"]), *tie_breaks)

    def _features(self, frame: pd.DataFrame) -> pd.DataFrame:
        parts: dict[Hashable, Any] = {}
        for name in self._column_names():
            if name not in frame.columns:
                raise InputError(f"the reference has no column {name!r}")
            if name != "features":
                parts[name] = frame[name].array
                continue
            try:
                parts.update(enumerate(np.array(frame[name].tolist(), np.float64).reshape(len(frame), -1).T))
            except (ValueError, TypeError):
                raise InputError("each row of 'features' must be an array of numbers, all of one length") from None
        return pd.DataFrame(parts, copy=False)

    def schematic(self, *, input_columns: list[str] | None = None) -> dict[str, Any]:
        return {"label": "OIQReranker", "help_url": HELP_URL}

    def subtransformers(self) -> dict[str, pt.Transformer]:
        """None: PyTerrier would take an empty list of features for a list of transformers."""
        return {}

    def __repr__(self) -> str:
        return f"OIQReranker({self._column_names()!r}, estimator={self._oiq().estimator!r})"
