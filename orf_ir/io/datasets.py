"""Collections of ir_datasets, named as "irds:NAME". It may download them."""

from collections.abc import Iterator
from typing import Any

from orf_ir.messages import InputError


def dataset_name(source: object) -> str:
    """The NAME of "irds:NAME", or "" for any other source."""
    return (
        source.removeprefix("irds:")
        if isinstance(source, str) and source.startswith("irds:")
        else ""
    )


def dataset_records(name: str, part: str) -> Iterator[Any]:
    """The named tuples of "docs", "queries" or "qrels"."""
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


def dataset_qrels(name: str) -> Any:
    import pandas as pd

    return pd.DataFrame(dataset_records(name, "qrels"))
