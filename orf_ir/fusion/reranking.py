"""Merging a reranker's opinion of the best few documents into a ranking.

docs/reranking.md has the equation. `BudgetReranker` and `fuse_query` both use this module.
"""

from dataclasses import dataclass

import numpy as np

from orf_ir.arrays import Floats, Ints, number_groups, starts_group
from orf_ir.messages import count, note
from orf_ir.parameters import number, whole_number

_LARGEST_SCORE = 1e38  # an infinite score would make its mean with another one NaN


@dataclass(frozen=True)
class Reranking:
    """The parameters of `BudgetReranker`, which describes them."""

    budget: int = 20
    weight: float = 0.4

    def __post_init__(self) -> None:
        object.__setattr__(self, "budget", whole_number(self.budget, "the budget"))
        object.__setattr__(self, "weight", number(self.weight, "the reranker's weight", 0, 1))

    def merge(self, incoming: Floats, reranked: Floats) -> tuple[Ints, Floats]:
        """Rerank one query.

        Args:
            incoming: the scores of all its documents, best first.
            reranked: the reranker's scores for those within the budget.

        Returns:
            The documents' positions in their new order, and their new scores in that order.
        """
        scores = np.clip(incoming, -_LARGEST_SCORE, _LARGEST_SCORE)
        top = scores[: len(reranked)]
        mixed = (1 - self.weight) * top + self.weight * _on_scale_of(top, reranked)
        mixed = np.clip(mixed, top[-1], top[0])  # rounding must not take one below the rest
        order = np.arange(len(scores))
        if self.weight > 0:
            order[: len(top)] = np.lexsort((-reranked, -mixed))
        scores[: len(top)] = mixed
        return order, scores[order]


def _on_scale_of(falling: Floats, reranked: Floats) -> Floats:
    """Give the reranker's n-th document the n-th of the `falling` scores. Ties share their mean.

    Only the reranker's order counts, so logits, probabilities and negated ranks do equally well.
    """
    order = np.argsort(-reranked, kind="stable")
    tie = number_groups(starts_group(reranked[order]))
    mean_of_tie = np.bincount(tie, falling) / np.bincount(tie)
    rescaled = np.empty(len(order))
    rescaled[order] = mean_of_tie[tie]
    return rescaled


def note_unscored(unscored: int, asked: int) -> None:
    if unscored:
        note(
            f"the reranker left out {unscored:,} of {count(asked, 'document')};"
            " they count as its worst"
        )
