"""Term weights for documents that are given as text, with or without a term index."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import cast

import numpy as np
from scipy import sparse

from orf_ir.arrays import Bools, Ints
from orf_ir.icm.standardising import REFERENCE_DEPTH
from orf_ir.icm.term_weights import BURSTINESS, TermWeights
from orf_ir.index.analysis import Analysis
from orf_ir.index.counting import TermCounter, count_matrix, lengths_of, renumbered
from orf_ir.index.statistics import Statistics, half_counts, term_information
from orf_ir.information.units import bits
from orf_ir.messages import InputError

TEXT = "text"


@dataclass(frozen=True)
class GivenTexts:
    """The texts of some documents.

    Attributes:
        parts: for each document in turn, a text for each field; "" where it has none.
        weights: each field's weight.
        present: for each document, whether any of its fields was given.
    """

    parts: list[str]
    weights: list[float]
    present: Bools

    @classmethod
    def of(cls, fields: Sequence[Sequence[object]], weights: list[float]) -> "GivenTexts":
        """From each field's value for each document, where None and NaN are missing."""
        cells = list(chain.from_iterable(zip(*fields, strict=True)))
        if set(map(type, cells)) == {str}:
            return cls(cast("list[str]", cells), weights, np.ones(len(fields[0]), np.bool_))
        parts = [_text_of(cell) for cell in cells]
        given = np.array([isinstance(cell, str) for cell in cells], np.bool_)
        return cls(parts, weights, np.count_nonzero(given.reshape(-1, len(fields)), axis=1) > 0)

    @property
    def empty(self) -> Bools:
        """For each document, whether it was given with nothing in any field."""
        if all(self.parts):
            return np.zeros(len(self.present), np.bool_)
        filled = np.array([part != "" for part in self.parts])
        return self.present & ~filled.reshape(-1, len(self.weights)).any(axis=1)


def _text_of(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and np.isnan(cell)):
        return ""
    raise InputError(f"a document's text must be a string, not {cell!r:.60}")


def weights_from_candidates(texts: GivenTexts, analysis: Analysis) -> tuple[TermWeights, list[str]]:
    """Term weights in which one query's candidates, best first, stand for the collection.

    Returns:
        The weights, and the terms in the order of their numbers.
    """
    counter = TermCounter(analysis)
    counts = counter.count(texts.parts, texts.weights)
    lengths = lengths_of(counts.indptr, counts.data)
    collection = np.flatnonzero(lengths)[:REFERENCE_DEPTH]
    rows = np.arange(len(lengths))
    if not len(collection):
        nothing = np.zeros(0)
        return TermWeights(counts, rows, np.ones(len(rows)), nothing, nothing.astype(np.int64)), []

    # Terms are numbered in order of first use, so those that only later candidates hold come last.
    cells = slice(counts.indptr[collection[-1] + 1])
    document_frequency = np.bincount(counts.indices[cells])
    collection_frequency = np.bincount(counts.indices[cells], counts.data[cells]).astype(float)
    full = term_information(document_frequency, collection_frequency, len(collection), BURSTINESS)
    half = half_counts(lengths, lengths[collection].mean(), length_scale=1)
    unseen = float(bits(1, len(collection)))
    weights = TermWeights(counts, rows, half, full, document_frequency, unseen=unseen)
    return weights, list(counter.terms)


def counts_beside(
    statistics: Statistics, texts: GivenTexts, indexed_rows: Ints, other_terms: Sequence[str] = ()
) -> tuple[sparse.csr_array, dict[str, int]]:
    """The term counts of some texts, followed by those of some indexed documents.

    Returns:
        Documents × terms; and the column of each term that is in the texts or in `other_terms`.
    """
    counter = TermCounter(statistics.analysis)
    counted = counter.count(texts.parts, texts.weights)
    terms = list(dict.fromkeys([*counter.terms, *other_terms]))
    columns, width = statistics.columns_of(terms)
    given = renumbered(counted.astype(np.float32), columns, width)
    stored = statistics.counts[indexed_rows]
    stored = count_matrix(stored.data.astype(np.float32), stored.indices, stored.indptr, width)
    counts = sparse.vstack([given, stored], format="csr")
    return counts, dict(zip(terms, columns.tolist(), strict=True))


def weights_from_index(
    statistics: Statistics, rows: Ints, texts: GivenTexts
) -> tuple[TermWeights, list[str]]:
    """Term weights under an index's statistics, where `texts` are those of the rows that are -1.

    Returns:
        The weights, and the terms that the index lacks, in the order of their numbers.
    """
    is_new = rows < 0
    counts, column_of = counts_beside(statistics, texts, rows[~is_new])
    documents = np.concatenate([np.flatnonzero(is_new), np.flatnonzero(~is_new)])
    row_in_counts = np.argsort(documents)
    half = statistics.half_counts(1, lengths_of(counts.indptr, counts.data)[row_in_counts])
    weights = TermWeights.under(statistics, counts, row_in_counts, half, BURSTINESS)

    n_indexed = len(statistics.terms)
    unseen, frequency = np.unique(counts.indices[counts.indices >= n_indexed], return_counts=True)
    weights = replace(weights, unseen_once=unseen[frequency == 1].tolist())
    new_terms = [term for term, column in column_of.items() if column >= n_indexed]
    return weights, sorted(new_terms, key=column_of.__getitem__)
