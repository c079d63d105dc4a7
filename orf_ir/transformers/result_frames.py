"""What the transformers share in handling frames, and in describing themselves."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from inspect import signature
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pyterrier as pt

from orf_ir.arrays import Floats, Ints, offsets_of, positions_within, take, to_numpy
from orf_ir.icm.embeddings import stacked_vectors
from orf_ir.io.parsing.rows import as_numbers, frame_ids
from orf_ir.messages import InputError, progress
from orf_ir.ordering import Key, best_first, rank_order, strictly_falling
from orf_ir.threads import in_threads

T = TypeVar("T")

# Without a help_url, drawing a schematic downloads PyTerrier's documentation index.
HELP_URL = "https://pyterrier.readthedocs.io/en/latest/transformer.html"
RANKING_COLUMNS = ["score", "rank", "raw_score"]
_QUERIES_A_TASK = 16


class Step(pt.Transformer):
    """A transformer with no others inside it."""

    def subtransformers(self) -> dict[str, pt.Transformer]:
        """None: PyTerrier would take an empty list for a list of transformers, and a FlexIndex for one."""
        return {}

    def schematic(self, *, input_columns: list[str] | None = None) -> dict[str, Any]:
        return {"label": type(self).__name__, "help_url": HELP_URL}

    def _settings(self, kind: type[T], **others: Any) -> T:
        """Read at each use, since grid search sets attributes."""
        names = [spec.name for spec in fields(kind) if hasattr(self, spec.name)]  # type: ignore[arg-type]
        return kind(**{name: getattr(self, name) for name in names} | others)

    def __repr__(self) -> str:
        shown: list[str] = []
        for option in list(signature(type(self).__init__).parameters.values())[1:]:
            text = _brief(getattr(self, option.name))
            if not shown:
                shown.append(text)
            elif text != _brief(option.default):
                shown.append(f"{option.name}={text}")
        return f"{type(self).__name__}({', '.join(shown)})"


def _brief(value: Any) -> str:
    return f"<{len(value):,} rows>" if isinstance(value, pd.DataFrame) else repr(value)


def with_cutoff(retriever: T, k: int) -> T | None:
    """What `fuse_rank_cutoff` returns, for a transformer that has `num_results`."""
    if k < 1:
        return None
    shallower: Any = copy.copy(retriever)
    shallower.num_results = min(k, shallower.num_results or k)
    return shallower


class GroupedResults:
    """A result frame's rows by query, each query's best first."""

    def __init__(self, results: pd.DataFrame) -> None:
        encoded = frame_ids(results, "qid").dictionary_encode()
        self.qids, self.query = encoded.dictionary, to_numpy(encoded.indices)
        docnos = frame_ids(results, "docno")
        numbers = {
            name: as_numbers(results[name], f"column {name!r}")
            for name in ("score", "rank")
            if name in results
        }
        keys = [
            np.where(np.isnan(values), -np.inf, values if name == "score" else -values)
            for name, values in numbers.items()
        ]
        self.keys = keys or [np.zeros(len(results))]
        self.order = rank_order(self.query, self.keys, docnos)
        self.docnos = take(docnos, self.order)
        self.starts = offsets_of(np.bincount(self.query))

    def rows(self, query: int) -> slice:
        """Positions in `order` and `docnos`."""
        return slice(int(self.starts[query]), int(self.starts[query + 1]))

    def scores(self, query: int) -> Floats:
        """One query's scores, best first."""
        return self.keys[0][self.order[self.rows(query)]]

    def reranked(self, results: pd.DataFrame, values: Floats) -> pd.DataFrame:
        """`values` follow `order`, and so do ties."""
        query = self.query[self.order]
        better = best_first(query, values)
        return in_order(results, self.order[better], query, values[better])


