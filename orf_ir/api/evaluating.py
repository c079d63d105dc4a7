"""Measuring and comparing runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from orf_ir.io.filters import Filters, Reading
from orf_ir.io.suites import Collection, Suite, collection_or_suite
from orf_ir.messages import InputError
from orf_ir.parameters import depth_limit, number, whole_number
from orf_ir.type_aliases import (
    Correction,
    IndexLike,
    MeasuresLike,
    QrelsLike,
    RunLike,
    RunsLike,
    SuiteLike,
    Test,
    VectorsLike,
)

if TYPE_CHECKING:
    from pandas import DataFrame
    from typing_extensions import Unpack

    from orf_ir.fusion.method import Method
    from orf_ir.reports.comparison import Comparison
    from orf_ir.reports.evaluation import PerQuery, SuiteMeans, Totals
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
        runs: as for `fuse`. Dask frames are measured where they are, and only the values come back.
        qrels: as for `read_qrels`.
        measures: objects of ir_measures, or names as ir_measures, trec_eval or ranx spell them.
            The default is AP and nDCG@10.
        per_query: give a row for each run and topic.
        suite: several collections, in place of runs and qrels. It is a list of folders that each
            hold runs/ and qrels.txt, a folder of such folders, or a dict by name. A value of the
            dict is a folder, a pair (runs, qrels), or a dict with the keys runs and qrels and
            optionally topics, index and vectors.
        reading: the keywords of `Reading`.

    Returns:
        A row for each run, and a column for each measure. For a suite, each measure has a column
        for each collection and one for their mean.
    """
    given = collection_or_suite(runs, qrels, suite)
    filters = Filters.from_keywords("evaluate", reading)
    return evaluation(given, measures, filters, per_query=per_query).frame()


def evaluation(
    given: Collection | Suite,
    measures: MeasuresLike | None,
    filters: Filters,
    *,
    per_query: bool,
    on_cluster: bool = False,
) -> Totals | PerQuery | SuiteMeans:
    """The report behind `evaluate`, which the command line prints without loading pandas."""
    from orf_ir.evaluation.evaluating import evaluate_runs
    from orf_ir.evaluation.measures import parse_measures
    from orf_ir.reports.evaluation import evaluation_report

    if per_query and isinstance(given, Suite):
        raise InputError("a suite has no values for each query; evaluate one of its collections")
    results = evaluate_runs(given, parse_measures(measures), filters, on_cluster)
    return evaluation_report(results, per_query)


def compare(
    runs: RunsLike | None = None,
    qrels: QrelsLike | None = None,
    methods: str | Method | Sequence[str | Method] | None = None,
    measures: MeasuresLike | None = None,
    *,
    tune: str | Method | Sequence[str | Method] = (),
    baseline: RunLike | Method | None = None,
    fuse: bool = True,
    max_drop: float | None = None,
    folds: int = 5,
    depth: int | Literal["auto"] | None = "auto",
    test: Test = "t",
    correction: Correction | None = None,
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
        methods: the fusion methods. The default is rrf, combsum, combmnz, copeland, oiq_copula
            and oiq_learned; or none, if there is one run or `max_drop` is given.
        tune: further methods, each of which is tuned for the first measure.
        baseline: a method, a run's name, or a run as a path, frame or dict. A run that is not
            among the runs is measured and not fused. The default is the first method or, if there
            is none, the first run.
        fuse: False compares the runs alone.
        max_drop: how far below the baseline any measure may fall. A larger drop sets the
            comparison's `regressed`, and its `regressions` list the topics that lost most.
        folds: how many parts the topics are dealt into.
        depth: where every row is cut. "auto" is the depth that most runs reach, up to 1000, and
            None cuts nothing.
        test, correction, alpha, permutations: as for `leaderboard`.
        seed: for the folds and the randomisation test.
        index, vectors: as for `fuse`. They add a row with feedback for each method that you name,
            or for the default ones. In a suite, each collection has its own.
        reading: the keywords of `Reading`.

    Returns:
        The comparison.
    """
    from orf_ir.evaluation.measures import parse_measures
    from orf_ir.evaluation.significance import Testing
    from orf_ir.learning.comparing import Plan, compare_runs
    from orf_ir.learning.contenders import Lineup
    from orf_ir.reports.comparison import Comparison

    if not fuse and (methods or tune):
        raise InputError("methods were named, but the runs are not to be fused")
    if max_drop is not None and baseline is None:
        raise InputError("a drop is measured from a baseline; give one")
    if methods is None and (not fuse or max_drop is not None):
        methods = []

    parsed = parse_measures(measures)
    plan = Plan(
        lineup=Lineup.of(methods, tune, parsed[0]),
        measures=parsed,
        baseline=baseline,
        folds=whole_number(folds, "the folds", 2),
        depth="auto" if depth == "auto" else depth_limit(depth),
        max_drop=None if max_drop is None else number(max_drop, "the largest drop", 0),
        testing=Testing.of(test, correction, alpha, permutations, seed),
    )
    given = collection_or_suite(runs, qrels, suite, index, vectors)
    return Comparison(compare_runs(given, plan, Filters.from_keywords("compare", reading)))


def leaderboard(
    runs: RunsLike | None = None,
    qrels: QrelsLike | None = None,
    measures: MeasuresLike | None = None,
    *,
    depth: int | None = None,
    test: Test = "t",
    correction: Correction | None = None,
    alpha: float = 0.05,
    permutations: int | None = None,
    seed: int = 0,
    suite: SuiteLike | None = None,
    **reading: Unpack[Reading],
) -> Leaderboard:
    """Sort runs by the first measure, with intervals, and test every pair.

    A difference that the unjudged documents could well reverse is not marked as significant.

    Args:
        runs, qrels, measures, suite: as for `evaluate`.
        depth: where every run is cut. By default none is, and a note says if their depths differ.
        test: "t" for the paired t-test, or "randomisation". "tukey" is Tukey's HSD as SciPy and
            ranx have it, and "tukey-paired" is its randomised form that pairs the topics.
        correction: how to allow for the number of pairs: "holm", "bonferroni", "bh" for
            Benjamini-Hochberg, "max" for Westfall-Young, or "none". The default is "max" for the
            randomisation test and "holm" for the t-test. Tukey's tests need none.
        alpha: a difference is significant if its corrected p-value is below this.
        permutations: for the randomised tests. The default is 10,000, or more where the
            correction needs them.
        seed: for the randomised tests.
        reading: the keywords of `Reading`.

    Returns:
        The leaderboard.
    """
    from orf_ir.evaluation.measures import parse_measures
    from orf_ir.evaluation.ranking import rank_runs
    from orf_ir.evaluation.significance import Testing
    from orf_ir.reports.leaderboard import Leaderboard

    testing = Testing.of(test, correction, alpha, permutations, seed)
    given = collection_or_suite(runs, qrels, suite)
    filters = Filters.from_keywords("leaderboard", reading)
    ranked = rank_runs(given, parse_measures(measures), depth_limit(depth), testing, filters)
    return Leaderboard(ranked)
