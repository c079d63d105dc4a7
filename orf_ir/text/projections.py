"""Topics, categories and clusters as features of words (chapter 6 of the thesis)."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from orf_ir.arrays import Texts, number_groups, starts_group
from orf_ir.information.units import bits, cut_below
from orf_ir.messages import InputError
from orf_ir.text.statistics import Statistics


@dataclass(frozen=True, eq=False)
class Projection:
    """A group of features: the weighted information, in bits, that each term carries about each label."""

    labels: list[Hashable] = field(repr=False)
    terms: Texts = field(repr=False)
    information: sparse.csr_array = field(repr=False)  # terms × labels

    def __repr__(self) -> str:
        return f"Projection({len(self.labels)} labels)"


def check_amount(name: str, value: float) -> None:
    if not isinstance(value, int | float | np.number) or not 0 <= value < np.inf:
        raise InputError(f"{name} must be a number, 0 or more, not {value!r}")


def project(
    terms: Texts, counts: sparse.csr_array, labels: Iterable[Hashable], weight: float, threshold: float | None
) -> Projection:
    """Learn from texts × terms and a label a text.

    A term's value on a label is the share of its occurrences that fall under the label. Its information is that of
    reaching this value, among all tokens. Without a `threshold`, it must be at least the label's own information.
    """
    check_amount("weight", weight)
    check_amount("threshold", 0 if threshold is None else threshold)
    names, membership = _membership(labels, counts.shape[0])
    under_label = (membership @ counts[:, : len(terms)]).tocoo()
    if not under_label.nnz:
        raise InputError("the labelled texts hold no term of the index")
    frequency, label_size = under_label.sum(axis=0), under_label.sum(axis=1)
    share = under_label.data / frequency[under_label.col]

    order = np.lexsort((-share, under_label.row))
    label, term, share = under_label.row[order], under_label.col[order], share[order]
    tokens = np.append(0, np.cumsum(frequency[term]))
    tie_starts = starts_group(label, share)
    tie_end = np.append(np.flatnonzero(tie_starts)[1:], len(share))[number_groups(tie_starts)]
    reaching = tokens[tie_end] - tokens[np.searchsorted(label, label)]

    total = frequency.sum()
    floor = bits(label_size[label], total) if threshold is None else threshold
    values = weight * cut_below(bits(reaching, total), floor)
    information = sparse.csr_array((values, (term, label)), shape=(len(terms), len(names)))
    information.eliminate_zeros()
    return Projection(names, terms, information)


def _membership(labels: Iterable[Hashable], size: int) -> tuple[list[Hashable], sparse.csr_array]:
    numbers: dict[Hashable, int] = {}
    try:
        codes = [numbers.setdefault(label, len(numbers)) for label in labels]
        missing = any(label is None or label != label for label in numbers)
    except TypeError:
        missing = True
    if missing:
        raise InputError("each text needs one label, such as a string or an integer; leave out unlabelled texts")
    if len(codes) != size:
        raise InputError(f"there are {size:,} texts and {len(codes):,} labels")
    if len(numbers) < 2:
        raise InputError("a projection needs at least two different labels")
    return list(numbers), sparse.csr_array((np.ones(size), (codes, np.arange(size))))


def stacked(statistics: Statistics, projections: Iterable[Projection]) -> sparse.csr_array | None:
    """Terms × the labels of all the projections."""
    groups = [projections] if isinstance(projections, Projection) else list(projections)
    for group in groups:
        if not isinstance(group, Projection):
            raise InputError(f"projections come from TermIndex.project or TermIndex.cluster, not {group!r:.60}")
        if not group.terms.equals(statistics.terms.texts):
            raise InputError(f"{group} was learned on an index with other terms; learn it again on this one")
    return sparse.hstack([group.information for group in groups], format="csr") if groups else None
