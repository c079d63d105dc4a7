"""Training and tuning a method on judged queries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from orf_ir.arrays import Floats
from orf_ir.evaluation.measures import Evaluator, parse_measures
from orf_ir.fusion.driver import over_pools, rank_pool
from orf_ir.fusion.method import Method, Weighted
from orf_ir.fusion.registry import as_method, parse_call
from orf_ir.fusion.training import JudgedPool, Training
from orf_ir.learning.model import Model
from orf_ir.messages import InputError, note, progress
from orf_ir.threads import in_threads
from orf_ir.trec.coverage import judged_part
from orf_ir.trec.direction import note_distances
from orf_ir.trec.qrels import Qrels, load_qrels
from orf_ir.trec.runs import load_runs
from orf_ir.trec.store import RunSet

DEFAULT_LEARNER = "oiq_learned"
_DEPTH = 1000
_FEW_RUNS = 5


def fit(
    runs: Any, qrels: Any, method: str | Method = DEFAULT_LEARNER, *, measure: Any = "AP", skip_bad_rows: bool = False
) -> Model:
    """Train a method, and tune the parameters that you left open, weights included, for `measure`.

    Labels count as relevant from the measure's `rel`: 'AP(rel=2)' suits the Deep Learning tracks.
    The model is usable wherever a method is, on runs with the same names.
    """
    learner = Learner.of(method, measure)
    judgements = load_qrels(qrels)
    loaded = judged_part(load_runs(runs, skip_bad_rows=skip_bad_rows), judgements)
    note_distances(loaded.runs)
    if not learner.method.needs_training and not learner.open_parameters:
        note(f"{learner.method!r} has nothing to train or tune")
    return Model(learner.fit(judged_pools(loaded, judgements), loaded.names), tuple(loaded.names))


def judged_pools(runs: RunSet, qrels: Qrels) -> list[JudgedPool]:
    return list(over_pools(runs, lambda pool: JudgedPool.of(pool, qrels), "pooling"))


def measure_method(method: Method, pools: Sequence[JudgedPool], evaluator: Evaluator, depth: int = _DEPTH) -> Floats:
    depth = min(depth, evaluator.depth or depth)
    rankings = in_threads(lambda judged: rank_pool(judged.pool, method, depth), pools, parallel=len(pools) > 1)
    return evaluator.per_query((ranked.qids, ranked.sizes, ranked.docnos) for ranked in rankings)


@dataclass(frozen=True)
class Learner:
    method: Method
    open_parameters: tuple[str, ...]
    measure: Any

    @classmethod
    def of(cls, method: str | Method, measure: Any) -> "Learner":
        parsed = as_method(method)
        if isinstance(parsed, Model):
            raise InputError("this model is fitted already; pass the method's name to fit it again")
        given = parse_call(method)[1] if isinstance(method, str) else parsed.settings()
        tunable = [spec.name for spec in fields(parsed) if spec.metadata.get("grid")]
        if isinstance(parsed, Weighted):
            tunable.append("weights")
        return cls(parsed, tuple(name for name in tunable if name not in given), parse_measures(measure)[0])

    def fit(self, pools: Sequence[JudgedPool], names: Sequence[str]) -> Method:
        """The method, bound to the runs `names`, having seen the labels of these pools and no others."""
        training = Training(pools, self.measure.params.get("rel", 1))
        if not any(hits.any() for _, hits in training.hits()):
            raise InputError(f"no run lists a document with a label of {training.min_label} or more to learn from")
        best = training.teach(self.method.for_runs(names))
        if not self.open_parameters:
            return best
        evaluator = Evaluator([self.measure], {qid: labels for pool in pools for qid, labels in pool.qrels.items()})
        search = _Search(best, training, evaluator)
        for name in self.open_parameters:
            options = _weight_options(search) if name == "weights" else _grid(best, name)
            for value in progress(options, f"tuning {name}"):
                search.consider(name, value)
        return search.best


class _Search:
    """Keeps the best method so far. A change must improve the measure to be kept."""

    def __init__(self, method: Method, training: Training, evaluator: Evaluator) -> None:
        self.best, self.training, self._evaluator = method, training, evaluator
        self._tried = {method}
        self._value = self._measure(method)

    def _measure(self, method: Method) -> float:
        return float(measure_method(method, self.training.pools, self._evaluator).mean())

    def consider(self, name: str, value: Any) -> None:
        candidate = self.training.teach(replace(self.best, **{name: value}))
        if candidate not in self._tried:
            self._tried.add(candidate)
            if (measured := self._measure(candidate)) > self._value:
                self.best, self._value = candidate, measured


def _grid(method: Method, name: str) -> Any:
    return next(spec.metadata["grid"] for spec in fields(method) if spec.name == name)


def _weight_options(search: _Search) -> Iterator[Floats]:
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
            yield _shares(np.where(np.arange(len(quality)) == run, share, (1 - share) * _shares(others)))


def _shares(weights: Floats) -> Floats:
    return np.round(weights / np.sort(weights).sum(), 6)
