"""The diversity measures, which ndeval computes."""

import itertools
import sys

import numpy as np
import pytest
from samples import random_runs, ranking

import orf_ir


def test_subtopics_reach_the_diversity_measures(save):
    pytest.importorskip("pyndeval")
    path, run = save("1 1 a 1\n1 1 b 1\n1 2 c 1\n1 2 a 0\n"), ranking("a", "b", "c")
    ideal = 1 + 1 / np.log2(3) + 0.5 / 2
    for qrels in (path, orf_ir.read_qrels(path)):
        values = orf_ir.evaluate([run], qrels, ["alpha_nDCG@10", "AP"]).iloc[0]
        assert list(values) == pytest.approx([(1 + 0.5 / np.log2(3) + 1 / 2) / ideal, 1])


def test_alpha_ndcg_is_ndevals_whatever_the_order_of_the_qrels(save):
    pyndeval = pytest.importorskip("pyndeval")
    random = np.random.default_rng(0)
    judgements = [
        (str(qid), str(subtopic), f"d{number}", int(random.random() < 0.4))
        for qid, subtopic, number in itertools.product(range(1, 21), range(1, 6), range(12))
    ]
    (run,) = random_runs(0, n_runs=1, n_queries=20, full=True)
    rows = [(qid, docno, score) for qid in run for docno, score in run[qid].items()]
    theirs = pyndeval.ndeval(judgements, rows, ["alpha-nDCG@10"])
    expected = [theirs[qid]["alpha-nDCG@10"] for qid in run]

    lines = ["{} {} {} {}\n".format(*judgement) for judgement in judgements]
    for _ in range(3):
        qrels = save("".join(random.permutation(lines)))
        table = orf_ir.evaluate(run, qrels, "alpha_nDCG@10", per_query=True)
        assert list(table["alpha_nDCG@10"]) == pytest.approx(expected, abs=1e-12)


def test_without_pyndeval_the_error_says_what_to_install(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyndeval", None)
    with pytest.raises(orf_ir.InputError, match="pip install pyndeval"):
        orf_ir.evaluate(ranking("a"), save("1 1 a 1\n1 2 b 1\n"), "alpha_nDCG@10")
