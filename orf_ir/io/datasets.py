"""Collections of ir_datasets, which are named as "irds:NAME". That package may download them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from orf_ir.messages import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

_PREFIX = "irds:"


def dataset_name(source: object) -> str | None:
    """The NAME of "irds:NAME", or None for any other source."""
    if isinstance(source, str) and source.startswith(_PREFIX):
        return source.removeprefix(_PREFIX)
    return None


def dataset_records(name: str, part: Literal["docs", "queries", "qrels"]) -> Iterator[NamedTuple]:
    try:
        import ir_datasets
    except ImportError:
        raise InputError(
            "irds: needs the ir_datasets package; install orf-ir with its datasets extra"
        ) from None
    try:
        dataset = ir_datasets.load(name)
    except KeyError:
        raise InputError(f"ir_datasets has no data set named {name!r}") from None
    if not getattr(dataset, f"has_{part}")():
        raise InputError(f"the data set {name!r} has no {part}; one of its subsets may")
    try:
        yield from getattr(dataset, f"{part}_iter")()
    except (OSError, RuntimeError) as error:
        raise InputError(f"ir_datasets could not fetch the {part} of {name!r}: {error}") from None


def dataset_qrels(name: str) -> DataFrame:
    import pandas as pd

    return pd.DataFrame(dataset_records(name, "qrels"))
