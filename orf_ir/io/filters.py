"""The one step between reading and any fusing or scoring: query variants, topics, passages and exclusions."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypedDict, get_args

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import (
    NO_TEXTS,
    Bools,
    Ints,
    Texts,
    join_texts,
    places_among,
    starts_group,
    take,
    to_numpy,
    to_texts,
)
from orf_ir.io import mismatch
from orf_ir.io.datasets import dataset_name
from orf_ir.io.files import is_path, naming, open_bytes, read_text
from orf_ir.io.parsing.layout import DOCNO_NAMES, plain_name
from orf_ir.io.parsing.rows import Rows, frame_ids, id_text, is_frame
from orf_ir.io.qrels import Merge, Qrels, load_qrels
from orf_ir.io.runs.loading import load_runs, retrieved
from orf_ir.io.runs.spill import Spill
from orf_ir.io.runs.store import Batch, Run, RunSet, Segment
from orf_ir.io.topics import load_topic_ids
from orf_ir.messages import InputError, count, note
from orf_ir.parameters import choice
from orf_ir.threads import in_threads
from orf_ir.type_aliases import Aggregate, Exclusions, TopicsLike

AGGREGATES = get_args(Aggregate)


class Reading(TypedDict, total=False):
    """How to read and filter runs. Every function that takes runs takes these keywords.

    Attributes:
        topics: keep only these topics: a file of topics, qrels or ids, a frame with a qid column, or the ids.
        exclude: documents to drop from the runs and the qrels. Qrels drop each judged document from its own topic; a
            list of docnos, or a file with one on each line, drops them from every topic.
        drop_self: drop a document whose id is its query's, as BEIR does.
        passages: the text between a document's id and its passage's, such as "#". Passages become documents.
        aggregate: a document gets its best passage's score ("max"), its earliest listed passage's ("first"), or the
            sum of its passages' ("sum").
        variants: the text between a topic's id and its query variant's. Each variant becomes a run of its own.
        skip_bad_rows: drop unreadable rows of runs, and count them in a note.
        merge: the rule for a document that the qrels label in different ways.
    """

    topics: TopicsLike | None
    exclude: Exclusions | None
    drop_self: bool
    passages: str | None
    aggregate: Aggregate
    variants: str | None
    skip_bad_rows: bool
    merge: Merge | None


@dataclass(frozen=True)
class Excluded:
    pairs: tuple[Qrels, ...]
    docnos: Texts

    @classmethod
    def of(cls, exclude: Any) -> "Excluded":
        if isinstance(exclude, Excluded):
            return exclude
        single = is_path(exclude) or is_frame(exclude) or isinstance(exclude, Mapping | Qrels)
        pairs, docnos = [], []
        for source in [exclude] if single else exclude:
            if is_frame(source) and list(source.columns) in (["docno"], ["qid", "docno"]):
                if len(source.columns) == 1:
                    docnos.append(frame_ids(source, "docno"))
                elif len(source):
                    pairs.append(load_qrels(source.assign(label=0)))
            elif (
                not single
                and isinstance(source, str | int | np.integer)
                and not _names_file(source)
            ):
                docnos.append(to_texts([id_text(source)]))
            elif (
                is_path(source)
                and not dataset_name(source)
                and (lines := _short_lines(source)) is not None
            ):
                docnos.append(to_texts([line[0] for line in lines if len(line) == 1]))
                if judged := [line for line in lines if len(line) == 2]:
                    pairs.append(load_qrels(_unlabelled(judged)))
            else:
                pairs.append(load_qrels(source))
        return cls(tuple(pairs), join_texts(docnos))

    def holds(self, qids: Texts, query: Ints, docnos: Texts) -> Bools:
        found = places_among(docnos, self.docnos) >= 0
        for qrels in self.pairs:
            found |= ~np.isnan(qrels.labels_of(qids, query, docnos))
        return found


def _names_file(source: Any) -> bool:
    """In a list, text is a docno unless there is such a file."""
    return isinstance(source, str) and bool(dataset_name(source) or os.path.isfile(source))  # noqa: PTH113


def _short_lines(path: Any) -> list[list[str]] | None:
    """The words of a file of "docno" or "qid docno" lines; None for a file of qrels."""
    with naming(path), open_bytes(path) as stream:
        if (
            stream.read(64)
            .removeprefix(b"\xef\xbb\xbf")
            .lstrip()
            .startswith((b"PAR1\x15", b"\x04", b"{", b"["))
        ):
            return None
    filled = [
        line.strip()
        for line in read_text(path).split("\n")
        if line.strip() and line.lstrip()[0] != "#"
    ]
    delimiter = next(
        (mark for mark in "\t,;" if filled and all(mark in line for line in filled)), None
    )
    lines = [[cell.strip(' "') for cell in line.split(delimiter)] for line in filled]
    if lines and (
        len(lines[0]) > 2 or (len(filled[0].split()) > 2 and filled[0].split()[1] in ("0", "Q0"))
    ):
        return None
    if len({len(words) for words in lines}) > 1:
        raise InputError(f"{path}: its lines must be all 'docno', all 'qid docno', or qrels")
    return lines[1:] if lines and plain_name(lines[0][-1]) in DOCNO_NAMES else lines


def _unlabelled(pairs: list[list[str]]) -> dict[str, dict[str, int]]:
    qrels: dict[str, dict[str, int]] = {}
    for qid, docno in pairs:
        qrels.setdefault(qid, {})[docno] = 0
    return qrels


@dataclass(frozen=True)
class Filters:
    """`Reading`, checked and put to work."""

    topics: Any = None
    exclude: Any = None
    drop_self: bool = False
    passages: str | None = None
    aggregate: str = "max"
    variants: str | None = None
    skip_bad_rows: bool = False
    merge: Merge | None = None

    @classmethod
    def from_keywords(cls, function: str, reading: Reading) -> "Filters":
        """The filters that a public function was given as `**reading`."""
        for keyword in reading:
            if keyword not in Reading.__annotations__:
                raise TypeError(f"{function}() got an unexpected keyword argument {keyword!r}")
        return cls(**reading)

    def __post_init__(self) -> None:
        choice(self.aggregate, "aggregate", AGGREGATES)
        if self.aggregate != "max" and self.passages is None:
            raise InputError("aggregate applies to passages; give their separator too")
        for name in ("passages", "variants"):
            if (separator := getattr(self, name)) is not None and not (
                isinstance(separator, str) and separator
            ):
                raise InputError(
                    f"{name} must be the text that separates the two parts of an id, not {separator!r}"
                )

    @cached_property
    def qids(self) -> Texts | None:
        return None if self.topics is None else to_texts(load_topic_ids(self.topics))

    @cached_property
    def excluded(self) -> Excluded | None:
        return None if self.exclude is None else Excluded.of(self.exclude)

    @property
    def changes_rows(self) -> bool:
        return self.exclude is not None or self.drop_self or self.passages is not None

    @property
    def any(self) -> bool:
        return self.changes_runs

    @property
    def changes_runs(self) -> bool:
        return self.changes_rows or self.topics is not None or self.variants is not None

    def keeping_excluded(self) -> "Filters":
        return replace(self, exclude=None)

    def runs(self, runs: Any) -> RunSet:
        """Read the runs, and filter them."""
        qids, _ = self.qids, self.excluded  # a mistake in these shows before the long part
        loaded = load_runs(retrieved(runs, self.topics), skip_bad_rows=self.skip_bad_rows)
        if self.variants is not None:
            loaded = RunSet([part for run in loaded.runs for part in _variants(run, self.variants)])
        if qids is not None:
            self._require_topics(loaded.qids, "runs")
            loaded = loaded.only(qids)
        if not self.changes_rows:
            return loaded
        spill = Spill()
        return RunSet([self._filtered(run, spill) for run in loaded.runs])

    def qrels(self, source: Any) -> Qrels:
        """Read the qrels. A residual collection lacks the excluded documents' judgements too."""
        qrels = load_qrels(source, self.merge)
        if self.qids is not None:
            self._require_topics(qrels.qids, "qrels")
            qrels = qrels.at(np.flatnonzero(places_among(qrels.qids, self.qids) >= 0))
        if self.excluded is not None:
            qrels = qrels.where(~self.excluded.holds(qrels.qids, qrels.query, qrels.docnos))
            if not len(qrels):
                raise InputError(
                    "every judged document is excluded, so nothing is left to measure against"
                )
        return qrels

    def _require_topics(self, qids: Texts, owner: str) -> None:
        assert self.qids is not None
        if not len(self.qids):
            raise InputError("the list of topics is empty")
        if len(qids) and (places_among(self.qids, qids) < 0).all():
            sides = mismatch.describe(self.qids, qids, f"the {owner} have")
            raise InputError(f"the list of topics shares no query with the {owner}: {sides}")

    def _filtered(self, run: Run, spill: Spill) -> Run:
        batches = list(
            in_threads(lambda batch: self._segment(batch, spill), RunSet([run]).batches())
        )
        segments, dropped, split = zip(*batches, strict=True) if batches else ((), (), (True,))
        if self.passages is not None and not any(split):
            note(
                f"{run.name}: no docno holds {self.passages!r}, so each is taken for a whole document"
            )
        if sum(dropped):
            note(f"{run.name}: dropped {count(sum(dropped), 'excluded row')}")
        elif self.excluded is not None and batches:
            ours = next(RunSet([run]).batches()).docnos
            theirs = join_texts(
                [self.excluded.docnos, *(qrels.docnos for qrels in self.excluded.pairs)]
            )
            sides = f": {mismatch.describe(ours, theirs, 'the list has')}" if len(theirs) else ""
            note(f"{run.name} holds no excluded document{sides}")
        return replace(run, segments=segments)

    def _segment(self, batch: Batch, spill: Spill) -> tuple[Segment, int, bool]:
        """The filtered rows, how many were dropped, and whether any was a passage."""
        rows = batch.rows()
        documents, suffixes = (
            (rows.docnos, NO_TEXTS)
            if self.passages is None
            else _halves(rows.docnos, self.passages)
        )
        dropped = np.zeros(len(rows), np.bool_)
        for docnos in [documents] if self.passages is None else [documents, rows.docnos]:
            if self.excluded is not None:
                dropped |= self.excluded.holds(batch.qids, batch.ranking, docnos)
            if self.drop_self:
                dropped |= to_numpy(pc.equal(rows.qids, docnos))
        kept = np.flatnonzero(~dropped)
        filtered = replace(rows, docnos=documents).at(kept)
        if self.passages is not None and len(kept):
            filtered = self._aggregated(
                filtered, batch.ranking[kept], take(suffixes, kept), bool(batch.distances[0])
            )
        return Segment.of(filtered, spill), int(dropped.sum()), not documents.equals(rows.docnos)

    def _aggregated(self, rows: Rows, query: Ints, suffixes: Texts, distances: bool) -> Rows:
        if distances and self.aggregate == "sum":
            raise InputError(
                "a run's scores are distances, whose sum over passages means nothing; use max or first"
            )
        document = to_numpy(rows.docnos.dictionary_encode().indices)
        # In natural order, 2 before 10.
        passage = to_numpy(pc.rank(pc.utf8_lpad(suffixes, 20, "0"), tiebreaker="dense"))
        best = (rows.ranks, rows.scores if distances else -rows.scores)
        order = np.lexsort((*best, passage, document, query))
        order = order[
            starts_group(query[order], document[order], passage[order])
        ]  # a repeated passage counts once
        starts = np.flatnonzero(starts_group(query[order], document[order]))
        if self.aggregate == "first":
            return rows.at(order[starts])
        chosen = rows.at(
            order[np.lexsort([key[order] for key in (*best, document, query)])[starts]]
        )
        if self.aggregate == "max":
            return chosen
        with np.errstate(invalid="ignore"):
            sums = np.add.reduceat(rows.scores[order], starts)
        return replace(
            chosen, numbers={"score": np.where(np.isnan(sums), np.inf, sums), "rank": chosen.ranks}
        )


