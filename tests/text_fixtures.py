"""Small collections for the tests of indexing, scoring and feedback."""

import numpy as np
import pandas as pd
import pytest

import orf_ir


@pytest.fixture(scope="session")
def corpus():
    """Documents of unequal length on four themes, with bursty words; the last one is empty."""
    random = np.random.default_rng(0)
    texts = []
    for number in range(239):
        length = random.integers(2, 30)
        theme = number % 4
        words = (random.geometric(0.12, length) + 15 * theme) % 70
        texts.append(" ".join(f"w{word}" for word in words))
    return [{"docno": f"d{number}", "text": text} for number, text in enumerate([*texts, ""])]


@pytest.fixture(scope="session")
def term_index(corpus):
    return orf_ir.TermIndex.from_documents(corpus)


@pytest.fixture
def candidates(corpus):
    """Results for four queries: 220 random documents each, and the empty one last."""
    queries = {"1": "w3 w9 w9", "2": "w20 w40 unheard", "10": "w60", "007": "w1 w17 w33 w50 w69"}
    random = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "qid": qid,
            "query": query,
            "docno": corpus[row]["docno"],
            "score": -float(rank),
            "rank": rank,
        }
        for qid, query in queries.items()
        for rank, row in enumerate([*random.permutation(239)[:220], 239])
    )


@pytest.fixture(scope="session")
def prose():
    """Real sentences, in which stemming and stop words matter."""
    texts = [
        "The runners were running quickly across the bridges of the city",
        "A university's generalizations about agreed skies, and 3.5 dying stars",
        "Bridges carry trains; a bridge carries many trains every day",
        "Stars shine in the sky above the universe",
        "The café serves coffee to runners and dancers",
        "Trains arrive in the city",
    ]
    return [{"docno": f"p{number}", "text": text} for number, text in enumerate(texts)]
