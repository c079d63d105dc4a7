"""The sources of the quantities, and the measures, against their textbook forms."""

from itertools import product
from math import log2

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from orf_ir import InputError
from orf_ir import similarity as sim
from orf_ir.similarity import nearest


def features(rows, seed):
    random = np.random.default_rng(seed)
    values = random.integers(1, 5, (rows, 9)) * (random.random((rows, 9)) < 0.4)
    values[0] = 0
    return values.astype(float)


@pytest.mark.parametrize(
    "form", [np.array, sparse.csr_array, sparse.csc_matrix, sparse.coo_array, np.ndarray.tolist]
)
def test_features_unite_by_maximum(form):
    x, y = features(12, 0), features(7, 1)
    pairs = sim.from_features(form(x), form(y))
    assert np.array_equal(pairs.union, np.maximum(x[:, None], y).sum(axis=2))
    assert np.array_equal(pairs.shared, np.minimum(x[:, None], y).sum(axis=2))
    assert np.array_equal(
        sim.from_features(form(x[:7]), form(y), paired=True).union, pairs.union.diagonal()
    )


def test_repeated_sparse_entries_add_up_and_the_input_is_left_alone():
    rows = sparse.csr_array(([1.0, 2.0, 3.0], [0, 0, 0], [0, 2, 3]), shape=(2, 1))
    assert sim.from_features(rows).shared.tolist() == [[3, 3], [3, 3]]
    assert rows.nnz == 3


@pytest.mark.parametrize(("left", "right"), list(product([np.array, sparse.csr_matrix], repeat=2)))
def test_vectors_give_the_cosine_and_the_euclidean_distance(left, right):
    u, v = np.random.default_rng(0).normal(size=(2, 6, 5))
    pairs = sim.from_vectors(left(u), right(v))
    assert sim.cosine(pairs) == pytest.approx(1 - cdist(u, v, "cosine"))
    assert sim.icm(pairs, beta=2) == pytest.approx(-cdist(u, v, "sqeuclidean"))
    assert sim.from_vectors(left(u), right(v), paired=True).union == pytest.approx(
        pairs.union.diagonal()
    )


def test_set_measures_match_their_textbook_forms():
    x, y = features(12, 0)[1:] > 0, features(7, 1)[1:] > 0
    pairs = sim.from_features(x, y)
    assert sim.jaccard(pairs) == pytest.approx(1 - cdist(x, y, "jaccard"))
    assert sim.lin(pairs) == pytest.approx(1 - cdist(x, y, "dice"))
    assert sim.tversky_ratio(pairs, 1, 1) == pytest.approx(sim.jaccard(pairs))
    assert sim.tversky_ratio(pairs, 0, 1) == pytest.approx(
        (x[:, None] & y).sum(axis=2) / y.sum(axis=1)
    )


@pytest.mark.parametrize(
    "measure", [sim.jaccard, sim.lin, sim.cosine, sim.tversky_ratio, sim.icm, sim.pmi]
)
def test_empty_outcomes_have_similarity_zero(measure):
    assert measure(sim.from_features([0, 0], [0, 0])).tolist() == [[0]]


def test_proposition_5_5_icm_grows_with_pmi_and_both_conditionals():
    random = np.random.default_rng(0)
    both, only_x, only_y = random.integers(1, 300, (3, 400))
    x, y = both + only_x, both + only_y
    parts = np.array([both / (x * y), both / x, both / y])
    changes = parts[:, :, None] - parts[:, None, :]
    growing = (changes >= 0).all(axis=0) & (changes > 1e-12).any(axis=0)
    assert growing.sum() > 10_000
    for _ in range(20):
        alpha2, alpha1 = np.sort(random.uniform(0.5, 2, 2))
        values = sim.icm(
            sim.from_counts(x, y, both, 1000),
            alpha1,
            alpha2,
            random.uniform(alpha1, alpha1 + alpha2),
        )
        assert (values[:, None] > values)[growing].all()


