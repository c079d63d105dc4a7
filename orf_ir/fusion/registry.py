"""Methods by name, and from text such as "rrf(k=10)"."""

import ast
import difflib
from dataclasses import fields
from importlib import import_module
from typing import Any

from orf_ir.fusion.method import METHODS, Method, Property
from orf_ir.messages import InputError

DEFAULT_METHOD = "oiq_copula"
_FAMILIES = ("observational", "reciprocal", "comb", "voting", "learned", "probabilistic")

# ranx's names for our methods, where they differ. Ours win where both use a name: `max` and `min`.
RANX_NAMES = {
    "sum": "combsum",
    "wsum": "combsum",
    "mnz": "combmnz",
    "wmnz": "combmnz",
    "gmnz": "combgmnz",
    "mixed": "combgmnz",
    "anz": "combanz",
    "med": "combmed",
    "max": "combmax",
    "min": "combmin",
    "bordafuse": "borda",
    "w_bordafuse": "borda",
    "w_condorcet": "condorcet",
}


def all_methods() -> dict[str, type[Method]]:
    """By family, and then the user's own."""
    modules = [import_module(f"orf_ir.fusion.methods.{family}").__name__ for family in _FAMILIES]
    return {
        name: kind
        for module in modules
        for name, kind in METHODS.items()
        if kind.__module__ == module
    } | METHODS


def _kind(name: str) -> type[Method] | None:
    """Families load only as far as needed: all their classes would add a tenth to a command's start."""
    for family in _FAMILIES:
        if name not in METHODS:
            import_module(f"orf_ir.fusion.methods.{family}")
    return METHODS.get(name)


def as_method(given: str | Method) -> Method:
    if isinstance(given, Method):
        return given
    if not isinstance(given, str):
        raise InputError(
            f"a method is a name, a call such as 'rrf(k=60)' or a Method, not {given!r:.60}"
        )
    name, settings = parse_call(given)
    return method(name, **settings)


def method(name: str, /, **settings: Any) -> Method:
    """A fusion method as a value: `method("rrf", k=10)` equals what "rrf(k=10)" stands for.

    Args:
        name: a name from `orf-ir methods`, or ranx's name for it.
        settings: its parameters. `fit` keeps those that you give.

    Returns:
        The method.
    """
    kind = _kind(name) or _kind(RANX_NAMES.get(name, ""))
    if kind is None:
        close = difflib.get_close_matches(name, METHODS, 1)
        hint = f"Did you mean {close[0]}? " if close else ""
        raise InputError(
            f"there is no method {name!r}. {hint}The methods are {', '.join(all_methods())}"
        )
    known = [spec.name for spec in fields(kind)]
    if unknown := settings.keys() - set(known):
        raise InputError(
            f"{kind.name} has no parameter {min(unknown)!r}; it takes {', '.join(known) or 'none'}"
        )
    return kind(**settings)


def parse_call(text: str) -> tuple[str, dict[str, Any]]:
    """The name and the keyword arguments. Nothing is executed."""
    try:
        node = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        node = None
    match node:
        case ast.Name(name):
            return name.lower(), {}
        case ast.Call(ast.Name(name), [], keywords) if len(
            {k.arg for k in keywords} - {None}
        ) == len(keywords):
            return name.lower(), {str(keyword.arg): _literal(keyword.value) for keyword in keywords}
    raise InputError(
        f"cannot read the method {text!r}; write a name, or a call such as 'rrf(k=60)'"
    )


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return ast.unparse(node).replace(" ", "")  # norm=min-max needs no quotes


def describe_methods() -> list[dict[str, str]]:
    """A row for each method, for the command line and the docs."""
    rows = []
    for kind in all_methods().values():
        specs = [spec for spec in fields(kind) if not spec.metadata.get("learned")]
        shown = [
            spec.name if spec.default is None else f"{spec.name}={spec.default}" for spec in specs
        ]
        rows.append(
            {
                "method": kind.name,
                "parameters": ", ".join(shown),
                "needs fit": "yes" if kind().needs_training else "",
                "properties": ", ".join(
                    claim.value for claim in Property if claim in kind.properties
                ),
                "score": " ".join((kind.__doc__ or "").replace("`", "").split()),
            }
        )
    return rows
