"""The values that the user gave for the shared options, in the forms that the library takes."""

import os
from argparse import Namespace
from pathlib import Path
from typing import TypedDict

import orf_ir
from orf_ir.io.exclusions import Excluded
from orf_ir.io.filters import Reading
from orf_ir.io.runs.names import Named
from orf_ir.messages import InputError
from orf_ir.type_aliases import Correction, QrelsLike, RunsLike, SuiteLike, Test, VectorsLike


class JudgedRuns(TypedDict):
    """Either runs and their qrels, or a suite of collections."""

    runs: RunsLike | None
    qrels: QrelsLike | None
    suite: SuiteLike | None


class Significance(TypedDict):
    test: Test
    correction: Correction | None
    alpha: float
    permutations: int | None
    seed: int


def runs(arguments: Namespace) -> list[str | Named]:
    return [_path_or_named_run(word) for word in arguments.runs]


def _path_or_named_run(word: str) -> str | Named:
    """NAME=PATH names a run, unless the whole word is a path."""
    name, _, path = word.partition("=")
    if not name or not path or "/" in name:
        return word
    if os.path.exists(word):  # noqa: PTH110 - Path raises on a very long word
        return word
    return Named(name, path)


def judged_runs(arguments: Namespace) -> JudgedRuns:
    if arguments.suite is None and (not arguments.runs or arguments.qrels is None):
        raise InputError("give runs and --qrels, or else --suite")
    return JudgedRuns(runs=runs(arguments) or None, qrels=arguments.qrels, suite=arguments.suite)


def excluded(arguments: Namespace) -> Excluded | None:
    if not arguments.exclude:
        return None
    # As a Path, a mistyped file name cannot be taken for a docno.
    sources = [word if word.startswith("irds:") else Path(word) for word in arguments.exclude]
    return Excluded.of(sources)


def filter_options(arguments: Namespace) -> Reading:
    return Reading(
        topics=arguments.topics,
        exclude=excluded(arguments),
        drop_self=arguments.drop_self,
        passages=arguments.passages,
        aggregate=arguments.aggregate,
        variants=arguments.variants,
        skip_bad_rows=arguments.skip_bad_rows,
        merge=getattr(arguments, "merge", None),
    )


def significance(arguments: Namespace) -> Significance:
    return Significance(
        test=arguments.test,
        correction=arguments.correction,
        alpha=arguments.alpha,
        permutations=arguments.permutations,
        seed=arguments.seed,
    )


def vectors(arguments: Namespace) -> VectorsLike | None:
    if arguments.docnos is None:
        if arguments.id_field is not None:
            raise InputError("--id-field names a column of --docnos; give that too")
        return arguments.vectors
    if arguments.vectors is None:
        raise InputError("--docnos names the rows of --vectors; give that too")
    return orf_ir.Vectors(arguments.docnos, arguments.vectors, id_field=arguments.id_field)


def method(arguments: Namespace) -> "orf_ir.Method":
    from orf_ir.fusion.registry import DEFAULT_METHOD, as_method

    if arguments.model is not None:
        return orf_ir.load_model(arguments.model)
    if arguments.method is not None:
        return as_method(arguments.method)
    return as_method(DEFAULT_METHOD)
