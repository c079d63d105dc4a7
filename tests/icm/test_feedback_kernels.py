"""Feedback's compiled loops against dense array expressions."""

import numpy as np
import pytest
from scipy import sparse

from orf_ir.icm.embeddings import centred_unit_vectors, vector_cosines
from orf_ir.icm.queries import Query
from orf_ir.icm.term_weights import TermWeights

N_TERMS = 5000


def random_documents(random):
    """Some rows of a matrix of counts, one of them empty, and their dense memberships."""
    counts = np.zeros((40, N_TERMS), np.float32)
    for row in counts[1:]:
        np.add.at(row, random.zipf(1.3, 60) % N_TERMS, 1)
    rows = np.append(random.integers(0, 40, 25), 0)
    half, full = random.uniform(0.3, 2, len(rows)), random.uniform(0, 9, N_TERMS)
    documents = TermWeights(sparse.csr_array(counts), rows, half, full, (counts > 0).sum(axis=0))
    return documents, counts[rows] / (counts[rows] + half[:, None])


def off_diagonal_cosines(rows):
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    units = rows / np.where(lengths > 0, lengths, 1)
    return units @ units.T * (1 - np.eye(len(rows)))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("terms", [[], [1], [1, 2049, 4097], range(0, 300, 2), range(N_TERMS)])
def test_shared_information(seed, terms):
    random = np.random.default_rng(seed)
    documents, membership = random_documents(random)
    query = Query(np.array(terms, np.int32), random.uniform(size=len(terms)))
    expected = (membership * documents.full)[:, query.terms] @ query.weights
    assert documents.shared(query) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_term_cosines(seed):
    documents, membership = random_documents(np.random.default_rng(seed))
    some = np.arange(3, len(membership))
    expected = off_diagonal_cosines(membership[some] * documents.full)
    assert documents.cosines(some) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("dimensions", [2, 37, 1024])
def test_centred_unit_vectors_and_their_cosines(dimensions):
    vectors = np.random.default_rng(0).normal(3, 1, (30, dimensions)).astype(np.float32)
    lacking = np.arange(30) % 7 == 0
    centred = vectors - vectors[:20][~lacking[:20]].mean(axis=0)
    expected = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    expected[lacking] = 0
    units = centred_unit_vectors(vectors, lacking, np.arange(20))
    assert units == pytest.approx(expected, abs=1e-6)
    assert vector_cosines(units) == pytest.approx(off_diagonal_cosines(expected), abs=1e-3)