def test_proposition_5_6_the_ends_are_pmi_and_the_product_of_conditionals():
    pairs = sim.from_counts(40, 10, 8, 1000)
    assert sim.icm(pairs, beta=1) == sim.pmi(pairs) == pytest.approx(log2(0.008 / (0.04 * 0.01)))
    assert sim.icm(pairs, beta=2) == pytest.approx(log2(0.8 * 0.2))
    assert (sim.conditional(pairs), sim.conditional(pairs.swapped())) == pytest.approx((0.8, 0.2))


def test_proposition_5_7_under_independence_icm_is_the_linear_contrast_model():
    independent = sim.Sample(
        [name for name, draw in zip("abc", draws, strict=True) if draw == 0]
        for draws in product(range(2), range(4), range(8))
    )
    x, y = frozenset("ab"), frozenset("bc")
    expected = (1.2 + 1 - 1.5) * 2 - (1.5 - 1.2) * 1 - (1.5 - 1) * 3
    assert sim.icm(independent.joint(x, y), 1.2, 1, 1.5) == pytest.approx(expected)
    assert sim.tversky_linear(independent.additive(x, y), 0.7, 0.3, 0.5) == pytest.approx(
        [expected]
    )


def test_rare_words_that_never_meet_do_not_outscore_an_inseparable_pair():
    never, inseparable = sim.icm(sim.from_counts([1, 500], [1, 500], [0, 500], 10_000))
    assert never < 0 < inseparable
    assert sim.from_counts(500, 500, 0, 1000).union == pytest.approx(log2(1000))


@pytest.mark.parametrize("source", [sim.from_features, sim.from_vectors])
@pytest.mark.parametrize("others", [None, features(15, 3)])
def test_most_similar_agrees_with_the_whole_matrix(source, others, monkeypatch):
    monkeypatch.setattr(nearest, "_PAIRS_AT_ONCE", 100)
    x = features(23, 2)
    whole = sim.jaccard(source(x, others))
    if others is None:
        np.fill_diagonal(whole, -np.inf)
    rows, values = sim.most_similar(
        sparse.csr_array(x), others, k=4, measure=sim.jaccard, source=source
    )
    assert np.array_equal(rows, np.argsort(-whole, axis=1, kind="stable")[:, :4])
    assert np.array_equal(values, -np.sort(-whole, axis=1)[:, :4])


def test_precision_shares_out_a_tie_at_the_cut():
    assert sim.precision_at([3, 1, 1, 1, 1, 0], [1, 1, 0, 0, 0, 1], 3) == pytest.approx(
        (1 + 2 / 4) / 3
    )
    assert sim.precision_at([0] * 10, [True] * 10, 2) == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sim.from_counts(0, 3, 0, 10), "no document"),
        (lambda: sim.from_counts(2, 3, 3, 10), "impossible"),
        (lambda: sim.from_counts(8, 8, 1, 10), "impossible"),
        (lambda: sim.from_counts(np.nan, 8, 1, 10), "impossible"),
        (lambda: sim.from_counts([1, 2], [1, 2, 3], 1, 10), "shapes"),
        (lambda: sim.from_features([[1, -1]]), "from_vectors"),
        (lambda: sim.from_features(["a text"]), "represent"),
        (lambda: sim.from_vectors([[1, np.nan]]), "NaN"),
        (lambda: sim.from_vectors([1, 2], [1, 2, 3]), "2 features"),
        (lambda: sim.from_vectors([[1], [2]], [[1]], paired=True), "as many rows"),
        (lambda: sim.icm(sim.from_vectors([1]), beta=2.5), "beta <="),
        (lambda: sim.icm(sim.from_vectors([1]), beta=0.5), "beta <="),
        (lambda: sim.tversky_ratio(sim.from_vectors([1]), -1), "0 or more"),
        (lambda: sim.most_similar([[1], [2]], k=2), "from 1 to 1"),
        (lambda: sim.precision_at([1], [True], 2), "from 1 to 1"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
