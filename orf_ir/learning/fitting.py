"""Fitting a method to judged queries: its table if it learns one, then each parameter that was left open."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Generic

import numpy as np

from orf_ir.arrays import Floats
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import least_relevant, parse_measures
from orf_ir.fusion.driver import over_pools, rank_pool
from orf_ir.fusion.method import M, Method
from orf_ir.fusion.registry import as_method
from orf_ir.fusion.training import JudgedPool, Tabled, Training
from orf_ir.io import mismatch
from orf_ir.io.qrels import Qrels
from orf_ir.io.runs.store import RunSet
from orf_ir.learning.model import Model, top_scores
from orf_ir.messages import InputError, count, note, progress
from orf_ir.ordering import Ranked
from orf_ir.threads import in_threads

if TYPE_CHECKING:
    from orf_ir.icm.content import Content

DEFAULT_LEARNER = "oiq_learned"
_DEPTH = 1000
_FEW_RUNS = 5
_ENOUGH_TOPICS, _ENOUGH_RELEVANT = 5, 20
_FEEDBACK_GRIDS: dict[str, Any] = {
    "feedback_weight": (0, 0.2, 0.6),
    "smoothing": (0, 0.35, 1),
    "vector_share": (0.15, 0.75),
}


def judged_pools(runs: RunSet, qrels: Qrels) -> list[JudgedPool]:
    return list(over_pools(runs, lambda pool: JudgedPool.of(pool, qrels), "pooling"))


def _rankings(method: Method, pools: Sequence[JudgedPool], depth: int | None) -> Iterator[Ranked]:
    return in_threads(
        lambda judged: rank_pool(judged.pool, method, depth), pools, parallel=len(pools) > 1
    )


def measure_method(
    method: Method, pools: Sequence[JudgedPool], evaluator: Evaluator, depth: int | None
) -> Floats:
    return evaluator.per_query(_rankings(method, pools, evaluator.needed(depth)))


def standard_error(gains: Floats) -> float:
    return float(gains.std() / len(gains) ** 0.5)


def note_thin_evidence(found: Sequence[int] | Any, what: str) -> None:
    """`found` is the number of relevant documents that each training query has among the candidates."""
    topics, relevant = int(np.count_nonzero(found)), int(np.sum(found))
    if topics < _ENOUGH_TOPICS or relevant < _ENOUGH_RELEVANT:
        note(
            f"too little to learn from: {count(relevant, 'relevant document')} in {count(topics, 'topic')}. {what};"
            " judge about 30 documents for each of 10 topics or more"
        )


@dataclass(frozen=True)
class Learner:
    method: Method
    measure: Any
    content: "Content | None" = None
    tunes_feedback: bool = True

    @classmethod
    def of(cls, method: str | Method, measure: Any, content: "Content | None" = None) -> "Learner":
        """A fitted model is fitted afresh, with the values that it was given."""
        parsed, (first, *others) = as_method(method), parse_measures(measure)
        if others:
            raise InputError(f"fitting takes one measure, and {measure!r} names {len(others) + 1}")
        return cls(
            parsed.method.unfitted() if isinstance(parsed, Model) else parsed, first, content
        )

    @property
    def open_parameters(self) -> list[str]:
        return [name for name in self.method.tunable() if name not in self.method.given]

    def model(self, pools: Sequence[JudgedPool], names: Sequence[str]) -> Model:
        method = self.fit(pools, names)
        if not (self.method.needs_training or self.open_parameters or self.content):
            note(f"{self.method!r} has nothing to train or tune")
        else:
            outlook = (
                "stays close to the default"
                if self.method.name == DEFAULT_LEARNER
                else "may fit only noise"
            )
            note_thin_evidence(
                Training(pools, least_relevant(self.measure)).found(), f"The model {outlook}"
            )
        tops = np.concatenate([top_scores(judged.pool) for judged in pools], axis=1)
        ranges = [
            (float(own.min()), float(own.max())) for row in tops if len(own := row[~np.isnan(row)])
        ]
        scales = tuple(ranges) if len(ranges) == len(names) else ()
        if self.content is None:
            return Model(method, tuple(names), None, scales)
        return Model(method.method, tuple(names), asdict(method.feedback), scales)  # type: ignore[attr-defined]

    def fit(self, pools: Sequence[JudgedPool], names: Sequence[str]) -> Method:
        """The method, bound to the runs `names`, having seen the labels of these pools and no others."""
        training = Training(pools, least_relevant(self.measure))
        if not training.found().any():
            raise _nothing_to_learn(training)
        search = _Search(_trained(self.method.for_runs(names), training), training, self.measure)
        for name in self.open_parameters:
            options = _weight_options(search) if name == "weights" else self.method.tunable()[name]
            for value in progress(options, f"tuning {name}"):
                search.consider(_trained(search.best.changed(**{name: value}), training))
        return (
            search.best
            if self.content is None
            else self._with_feedback(search.best, training, self.content)
        )

    def _with_feedback(self, method: Method, training: Training, content: "Content") -> Method:
        from orf_ir.fusion.with_feedback import WithFeedback

        search = _Search(WithFeedback(method, content), training, self.measure, cautious=True)
        both = content.statistics is not None and content.vectors is not None
        for name, grid in _FEEDBACK_GRIDS.items() if self.tunes_feedback else ():
            for value in progress(grid if both or name != "vector_share" else (), f"tuning {name}"):
                search.consider(
                    replace(search.best, feedback=replace(search.best.feedback, **{name: value}))
                )
        return search.best


def _nothing_to_learn(training: Training) -> InputError:
    message = f"no run lists a document with a label of {training.min_label} or more to learn from"
    if training.pools and all(np.isnan(judged.labels).all() for judged in training.pools):
        first = training.pools[0]
        message += (
            f": {mismatch.describe(first.pool.row_docnos, first.qrels.docnos, 'the qrels have')}"
        )
    return InputError(message)


def _trained(method: Method, training: Training) -> Method:
    return (
        method.changed(table=method.fit_table(training)) if isinstance(method, Tabled) else method
    )


class _Search(Generic[M]):
    """Keeps the best method so far. A change must improve the measure; if `cautious`, by its standard error."""

    def __init__(
        self, method: M, training: Training, measure: Any, *, cautious: bool = False
    ) -> None:
        self.best, self.training, self._measure, self._cautious = (
            method,
            training,
            measure,
            cautious,
        )
        self._tried = {method}
        self._values: Floats | None = None
        self._evaluators: list[Evaluator] = []

    def _measured(self, method: Method) -> Floats:
        pools = self.training.pools
        self._evaluators = self._evaluators or [
            Evaluator([self._measure], judged.qrels) for judged in pools
        ]
        rankings = _rankings(method, pools, self._evaluators[0].needed(_DEPTH))
        return np.concatenate(
            [
                own.per_query([ranked])[0]
                for ranked, own in zip(rankings, self._evaluators, strict=True)
            ]
        )

    def consider(self, candidate: M) -> None:
        if candidate in self._tried:
            return
        self._tried.add(candidate)
        if self._values is None:
            self._values = self._measured(self.best)
        gains = (values := self._measured(candidate)) - self._values
        if gains.mean() > 1e-12 + self._cautious * standard_error(gains):
            self.best, self._values = candidate, values


def _weight_options(search: _Search[Method]) -> Iterator[Floats]:
    """Powers of each run's AP; then, for a few runs, each run's share in turn."""
    quality = search.training.average_precisions()
    for power in (1, 2, 4, 8, 16):
        yield _shares((quality / quality.max()) ** power)
    if not 2 <= len(quality) <= _FEW_RUNS:
        return
    # Best run first, so that the order in which the runs were given does not matter.
    for run in np.argsort(-quality, kind="stable")[: 1 if len(quality) == 2 else None]:
        others = np.array(getattr(search.best, "weights") or np.ones(len(quality)), np.float64)  # noqa: B009
        others[run] = 0
        others = others if others.any() else (np.arange(len(quality)) != run).astype(np.float64)
        for share in np.linspace(0, 1, 21):
            yield _shares(
                np.where(np.arange(len(quality)) == run, share, (1 - share) * _shares(others))
            )


def _shares(weights: Floats) -> Floats:
    return np.round(weights / np.sort(weights).sum(), 6)
