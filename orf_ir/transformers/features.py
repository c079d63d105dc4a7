"""Several retrievers or scorers as one `features` column."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import order_pool
from orf_ir.fusion.methods.observational import OIQCopula
from orf_ir.io.parsing.rows import frame_ids
from orf_ir.io.runs.frames import joined, ranked_columns
from orf_ir.transformers.branches import Branches, BranchesLike, Fill
from orf_ir.transformers.carrying import rows_among, with_carried
from orf_ir.transformers.result_frames import RANKING_COLUMNS


class Features(Branches):
    """Gives each document the score of each transformer, in a `features` column.

    As a first stage it returns every document that any transformer finds, in the default fusion's order. After one, it
    keeps the input's rows, scores and ranks.

    Args:
        transformers, names, fill: as for `Fusion`.
        missing: the value where a transformer does not return a document.
    """

    def __init__(
        self,
        *transformers: BranchesLike,
        missing: float = np.nan,
        names: Sequence[str] | None = None,
        fill: Fill | None = None,
    ) -> None:
        super().__init__(transformers, names, fill)
        self.missing = missing

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Collect the scores.

        Args:
            inp: queries, or the results of an earlier stage.

        Returns:
            Results with a `features` column.
        """
        pt.validate.columns(inp, includes=["qid"], context=self)
        if not len(inp):
            return pd.DataFrame(columns=self.transform_outputs(list(inp.columns)))
        results = self._run_branches(inp)
        fused = joined(self._over_pools(results, self._scored))
        matrix = fused.pop("features", np.zeros((0, len(results))))
        if "docno" not in inp.columns:
            return with_carried(
                fused | {"features": pd.Series(list(matrix), dtype=object)}, inp, results
            )
        rows = rows_among(
            frame_ids(inp, "qid"), frame_ids(inp, "docno"), fused["qid"], fused["docno"]
        )
        matrix = np.append(matrix, np.full((1, len(results)), float(self.missing)), axis=0)[rows]
        return inp.reset_index(drop=True).assign(features=pd.Series(list(matrix), dtype=object))

    def _scored(self, pool: Pool) -> dict[str, Any]:
        order, ranked = order_pool(pool, OIQCopula(), None)
        return ranked_columns(ranked) | {
            "features": pool.dense(pool.scores, float(self.missing)).T[order]
        }

    def transform_outputs(self, input_columns: list[str]) -> list[str]:
        carried = self._carried_columns(input_columns)
        columns = (
            input_columns
            if "docno" in input_columns
            else ["qid", "docno", *carried, *RANKING_COLUMNS]
        )
        return list(dict.fromkeys([*columns, "features"]))

    def __repr__(self) -> str:
        return f"Features({', '.join(self._shown())})"
