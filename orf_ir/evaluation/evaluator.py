"""The values of measures for rankings, on the topics of some qrels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from ir_measures import Measure

from orf_ir.arrays import Floats, Ints, Texts, offsets_of, spans, take
from orf_ir.evaluation.formulas import FORMULAS, JudgedRanks, needs_formula
from orf_ir.evaluation.measures import EVERY_RANK, least_relevant, total_of
from orf_ir.evaluation.providers import TOPICS_AT_ONCE, Provider, depth_read, group_of
from orf_ir.io.qrels import Qrels
from orf_ir.messages import note
from orf_ir.ordering import Ranked

_OF_QRELS_ALONE = ("NumQ", "NumRel")
_TAKE_FRACTIONS = ("nDCG", "DCG", "GradedRBP", "Judged")


class Evaluator:
    """Measures rankings as `trec_eval -c` does: a topic that they lack scores 0.

    It can be shared by threads, and pickled.

    Attributes:
        measures: the measures.
        qrels: the judgements, whose topics are the ones measured.
        depth: the deepest rank that any measure reads, or None if one reads whole rankings.
    """

    def __init__(self, measures: Sequence[Measure], qrels: Qrels) -> None:
        self.measures = list(measures)
        self.qrels = qrels
        self.depth = _depth_needed(measures)
        fractional_labels = bool((qrels.labels % 1).any())
        if fractional_labels:
            _note_fractions(measures)

        # Each measure has a row in the values, and one of three sources.
        self._formula_rows: list[int] = []
        self._qrels_rows: list[int] = []
        groups: dict[str, list[int]] = defaultdict(list)
        for row, measure in enumerate(measures):
            if needs_formula(measure, fractional_labels):
                self._formula_rows.append(row)
            elif measure.NAME in _OF_QRELS_ALONE:
                self._qrels_rows.append(row)
            else:
                groups[group_of(measure)].append(row)

        self._denominators = {
            row: _denominators(measures[row], qrels) for row in self._formula_rows
        }
        self._providers = [
            (rows, Provider([measures[row] for row in rows], qrels)) for rows in groups.values()
        ]

    @property
    def names(self) -> list[str]:
        return [str(measure) for measure in self.measures]

    def needed(self, depth: int | None) -> int | None:
        """How deep the measures read rankings that are cut at `depth`. None is no limit."""
        limits = [limit for limit in (depth, self.depth) if limit is not None]
        return min(limits, default=None)

    def per_query(self, rankings: Iterable[Ranked]) -> Floats:
        """The values, as measures × topics."""
        values = self.of_no_rankings()
        for ranked in rankings:
            for topics, part in self.measure(ranked):
                values[:, topics] = part
        return values

    def of_no_rankings(self) -> Floats:
        """Measures × topics: the values of a run that has no topic."""
        return self._blank_values(np.arange(len(self.qrels)))

    def measure(self, ranked: Ranked) -> Iterator[tuple[Ints, Floats]]:
        """For each batch of the judged topics: their places in the qrels, and measures × topics."""
        topics = self.qrels.places_of(ranked.qids)
        starts = offsets_of(ranked.sizes)
        lengths = np.minimum(ranked.sizes, self.depth or EVERY_RANK)
        answered = np.flatnonzero((topics >= 0) & (lengths > 0))
        for first in range(0, len(answered), TOPICS_AT_ONCE):
            batch = answered[first : first + TOPICS_AT_ONCE]
            docnos = ranked.docnos
            if lengths[batch].sum() < len(docnos):
                docnos = take(docnos, spans(starts[batch], lengths[batch]))
            yield topics[batch], self._values(topics[batch], lengths[batch], docnos)

    def overall(self, values: Floats) -> list[float]:
        """Each measure's own aggregate of its row of values: a mean for most, a sum for counts."""
        return [total_of(measure, row) for measure, row in zip(self.measures, values, strict=True)]

    def _blank_values(self, topics: Ints) -> Floats:
        """Zeros, but for the measures that do not depend on a ranking."""
        values = np.zeros((len(self.measures), len(topics)))
        for row in self._qrels_rows:
            measure = self.measures[row]
            if measure.NAME == "NumQ":
                values[row] = 1
            else:
                values[row] = self.qrels.at(topics).n_relevant(least_relevant(measure))
        return values

    def _values(self, topics: Ints, lengths: Ints, docnos: Texts) -> Floats:
        values = self._blank_values(topics)
        for rows, provider in self._providers:
            values[rows] = provider.values(topics, lengths, docnos)
        if self._formula_rows:
            ranks = self._judged_ranks(topics, lengths, docnos)
            for row in self._formula_rows:
                measure = self.measures[row]
                numerators = FORMULAS[measure.NAME].numerator(ranks.seen_by(measure), measure)
                values[row] = numerators / self._denominators[row][topics]
        return values

    def _judged_ranks(self, topics: Ints, lengths: Ints, docnos: Texts) -> JudgedRanks:
        known = self.qrels.at(topics)
        query = np.arange(len(topics)).repeat(lengths)
        return JudgedRanks.of(lengths, known.labels_of(known.qids, query, docnos))


def _denominators(measure: Measure, qrels: Qrels) -> Floats:
    """A topic with nothing relevant scores 0, so any denominator but 0 will do for it."""
    denominators = FORMULAS[measure.NAME].denominator(qrels, measure)
    return np.where(denominators > 0, denominators, 1.0)


def _depth_needed(measures: Sequence[Measure]) -> int | None:
    depths = [depth_read(one) for one in measures if one.NAME not in _OF_QRELS_ALONE]
    if None in depths:
        return None
    return max((depth for depth in depths if depth), default=1)


def _note_fractions(measures: Sequence[Measure]) -> None:
    if any(measure.NAME not in _TAKE_FRACTIONS for measure in measures):
        note(
            "the qrels have fractional labels;"
            " binary measures count a label as relevant from rel, 1 by default"
        )
