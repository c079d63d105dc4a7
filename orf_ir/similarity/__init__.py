"""ICM and related measures of similarity, and the formal constraints that tell them apart."""

from orf_ir.similarity.constraints import (
    CONSTRAINTS,
    Counterexample,
    Sample,
    check_constraints,
    check_monotonicity,
)
from orf_ir.similarity.functions import (
    conditional,
    cosine,
    icm,
    jaccard,
    lin,
    pmi,
    precision_at,
    tversky_linear,
    tversky_ratio,
)
from orf_ir.similarity.nearest import most_similar
from orf_ir.similarity.quantities import Quantities, from_counts, from_features, from_vectors

__all__ = [
    "CONSTRAINTS",
    "Counterexample",
    "Quantities",
    "Sample",
    "check_constraints",
    "check_monotonicity",
    "conditional",
    "cosine",
    "from_counts",
    "from_features",
    "from_vectors",
    "icm",
    "jaccard",
    "lin",
    "most_similar",
    "pmi",
    "precision_at",
    "tversky_linear",
    "tversky_ratio",
]
