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
        """Documents × the terms that more than one document of the collection holds, and then the others."""
        terms = sorted(self.df, key=lambda term: self.df[term] == 1)
        return np.array(
            [[held.get(term, 0) for term in terms] for held in map(self.outcome, docnos)]
        )


def units(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def excess(cosines):
    apart = ~np.eye(len(cosines), dtype=bool)
    above = np.where(apart, cosines - cosines[apart].mean(), 0)
    return above / np.sqrt((above**2).mean())


def feedback(
    scores, terms, vectors, documents=10, n_terms=100, weight=0.45, share=0.45, smoothing=0.7
):
    """For at most 1000 candidates with distinct scores, whose terms each occur in several documents."""
    share = 0 if vectors is None else 1 if terms is None else share
    standing, ranks = zscore(scores), rankdata(-scores)
    trust = np.where(ranks <= documents, np.exp(standing - standing.max()) / ranks, 0)
    sides = []
    if terms is not None:
        wanted = trust @ terms
        wanted[rankdata(-wanted, method="min") > n_terms] = 0
        sides.append((1 - share, terms, wanted))
    if vectors is not None:
        vectors = units(vectors - vectors.mean(axis=0))
        sides.append((share, vectors, trust @ vectors))
    standing = zscore(
        (1 - weight) * standing
        + weight * sum(part * zscore(rows @ mix) for part, rows, mix in sides)
    )
    top, result = np.argsort(-standing)[:200], standing.copy()
    nearness = sum(part * excess(units(rows[top]) @ units(rows[top]).T) for part, rows, _ in sides)
    for document, near in zip(top, nearness, strict=True):
        pulls = np.where(rankdata(-near, method="min") <= 10, near.clip(0) ** 2, 0)
        move = pulls @ (standing[top] - standing[document]) / (pulls.sum() + 20)
        result[document] += smoothing * move * (0.3 if move < 0 else 1)
    return result
