"""Pipelines that can be fitted as a whole, and that apply a model's feedback."""

from dataclasses import replace

import pandas as pd
import pyterrier as pt

from orf_ir.learning.model import Model
from orf_ir.messages import InputError
from orf_ir.transformers.stages import (
    current_language,
    current_settings,
    feedback_places,
    is_fusion,
    with_models_feedback,
)
from orf_ir.type_aliases import FilePath, MeasureLike, QrelsLike


class StartsPipeline(pt.Transformer):
    """A transformer for which `>>` makes a `Pipeline`."""

    def __rshift__(self, right: pt.Transformer) -> "Pipeline":
        return Pipeline(self, right)


class Pipeline(StartsPipeline, pt.Compose):
    """Transformers in a row, as `>>` makes them after `Fusion`, `Features` or `OIQReranker`.

    Unlike PyTerrier's own `Compose`, it can fit several learners, and it fits a `Fusion` together
    with the `ICMFeedback` after it. Build one yourself if your first stage is of another kind.

    Args:
        transformers: the stages, in order.
    """

    def __init__(self, *transformers: pt.Transformer) -> None:
        stages = list(pt.Compose(*transformers))
        super().__init__(*with_models_feedback(stages))

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Run the stages.

        Args:
            inp: the first stage's input.

        Returns:
            The last stage's output.
        """
        # A fusion may have been given another model since the pipeline was built.
        for stage in with_models_feedback(list(self)):
            inp = stage.transform(inp)
        return inp

    def transform_iter(self, inp: pt.model.IterDict) -> pt.model.IterDict:
        for stage in with_models_feedback(list(self)):
            inp = stage.transform_iter(inp)
        return inp

    def fit(
        self,
        topics_or_res_tr: pd.DataFrame,
        qrels_tr: QrelsLike | None = None,
        topics_or_res_va: pd.DataFrame | None = None,
        qrels_va: QrelsLike | None = None,
        *,
        measure: MeasureLike = "AP",
    ) -> "Pipeline":
        """Fit each learner in turn, on the results of the fitted stages before it.

        With no qrels, only a `Fusion` that an `ICMFeedback` follows can learn. It is weighted by
        its branches' documents, and the other stages stay as they are.

        Args:
            topics_or_res_tr: the training input.
            qrels_tr: judgements, or None.
            topics_or_res_va, qrels_va: validation data, for learners that use it.
            measure: what `Fusion`, `ICMFeedback` and `OIQReranker` are tuned for.

        Returns:
            This pipeline.
        """
        from orf_ir.transformers.fitting import JointFit

        stages = list(self)
        fit_at_fusion = {}
        fit_at_feedback = {}
        feedback_after = feedback_places(stages)
        for start, end in feedback_after.items():
            joint = JointFit(stages[start], stages[start + 1 : end], stages[end], qrels_tr, measure)
            fit_at_fusion[start] = joint
            fit_at_feedback[end] = joint

        learners = _learner_places(stages, feedback_after, has_qrels=qrels_tr is not None)
        last_learner = max(learners, default=-1)
        training, validation = topics_or_res_tr, topics_or_res_va
        for place, stage in enumerate(stages[: last_learner + 1]):
            results = None
            if place in fit_at_fusion:
                results = fit_at_fusion[place].fit_fusion(training)
            elif place in fit_at_feedback:
                fit_at_feedback[place].tune_feedback(training)
            elif place in learners:
                options = {"measure": measure} if isinstance(stage, StartsPipeline) else {}
                stage.fit(training, qrels_tr, validation, qrels_va, **options)
            if place < last_learner:
                training = stage.transform(training) if results is None else results
                validation = None if validation is None else stage.transform(validation)
        return self

    def save(self, path: FilePath) -> None:
        """Write the model of the pipeline's `Fusion`, with the settings of its `ICMFeedback`.

        Args:
            path: the JSON file to write, which `load_model` reads.
        """
        stages = with_models_feedback(list(self))
        fitted = [place for place, stage in enumerate(stages) if _has_model(stage)]
        others_learned = any(getattr(stage, "learned", None) for stage in stages)
        if not fitted and not others_learned:
            raise InputError("the pipeline has no fitted Fusion to save; call fit first")
        if len(fitted) > 1 or others_learned:
            raise InputError(
                "a model file holds one Fusion and its feedback. Save these stages one by one,"
                " with fusion.method.save(path) and reranker.save(path)"
            )
        model = stages[fitted[0]].method
        feedback_place = feedback_places(stages).get(fitted[0])
        if feedback_place is not None:
            stage = stages[feedback_place]
            settings = current_settings(stage)
            model = replace(model, feedback=settings, language=current_language(stage))
        model.save(path)

    def compile(self, verbose: bool = False) -> pt.Transformer:
        compiled = super().compile(verbose)
        return Pipeline(compiled) if isinstance(compiled, pt.Compose) else compiled


def _has_model(stage: pt.Transformer) -> bool:
    return is_fusion(stage) and isinstance(stage.method, Model)


def _learner_places(
    stages: list[pt.Transformer], feedback_after: dict[int, int], *, has_qrels: bool
) -> set[int]:
    """The places of the stages that fitting changes."""
    if has_qrels:
        estimators = {
            place for place, stage in enumerate(stages) if isinstance(stage, pt.Estimator)
        }
        return estimators | set(feedback_after.values())
    if not feedback_after:
        raise InputError(
            "with no qrels, the weights come from the documents, so the pipeline needs a Fusion"
            " with an ICMFeedback after it"
        )
    return set(feedback_after)
