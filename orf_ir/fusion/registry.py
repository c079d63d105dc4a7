"""Finding methods by name, and reading them from text such as "rrf(k=10)"."""

import ast
from dataclasses import MISSING, fields
from functools import cache, lru_cache
from importlib import import_module

from orf_ir.fusion.method import METHODS, Method, Property
from orf_ir.messages import InputError

DEFAULT_METHOD = "oiq_copula"

# The built-in methods, by their module in `methods/`. Importing a module registers its methods.
# Each is imported when it is needed, since all six would take a tenth of a short command's time.
_FAMILIES = {
    "observational": "oiq_copula oiq uir oiq_ind",
    "reciprocal": "rrf rbc isr log_isr logn_isr",
    "comb": (
        "combsum combmnz combgmnz combanz combmax combmed combmin"
        " convex dbsf mean geometric harmonic max min"
    ),
    "voting": "copeland condorcet condorcet_pure borda maxrank minrank",
    "learned": "oiq_learned",
    "probabilistic": "mapfuse posfuse slidefuse probfuse segfuse bayesfuse",
}
_FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in names.split()}

# These are ranx's names for our methods, where they differ. `max` and `min` are names of ours
# too, and there ours win.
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
    """Return the method classes by name: the built-in ones by family, and then the user's own."""
    for family in _FAMILIES:
        _load(family)
    built_in = {name: METHODS[name] for name in _FAMILY_OF}
    return built_in | METHODS


@cache
def _load(family: str) -> None:
    import_module(f"orf_ir.fusion.methods.{family}")


def method(name: str, /, **settings: object) -> Method:
    """Make a fusion method as a value: `method("rrf", k=10)` is what "rrf(k=10)" stands for.

    Args:
        name: a name from `orf-ir methods`, ranx's name for it, or the name of your own method.
        settings: its parameters. `fit` keeps those that you give.

    Returns:
        The method.
    """
    return _make(_class_named(name), settings)


def as_method(given: str | Method) -> Method:
    """Return the method that a user's `method` argument stands for. No text is ever executed."""
    if isinstance(given, Method):
        return given
    if not isinstance(given, str):
        raise InputError(
            f"a method is a name, a call such as 'rrf(k=60)' or a Method, not {given!r:.60}"
        )
    name, _ = _parse_call(given)
    kind: type = _class_named(name)
    return _from_text(kind, given)


def _class_named(name: str) -> type[Method]:
    """Find a method's class. The case of the letters matters only if two names differ in it."""
    if name in _FAMILY_OF:
        _load(_FAMILY_OF[name])
    if name in METHODS:
        return METHODS[name]
    by_lower_case = {known.lower(): kind for known, kind in all_methods().items()}
    for spelling in (name.lower(), RANX_NAMES.get(name.lower())):
        if spelling in by_lower_case:
            return by_lower_case[spelling]

    from difflib import get_close_matches

    close = get_close_matches(name.lower(), by_lower_case, 1)
    hint = f"Did you mean {by_lower_case[close[0]].name}? " if close else ""
    raise InputError(
        f"there is no method {name!r}. {hint}The methods are {', '.join(all_methods())}"
    )


# A service names its method on every query. The class is part of the key, so a class that is
# defined again, as in a notebook, takes effect at once.
@lru_cache(64)
def _from_text(kind: type[Method], text: str) -> Method:
    _, settings = _parse_call(text)
    return _make(kind, settings)


def _make(kind: type[Method], settings: dict[str, object]) -> Method:
    known = [spec.name for spec in fields(kind)]
    unknown = sorted(settings.keys() - set(known))
    if unknown:
        raise InputError(
            f"{kind.name} has no parameter {unknown[0]!r}; it takes {', '.join(known) or 'none'}"
        )
    return kind(**settings)


@lru_cache(64)
def _parse_call(text: str) -> tuple[str, dict[str, object]]:
    """Read the name and the keyword arguments of a call such as "rrf(k=10)"."""
    name, bracket, arguments = text.partition("(")
    if not bracket:
        return name.strip(), {}
    unreadable = InputError(
        f"cannot read the method {text!r}; write a name, or a call such as 'rrf(k=60)'"
    )
    try:
        call = ast.parse(f"method({arguments.rstrip()}", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise unreadable from None
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name) or call.args:
        raise unreadable

    settings = {}
    for keyword in call.keywords:
        if keyword.arg is None or keyword.arg in settings:
            raise unreadable
        settings[keyword.arg] = _literal(keyword.value)
    return name.strip(), settings


def _literal(node: ast.expr) -> object:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return ast.unparse(node).replace(" ", "")  # so that norm=min-max needs no quotes


def describe_methods() -> list[dict[str, str]]:
    """Return a row for each method, for the command line and the manual."""
    return [_describe(kind) for kind in all_methods().values()]


def _describe(kind: type[Method]) -> dict[str, str]:
    parameters = []
    needs_fit = False
    for spec in fields(kind):
        if spec.metadata.get("learned"):
            needs_fit = True
        elif spec.default is None or spec.default is MISSING:
            parameters.append(spec.name)
        else:
            parameters.append(f"{spec.name}={spec.default}")
    properties = [claim.value for claim in Property if claim in kind.properties]
    description = (kind.__doc__ or "").replace("`", "")
    return {
        "method": kind.name,
        "parameters": ", ".join(parameters),
        "needs fit": "yes" if needs_fit else "",
        "properties": ", ".join(properties),
        "score": " ".join(description.split()),
    }
