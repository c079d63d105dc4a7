"""Feedback on a ranking of docnos, with their content looked up in a term index and in vectors."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from orf_ir.arrays import Bools, Floats, Texts, take
from orf_ir.icm.feedback import Feedback
from orf_ir.icm.term_weights import BURSTINESS, TermWeights
from orf_ir.index import storage
from orf_ir.index.statistics import Statistics
from orf_ir.index.vectors import Vectors, as_vectors
from orf_ir.io import mismatch
from orf_ir.io.files import is_path
from orf_ir.messages import InputError, count, note

_LARGEST_SCORE = 1e30  # beyond this, a score stands for an infinite one


def as_statistics(index: Any) -> Statistics:
    if is_path(index):
        return storage.load(Path(index))
    if not isinstance(statistics := getattr(index, "statistics", index), Statistics):
        raise InputError(
            f"the index must be a TermIndex or its folder, not a {type(index).__name__};"
            " make one with TermIndex.from_documents, from_pisa, from_pyserini or from_terrier"
        )
    return statistics


@dataclass(frozen=True, eq=False)
class Content:
    statistics: Statistics | None
    vectors: Vectors | None

    @classmethod
    def of(cls, index: Any, vectors: Any) -> "Content":
        return cls(
            None if index is None else as_statistics(index),
            None if vectors is None else as_vectors(vectors),
        )

    def check(self, batches: Iterable[Texts]) -> None:
        """Note the docnos that a source lacks, and refuse a source that has none of them."""
        lexicons = {} if self.statistics is None else {"the term index": self.statistics.docnos}
        if self.vectors is not None:
            lexicons["the set of vectors"] = self.vectors._lexicon
        total, lacking, examples = 0, Counter[str](), dict[str, Texts]()
        for docnos in batches:
            distinct = docnos.unique()
            total += len(distinct)
            for name, lexicon in lexicons.items():
                if len(unknown := np.flatnonzero(lexicon.find(distinct) < 0)):
                    lacking[name] += len(unknown)
                    examples.setdefault(name, take(distinct, unknown))
        for name, number in lacking.items():
            if number == total:
                sides = mismatch.describe(lexicons[name].texts, examples[name], "the results have")
                raise InputError(f"{name} holds none of the documents: {sides}")
            note(
                f"{name} lacks {number:,} of {count(total, 'document')}, such as {examples[name][0].as_py()!r};"
                " they keep their standing"
            )

    def rescore(
        self, feedback: Feedback, scores: Floats, docnos: Texts, vectors: Floats | None = None
    ) -> Floats:
        """One query's new scores, for candidates in rank order. `vectors` stands in for stored ones."""
        terms, nothing = None, np.ones(len(scores), np.bool_)
        no_terms = no_vector = nothing
        if self.statistics is not None:
            rows = self.statistics.docnos.find(docnos)
            terms = TermWeights.indexed(self.statistics, np.maximum(rows, 0), 1, BURSTINESS)
            no_terms = (rows < 0) | ~terms.has_terms
            terms.half[no_terms] = (
                np.inf
            )  # so that it holds nothing of the row that stands in for it
        if (
            vectors := self.vectors._of(docnos) if self.vectors is not None else vectors
        ) is not None:
            no_vector = without_vector(vectors)
        unknown = no_terms & no_vector
        if unknown.all():
            return finite(scores)
        terms, vectors = None if no_terms.all() else terms, None if no_vector.all() else vectors
        if not unknown.any():
            return feedback.rescore(finite(scores), terms, vectors, (no_terms, no_vector))
        known = np.flatnonzero(~unknown)
        rescored = self.rescore(
            feedback,
            scores[known],
            take(docnos, known),
            None if vectors is None else vectors[known],
        )
        return _in_place(rescored, unknown)


def without_vector(vectors: Floats) -> Bools:
    """Which rows are no vector. Those that hold NaN become zeros."""
    squares = np.einsum("ij,ij->i", vectors, vectors)
    lacking = ~((squares > 0) & (squares < np.inf))
    vectors[lacking] = 0
    return lacking


def finite(scores: Floats) -> Floats:
    usable = scores[np.abs(scores) < _LARGEST_SCORE]
    return (
        scores
        if len(usable) == len(scores)
        else np.clip(scores, usable.min(initial=0), usable.max(initial=0))
    )


def _in_place(known_scores: Floats, unknown: Bools) -> Floats:
    """Scores for all candidates, under which each unknown one keeps its rank."""
    falling = np.sort(known_scores)[::-1]
    bounds = np.concatenate([falling[:1] + 1, falling, falling[-1:] - 1])
    ahead = np.cumsum(~unknown)[unknown]
    scores = np.empty(len(unknown))
    scores[~unknown], scores[unknown] = known_scores, (bounds[ahead] + bounds[ahead + 1]) / 2
    return scores
