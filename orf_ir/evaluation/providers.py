"""Computes measures with ir_measures, and works around the known faults of its providers."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import islice
from subprocess import CalledProcessError
from typing import TypeVar

import ir_measures
import numpy as np
import pyarrow.compute as pc
from ir_measures import Measure

from orf_ir.arrays import Floats, Ints, Texts, find_pairs, places_among, positions_within, to_numpy
from orf_ir.evaluation.measures import EVERY_RANK
from orf_ir.io.qrels import Qrels
from orf_ir.messages import InputError

Value = TypeVar("Value")

# These look no further than their cutoff, nor past the last relevant document.
STOP_AT_LAST_RELEVANT = {"Success", "ERR", "Rprec", "Bpref", "IPrec"}
_DIVERSITY = {
    "alpha_DCG",
    "alpha_nDCG",
    "AP_IA",
    "ERR_IA",
    "nERR_IA",
    "NRBP",
    "nNRBP",
    "P_IA",
    "StRecall",
}
_DEEPEST_DIVERSITY_CUTOFF = 20
# ir_measures holds dicts, at about a kilobyte a topic.
TOPICS_AT_ONCE = 8192
_MOST_CACHED_TOPICS = 1 << 17
_MOST_CACHED_BATCHES = 64
# ndeval keeps its parameters in global variables.
_ONE_CALL_AT_A_TIME = threading.Lock()


class Providers:
    """The providers of ir_measures, ready to compute some measures on the topics of some qrels."""

    def __init__(self, measures: Sequence[Measure], qrels: Qrels) -> None:
        for measure in measures:
            _check(measure, qrels)
        self._measures = list(measures)
        self._qrels = qrels
        self._batches: dict[tuple[int, ...], _Batch] = {}
        # A measure that no provider has should fail now, before the runs are read.
        self._batch(np.arange(min(len(qrels), TOPICS_AT_ONCE)))

    def __getstate__(self) -> dict[str, object]:
        """The providers' own objects cannot be pickled, so they are built again when needed."""
        return vars(self) | {"_batches": {}}

    def values(self, topics: Ints, lengths: Ints, docnos: Texts) -> Floats:
        """Measures × topics, given the topics' places in the qrels and their rankings in a row."""
        with _ONE_CALL_AT_A_TIME:
            return self._batch(topics).values(lengths, docnos)

    def _batch(self, topics: Ints) -> "_Batch":
        """Most runs have the same topics, so the converted qrels are kept for the next one."""
        key = tuple(topics.tolist())
        if key not in self._batches:
            cached_topics = sum(map(len, self._batches))
            if cached_topics > _MOST_CACHED_TOPICS or len(self._batches) > _MOST_CACHED_BATCHES:
                self._batches.clear()
            self._batches[key] = _Batch(self._measures, self._qrels.at(topics))
        return self._batches[key]


def _check(measure: Measure, qrels: Qrels) -> None:
    if measure.NAME in _DIVERSITY:
        _check_diversity(measure, qrels)
    elif "rel" not in measure.SUPPORTED_PARAMS and (qrels.labels % 1).any():
        raise InputError(f"{measure} needs labels that are whole numbers")


def _check_diversity(measure: Measure, qrels: Qrels) -> None:
    too_deep = measure.params.get("cutoff", 1) > _DEEPEST_DIVERSITY_CUTOFF
    if too_deep or measure.params.get("judged_only"):
        raise InputError(
            f"{measure}: the diversity measures take a cutoff of at most"
            f" {_DEEPEST_DIVERSITY_CUTOFF}, and no judged_only"
        )
    if qrels.by_subtopic is None:
        raise InputError(
            "the diversity measures need qrels whose second column names several subtopics"
        )
    if find_spec("pyndeval") is None:
        raise InputError(f"{measure} needs the package pyndeval: pip install pyndeval")


