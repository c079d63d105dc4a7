"""Fusing stored runs without a cluster. The command line loads this, and nothing for live hits."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from orf_ir.api.feedback import add_feedback, content_of
from orf_ir.fusion.driver import fuse_runs
from orf_ir.fusion.method import Method
from orf_ir.io.filters import Filters
from orf_ir.io.runs.coverage import check_fusable
from orf_ir.ordering import Ranked
from orf_ir.type_aliases import IndexLike, VectorsLike

R = TypeVar("R")


def fuse_in_process(
    sources: Mapping[str, object],
    method: Method,
    depth: int | None,
    filters: Filters,
    index: IndexLike | None,
    vectors: VectorsLike | None,
    finish: Callable[[Ranked], R],
) -> Iterable[R]:
    """Read, check and fuse runs. `fuse` and the command line differ only in their `finish`."""
    content = content_of(index, vectors)
    runs = check_fusable(filters.runs(sources))
    return fuse_runs(runs, add_feedback(method, content, runs), depth, finish)
