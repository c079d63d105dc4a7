"""A seeded collection in which each topic has a theme, and runs of known quality on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

import orf_ir

N_TOPICS = 16
N_DOCUMENTS = 640
DEPTH = 60


@dataclass(frozen=True)
class Themed:
    """Document `d` is relevant to topic `d % 40`. Some of its words come from that theme."""

    texts: dict
    matrix: np.ndarray

    @classmethod
    def make(cls, seed=0):
        random = np.random.default_rng(seed)
        texts = {}
        for number in range(N_DOCUMENTS):
            size = random.integers(1, 4)
            themed = [f"t{number % 40}x{word}" for word in random.integers(0, 60, 6 * size)]
            general = [f"g{word}" for word in random.integers(0, 2000, 15 * size)]
            texts[f"d{number}"] = " ".join(themed + general)
        themes = random.normal(size=(40, 32))
        noise = 1.5 * random.normal(size=(N_DOCUMENTS, 32))
        return cls(texts, themes[np.arange(N_DOCUMENTS) % 40] + noise)

    @cached_property
    def index(self):
        documents = [{"docno": docno, "text": text} for docno, text in self.texts.items()]
        return orf_ir.TermIndex.from_documents(documents)

    @cached_property
    def vectors(self):
        return orf_ir.Vectors(list(self.texts), self.matrix)

    def source(self, kind):
        """The keywords that give `fit` and `fuse` an index, vectors or both."""
        both = {"index": self.index, "vectors": self.vectors}
        return both if kind == "both" else {kind: both[kind]}


def qrels(topics=range(N_TOPICS)):
    return {str(topic): {f"d{d}": 1 for d in range(topic, N_DOCUMENTS, 40)} for topic in topics}


def run_of(scores_of, topics=range(N_TOPICS)):
    """A run from a function that gives every document's score for a topic."""
    run = {}
    for topic in topics:
        scores = scores_of(topic)
        run[str(topic)] = {f"d{d}": float(scores[d]) for d in np.argsort(-scores)[:DEPTH]}
    return run


def noisy_run(noise, seed, topics=range(N_TOPICS)):
    random = np.random.default_rng(seed)

    def scores_of(topic):
        relevant = np.arange(N_DOCUMENTS) % 40 == topic
        return relevant + noise * random.normal(size=N_DOCUMENTS)

    return run_of(scores_of, topics)


def topics_frame(topics=range(N_TOPICS)):
    return pd.DataFrame({"qid": [str(topic) for topic in topics], "query": "any"})


COLLECTION = Themed.make()
RUNS = {"strong": noisy_run(0.35, 1), "weak": noisy_run(1.2, 2)}
