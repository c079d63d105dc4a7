"""Reading a frame of results query by query, and making the reranked frame."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray

from orf_ir.arrays import Floats, Ints, Texts, offsets_of, positions_within, take, to_numpy
from orf_ir.icm.embeddings import stacked_vectors
from orf_ir.io.files import naming
from orf_ir.io.parsing.rows import as_ids, as_numbers, frame_ids
from orf_ir.messages import InputError, count, note
from orf_ir.ordering import Key, best_first, rank_order, strictly_falling

Column: TypeAlias = pd.Series | ExtensionArray | np.ndarray

RANKING_COLUMNS = ["score", "rank", "raw_score"]


class GroupedResults:
    """A result frame's rows by query, each query's best first.

    Attributes:
        qids: the distinct qids, in order of first appearance. A query's number is its place here.
        query: for each row of the frame, its query's number.
        keys: for each row, its score and then its negated rank, if the frame has these columns.
        order: the frame's row numbers, by query and then by falling keys.
        docnos: the docnos in that order.
        starts: where each query starts in that order, and where the last one ends.
    """

    def __init__(self, results: pd.DataFrame) -> None:
        # pandas takes longer to hand over a column than we take to use it, so we ask once.
        self._columns: dict[str, pd.Series] = dict(results.items())
        encoded = as_ids(self._columns["qid"], "column 'qid'").dictionary_encode()
        self.qids: Texts = encoded.dictionary
        self.query: Ints = to_numpy(encoded.indices)
        self.keys = _ranking_keys(self._columns)
        docnos = as_ids(self._columns["docno"], "column 'docno'")
        self.order = rank_order(self.query, self.keys, docnos)
        self.docnos: Texts = take(docnos, self.order)
        self.starts = offsets_of(np.bincount(self.query))

    def rows(self, query: int) -> slice:
        """One query's positions in `order` and `docnos`."""
        return slice(int(self.starts[query]), int(self.starts[query + 1]))

    def scores(self, query: int) -> Floats:
        """One query's scores, best first."""
        return self.keys[0][self.order[self.rows(query)]]

    def repeated_rows(self) -> Ints:
        """The frame's rows whose document has a better row in the same query."""
        repeats = [np.zeros(0, np.int64)]
        for query in range(len(self.qids)):
            rows = self.rows(query)
            docnos = self.docnos[rows]
            if len(docnos.unique()) < len(docnos):
                _, firsts = np.unique(docnos.to_pylist(), return_index=True)
                repeats.append(np.delete(self.order[rows], firsts))
        return np.concatenate(repeats)

    def break_ties_by_row(self, query: int) -> None:
        """Put one query's tied rows in the frame's own order. This leaves `docnos` out of step."""
        rows = np.sort(self.order[self.rows(query)])
        least_significant_first = [-key[rows] for key in reversed(self.keys)]
        self.order[self.rows(query)] = rows[np.lexsort(least_significant_first)]

    def reranked(self, values: Floats) -> pd.DataFrame:
        """The frame ranked by `values`, which follow `order`. Ties stay in that order."""
        query = self.query[self.order]
        better = best_first(query, values)
        return in_order(self._columns, self.order[better], query, values[better])


def grouped_without_repeats(results: pd.DataFrame) -> tuple[pd.DataFrame, GroupedResults]:
    """The frame with only the best row of each query's documents, and its rows by query.

    In feedback, a document's copies would each have a say, and be each other's neighbours.
    """
    grouped = GroupedResults(results)
    repeats = grouped.repeated_rows()
    if not len(repeats):
        return results, grouped
    row = results.iloc[repeats[0]]
    note(
        f"feedback dropped {count(len(repeats), 'row')} whose document has a better row for the"
        f" same query, such as docno {str(row['docno'])!r} of qid {str(row['qid'])!r}"
    )
    kept = results.iloc[np.delete(np.arange(len(results)), repeats)]
    return kept, GroupedResults(kept)


def _ranking_keys(columns: Mapping[str, pd.Series]) -> list[Floats]:
    """Higher is better in each key, and a missing value is worst."""
    keys = []
    if "score" in columns:
        keys.append(as_numbers(columns["score"], "column 'score'"))
    if "rank" in columns:
        keys.append(-as_numbers(columns["rank"], "column 'rank'"))
    if not keys:
        return [np.zeros(len(columns["qid"]))]
    return [np.where(np.isnan(key), -np.inf, key) for key in keys]


