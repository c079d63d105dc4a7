import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import random_runs, usable

import orf_ir
from orf_ir.fusion.registry import all_methods


def batch(runs, method, depth=None):
    fused = orf_ir.fuse(runs, method, depth)
    return list(zip(fused["docno"], fused["score"], strict=True))


@pytest.mark.parametrize("name", all_methods())
def test_it_ranks_and_scores_as_fuse_does(name):
    for seed in range(12):
        runs = random_runs(seed, 1 + seed % 4, 1, (12, 150, 900)[seed % 3], ties=seed % 2 == 0)
        method, depth = usable(name, runs), (None, 5)[seed > 6]
        hits = [run["1"] for run in runs]
        best_first = [sorted(own.items(), key=lambda hit: -hit[1]) for own in hits]
        for given in (hits, best_first):
            assert orf_ir.fuse_query(given, method, depth) == batch(runs, method, depth)


def test_repeats_empty_runs_infinities_names_and_integer_ids():
    assert orf_ir.fuse_query([{}, []]) == []
    assert [
        docno
        for docno, _ in orf_ir.fuse_query([[("a", 1), ("b", 2), ("a", 3), ("c", -np.inf)], {}])
    ] == list("abc")
    assert orf_ir.fuse_query({"b": {7: 1}, "a": {8: 1}}, "rrf(k=0, weights={'a': 2, 'b': 1})") == [
        (8, 2),
        (7, 1),
    ]
    assert [score for _, score in orf_ir.fuse_query([{7: 1}, {"7": 1}], "rrf(k=0)")] == [2]
    assert [docno for docno, _ in orf_ir.fuse_query([{10: 1}, {np.int64(9): 1}], "rrf")] == [9, 10]


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        ([{"a": 1}, {"b": float("nan")}], "run2: the score nan of document 'b'"),
        ([{"a": None}], "not a number"),
        ([["ab", "cd"]], "must be {docno: score}"),
        ({"a": 1.0}, "must be {docno: score}"),
        ([{1.5: 1}], "text or integers"),
        ([{1: 1}, {1.0: 1}], "text or integers"),
        ([], "no runs"),
    ],
)
def test_bad_hits_are_named(runs, cause):
    with pytest.raises(orf_ir.InputError, match=cause):
        orf_ir.fuse_query(runs)


def test_many_threads_get_what_one_does():
    queries = [[run["1"] for run in random_runs(seed, 3, 1, 300)] for seed in range(200)]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(orf_ir.fuse_query, queries)) == list(
            map(orf_ir.fuse_query, queries)
        )


def test_it_loads_neither_pandas_nor_pyterrier(demo):
    model = demo.parents[1] / "tests/released/48b0231/oiq_learned.json"
    code = f"""import sys, orf_ir
for method in "oiq_copula", "rrf", "uir", orf_ir.load_model({str(model)!r}):
    assert orf_ir.fuse_query([{{"a": 1, "b": 1}}, {{"c": 1}}, {{"a": 2}}, {{}}], method)
print(sorted({{"pandas", "pyterrier"}} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
