"""What the documents that each run lists for one topic say about that run, with no labels.

Relevant documents resemble each other more than other candidates do (van Rijsbergen's cluster
hypothesis). So a run is probably good if its best documents resemble one another, which is its
*coherence*, and resemble what the other runs found, which is its *support*.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from orf_ir.arrays import Floats, Ints, Texts, join_texts, offsets_of, places_among, take, to_numpy
from orf_ir.fusion.candidates import Pool
from orf_ir.icm.content import Content
from orf_ir.icm.feedback import Documents
from orf_ir.icm.term_weights import TermWeights
from orf_ir.learning import resemblance

_DEPTH = 100  # How much of each ranking is read.
_MOST_HITS = 4000  # Of very many runs less is read, since memory grows with the square of this.
LEAST_HITS = 5  # A shorter ranking says too little.
_TOP = 20  # How many documents stand for a ranking, with weights of 1 / (rank + 2).
_RANK_OFFSET = 2


class Topic(NamedTuple):
    """One topic's rankings: for each run, its first docnos, best first."""

    qid: str
    rankings: list[Texts]

    @property
    def docnos(self) -> Texts:
        """The documents that any of the rankings lists."""
        return join_texts(self.rankings).unique()


class Evidence(NamedTuple):
    """One run's figures on one topic. They come from terms or from vectors, and the rest are 0."""

    term_coherence: float = 0
    term_support: float = 0
    vector_coherence: float = 0
    vector_support: float = 0


@dataclass(frozen=True)
class TopicEvidence:
    """What one topic says about each run that has enough hits. The keys are the runs' numbers.

    Attributes:
        topic: the rankings.
        of_run: each run's coherence and support.
        length_order: the rank correlation between a run's order and its documents' lengths, which
            is 1 if the longest come first. Vectors do not show lengths, so with them it is empty.
    """

    topic: Topic
    of_run: dict[int, Evidence]
    length_order: dict[int, float]

    @property
    def by_terms(self) -> bool:
        return bool(self.length_order)


