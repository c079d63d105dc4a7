"""Measures by their ir_measures, trec_eval and ranx names. Each is an object of ir_measures."""

import ast
import contextlib
import io
import math
import re
from collections.abc import Iterable
from typing import ClassVar

import ir_measures
import numpy as np
from ir_measures import Measure
from ir_measures.measures import ParamInfo

from orf_ir.arrays import Floats
from orf_ir.messages import InputError, note
from orf_ir.type_aliases import MeasureLike, MeasuresLike

DEFAULT_MEASURES = ("AP", "nDCG@10")
EVERY_RANK = 2**30
_GMAP_FLOOR = 1e-5  # as in trec_eval

_BINARY_PARAMETERS = {"cutoff": ParamInfo(dtype=int), "rel": ParamInfo(dtype=int, default=1)}


class _GeometricMean(ir_measures.MeanAgg):
    def add(self, value: float) -> None:
        super().add(math.log(max(value, _GMAP_FLOOR)))

    def result(self) -> float:
        return math.exp(super().result())


class _GMAP(Measure):
    """The geometric mean of average precision."""

    __name__ = NAME = "GMAP"
    SUPPORTED_PARAMS = _BINARY_PARAMETERS

    def aggregator(self) -> ir_measures.MeanAgg:
        return _GeometricMean()


class _Hits(Measure):
    """The number of relevant documents down to the cutoff."""

    __name__ = NAME = "Hits"
    SUPPORTED_PARAMS = _BINARY_PARAMETERS | {"cutoff": ParamInfo(dtype=int, required=True)}


class _F1(Measure):
    """The harmonic mean of precision and recall at the cutoff."""

    __name__ = NAME = "F1"
    SUPPORTED_PARAMS = _Hits.SUPPORTED_PARAMS


class _DCG(Measure):
    """Discounted cumulative gain, not divided by that of the ideal ranking."""

    __name__ = NAME = "DCG"
    SUPPORTED_PARAMS = ir_measures.nDCG.SUPPORTED_PARAMS


class _GradedRBP(Measure):
    """Rank-biased precision with the labels as gains, as ranx computes it."""

    __name__ = NAME = "GradedRBP"
    SUPPORTED_PARAMS: ClassVar = {
        "cutoff": ParamInfo(dtype=int),
        "p": ParamInfo(dtype=float, default=0.8),
        "gains": ParamInfo(dtype=dict),
    }


_KNOWN: dict[str, Measure] = {
    **ir_measures.measures.registry,
    **{kind.NAME: kind() for kind in (_GMAP, _Hits, _F1, _DCG, _GradedRBP)},
}

# ranx writes a measure as name@cutoff-lLEVEL, and rank-biased precision as rbp.PERSISTENCE-lLEVEL.
_RANX_MEASURE = re.compile(r"(?P<name>[a-z][a-z1_-]*?)(@(?P<cutoff>\d+))?(-l(?P<level>\d{1,3}))?")
_RANX_RBP = re.compile(r"rbp[.@](?P<decimals>\d+)(-l(?P<level>\d{1,3}))?")
_RANX_GRADED = {
    "ndcg": ir_measures.nDCG,
    "ndcg_burges": ir_measures.nDCG(dcg="exp-log2"),
    "dcg": _DCG(),
    "dcg_burges": _DCG(dcg="exp-log2"),
}
_RANX_BINARY = {
    "map": ir_measures.AP,
    "mrr": ir_measures.RR,
    "precision": ir_measures.P,
    "recall": ir_measures.R,
    "hit_rate": ir_measures.Success,
    "r-precision": ir_measures.Rprec,
    "bpref": ir_measures.Bpref,
    "hits": _Hits(),
    "f1": _F1(),
}
_RANX_WITHOUT_CUTOFF = {
    "precision": ir_measures.SetP,
    "recall": ir_measures.SetR,
    "f1": ir_measures.SetF,
    "hit_rate": ir_measures.Success @ EVERY_RANK,
    "hits": _Hits() @ EVERY_RANK,
}
_TREC_EVAL_MEASURE = re.compile(r"[A-Za-z_\d]+?([._][\d.,]+)?")
_TREC_EVAL_FAMILIES = ("P", "recall")  # alone, each stands for all of its usual cutoffs
_PARSING_ERRORS = (ValueError, AssertionError, TypeError, KeyError, AttributeError, RecursionError)


def parse_measures(measures: MeasuresLike | None = None) -> list[Measure]:
    """The distinct measures. One name may stand for several, as trec_eval's P.5,10 does."""
    given: list[MeasureLike]
    if measures is None:
        given = []
    elif isinstance(measures, str) or not isinstance(measures, Iterable):
        given = [measures]
    else:
        given = list(measures)

    parsed = []
    for one in given or DEFAULT_MEASURES:
        parsed.extend(_checked(one))
    return list(dict.fromkeys(parsed))


def least_relevant(measure: Measure) -> int:
    """The lowest label that the measure counts as relevant."""
    return int(measure.params.get("rel", 1))


