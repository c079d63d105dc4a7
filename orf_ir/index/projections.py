"""Topics, categories and clusters as features of words, as in chapter 6 of the thesis."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from orf_ir.arrays import Floats, Ints, Texts, number_groups, starts_group
from orf_ir.index.counting import with_values
from orf_ir.index.statistics import Statistics
from orf_ir.information.units import bits, cut_below
from orf_ir.messages import InputError, count, note
from orf_ir.parameters import choice, number

WORD_MODELS = ("tf.idf", "tf", "idf")


@dataclass(frozen=True, eq=False)
class Projection:
    """A group of features: the information that each term carries about each label.

    Attributes:
        labels: the distinct labels.
        terms: the terms of the index on which it was learned.
        information: terms × labels, in weighted bits.
    """

    labels: list[Hashable] = field(repr=False)
    terms: Texts = field(repr=False)
    information: sparse.csr_array = field(repr=False)

    def __repr__(self) -> str:
        return f"Projection({len(self.labels)} labels)"


def project(
    terms: Texts,
    counts: sparse.csr_array,
    labels: Iterable[Hashable],
    weight: float,
    threshold: float | None,
) -> Projection:
    """Learn a projection from the counts of some texts and a label for each.

    A term's value on a label is the share of its occurrences that fall under the label. Its
    information comes from the chance that a random token has at least that value. Information
    below `threshold` is dropped; the default threshold is the label's own information.
    """
    number(weight, "weight", 0)
    if threshold is not None:
        number(threshold, "threshold", 0)
    names, membership = _membership(labels, counts.shape[0])
    label_counts = (membership @ counts[:, : len(terms)]).tocoo()  # labels × terms
    if not label_counts.nnz:
        raise InputError("the labelled texts hold no term of the index")
    term_tokens = label_counts.sum(axis=0)
    label_tokens = label_counts.sum(axis=1)
    all_tokens = term_tokens.sum()

    shares = label_counts.data / term_tokens[label_counts.col]
    order = np.lexsort((-shares, label_counts.row))
    label = label_counts.row[order]
    term = label_counts.col[order]
    reaching = _tokens_with_at_least(shares[order], label, term_tokens[term])

    floor = bits(label_tokens[label], all_tokens) if threshold is None else threshold
    values = weight * cut_below(bits(reaching, all_tokens), floor)
    information = sparse.csr_array((values, (term, label)), shape=(len(terms), len(names)))
    information.eliminate_zeros()
    return Projection(names, terms, information)


def _tokens_with_at_least(shares: Floats, labels: Ints, tokens: Floats) -> Floats:
    """For each entry, the tokens of all its label's entries whose share is at least as high.

    The entries must be sorted by label, and then by falling share.
    """
    tokens_before = np.append(0, np.cumsum(tokens))
    starts_tie = starts_group(labels, shares)
    tie_ends = np.append(np.flatnonzero(starts_tie)[1:], len(shares))
    end_of_own_tie = tie_ends[number_groups(starts_tie)]
    start_of_own_label = np.searchsorted(labels, labels)
    return tokens_before[end_of_own_tie] - tokens_before[start_of_own_label]


def _membership(
    labels: Iterable[Hashable], n_texts: int
) -> tuple[list[Hashable], sparse.csr_array]:
    """The distinct labels, and a labels × texts matrix that has a 1 for each text's label."""
    numbers: dict[Hashable, int] = {}
    try:
        label_of_text = [numbers.setdefault(label, len(numbers)) for label in labels]
        # NaN is the one label that differs from itself.
        is_any_missing = any(label is None or label != label for label in numbers)
    except TypeError:  # A list cannot be a key, and pandas' NA cannot be compared.
        is_any_missing = True
    if is_any_missing:
        raise InputError(
            "each text needs one label, such as a string or an integer; leave out unlabelled texts"
        )
    if len(label_of_text) != n_texts:
        raise InputError(f"there are {n_texts:,} texts and {len(label_of_text):,} labels")
    if len(numbers) < 2:
        raise InputError("a projection needs at least two different labels")
    cells = (label_of_text, np.arange(n_texts))
    return list(numbers), sparse.csr_array((np.ones(n_texts), cells))


def stacked(statistics: Statistics, projections: Iterable[Projection]) -> sparse.csr_array | None:
    """Terms × the labels of all the projections, or None if there are no projections."""
    groups = [projections] if isinstance(projections, Projection) else list(projections)
    if not groups:
        return None
    for group in groups:
        if not isinstance(group, Projection):
            raise InputError(
                f"projections come from TermIndex.project or TermIndex.cluster, not {group!r:.60}"
            )
        if not group.terms.equals(statistics.terms.texts):
            raise InputError(
                f"{group} was learned on an index with other terms; learn it again on this one"
            )
    return sparse.hstack([group.information for group in groups], format="csr")


def represent(
    statistics: Statistics,
    texts: Iterable[str],
    projections: Iterable[Projection],
    words: str,
    weight: float,
    threshold: float,
) -> sparse.csr_array:
    """Texts as rows of information. `TermIndex.represent` describes the parameters."""
    choice(words, "words", WORD_MODELS)
    number(weight, "weight", 0)
    number(threshold, "threshold", 0)
    label_information = stacked(statistics, projections)
    counts = _counts_of_known_terms(statistics, texts)

    idf = statistics.idf[counts.indices]
    values: Floats
    if words == "tf":
        values = weight * np.where(idf >= threshold, counts.data, 0)
    elif words == "idf":
        values = weight * cut_below(idf, threshold)
    else:
        values = weight * cut_below(idf, threshold) * counts.data
    word_features = with_values(counts, values)

    if label_information is None:
        return word_features
    return sparse.hstack([word_features, counts @ label_information], format="csr")


def _counts_of_known_terms(statistics: Statistics, texts: Iterable[str]) -> sparse.csr_array:
    counts = statistics.count(texts)
    n_unknown = counts.shape[1] - len(statistics.terms)
    if not n_unknown:
        return counts
    note(
        f"left out {count(n_unknown, 'term')} that the index lacks;"
        " index these texts too for them to count"
    )
    return counts[:, : len(statistics.terms)]
