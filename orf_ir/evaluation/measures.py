"""Measures by their ir_measures, trec_eval and ranx names."""

import ast
import contextlib
import io
import math
import re
from collections.abc import Iterable
from typing import Any

import ir_measures
import numpy as np
from ir_measures.measures import ParamInfo

from orf_ir.arrays import Floats
from orf_ir.messages import InputError, note

DEFAULT_MEASURES = ("AP", "nDCG@10")

_RANX_CALL = re.compile(r"([a-z][a-z1_-]*?)(?:@(\d+))?(?:-l(\d+))?")
_RANX_NAMES = {
    "map": "AP",
    "mrr": "RR",
    "ndcg": "nDCG",
    "ndcg_burges": "nDCG",
    "precision": "P",
    "recall": "R",
    "hit_rate": "Success",
    "r-precision": "Rprec",
    "bpref": "Bpref",
    "hits": "Hits",
    "f1": "F1",
}
_WITHOUT_CUTOFF = {"P": "SetP", "R": "SetR", "F1": "SetF", "Hits": "NumRet"}
EVERY_RANK = 2**30
_GMAP_FLOOR = 1e-5  # as in trec_eval


class _GeometricMean(ir_measures.MeanAgg):
    def add(self, value: float) -> None:
        super().add(math.log(max(value, _GMAP_FLOOR)))

    def result(self) -> float:
        return math.exp(super().result())


class Derived(ir_measures.Measure):
    """A measure that ir_measures lacks, as a function of some that it has."""

    SUPPORTED_PARAMS = {"cutoff": ParamInfo(dtype=int), "rel": ParamInfo(dtype=int, default=1)}  # noqa: RUF012

    def parts(self) -> list[Any]:
        raise NotImplementedError

    def combine(self, *values: Any) -> Any:
        return values[0]


class _GMAP(Derived):
    __name__ = NAME = "GMAP"

    def parts(self) -> list[Any]:
        return [ir_measures.AP(**self.params)]

    def aggregator(self) -> Any:
        return _GeometricMean()


class _Hits(Derived):
    __name__ = NAME = "Hits"

    def parts(self) -> list[Any]:
        return [ir_measures.P(**self.params)]

    def combine(self, *values: Any) -> Any:
        return (values[0] * self["cutoff"]).round()


class _F1(Derived):
    __name__ = NAME = "F1"

    def parts(self) -> list[Any]:
        return [ir_measures.P(**self.params), ir_measures.R(**self.params)]

    def combine(self, *values: Any) -> Any:
        precision, recall = values
        return 2 * precision * recall / (precision + recall).clip(1e-300)


_KNOWN = {**ir_measures.measures.registry, "GMAP": _GMAP(), "Hits": _Hits(), "F1": _F1()}


def parse_measures(measures: Any = None) -> list[Any]:
    """One name may stand for several measures, as trec_eval's P.5,10 does."""
    single = isinstance(measures, str) or not isinstance(measures, Iterable)
    given = (
        DEFAULT_MEASURES
        if measures is None
        else [measures]
        if single
        else list(measures) or DEFAULT_MEASURES
    )
    return list(dict.fromkeys(measure for one in given for measure in _checked(one)))


def least_relevant(measure: Any) -> int:
    return int(measure.params.get("rel", 1))


def is_count(measure: Any) -> bool:
    return isinstance(measure.aggregator(), ir_measures.SumAgg)


def additive(measure: Any, values: Floats) -> Floats:
    """Per-query values on the scale on which the measure averages them."""
    return np.log(np.maximum(values, _GMAP_FLOOR)) if measure.NAME == "GMAP" else values


def _checked(given: Any) -> list[Any]:
    try:
        measures = [given] if isinstance(given, ir_measures.Measure) else _named(given.strip())
        for measure in measures:
            for part in [measure, *(measure.parts() if isinstance(measure, Derived) else ())]:
                part.validate_params()
    except (
        ValueError,
        AssertionError,
        TypeError,
        KeyError,
        AttributeError,
        RecursionError,
    ) as error:
        cause = re.sub(r"invalid param (\w+)=<object.*", r"it needs its \1, as in P@10", str(error))
        raise InputError(
            f"cannot use the measure {given!r} ({cause}); try AP, nDCG@10 or 'P(rel=2)@5'"
        ) from None
    # trec_eval aborts the whole process on these.
    if any(
        not 1 <= measure.params.get(name, 1) < 2**31
        for measure in measures
        for name in ("cutoff", "rel")
    ):
        raise InputError(f"the cutoff and rel of {given!r} must be 1 or more")
    return measures


def _named(text: str) -> list[Any]:
    if text == "P":
        return _from_trec_eval(text)
    if measure := _from_call(text) or _from_ranx(text):
        return [measure]
    return _from_trec_eval(text)


def _from_call(text: str) -> Any:
    """ir_measures' own syntax. Its parser does not run on Python 3.14."""
    try:
        node = ast.parse(text.replace("α-", "alpha_").replace("alpha-", "alpha_"), mode="eval").body
    except SyntaxError:
        return None
    at = None
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
        at, node = node.right, node.left
    match node:
        case ast.Name(name) if name in _KNOWN:
            measure = _KNOWN[name]
        case ast.Call(ast.Name(name), [], keywords) if name in _KNOWN:
            measure = _KNOWN[name](
                **{str(keyword.arg): ast.literal_eval(keyword.value) for keyword in keywords}
            )
        case _:
            return None
    return measure if at is None else measure @ ast.literal_eval(at)


def _from_ranx(text: str) -> Any:
    if persistence := re.fullmatch(r"rbp[.@](\d+)(?:-l(\d+))?", text):
        return ir_measures.RBP(p=float(f"0.{persistence[1]}"), rel=int(persistence[2] or 1))
    call = _RANX_CALL.fullmatch(text.lower())
    if (
        not call or call[1] not in _RANX_NAMES or text == "recall"
    ):  # alone, that is trec_eval's family
        return None
    name = _RANX_NAMES[call[1]]
    params: dict[str, Any] = {"dcg": "exp-log2"} if call[1] == "ndcg_burges" else {}
    params |= {key: int(value) for key, value in (("cutoff", call[2]), ("rel", call[3])) if value}
    if not call[2] and name in ("Hits", "Success"):
        return _KNOWN[name](cutoff=EVERY_RANK, **params)
    return _KNOWN[name if call[2] else _WITHOUT_CUTOFF.get(name, name)](**params)


def _from_trec_eval(text: str) -> list[Any]:
    if text == "gm_map":
        return [_KNOWN["GMAP"]]
    if not re.fullmatch(
        r"[A-Za-z_\d]+?([._][\d.,]+)?", text
    ):  # ir_measures would ignore what follows a known name
        raise ValueError("no measure has that name")
    with contextlib.redirect_stdout(io.StringIO()) as said:  # it prints what it skips
        measures = ir_measures.parse_trec_measure(text)
    skipped = re.findall(r"'(\w+)'", said.getvalue())
    if lacking := [name for name in skipped if name != "gm_map"]:
        note(f"{text} is without {', '.join(lacking)}, which ir_measures cannot compute")
    return [*measures, *([_KNOWN["GMAP"]] if "gm_map" in skipped else [])]
