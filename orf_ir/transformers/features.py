"""Several retrievers or scorers as one `features` column."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyterrier as pt

from orf_ir.arrays import Floats
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import fuse_pools, order_pool
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import DEFAULT_METHOD
from orf_ir.io.parsing.rows import frame_ids
from orf_ir.io.runs.frames import FrameColumns, joined, ranked_columns
from orf_ir.transformers.branches import Branches, BranchesLike, Fill, checked_runs
from orf_ir.transformers.carrying import FEATURE_NAMES, rows_among, with_carried
from orf_ir.transformers.result_frames import RANKING_COLUMNS


class Features(Branches):
    """Gives each document the score of each transformer, in a `features` column.

    As a first stage, it returns every document that any transformer finds, in the order of the
    default fusion. After a first stage, it keeps the input's rows, scores and ranks.

    Args:
        transformers, fill: as for `Fusion`.
        missing: the value where a transformer does not return a document.
        names: a name for each transformer, if they are not in a dict. Named features come with a
            `feature_names` column, by which a fitted `OIQReranker` matches them.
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
        results = self.branch_results(inp)
        runs = checked_runs(inp, results)
        fused = joined(fuse_pools(runs, DEFAULT_METHOD, self._columns_of))
        # The matrix is documents × branches. The column is absent if no branch found anything.
        matrix = fused.pop("features", np.zeros((0, len(results))))
        if "docno" in inp.columns:
            return self._added_to_results(inp, fused, matrix)
        fused |= self._feature_columns(matrix)
        return with_carried(fused, inp, list(results.values()))

    def _added_to_results(
        self, inp: pd.DataFrame, fused: FrameColumns, matrix: Floats
    ) -> pd.DataFrame:
        """Give each of the input's rows the features of the same document in `fused`."""
        qids, docnos = frame_ids(inp, "qid"), frame_ids(inp, "docno")
        rows = rows_among(qids, docnos, fused["qid"], fused["docno"])
        # A document that no branch returned has the row -1, so a last row is added for it.
        all_missing = np.full(matrix.shape[1], float(self.missing))
        matrix = np.vstack([matrix, all_missing])
        if FEATURE_NAMES in inp.columns:
            inp = inp.drop(columns=FEATURE_NAMES)
        return inp.reset_index(drop=True).assign(**self._feature_columns(matrix[rows]))

    def _columns_of(self, pool: Pool, method: Method) -> FrameColumns:
        order, ranked = order_pool(pool, method, None)
        scores = pool.dense(pool.scores, float(self.missing))
        return {**ranked_columns(ranked), "features": scores.T[order]}

    def _feature_columns(self, matrix: Floats) -> dict[str, pd.Series]:
        columns = {"features": pd.Series(list(matrix), dtype=object)}
        if self.names is not None:
            names = tuple(self.run_names())
            columns[FEATURE_NAMES] = pd.Series([names] * len(matrix), dtype=object)
        return columns

    def transform_outputs(self, input_columns: list[str]) -> list[str]:
        carried = self._carried_columns(input_columns)
        if "docno" in input_columns:
            columns = [name for name in input_columns if name != FEATURE_NAMES]
        else:
            columns = ["qid", "docno", *carried, *RANKING_COLUMNS]
        columns.append("features")
        if self.names is not None:
            columns.append(FEATURE_NAMES)
        return list(dict.fromkeys(columns))

    def __repr__(self) -> str:
        return f"Features({self._shown_arguments()})"
