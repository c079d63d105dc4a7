"""Pipelines whose `fit` passes each learner's results on."""

from typing import Any

import pandas as pd
import pyterrier as pt

from orf_ir.io.filters import Filters
from orf_ir.io.qrels import Qrels


class StartsPipeline(pt.Transformer):
    def __rshift__(self, right: Any) -> pt.Transformer:
        return Pipeline(
            *(
                stage
                for side in (self, right)
                for stage in (side if isinstance(side, pt.Compose) else [side])
            )
        )


class Pipeline(StartsPipeline, pt.Compose):
    """PyTerrier's own fits an estimator and then skips it, so the next stage gets the estimator's input."""

    def fit(
        self,
        topics_or_res_tr: Any,
        qrels_tr: Any,
        topics_or_res_va: Any = None,
        qrels_va: Any = None,
    ) -> None:
        stages = list(self)
        last = max(
            (place for place, stage in enumerate(stages) if isinstance(stage, pt.Estimator)),
            default=-1,
        )
        for place, stage in enumerate(stages[: last + 1]):
            if isinstance(stage, pt.Estimator):
                stage.fit(topics_or_res_tr, qrels_tr, topics_or_res_va, qrels_va)
            if place < last:
                topics_or_res_tr = stage.transform(topics_or_res_tr)
                topics_or_res_va = (
                    None if topics_or_res_va is None else stage.transform(topics_or_res_va)
                )


def qrels_for(topics: pd.DataFrame, qrels: Any) -> Qrels:
    """PyTerrier hands a learner the qrels of every topic, those held out too."""
    return Filters(topics=topics).qrels(qrels)
