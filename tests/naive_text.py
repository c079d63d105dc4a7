"""The formulas of docs/icm.md and docs/hybrid.md, on dicts and dense matrices."""

from collections import Counter
from math import log2

import numpy as np
from scipy.stats import rankdata, zscore


class Naive:
    def __init__(self, corpus, length_scale=1, burstiness=0.75):
        self.bags = {document["docno"]: Counter(document["text"].split()) for document in corpus}
        self.df = Counter(term for bag in self.bags.values() for term in bag)
        self.cf = sum(self.bags.values(), Counter())
        self.length_scale, self.burstiness = length_scale, burstiness

    def full(self, term):
        df, cf = self.df[term] or 1, self.cf[term] or 1
        return log2(len(self.bags) / df) * (cf / df) ** self.burstiness

    def outcome(self, docno):
        bag, mean = self.bags[docno], self.cf.total() / len(self.bags)
        mentions = {
            term: tf * log2(1 + self.length_scale * mean / bag.total()) for term, tf in bag.items()
        }
        return {term: self.full(term) * z / (z + 1) for term, z in mentions.items()}

    def scores(self, query, docnos, alpha1=1, alpha2=1, beta=1):
        def icm(held):
            document = sum(query.get(term, 1) * value for term, value in held.items())
            asked = sum(weight * self.full(term) for term, weight in query.items())
            union = asked + sum(value for term, value in held.items() if term not in query)
            return round(alpha1 * document + alpha2 * asked - beta * union, 10)

        return {docno: icm(self.outcome(docno)) for docno in docnos}

    def matrix(self, docnos):
        """Documents × terms, holding each document's information on each term."""
        outcomes = [self.outcome(docno) for docno in docnos]
        return np.array([[held.get(term, 0) for term in self.df] for held in outcomes])


def units(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def cosine_z_scores(rows):
    cosines = units(rows) @ units(rows).T
    apart = ~np.eye(len(cosines), dtype=bool)
    centred = np.where(apart, cosines - cosines[apart].mean(), 0)
    return centred / np.sqrt((centred**2).mean())


def feedback(
    scores, terms, vectors, documents=10, n_terms=100, weight=0.45, share=0.45, smoothing=0.7
):
    """For at most 1000 candidates with distinct scores, where no term is in only one document."""
    incoming, ranks = zscore(scores), rankdata(-scores)
    document_weights = np.where(ranks <= documents, np.exp(incoming - incoming.max()) / ranks, 0)
    if vectors is None:
        share = 0
    elif terms is None:
        share = 1

    sources = []
    if terms is not None:
        expansion = document_weights @ terms
        expansion[rankdata(-expansion, method="min") > n_terms] = 0
        sources.append((1 - share, terms, expansion))
    if vectors is not None:
        vectors = units(vectors - vectors.mean(axis=0))
        sources.append((share, vectors, document_weights @ vectors))
    evidence = sum(part * zscore(rows @ wanted) for part, rows, wanted in sources)
    mixed = zscore((1 - weight) * incoming + weight * evidence)

    top = np.argsort(-mixed)[:200]
    similarities = sum(part * cosine_z_scores(rows[top]) for part, rows, _ in sources)
    smoothed = mixed.copy()
    for document, similarity in zip(top, similarities, strict=True):
        pulls = np.where(rankdata(-similarity, method="min") <= 10, similarity.clip(0) ** 2, 0)
        move = pulls @ (mixed[top] - mixed[document]) / (pulls.sum() + 20)
        smoothed[document] += smoothing * move * (0.3 if move < 0 else 1)
    return smoothed
