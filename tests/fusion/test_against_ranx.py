"""ranx as an oracle on runs with no ties.

It runs uncompiled, in a process of its own, since compiling it would take most of a minute.
"""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
from samples import campaign, values

import orf_ir
from orf_ir.fusion.registry import RANX_NAMES

pytestmark = pytest.mark.skipif(not find_spec("ranx"), reason="ranx is not installed")

WEIGHTS = {"weights": [0.2, 0.5, 0.3]}
PLAIN = ["sum", "mnz", "anz", "med", "max", "min", "isr", "log_isr", "bordafuse"]
CASES = [
    *((name, "min-max", {}) for name in PLAIN),
    *((name, "min-max", WEIGHTS) for name in ("wsum", "wmnz", "mixed", "w_bordafuse")),
    *(("sum", norm, {}) for norm in ("min-max-inverted", "max", "sum", "rank", "borda")),
    ("med", "zmuv", {}),
    ("gmnz", "min-max", {"gamma": 0.7}),
    ("logn_isr", "min-max", {"sigma": 0.3}),
    ("rrf", "min-max", {"k": 10}),
    ("rbc", "min-max", {"phi": 0.9}),
    *((name, "min-max", {}) for name in ("mapfuse", "posfuse", "segfuse", "bayesfuse")),
    ("slidefuse", "min-max", {"w": 3}),
    ("probfuse", "min-max", {"n_segments": 7}),
]
ORACLE = """
import json, sys
import ranx
from ranx import fusion

runs, qrels, cases = json.load(sys.stdin)
relevant = {q: {d: 1 for d in labels if labels[d]} for q, labels in qrels.items()}
qrels = ranx.Qrels(relevant)
results = []
for name, norm, params in cases:
    loaded = [ranx.Run(run, name=key) for key, run in runs.items()]
    if train := getattr(fusion, name + "_train", None):
        learned = train(qrels, loaded, *([params.pop("n_segments")] if name == "probfuse" else []))
        params[{"mapfuse": "map_scores", "bayesfuse": "log_odds"}.get(name, "probs")] = learned
    fused = ranx.fuse(loaded, norm=norm, method=name, params=params).to_dict()
    results.append({q: {d: float(s) for d, s in docs.items()} for q, docs in fused.items()})
json.dump(results, sys.stdout)
"""
RUNS, QRELS = campaign(0, noises=(1, 2, 3), n_queries=12, n_docs=60, depth=30)


@pytest.fixture(scope="module")
def oracle():
    done = subprocess.run(
        [sys.executable, "-c", ORACLE],
        input=json.dumps([RUNS, QRELS, CASES]),
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    "case", range(len(CASES)), ids=[f"{name}-{norm}" for name, norm, _ in CASES]
)
def test_values_agree_with_ranx(oracle, case):
    name, norm, params = CASES[case]
    settings = [f"{key.removeprefix('n_')}={value}" for key, value in params.items()]
    if norm != "min-max":
        settings.append(f"norm={norm}")
    method = f"{RANX_NAMES.get(name, name)}({', '.join(settings)})"
    if name.endswith("fuse") and "borda" not in name:
        method = orf_ir.fit(RUNS, QRELS, method)
    expected = {
        (qid, doc): score for qid, docs in oracle[case].items() for doc, score in docs.items()
    }
    assert values(RUNS, method) == pytest.approx(expected, abs=1e-9)