def for_some_queries(work: Callable[[range], T], queries: range, label: str) -> Iterable[T]:
    parts = [
        queries[start : start + _QUERIES_A_TASK]
        for start in range(0, len(queries), _QUERIES_A_TASK)
    ]
    return progress(in_threads(work, parts, parallel=len(parts) > 1), label, len(parts))


def for_each_query(work: Callable[[int], T], queries: range, label: str) -> Iterable[T]:
    return chain.from_iterable(for_some_queries(lambda part: list(map(work, part)), queries, label))


def reranked(results: pd.DataFrame, values: Floats, *tie_breaks: Key) -> pd.DataFrame:
    """A copy in descending order of `values`, with new `score`, `rank` and `raw_score` columns."""
    query = to_numpy(frame_ids(results, "qid").dictionary_encode().indices)
    order = rank_order(query, [values, *tie_breaks], frame_ids(results, "docno"))
    return in_order(results, order, query[order], values[order])


def in_order(
    frame: pd.DataFrame, rows: Ints, query: Ints, values: Floats, **columns: Any
) -> pd.DataFrame:
    ranking = {
        "score": strictly_falling(query, values),
        "rank": positions_within(np.bincount(query)),
        "raw_score": values,
    }
    kept = {
        name: None if name in ranking else taken(frame[name], rows)
        for name in frame.columns.tolist()
    }
    return pd.DataFrame(kept | columns | ranking, pd.RangeIndex(len(rows)), copy=False)


def taken(column: Any, rows: Ints) -> Any:
    """Of a Series or its array. A row of -1 gives a missing value."""
    values, gaps = getattr(column, "array", column), bool(np.count_nonzero(rows < 0))
    if not gaps and isinstance(
        values, pd.arrays.ArrowExtensionArray
    ):  # pandas' own checks take longer than Arrow
        return values.dtype.__from_arrow__(take(values.__arrow_array__(), rows))
    values = pd.api.extensions.take(values, rows, allow_fill=gaps)
    return pd.Series(np.asarray(values), dtype=object) if column.dtype == object else values


def queries_of(frame: pd.DataFrame, query: Ints, firsts: Ints) -> Sequence[Any]:
    """For each query, its `query_toks` if it has them, or else its text. `firsts` is a row of each."""
    if "query_toks" in frame.columns:
        weights = frame["query_toks"].iloc[firsts].tolist()
        if not all(isinstance(one, dict) for one in weights):
            raise InputError("each value of query_toks must be a dict from terms to weights")
        return weights
    if (missing := frame["query"].isna().to_numpy()).any():
        raise InputError(
            f"column 'query' has no value for qid {frame['qid'].iloc[missing.argmax()]!r}"
        )
    texts = frame_ids(frame, "query")
    own = take(texts, firsts)
    if len(own) == len(texts):
        return own.to_pylist()
    # Only where the query or its text changes: copying a long query for every row would take longer than scoring.
    changes = 1 + np.flatnonzero(
        to_numpy(pc.not_equal(texts[1:], texts[:-1])) | (query[1:] != query[:-1])
    )
    differing = changes[to_numpy(pc.not_equal(take(texts, changes), take(own, query[changes])))]
    if len(differing):
        raise InputError(f"qid {frame['qid'].iloc[differing[0]]!r} has more than one query text")
    return own.to_pylist()


def refuse_repeated_queries(topics: pd.DataFrame) -> None:
    if len(topics) > 1 and (repeated := topics["qid"].duplicated()).any():
        raise InputError(f"qid {topics['qid'][repeated].iloc[0]!r} is given more than once")


def vectors_in(frame: pd.DataFrame, name: str, rows: Ints) -> Floats:
    """A new float32 matrix, with zeros where a row has no vector."""
    return stacked_vectors(cells_in(frame, name, rows), name)


def cells_in(frame: pd.DataFrame, name: str, rows: Ints) -> list[object]:
    """Some values of a column, with None where one is missing."""
    return frame[name].array[rows].to_numpy(object, na_value=None).tolist()
