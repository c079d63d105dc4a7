"""Computes measures with ir_measures, and works around the known faults of its providers."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from itertools import islice, pairwise
from subprocess import CalledProcessError

import ir_measures
import numpy as np
import pyarrow.compute as pc
from ir_measures import Measure
from numpy.typing import NDArray

from orf_ir.arrays import (
    Floats,
    Ints,
    Texts,
    find_pairs,
    offsets_of,
    places_among,
    positions_within,
    spans,
    take,
    to_numpy,
)
from orf_ir.evaluation.measures import EVERY_RANK, is_geometric
from orf_ir.io.qrels import Qrels
from orf_ir.messages import InputError

# These cannot tell a document that is judged not relevant from an unjudged one.
_NEED_ONLY_RELEVANT = {"AP", "nDCG", "P", "R", "RR", "Success", "Rprec", "IPrec"}
_STOP_AT_LAST_RELEVANT = {*_NEED_ONLY_RELEVANT, "ERR", "Bpref"}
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
_TOP_SCORE = 2.0**24  # whole numbers up to here have no ties in float32
# ndeval keeps its parameters in global variables.
_ONE_CALL_AT_A_TIME = threading.Lock()


class Provider:
    """Computes a group of measures in one call of ir_measures, on the topics of some qrels.

    Most of the time goes into handing rankings and judgements over as dicts, so it hands over only
    those that the measures read.
    """

    def __init__(self, measures: Sequence[Measure], qrels: Qrels) -> None:
        for measure in measures:
            _check(measure, qrels)
        # AP and GMAP come to the same measure, which ir_measures would report only once.
        provided = [_as_provided(measure) for measure in measures]
        self._measures = list(dict.fromkeys(provided))
        self._rows = [self._measures.index(measure) for measure in provided]
        self._qrels = _only_relevant(qrels) if _needs_only_relevant(self._measures[0]) else qrels
        self._batches: dict[tuple[int, ...], _Batch] = {}
        # A measure that ir_measures cannot compute should fail now, before the runs are read.
        self._batch(np.arange(min(len(qrels), TOPICS_AT_ONCE)))

    def __getstate__(self) -> dict[str, object]:
        """The evaluators of ir_measures cannot be pickled, so they are built again when needed."""
        return vars(self) | {"_batches": {}}

    def values(self, topics: Ints, lengths: Ints, docnos: Texts) -> Floats:
        """Measures × topics, given the topics' places in the qrels and their rankings in a row."""
        read = np.minimum(lengths, max(depth_read(one) or EVERY_RANK for one in self._measures))
        if read.sum() < len(docnos):
            docnos = take(docnos, spans(offsets_of(lengths)[:-1], read))
        return self._batch(topics).values(read, docnos)[self._rows]

    def _batch(self, topics: Ints) -> "_Batch":
        """Most runs have the same topics, so the converted qrels are kept for the next one."""
        key = tuple(topics.tolist())
        with _ONE_CALL_AT_A_TIME:
            if key not in self._batches:
                cached_topics = sum(map(len, self._batches))
                if cached_topics > _MOST_CACHED_TOPICS or len(self._batches) > _MOST_CACHED_BATCHES:
                    self._batches.clear()
                self._batches[key] = _Batch(self._measures, self._qrels.at(topics))
            return self._batches[key]


def group_of(measure: Measure) -> str:
    """Measures of one group can share a call. Otherwise one's options could leak into another."""
    if measure.NAME in _DIVERSITY or measure.NAME == "Judged":
        return str(measure)
    if measure.params.get("judged_only"):
        return "judged only"
    return "relevant only" if _needs_only_relevant(_as_provided(measure)) else "every judgement"


def depth_read(measure: Measure) -> int | None:
    """The deepest rank that the measure reads, or None if it may read a whole ranking."""
    if measure.params.get("judged_only"):
        return None
    return measure.params.get("cutoff")


