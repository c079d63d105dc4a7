"""The filters that drop or join a run's rows: exclusions, and passages."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import NO_TEXTS, Bools, Texts, take, texts_where, to_numpy
from orf_ir.io import mismatch
from orf_ir.io.exclusions import Excluded
from orf_ir.io.parsing.rows import Rows
from orf_ir.io.runs.compound_ids import aggregate_passages, split_ids
from orf_ir.io.runs.store import Batch
from orf_ir.messages import count, note
from orf_ir.type_aliases import Aggregate


@dataclass(frozen=True)
class RowTally:
    """What a `RowFilter` met in some queries of a run. Tallies add up, in the queries' order.

    Attributes:
        dropped: the number of rows that it dropped.
        has_passages: whether any docno held the passages' separator.
        has_negative_scores: whether any row that it kept had a finite score below 0.
        examples: the first query's docnos.
    """

    dropped: int = 0
    has_passages: bool = False
    has_negative_scores: bool = False
    examples: Texts = field(default_factory=lambda: NO_TEXTS)

    def __add__(self, other: "RowTally") -> "RowTally":
        return RowTally(
            self.dropped + other.dropped,
            self.has_passages or other.has_passages,
            self.has_negative_scores or other.has_negative_scores,
            self.examples if len(self.examples) else other.examples,
        )


@dataclass(frozen=True)
class RowFilter:
    """Each query is filtered by itself, so the work can be shared among threads or machines."""

    excluded: Excluded | None
    drop_self: bool
    passages: str | None
    aggregate: Aggregate

    def apply(self, batch: Batch) -> tuple[Rows, RowTally]:
        """Filter a batch that holds one run. The notes are left for `report`."""
        rows = batch.rows()
        dropped = self._is_dropped(batch, rows.qids, rows.docnos)
        if self.passages is None:
            tally = RowTally(int(dropped.sum()), examples=_examples(batch, rows.docnos))
            return rows.at(np.flatnonzero(~dropped)), tally

        documents, passages = split_ids(rows.docnos, self.passages)
        dropped |= self._is_dropped(batch, rows.qids, documents)
        kept = np.flatnonzero(~dropped)
        filtered = replace(rows, docnos=documents).at(kept)
        tally = RowTally(
            dropped=int(dropped.sum()),
            has_passages=not documents.equals(rows.docnos),
            has_negative_scores=bool((filtered.scores[np.isfinite(filtered.scores)] < 0).any()),
            examples=_examples(batch, documents),
        )
        if len(kept):
            distances = bool(batch.distances[0])
            filtered = aggregate_passages(
                filtered, batch.ranking[kept], take(passages, kept), self.aggregate, distances
            )
        return filtered, tally

    def _is_dropped(self, batch: Batch, qids: Texts, docnos: Texts) -> Bools:
        dropped = np.zeros(len(docnos), np.bool_)
        if self.excluded is not None:
            dropped |= self.excluded.holds(batch.qids, batch.ranking, docnos)
        if self.drop_self:
            dropped |= to_numpy(pc.equal(qids, docnos))
        return dropped

    def report(self, name: str, tally: RowTally) -> None:
        """Give the notes on a whole run."""
        is_empty = not len(tally.examples)
        if is_empty:
            return
        if self.passages is not None and not tally.has_passages:
            note(f"{name}: no docno holds {self.passages!r}, so each is taken for a whole document")
        if self.aggregate == "sum" and tally.has_negative_scores:
            note(
                f"{name}: it has negative scores or only ranks, so in such a query each passage"
                " adds its distance above the lowest score to the sum"
            )
        if tally.dropped:
            note(f"{name}: dropped {count(tally.dropped, 'excluded row')}")
        if self.excluded is not None:
            _note_unmatched(name, tally, self.excluded.all_docnos)


def _examples(batch: Batch, docnos: Texts) -> Texts:
    return texts_where(docnos, batch.ranking == 0).sort()


def _note_unmatched(name: str, tally: RowTally, excluded: Texts) -> None:
    if tally.dropped:
        mismatch.note_lost_zeros({name: tally.examples, "the list to exclude": excluded})
    elif len(excluded):
        sides = mismatch.describe(tally.examples, excluded, "the list has")
        note(f"{name} holds no excluded document: {sides}")
    else:
        note(f"{name} holds no excluded document")
