"""Rewrite docs/api.md from the docstrings."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from types import FunctionType

import orf_ir
from orf_ir.threads import cached

PAGE = Path(__file__).parents[2] / "docs" / "api.md"
INTRODUCTION = """# API reference

`python -m scripts.docs.reference` writes this page from the docstrings. Types such as `RunsLike`
are defined in `orf_ir/type_aliases.py`, and the [glossary](glossary.md) explains the terms."""
# Only the driver and the learners call these.
INTERNAL = {
    "changed",
    "entry_order",
    "for_runs",
    "from_values",
    "having_given",
    "learned_parameters",
    "only_run",
    "spelled",
    "trec_eval_order",
    "unfitted",
}


def prose(docstring: str) -> str:
    """A docstring as Markdown, in which each parameter is an item of a list."""
    summary, *sections = re.split(r"\n\n(Args|Attributes|Returns):\n", inspect.cleandoc(docstring))
    parts = [summary]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        wrapped_items = re.split(r"\n(?=\S)", textwrap.dedent(body))
        items = [" ".join(item.split()) for item in wrapped_items]
        if title == "Returns":
            parts.append(f"Returns: {' '.join(items)}")
        else:
            parts.append("\n".join(re.sub(r"^([\w, ]+):", r"- `\1`:", item) for item in items))
    return "\n\n".join(parts)


def signature(name: str, function: FunctionType) -> str:
    """The signature as it is written in the source, so that type aliases keep their names."""
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    arguments = re.sub(r"^(self|cls)(: \w+)?(, )?", "", ast.unparse(node.args))
    result = "" if function.__name__ == "__init__" else f" -> {ast.unparse(node.returns)}"
    return f"`{name}({arguments}){result}`"


def member_names(kind: type) -> list[str]:
    """A class's public names, less those of any base class that has an entry of its own."""
    our_classes = [base for base in kind.__mro__ if base.__module__.startswith("orf_ir")]
    skipped = set(INTERNAL)
    for base in our_classes[1:]:
        if base.__name__ in orf_ir.__all__:
            skipped.update(dir(base))
    names = dict.fromkeys(name for base in our_classes for name in vars(base))
    return [name for name in names if not name.startswith("_") and name not in skipped]


def members(kind: type) -> Iterator[str]:
    """An entry for each method and property that has a docstring."""
    for name in member_names(kind):
        member = inspect.getattr_static(kind, name)
        function = getattr(member, "__func__", member)
        title = f"{kind.__name__}.{name}"
        if inspect.isfunction(function) and function.__doc__:
            yield f"{signature(title, function)}\n\n{prose(function.__doc__)}"
        elif isinstance(member, property | cached_property | cached) and member.__doc__:
            yield f"`{title}`: {prose(member.__doc__)}"


def entry(name: str, value: FunctionType | type) -> str:
    parts = [f"### {name}"]
    function = value if inspect.isfunction(value) else vars(value).get("__init__")
    # A dataclass's constructor has no source.
    if function is not None and function.__code__.co_filename.endswith(".py"):
        parts.append(signature(name, function))
    parts.append(prose(value.__doc__))
    if inspect.isclass(value):
        parts += members(value)
    return "\n\n".join(parts)


def page() -> str:
    parts = [INTRODUCTION]
    for module in (orf_ir, orf_ir.similarity):
        parts.append(f"## {module.__name__}")
        for name in sorted(module.__all__, key=str.lower):
            value = getattr(module, name)
            if callable(value):
                parts.append(entry(name, value))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
