"""Checks that the tests of PISA, Lucene and Terrier indexes share."""

from collections import Counter

import numpy as np


def bags_of_terms(index):
    """A term index as {docno: {term: count}}."""
    terms = index.terms
    docnos = index.statistics.docnos.texts.to_pylist()
    bags = {}
    for docno, counts in zip(docnos, index.statistics.counts.toarray(), strict=True):
        bags[docno] = {terms[column]: counts[column] for column in np.flatnonzero(counts)}
    return bags


def assert_analysis_reproduces_counts(index, documents):
    analysed = {one["docno"]: dict(Counter(index.analyse(one["text"]))) for one in documents}
    assert bags_of_terms(index) == analysed
