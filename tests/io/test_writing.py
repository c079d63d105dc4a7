"""Writing runs."""

import numpy as np
import pandas as pd
import pytest
from samples import as_frame, orders, random_runs

import orf_ir


@pytest.mark.parametrize("name", ["out.trec", "out.trec.gz", "out.xz"])
def test_a_written_run_reads_back_with_the_same_float32_scores(tmp_path, name):
    fused = orf_ir.fuse(random_runs(1, ties=True, n_docs=40), "oiq")
    orf_ir.write_run(fused, tmp_path / name, tag="mine")
    back = orf_ir.read_run(tmp_path / name)
    assert orders(back) == orders(fused)
    assert list(back["score"].astype(np.float32)) == list(fused["score"])
    assert orf_ir.check(tmp_path / name) == []


def test_written_lines(tmp_path):
    run = pd.DataFrame(
        {"qid": "q", "docno": ["a", "b", "c"], "score": [0.1, 0.1, 2], "rank": [1, 2, 0]}
    )
    orf_ir.write_run(run, tmp_path / "out", tag="t")
    assert (
        tmp_path / "out"
    ).read_text() == "q Q0 c 1 2 t\nq Q0 a 2 0.100000001 t\nq Q0 b 3 0.099999994 t\n"


@pytest.mark.parametrize(
    ("run", "tag", "cause"),
    [
        ({"1": {"a b": 1}}, "t", "white space"),
        ({"1": {"a\u00a0b": 1}}, "t", "white space"),
        ({"a\tb": {"a": 1}}, "t", "white space"),
        ({"#1": {"a": 1}}, "t", "comment"),
        ({"1": {"a": 1}}, "my run", "tag"),
        (as_frame({}), "t", "no rows"),
    ],
)
def test_a_failed_write_leaves_the_earlier_file(tmp_path, run, tag, cause):
    (tmp_path / "out").write_text("earlier")
    with pytest.raises(orf_ir.InputError, match=cause):
        orf_ir.write_run(run, tmp_path / "out", tag)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_scores_decide_beside_stale_ranks(tmp_path):
    orf_ir.write_run(
        pd.DataFrame(
            {"qid": "1", "docno": list("abc"), "score": [0.1, 0.5, 0.9], "rank": [0, 1, 2]}
        ),
        tmp_path / "a",
    )
    assert orders(orf_ir.read_run(tmp_path / "a")) == {"1": ["c", "b", "a"]}
