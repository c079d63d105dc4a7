"""Finding the baseline that a user named: a method, one of the runs, or a run of its own."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from orf_ir.evaluation.systems import System, match_names
from orf_ir.fusion.method import Method
from orf_ir.fusion.registry import as_method
from orf_ir.io.files import is_path
from orf_ir.io.runs.names import FileName
from orf_ir.messages import InputError, note
from orf_ir.type_aliases import RunLike


class OutsideRun(NamedTuple):
    """A baseline that is not among the runs. It is measured beside them, and is not fused."""

    name: str
    source: RunLike


def locate_baseline(
    given: RunLike | Method, sources: Mapping[str, object], methods: Collection[str]
) -> str | OutsideRun:
    """The name to look for among the systems, unless the baseline is a run that is not there."""
    if isinstance(given, Method):
        return str(given)
    if not is_path(given):
        for name, source in sources.items():
            if source is given:
                return name
        return OutsideRun("baseline" if "baseline" not in sources else "the baseline", given)

    return _locate_path_or_name(str(given), sources, methods)


def _locate_path_or_name(
    text: str, sources: Mapping[str, object], methods: Collection[str]
) -> str | OutsideRun:
    path = Path(text)
    # A pipe is a run too, though it is no regular file.
    if text in methods or not path.exists() or path.is_dir():
        return text
    same_file = [name for name, one in sources.items() if is_path(one) and path.samefile(str(one))]
    if same_file:
        return text if text in same_file else same_file[0]

    if text not in sources:
        return OutsideRun(FileName(text if path.name in sources else path.name), text)
    # The text names both a run and another file. A run cannot be compared with itself alone.
    if len(sources) == 1:
        return OutsideRun(FileName(f"./{text}"), text)
    note(f"the baseline {text} is taken to be the run of that name; write ./{text} for the file")
    return text


def baseline_name(typed: str, methods: Sequence[str], runs: Sequence[System]) -> str:
    """The full name of the system that the user meant."""
    if typed in methods:
        return typed
    # A mistyped path must not stand for a run of the same file name, which would meet itself.
    matches = match_names([typed], runs, by_path=False)
    if matches:
        return matches[typed].name
    spelled = _usual_spelling(typed)
    if spelled in methods:
        return spelled
    names = ", ".join([*methods, *(run.name for run in runs)])
    raise InputError(f"the baseline {typed!r} is not a file, nor among the systems: {names}")


def _usual_spelling(text: str) -> str:
    """A method's text as tables show it, so that rrf(k = 60) is rrf. Other text stays as it is."""
    try:
        return repr(as_method(text))
    except InputError:
        return text