def _halves(ids: Texts, separator: str) -> tuple[Texts, Texts]:
    """Each id before and after its last separator. One with no separator is all first half."""
    escaped = "".join(f"\\x{{{ord(character):x}}}" for character in separator)
    before = pc.replace_substring_regex(ids, f"(?s)^(.+){escaped}.*$", r"\1", max_replacements=1)
    after = pc.replace_substring_regex(
        ids, f"(?s)^(?:.+{escaped}(.*)|.*)$", r"\1", max_replacements=1
    )
    return before, after


def _variants(run: Run, separator: str) -> list[Run]:
    """The run's k-th variants of all topics make one run where variants have labels of their own for each topic."""
    qids = RunSet([run]).qids
    topics, labels = _halves(qids, separator)
    if topics.equals(qids):
        note(f"{run.name}: no qid holds {separator!r}, so the run has no variants")
        return [run]
    names = labels.to_pylist()
    distinct = set(names)
    if len(distinct) > 2 * np.bincount(to_numpy(topics.dictionary_encode().indices)).max():
        seen: dict[str, int] = {}
        for place, topic in enumerate(topics.to_pylist()):
            seen[topic] = seen.get(topic, 0) + 1
            names[place] = str(seen[topic])
    variant_names = sorted(set(names), key=lambda name: (len(name), name))
    variant = places_among(to_texts(names), to_texts(variant_names))
    places = [places_among(segment.qids, qids) for segment in run.segments]
    renamed = [
        replace(segment, qids=take(topics, at))
        for segment, at in zip(run.segments, places, strict=True)
    ]
    return [
        replace(
            run,
            name=f"{run.name}{separator}{name}" if name else run.name,
            segments=tuple(
                one.at(np.flatnonzero(variant[at] == number))
                for one, at in zip(renamed, places, strict=True)
            ),
        )
        for number, name in enumerate(variant_names)
    ]
