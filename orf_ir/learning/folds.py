"""Cross-validation by topic, of trained methods and of the choice among methods."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache

import numpy as np

from orf_ir.arrays import Floats, Ints
from orf_ir.evaluation.evaluator import Evaluator
from orf_ir.fusion.method import Method
from orf_ir.fusion.training import JudgedPool
from orf_ir.learning.fitting import Learner, measure_method
from orf_ir.messages import InputError


class Split:
    """Topics dealt into parts. A fold is one part, or two where a single training fold must be split again."""

    def __init__(self, n_topics: int, folds: int, seed: int) -> None:
        n_parts = 4 if folds == 2 else folds
        if n_topics < n_parts:
            raise InputError(
                f"cross-validation in {folds} folds needs {n_parts} judged topics, and there are {n_topics}"
            )
        self.parts = range(n_parts)
        self.folds = [frozenset(self.parts[fold::folds]) for fold in range(folds)]
        self.part_of: Ints = np.random.default_rng(seed).permutation(n_topics) % n_parts
        self.fold_of: Ints = self.part_of % folds


class Folds:
    """Scores methods so that no topic's labels have a say in that topic's ranking."""

    def __init__(
        self,
        pools: Sequence[list[JudgedPool]],
        split: Split,
        names: Sequence[str],
        evaluator: Evaluator,
        depth: int | None,
    ) -> None:
        self._pools, self._split, self._names = pools, split, names
        self._evaluator, self._depth = evaluator, depth

    def _pools_of(self, parts: Iterable[int]) -> list[JudgedPool]:
        return [pool for part in sorted(parts) for pool in self._pools[part]]

    def _measure(self, system: Method | Learner, parts: Collection[int]) -> Floats:
        """Measures × topics on `parts`, with a learner fitted on all the others."""
        if isinstance(system, Learner):
            system = system.fit(self._pools_of(set(self._split.parts) - set(parts)), self._names)
        return measure_method(system, self._pools_of(parts), self._evaluator, self._depth)

    def held_out(self, system: Method | Learner) -> Floats:
        """Measures × topics."""
        if isinstance(system, Method):
            return self._measure(system, self._split.parts)
        return self._gather([self._measure(system, fold) for fold in self._split.folds])

    def _gather(self, by_fold: Sequence[Floats]) -> Floats:
        """Each topic's column from its own fold's matrix."""
        fold_of = self._split.fold_of
        return np.array(by_fold)[fold_of, :, np.arange(len(fold_of))].T

    def _seen_from_outside(self, system: Method | Learner, held_out: Floats) -> list[float]:
        """For each fold, the system's total of the first measure on the other folds, had that fold not existed."""

        @cache
        def values(unseen: frozenset[int]) -> Floats:
            # A learner's `held_out` will not do: the models behind it were trained on the outer fold's labels.
            return (held_out if isinstance(system, Method) else self._measure(system, unseen))[0]

        split = self._split
        return [
            sum(
                values(fold | {part})[split.part_of == part].sum()
                for part in split.parts
                if part not in fold
            )
            for fold in split.folds
        ]

    def select(
        self, systems: Sequence[Method | Learner], held_out: Sequence[Floats]
    ) -> tuple[Floats, list[int]]:
        """The scores of using, on each fold, the system that does best on the others; and which one that is."""
        totals = [self._seen_from_outside(*pair) for pair in zip(systems, held_out, strict=True)]
        chosen = np.argmax(totals, axis=0).tolist()
        return self._gather([held_out[system] for system in chosen]), chosen
