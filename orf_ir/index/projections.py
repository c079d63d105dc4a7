"""Topics, categories and clusters as features of words, and texts as rows of such features (the thesis's chapter 6)."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from orf_ir.arrays import Ints, Texts, number_groups, starts_group
from orf_ir.index.counting import with_values
from orf_ir.index.statistics import Statistics
from orf_ir.information.units import bits, cut_below
from orf_ir.messages import InputError, count, note
from orf_ir.parameters import choice, number, whole_number


@dataclass(frozen=True, eq=False)
class Projection:
    """A group of features: the weighted information, in bits, that each term carries about each label."""

    labels: list[Hashable] = field(repr=False)
    terms: Texts = field(repr=False)
    information: sparse.csr_array = field(repr=False)  # terms × labels

    def __repr__(self) -> str:
        return f"Projection({len(self.labels)} labels)"


def project(
    terms: Texts,
    counts: sparse.csr_array,
    labels: Iterable[Hashable],
    weight: float,
    threshold: float | None,
) -> Projection:
    """Learn from texts × terms and a label a text.

    A term's value on a label is the share of its occurrences that fall under the label. Its information is that of
    reaching this value, among all tokens. Without a `threshold`, it must be at least the label's own information.
    """
    number(weight, "weight", 0)
    number(threshold or 0, "threshold", 0)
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
        raise InputError(
            "each text needs one label, such as a string or an integer; leave out unlabelled texts"
        )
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
            raise InputError(
                f"projections come from TermIndex.project or TermIndex.cluster, not {group!r:.60}"
            )
        if not group.terms.equals(statistics.terms.texts):
            raise InputError(
                f"{group} was learned on an index with other terms; learn it again on this one"
            )
    return sparse.hstack([group.information for group in groups], format="csr") if groups else None


_ROUNDS = 20
_MOST_DOCUMENTS = 50_000


def unit_rows(rows: sparse.csr_array) -> sparse.csr_array:
    norms = np.sqrt(with_values(rows, rows.data**2).sum(axis=1))
    return with_values(
        rows, rows.data / np.repeat(np.where(norms > 0, norms, 1), np.diff(rows.indptr))
    )


def cluster(
    statistics: Statistics, clusters: int | None, seed: int
) -> tuple[sparse.csr_array, Ints]:
    """Spherical k-means on tf·idf. Returns the counts of the documents used (a sample, if many) and their clusters."""
    random = np.random.default_rng(seed)
    rows = np.flatnonzero(np.diff(statistics.counts.indptr))
    if len(rows) > _MOST_DOCUMENTS:
        rows = np.sort(random.choice(rows, _MOST_DOCUMENTS, replace=False))
    size = len(rows)
    clusters = whole_number(
        max(2, round(size**0.5)) if clusters is None else clusters, "clusters", 2, size
    )
    counts = statistics.counts[rows].astype(np.float64)
    points = unit_rows(with_values(counts, counts.data * statistics.idf[counts.indices]))
    centres = points[random.choice(size, clusters, replace=False)]
    labels = np.full(size, -1)
    for _ in range(_ROUNDS):
        likeness = (points @ centres.T).toarray()
        # A document that meets no centre yet stays out, or the first cluster would collect them all.
        previous, labels = labels, np.where(likeness.any(axis=1), likeness.argmax(axis=1), -1)
        if np.array_equal(previous, labels):
            break
        placed = np.flatnonzero(labels >= 0)
        members = sparse.csr_array(
            (np.ones(len(placed)), (labels[placed], placed)), shape=(clusters, size)
        )
        centres = unit_rows(members @ points)
    return counts, labels


WORD_MODELS = ("tf.idf", "tf", "idf")


def represent(
    statistics: Statistics,
    texts: Iterable[str],
    projections: Iterable[Projection],
    words: str,
    weight: float,
    threshold: float,
) -> sparse.csr_array:
    choice(words, "words", WORD_MODELS)
    number(weight, "weight", 0)
    number(threshold, "threshold", 0)
    on_labels = stacked(statistics, projections)
    counts = statistics.count(texts)
    if unknown := counts.shape[1] - len(statistics.terms):
        note(
            f"left out {count(unknown, 'term')} that the index lacks; index these texts too for them to count"
        )
        counts = counts[:, : len(statistics.terms)]
    idf = statistics.idf[counts.indices]
    information = (
        cut_below(idf, threshold) if words != "tf" else np.where(idf >= threshold, 1.0, 0.0)
    )
    on_words = with_values(counts, weight * information * (1 if words == "idf" else counts.data))
    return (
        on_words
        if on_labels is None
        else sparse.hstack([on_words, counts @ on_labels], format="csr")
    )
