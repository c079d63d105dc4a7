"""Reading, writing and checking files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from orf_ir.arrays import take
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import over_pools
from orf_ir.io.files import is_path, refuse_overwriting, replacing
from orf_ir.io.filters import Filters, Reading
from orf_ir.io.merging import Merge
from orf_ir.io.qrels import load_qrels
from orf_ir.io.runs.direction import note_distances
from orf_ir.io.runs.loading import load_runs
from orf_ir.io.runs.names import NAME_ATTRIBUTE
from orf_ir.io.runs.store import RunSet
from orf_ir.io.runs.writing import Encoded, RunWriter
from orf_ir.io.submission import TAG_PATTERN, Breach, Rules, check_files
from orf_ir.io.topics import topics_frame
from orf_ir.messages import InputError
from orf_ir.ordering import Ranked
from orf_ir.parameters import depth_limit
from orf_ir.type_aliases import Exclusions, FilePath, QrelsLike, RunLike, TopicsLike

if TYPE_CHECKING:
    from pandas import DataFrame
    from typing_extensions import Unpack

    from orf_ir.io.runs.frames import FrameColumns


def read_run(path: RunLike, *, dask: bool = False, **reading: Unpack[Reading]) -> DataFrame:
    """Read one run, in any supported format.

    Args:
        path: the run, as a file, a DataFrame or a {qid: {docno: score}} dict.
        dask: whether to return a Dask DataFrame of the file's rows as they stand, after any
            filters. The file is checked at once.
        reading: the filter options, which `Reading` describes.

    Returns:
        A frame of qid, docno, score and rank, with each query's best document first. Ranks start
        at 0, and tied rows share one. Distances are negated, so a higher score is always better.
    """
    from orf_ir.io.runs.frames import frame_of, joined

    filters = Filters.from_keywords("read_run", reading)
    if dask:
        from orf_ir.io.distributed import read_dask_frame

        return read_dask_frame(path, filters)
    runs = filters.runs([path])
    _require_one_run(runs)
    note_distances(runs.runs)
    frame = frame_of(joined(over_pools(runs, _run_columns, "ordering")))
    [run] = runs.runs
    if run.from_file_name:
        frame.attrs[NAME_ATTRIBUTE] = run.name
    return frame


def read_qrels(source: QrelsLike, *, merge: Merge | None = None) -> DataFrame:
    """Read relevance judgements, in any supported format.

    Args:
        source: a path, "irds:NAME", a DataFrame or a {qid: {docno: label}} dict, or a list of
            those to merge. A row whose label is blank counts as unjudged.
        merge: the rule for a document with different labels, which is otherwise an error. It gets
            the label that was given "first", the label of the "majority", or the highest ("max").

    Returns:
        A frame of qid, docno and label. If some query has several subtopics, the frame has a row
        for each, which the column `iteration` names.
    """
    from orf_ir.io.runs.frames import qrels_frame

    return qrels_frame(load_qrels(source, merge))


def read_topics(path: FilePath, field: str | Sequence[str] | None = None) -> DataFrame:
    """Read topics, in any supported format.

    Args:
        path: a file, or "irds:NAME".
        field: the part of a topic that is its query, such as "description", or several parts to
            join. By default it is the topic's query, text or title.

    Returns:
        A frame of qid and query.
    """
    return topics_frame(path, field)


def write_run(
    run: RunLike, path: FilePath, tag: str = "orf_ir", *, depth: int | None = None
) -> None:
    """Write a run, highest score first, with scores that make every evaluator see that order.

    Args:
        run: the run. Its ranks only order equal scores.
        path: the file to write. It gets TREC lines unless its name ends in .json, .jsonl, .csv or
            .parquet. A further .gz, .bz2, .xz or .zst compresses it.
        tag: the sixth column of TREC lines.
        depth: the most documents for a query, or None for all.
    """
    if is_path(run):
        refuse_overwriting(path, [run])
    writer = RunWriter.for_path(path, tag)
    depth = depth_limit(depth)
    runs = load_runs([run], find_distances=False)
    _require_one_run(runs)

    def encode(pool: Pool) -> Encoded:
        return writer.encode(_in_own_order(pool, depth))

    with replacing(path) as stream:
        writer.write(stream, over_pools(runs, encode, "writing"))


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
        path: the run's file, or a folder of them. For a folder, each message starts with its
            file's name, and no two files may have the same tag.
        topics: the topics, as `Reading` describes them. Every one must be present, and no other.
        depth: the most documents for a topic.
        exclude: documents that may not be listed, as `Reading` describes them.
        drop_self: whether a topic may not list the document with its own id.
        tag_pattern: the regular expression that a whole tag must match.
        docno_pattern: the regular expression that a whole docno must match, if any.

    Returns:
        Every breach of the rules. The list is empty if the file is valid.
    """
    rules = Rules.of(
        topics=topics,
        depth=depth,
        exclude=exclude,
        drop_self=drop_self,
        tag_pattern=tag_pattern,
        docno_pattern=docno_pattern,
    )
    found = check_files([path], rules)
    if path in found:
        return found[path]
    return [
        breach._replace(message=f"{Path(file).name}: {breach.message}")
        for file, breaches in found.items()
        for breach in breaches
    ]


def _require_one_run(runs: RunSet) -> None:
    if len(runs.runs) > 1:
        names = ", ".join(runs.names)[:200]
        raise InputError(f"expected one run, but these are {len(runs.runs)}: {names}")
    if not len(runs.qids):
        raise InputError("the run holds no rows")


def _in_own_order(pool: Pool, depth: int | None) -> Ranked:
    """The rankings of a pool that holds one run."""
    return pool.only_run(pool.entry_order([-pool.ranks], depth), depth)


def _run_columns(pool: Pool) -> FrameColumns:
    ranked = _in_own_order(pool, depth=None)
    return {
        "qid": take(pool.qids, pool.query),
        "docno": ranked.docnos,
        "score": ranked.raw_scores,
        "rank": pool.better,
    }
