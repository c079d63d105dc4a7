"""Several retrievers or scorers as one `features` column."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyterrier as pt

from orf_ir.arrays import Floats, Texts, take
from orf_ir.fusion.driver import over_pools
from orf_ir.fusion.output import fused_columns
from orf_ir.fusion.pool import Pool
from orf_ir.fusion.registry import DEFAULT_METHOD
from orf_ir.transformers.branches import Branches, Join, as_runs, with_carried
from orf_ir.transformers.results import RANKING_COLUMNS
from orf_ir.trec.rows import frame_ids


class Features(Branches):
    """Gives each document the score of each transformer, or `missing` where that one does not return it.

    As a first stage it returns every document that any transformer finds, in the default fusion's order.
    After one, it keeps the input's rows, scores and ranks. Distances are negated, so higher is always better.
    """

    def __init__(self, *transformers: pt.Transformer, missing: float = np.nan) -> None:
        super().__init__(transformers)
        self.missing = missing

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        pt.validate.columns(inp, includes=["qid"], context=self)
        if not len(inp):
            return pd.DataFrame(columns=self.transform_outputs(list(inp.columns)))
        results = self._run_branches(inp)
        runs = as_runs(inp, results, [f"feature {place}" for place in range(len(results))])
        if "docno" in inp.columns:
            frame = inp.reset_index(drop=True)
        else:
            frame = with_carried(fused_columns(runs, DEFAULT_METHOD, None), inp, results)
        matrix = np.full((len(frame), len(results)), float(self.missing))
        if batches := list(over_pools(runs, self._scores, "collecting")):
            qids, docnos, scores = zip(*batches, strict=True)
            join = Join(frame_ids(frame, "qid"), frame_ids(frame, "docno"))
            rows = join.rows_among(pa.concat_arrays(qids), pa.concat_arrays(docnos))
            matrix[rows >= 0] = np.concatenate(scores)[rows[rows >= 0]]
        return frame.assign(features=pd.Series(list(matrix), dtype=object))

    def _scores(self, pool: Pool) -> tuple[Texts, Texts, Floats]:
        scores = pool.dense(pool.scores, float(self.missing)).T
        return take(pool.qids, pool.query), pool.docnos_at(np.arange(pool.n_documents)), scores

    def transform_outputs(self, input_columns: list[str]) -> list[str]:
        carried = self._carried_columns(input_columns)
        columns = input_columns if "docno" in input_columns else ["qid", "docno", *carried, *RANKING_COLUMNS]
        return list(dict.fromkeys([*columns, "features"]))

    def __repr__(self) -> str:
        return f"Features({', '.join(map(repr, self.transformers))})"