def reranked(results: pd.DataFrame, values: Floats, *tie_breaks: Key) -> pd.DataFrame:
    """A copy in falling order of `values`, with new `score`, `rank` and `raw_score` columns."""
    query = to_numpy(frame_ids(results, "qid").dictionary_encode().indices)
    order = rank_order(query, [values, *tie_breaks], frame_ids(results, "docno"))
    return in_order(results, order, query[order], values[order])


def in_order(
    frame: pd.DataFrame | Mapping[str, pd.Series],
    rows: Ints,
    query: Ints,
    values: Floats,
    **new_columns: Column,
) -> pd.DataFrame:
    """Some rows of a frame as a ranking. `query`, `values` and any new columns follow `rows`."""
    columns = dict.fromkeys(frame)
    for name in columns:
        if name not in RANKING_COLUMNS:
            columns[name] = taken(frame[name], rows)
    columns.update(new_columns)
    columns["score"] = strictly_falling(query, values)
    columns["rank"] = positions_within(np.bincount(query))
    columns["raw_score"] = values
    return pd.DataFrame(columns, pd.RangeIndex(len(rows)), copy=False)


def taken(column: Column, rows: Ints) -> Column:
    """Some values of a column, with their type kept. A row of -1 gives a missing value."""
    values = column.array if isinstance(column, pd.Series) else column
    has_gaps = bool((rows < 0).any())
    if isinstance(values, pd.arrays.ArrowExtensionArray) and not has_gaps:
        # pandas' own checks of the rows would take longer than Arrow's copying.
        return values.dtype.__from_arrow__(take(values.__arrow_array__(), rows))
    values = pd.api.extensions.take(values, rows, allow_fill=has_gaps)
    if column.dtype == object:
        # Otherwise a new frame would infer another type for it.
        return pd.Series(np.asarray(values), dtype=object)
    return values


def queries_of(
    frame: pd.DataFrame, query: Ints, first_rows: Ints
) -> Sequence[str | Mapping[str, float]]:
    """For each query, its `query_toks` if the frame has them, or else its text."""
    if "query_toks" in frame.columns:
        weights = frame["query_toks"].iloc[first_rows].tolist()
        if not all(isinstance(one, dict) for one in weights):
            raise InputError("each value of query_toks must be a dict from terms to weights")
        return weights
    missing = frame["query"].isna().to_numpy()
    if missing.any():
        qid = frame["qid"].iloc[missing.argmax()]
        raise InputError(f"column 'query' has no value for qid {qid!r}")
    texts = frame_ids(frame, "query")
    own = take(texts, first_rows)
    if len(own) < len(texts):
        differing = _rows_that_differ(texts, query, own)
        if len(differing):
            qid = frame["qid"].iloc[differing[0]]
            raise InputError(f"qid {qid!r} has more than one query text")
    return own.to_pylist()


def _rows_that_differ(texts: Texts, query: Ints, own: Texts) -> Ints:
    """Rows whose text is not their query's own.

    Copying a long query for every row would take longer than scoring, so only the rows at which
    the query or its text changes are compared.
    """
    text_changes = to_numpy(pc.not_equal(texts[1:], texts[:-1]))
    changes = 1 + np.flatnonzero(text_changes | (query[1:] != query[:-1]))
    differs = pc.not_equal(take(texts, changes), take(own, query[changes]))
    return changes[to_numpy(differs)]


def refuse_repeated_queries(topics: pd.DataFrame) -> None:
    if len(topics) < 2:
        return
    repeated = topics["qid"][topics["qid"].duplicated()]
    if len(repeated):
        raise InputError(f"qid {repeated.iloc[0]!r} is given more than once")


def cells_in(frame: pd.DataFrame, name: str, rows: Ints) -> list[object]:
    """Some values of a column, with None where one is missing."""
    return frame[name].array[rows].to_numpy(object, na_value=None).tolist()


def vectors_in(frame: pd.DataFrame, name: str, rows: Ints) -> Floats:
    """A new float32 matrix, with zeros where a row has no vector."""
    with naming(f"column {name!r}"):
        return stacked_vectors(cells_in(frame, name, rows))


def require_scores(results: pd.DataFrame, what: str) -> None:
    missing = results["score"].isna().to_numpy()
    if missing.any():
        row = results.iloc[missing.argmax()]
        raise InputError(f"{what} of qid {row['qid']!r}, docno {row['docno']!r} is not a number")
