"""What a pipeline needs to know of its `Fusion` and `ICMFeedback` stages.

Those classes build pipelines themselves, so they are recognised by what they can do.
"""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Protocol

import pandas as pd
import pyterrier as pt

from orf_ir.arrays import Texts
from orf_ir.fusion.method import Method, PerRun
from orf_ir.language import DEFAULT_LANGUAGE, chosen_language
from orf_ir.learning.model import Model

if TYPE_CHECKING:
    from orf_ir.icm.feedback import Documents

# A feedback stage remembers under these names what it took from a model,
_FROM_MODEL = "_from_model"
_MODELS_LANGUAGE = "_models_language"
# and under this one, which parameters the user passed to its constructor.
_PASSED = "_passed"


class FusionStage(Protocol):
    transformers: tuple[pt.Transformer, ...]
    method: str | Method
    weights: PerRun | None
    num_results: int | None
    feedback_follows: bool

    def run_names(self) -> list[str]: ...

    def chosen_method(self) -> Method: ...

    def branch_results(self, inp: pd.DataFrame) -> dict[str, pd.DataFrame]: ...

    def fuse_results(
        self, inp: pd.DataFrame, results: Mapping[str, pd.DataFrame]
    ) -> pd.DataFrame: ...


class FeedbackStage(Protocol):
    feedback: int
    smoothing: float | None
    language: str | None

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame: ...

    def documents_of(self, results: pd.DataFrame) -> Iterator[tuple[str, Texts, "Documents"]]: ...


def is_fusion(stage: pt.Transformer) -> bool:
    return hasattr(type(stage), "fuse_results")


def feedback_places(stages: Sequence[pt.Transformer]) -> dict[int, int]:
    """For the place of each fusion, that of the first feedback stage before any later fusion."""
    places = {}
    latest_fusion = None
    for place, stage in enumerate(stages):
        if is_fusion(stage):
            latest_fusion = place
        elif hasattr(type(stage), "documents_of") and latest_fusion is not None:
            places[latest_fusion] = place
            latest_fusion = None
    return places


def with_models_feedback(stages: Sequence[pt.Transformer]) -> list[pt.Transformer]:
    """The stages, with the feedback of each fusion's model handed to the stage that applies it.

    A stage that has to change is copied, since it may be part of other pipelines too.
    """
    stages = list(stages)
    for fusion_place, feedback_place in feedback_places(stages).items():
        fusion, feedback = stages[fusion_place], stages[feedback_place]
        if not isinstance(fusion.method, Model) or not fusion.method.feedback:
            continue
        if not fusion.feedback_follows:
            stages[fusion_place] = copy.copy(fusion)
            stages[fusion_place].feedback_follows = True
        settings = dict(fusion.method.feedback) | given_settings(feedback)
        language = chosen_language(feedback.language, fusion.method.language)
        if settings != current_settings(feedback) or language != current_language(feedback):
            stages[feedback_place] = copy.copy(feedback)
            adopt_settings(stages[feedback_place], settings)
            setattr(stages[feedback_place], _MODELS_LANGUAGE, language)
    return stages


def default_settings() -> dict[str, Any]:
    from orf_ir.icm.feedback import Feedback

    return {spec.name: spec.default for spec in fields(Feedback)}


def current_settings(stage: FeedbackStage) -> dict[str, Any]:
    """The parameters of the feedback that the stage applies."""
    settings = {name: getattr(stage, name) for name in default_settings()}
    return settings | {"smoothing": current_smoothing(stage)}


def current_smoothing(stage: FeedbackStage) -> float:
    """The stage's smoothing. Unless the user set it, it stops when they turn feedback off."""
    from_model = getattr(stage, _FROM_MODEL, {})
    if stage.smoothing is None:
        return default_settings()["smoothing"] if stage.feedback else 0
    turned_off = not stage.feedback and from_model.get("feedback") != 0
    if turned_off and stage.smoothing == from_model.get("smoothing"):
        return 0
    return stage.smoothing


def current_language(stage: FeedbackStage) -> str | None:
    return chosen_language(stage.language, getattr(stage, _MODELS_LANGUAGE, DEFAULT_LANGUAGE))


def remember_passed(stage: object, arguments: Mapping[str, object]) -> None:
    """Record a constructor's keywords, which count as given even if they equal the defaults."""
    setattr(stage, _PASSED, {name for name, value in arguments.items() if value is not None})


def given_settings(stage: FeedbackStage) -> dict[str, Any]:
    """The parameters that the user passed or changed. No fit or model overrides them."""
    untouched = default_settings() | getattr(stage, _FROM_MODEL, {})
    passed: set[str] = getattr(stage, _PASSED, set())
    return {
        name: value
        for name, value in current_settings(stage).items()
        if name in passed or value != untouched[name]
    }


def adopt_settings(stage: FeedbackStage, settings: Mapping[str, object]) -> None:
    """Give the stage these parameters, apart from those that the user gave."""
    given = given_settings(stage)
    adopted = {name: value for name, value in settings.items() if name not in given}
    for name, value in adopted.items():
        setattr(stage, name, value)
    setattr(stage, _FROM_MODEL, adopted)