def is_count(measure: Measure) -> bool:
    """Whether the measure is summed over the topics, as NumRet is, and not averaged."""
    return isinstance(measure.aggregator(), ir_measures.SumAgg)


def total_of(measure: Measure, values: Floats) -> float:
    """The measure's own aggregate of its values on the topics: a mean for most, or a sum."""
    aggregator = measure.aggregator()
    for value in values.tolist():
        aggregator.add(value)
    total = float(aggregator.result())
    return round(total) if is_count(measure) else total


def is_geometric(measure: Measure) -> bool:
    return isinstance(measure, _GMAP)


def additive(measure: Measure, values: Floats) -> Floats:
    """Topics' values on the scale on which the measure averages them: logarithms for GMAP."""
    if is_geometric(measure):
        return np.log(np.maximum(values, _GMAP_FLOOR))
    return values


def _checked(given: MeasureLike) -> list[Measure]:
    try:
        measures = [given] if isinstance(given, Measure) else _named(str(given).strip())
        for measure in measures:
            measure.validate_params()
    except _PARSING_ERRORS as error:
        cause = re.sub(r"invalid param (\w+)=<object.*", r"it needs its \1, as in P@10", str(error))
        raise InputError(
            f"cannot use the measure {given!r} ({cause}); try AP, nDCG@10 or 'P(rel=2)@5'"
        ) from None
    for measure in measures:
        _check_ranges(measure, given)
    return measures


def _check_ranges(measure: Measure, given: MeasureLike) -> None:
    for name in ("cutoff", "rel"):
        # trec_eval aborts the whole process on any other value.
        if not 1 <= measure.params.get(name, 1) < 2**31:
            raise InputError(f"the cutoff and rel of {given!r} must be 1 or more")
    if "p" in measure.params and not 0 < measure["p"] < 1:
        raise InputError(f"the persistence p of {given!r} must be between 0 and 1")
    gains = measure.params.get("gains", {})
    if not all(isinstance(number, int | float) for number in (*gains, *gains.values())):
        raise InputError(f"the gains of {given!r} must map labels to numbers, as {{2: 3}} does")


def _named(text: str) -> list[Measure]:
    if text not in _TREC_EVAL_FAMILIES:
        measure = _from_ir_measures(text) or _from_ranx(text.lower())
        if measure is not None:
            return [measure]
    return _from_trec_eval(text)


def _from_ir_measures(text: str) -> Measure | None:
    """A measure such as P(rel=2)@5. The parser of ir_measures does not run on Python 3.14."""
    source = text.replace("α-", "alpha_").replace("alpha-", "alpha_")
    try:
        return _from_expression(ast.parse(source, mode="eval").body)
    except SyntaxError:
        return None


def _from_expression(expression: ast.expr) -> Measure | None:
    match expression:
        case ast.Name(name):
            return _KNOWN.get(name)
        case ast.Call(ast.Name(name), [], keywords) if name in _KNOWN:
            parameters = {str(one.arg): ast.literal_eval(one.value) for one in keywords}
            return _KNOWN[name](**parameters)
        case ast.BinOp(ast.Name() | ast.Call() as left, ast.MatMult(), cutoff):
            measure = _from_expression(left)
            return None if measure is None else measure @ ast.literal_eval(cutoff)
    return None


def _from_ranx(text: str) -> Measure | None:
    parts = _RANX_RBP.fullmatch(text)
    if parts is not None:
        return _without_gain_below(_GradedRBP(p=float(f"0.{parts['decimals']}")), parts["level"])

    parts = _RANX_MEASURE.fullmatch(text)
    if parts is None:
        return None
    name, cutoff, level = parts["name"], parts["cutoff"], parts["level"]
    if name in _RANX_GRADED:
        measure = _without_gain_below(_RANX_GRADED[name], level)
    elif name in _RANX_BINARY:
        measure = _RANX_BINARY[name]
        if cutoff is None:
            measure = _RANX_WITHOUT_CUTOFF.get(name, measure)
        if level is not None:
            measure = measure(rel=int(level))
    else:
        return None
    return measure if cutoff is None else measure @ int(cutoff)


def _without_gain_below(measure: Measure, level: str | None) -> Measure:
    """In a graded measure, ranx's -l2 gives the labels below 2 no gain."""
    gains = dict.fromkeys(range(1, int(level or 1)), 0)
    return measure(gains=gains) if gains else measure


def _from_trec_eval(text: str) -> list[Measure]:
    if text == "gm_map":
        return [_GMAP()]
    # ir_measures would ignore whatever follows a name that it knows.
    if not _TREC_EVAL_MEASURE.fullmatch(text):
        raise ValueError("no measure has that name")

    # A name such as "official" stands for a set, and ir_measures prints the members that it skips.
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        measures = list(ir_measures.parse_trec_measure(text))
    skipped = re.findall(r"'(\w+)'", printed.getvalue())
    if "gm_map" in skipped:
        skipped.remove("gm_map")
        measures.append(_GMAP())
    if skipped:
        note(f"{text} is without {', '.join(skipped)}, which ir_measures cannot compute")
    return measures
