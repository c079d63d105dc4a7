"""The one step between reading runs or qrels and fusing or scoring them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypedDict, get_args

import numpy as np

from orf_ir.arrays import Texts, is_among, texts_where, to_texts
from orf_ir.io import mismatch
from orf_ir.io.exclusions import Excluded
from orf_ir.io.merging import MERGE_RULES, Merge
from orf_ir.io.qrels import Qrels, load_qrels
from orf_ir.io.runs.loading import load_runs, retrieved
from orf_ir.io.runs.spill import Spill
from orf_ir.io.runs.store import Batch, Run, RunSet, Segment
from orf_ir.messages import InputError, count, note
from orf_ir.parameters import choice
from orf_ir.threads import in_threads
from orf_ir.type_aliases import Aggregate, Exclusions, TopicsLike

# Most commands filter nothing, so each filter is imported only where it is used.
if TYPE_CHECKING:
    from orf_ir.io.row_filter import RowFilter

AGGREGATES = get_args(Aggregate)


class Reading(TypedDict, total=False):
    """The filter options, which every function that reads runs takes as keywords.

    Attributes:
        topics: the topics to keep, as a file of topics, qrels or ids, as a frame with a qid
            column, or as a list of ids.
        exclude: the documents to drop from the runs and the qrels. Qrels drop each judged document
            from its own topic. A list of docnos, or a file with one on each line, drops them from
            every topic.
        drop_self: whether to drop a document whose id is its query's, as BEIR does.
        passages: the text between a document's id and its passage's, such as "#". The passages of
            a document then become one row.
        aggregate: whether a document gets the score of its best passage ("max"), the score of its
            lowest-numbered passage ("first"), or the sum of its passages' scores ("sum").
        variants: the text between a topic's id and its query variant's. Each variant then becomes
            a run of its own.
        skip_bad_rows: whether to drop the rows of runs that cannot be read, with a note.
        merge: the rule for a document that the qrels label in different ways. It gets the label
            that was given "first", the label of the "majority", or the highest ("max").
    """

    topics: TopicsLike | None
    exclude: Exclusions | Excluded | None
    drop_self: bool
    passages: str | None
    aggregate: Aggregate
    variants: str | None
    skip_bad_rows: bool
    merge: Merge | None


@dataclass(frozen=True)
class Filters:
    """Reads runs and qrels under the filter options, which `Reading` describes."""

    topics: TopicsLike | None = None
    exclude: Exclusions | Excluded | None = None
    drop_self: bool = False
    passages: str | None = None
    aggregate: Aggregate = "max"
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
        _check_separator(self.passages, "passages")
        _check_separator(self.variants, "variants")
        if self.merge is not None:
            choice(self.merge, "merge", MERGE_RULES)

    @cached_property
    def qids(self) -> Texts | None:
        """The ids of the topics to keep, or None to keep all."""
        if self.topics is None:
            return None
        from orf_ir.io.topics import load_topic_ids

        return to_texts(load_topic_ids(self.topics))

    @cached_property
    def excluded(self) -> Excluded | None:
        return None if self.exclude is None else Excluded.of(self.exclude)

    @property
    def row_filter(self) -> "RowFilter | None":
        """The filters that look at each row, or None if there are none."""
        if self.exclude is None and not self.drop_self and self.passages is None:
            return None
        from orf_ir.io.row_filter import RowFilter

        return RowFilter(self.excluded, self.drop_self, self.passages, self.aggregate)

    @property
    def changes_runs(self) -> bool:
        return self.topics is not None or self.variants is not None or self.row_filter is not None

    def keeping_excluded(self) -> "Filters":
        return replace(self, exclude=None)

    def runs(self, runs: object) -> RunSet:
        """Read the runs, and filter them."""
        # These short files are read first, so that a mistake in them shows at once.
        row_filter = self.row_filter
        _ = self.qids
        loaded = load_runs(retrieved(runs, self.topics), skip_bad_rows=self.skip_bad_rows)
        loaded = self.choose_queries(loaded)
        if row_filter is None:
            return loaded
        spill = Spill()
        return RunSet([_filter_rows(run, row_filter, spill) for run in loaded.runs])

    def choose_queries(self, runs: RunSet) -> RunSet:
        """Split the variants and keep the listed topics. This looks at the runs' qids alone."""
        if self.variants is not None:
            from orf_ir.io.runs.compound_ids import split_variants

            variants = [part for run in runs.runs for part in split_variants(run, self.variants)]
            runs = RunSet(variants)
        if self.qids is not None:
            _check_topics(self.qids, runs.qids, "runs")
            runs = runs.only(self.qids)
        if self.excluded is not None:
            self.excluded.require_same_spelling(runs.qids, "the runs have")
        return runs

    def qrels(self, source: object) -> Qrels:
        """Read the qrels. As in a residual collection, excluded documents lose their labels."""
        qrels = load_qrels(source, self.merge)
        if self.qids is not None:
            _check_topics(self.qids, qrels.qids, "qrels")
            qrels = qrels.at(np.flatnonzero(is_among(qrels.qids, self.qids)))
        if self.excluded is not None:
            self.excluded.require_same_spelling(qrels.qids, "the qrels have")
            qrels = qrels.where(~self.excluded.holds(qrels.qids, qrels.query, qrels.docnos))
            if not len(qrels):
                raise InputError(
                    "every judged document is excluded, so nothing is left to measure against"
                )
        return qrels


def _check_separator(separator: object, name: str) -> None:
    if separator is not None and (not isinstance(separator, str) or not separator):
        raise InputError(
            f"{name} must be the text that separates the two parts of an id, not {separator!r}"
        )


def _check_topics(topics: Texts, qids: Texts, owner: str) -> None:
    """Say which listed topics are not among the qids of the runs or the qrels.

    It is an error if none is there, or if some are there under another spelling.
    """
    if not len(topics):
        raise InputError("the list of topics is empty")
    unmatched = texts_where(topics, ~is_among(topics, qids))
    if not len(unmatched) or not len(qids):
        return
    other = f"the {owner} have"
    if len(unmatched) == len(topics):
        sides = mismatch.describe(topics, qids, other)
        raise InputError(f"the list of topics shares no query with the {owner}: {sides}")
    match = mismatch.respelled(topics, qids)
    if match is not None:
        raise InputError(f"the list of topics spells some ids differently: {match.describe(other)}")
    summary = f"the {owner} lack {len(unmatched):,} of the {count(len(topics), 'listed topic')}"
    note(f"{summary}, such as {unmatched[0].as_py()!r}")


def _filter_rows(run: Run, row_filter: "RowFilter", spill: Spill) -> Run:
    from orf_ir.io.row_filter import RowTally

    def filter_batch(batch: Batch) -> tuple[Segment, RowTally]:
        rows, tally = row_filter.apply(batch)
        return Segment.of(rows, spill), tally

    results = list(in_threads(filter_batch, RunSet([run]).batches()))
    row_filter.report(run.name, sum((tally for _, tally in results), RowTally()))
    return replace(run, segments=tuple(segment for segment, _ in results))
