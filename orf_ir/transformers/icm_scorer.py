"""Re-scoring a retriever's candidates by the Information Contrast Model."""

from collections.abc import Sequence
from dataclasses import fields
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pyterrier as pt

from orf_ir.arrays import Bools, Floats, Ints, Texts, offsets_of, take, to_numpy
from orf_ir.messages import InputError, count, note, progress
from orf_ir.text.counting import count_matrix
from orf_ir.text.projections import Projection, stacked
from orf_ir.text.scoring import Candidates, Settings, score
from orf_ir.transformers.results import HELP_URL, reranked
from orf_ir.transformers.term_index import TermIndex
from orf_ir.trec.rows import as_numbers, frame_ids

_QUERIES_AT_ONCE = 256  # bounds the documents that are in memory together


class ICMScorer(pt.Transformer):
    """Reranks by α1·I(document) + α2·I(query) - β·I(document ∪ query), in bits.

    Args:
        index: a `TermIndex`, or the folder of one.
        feedback: widen the query from this many of its best documents.
        alpha1, alpha2, beta: ICM's weights. Any `beta` above `alpha1` favours short documents.
        membership: "graded" by term frequency and document length, or "binary" as the thesis prints it.
        length_scale: higher values punish long documents less, and saturate term frequency sooner.
        feedback_terms, feedback_weight: how many terms feedback adds, and their share of the query.
        smoothing: the share of a score that comes from similar candidates; by default 0.3 with feedback, else 0.
        projections: topic, category or cluster features, from `TermIndex.project` or `TermIndex.cluster`.
        projection_weight: multiplies their weights. At 1, as in similarity, they drown a short query's own words.
        text_field: if the results have this column it is scored; otherwise, or if None, docnos are looked up.
    """

    def __init__(
        self,
        index: TermIndex | str | Path,
        *,
        feedback: int = 0,
        alpha1: float = 1,
        alpha2: float = 1,
        beta: float = 1,
        membership: str = "graded",
        length_scale: float = 1,
        feedback_terms: int = 50,
        feedback_weight: float = 0.5,
        smoothing: float | None = None,
        projections: Sequence[Projection] = (),
        projection_weight: float = 0.1,
        text_field: str | None = "text",
    ) -> None:
        if not isinstance(index, TermIndex | str | Path):
            raise InputError(
                f"ICMScorer needs a TermIndex, not a {type(index).__name__}; "
                "make one with TermIndex.from_documents, from_pisa, from_pyserini or from_terrier"
            )
        self.index = index if isinstance(index, TermIndex) else TermIndex(index)
        self.feedback = feedback
        self.alpha1 = alpha1
        self.alpha2 = alpha2
        self.beta = beta
        self.membership = membership
        self.length_scale = length_scale
        self.feedback_terms = feedback_terms
        self.feedback_weight = feedback_weight
        self.smoothing = smoothing
        self.projections = projections
        self.projection_weight = projection_weight
        self.text_field = text_field
        self._settings()

    def _settings(self) -> Settings:
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        pt.validate.result_frame(inp, extra_columns=["query"], context=self)
        if not len(inp):
            return reranked(inp, np.empty(0))
        prior = _preference(inp)
        qids = frame_ids(inp, "qid").dictionary_encode()
        query = to_numpy(qids.indices)
        scores, matched = self._score(inp, query, prior)
        if not matched.all():
            note(
                f"ICMScorer kept the retriever's order for {count(int((~matched).sum()), 'query', 'queries')} with no "
                f"informative term in any candidate, such as qid {qids.dictionary[int(matched.argmin())].as_py()!r}"
            )
        return reranked(inp, np.where(matched[query], scores, 0), prior)

    def _score(self, results: pd.DataFrame, query: Ints, prior: Floats) -> tuple[Floats, Bools]:
        settings, statistics = self._settings(), self.index.statistics
        on_labels = stacked(statistics, self.projections)
        docnos = frame_ids(results, "docno")
        order, starts = np.argsort(query, kind="stable"), offsets_of(np.bincount(query))
        queries = _query_texts(results, query, order[starts[:-1]])
        texts = _texts(results, self.text_field) if self.text_field in results else None
        scores, matched = np.empty(len(results)), np.empty(len(queries), np.bool_)
        for first in progress(range(0, len(queries), _QUERIES_AT_ONCE), "Scoring"):
            last = min(first + _QUERIES_AT_ONCE, len(queries))
            rows = order[starts[first] : starts[last]]
            ids = take(docnos, rows)
            counted = self._count(queries[first:last], ids, None if texts is None else take(texts, rows))
            candidates = Candidates(*counted[:2], query[rows] - first, counted[2], ids, prior[rows])
            scores[rows], matched[first:last] = score(statistics, candidates, settings, on_labels)
        return scores, matched

    def _count(self, queries: list[str], docnos: Texts, texts: Texts | None) -> tuple[Any, Any, Ints]:
        """Term counts of the queries and of the distinct documents, and each candidate's row in the latter."""
        statistics = self.index.statistics
        distinct = (docnos if texts is None else texts).dictionary_encode()
        document = to_numpy(distinct.indices)
        if texts is not None:
            counts = statistics.count([*queries, *distinct.dictionary.to_pylist()])
            return counts[: len(queries)], counts[len(queries) :], document
        counts, stored = statistics.count(queries), statistics.counts[statistics.rows_of(distinct.dictionary)]
        return counts, count_matrix(stored.data, stored.indices, stored.indptr, counts.shape[1]), document

    def subtransformers(self) -> dict[str, pt.Transformer]:
        """None: PyTerrier would take an empty list of projections for a list of transformers."""
        return {}

    def schematic(self, *, input_columns: list[str] | None = None) -> dict[str, Any]:
        return {"label": "ICM", "help_url": HELP_URL}

    def __repr__(self) -> str:
        options = [p for p in signature(ICMScorer.__init__).parameters.values() if p.kind is p.KEYWORD_ONLY]
        changed = [f"{p.name}={getattr(self, p.name)!r}" for p in options if getattr(self, p.name) != p.default]
        return f"ICMScorer({', '.join([repr(self.index), *changed])})"


def _preference(results: pd.DataFrame) -> Floats:
    for name, sign in (("score", 1), ("rank", -1)):
        if name in results:
            return np.nan_to_num(sign * as_numbers(results[name], f"column {name!r}"), nan=-np.inf)
    return np.zeros(len(results))


def _texts(results: pd.DataFrame, name: Any) -> Texts:
    missing = results[name].isna().to_numpy()
    if missing.any():
        row = results.iloc[missing.argmax()]
        raise InputError(f"column {name!r} has no value for qid {row['qid']!r}, docno {row['docno']!r}")
    return frame_ids(results, name)


def _query_texts(results: pd.DataFrame, query: Ints, first_rows: Ints) -> list[str]:
    texts = _texts(results, "query")
    firsts = take(texts, first_rows)
    # Only where the query or its text changes: copying a long query for every row would take longer than scoring.
    changes = 1 + np.flatnonzero(to_numpy(pc.not_equal(texts[1:], texts[:-1])) | (query[1:] != query[:-1]))
    differing = changes[to_numpy(pc.not_equal(take(texts, changes), take(firsts, query[changes])))]
    if len(differing):
        raise InputError(f"qid {results['qid'].iloc[differing[0]]!r} has more than one query text")
    queries = firsts.to_pylist()
    if any(text.startswith("applypipeline:off") for text in queries):
        raise InputError("the queries are in Terrier's query language; put pt.rewrite.reset() before ICMScorer")
    return queries
