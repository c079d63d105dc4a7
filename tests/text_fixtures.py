import numpy as np
import pandas as pd
import pytest

import orf_ir


@pytest.fixture(scope="session")
def corpus():
    """Documents of unequal length on four themes, with bursty words; the last one is empty."""
    random = np.random.default_rng(0)
    texts = [
        " ".join(
            f"w{(word + 15 * (number % 4)) % 70}"
            for word in random.geometric(0.12, random.integers(2, 30))
        )
        for number in range(239)
    ]
    return [{"docno": f"d{number}", "text": text} for number, text in enumerate([*texts, ""])]


@pytest.fixture(scope="session")
def term_index(corpus):
    return orf_ir.TermIndex.from_documents(corpus)


@pytest.fixture
def candidates(corpus):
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
    texts = [
        "The runners were running quickly across the bridges of the city",
        "A university's generalizations about agreed skies, and 3.5 dying stars",
        "Bridges carry trains; a bridge carries many trains every day",
        "Stars shine in the sky above the universe",
        "The café serves coffee to runners and dancers",
        "Trains arrive in the city",
    ]
    return [{"docno": f"p{number}", "text": text} for number, text in enumerate(texts)]
