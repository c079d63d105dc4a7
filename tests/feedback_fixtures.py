"""A ranking, and vectors, for the corpus of text_fixtures.py."""

import numpy as np
import pytest

from orf_ir import Vectors


@pytest.fixture(scope="session")
def theme_vectors(corpus):
    """Each of the four themes has a centre of its own."""
    random = np.random.default_rng(0)
    matrix = random.normal(size=(4, 16))[np.arange(240) % 4] + random.normal(size=(240, 16))
    return Vectors([document["docno"] for document in corpus], matrix.astype(np.float16))


@pytest.fixture
def ranked(candidates):
    rows = candidates[candidates["docno"] != "d239"].drop(columns=["query", "rank"])
    return rows.assign(score=np.random.default_rng(2).exponential(size=len(rows))).reset_index(
        drop=True
    )


def scores(results, like):
    """The results' raw scores, in the order of the rows of `like`."""
    return like[["qid", "docno"]].merge(results)["raw_score"].to_numpy()
