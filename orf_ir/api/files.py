"""Reading, writing and checking files."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from orf_ir.arrays import take
from orf_ir.fusion.candidates import Pool
from orf_ir.fusion.driver import over_pools
from orf_ir.io.files import files_in, is_path, refuse_overwriting, replacing
from orf_ir.io.filters import Filters, Reading
from orf_ir.io.qrels import load_qrels
from orf_ir.io.runs.direction import note_distances
from orf_ir.io.runs.loading import NAME_ATTRIBUTE, load_runs
from orf_ir.io.runs.store import RunSet
from orf_ir.io.runs.writing import RunWriter
from orf_ir.io.submission import TAG_PATTERN, Breach, Rules, pattern
from orf_ir.io.topics import load_topic_ids, topics_frame
from orf_ir.messages import InputError
from orf_ir.parameters import depth_limit, whole_number
from orf_ir.type_aliases import (
    Exclusions,
    FilePath,
    QrelsLike,
    RunLike,
    TopicsLike,
)

if TYPE_CHECKING:
    from pandas import DataFrame
    from typing_extensions import Unpack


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
    return [
        one._replace(message=f"{file.name}: {one.message}")
        for file, breaches in found.items()
        for one in breaches
    ]


def read_run(path: RunLike, *, dask: bool = False, **reading: Unpack[Reading]) -> DataFrame:
    """Read one run, in any supported format.

    Args:
        path: the run.
        dask: give a Dask DataFrame of the file's rows as they stand.
        reading: the keywords of `Reading`.

    Returns:
        A frame of qid, docno, score and rank (from 0), best first. Distances are negated, and tied rows share a rank.
    """
    from orf_ir.io.runs.frames import frame_of, joined

    filters = Filters(**reading)
    if dask:
        from orf_ir.io.runs.partitions import read_partitions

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
    from orf_ir.io.runs.frames import qrels_frame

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


def write_run(
    run: RunLike, path: FilePath, tag: str = "orf_ir", *, depth: int | None = None
) -> None:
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
    writer, depth = RunWriter.for_path(path, tag), depth_limit(depth)
    runs = _one_run(load_runs([run], find_distances=False))

    def encoded(pool: Pool) -> Any:
        return writer.encode(pool.only_run(pool.entry_order([-pool.ranks], depth), depth))

    with replacing(path) as stream:
        writer.write(stream, over_pools(runs, encoded, "writing"))


def _one_run(runs: RunSet) -> RunSet:
    if len(runs.runs) > 1:
        raise InputError(
            f"expected one run, but these are {len(runs.runs)}: {', '.join(runs.names)[:200]}"
        )
    if not len(runs.qids):
        raise InputError("the run holds no rows")
    return runs


def breaches_by_file(
    paths: Iterable[FilePath],
    topics: Any,
    depth: int,
    exclude: Any,
    drop_self: bool,
    tag: str,
    docno: str | None,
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