def _as_provided(measure: Measure) -> Measure:
    """On each topic, GMAP is AP."""
    return ir_measures.AP(**measure.params) if is_geometric(measure) else measure


def _needs_only_relevant(measure: Measure) -> bool:
    return measure.NAME in _NEED_ONLY_RELEVANT and not measure.params.get("judged_only")


def _only_relevant(qrels: Qrels) -> Qrels:
    """The positive judgements. Unlike in `Qrels.where`, every topic keeps its place."""
    rows = np.flatnonzero(qrels.labels > 0)
    sizes = np.bincount(qrels.query[rows], minlength=len(qrels))
    return Qrels(qrels.qids, sizes, take(qrels.docnos, rows), qrels.labels[rows])


def _check(measure: Measure, qrels: Qrels) -> None:
    if measure.NAME in _DIVERSITY:
        _check_diversity(measure, qrels)
        return
    takes_fractions = "rel" in measure.SUPPORTED_PARAMS or measure.NAME == "Judged"
    if not takes_fractions and (qrels.labels % 1).any():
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
    """An evaluator of ir_measures for a batch of topics.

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
        is_diversity = measures[0].NAME in _DIVERSITY
        judgements = self._subtopic_judgements() if is_diversity else self._judgements()
        with _explaining_errors():
            self._evaluator = ir_measures.evaluator(measures, judgements)

    def _judgements(self) -> dict[str, dict[str, int]]:
        labels = np.floor(self._qrels.labels).astype(int).tolist()
        pairs = zip(self._names.tolist(), labels, strict=True)
        sizes = zip(self._qids, self._qrels.sizes.tolist(), strict=True)
        judgements = {qid: dict(islice(pairs, size)) for qid, size in sizes}
        # trec_eval crashes on a topic with no label of 0 or more. One more 0 changes no value.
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
        # A measure's own hash spells out its name, which is slow.
        found = {id(measure): [0.0] * len(lengths) for measure in self._measures}
        with _ONE_CALL_AT_A_TIME, _explaining_errors():
            for metric in self._evaluator.iter_calc(run):
                found[id(metric.measure)][int(metric.query_id)] = metric.value
        return np.array([found[id(measure)] for measure in self._measures])

    def _run(self, lengths: Ints, docnos: Texts) -> dict[str, dict[str, float]]:
        """The rankings, each cut where the measures stop reading it."""
        topic = np.arange(len(lengths)).repeat(lengths)
        judgement = find_pairs(topic, docnos, self._qrels.query, self._qrels.docnos)
        judged = np.flatnonzero(judgement >= 0)
        topic, judgement = topic[judged], judgement[judged]
        position = judged - offsets_of(lengths)[topic]

        depths = lengths
        if all(measure.NAME in _STOP_AT_LAST_RELEVANT for measure in self._measures):
            relevant = self._qrels.labels[judgement] > 0
            depths = np.ones_like(lengths)
            np.maximum.at(depths, topic[relevant], position[relevant] + 1)

        # An unjudged document is named after its place, so that all the topics share those names.
        unjudged_names, scores = _blank_ranking(int(lengths.max()))
        names = unjudged_names[positions_within(depths)]
        starts = offsets_of(depths)
        kept = position < depths[topic]
        names[starts[topic[kept]] + position[kept]] = self._names[judgement[kept]]

        run = {}
        for qid, (start, stop) in zip(self._qids, pairwise(starts.tolist()), strict=True):
            run[qid] = dict(zip(names[start:stop].tolist(), scores, strict=False))
        return run


@lru_cache(maxsize=1)
def _blank_ranking(depth: int) -> tuple[NDArray[np.object_], list[float]]:
    """A name and a score for each place. No scores tie, so every provider sees one order."""
    names = np.array([f"u{place:07}" for place in range(depth)], object)
    return names, [_TOP_SCORE - place for place in range(depth)]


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
