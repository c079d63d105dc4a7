"""Any method, followed by feedback from the documents' content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from orf_ir.arrays import Floats, offsets_of, positions_within
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import order_pool
from orf_ir.fusion.method import Method
from orf_ir.icm.content import Content
from orf_ir.icm.feedback import REFERENCE_DEPTH, Feedback


@dataclass(frozen=True)
class WithFeedback(Method):
    """It reorders the method's best 1000 at any depth of output, so a shallow ranking is a deep one's prefix."""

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
        scores, starts = np.empty(pool.n_documents), offsets_of(ranked.sizes).tolist()
        for start, stop in pairwise(starts):
            cut = min(stop, start + REFERENCE_DEPTH)
            best = self.content.rescore(
                self.feedback, ranked.scores[start:cut], ranked.docnos[start:cut]
            )
            scores[order[start:stop]] = np.append(
                best, best.min() - np.arange(1, stop - cut + 1) / REFERENCE_DEPTH
            )
        return scores

    def tie_break(self, pool: Pool) -> Floats:
        places = np.empty(pool.n_documents)
        places[order_pool(pool, self.method, None)[0]] = -positions_within(pool.sizes)
        return places

    def __repr__(self) -> str:
        return f"{self.method!r} + feedback"


def with_feedback(
    method: Method, content: Content, settings: dict[str, Any] | None
) -> WithFeedback:
    return WithFeedback(method, content, Feedback(**settings or {}))
