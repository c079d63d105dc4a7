"""Any method, followed by feedback from the documents' content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from orf_ir.arrays import Floats, Texts, offsets_of, positions_within
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import order_pool
from orf_ir.fusion.method import Method
from orf_ir.icm.content import Content, Found
from orf_ir.icm.feedback import Feedback, Parts, Rescored
from orf_ir.icm.standardising import REFERENCE_DEPTH


@dataclass(frozen=True)
class WithFeedback(Method):
    """A method whose best 1000 documents for each query are then reordered by feedback.

    That number is the same at any depth of output, so a shallow ranking is a deep one's prefix.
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
            if start < stop:
                rescored, _ = self.rescore(ranked.scores[start:stop], ranked.docnos[start:stop])
                scores[order[start:stop]] = rescored.scores
        return scores

    def rescore(self, scores: Floats, docnos: Texts) -> tuple[Rescored, Found]:
        """Feedback on one query's ranking, and the documents that it read."""
        found = self.content.read(docnos[:REFERENCE_DEPTH])
        rescored = self.feedback.apply(scores[:REFERENCE_DEPTH], found.documents)
        return _with_the_rest(rescored, len(scores)), found

    def tie_break(self, pool: Pool) -> Floats:
        """Documents that tie after feedback keep the order that they had before it."""
        order, _ = order_pool(pool, self.method, None)
        places = np.empty(pool.n_documents)
        places[order] = -positions_within(pool.sizes)
        return places

    def __repr__(self) -> str:
        return f"{self.method!r} + feedback"


def _with_the_rest(rescored: Rescored, size: int) -> Rescored:
    """Add the documents that feedback did not reach. They stay below the others, in their order."""
    n_rest = size - len(rescored.scores)
    if not n_rest:
        return rescored
    rest = Rescored.unchanged(rescored.scores.min() - np.arange(1, n_rest + 1) / REFERENCE_DEPTH)
    parts = Parts(*np.concatenate([rescored.parts, rest.parts], axis=1))
    return replace(rescored, scores=np.append(rescored.scores, rest.scores), parts=parts)
