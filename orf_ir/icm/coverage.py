"""Counting the candidates that a source of content lacks."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import Bools, Texts, take


@dataclass(frozen=True)
class Gap:
    """How many candidates one source lacks, and the first of their docnos in sorted order."""

    size: int = 0
    example: str | None = None

    @classmethod
    def of(cls, docnos: Texts, lacking: Bools) -> "Gap":
        positions = np.flatnonzero(lacking)
        if not len(positions):
            return cls()
        return cls(len(positions), pc.min(take(docnos, positions)).as_py())

    def __add__(self, other: "Gap") -> "Gap":
        examples = [gap.example for gap in (self, other) if gap.example is not None]
        return Gap(self.size + other.size, min(examples, default=None))


@dataclass(frozen=True)
class Coverage:
    """What the sources lack. A document counts once for each query that has it as a candidate.

    Coverages add up, and their sum does not depend on how the queries were split into batches.
    """

    candidates: int = 0
    terms: Gap = Gap()
    vectors: Gap = Gap()
    empty_texts: Gap = Gap()

    def __add__(self, other: "Coverage") -> "Coverage":
        return Coverage(
            self.candidates + other.candidates,
            self.terms + other.terms,
            self.vectors + other.vectors,
            self.empty_texts + other.empty_texts,
        )
