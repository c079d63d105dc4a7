"""A cross-encoder on a budget, beside the usual "RRF, then rerank 100".

It prints the tables of docs/results/reranking.md, for the hybrid pairs that have stored scores.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyterrier as pt

import orf_ir
from orf_ir.arrays import Floats
from orf_ir.messages import progress
from scripts.common.hybrids import Hybrid, change_against_rrf, collection_means, pairs, summary
from scripts.common.reporting import percent, print_rows

WEIGHTS = (0.2, 0.3, 0.4, 0.5, 0.7, 1)
BUDGET = 20
RRF = "RRF"
EQUAL = "equal weights and feedback"
WEIGHTED = "weights and feedback"


class StoredReranker(pt.Transformer):
    """Looks up what the cross-encoder said about each (query, document) pair."""

    def __init__(self, scores: pd.DataFrame) -> None:
        self.scores = scores[["qid", "docno", "score"]]

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        return inp[["qid", "docno"]].merge(self.scores, on=["qid", "docno"])


def fused_with_top(ranking: pd.DataFrame, reranker: pt.Transformer) -> pd.DataFrame:
    """Fuse the top of the ranking with the reranker by the default method, and keep the rest."""
    is_top = ranking["rank"] < BUDGET
    top = orf_ir.Fusion(pt.Transformer.identity(), reranker)(ranking[is_top])
    whole = pd.concat([top, ranking[~is_top]])
    return whole.assign(score=-whole["rank"])


def first_stages(hybrid: Hybrid) -> dict[str, pd.DataFrame]:
    """The rankings that the reranker follows."""
    index, vectors = hybrid.index, hybrid.vectors
    model = orf_ir.fit(hybrid.runs, index=index, vectors=vectors)  # it sees no labels
    return {
        RRF: orf_ir.fuse(hybrid.runs, "rrf"),
        EQUAL: orf_ir.fuse(hybrid.runs, index=index, vectors=vectors),
        WEIGHTED: orf_ir.fuse(hybrid.runs, model, index=index, vectors=vectors),
    }


def systems(
    stages: dict[str, pd.DataFrame], reranker: pt.Transformer
) -> Iterator[tuple[str, int, pd.DataFrame]]:
    """Each pipeline's name, its reranker calls for each query, and its ranking."""
    for budget in (100, BUDGET):
        alone = orf_ir.BudgetReranker(reranker, budget, weight=1)
        yield "RRF, then the reranker's order", budget, alone(stages[RRF])
    front = stages[WEIGHTED]
    yield WEIGHTED, 0, front
    alone = orf_ir.BudgetReranker(reranker, BUDGET, weight=1)
    yield "… then the reranker's order", BUDGET, alone(front)
    yield "… then Fusion(identity, reranker)", BUDGET, fused_with_top(front, reranker)
    for budget in (10, BUDGET, 50, 100):
        yield "… then BudgetReranker", budget, orf_ir.BudgetReranker(reranker, budget)(front)


def measure_weights(hybrid: Hybrid, ranking: pd.DataFrame, reranker: pt.Transformer) -> Floats:
    """Weights × measures."""
    steps = [orf_ir.BudgetReranker(reranker, BUDGET, weight=weight) for weight in WEIGHTS]
    return np.array([hybrid.measure(step(ranking)) for step in steps])


def with_weight_left_out(hybrids: Sequence[Hybrid], measured: Floats) -> Floats:
    """Give each pair the weight that is best on the other collections.

    Args:
        hybrids: the pairs.
        measured: pairs × weights × measures.
    """
    baselines = np.array([hybrid.rrf for hybrid in hybrids])
    gains = collection_means(hybrids, (measured / baselines[:, None] - 1).sum(axis=2))
    gains_elsewhere = gains.sum(axis=0) - gains
    _, collection = np.unique([hybrid.collection for hybrid in hybrids], return_inverse=True)
    chosen = gains_elsewhere.argmax(axis=1)[collection]
    return measured[np.arange(len(hybrids)), chosen]


def row(name: str, calls: int, hybrids: Sequence[Hybrid], measured: Floats) -> dict[str, str]:
    is_deep_learning = [hybrid.collection in ("dl19", "dl21") for hybrid in hybrids]
    deep_learning = [hybrid for hybrid, kept in zip(hybrids, is_deep_learning, strict=True) if kept]
    changes = change_against_rrf(deep_learning, measured[is_deep_learning])
    return {
        "pipeline": name,
        "calls": str(calls),
        **summary(hybrids, measured),
        "Deep Learning: AP, nDCG@10 against RRF": ", ".join(map(percent, changes)),
    }


def weight_row(stage: str, hybrids: Sequence[Hybrid], measured: Floats) -> dict[str, str]:
    cells = {"first stage": stage}
    for place, weight in enumerate(WEIGHTS):
        changes = change_against_rrf(hybrids, measured[:, place])
        cells[f"w = {weight}"] = ", ".join(map(percent, changes))
    return cells


def main() -> None:
    hybrids = [hybrid for hybrid in pairs() if hybrid.reranker_scores is not None]
    by_system: dict[tuple[str, int], list[Floats]] = defaultdict(list)
    by_stage: dict[str, list[Floats]] = defaultdict(list)
    for hybrid in progress(hybrids, "pairs", len(hybrids)):
        reranker = StoredReranker(hybrid.reranker_scores)
        stages = first_stages(hybrid)
        for name, calls, ranking in systems(stages, reranker):
            by_system[name, calls].append(hybrid.measure(ranking))
        for stage, ranking in stages.items():
            by_stage[stage].append(measure_weights(hybrid, ranking, reranker))

    rows = [
        row(name, calls, hybrids, np.array(measured))
        for (name, calls), measured in by_system.items()
    ]
    left_out = with_weight_left_out(hybrids, np.array(by_stage[WEIGHTED]))
    rows.append(row("… then BudgetReranker, collection left out", BUDGET, hybrids, left_out))
    print_rows(rows)
    print_rows(weight_row(stage, hybrids, np.array(values)) for stage, values in by_stage.items())


if __name__ == "__main__":
    main()
