"""The fusions that `compare` sets beside the runs, each under the name of its row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

from ir_measures import Measure

from orf_ir.fusion.adding_feedback import followed_by_feedback
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import DEFAULT_METHOD, as_method
from orf_ir.learning.fitting import DEFAULT_LEARNER, Learner
from orf_ir.learning.model import Model
from orf_ir.messages import InputError

if TYPE_CHECKING:
    from orf_ir.icm.content import Content


@dataclass(frozen=True)
class WithoutLabels:
    """What `fit` gives with no qrels: weights that the documents suggest, and then feedback."""

    learner: Learner


Methods: TypeAlias = str | Method | Sequence[str | Method]
Contender: TypeAlias = Method | Learner | WithoutLabels
Contenders: TypeAlias = dict[str, Contender]

DEFAULT_METHODS = ("rrf", "combsum", "combmnz", "copeland", DEFAULT_METHOD, DEFAULT_LEARNER)
_DEFAULTS_WITH_FEEDBACK = (DEFAULT_METHOD, DEFAULT_LEARNER)
_WITHOUT_LABELS = "weights with no labels + feedback"


@dataclass(frozen=True)
class Lineup:
    """The methods that a user asked to compare.

    Attributes:
        methods: those to take as they are, or to train if they need it.
        tuned: those to tune.
        measure: what anything is trained or tuned for.
        is_default: the user named no methods, so these are the usual ones.
    """

    methods: dict[str, Method | Learner]
    tuned: dict[str, Learner]
    measure: Measure
    is_default: bool

    @classmethod
    def of(cls, methods: Methods | None, tune: Methods, measure: Measure) -> Lineup:
        """Check the methods that a user named. None stands for the usual ones."""
        plain: dict[str, Method | Learner] = {}
        for given in _listed(DEFAULT_METHODS if methods is None else methods):
            method = _unfitted(given)
            plain[repr(method)] = Learner(method, measure) if method.needs_training else method

        tuned = {}
        for given in _listed(tune):
            learner = Learner.of(given, measure)
            tuned[f"{learner.method.spelled(with_given=True)} tuned"] = learner
        return cls(plain, tuned, measure, is_default=methods is None)

    @property
    def is_empty(self) -> bool:
        return not self.methods and not self.tuned

    def contenders(self, n_runs: int, content: Content | None) -> Contenders:
        """The rows for this many runs. With content, some methods have a row with feedback too."""
        methods = self.methods
        to_follow = list(methods)
        if self.is_default and n_runs == 1:
            # Every fusion of one run is that run again, until feedback reorders it.
            methods = {}
            to_follow = [DEFAULT_METHOD]
        elif self.is_default:
            to_follow = list(_DEFAULTS_WITH_FEEDBACK)

        rows: Contenders = {**methods, **self.tuned}
        if content is not None:
            for name in to_follow:
                rows[f"{name} + feedback"] = _with_usual_feedback(self.methods[name], content)
            for name, learner in self.tuned.items():
                rows[f"{name} + feedback"] = replace(learner, content=content)
            if n_runs > 1:
                learner = Learner.of(DEFAULT_LEARNER, self.measure, content)
                rows[_WITHOUT_LABELS] = WithoutLabels(learner)
        return rows


def _listed(methods: Methods) -> Sequence[str | Method]:
    return [methods] if isinstance(methods, str | Method) else methods


def _unfitted(given: str | Method) -> Method:
    method = as_method(given)
    if isinstance(method, Model) or any(method.learned_parameters().values()):
        raise InputError(
            "a fitted model may have seen these qrels; name its method, and it is cross-validated"
        )
    return method


def _with_usual_feedback(system: Method | Learner, content: Content) -> Method | Learner:
    if isinstance(system, Method):
        return followed_by_feedback(system, content)
    return replace(system, content=content, tunes_feedback=False)