class _Batch:
    """The evaluators of ir_measures for a batch of topics.

    Topics and documents go by number, since some providers write them to files or take only
    numeric ids. The documents' numbers are in the order of their docnos, because ndeval breaks
    the ties of its ideal ranking by docno.
    """

    def __init__(self, measures: Sequence[Measure], qrels: Qrels) -> None:
        self._measures = measures
        self._qrels = qrels
        self._qids = [str(topic) for topic in range(len(qrels))]
        numbers = to_numpy(pc.rank(qrels.docnos, tiebreaker="dense"))
        self._names = np.array([f"{number:010}" for number in numbers.tolist()], object)
        self._depth_always_read = max(map(_depth_always_read, measures))
        with _explaining_errors():
            self._evaluators = [self._evaluator(group) for group in _groups(measures)]

    def _evaluator(self, group: list[Measure]) -> ir_measures.Evaluator:
        if group[0].NAME in _DIVERSITY:
            return ir_measures.evaluator(group, self._subtopic_judgements())
        return ir_measures.evaluator(group, self._judgements())

    def _judgements(self) -> dict[str, dict[str, int]]:
        labels = np.floor(self._qrels.labels).astype(int).tolist()
        judgements = self._by_topic(self._qrels.sizes, self._names.tolist(), labels)
        # trec_eval crashes on a topic whose labels are all negative. A label of 0 changes no value.
        for topic in np.flatnonzero(self._qrels.n_relevant(0) == 0):
            judgements[self._qids[topic]]["none"] = 0
        return judgements

    def _subtopic_judgements(self) -> list[ir_measures.Qrel]:
        """The judgements in an order of our own, so that the order of the file plays no part."""
        qrels = self._qrels
        rows = qrels.by_subtopic
        assert rows is not None and rows.subtopics is not None
        topics = places_among(rows.qids, qrels.qids)
        names = self._names[find_pairs(topics, rows.docnos, qrels.query, qrels.docnos)]
        labels = np.floor(rows.numbers["label"]).astype(int).tolist()
        subtopics = rows.subtopics.to_pylist()
        judgements = map(ir_measures.Qrel, map(str, topics), names, labels, subtopics)
        return sorted(judgements, key=lambda one: (one.iteration, one.query_id, one.doc_id))

    def values(self, lengths: Ints, docnos: Texts) -> Floats:
        run = self._run(lengths, docnos)
        values = np.zeros((len(self._measures), len(lengths)))
        # A measure's own hash spells out its name, which is slow.
        row_of = {id(measure): row for row, measure in enumerate(self._measures)}
        with _explaining_errors():
            for evaluator in self._evaluators:
                for metric in evaluator.iter_calc(run):
                    values[row_of[id(metric.measure)], int(metric.query_id)] = metric.value
        return values

    def _run(self, lengths: Ints, docnos: Texts) -> dict[str, dict[str, float]]:
        """The rankings, each cut where the measures stop reading it."""
        topic = np.arange(len(lengths)).repeat(lengths)
        position = positions_within(lengths)
        judgement = find_pairs(topic, docnos, self._qrels.query, self._qrels.docnos)
        is_judged = judgement >= 0
        is_relevant = is_judged & (self._qrels.labels[judgement] > 0)

        depths = np.minimum(lengths, self._depth_always_read)
        np.maximum.at(depths, topic[is_relevant], position[is_relevant] + 1)
        kept = position < depths[topic]

        unjudged_names = np.array([f"u{place}" for place in range(depths.max())], object)
        names = np.where(
            is_judged[kept], self._names[judgement[kept]], unjudged_names[position[kept]]
        )
        # Whole numbers have no ties in float32 either, so every provider sees one order.
        scores = 2.0**24 - position[kept]
        return self._by_topic(depths, names.tolist(), scores.tolist())

    def _by_topic(
        self, sizes: Ints, names: list[str], values: list[Value]
    ) -> dict[str, dict[str, Value]]:
        pairs = zip(names, values, strict=True)
        topics = zip(self._qids, sizes.tolist(), strict=True)
        return {qid: dict(islice(pairs, size)) for qid, size in topics}


def _depth_always_read(measure: Measure) -> int:
    """How deep the measure reads a ranking that has no more relevant documents."""
    return 1 if measure.NAME in STOP_AT_LAST_RELEVANT else EVERY_RANK


def _groups(measures: Sequence[Measure]) -> list[list[Measure]]:
    """The measures that can share a call. In ir_measures, one's options can leak into another."""
    groups: dict[str | bool, list[Measure]] = {}
    for measure in measures:
        if measure.NAME in _DIVERSITY:
            groups[str(measure)] = [measure]
        else:
            groups.setdefault(bool(measure.params.get("judged_only")), []).append(measure)
    return list(groups.values())


@contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except CalledProcessError:
        raise InputError(
            "ir_measures cannot compute ERR: its script takes labels of at most 4"
        ) from None
    except (ValueError, TypeError, RuntimeError, ArithmeticError, AssertionError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"ir_measures cannot compute these measures: {cause}") from None
