"""Measuring and comparing runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from orf_ir.api.feedback import content_of
from orf_ir.fusion.method import Method
from orf_ir.io.filters import Filters, Reading
from orf_ir.io.suites import collections_of
from orf_ir.type_aliases import (
    Correction,
    FilePath,
    IndexLike,
    MeasuresLike,
    QrelsLike,
    RunsLike,
    SuiteLike,
    Test,
    VectorsLike,
)

if TYPE_CHECKING:
    from pandas import DataFrame
    from typing_extensions import Unpack

    from orf_ir.reports.comparison import Comparison
    from orf_ir.reports.leaderboard import Leaderboard


def evaluate(
    runs: RunsLike | None = None,
    qrels: QrelsLike | None = None,
    measures: MeasuresLike | None = None,
    *,
    per_query: bool = False,
    suite: SuiteLike | None = None,
    **reading: Unpack[Reading],
) -> DataFrame:
    """Measure runs, as `trec_eval -c` does.

    Args:
        runs: as for `fuse`.
        qrels: as for `read_qrels`.
        measures: ir_measures' objects, or names as ir_measures, trec_eval or ranx spell them; by default AP and
            nDCG@10.
        per_query: give a row for each run and query.
        suite: in place of runs and qrels, folders that each hold runs/ and qrels.txt; a folder of such folders; or
            {name: (runs, qrels)}.
        reading: the keywords of `Reading`.

    Returns:
        A row for each run, and a column for each measure; for a suite, for each (measure, collection) and their mean.
    """
    from orf_ir.reports.evaluation import evaluate_collections

    return evaluate_collections(
        collections_of(runs, qrels, suite), measures, Filters(**reading), per_query
    ).frame()


def compare(
    runs: RunsLike | None = None,
    qrels: QrelsLike | None = None,
    methods: str | Method | Sequence[str | Method] | None = None,
    measures: MeasuresLike | None = None,
    *,
    tune: str | Method | Sequence[str | Method] = (),
    baseline: FilePath | Method | None = None,
    folds: int = 5,
    depth: int | Literal["auto"] | None = "auto",
    test: Test = "t",
    correction: Correction = "holm",
    alpha: float = 0.05,
    permutations: int | None = None,
    seed: int = 0,
    suite: SuiteLike | None = None,
    index: IndexLike | None = None,
    vectors: VectorsLike | None = None,
    **reading: Unpack[Reading],
) -> Comparison:
    """Measure the runs and their fusion by each method, and test each against a baseline.

    Whatever is trained, tuned or chosen is cross-validated by topic.

    Args:
        runs, qrels, measures, suite: as for `evaluate`.
        methods: by default rrf, combsum, combmnz, copeland, oiq_copula and oiq_learned.
        tune: further methods, each tuned for the first measure.
        baseline: a method, or a run's name or path; by default the first method.
        folds: how many parts the topics are dealt into.
        depth: every row is cut here. "auto" is the length of the longest input list, up to 1000; None cuts nothing.
        test, correction, alpha, permutations: as for `leaderboard`.
        seed: for the folds and the randomisation test.
        index, vectors: as for `fuse`. They add rows with feedback: for the methods that you name, or the two defaults.
        reading: the keywords of `Reading`.

    Returns:
        The comparison.
    """
    from orf_ir.evaluation.significance import Testing
    from orf_ir.reports.comparison import Plan

    testing = Testing(test, correction, alpha, permutations, seed)
    plan = Plan(
        methods, tune, measures, baseline, folds, depth, testing, content_of(index, vectors, suite)
    )
    return plan.carry_out(collections_of(runs, qrels, suite), Filters(**reading))


def leaderboard(
    runs: RunsLike | None = None,
    qrels: QrelsLike | None = None,
    measures: MeasuresLike | None = None,
    *,
    test: Test = "t",
    correction: Correction = "holm",
    alpha: float = 0.05,
    permutations: int | None = None,
    seed: int = 0,
    suite: SuiteLike | None = None,
    **reading: Unpack[Reading],
) -> Leaderboard:
    """Sort runs by the first measure, with intervals, and test every pair.

    Args:
        runs, qrels, measures, suite: as for `evaluate`.
        test: the paired "t" or "randomisation" test; Tukey's HSD as SciPy and ranx have it, "tukey"; or
            "tukey-paired", which allows for the topics' difficulty and so finds more.
        correction: for the number of pairs: "holm", "bonferroni", "bh" (Benjamini-Hochberg) or "none". Tukey's needs
            none.
        alpha: a difference is significant if its corrected p-value is below this.
        permutations: for the randomisation test. By default 10,000, or more where the correction needs them.
        seed: for the randomisation test.
        reading: the keywords of `Reading`.

    Returns:
        The leaderboard.
    """
    from orf_ir.evaluation.significance import Testing
    from orf_ir.reports.leaderboard import rank_runs

    testing = Testing(test, correction, alpha, permutations, seed)
    return rank_runs(collections_of(runs, qrels, suite), measures, testing, Filters(**reading))
