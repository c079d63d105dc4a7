"""Texts as rows of information: the thesis's special cases, projections and clusters."""

from collections import Counter
from itertools import pairwise, product
from math import log2

import numpy as np
import pytest

from orf_ir import InputError, Note, TermIndex
from orf_ir import similarity as sim

TEXTS = ["cat cat dog", "cat fish", "cat bird bird bird", "dog eel"]
IDF = {"cat": log2(4 / 3), "dog": 1, "fish": 2, "bird": 2, "eel": 2}


def index_of(texts):
    return TermIndex.from_documents(
        {"docno": number, "text": text} for number, text in enumerate(texts)
    )


def by_term(text, **options):
    index = index_of(TEXTS)
    row = index.represent([text], **options).toarray()[0]
    return {term: value for term, value in zip(index.terms, row, strict=True) if value}


def test_proposition_3_2_additive_information_of_equiprobable_words_is_tf():
    halves = index_of(["cat dog", "fish eel", "cat fish", "dog eel"])
    text = ["cat cat cat eel"]
    assert halves.represent(text).toarray().tolist() == [[3, 0, 1, 0]]
    assert by_term("cat bird bird", words="tf") == {"cat": 1, "bird": 2}


def test_proposition_3_3_the_information_of_a_word_is_its_idf():
    assert index_of(TEXTS).joint(list(IDF), list(IDF)).x == pytest.approx(list(IDF.values()))
    assert by_term("cat bird bird", words="idf") == pytest.approx({"cat": IDF["cat"], "bird": 2})


def test_proposition_3_4_additive_information_is_tf_idf():
    assert by_term("cat cat dog bird bird bird") == pytest.approx(
        {"cat": 2 * IDF["cat"], "dog": 1, "bird": 6}
    )


def test_proposition_3_5_perplexity_is_exponential_in_the_information_of_word_positions():
    def chance(words):
        """A Markov chain that starts anywhere and repeats its last word three times in four."""
        return 0.5 * np.prod([0.75 if a == b else 0.25 for a, b in pairwise(words)])

    sequences = list(product("xy", repeat=3))
    texts = [" ".join(f"{word}{place}" for place, word in enumerate(words)) for words in sequences]
    index = index_of(np.repeat(texts, [round(32 * chance(words)) for words in sequences]))
    assert 2 ** (index.joint(texts, texts).x / 3) == pytest.approx(
        [chance(words) ** (-1 / 3) for words in sequences]
    )


def test_proposition_3_6_lins_measure_with_its_factor_of_two():
    rows = index_of(TEXTS).represent(["cat dog fish", "dog fish bird eel"])
    expected = 2 * (1 + 2) / ((IDF["cat"] + 1 + 2) + (1 + 2 + 2 + 2))
    assert sim.lin(sim.from_features(rows)) == pytest.approx(
        np.array([[1, expected], [expected, 1]])
    )


def test_a_threshold_applies_to_each_word_before_its_mentions_are_summed():
    assert by_term("cat cat cat cat dog eel", threshold=1, weight=3) == {"dog": 3, "eel": 6}


def test_unknown_terms_are_left_out_with_a_note():
    with pytest.warns(Note, match="1 term that"):
        assert by_term("dog unicorn") == {"dog": 1}


def test_joint_counts_match_a_scan(corpus, term_index):
    phrases = ["w1", "w2 w3", "w3 w1 w2 w2", "w1 unheard", "", "w1 w45"]
    expected = [
        sum(set(phrase.split()) <= set(doc["text"].split()) for doc in corpus) for phrase in phrases
    ]
    assert term_index.occurrences(phrases).tolist() == expected
    assert term_index.joint(["w1"], ["w2 w3"]).union == pytest.approx(
        [log2(len(corpus) / expected[2])]
    )
    with pytest.raises(InputError, match="w1 unheard"):
        term_index.joint(["w2"], ["w1 unheard"])


@pytest.mark.parametrize("threshold", [None, 0, 3])
def test_projection_matches_its_definition(corpus, term_index, threshold):
    texts = [document["text"] for document in corpus[:60]]
    labels = [f"theme {row % 4}" for row in range(60)]
    tokens = [
        (word, label) for text, label in zip(texts, labels, strict=True) for word in text.split()
    ]
    together = Counter(tokens)
    frequency = Counter(word for word, _ in tokens)

    def information(word, label):
        value = together[word, label] / frequency[word] if frequency[word] else 0
        reaching = sum(
            times for other, times in frequency.items() if together[other, label] / times >= value
        )
        own = log2(len(tokens) / sum(label == theirs for _, theirs in tokens))
        found = log2(len(tokens) / reaching)
        floor = own if threshold is None else threshold
        return 2 * found if found >= floor else 0

    topics = term_index.project(texts, labels, weight=2, threshold=threshold)
    expected = np.array(
        [[information(word, label) for label in topics.labels] for word in term_index.terms]
    )
    assert expected.any()
    each_word_twice = [f"{word} {word}" for word in term_index.terms]
    on_labels = term_index.represent(each_word_twice, [topics])[:, -4:]
    assert on_labels.toarray() == pytest.approx(2 * expected)


def test_clusters_relate_texts_that_share_no_word():
    index = index_of(
        ["cat purr fur", "kitten purr fur", "cat kitten", "tax law court", "judge law", "tax judge"]
        * 2
    )
    rows = index.represent(["cat", "kitten", "judge"], [index.cluster(2, seed=1)])
    related, unrelated = sim.jaccard(sim.from_features(rows))[0, 1:]
    assert related > unrelated == 0


def test_clusters_repeat_with_their_seed(term_index):
    first, again, other = (
        term_index.cluster(seed=seed).information.toarray() for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda index: index.project(TEXTS, [1, 2]), "4 texts and 2 labels"),
        (lambda index: index.project(TEXTS, [1, 2, np.nan, 1]), "unlabelled"),
        (lambda index: index.project(TEXTS, [1] * 4), "two different"),
        (lambda index: index.project(TEXTS, [1, 2, 1, 2], weight=-1), "weight"),
        (lambda index: index.project(["ox", "yak"], [1, 2]), "no term of the index"),
        (lambda index: index.cluster(9), "from 2 to 4"),
        (lambda index: index.represent(TEXTS, words="bm25"), "tf.idf"),
        (lambda index: index.represent(["cat", None]), "text 2"),
        (
            lambda index: index_of(TEXTS[1:3]).represent(
                TEXTS, [index.project(TEXTS, [1, 2, 1, 2])]
            ),
            "other terms",
        ),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call(index_of(TEXTS))
