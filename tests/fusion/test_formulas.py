"""Each method against its formula, written out naively for one document."""

import math
import statistics

import numpy as np
import pytest
from samples import orders, random_runs, ranking, values

import orf_ir

WEIGHTS = [0.5, 2, 1]


class Query:
    """One query's lists. A method that takes a document returns a value for each run."""

    def __init__(self, lists):
        self.lists = lists
        self.docs = sorted({doc for scores in lists for doc in scores})
        self.n = len(self.docs)

    def scores(self, doc):
        return [scores.get(doc, -math.inf) for scores in self.lists]

    def at_least(self, doc):
        return [
            sum(self.scores(e)[j] >= s for e in self.docs) for j, s in enumerate(self.scores(doc))
        ]

    def ranks(self, doc):
        better = [
            sum(self.scores(e)[j] > s for e in self.docs) for j, s in enumerate(self.scores(doc))
        ]
        return [(b + 1 + a) / 2 for b, a in zip(better, self.at_least(doc), strict=True)]

    def listed(self, doc, per_run):
        return [value for value, scores in zip(per_run, self.lists, strict=True) if doc in scores]

    def unit(self, doc):
        spans = [(min(scores.values()), max(scores.values())) for scores in self.lists]
        pairs = zip(self.scores(doc), spans, strict=True)
        return [min_max(score, low, high) for score, (low, high) in pairs]

    def above(self, doc, other):
        return all(a >= b for a, b in zip(self.scores(other), self.scores(doc), strict=True))

    def beats(self, doc, other, weights=(1, 1, 1)):
        margin = dot(
            weights,
            [(a > b) - (a < b) for a, b in zip(self.scores(doc), self.scores(other), strict=True)],
        )
        return (margin > 0) - (margin < 0)


def min_max(score, low, high):
    if score == -math.inf:
        return 0
    return (score - low) / (high - low) if high > low else 1


def dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True))


def isr(q, d):
    return sum(q.listed(d, [1 / r**2 for r in q.ranks(d)]))


FORMULAS = {
    "oiq": lambda q, d: math.log2(q.n / sum(q.above(d, e) for e in q.docs)),
    "uir": lambda q, d: sum(q.above(e, d) - q.above(d, e) for e in q.docs) / q.n,
    "copeland": lambda q, d: sum(q.beats(d, e) for e in q.docs),
    f"copeland(weights={WEIGHTS})": lambda q, d: sum(q.beats(d, e, WEIGHTS) for e in q.docs),
    "oiq_ind": lambda q, d: sum(math.log2(q.n / k) for k in q.at_least(d)),
    "oiq_ind(n=500)": lambda q, d: sum(q.listed(d, [math.log2(500 / k) for k in q.at_least(d)])),
    "borda": lambda q, d: sum(q.n - r + 1 for r in q.ranks(d)),
    f"borda(weights={WEIGHTS})": lambda q, d: dot(WEIGHTS, [q.n - r + 1 for r in q.ranks(d)]),
    "maxrank": lambda q, d: q.n - min(q.ranks(d)) + 1,
    "minrank": lambda q, d: q.n - max(q.ranks(d)) + 1,
    "rrf": lambda q, d: sum(q.listed(d, [1 / (60 + r) for r in q.ranks(d)])),
    f"rrf(k=1, weights={WEIGHTS})": lambda q, d: dot(
        q.listed(d, WEIGHTS), q.listed(d, [1 / (1 + r) for r in q.ranks(d)])
    ),
    "rbc(phi=0.8)": lambda q, d: sum(q.listed(d, [0.2 * 0.8 ** (r - 1) for r in q.ranks(d)])),
    "isr": lambda q, d: isr(q, d) * len(q.listed(d, WEIGHTS)),
    "log_isr": lambda q, d: isr(q, d) * math.log(len(q.listed(d, WEIGHTS))),
    "logn_isr(sigma=0.5)": lambda q, d: isr(q, d) * math.log(len(q.listed(d, WEIGHTS)) + 0.5),
    "mean": lambda q, d: statistics.mean(q.unit(d)),
    f"mean(weights={WEIGHTS})": lambda q, d: dot(WEIGHTS, q.unit(d)) / sum(WEIGHTS),
    "geometric": lambda q, d: statistics.geometric_mean(max(s, 0.001) for s in q.unit(d)),
    f"harmonic(weights={WEIGHTS})": lambda q, d: statistics.harmonic_mean(
        [max(s, 0.001) for s in q.unit(d)], WEIGHTS
    ),
    "max": lambda q, d: max(q.unit(d)),
    "min": lambda q, d: min(q.unit(d)),
    "combsum": lambda q, d: sum(q.unit(d)),
    "combmnz": lambda q, d: sum(q.unit(d)) * len(q.listed(d, WEIGHTS)),
    f"combmnz(weights={WEIGHTS})": lambda q, d: sum(q.unit(d)) * sum(q.listed(d, WEIGHTS)),
    f"mixed(weights={WEIGHTS})": lambda q, d: (
        dot(WEIGHTS, q.unit(d)) * len(q.listed(d, WEIGHTS)) ** 0.5
    ),
    "combanz": lambda q, d: statistics.mean(q.listed(d, q.unit(d))),
    "combmed": lambda q, d: statistics.median(q.listed(d, q.unit(d))),
    "combmax": lambda q, d: max(q.listed(d, q.unit(d))),
    "combmin": lambda q, d: min(q.listed(d, q.unit(d))),
    f"convex(bounds=[-9, -9, -9], weights={WEIGHTS})": lambda q, d: (
        dot(WEIGHTS, [(run.get(d, -9) + 9) / (max(run.values()) + 9) for run in q.lists])
        / sum(WEIGHTS)
    ),
}


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("method", FORMULAS)
def test_values_follow_the_formula(method, ties):
    for seed in range(4):
        runs = random_runs(seed, ties=ties)
        queries = {qid: Query([run[qid] for run in runs]) for qid in runs[0]}
        expected = {
            (qid, doc): FORMULAS[method](query, doc)
            for qid, query in queries.items()
            for doc in query.docs
        }
        assert values(runs, method) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_copeland_orders_two_runs_as_uir_does(seed):
    runs = random_runs(seed, n_runs=2, ties=True)
    assert orders(orf_ir.fuse(runs, "copeland")) == orders(orf_ir.fuse(runs, "uir"))


