"""ICM between queries and their candidate documents."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from orf_ir.arrays import Floats, Ints
from orf_ir.icm.queries import Query, numbered, weighted_terms
from orf_ir.icm.term_weights import BURSTINESS, TermWeights
from orf_ir.index.counting import TermCounter, count_matrix
from orf_ir.index.statistics import Statistics
from orf_ir.index.storage import lengths_of
from orf_ir.information.units import bits
from orf_ir.messages import InputError
from orf_ir.parameters import choice, number
from orf_ir.similarity.functions import check_icm_weights, icm
from orf_ir.similarity.quantities import Quantities, from_features, from_vectors

MEMBERSHIPS = ("graded", "binary")


@dataclass(frozen=True)
class ICM:
    """The parameters of `ICMScorer`'s own score, which it describes."""

    alpha1: float = 1
    alpha2: float = 1
    beta: float = 1
    membership: str = "graded"
    length_scale: float = 1
    burstiness: float = BURSTINESS
    projection_weight: float = 0.1

    def __post_init__(self) -> None:
        choice(self.membership, "membership", MEMBERSHIPS)
        for name in ("alpha1", "alpha2", "beta", "length_scale", "projection_weight"):
            number(getattr(self, name), name, 0)
        number(self.burstiness, "burstiness", 0, 2)
        check_icm_weights(self.alpha1, self.alpha2, self.beta)
        if self.length_scale == 0 or self.beta == 0:
            raise InputError("length_scale and beta must be above 0")

    def prepare(
        self,
        statistics: Statistics,
        queries: Sequence[str | Mapping[str, float]],
        texts: "GivenTexts | None" = None,
    ) -> tuple[list[Query], Callable[[Ints], TermWeights]]:
        """The queries, and a function from documents to their outcomes.

        Documents are the index's rows; or with `texts`, those texts followed by the rows that it names.
        """
        bags, binary = weighted_terms(statistics, queries), self.membership == "binary"
        counter = None if texts is None else TermCounter(statistics.analysis)
        counted = (
            None if texts is None or counter is None else counter.count(texts.parts, texts.weights)
        )
        terms = list(
            dict.fromkeys(
                [*(counter.terms if counter else ()), *(term for bag in bags for term in bag)]
            )
        )
        columns, width = statistics.columns_of(terms)
        full = statistics.information(0 if binary else self.burstiness)
        if width > len(
            full
        ):  # a term that the index lacks is taken to be as rare as one that it holds once
            full = np.append(full, np.full(width - len(full), bits(1, len(statistics.docnos))))
        counts, lengths = statistics.counts, statistics.lengths
        if texts is not None and counted is not None:
            own = count_matrix(
                counted.data.astype(np.float32), columns[counted.indices], counted.indptr, width
            )
            stored = counts[texts.rows].astype(np.float32)
            stored = count_matrix(stored.data, stored.indices, stored.indptr, width)
            counts = sparse.vstack([own.sorted_indices(), stored], format="csr")
            lengths = lengths_of(counts.indptr, counts.data)

        def outcomes(rows: Ints) -> TermWeights:
            half = (
                np.zeros(len(rows))
                if binary
                else statistics.half_counts(self.length_scale, lengths[rows])
            )
            return TermWeights(counts, rows, half, full, statistics.document_frequency)

        bags = [dict.fromkeys(bag, 1.0) for bag in bags] if binary else bags
        return numbered(bags, dict(zip(terms, columns.tolist(), strict=True))), outcomes

    def on_terms(
        self, query: Query, documents: TermWeights, on_labels: Any = None
    ) -> tuple[Floats, bool]:
        """Each document's ICM with the query, and whether any shares information with it."""
        shared = documents.shared(query)
        asked = (query.weights * documents.full[query.terms]).sum(keepdims=True)
        pairs = Quantities(shared, asked, shared)
        if self.beta != self.alpha1 or on_labels is not None:  # otherwise I(d) cancels out
            offsets, terms, held = documents.entries(np.arange(len(shared)))
            others = np.where(np.isin(terms, query.terms), 0, held * documents.full[terms])
            pairs = Quantities(shared + lengths_of(offsets, others), asked, shared)
        if on_labels is not None:
            rows = count_matrix(held, terms, offsets, len(documents.full))
            asking = count_matrix(
                query.weights, query.terms, np.array([0, len(query.terms)]), len(documents.full)
            )
            sides = (
                side[:, : on_labels.shape[0]] @ (self.projection_weight * on_labels)
                for side in (rows, asking)
            )
            labels = from_features(*(side.sorted_indices() for side in sides))
            pairs = Quantities(
                pairs.x + labels.x[:, 0], asked + labels.y[0], shared + labels.shared[:, 0]
            )
        return icm(pairs, self.alpha1, self.alpha2, self.beta), bool((pairs.shared > 0).any())

    def on_vectors(self, query: Floats, documents: Floats) -> Floats:
        pairs = from_vectors(
            documents, np.broadcast_to(query, (len(documents), len(query))), paired=True
        )
        return icm(pairs, self.alpha1, self.alpha2, self.beta)


@dataclass(frozen=True)
class GivenTexts:
    """Documents that are given as text, beside some that are looked up."""

    parts: list[str]  # for each document, a text for each weight
    weights: list[float]
    rows: Ints
