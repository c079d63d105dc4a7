"""What joining runs shows about them: repeated documents, and runs that share no document."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from orf_ir.arrays import Ints, Texts, join_texts, take
from orf_ir.fusion.candidates import Pool
from orf_ir.io import mismatch
from orf_ir.io.query_order import number_queries
from orf_ir.messages import count, note


class Example(NamedTuple):
    """A run's ids for one query, from which a note can quote."""

    qid: Texts  # of length 1
    docnos: Texts


class PoolTally(NamedTuple):
    """The findings from some pools. The order in which pools are merged does not matter."""

    repeats: Ints  # for each run, the rows that listed a document again
    sharing: frozenset[int]  # the runs that list a document which another run lists too
    examples: dict[int, Example]  # by run, from its first query; only where a note may need them

    @classmethod
    def of(cls, pool: Pool, *, all_share: bool = False) -> "PoolTally":
        """Tally one pool. `all_share` skips the search if earlier pools have settled it."""
        n_runs = pool.n_runs
        sharing = frozenset(range(n_runs)) if all_share else _sharing_runs(pool)
        if n_runs == 1 or len(sharing) == n_runs:
            return cls(pool.repeats, sharing, {})
        # The note about a run that shares nothing quotes its ids beside those of the first other
        # run. So it needs examples from such runs, and from the first two.
        answering = np.flatnonzero(pool.depths.any(axis=1)).tolist()
        quoted = set(answering[:2]) | (set(answering) - sharing)
        return cls(pool.repeats, sharing, {run: _example(pool, run) for run in quoted})

    def merged(self, other: "PoolTally") -> "PoolTally":
        examples = self.examples | other.examples
        for run in self.examples.keys() & other.examples.keys():
            examples[run] = _earlier(self.examples[run], other.examples[run])
        return PoolTally(self.repeats + other.repeats, self.sharing | other.sharing, examples)

    def report(self, names: Sequence[str]) -> None:
        note_repeats(names, self.repeats)
        if len(self.examples) > 1:
            self._note_unshared(names)

    def _note_unshared(self, names: Sequence[str]) -> None:
        """A run whose documents no other run lists probably spells their ids differently."""
        quoted = sorted(self.examples)
        alone = [run for run in quoted if run not in self.sharing]
        if not self.sharing:
            alone = alone[1:]  # the first run is the one that the others differ from
        for run in alone:
            other = quoted[1] if run == quoted[0] else quoted[0]
            ids = mismatch.describe(
                self.examples[run].docnos, self.examples[other].docnos, f"{names[other]} has"
            )
            note(f"{names[run]} shares no document with any other run: {ids}")


def note_repeats(names: Sequence[str], repeats: Ints) -> None:
    for run in repeats.nonzero()[0].tolist():
        repeated = count(int(repeats[run]), "repeated document")
        note(f"{names[run]}: {repeated} counted once, at the best place")


def _sharing_runs(pool: Pool) -> frozenset[int]:
    if pool.n_documents == len(pool.document):
        return frozenset()
    if pool.n_runs == 2:
        return frozenset((0, 1))
    most_listings = pool.per_ranking(np.maximum, pool.listings[pool.document]).max(axis=1)
    return frozenset(np.flatnonzero(most_listings > 1).tolist())


def _example(pool: Pool, run: int) -> Example:
    query = int(np.flatnonzero(pool.depths[run])[0])
    start = pool.depths[:run].sum()
    documents = pool.document[start : start + pool.depths[run, query]]
    return Example(take(pool.qids, np.array([query])), pool.docnos_at(documents).sort())


def _earlier(one: Example, other: Example) -> Example:
    _, places = number_queries(join_texts([one.qid, other.qid]))
    return one if places[0] <= places[1] else other
