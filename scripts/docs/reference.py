"""Rewrite docs/api.md from the docstrings."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import orf_ir

PAGE = Path(__file__).parents[2] / "docs" / "api.md"
INTRODUCTION = """# API reference

`python -m scripts.docs.reference` writes this page from the docstrings. Types such as `RunsLike` are defined in
`orf_ir/type_aliases.py`. Terms are explained in the [glossary](glossary.md).
"""
# What only the driver and the learners call.
INTERNAL = "having_given changed unfitted learned_parameters for_runs spelled entry_order trec_eval_order only_run from_values"


def prose(docstring: str) -> str:
    """Sections become a list, with an item for each parameter."""
    summary, *sections = re.split(r"\n\n(Args|Attributes|Returns):\n", inspect.cleandoc(docstring))
    parts = [summary]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        items = [" ".join(item.split()) for item in re.split(r"\n(?=\S)", textwrap.dedent(body))]
        named = (re.sub(r"^([\w, ]+):", r"- `\1`:", item) for item in items)
        parts.append(f"Returns: {' '.join(items)}" if title == "Returns" else "\n".join(named))
    return "\n\n".join(parts)


def signature(name: str, function: Any) -> str:
    """As it is written, so that aliases keep their names."""
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    arguments = re.sub(r"^(self|cls)(: M)?(, )?", "", ast.unparse(node.args))
    result = "" if function.__name__ == "__init__" else f" -> {ast.unparse(node.returns)}"
    return f"`{name}({arguments}){result}`"


def members(kind: type) -> Iterator[str]:
    """Documented ones, with those of our own base classes that have no entry of their own."""
    bases = [base for base in kind.__mro__ if base.__module__.startswith("orf_ir")]
    listed = {name for base in bases[1:] if base.__name__ in orf_ir.__all__ for name in dir(base)}
    listed.update(INTERNAL.split())
    for name in dict.fromkeys(
        name for base in bases for name in vars(base) if name[0] != "_" and name not in listed
    ):
        member = inspect.getattr_static(kind, name)
        function = getattr(member, "__func__", member)
        if inspect.isfunction(function) and function.__doc__:
            yield f"{signature(f'{kind.__name__}.{name}', function)}\n\n{prose(function.__doc__)}"
        elif (
            isinstance(member, property | cached_property) or type(member).__name__ == "cached"
        ) and member.__doc__:
            yield f"`{kind.__name__}.{name}`: {prose(member.__doc__)}"


def entry(name: str, value: Any) -> str:
    function = value if inspect.isfunction(value) else vars(value).get("__init__")
    written = function and function.__code__.co_filename.endswith(".py")
    parts = [signature(name, function)] if written else []
    return "\n\n".join(
        [
            f"### {name}",
            *parts,
            prose(value.__doc__),
            *(members(value) if inspect.isclass(value) else ()),
        ]
    )


def page() -> str:
    parts = [INTRODUCTION.strip()]
    for module in (orf_ir, orf_ir.similarity):
        values = {name: getattr(module, name) for name in module.__all__}
        parts += [
            f"## {module.__name__}",
            *(entry(name, value) for name, value in values.items() if callable(value)),
        ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
