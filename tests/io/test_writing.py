import numpy as np
import pandas as pd
import pytest
from samples import as_frame, orders, random_runs

import orf_ir
from orf_ir.arrays import to_texts
from orf_ir.ordering import best_first, rank_order, strictly_falling


@pytest.mark.parametrize("seed", range(20))
def test_rank_order_equals_a_plain_sort(seed):
    rng = np.random.default_rng(seed)
    query, first, second = rng.integers(0, 4, (3, 60))
    docnos = [f"d{number}" for number in rng.permutation(60)]
    expected = sorted(
        range(60), key=lambda row: (-query[row], first[row], second[row], docnos[row]), reverse=True
    )
    keys = [first.astype(float), second.astype(float)]
    assert list(rank_order(query, keys, to_texts(docnos))) == expected
    top = [
        row for group in range(4) for row in [row for row in expected if query[row] == group][:5]
    ]
    assert list(rank_order(query, keys, to_texts(docnos), depth=5)) == top
    assert list(best_first(query, keys[0])) == list(np.lexsort((-first, query)))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("seed", range(6))
def test_the_packed_sort_equals_lexsort_on_values_that_barely_differ(seed, dtype):
    rng = np.random.default_rng(seed)
    centres = [-np.inf, -1e30, -1, -0.0, 0, 1e-40, 1, 1.7e15, np.inf][seed:]
    values = (
        rng.choice(centres, 5000) * (1 + rng.integers(0, 40, 5000) * np.finfo(dtype).eps)
    ).astype(dtype)
    group = rng.integers(0, 10**seed, 5000)
    assert list(best_first(group, values)) == list(np.lexsort((-values, group)))


def test_colliding_scores_step_down_one_float32_at_a_time():
    values = np.array([np.inf, 3e9, 3e9, 1, 1 - 1e-12, 0, 0, -0.0, -1, -1, -np.inf, -np.inf, 5])
    scores = strictly_falling(np.array([0] * 12 + [1]), values).astype(np.float32)
    assert np.isfinite(scores).all()
    assert (np.diff(scores[:12]) < 0).all()
    assert list(scores[[1, 3, 5, 8, 12]]) == [3e9, 1, 0, -1, 5]
    assert scores[2] == np.nextafter(np.float32(3e9), np.float32(0))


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


def test_check_names_each_breach_with_its_line(tmp_path):
    lines = [
        "\ufeffqid Q0 docno rank score tag",
        "# comment",
        "1 Q0 a 1 3 t",
        "1 0 b 2 2 t",
        "1 Q0 c 3 2.5 t",
        "1 Q0 a 4 1 t",
        "1 Q0 d 5.0 nan t",
        "1 Q0 e 6 0",
        "9 Q0 a 1 1 bad!tag",
    ]
    (tmp_path / "run").write_text("\n".join(lines), encoding="utf-8")
    assert [breach[:2] for breach in orf_ir.check(tmp_path / "run", topics=[1, 2], depth=3)] == [
        (1, "encoding"),
        (1, "header"),
        (2, "comment"),
        (4, "Q0"),
        (5, "order"),
        (6, "duplicate"),
        (7, "rank"),
        (7, "score"),
        (7, "depth"),
        (8, "columns"),
        (9, "tag"),
        (9, "tag"),
        (9, "unknown topic"),
        (None, "missing topic"),
    ]


def test_check_refuses_an_empty_file(tmp_path):
    (tmp_path / "run").touch()
    assert [breach.rule for breach in orf_ir.check(tmp_path / "run")] == ["empty"]


def test_scores_decide_beside_stale_ranks(tmp_path):
    orf_ir.write_run(
        pd.DataFrame(
            {"qid": "1", "docno": list("abc"), "score": [0.1, 0.5, 0.9], "rank": [0, 1, 2]}
        ),
        tmp_path / "a",
    )
    assert orders(orf_ir.read_run(tmp_path / "a")) == {"1": ["c", "b", "a"]}


def test_tags_may_hold_dots_and_a_track_may_have_its_own_patterns(tmp_path):
    orf_ir.write_run({"1": {"a": 1}}, tmp_path / "a", "r5.fused")
    assert orf_ir.check(tmp_path / "a") == []
    assert [
        breach.rule for breach in orf_ir.check(tmp_path, tag_pattern=r"\w+", docno_pattern=r"\d+")
    ] == [
        "tag",
        "docno",
    ]


def test_check_prints_each_kind_of_breach_once_and_hints_at_padding(cli, save):
    path = save("".join(f"051 NF d{rank} {rank} {-rank} t\n\n" for rank in range(100)))
    lines = cli("check", path, "--topics", save("51\tx\n", "topics"), status=1).out.splitlines()
    assert len(lines) == 3
    assert "100 cases in all; next on lines 3, 5" in lines[0]
    assert "padded with zeros" in lines[2]
