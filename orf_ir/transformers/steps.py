"""What the transformers share as steps of a pipeline: their settings, cutoffs and threads."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from inspect import signature
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

import pandas as pd
import pyterrier as pt

from orf_ir.messages import progress
from orf_ir.threads import in_threads, thread_count

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T")
Settings = TypeVar("Settings", bound="DataclassInstance")
Retriever = TypeVar("Retriever", bound=pt.Transformer)

# Without a help_url, drawing a schematic downloads PyTerrier's documentation index.
HELP_URL = "https://pyterrier.readthedocs.io/en/latest/transformer.html"
QUERIES_A_TASK = 16


class Step(pt.Transformer):
    """A transformer with no others inside it."""

    def subtransformers(self) -> dict[str, pt.Transformer]:
        """There are none. PyTerrier's own search would take a FlexIndex, or [], for some."""
        return {}

    def schematic(self, *, input_columns: list[str] | None = None) -> dict[str, object]:
        return {"label": type(self).__name__, "help_url": HELP_URL}

    def _settings(self, kind: type[Settings], **others: object) -> Settings:
        """A value of the dataclass `kind`, made from the attributes that are named as its fields.

        They are read at each use, since grid search sets attributes.
        """
        names = [field.name for field in fields(kind) if hasattr(self, field.name)]
        own = {name: getattr(self, name) for name in names}
        return kind(**(own | others))

    def __repr__(self) -> str:
        """The first argument, and any other that differs from its default."""
        _self, first, *options = signature(type(self).__init__).parameters.values()
        shown = [_brief(getattr(self, first.name))]
        for option in options:
            text = _brief(getattr(self, option.name))
            if text != _brief(option.default):
                shown.append(f"{option.name}={text}")
        return f"{type(self).__name__}({', '.join(shown)})"


def _brief(value: object) -> str:
    if isinstance(value, pd.DataFrame):
        return f"<{len(value):,} rows>"
    if isinstance(value, Mapping) and len(value) > 10:
        return f"<{len(value):,} items>"
    return repr(value)


def with_cutoff(retriever: Retriever, k: int) -> Retriever | None:
    """What `fuse_rank_cutoff` returns, for a transformer that has `num_results`."""
    if k < 1:
        return None
    shallower = copy.copy(retriever)
    shallower.num_results = min(k, retriever.num_results or k)
    return shallower


def for_some_queries(
    work: Callable[[range], T], queries: range, label: str, most: int = QUERIES_A_TASK
) -> Iterable[T]:
    """Do `work` on up to `most` queries at a time, on threads, with a progress bar."""
    even_share = math.ceil(len(queries) / thread_count())
    size = min(most, max(even_share, QUERIES_A_TASK))
    parts = [queries[start : start + size] for start in range(0, len(queries), size)]
    return progress(in_threads(work, parts, parallel=len(parts) > 1), label, len(parts))


def for_each_query(work: Callable[[int], T], queries: range, label: str) -> Iterable[T]:
    """Do `work` on each query, on threads, with a progress bar."""

    def work_on_some(part: range) -> list[T]:
        return [work(query) for query in part]

    return chain.from_iterable(for_some_queries(work_on_some, queries, label))
