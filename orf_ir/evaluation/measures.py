"""Calls to ir_measures, round its traps."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from subprocess import CalledProcessError
from typing import Any

import ir_measures
import numpy as np

from orf_ir.arrays import Floats, Ints, Texts, offsets_of, positions_within
from orf_ir.messages import InputError
from orf_ir.trec.qrels import Qrels

DEFAULT_MEASURES = ("AP", "nDCG@10")
# These look no further than their cutoff.
_PREFIX_MEASURES = {"AP", "nDCG", "P", "R", "RR", "Success", "Judged"}


def parse_measures(measures: Any = None) -> list[Any]:
    single = isinstance(measures, str | ir_measures.Measure)
    return list(dict.fromkeys(map(_parse_measure, [measures] if single else measures or DEFAULT_MEASURES)))


def _parse_measure(measure: Any) -> Any:
    try:
        try:
            parsed = ir_measures.parse_measure(measure)
        except (NameError, ValueError):
            (parsed,) = ir_measures.parse_trec_measure(measure)
        parsed.validate_params()
    except (NameError, ValueError, AssertionError, TypeError, KeyError) as error:
        raise InputError(f"cannot use the measure {measure!r} ({error}); try AP, nDCG@10 or 'P(rel=2)@5'") from None
    # trec_eval aborts the whole process on these.
    if any(not 1 <= parsed.params.get(name, 1) < 2**31 for name in ("cutoff", "rel")):
        raise InputError(f"the cutoff and rel of {measure!r} must be 1 or more")
    return parsed


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, RuntimeError, ArithmeticError, CalledProcessError) as error:
        raise InputError(f"ir_measures cannot compute these measures: {error}") from None


class Evaluator:
    """Measures on the queries of the qrels. One that a ranking lacks scores 0, as under `trec_eval -c`."""

    def __init__(self, measures: Sequence[Any], qrels: Qrels) -> None:
        self.measures = list(measures)
        self.qids = list(qrels)
        self._places = {qid: place for place, qid in enumerate(qrels)}
        # trec_eval crashes on a query whose labels are all negative. One more non-relevant document changes no value.
        qrels = {
            qid: labels if max(labels.values()) >= 0 else {"orf_ir:none": 0} | labels for qid, labels in qrels.items()
        }
        # In one call, ir_measures lets one measure's gains or judged_only leak into another's.
        groups = defaultdict(list)
        for measure in measures:
            groups[str(measure.params.get("gains")), measure.params.get("judged_only", False)].append(measure)
        with _explained():
            self._evaluators = [ir_measures.evaluator(group, qrels) for group in groups.values()]
        cutoffs = [
            measure.params.get("cutoff")
            if measure.NAME in _PREFIX_MEASURES and not measure.params.get("judged_only")
            else None
            for measure in measures
        ]
        self.depth: int | None = None if None in cutoffs else max(filter(None, cutoffs))

    def per_query(self, rankings: Iterable[tuple[Texts, Ints, Texts]]) -> Floats:
        """Measures × queries, for batches of (qids, documents in each, docnos best first)."""
        run: dict[str, dict[str, float]] = {}
        for qids, sizes, docnos in rankings:
            # Whole numbers are tie-free in float32 too, so every provider sees one order.
            scores = (2.0**24 - positions_within(sizes.max(initial=0, keepdims=True))).tolist()
            names, offsets = docnos.to_pylist(), offsets_of(sizes).tolist()
            for qid, start, stop in zip(qids.to_pylist(), offsets, offsets[1:], strict=False):
                if stop > start:
                    run[qid] = dict(zip(names[start:stop], scores, strict=False))
        rows = {measure: row for row, measure in enumerate(self.measures)}
        values = np.zeros((len(self.measures), len(self.qids)))
        with _explained():
            metrics = [metric for evaluator in self._evaluators for metric in evaluator.iter_calc(run)]
        for metric in metrics:
            values[rows[metric.measure], self._places[metric.query_id]] = metric.value
        return values

    def overall(self, values: Floats) -> list[float]:
        """Each measure's own aggregate: a mean for most, a sum for counts."""
        totals = []
        for measure, row in zip(self.measures, values, strict=True):
            aggregator = measure.aggregator()
            for value in row.tolist():
                aggregator.add(value)
            totals.append(aggregator.result())
        return totals