def topics_of(pool: Pool) -> Iterator[Topic]:
    """The pool's topics. Documents that tie are ordered by docno."""
    depth = int(np.clip(_MOST_HITS // pool.n_runs, _TOP, _DEPTH))
    entries = pool.entry_order([-pool.ranks], depth)
    docnos = pool.docnos_at(pool.document[entries])
    depths = np.minimum(pool.depths, depth)
    starts = offsets_of(depths.ravel())[:-1].reshape(depths.shape)
    for query, qid in enumerate(pool.qids.to_pylist()):
        spans = zip(starts[:, query], depths[:, query], strict=True)
        yield Topic(qid, [docnos.slice(start, size) for start, size in spans])


def evidence_in(topic: Topic, content: Content) -> TopicEvidence:
    """Read the topic's documents from an index or stored vectors, and examine them."""
    docnos = topic.docnos
    if not len(docnos):
        return TopicEvidence(topic, {}, {})
    return examine(topic, docnos, content.documents(docnos))


def examine(topic: Topic, docnos: Texts, documents: Documents) -> TopicEvidence:
    """Judge each run by the documents, whose rows are named by `docnos`."""
    # In docno order, nothing below can depend on the order of the runs.
    by_docno = to_numpy(pc.sort_indices(docnos)).astype(np.int64)
    if documents.terms is not None and _terms_suffice(documents):
        known = by_docno[~documents.no_terms[by_docno]]
        return _by_terms(topic, take(docnos, known), documents.terms.only(known))
    if documents.vectors is not None:
        known = by_docno[~documents.no_vector[by_docno]]
        return _by_vectors(topic, take(docnos, known), documents.vectors[known])
    return TopicEvidence(topic, {}, {})


def _terms_suffice(documents: Documents) -> bool:
    """Terms judge better than vectors, which favour the run of their own encoder."""
    return bool(documents.no_terms.mean() <= max(0.5, documents.no_vector.mean()))


def _by_terms(topic: Topic, docnos: Texts, terms: TermWeights) -> TopicEvidence:
    distinct, rankings = _distinct_rankings(topic, docnos, resemblance.duplicates_by_terms(terms))
    if len(rankings) < 2:
        return TopicEvidence(topic, {}, {})
    terms = terms.only(distinct)
    alike = resemblance.rare_term_resemblance(terms, list(rankings.values()))
    lengths = terms.lengths
    of_run, length_order = {}, {}
    for run, top in _tops(rankings).items():
        listed_by_others = _listed_by_others(rankings, run)
        of_run[run] = Evidence(
            term_coherence=_coherence(alike, top),
            term_support=_support(alike, top, listed_by_others),
        )
        length_order[run] = _falling_order(lengths[rankings[run]])
    return TopicEvidence(topic, of_run, length_order)


def _by_vectors(topic: Topic, docnos: Texts, vectors: Floats) -> TopicEvidence:
    originals = resemblance.duplicates_by_vectors(vectors)
    distinct, rankings = _distinct_rankings(topic, docnos, originals)
    if len(rankings) < 2:
        return TopicEvidence(topic, {}, {})
    alike = resemblance.vector_resemblance(vectors[distinct])
    alike_in_detail = resemblance.flattened_vector_resemblance(vectors[distinct])
    of_run = {}
    for run, top in _tops(rankings).items():
        # A run's own documents are left out, since the vectors may be what it chose them by.
        only_by_others = np.setdiff1d(_listed_by_others(rankings, run), rankings[run])
        of_run[run] = Evidence(
            vector_coherence=_coherence(alike, top),
            vector_support=_support(alike_in_detail, top, only_by_others),
        )
    return TopicEvidence(topic, of_run, {})


def _distinct_rankings(
    topic: Topic, docnos: Texts, originals: Ints
) -> tuple[Ints, dict[int, Ints]]:
    """Count each group of duplicates as one document, at the group's best rank.

    Returns:
        The rows of the distinct documents, and each long enough ranking as positions among those.
    """
    distinct, position = np.unique(originals, return_inverse=True)
    rankings: dict[int, Ints] = {}
    for run, ranked_docnos in enumerate(topic.rankings):
        rows = places_among(ranked_docnos, docnos)
        positions = position[rows[rows >= 0]]
        _, first_places = np.unique(positions, return_index=True)
        if len(first_places) >= LEAST_HITS:
            rankings[run] = positions[np.sort(first_places)]
    return distinct, rankings


def _tops(rankings: dict[int, Ints]) -> dict[int, Ints]:
    """Each ranking's best documents. All get as many, since a smaller top is more coherent."""
    size = min(_TOP, *map(len, rankings.values()))
    return {run: ranking[:size] for run, ranking in rankings.items()}


def _listed_by_others(rankings: dict[int, Ints], run: int) -> Ints:
    others = [ranking for other, ranking in rankings.items() if other != run]
    return np.unique(np.concatenate(others))


def _rank_weights(top: Ints) -> Floats:
    return 1 / (np.arange(1, len(top) + 1) + _RANK_OFFSET)


def _coherence(alike: Floats, top: Ints) -> float:
    """The weighted mean resemblance of two different documents of the top."""
    pair_weights = np.outer(_rank_weights(top), _rank_weights(top))
    np.fill_diagonal(pair_weights, 0)
    return float(np.average(alike[np.ix_(top, top)], weights=pair_weights))


def _support(alike: Floats, top: Ints, others: Ints) -> float:
    """The weighted mean resemblance between the top and some other documents."""
    if not len(others):
        return 0
    return float(np.average(alike[np.ix_(top, others)].mean(axis=1), weights=_rank_weights(top)))


def _falling_order(values: Floats) -> float:
    """Spearman's correlation with a falling sequence: 1 if the largest values come first."""
    in_order = np.sort(values)
    mid_ranks = np.searchsorted(in_order, values) + np.searchsorted(in_order, values, "right")
    if mid_ranks.min() == mid_ranks.max():
        return 0
    return float(np.corrcoef(mid_ranks, -np.arange(len(values)))[0, 1])
