"""Calls to ir_measures, round its traps."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from subprocess import CalledProcessError
from typing import Any, NamedTuple

import ir_measures
import numpy as np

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
)
from orf_ir.evaluation.measures import EVERY_RANK, Derived, is_count, least_relevant
from orf_ir.io.qrels import Qrels
from orf_ir.messages import InputError, note
from orf_ir.ordering import Ranked

# These look no further than their cutoff, nor past the last relevant document.
_PREFIX_MEASURES = {"AP", "nDCG", "P", "R", "RR", "Success", "ERR", "Rprec", "Bpref", "IPrec"}
_DIVERSITY = {
    "ERR_IA",
    "nERR_IA",
    "alpha_DCG",
    "alpha_nDCG",
    "NRBP",
    "nNRBP",
    "AP_IA",
    "P_IA",
    "StRecall",
}
_QUERIES_AT_ONCE = 8192  # ir_measures holds dicts, at about a kilobyte a query
_QUERIES_KEPT = 1 << 17
_LARGEST_GAIN = 100_000


class _Labels(NamedTuple):
    """How a measure needs the labels. trec_eval takes only whole numbers, and only one set of gains in a call."""

    form: str  # "whole", "subtopics", or "linear" or "exp-log2" gains
    apart: str = ""


def _as_computed(measure: Any, fractional: bool) -> tuple[_Labels, Any]:
    """The labels, and the measure to ask ir_measures for."""
    params = dict(measure.params)
    apart = str((params.get("gains"), params.get("judged_only", False)))
    if measure.NAME in _DIVERSITY:
        if params.get("judged_only") or params.get("cutoff", 1) > 20:
            raise InputError(
                f"{measure}: the diversity measures take a cutoff of at most 20, and no judged_only"
            )
        return _Labels("subtopics", str(measure)), measure
    if (
        measure.NAME == "nDCG"
        and "gains" not in params
        and (fractional or measure["dcg"] != "log2")
    ):
        form = "linear" if params.pop("dcg", "log2") == "log2" else "exp-log2"
        return _Labels(form, apart=apart), ir_measures.nDCG(**{"cutoff": EVERY_RANK} | params)
    if fractional and "rel" not in measure.SUPPORTED_PARAMS and measure.NAME != "Judged":
        raise InputError(f"{measure} needs labels that are whole numbers")
    if measure.NAME == "RBP":  # its provider takes only binary labels
        return _Labels("whole"), measure(rel=least_relevant(measure))
    return _Labels("whole", apart=apart), measure


def _parts(measure: Any) -> list[Any]:
    return measure.parts() if isinstance(measure, Derived) else [measure]


def _reach(measure: Any) -> int | None:
    """The last rank that the measure looks at; None if there is none."""
    if measure.NAME in ("NumQ", "NumRel"):
        return 0
    stops = measure.NAME in {*_PREFIX_MEASURES, "Judged"} and not measure.params.get("judged_only")
    return measure.params.get("cutoff") if stops else None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except CalledProcessError:
        raise InputError(
            "ir_measures cannot compute ERR: its script takes labels of at most 4"
        ) from None
    except (ValueError, TypeError, RuntimeError, ArithmeticError, AssertionError) as error:
        raise InputError(
            f"ir_measures cannot compute these measures: {' '.join(str(error).split())}"
        ) from None


class _Judges:
    """ir_measures' evaluators for some queries.

    Queries and documents go by number, since some providers write them to files or take only numeric ids.
    """

    def __init__(
        self, qrels: Qrels, groups: dict[_Labels, dict[Any, list[int]]], largest_label: float
    ) -> None:
        self._qrels = qrels
        self._names = np.array(list(map(str, range(len(qrels.labels)))), object)
        self._qids = list(map(str, range(len(qrels))))
        with _explained():
            self.evaluators = [
                ir_measures.evaluator(list(group), self._judgements(labels.form, largest_label))
                for labels, group in groups.items()
            ]

    def _judgements(self, form: str, largest_label: float) -> Any:
        qrels = self._qrels
        if (
            form == "subtopics"
            and (rows := qrels.by_subtopic) is not None
            and rows.subtopics is not None
        ):
            query = places_among(rows.qids, qrels.qids)
            names = self._names[find_pairs(query, rows.docnos, qrels.query, qrels.docnos)]
            labels = np.floor(rows.numbers["label"]).astype(int).tolist()
            return list(
                map(ir_measures.Qrel, map(str, query), names, labels, rows.subtopics.to_pylist())
            )
        values = (
            np.floor(qrels.labels)
            if form == "whole"
            else _whole_gains(qrels.labels, form, largest_label)
        )
        judgements = _as_dicts(
            self._qids, qrels.sizes, self._names.tolist(), values.astype(int).tolist()
        )
        # trec_eval crashes on a query whose labels are all negative. One more non-relevant document changes no value.
        for place in np.flatnonzero(qrels.n_relevant(0) == 0):
            judgements[self._qids[place]]["none"] = 0
        return judgements

    def run(self, sizes: Ints, docnos: Texts, least_depth: int) -> dict[str, dict[str, float]]:
        """The rankings, each cut after its last relevant document, or at `least_depth` if that is later."""
        query, places = np.arange(len(sizes)).repeat(sizes), positions_within(sizes)
        judged = find_pairs(query, docnos, self._qrels.query, self._qrels.docnos)
        relevant = np.flatnonzero((judged >= 0) & (self._qrels.labels[judged] > 0))
        needed = np.minimum(sizes, least_depth)
        np.maximum.at(needed, query[relevant], places[relevant] + 1)
        rows = np.flatnonzero(places < needed[query])
        judged, places = judged[rows], places[rows]
        unjudged = np.array([f"u{place}" for place in range(needed.max())], object)
        names = np.where(judged >= 0, self._names[judged], unjudged[places])
        # Whole numbers are tie-free in float32 too, so every provider sees one order.
        scores = (2.0**24 - np.arange(needed.max())).astype(object)[places]
        return _as_dicts(self._qids, needed, names.tolist(), scores.tolist())


def _as_dicts(
    qids: list[str], sizes: Ints, names: list[str], values: list[Any]
) -> dict[str, dict[str, Any]]:
    pairs = zip(names, values, strict=True)
    return {qid: dict(islice(pairs, size)) for qid, size in zip(qids, sizes.tolist(), strict=True)}


def _whole_gains(labels: Floats, form: str, largest_label: float) -> Floats:
    """nDCG does not change when all gains are scaled, so five digits of each can pass through trec_eval."""
    gains, largest = (
        (labels, largest_label) if form == "linear" else (np.exp2(labels) - 1, 2**largest_label - 1)
    )
    scale = 1.0 if largest <= _LARGEST_GAIN else _LARGEST_GAIN / largest
    while (
        np.abs(np.rint(gains * scale) - gains * scale).max() > 1e-9
        and largest * scale * 10 <= _LARGEST_GAIN
    ):
        scale *= 10
    return np.where(labels < 0, -1, np.rint(gains * scale))


class Evaluator:
    """Measures on the queries of the qrels. One that a ranking lacks scores 0, as under `trec_eval -c`."""

    def __init__(self, measures: Sequence[Any], qrels: Qrels) -> None:
        self.measures, self.qrels = list(measures), qrels
        fractional = bool((qrels.labels % 1).any())
        parts = [part for measure in measures for part in _parts(measure)]
        self._rows = {part: row for row, part in enumerate(dict.fromkeys(parts))}
        self._groups: dict[_Labels, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
        for part, row in self._rows.items():
            if part.NAME not in ("NumQ", "NumRel"):
                labels, computed = _as_computed(part, fractional)
                self._groups[labels][computed].append(row)
        self._groups = {labels: dict(group) for labels, group in self._groups.items()}
        if any(labels.form == "subtopics" for labels in self._groups) and qrels.by_subtopic is None:
            raise InputError(
                "the diversity measures need qrels whose second column names several subtopics"
            )
        if fractional and any(part.NAME not in ("nDCG", "Judged") for part in parts):
            note(
                "the qrels have fractional labels; binary measures count a label as relevant from rel, 1 by default"
            )
        cutoffs = [_reach(part) for part in parts]
        self.depth: int | None = None if None in cutoffs else max(1, *filter(None, cutoffs), 1)
        # Past the last relevant document, only these cutoffs matter.
        beyond = [
            _reach(part)
            for part in parts
            if part.NAME not in _PREFIX_MEASURES or "gains" in part.params
        ]
        self._least_depth = EVERY_RANK if None in beyond else max(1, *filter(None, beyond), 1)
        self._largest_label = float(qrels.labels.max(initial=1))
        self._kept: dict[bytes, _Judges] = {}
        self._judges(
            np.arange(len(qrels) if len(qrels) <= _QUERIES_AT_ONCE else 1)
        )  # to fail before the long part

    @property
    def names(self) -> list[str]:
        return [str(measure) for measure in self.measures]

    def needed(self, depth: int | None) -> int | None:
        """How much the measures look at of rankings that are cut at `depth`."""
        return min(filter(None, (depth, self.depth)), default=None)

    def per_query(self, rankings: Iterable[Ranked]) -> Floats:
        """Measures × queries."""
        values = np.zeros((len(self._rows), len(self.qrels)))
        for ranked in rankings:
            places, starts = self.qrels.places_of(ranked.qids), offsets_of(ranked.sizes)
            sizes = np.minimum(ranked.sizes, self.depth or EVERY_RANK)
            listed = np.flatnonzero((places >= 0) & (sizes > 0))
            for first in range(0, len(listed), _QUERIES_AT_ONCE):
                some = listed[first : first + _QUERIES_AT_ONCE]
                rows = spans(starts[some], sizes[some])
                docnos = (
                    ranked.docnos if len(rows) == len(ranked.docnos) else take(ranked.docnos, rows)
                )
                self._measure(places[some], sizes[some], docnos, values)
        for part, row in self._rows.items():
            if part.NAME in (
                "NumQ",
                "NumRel",
            ):  # ir_measures gives 0 for a query that the run lacks
                values[row] = (
                    1 if part.NAME == "NumQ" else self.qrels.n_relevant(least_relevant(part))
                )
        rows_of = (
            [values[self._rows[part]] for part in _parts(measure)] for measure in self.measures
        )
        pairs = zip(self.measures, rows_of, strict=True)
        return np.array(
            [
                measure.combine(*rows) if isinstance(measure, Derived) else rows[0]
                for measure, rows in pairs
            ]
        )

    def _measure(self, places: Ints, sizes: Ints, docnos: Texts, values: Floats) -> None:
        judges = self._judges(places)
        run = judges.run(sizes, docnos, self._least_depth)
        for evaluator, group in zip(judges.evaluators, self._groups.values(), strict=True):
            found = {
                id(measure): [0.0] * len(places) for measure in group
            }  # a measure's own hash is slow
            with _explained():
                for metric in evaluator.iter_calc(run):
                    found[id(metric.measure)][int(metric.query_id)] = metric.value
            for measure, rows in group.items():
                values[np.array(rows)[:, None], places] = found[id(measure)]

    def _judges(self, places: Ints) -> "_Judges":
        key = places.astype(np.int64).tobytes()
        if (judges := self._kept.get(key)) is None:
            if sum(map(len, self._kept)) > 8 * _QUERIES_KEPT or len(self._kept) > 64:
                self._kept = {}
            judges = self._kept[key] = _Judges(
                self.qrels.at(places), self._groups, self._largest_label
            )
        return judges

    def overall(self, values: Floats) -> list[float]:
        """Each measure's own aggregate: a mean for most, a sum for counts."""
        totals = []
        for measure, row in zip(self.measures, values, strict=True):
            aggregator = measure.aggregator()
            for value in row.tolist():
                aggregator.add(value)
            totals.append(round(aggregator.result()) if is_count(measure) else aggregator.result())
        return totals
