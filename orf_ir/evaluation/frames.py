"""Evaluation results as DataFrames."""

from typing import Any

import pandas as pd

from orf_ir.evaluation.runs import evaluate_runs


def evaluate(
    runs: Any, qrels: Any, measures: Any = None, *, per_query: bool = False, skip_bad_rows: bool = False
) -> pd.DataFrame:
    """A column for each measure (AP and nDCG@10 by default), indexed by run, or by run and qid."""
    evaluation = evaluate_runs(runs, qrels, measures, skip_bad_rows=skip_bad_rows)
    if per_query:
        return pd.DataFrame(evaluation.query_rows()).set_index(["run", "qid"])
    return pd.DataFrame(evaluation.overall_rows()).set_index("run")
