"""The public functions. Each imports the heavy libraries only when it is called."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from orf_ir.arrays import take
from orf_ir.fusion.driver import fuse_runs, over_pools
from orf_ir.fusion.live import fuse_hits
from orf_ir.fusion.method import Method
from orf_ir.fusion.pool import Pool
from orf_ir.fusion.registry import as_method
from orf_ir.messages import InputError, note
from orf_ir.parameters import depth_limit, whole_number
from orf_ir.trec.coverage import check_fusable, judged_part
from orf_ir.trec.direction import note_distances
from orf_ir.trec.files import files_in, is_path, refuse_overwriting, replacing
from orf_ir.trec.filters import Filters, Reading
from orf_ir.trec.qrels import load_qrels
from orf_ir.trec.runs import NAME_ATTRIBUTE, load_runs, named_sources
from orf_ir.trec.store import RunSet
from orf_ir.trec.submission import TAG_PATTERN, Breach, Rules, pattern
from orf_ir.trec.suites import aligned, collections_of
from orf_ir.trec.topics import load_topic_ids, topics_frame
from orf_ir.trec.writing import Writer
from orf_ir.type_aliases import (
    Correction,
    Exclusions,
    FilePath,
    Hits,
    Id,
    IndexLike,
    MeasureLike,
    MeasuresLike,
    QrelsLike,
    RunLike,
    RunsLike,
    SuiteLike,
    Test,
    TopicsLike,
    VectorsLike,
)

if TYPE_CHECKING:
    from pandas import DataFrame
    from typing_extensions import Unpack

    from orf_ir.learning.model import Model
    from orf_ir.reports.audit import PoolAudit
    from orf_ir.reports.comparison import Comparison
    from orf_ir.reports.explanation import Explanation
    from orf_ir.reports.inspection import Inspection
    from orf_ir.reports.leaderboard import Leaderboard
    from orf_ir.text.content import Content


def fuse(
    runs: RunsLike,
    method: str | Method = "oiq_copula",
    depth: int | None = 1000,
    *,
    index: IndexLike | None = None,
    vectors: VectorsLike | None = None,
    **reading: Unpack[Reading],
) -> DataFrame:
    """Fuse runs into one.

    Args:
        runs: a folder, a {name: run} dict, or a list of runs. A run is a path, a DataFrame with qid, docno and score,
            a {qid: {docno: score}} dict, or with `topics` a transformer. Dask DataFrames give a Dask DataFrame.
        method: a name, a call such as "rrf(k=60)", a `Method` or a fitted `Model`.
        depth: the most documents for a query; None keeps all.
        index: a `TermIndex` or its folder. With it, or with `vectors`, `ICMFeedback` follows the fusion.
        vectors: `Vectors`, a pyterrier-dr `FlexIndex`, or the folder of either.
        reading: the keywords of `Reading`.

    Returns:
        A frame of qid, docno, score, rank (from 0) and raw_score, the method's own value.
    """
    from orf_ir.trec.frames import frame_of, joined, ranked_columns

    method, depth, filters, sources = as_method(method), depth_limit(depth), Filters(**reading), named_sources(runs)
    if any(hasattr(source, "__dask_graph__") for source in sources.values()):
        from orf_ir.fusion.distributed import fuse_partitions

        if index is not None or vectors is not None or filters.any:
            raise InputError("Dask DataFrames take no filters, index or vectors; apply those to the frames themselves")
        return fuse_partitions(sources, method, depth, filters.skip_bad_rows)
    content, loaded = content_of(index, vectors), check_fusable(filters.runs(sources))
    return frame_of(joined(fuse_runs(loaded, reading_content(method, content, loaded), depth, ranked_columns)))


def fuse_query(
    runs: Iterable[Hits] | Mapping[str, Hits], method: str | Method = "oiq_copula", depth: int | None = None
) -> list[tuple[Any, float]]:
    """Fuse one live query. It is safe on many threads, and loads neither pandas nor PyTerrier.

    Args:
        runs: each retriever's hits, as {docno: score} or [(docno, score), ...]; in a list, or in a dict by name.
        method: as for `fuse`. A list follows the order of a model's `runs`.
        depth: the most documents to return; None keeps all.

    Returns:
        (docno, score) pairs, best first, as `fuse` ranks and scores them.
    """
    return fuse_hits(runs, method, depth)


def fit(
    runs: RunsLike | None = None,
    qrels: QrelsLike | None = None,
    method: str | Method = "oiq_learned",
    *,
    measure: MeasureLike = "AP",
    suite: SuiteLike | None = None,
    index: IndexLike | None = None,
    vectors: VectorsLike | None = None,
    **reading: Unpack[Reading],
) -> Model:
    """Learn a method's table if it has one, and tune the parameters that you left open, weights included.

    Args:
        runs: as for `fuse`.
        qrels: as for `read_qrels`.
        method: any method. A value that you give is kept. A fitted model is fitted afresh, with its given values.
        measure: what to tune for. Labels count as relevant from its `rel`: "AP(rel=2)" suits the Deep Learning tracks.
        suite: in place of runs and qrels, collections whose runs have the same names; see `evaluate`.
        index, vectors: as for `fuse`. The feedback's weights are then tuned too.
        reading: the keywords of `Reading`.

    Returns:
        A model, usable wherever a method is, on runs with the same names.
    """
    from orf_ir.learning.fitting import Learner, judged_pools

    filters, content = Filters(**reading), content_of(index, vectors, suite)
    learner, pools, names = Learner.of(method, measure, content), list[Any](), list[str]()
    for collection in aligned(collections_of(runs, qrels, suite)).values():
        judgements = filters.qrels(collection.qrels)
        loaded = judged_part(filters.runs(collection.runs), judgements)
        if names and loaded.names != names:
            raise InputError("the collections have different query variants, so one model cannot serve them all")
        note_distances(loaded.runs)
        if content is not None:
            content.check(batch.docnos for batch in loaded.batches())
        pools, names = pools + judged_pools(loaded, judgements), loaded.names
    return learner.model(pools, names)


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

    return evaluate_collections(collections_of(runs, qrels, suite), measures, Filters(**reading), per_query).frame()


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
    plan = Plan(methods, tune, measures, baseline, folds, depth, testing, content_of(index, vectors, suite))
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


def pool(
    runs: RunsLike, depth: int | None = None, *, budget: int | None = None, **reading: Unpack[Reading]
) -> DataFrame:
    """Choose the documents to judge next.

    Args:
        runs: as for `fuse`.
        depth: take each run's first documents for each topic, this many.
        budget: take this many documents in all, over all the topics.
        reading: the keywords of `Reading`. `exclude` leaves out what is judged already, and does not deepen the pool.

    Returns:
        A frame of qid and docno, most useful first.
    """
    from orf_ir.reports.pooling import choose
    from orf_ir.trec.frames import frame_of

    qids, docnos = choose(runs, depth, budget, Filters(**reading))
    return frame_of({"qid": qids, "docno": docnos})


def audit_pool(
    runs: RunsLike,
    qrels: QrelsLike,
    depth: int = 10,
    *,
    teams: Mapping[str, str] | FilePath | None = None,
    measure: MeasureLike = "AP",
    **reading: Unpack[Reading],
) -> PoolAudit:
    """Count each run's and team's unique relevant documents, and leave each team out of the pool in turn.

    Args:
        runs, qrels: as for `evaluate`.
        depth: the depth to which the runs were pooled.
        teams: {run: team}, or a file of "run team" lines. By default each run is a team of its own.
        measure: what ranks the runs. Labels count as relevant from its `rel`.
        reading: the keywords of `Reading`.

    Returns:
        The audit.
    """
    from orf_ir.reports.audit import audit

    return audit(runs, qrels, depth, teams, measure, Filters(**reading))


def inspect(runs: RunsLike, **reading: Unpack[Reading]) -> Inspection:
    """Describe runs without qrels: their depths, ties and oddities, and which are near copies.

    Args:
        runs: as for `fuse`.
        reading: the keywords of `Reading`. Bad rows are listed as an oddity, and do not stop it.

    Returns:
        The inspection.
    """
    from orf_ir.reports.inspection import inspect_runs

    reading["skip_bad_rows"] = True
    return inspect_runs(Filters(**reading).runs(runs))


def explain(
    runs: RunsLike,
    qid: Id,
    docno: Id | None = None,
    method: str | Method = "oiq_copula",
    *,
    top: int = 10,
    index: IndexLike | None = None,
    vectors: VectorsLike | None = None,
    **reading: Unpack[Reading],
) -> Explanation:
    """Show why a query's documents rank where they do.

    Args:
        runs, method, index, vectors: as for `fuse`.
        qid: the query.
        docno: show this document, after those that dominate it; by default, the best documents.
        top: how many of those to show.
        reading: the keywords of `Reading`.

    Returns:
        The explanation.
    """
    from orf_ir.reports.explanation import explain_query

    top, method = whole_number(top, "top", 1 if docno is None else 0), as_method(method)
    prepare = partial(reading_content, method, content_of(index, vectors))
    return explain_query(Filters(**reading).runs(runs), qid, docno, method, top, prepare)


def check(
    path: FilePath,
    topics: TopicsLike | None = None,
    depth: int = 1000,
    *,
    exclude: Exclusions | None = None,
    drop_self: bool = False,
    tag_pattern: str = TAG_PATTERN,
    docno_pattern: str | None = None,
) -> list[Breach]:
    """Check a file against TREC's submission rules.

    Args:
        path: the run's file. In a folder each file is checked, and each message starts with its name.
        topics: as in `Reading`. Every one must be present, and no other.
        depth: the most documents for a topic.
        exclude: as in `Reading`. None of these documents may be listed.
        drop_self: no topic may list a document with its own id.
        tag_pattern, docno_pattern: a track's own regular expressions for a whole tag and a whole docno.

    Returns:
        Each breach; none if the file is valid.
    """
    found = breaches_by_file([path], topics, depth, exclude, drop_self, tag_pattern, docno_pattern)
    if path in found:
        return found[path]
    return [one._replace(message=f"{file.name}: {one.message}") for file, breaches in found.items() for one in breaches]


def read_run(path: RunLike, *, dask: bool = False, **reading: Unpack[Reading]) -> DataFrame:
    """Read one run, in any supported format.

    Args:
        path: the run.
        dask: give a Dask DataFrame of the file's rows as they stand.
        reading: the keywords of `Reading`.

    Returns:
        A frame of qid, docno, score and rank (from 0), best first. Distances are negated, and tied rows share a rank.
    """
    from orf_ir.trec.frames import frame_of, joined

    filters = Filters(**reading)
    if dask:
        from orf_ir.trec.partitions import read_partitions

        if not is_path(path) or filters.any:
            raise InputError("dask=True takes a file, and no filters")
        return read_partitions(path, filters.skip_bad_rows)  # type: ignore[arg-type]
    runs = _one_run(filters.runs([path]))
    note_distances(runs.runs)

    def columns(pool: Pool) -> dict[str, Any]:
        ranked = pool.only_run(pool.entry_order([-pool.ranks], None), None)
        return {
            "qid": take(pool.qids, pool.query),
            "docno": ranked.docnos,
            "score": ranked.raw_scores,
            "rank": pool.better,
        }

    frame = frame_of(joined(over_pools(runs, columns, "ordering")))
    if runs.runs[0].from_file_name:
        frame.attrs[NAME_ATTRIBUTE] = runs.names[0]
    return frame


def read_qrels(source: QrelsLike) -> DataFrame:
    """Read relevance judgements, in any supported format.

    Args:
        source: a path, "irds:NAME", a DataFrame or a {qid: {docno: label}} dict; or a list of those, which are merged.

    Returns:
        A frame of qid, docno and label; and iteration, where a query has several subtopics.
    """
    from orf_ir.trec.frames import qrels_frame

    return qrels_frame(load_qrels(source))


def read_topics(path: FilePath, field: str | Sequence[str] | None = None) -> DataFrame:
    """Read topics, in any supported format.

    Args:
        path: a file, or "irds:NAME".
        field: the part of a topic that is its query, such as "description", or several to join; by default its query,
            text or title.

    Returns:
        A frame of qid and query.
    """
    return topics_frame(path, field)


def write_run(run: RunLike, path: FilePath, tag: str = "orf_ir", *, depth: int | None = None) -> None:
    """Write a run, highest score first, with scores that make every evaluator see that order.

    Args:
        run: the run. Ranks only order equal scores.
        path: TREC lines, unless it ends in .json, .jsonl, .csv or .parquet. A further .gz, .bz2, .xz or .zst
            compresses.
        tag: TREC's sixth column.
        depth: the most documents for a query.
    """
    if is_path(run):
        refuse_overwriting(path, [run])  # type: ignore[list-item]
    writer, depth = Writer.for_path(path, tag), depth_limit(depth)
    runs = _one_run(load_runs([run], find_distances=False))

    def encoded(pool: Pool) -> Any:
        return writer.encode(pool.only_run(pool.entry_order([-pool.ranks], depth), depth))

    with replacing(path) as stream:
        writer.write(stream, over_pools(runs, encoded, "writing"))


def _one_run(runs: RunSet) -> RunSet:
    if len(runs.runs) > 1:
        raise InputError(f"expected one run, but these are {len(runs.runs)}: {', '.join(runs.names)[:200]}")
    if not len(runs.qids):
        raise InputError("the run holds no rows")
    return runs


# The steps below are shared with the command line, which does without DataFrames.


def content_of(index: Any, vectors: Any, suite: Any = None) -> Content | None:
    if index is None and vectors is None:
        return None
    if suite is not None:
        raise InputError("an index or vectors belong to one collection, so they cannot go with a suite")
    from orf_ir.text.content import Content

    return Content.of(index, vectors)


def reading_content(method: Method, content: Content | None, runs: RunSet) -> Method:
    """The method, followed by feedback if there is content to read."""
    settings = getattr(method, "feedback", None)
    if content is None:
        if settings:
            note("the model was fitted with feedback, which needs an index or vectors; this is its fusion alone")
        return method
    from orf_ir.fusion.with_feedback import with_feedback

    content.check(batch.docnos for batch in runs.batches())
    return with_feedback(method, content, settings)


def breaches_by_file(
    paths: Iterable[FilePath], topics: Any, depth: int, exclude: Any, drop_self: bool, tag: str, docno: str | None
) -> dict[Any, list[Breach]]:
    rules = Rules(
        None if topics is None else dict.fromkeys(load_topic_ids(topics)),
        whole_number(depth, "the depth"),
        pattern(tag, "the pattern of tags"),
        None if docno is None else pattern(docno, "the pattern of docnos"),
        Filters(exclude=exclude).excluded,
        drop_self,
    )
    return {file: rules.breaches(file) for path in paths for file in files_in(path, "run files")}
