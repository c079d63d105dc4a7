"""Any method, followed by feedback from the documents' content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from orf_ir.arrays import Floats, Texts, offsets_of, positions_within
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import order_pool
from orf_ir.fusion.method import Method
from orf_ir.icm.content import Content
from orf_ir.icm.feedback import Feedback
from orf_ir.icm.standardising import REFERENCE_DEPTH


@dataclass(frozen=True)
class WithFeedback(Method):
    """A method whose best 1000 documents for each query are then reordered by feedback.

    That number does not follow the depth of the output, so a shallow ranking is a deep one's prefix.
    """

    method: Method
    content: Content
    feedback: Feedback = Feedback()

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.method.name

    @property
    def most_documents(self) -> int | None:  # type: ignore[override]
        return self.method.most_documents

    @property
    def needs_training(self) -> bool:
        return self.method.needs_training

    def for_runs(self, names: Sequence[str]) -> Method:
        return replace(self, method=self.method.for_runs(names))

    def check(self, names: Sequence[str], pool: Callable[[], Pool]) -> None:
        self.method.check(names, pool)

    def terms(self, pool: Pool) -> Floats | None:
        return self.method.terms(pool)

    def score(self, pool: Pool) -> Floats:
        order, ranked = order_pool(pool, self.method, None)
        scores = np.empty(pool.n_documents)
        for start, stop in pairwise(offsets_of(ranked.sizes).tolist()):
            rows = slice(start, stop)
            scores[order[rows]] = self.rescore(ranked.scores[rows], ranked.docnos[rows])
        return scores

    def rescore(self, scores: Floats, docnos: Texts) -> Floats:
        """One query's new scores. Documents past the best 1000 stay below those, in their order."""
        if not len(scores):
            return scores
        top = slice(REFERENCE_DEPTH)
        rescored = self.content.rescore(self.feedback, scores[top], docnos[top])
        steps_down = np.arange(1, len(scores) - len(rescored) + 1) / REFERENCE_DEPTH
        return np.append(rescored, rescored.min() - steps_down)

    def tie_break(self, pool: Pool) -> Floats:
        """Documents that tie after feedback keep the order that they had before it."""
        order, _ = order_pool(pool, self.method, None)
        places = np.empty(pool.n_documents)
        places[order] = -positions_within(pool.sizes)
        return places

    def __repr__(self) -> str:
        return f"{self.method!r} + feedback"