def test_condorcet_follows_majorities_and_weights():
    runs = [ranking("a", "b", "c", "d"), ranking("a", "b", "c", "d"), ranking("d", "c", "b", "a")]
    assert orders(orf_ir.fuse(runs, "condorcet")) == {"1": list("abcd")}
    assert orders(orf_ir.fuse(runs, "condorcet(weights=[1, 1, 3])")) == {"1": list("dcba")}


@pytest.mark.parametrize("method", ["oiq", "uir", "copeland", "borda", "minrank"])
def test_counting_methods_break_ties_by_the_copula_estimate(method):
    runs = random_runs(3, n_runs=4, n_queries=1, n_docs=40)
    own, second = values(runs, method), values(runs, "oiq_copula")
    assert len(set(own.values())) < len(own)
    expected = sorted(own, key=lambda key: (own[key], second[key], key), reverse=True)
    assert list(own) == expected


def test_convex_refuses_a_score_below_its_bound():
    with pytest.raises(orf_ir.InputError, match="run 2 scores -1 in query 1"):
        orf_ir.fuse([{"1": {"a": 1}}, ranking("a", "b")], "convex(bounds=[0, 0])")


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        ("rff", "Did you mean rrf"),
        ("rrf(q=1)", "no parameter 'q'"),
        ("rrf(k=-1)", "k must be"),
        ("rrf(k=ten)", "k must be"),
        ("rrf(60)", "cannot read"),
        ("__import__('os').getcwd()", "cannot read"),
        ("rrf(weights=[1])", "1 weights for 3 runs"),
        ("rrf(weights=[1, -1, 1])", "0 or more"),
        ("rrf(weights=[0, 0, 0])", "0 or more"),
        ("rrf(weights=2)", "must be a list"),
        ("rrf(weights={'x': 1})", "Missing: x"),
        ("oiq(weights=[1, 1, 1])", "no parameter 'weights'"),
        ("combsum(norm=best)", "norm must be one of"),
        ("oiq_ind(n=2)", "less than a run's depth"),
        ("probfuse(segments=2.5)", "whole number"),
        ("slidefuse", "fit it first"),
    ],
)
def test_bad_methods_are_explained(method, cause):
    with pytest.raises(orf_ir.InputError, match=cause):
        orf_ir.fuse(random_runs(0), method)


def test_weights_by_name_follow_their_runs():
    a, b, _ = random_runs(0)
    expected = values([a, b], "rrf(weights=[3, 1])")
    assert values({"b": b, "a": a}, "rrf(weights={'a': 3, 'b': 1})") == expected


def test_dbsf_scales_by_the_sample_deviation_and_puts_a_lone_hit_in_the_middle():
    runs = [{"1": {"a": 4, "b": 2, "c": 0}}, {"1": {"c": 7}}]
    assert values(runs, "dbsf") == pytest.approx(
        {("1", "a"): 4 / 6, ("1", "b"): 0.5, ("1", "c"): 2 / 6 + 0.5}
    )


def test_pure_condorcet_ties_a_cycle():
    runs = [ranking("w", *order, "z") for order in ("abc", "bca", "cab")]
    assert {docno: value for (_, docno), value in values(runs, "condorcet_pure").items()} == {
        "w": 4,
        "a": 1,
        "b": 1,
        "c": 1,
        "z": 0,
    }


@pytest.mark.parametrize("seed", range(20))
def test_pure_condorcet_counts_the_documents_that_cannot_reach_back(seed):
    runs = random_runs(seed, 2 + seed % 4, 1, 6, ties=seed % 3 == 0)
    docs = sorted({doc for run in runs for doc in run["1"]})
    scores = np.array([[run["1"].get(doc, -9) for doc in docs] for run in runs])
    holds = np.sign(scores[:, :, None] - scores[:, None]).sum(axis=0) >= 0
    reaches = np.linalg.matrix_power(holds, len(docs))
    assert values(runs, "condorcet_pure") == {
        ("1", doc): (~reaches[:, at]).sum() for at, doc in enumerate(docs)
    }
