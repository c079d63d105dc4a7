"""Cross-validation by topic, of trained methods and of the choice among systems."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Floats, Ints, take
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.evaluation.measures import additive
from orf_ir.evaluation.measuring import trec_eval_rankings
from orf_ir.fusion.driver import rank_pool
from orf_ir.fusion.method import Method
from orf_ir.fusion.training import JudgedPool
from orf_ir.io.runs.store import Run, RunSet
from orf_ir.learning.contenders import Contender, WithoutLabels
from orf_ir.learning.fitting import Learner, judged_pools, measure_method
from orf_ir.messages import InputError
from orf_ir.ordering import Ranked


class Split:
    """Topics dealt into parts, and parts into folds.

    A fold is one part. With two folds it is two, so that the training fold can be split again.

    Attributes:
        parts: the parts' numbers.
        folds: each fold's parts.
        part_of: each topic's part.
        fold_of: each topic's fold.
    """

    def __init__(self, n_topics: int, folds: int, seed: int) -> None:
        n_parts = 4 if folds == 2 else folds
        if n_topics < n_parts:
            raise InputError(
                f"cross-validation in {folds} folds needs {n_parts} judged topics,"
                f" and there are {n_topics}"
            )
        self.parts = range(n_parts)
        self.folds = [frozenset(self.parts[fold::folds]) for fold in range(folds)]
        self.part_of: Ints = np.random.default_rng(seed).permutation(n_topics) % n_parts
        self.fold_of: Ints = self.part_of % folds


class HeldOut(NamedTuple):
    """A system's values, none of which depends on its own topic's labels.

    Attributes:
        values: measures × topics.
        rankers: for each fold, the method or the run that ranked its topics.
        learner: what was fitted to get those methods, or None if nothing was.
    """

    values: Floats
    rankers: list[Method | Run]
    learner: Learner | None = None


class Folds:
    """Measures methods so that no topic's labels have a say in that topic's ranking."""

    def __init__(self, runs: RunSet, split: Split, evaluator: Evaluator, depth: int | None) -> None:
        self._names = runs.names
        self._split = split
        self._evaluator = evaluator
        self._depth = depth
        self._pools: list[list[JudgedPool]] = []
        for part in split.parts:
            qids = take(evaluator.qrels.qids, np.flatnonzero(split.part_of == part))
            self._pools.append(judged_pools(runs.only(qids), evaluator.qrels))

    def pools(self, parts: Iterable[int]) -> list[JudgedPool]:
        return [pool for part in sorted(parts) for pool in self._pools[part]]

    def held_out(self, system: Contender) -> HeldOut:
        """The system's values. A learner is fitted for each fold on all the others."""
        if isinstance(system, WithoutLabels):
            pools = [judged.pool for judged in self.pools(self._split.parts)]
            method = system.learner.without_labels(pools, self._names)
            return self.fixed(method, self._measure(method, self._split.parts))
        if isinstance(system, Method):
            method = system.for_runs(self._names)
            return self.fixed(method, self._measure(method, self._split.parts))
        methods = [self._fit(system, fold) for fold in self._split.folds]
        by_fold = list(map(self._measure, methods, self._split.folds))
        return HeldOut(self._gather(by_fold), list(methods), system)

    def fixed(self, ranker: Method | Run, values: Floats) -> HeldOut:
        """A system that is the same on every fold."""
        return HeldOut(values, [ranker] * len(self._split.folds))

    def select(self, systems: Sequence[HeldOut]) -> tuple[HeldOut, list[int]]:
        """Use on each fold the system that does best on the others. Return it, and the choices."""
        totals = [self._totals_without_each_fold(system) for system in systems]
        chosen = np.argmax(totals, axis=0).tolist()
        values = self._gather([systems[choice].values for choice in chosen])
        rankers = [systems[choice].rankers[fold] for fold, choice in enumerate(chosen)]
        return HeldOut(values, rankers), chosen

    def rankings(self, system: HeldOut, depth: int) -> list[Ranked]:
        """The rankings behind the system's values, down to `depth` at most."""
        depth = min(depth, self._depth or depth)
        rankings: list[Ranked] = []
        for fold, ranker in zip(self._split.folds, system.rankers, strict=True):
            for judged in self.pools(fold):
                if isinstance(ranker, Method):
                    rankings.append(rank_pool(judged.pool, ranker, depth))
                else:
                    (part,) = RunSet([ranker]).only(judged.pool.qids).runs
                    rankings.extend(trec_eval_rankings(part, depth)[0])
        return rankings

    def _fit(self, learner: Learner, unseen: frozenset[int]) -> Method:
        seen = set(self._split.parts) - unseen
        return learner.fit(self.pools(seen), self._names)

    def _measure(self, method: Method, parts: Iterable[int]) -> Floats:
        """Measures × topics, in which only the topics of these parts are filled in."""
        return measure_method(method, self.pools(parts), self._evaluator, self._depth)

    def _gather(self, by_fold: Sequence[Floats]) -> Floats:
        """Measures × topics, with each topic's column taken from its own fold's matrix."""
        values = np.empty_like(by_fold[0])
        for fold, fold_values in enumerate(by_fold):
            topics = self._split.fold_of == fold
            values[:, topics] = fold_values[:, topics]
        return values

    def _totals_without_each_fold(self, system: HeldOut) -> list[float]:
        """For each fold, the total of the first measure on the others, had that fold not existed.

        A learner's held-out values will not do, as the models behind them saw that fold's labels.
        So for each other part, it is fitted again without both the fold and the part.
        """
        refitted: dict[frozenset[int], Floats] = {}

        def values_without(unseen: frozenset[int]) -> Floats:
            if system.learner is None:
                return system.values
            if unseen not in refitted:
                refitted[unseen] = self._measure(self._fit(system.learner, unseen), unseen)
            return refitted[unseen]

        totals = []
        for fold in self._split.folds:
            total = 0.0
            for part in sorted(set(self._split.parts) - fold):
                values = values_without(fold | {part})[0, self._split.part_of == part]
                total += additive(self._evaluator.measures[0], values).sum()
            totals.append(total)
        return totals
